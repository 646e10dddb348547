/* From scores to a warning or an alarm: quick to raise, slow to clear, and deaf to a knock. */
#ifndef QAPLA_SENSE_VIBRATION_ALARM_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_ALARM_INTERNAL_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a machine above suspicion. */
typedef struct {
    float evidence; /* a CUSUM: bursts over the threshold, less some for each one under it */
    float duty_db;  /* of the burst that raised the alarm */
    uint32_t calm_bursts, calm_bursts_in_duty;
} qapla_suspicion;

/* Takes a running burst's score, and returns whether an alarm stands after it.
 * `duty_db` tells speeds and loads apart: the mean level expected of this burst, or NAN for any duty. */
bool qapla_suspicion_update(qapla_suspicion *suspicion, bool alarm, float score, float duty_db);

/* Short of an alarm, evidence fades while the machine stands, so that odd disturbances do not add up over weeks. */
void qapla_suspicion_fade(qapla_suspicion *suspicion, float stopped_s);

bool qapla_suspicion_warns(const qapla_suspicion *suspicion);

#endif
