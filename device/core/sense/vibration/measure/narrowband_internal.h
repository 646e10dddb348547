/* Spectra up to about 1 kHz that resolve a shaft's lines: of each axis, and of the envelopes of three bands. */
#ifndef QAPLA_SENSE_VIBRATION_NARROWBAND_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_NARROWBAND_INTERNAL_H

#include "sense/vibration/measure/fft_internal.h"
#include "sense/vibration/vibration.h"

enum { QAPLA_NARROWBAND_BINS = QAPLA_FFT_MAX_POINTS / 2 + 1, QAPLA_ENVELOPES = 3 };

/* How the loudness of one band of the first axis swells and falls. */
typedef struct {
    float low_hz, high_hz;
    float mean_g, power; /* of what lies in the band: rectified, and squared */
    float powers[QAPLA_NARROWBAND_BINS];
} qapla_envelope;

/* Powers are in g squared, and bin k lies at k * bin_hz. */
typedef struct {
    float bin_hz;
    float resolution_hz; /* one over a segment's length, which padding makes wider than a bin */
    unsigned bins;       /* up to the top of the velocity band */
    unsigned axis_count;
    float axes[QAPLA_VIBRATION_MAX_AXES][QAPLA_NARROWBAND_BINS];
    unsigned envelope_count;
    qapla_envelope envelopes[QAPLA_ENVELOPES];
} qapla_narrowband;

/* Writes a band's edges, and returns how many bands there is room for at this rate. */
unsigned qapla_envelope_band(float rate_hz, unsigned band, float *low_hz, float *high_hz);

/* The band above the shaft's harmonics, where most housings ring. */
static inline unsigned qapla_usual_envelope(const qapla_narrowband *narrowband) {
    return narrowband->envelope_count > 1;
}

/* For a burst that has passed the sensor's check. */
void qapla_narrowband_measure(qapla_narrowband *narrowband, qapla_fft *fft, const qapla_vibration_burst *burst);

/* The RMS velocity between two frequencies, on the axis where it is greatest. */
float qapla_narrowband_velocity_mm_s(const qapla_narrowband *narrowband, float low_hz, float high_hz);

#endif
