/* A causal transformer that trains in one block of the caller's memory. See docs/methods/engine.md. */
#ifndef QAPLA_NN_MODEL_H
#define QAPLA_NN_MODEL_H

#include "nn/compute.h"
#include "nn/config.h"
#include "nn/loss.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qapla_model qapla_model;

/* Sequences of one length, from 1 to the context. Position t's outputs depend on inputs 0 to t alone. */
typedef struct {
    const uint16_t *tokens; /* [sequences][length], for a model with symbols */
    const float *values;    /* [sequences][length][inputs], otherwise; best of about unit size */
    uint32_t sequences;
    uint32_t length;
} qapla_batch;

typedef enum {
    QAPLA_STEP_DONE,
    QAPLA_STEP_NOT_FINITE, /* in the loss or a gradient; weights and optimiser are as they were */
    QAPLA_STEP_REFUSED,    /* the batch does not fit the model, or the learning rate is not in [0, 1] */
} qapla_step_status;

typedef struct {
    qapla_step_status status;
    float loss;          /* mean over the sequences, before the update */
    float gradient_norm; /* before it is clipped to 1; a table of grams takes no part in either */
} qapla_step;

/* Bytes without pointers: copy them out to save, and back into a model of the same config to restore. */
typedef struct {
    void *bytes;
    size_t size;
} qapla_span;

/* Everything that training needs, the same on the chip and on a PC. 0 if the config has a fault. */
size_t qapla_model_memory_bytes(const qapla_model_config *config);
size_t qapla_model_weight_bytes(const qapla_model_config *config);
size_t qapla_model_parameters(const qapla_model_config *config);

/* Builds a model with random weights in `memory`, of any alignment, which must not move afterwards. `compute` may be
 * NULL; it and `config` are copied. Returns NULL if the config has a fault or the memory is too small. */
qapla_model *qapla_model_init(void *memory, size_t memory_bytes, const qapla_model_config *config,
                              const qapla_compute *compute, uint32_t seed);
/* Forgets everything: new random weights and a fresh optimiser. */
void qapla_model_reset(qapla_model *model, uint32_t seed);

/* Writes outputs[sequences][length][outputs]. False if the batch does not fit the model. */
bool qapla_model_predict(qapla_model *model, const qapla_batch *batch, float *outputs);
/* The same under other weights, such as a frozen anchor: a copy of the weights' span, aligned as a float. */
bool qapla_model_predict_with(qapla_model *model, const void *weights, const qapla_batch *batch, float *outputs);

/* One step: forward, backward and update. About 3e-3 is a sound learning rate under every optimiser. */
qapla_step qapla_model_train(qapla_model *model, const qapla_batch *batch, qapla_loss loss, void *loss_context,
                             float learning_rate);

qapla_span qapla_model_weights(qapla_model *model);
qapla_span qapla_model_optimizer_state(qapla_model *model);

/* The last step's unclipped gradient, laid out as nn/tensors.h says, until the next call. NULL unless the method is
 * AdamW, not layerwise and without vectors: the others use it up or keep it in another form. */
const float *qapla_model_gradients(const qapla_model *model);

/* Updates made so far. It is part of the optimiser's state. */
uint32_t qapla_model_steps(const qapla_model *model);
/* Multiply-adds done since qapla_model_init, in prediction and training: a measure of energy spent. */
uint64_t qapla_model_multiply_adds(const qapla_model *model);

#ifdef __cplusplus
}
#endif

#endif
