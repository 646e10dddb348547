/* Says why: which stretches of the spectrum have changed in the suspect bursts, and by how much. */
#ifndef QAPLA_SENSE_VIBRATION_REASON_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_REASON_INTERNAL_H

#include "sense/vibration/measure/spectrum_internal.h"
#include "sense/vibration/vibration.h"

/* All zeros is no suspect burst yet. */
typedef struct {
    uint32_t bursts; /* in the average */
    float change_db[QAPLA_BANDS];
} qapla_reason;

void qapla_reason_add(qapla_reason *reason, const float *change_db);

/* Writes up to QAPLA_VIBRATION_MAX_CHANGES, the clearest first, and returns their number. */
uint8_t qapla_reason_explain(const qapla_reason *reason, const qapla_bands *bands, float rate_hz,
                             qapla_vibration_change *changes);

#endif
