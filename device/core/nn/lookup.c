#include "nn/lookup.h"

#include <math.h>

static const float NEGLIGIBLE_SCORE = -16; /* below the best: a float's sum would hardly see it */

void qapla_lookup_attend(const qapla_lookup *lookup, const uint8_t *outcomes, float *attention) {
    size_t cases = lookup->cases;
    for (size_t i = 0; i < cases; i++) {
        attention[i] = outcomes[i] == QAPLA_OUTCOME_UNKNOWN ? -INFINITY : 0;
    }
    for (size_t feature = 0; feature < lookup->features; feature++) {
        const float *keys = lookup->keys + feature * cases;
        float weight = expf(lookup->log_weights[feature]), query = lookup->query[feature];
        for (size_t i = 0; i < cases; i++) {
            attention[i] -= weight * fabsf(keys[i] - query);
        }
    }
    float best = -INFINITY, sum = 0;
    for (size_t i = 0; i < cases; i++) {
        best = attention[i] > best ? attention[i] : best;
    }
    for (size_t i = 0; i < cases; i++) {
        attention[i] = attention[i] > best + NEGLIGIBLE_SCORE ? expf(attention[i] - best) : 0;
        sum += attention[i];
    }
    for (size_t i = 0; i < cases && sum > 0; i++) {
        attention[i] *= 1 / sum;
    }
}

float qapla_lookup_mix(const float *attention, const uint8_t *outcomes, size_t cases, float chances[QAPLA_OUTCOMES]) {
    float masses[QAPLA_OUTCOMES + 1] = {0}, known = 0;
    for (size_t i = 0; i < cases; i++) {
        if (attention[i] > 0) {
            masses[outcomes[i]] += attention[i];
        }
    }
    for (int outcome = 0; outcome < QAPLA_OUTCOMES; outcome++) {
        chances[outcome] = known += masses[outcome];
    }
    for (int outcome = 0; outcome < QAPLA_OUTCOMES && known > 0; outcome++) {
        chances[outcome] /= known;
    }
    return known;
}

float qapla_lookup_quantile(const float chances[QAPLA_OUTCOMES], float share) {
    int outcome = 0;
    while (outcome < QAPLA_OUTCOMES - 1 && chances[outcome] < share) {
        outcome++;
    }
    float below = outcome > 0 ? chances[outcome - 1] : 0;
    return (float)outcome - 0.5f + (chances[outcome] > below ? (share - below) / (chances[outcome] - below) : 0);
}

float qapla_lookup_middle(const float chances[QAPLA_OUTCOMES]) {
    float outer = qapla_lookup_quantile(chances, 0.25f) + qapla_lookup_quantile(chances, 0.75f);
    return (outer + qapla_lookup_quantile(chances, 0.5f)) / 3;
}

float qapla_lookup_score(const qapla_lookup *lookup, const uint8_t *outcomes, float *attention, uint8_t happened,
                         float *gradients) {
    float slopes[QAPLA_OUTCOMES + 1] = {0}, score = 0, mean_slope = 0;
    if (qapla_lookup_mix(attention, outcomes, lookup->cases, slopes) == 0) {
        return 0;
    }
    /* Mass on an outcome raises the chances from there up. */
    for (int outcome = QAPLA_OUTCOMES; outcome-- > 0;) {
        float chance = slopes[outcome], error = chance - (outcome >= happened);
        score += error * error;
        mean_slope += 2 * error * chance;
        slopes[outcome] = 2 * error + slopes[outcome + 1];
    }
    for (size_t i = 0; i < lookup->cases; i++) {
        attention[i] *= slopes[outcomes[i]] - mean_slope;
    }
    for (size_t feature = 0; feature < lookup->features; feature++) {
        const float *keys = lookup->keys + feature * lookup->cases;
        float sum = 0;
        for (size_t i = 0; i < lookup->cases; i++) {
            sum += attention[i] * fabsf(keys[i] - lookup->query[feature]);
        }
        gradients[feature] -= expf(lookup->log_weights[feature]) * sum;
    }
    return score;
}
