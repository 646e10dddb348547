/* A burst's power in overlapping bands, which widen with frequency so that a change of speed moves all of them little.
 */
#ifndef QAPLA_SENSE_VIBRATION_SPECTRUM_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_SPECTRUM_INTERNAL_H

#include "sense/vibration/measure/fft_internal.h"

#include <stdint.h>

enum { QAPLA_BANDS = 40, QAPLA_LONGEST_BAND_SEGMENT = 4096 };

/* Band powers in dB re 1 g squared. A tone's power is shared between two bands, and none of it is lost. */
typedef struct {
    float db[QAPLA_BANDS];
} qapla_spectrum;

/* Each band is a triangle that peaks at its centre and ends at its neighbours'. */
typedef struct {
    uint32_t segment_samples;
    float centres[41]; /* in cycles per sample; one more than the bands, for where the last one ends */
} qapla_bands;

/* Bin k lies at k / points cycles per sample. */
typedef struct {
    float powers[QAPLA_LONGEST_BAND_SEGMENT / 2 + 1];
    uint32_t points;
} qapla_periodogram;

/* Chooses bands for bursts of about this length, which is 128 or more. They then serve bursts of any length. */
void qapla_bands_init(qapla_bands *bands, size_t sample_count);

/* These three are in cycles per sample. Neighbours meet where they share a tone equally. */
float qapla_band_low(const qapla_bands *bands, unsigned band);
float qapla_band_high(const qapla_bands *bands, unsigned band);
float qapla_band_width(const qapla_bands *bands, unsigned band);

/* The last band stands for any frequency beyond it. */
unsigned qapla_band_at(const qapla_bands *bands, float cycles_per_sample);

/* Welch's method. */
void qapla_periodogram_measure(qapla_periodogram *periodogram, qapla_fft *fft, const qapla_bands *bands,
                               const float *samples_g, size_t sample_count);

/* Gathers the bins into bands, as if the machine ran slower by the factor `speed`. 1 leaves it as it is. */
void qapla_spectrum_gather(const qapla_periodogram *periodogram, const qapla_bands *bands, float speed,
                           qapla_spectrum *spectrum);

/* The noise between the tones: what each band would hold if its bins all stood at their mean in dB. */
void qapla_spectrum_floor(const qapla_periodogram *periodogram, const qapla_bands *bands, qapla_spectrum *floor);

float qapla_spectrum_total_power(const qapla_spectrum *spectrum);

#endif
