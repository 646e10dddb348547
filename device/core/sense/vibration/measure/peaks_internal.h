/* Lines in a fine spectrum: how far each bin stands above the local floor, and where a peak lies between bins. */
#ifndef QAPLA_SENSE_VIBRATION_MEASURE_PEAKS_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_MEASURE_PEAKS_INTERNAL_H

#include "sense/vibration/measure/narrowband_internal.h"

/* In dB. */
typedef struct {
    float acceleration[QAPLA_NARROWBAND_BINS], envelopes[QAPLA_ENVELOPES][QAPLA_NARROWBAND_BINS];
} qapla_prominence;

void qapla_prominence_find(qapla_prominence *prominence, const qapla_narrowband *narrowband);

bool qapla_is_peak(const qapla_narrowband *narrowband, const float *db, unsigned bin);
/* The top of the parabola through a peak and its neighbours. */
float qapla_peak_bin(const float *db, unsigned bin);
/* The highest peak within `reach` bins of `centre`, or 0. */
unsigned qapla_peak_near(const qapla_narrowband *narrowband, const float *db, float centre, float reach);

/* Whether a line is a harmonic of `base_hz`, as nearly as this burst can tell. */
bool qapla_is_multiple(const qapla_narrowband *narrowband, float hz, float base_hz);

#endif
