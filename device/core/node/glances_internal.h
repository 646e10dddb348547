/* Between the bursts of a calm machine, a glance sees that it still runs as it did. See docs/methods/power.md. */
#ifndef QAPLA_NODE_GLANCES_INTERNAL_H
#define QAPLA_NODE_GLANCES_INTERNAL_H

#include "sense/vibration/vibration.h"

/* Mean squares, in g squared: of the samples, and of the steps between them, which weighs the high frequencies. */
typedef struct {
    float power, step_power;
} qapla_loudness;

/* All zeros asks for a burst. */
typedef struct {
    qapla_loudness calm;  /* of the last burst, if that was calm */
    uint32_t wary_bursts; /* calm ones that must pass before the next glance */
    float unobserved_s;   /* running that glances have seen and the learner has not */
} qapla_glances;

/* Whether a glance may stand in for the reading that comes so long after the last. */
bool qapla_glances_will_do(const qapla_glances *glances, float elapsed_s);
/* Whether these samples are as loud as the last calm burst. */
bool qapla_glances_match(const qapla_glances *glances, const qapla_vibration_burst *burst);
/* After the learner has observed a burst. */
void qapla_glances_follow(qapla_glances *glances, const qapla_vibration_burst *burst,
                          const qapla_vibration_result *result);

#endif
