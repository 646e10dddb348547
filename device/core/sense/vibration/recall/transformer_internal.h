/* The transformer chooses which stored duties a reading should resemble. Each duty is a token, told how far its speed
 * and its low bands are from the reading's. It answers with a weight and a speed exponent for each group of levels.
 * It never sees the high bands, and it can only mix what was healthy at a near speed, so no training can explain damage
 * away. */
#ifndef QAPLA_SENSE_VIBRATION_RECALL_TRANSFORMER_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_RECALL_TRANSFORMER_INTERNAL_H

#include "nn/model.h"
#include "nn/random.h"
#include "sense/vibration/recall/memory_internal.h"

enum {
    QAPLA_RECALL_BATCH = 8,
    QAPLA_BAND_GROUPS = 4,
    QAPLA_LEVEL_GROUPS = QAPLA_BAND_GROUPS + 1, /* the last is the shaft's lines */
    QAPLA_TOKEN_INPUTS = 6,
    QAPLA_TOKEN_OUTPUTS = 2 * QAPLA_LEVEL_GROUPS,
};

/* Single readings for the transformer to practise on. */
typedef struct {
    uint32_t count;
    qapla_packed_reading readings[QAPLA_RECENT_READINGS];
} qapla_practice;

/* What a checkpoint keeps beside the engine's weights and optimiser. */
typedef struct {
    uint32_t steps, rollbacks;
    float loss;                    /* smoothed: about the mean error in dB, less 1 where that is large */
    float scatter_db[QAPLA_BANDS]; /* the mean error of a healthy reading at a known speed */
} qapla_transformer_state;

/* A reading, set against each duty of a memory. */
typedef struct {
    qapla_reading reading;
    float gaps_db[QAPLA_DUTIES];
    bool is_hidden[QAPLA_DUTIES], is_speed_hidden;
} qapla_question;

typedef struct {
    qapla_transformer_state state;
    qapla_model *model;
    bool has_equal_weights; /* an ablation */
    const qapla_memory *memory;
    qapla_question questions[QAPLA_RECALL_BATCH];
    float inputs[QAPLA_RECALL_BATCH * QAPLA_DUTIES * QAPLA_TOKEN_INPUTS];
    float outputs[QAPLA_DUTIES * QAPLA_TOKEN_OUTPUTS];
} qapla_transformer;

typedef struct {
    qapla_reading expected; /* at the reading's speed; its own speed is NAN if that of the chosen duties is unknown */
    float gap_db;           /* the reading's speed over the nearest known one; 0 if either is unknown */
    float chosen_gap_db;    /* the mean size of that gap to the duties that were chosen for the upper bands */
} qapla_recollection;

/* Beyond the struct itself. */
size_t qapla_transformer_memory_bytes(void);
uint32_t qapla_transformer_parameters(void);
void qapla_transformer_init(qapla_transformer *transformer, void *memory, const qapla_vibration_config *config);

/* Random weights, and no idea of the machine. */
void qapla_transformer_reset(qapla_transformer *transformer, uint32_t seed);

/* The memory must hold a duty. */
void qapla_transformer_recall(qapla_transformer *transformer, const qapla_memory *memory, const qapla_reading *reading,
                              qapla_recollection *recollection);
/* In place of a mixture, the one duty whose noise is most like the reading's from `first_band` up. */
void qapla_transformer_recall_likest(qapla_transformer *transformer, const qapla_memory *memory,
                                     const qapla_reading *reading, unsigned first_band,
                                     qapla_recollection *recollection);

/* One step: predicts some readings, each with its own duty hidden, and a few with their whole speed hidden. */
void qapla_transformer_train(qapla_transformer *transformer, const qapla_memory *memory, const qapla_practice *practice,
                             qapla_random *random);

/* Whether the weights have gone bad: they then fail on remembered readings too, as a changed machine would not. */
bool qapla_transformer_has_diverged(qapla_transformer *transformer, const qapla_memory *memory,
                                    const qapla_practice *practice);

#endif
