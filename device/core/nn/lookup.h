/* Attention over a table of remembered cases. A case scores minus its distance from the query, in which each feature
 * has a learned weight. The answer is the mixture of what followed the cases. See docs/methods/engine.md. */
#ifndef QAPLA_NN_LOOKUP_H
#define QAPLA_NN_LOOKUP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What followed a case is one of so many evenly spaced outcomes, or is not known. */
enum { QAPLA_OUTCOMES = 255, QAPLA_OUTCOME_UNKNOWN = 255 };

typedef struct {
    const float *keys;        /* [features][cases] */
    const float *query;       /* [features] */
    const float *log_weights; /* [features] */
    size_t features, cases;
} qapla_lookup;

/* Writes attention[cases], which sums to 1. A case whose entry in `outcomes` is unknown gets none. */
void qapla_lookup_attend(const qapla_lookup *lookup, const uint8_t *outcomes, float *attention);

/* Writes the chance of each outcome or a lower one, among the known. Returns the attention that these have, and if that
 * is 0, `chances` means nothing. */
float qapla_lookup_mix(const float *attention, const uint8_t *outcomes, size_t cases, float chances[QAPLA_OUTCOMES]);

/* The outcome under which `share` of the mixture lies, interpolated. */
float qapla_lookup_quantile(const float chances[QAPLA_OUTCOMES], float share);
/* The mean of the three quartiles, which is steadier than the median when few cases have the attention. */
float qapla_lookup_middle(const float chances[QAPLA_OUTCOMES]);

/* Returns the mixture's continuous ranked probability score against what happened, in outcomes, and adds its derivative
 * by each log weight to `gradients`. `attention` is that of qapla_lookup_attend, and is used up. */
float qapla_lookup_score(const qapla_lookup *lookup, const uint8_t *outcomes, float *attention, uint8_t happened,
                         float *gradients);

#ifdef __cplusplus
}
#endif

#endif
