#include "sense/vibration/judge/change_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

float qapla_surprise_update(qapla_surprise *surprise, const float *change_db, const float *scatter_db,
                            bool is_suspect) {
    if (surprise->muted_readings) {
        surprise->muted_readings--;
        return 0;
    }
    float squares = 0;
    for (unsigned band = 0; band < QAPLA_BANDS; band++) {
        float *error = &surprise->errors[band];
        const float now = qapla_limit(change_db[band] / hypotf(LEAST_SCATTER_DB, scatter_db[band]), 2 * LARGEST_PULL);
        *error += SMOOTHING * qapla_limit(now - *error, LARGEST_PULL);
        squares += *error * *error;
    }
    if (surprise->usual_error == 0)
        surprise->usual_error = 2 * LEAST_USUAL_ERROR; /* be slow to cry wolf until the machine's own is known */
    const float size = sqrtf(squares / QAPLA_BANDS);
    const float score = size / (SURPRISE_RATIO * fmaxf(surprise->usual_error, LEAST_USUAL_ERROR));
    if (score < CALM_SCORE && !is_suspect)
        surprise->usual_error += SLOW_SMOOTHING * (size - surprise->usual_error);
    return score;
}

/* A tone that only slips across a band's edge leaves the mean of the two as it was. */
bool qapla_surprise_shows_new_tone_level(const qapla_surprise *surprise, const qapla_memory *recent,
                                         const qapla_reading *reading) {
    const float limit = TONE_SURPRISE_RATIO * fmaxf(surprise->usual_error, LEAST_USUAL_ERROR);
    for (unsigned band = 0; band + QAPLA_TONE_BANDS <= QAPLA_BANDS; band++)
        if (fabsf(qapla_mean(surprise->errors + band, QAPLA_TONE_BANDS)) >= limit &&
            !qapla_memory_knows_tone_level(recent, reading, band))
            return true;
    return false;
}

bool qapla_lasting_change_update(qapla_lasting_change *change, const qapla_symptoms *symptoms, float spread_db) {
    for (unsigned band = 0; band < QAPLA_BANDS; band++)
        change->change_db[band] +=
            SMOOTHING * qapla_limit(symptoms->change_db[band] - change->change_db[band], DOUBLE_DB);
    change->shaft_rise_db +=
        SMOOTHING * qapla_limit(symptoms->db[QAPLA_SYMPTOM_SHAFT_RISE] - change->shaft_rise_db, DOUBLE_DB);
    /* The shaft's line is one level and not a mean of many, so it strays further. */
    const float size_db =
        fmaxf(qapla_rms_about(change->change_db, QAPLA_BANDS, 0), HARMONIC_RISE_SHARE * change->shaft_rise_db);
    const float score = size_db / fmaxf(LASTING_CHANGE_DB, CHANGE_PER_SPREAD * spread_db);
    change->calm_bursts = score < CALM_SCORE ? change->calm_bursts + 1 : 0;
    change->is_told = score >= 1 || (change->is_told && change->calm_bursts < CALM_BURSTS_ELSEWHERE_TO_CLEAR);
    return change->is_told && score >= CALM_SCORE;
}
