/* What the engine's files share. A "row" is one position of one sequence; `d_x` is the loss's gradient by x. */
#ifndef QAPLA_NN_MODEL_INTERNAL_H
#define QAPLA_NN_MODEL_INTERNAL_H

#include "nn/attention_internal.h"
#include "nn/matrix_internal.h"
#include "nn/model.h"
#include "nn/norm_internal.h"
#include "nn/optimizers/optimizer_internal.h"
#include "nn/tensors.h"

struct qapla_model {
    qapla_model_config config;
    qapla_workers workers;
    qapla_optimizer_memory optimizer;
    void *weights;
    float *turns;        /* the rotary table, or NULL */
    int16_t *turn_codes; /* the same in 16 bits, for a method with vectors */

    /* Nothing below outlives a call, so any of it may lie in fast memory. */
    float *gradients;           /* of every weight; of one tensor at a time if layerwise */
    float *decoded_gradient;    /* of one tensor, for a method with vectors */
    float *stream, *d_stream;   /* [rows][width]: what each block reads and adds to */
    float *narrow;              /* [rows][width] */
    float *wide;                /* [rows][the larger of hidden and 3 width] */
    int16_t *wide_codes;        /* the same for a method with vectors; it may be the first half of `wide` */
    float *block_activations;   /* of every block; of one at a time if recomputed */
    float *block_inputs;        /* [blocks][rows][width], only if recomputed */
    qapla_normed final;         /* the stream after the last block */
    float *outputs, *d_outputs; /* [rows][outputs] */
    float *gram_gradients;      /* [gram_sequences][context][width] */
    float gram_squares;         /* their sum of squares */
};

/* What a block's backward pass needs from its forward pass. */
typedef struct {
    qapla_normed attention_in;
    qapla_attention attention;
    float *attended; /* [rows][width] */
    qapla_normed feed_in;
    float *rectified; /* [rows][hidden] */
} qapla_block_activations;

/* One trip through the model, of no more sequences than it holds at once. */
typedef struct {
    qapla_model *model;
    const void *weights;
    qapla_batch batch;
    size_t rows;
    bool in_vectors; /* the blocks run on codes: see nn/integer */
} qapla_pass;

/* What the backward pass does with each tensor's gradient. */
typedef struct {
    qapla_write_mode mode;
    /* Called when the gradient is whole and the pass has no more use for the tensor's weights. May be NULL. */
    void (*take)(void *context, const qapla_tensor *tensor, float *gradient);
    void *context;
} qapla_gradient_sink;

/* Lays a model out in memory of at least qapla_model_memory_bytes. */
qapla_model *qapla_plan_place(void *memory, const qapla_model_config *config, const qapla_compute *compute);
float *qapla_plan_kept(const qapla_model *model, size_t block);
float *qapla_plan_gradient(const qapla_model *model, const qapla_tensor *tensor);
qapla_block_activations qapla_plan_block(const qapla_pass *pass, size_t block);

/* As many of the batch's sequences as fit, from `first_sequence` on. */
qapla_pass qapla_pass_over(qapla_model *model, const void *weights, const qapla_batch *batch, size_t first_sequence);
/* The same under the model's own weights, and on the vector unit if it may be. */
qapla_pass qapla_training_pass(qapla_model *model, const qapla_batch *batch, size_t first_sequence);
qapla_matrix qapla_pass_weights(const qapla_pass *pass, qapla_tensor_role role, size_t block);
bool qapla_batch_fits(const qapla_model_config *config, const qapla_batch *batch);

/* Writes outputs[rows][outputs]. */
void qapla_forward(const qapla_pass *pass, float *outputs);
/* Fills a block's activations again from its saved input. */
void qapla_forward_again(const qapla_pass *pass, size_t block);
/* Starts from the model's d_outputs. It spoils nothing that it reads, so it may run twice. */
void qapla_backward(const qapla_pass *pass, const qapla_gradient_sink *sink);

#endif
