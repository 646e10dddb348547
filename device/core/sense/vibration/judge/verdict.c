#include "sense/vibration/judge/symptoms_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/judge/weights_internal.h"

#include <math.h>
#include <string.h>

float qapla_term_log_odds(const qapla_term_weights *term, const float *symptoms_db) {
    float sum = term->offset;
    for (unsigned symptom = 0; symptom < QAPLA_SYMPTOMS; symptom++)
        sum += term->per_db[symptom] * symptoms_db[symptom];
    return sum;
}

bool qapla_verdict_is_worn(const qapla_term_weights *weights, const qapla_symptoms *symptoms) {
    return qapla_term_log_odds(&(weights ? weights : FITTED_WEIGHTS)[QAPLA_TERM_WORN], symptoms->db) > 0;
}

/* By how many halvings a term lowers the chance that all is well. Those of separate causes add up. */
static float doubt_bits(float log_odds) {
    return (fmaxf(log_odds, 0) + log1pf(expf(-fabsf(log_odds)))) / logf(2);
}

/* No recording that we have shows a fault at the higher harmonics, so they borrow the weights of the first. Load moves
 * them more, and they must rise further. */
static float harmonic_log_odds(const qapla_term_weights *weights, const qapla_observation *seen,
                               const qapla_symptoms *symptoms, unsigned order) {
    const float share_db = symptoms->order_share_db[order];
    const bool matters = order == QAPLA_TWICE ? 2 * share_db > -DOUBLE_DB : seen->orders.has_many_harmonics;
    if (!matters || isnan(symptoms->order_rise_db[order]))
        return -INFINITY;
    float db[QAPLA_SYMPTOMS];
    memcpy(db, symptoms->db, sizeof db);
    db[QAPLA_SYMPTOM_SHAFT_RISE] = HARMONIC_RISE_SHARE * symptoms->order_rise_db[order];
    db[QAPLA_SYMPTOM_SHAFT_SHARE] = -DOUBLE_DB / 2;
    return qapla_term_log_odds(&weights[QAPLA_TERM_SHAFT], db);
}

/* With no lines to clear a change of being damage, the limits are tight. They widen as the low bands differ, since a
 * new duty shows there and early damage does not, and they narrow if the envelope has a rhythm. */
static float short_burst_score(const qapla_symptoms *symptoms) {
    const float limit_db = fminf(fmaxf(TIGHT_RISE_DB, RISE_PER_MISMATCH * symptoms->mismatch_db), GROSS_CHANGE_DB) *
                           (symptoms->db[QAPLA_SYMPTOM_COMB] > CHANCE_DB ? RHYTHM_SHARE : 1);
    const float rise_db = fmaxf(symptoms->db[QAPLA_SYMPTOM_TONE_RISE], symptoms->whole_rise_db);
    return fmaxf(fmaxf(rise_db / limit_db, symptoms->low_rise_db / GROSS_CHANGE_DB), 0);
}

qapla_verdict qapla_verdict_of(const qapla_term_weights *weights, const qapla_observation *seen,
                               const qapla_symptoms *symptoms) {
    const float *db = symptoms->db, *rises_db = symptoms->order_rise_db;
    const float fall = symptoms->fall_db / (GROSS_CHANGE_DB + db[QAPLA_SYMPTOM_SPEED_GAP]);
    qapla_verdict verdict = {.name = QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE, .has_lost_load = fall >= 1};
    if (!symptoms->is_resolved) {
        verdict.score = fmaxf(fall, short_burst_score(symptoms));
        if (qapla_verdict_is_worn(weights, symptoms))
            verdict.name = QAPLA_VIBRATION_FINDING_BEARING;
        return verdict;
    }
    weights = weights ? weights : FITTED_WEIGHTS;
    float odds[QAPLA_TERMS];
    for (unsigned term = 0; term < QAPLA_TERMS; term++)
        odds[term] = qapla_term_log_odds(&weights[term], db);
    const float twice = harmonic_log_odds(weights, seen, symptoms, QAPLA_TWICE);
    const float harmonics = harmonic_log_odds(weights, seen, symptoms, QAPLA_HARMONICS);
    const float shaft = fmaxf(odds[QAPLA_TERM_SHAFT], fmaxf(twice, harmonics));
    const float bits = doubt_bits(odds[QAPLA_TERM_IMPACTS]) + doubt_bits(shaft) + doubt_bits(odds[QAPLA_TERM_NOISE]);
    verdict.score = fmaxf(fall, sqrtf(bits));

    const bool is_known_speed = !qapla_is_other_speed(db[QAPLA_SYMPTOM_SPEED_GAP]);
    if (odds[QAPLA_TERM_BEARING] > 0 || (!seen->combs.knows_own_lines && odds[QAPLA_TERM_WORN] > 0))
        verdict.name = QAPLA_VIBRATION_FINDING_BEARING;
    else if (verdict.has_lost_load) /* it may not be turning at all, and the lines that remain are its motor's */
        return verdict;
    else if (harmonics > 0 && HARMONIC_RISE_SHARE * rises_db[QAPLA_HARMONICS] > rises_db[QAPLA_ONCE])
        verdict.name = QAPLA_VIBRATION_FINDING_LOOSENESS;
    else if (twice > 0 && HARMONIC_RISE_SHARE * rises_db[QAPLA_TWICE] > rises_db[QAPLA_ONCE] && is_known_speed &&
             odds[QAPLA_TERM_NOISE] < 0)
        verdict.name = QAPLA_VIBRATION_FINDING_MISALIGNMENT;
    /* Whatever strikes or rubs raises the shaft's line too, so that names a fault only where it leads. */
    else if (odds[QAPLA_TERM_SHAFT] > fmaxf(odds[QAPLA_TERM_NOISE], 0))
        verdict.name = QAPLA_VIBRATION_FINDING_IMBALANCE;
    /* A hiss all over the high bands, with no rhythm in it, from a machine that otherwise runs as it did. */
    else if (odds[QAPLA_TERM_NOISE] > 0 && db[QAPLA_SYMPTOM_FLOOR_RISE] > TIGHT_RISE_DB && is_known_speed &&
             symptoms->mismatch_db < SAME_DUTY_DB && odds[QAPLA_TERM_IMPACTS] < 0)
        verdict.name = QAPLA_VIBRATION_FINDING_CAVITATION;
    return verdict;
}
