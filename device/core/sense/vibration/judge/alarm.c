#include "sense/vibration/judge/alarm_internal.h"

#include "sense/vibration/constants_internal.h"

#include <math.h>

static bool has_recovered(qapla_suspicion *suspicion, float score, float duty_db) {
    if (score >= CALM_SCORE) {
        const uint32_t calm = suspicion->calm_bursts, lost = (uint32_t)(1 / EVIDENCE_LOST_WHEN_UNDER);
        suspicion->calm_bursts = calm > lost ? calm - lost : 0;
        if (score >= 1)
            suspicion->calm_bursts_in_duty = 0;
        return false;
    }
    suspicion->calm_bursts++;
    /* Without evidence, the alarm came back from the journal, and its duty is unknown. */
    suspicion->calm_bursts_in_duty +=
        suspicion->evidence == 0 || !(fabsf(duty_db - suspicion->duty_db) >= SAME_DUTY_DB);
    const bool calm_in_duty = suspicion->calm_bursts_in_duty >= CALM_BURSTS_IN_DUTY_TO_CLEAR;
    return suspicion->calm_bursts >= (calm_in_duty ? CALM_BURSTS_TO_CLEAR : CALM_BURSTS_ELSEWHERE_TO_CLEAR);
}

bool qapla_suspicion_update(qapla_suspicion *suspicion, bool alarm, float score, float duty_db) {
    if (!alarm) {
        suspicion->evidence = fmaxf(0, suspicion->evidence + (score >= 1 ? 1 : -EVIDENCE_LOST_WHEN_UNDER));
        suspicion->duty_db = score >= 1 ? duty_db : suspicion->duty_db;
        return suspicion->evidence >= ALARM_EVIDENCE;
    }
    if (!has_recovered(suspicion, score, duty_db))
        return true;
    *suspicion = (qapla_suspicion){0};
    return false;
}

void qapla_suspicion_fade(qapla_suspicion *suspicion, float stopped_s) {
    suspicion->evidence *= expf(-stopped_s / EVIDENCE_LIFE_STOPPED_S);
}

bool qapla_suspicion_warns(const qapla_suspicion *suspicion) {
    return suspicion->evidence >= WARNING_EVIDENCE;
}
