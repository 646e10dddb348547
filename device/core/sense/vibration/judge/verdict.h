/* The verdict on one burst: a few sums of weighted symptoms. `python -m benchmarks.vibration.fit` fits the weights. */
#ifndef QAPLA_SENSE_VIBRATION_JUDGE_VERDICT_H
#define QAPLA_SENSE_VIBRATION_JUDGE_VERDICT_H

/* All are in dB, and a rise is over what the transformer expected. */
typedef enum {
    QAPLA_SYMPTOM_NEW_COMB,       /* how clear a comb of envelope lines is, that the machine has not always had */
    QAPLA_SYMPTOM_NEW_COMB_DEPTH, /* its power against the envelope's mean */
    QAPLA_SYMPTOM_COMB,           /* how clear any comb is, which needs no baseline */
    QAPLA_SYMPTOM_PEAKINESS,      /* of the band with that comb, over that of noise */
    QAPLA_SYMPTOM_SHAFT_RISE,     /* of the velocity at the shaft's speed */
    QAPLA_SYMPTOM_SHAFT_SHARE,    /* of that in the whole velocity */
    QAPLA_SYMPTOM_TONE_RISE,      /* where the high bands' power has risen most */
    QAPLA_SYMPTOM_FLOOR_RISE,     /* the mean rise of the noise between their tones */
    QAPLA_SYMPTOM_FLOOR_SHAPE,    /* how unevenly that noise has changed */
    QAPLA_SYMPTOM_SPEED_GAP,      /* from the nearest speed that the node knows */
    QAPLA_SYMPTOMS,
} qapla_symptom;

/* Each is the log of the odds of what it names. */
typedef enum {
    QAPLA_TERM_IMPACTS, /* damage, by any of the first three */
    QAPLA_TERM_SHAFT,
    QAPLA_TERM_NOISE,
    QAPLA_TERM_BEARING, /* given damage, that it is a bearing's */
    QAPLA_TERM_WORN,    /* a damaged bearing, with no baseline */
    QAPLA_TERMS,
} qapla_term;

typedef struct {
    float offset;
    float per_db[QAPLA_SYMPTOMS];
} qapla_term_weights;

float qapla_term_log_odds(const qapla_term_weights *term, const float *symptoms_db);

#endif
