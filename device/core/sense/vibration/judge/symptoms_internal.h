/* How a burst differs from what was expected of it, and what that amounts to. */
#ifndef QAPLA_SENSE_VIBRATION_JUDGE_SYMPTOMS_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_JUDGE_SYMPTOMS_INTERNAL_H

#include "sense/vibration/recall/own_lines_internal.h"
#include "sense/vibration/recall/transformer_internal.h"

/* A running burst, as it is judged. */
typedef struct {
    qapla_reading reading;
    qapla_orders orders;
    qapla_combs combs;
    const qapla_periodogram *periodogram;
    const qapla_bands *bands;
    float velocity_db;        /* re 1 mm/s */
    unsigned first_high_band; /* above the shaft's harmonics and the vanes' */
} qapla_observation;

typedef struct {
    float db[QAPLA_SYMPTOMS];
    float order_rise_db[QAPLA_ORDERS], order_share_db[QAPLA_ORDERS]; /* NAN without the shaft's lines */
    float whole_rise_db;                                             /* of all the power */
    float low_rise_db;                                               /* of a tone in the low bands, over their mean */
    float fall_db;                                                   /* where the bands have fallen most */
    float mismatch_db;                                               /* the RMS change of the low bands */
    float change_db[QAPLA_BANDS];
    bool is_resolved; /* the burst shows the shaft's lines, and the memory is of such bursts */
} qapla_symptoms;

/* With a NULL `recollection`, only those that need no baseline. */
void qapla_symptoms_find(const qapla_observation *seen, const qapla_recollection *recollection,
                         qapla_symptoms *symptoms);

typedef struct {
    float score;                  /* 1 is the threshold */
    qapla_vibration_finding name; /* of what passes it */
    bool has_lost_load;
} qapla_verdict;

/* NULL weights are the fitted ones. */
qapla_verdict qapla_verdict_of(const qapla_term_weights *weights, const qapla_observation *seen,
                               const qapla_symptoms *symptoms);
bool qapla_verdict_is_worn(const qapla_term_weights *weights, const qapla_symptoms *symptoms);

#endif
