#include "node/glances_internal.h"

static const float LONGEST_UNOBSERVED_S = 1800; /* which is how much later an alarm can come */
static const float SAME_POWER_RATIO = 1.6f;     /* 2 dB, well above the scatter of so few samples */
static const float WARY_SCORE = 0.8f;
enum { WARY_BURSTS = 12 }; /* so that a fault that comes and goes is followed */

static qapla_loudness loudness(const qapla_vibration_burst *burst) {
    const float *samples = burst->samples_g, count = (float)burst->sample_count;
    float sum = 0, squares = 0, steps = 0;
    for (size_t i = 1; i < burst->sample_count; i++) {
        /* Summing round the first sample keeps gravity from swamping a faint signal. */
        const float offset = samples[i] - samples[0], step = samples[i] - samples[i - 1];
        sum += offset;
        squares += offset * offset;
        steps += step * step;
    }
    return (qapla_loudness){(squares - sum * sum / count) / count, steps / count};
}

static bool is_near(float power, float other) {
    return power < SAME_POWER_RATIO * other && other < SAME_POWER_RATIO * power;
}

bool qapla_glances_will_do(const qapla_glances *glances, float elapsed_s) {
    return glances->calm.power > 0 && glances->unobserved_s + elapsed_s <= LONGEST_UNOBSERVED_S;
}

bool qapla_glances_match(const qapla_glances *glances, const qapla_vibration_burst *burst) {
    const qapla_loudness now = loudness(burst);
    return is_near(now.power, glances->calm.power) && is_near(now.step_power, glances->calm.step_power);
}

void qapla_glances_follow(qapla_glances *glances, const qapla_vibration_burst *burst,
                          const qapla_vibration_result *result) {
    uint32_t wary_bursts = glances->wary_bursts;
    if (result->has_score)
        wary_bursts = result->score >= WARY_SCORE ? WARY_BURSTS : wary_bursts - (wary_bursts > 0);
    const bool is_calm = result->state == QAPLA_VIBRATION_NORMAL && result->has_score && !wary_bursts &&
                         result->finding == QAPLA_VIBRATION_FINDING_NONE;
    *glances = (qapla_glances){.calm = is_calm ? loudness(burst) : (qapla_loudness){0}, .wary_bursts = wary_bursts};
}
