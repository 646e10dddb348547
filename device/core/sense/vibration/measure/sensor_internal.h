/* Checks that the samples came from a working sensor, before anything is concluded from them. */
#ifndef QAPLA_SENSE_VIBRATION_SENSOR_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_SENSOR_INTERNAL_H

#include "sense/vibration/vibration.h"

typedef struct {
    qapla_vibration_sensor sensor;
    float mean_g, rms_g;    /* of the first axis */
    float peak_g, kurtosis; /* of the worst */
    float steady_share;     /* the power of a typical eighth of the burst, over that of the whole */
    uint32_t fingerprint;
} qapla_burst_check;

/* Noise never repeats, so a burst with the fingerprint of the one before it comes from a frozen buffer. */
qapla_burst_check qapla_check_burst(const qapla_vibration_burst *burst, uint32_t previous_fingerprint);

#endif
