/* A transformer's shape and how it trains. Zero is the plain choice for every member from `rotary_positions` on. */
#ifndef QAPLA_NN_CONFIG_H
#define QAPLA_NN_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    QAPLA_OPTIMIZER_ADAMW,     /* two moments a weight */
    QAPLA_OPTIMIZER_MUON,      /* one moment a weight, orthogonalised; learns most from each token */
    QAPLA_OPTIMIZER_ADAFACTOR, /* one number a row and one a column */
} qapla_optimizer;

/* The flags trade time or precision for memory, in any combination. */
typedef struct {
    qapla_optimizer optimizer;
    bool recompute;    /* keep only each block's input, and run the block again on the way back */
    bool layerwise;    /* update each matrix as its gradient arrives; a step is then at most `batch` sequences */
    bool moments_8bit; /* in the blocks' matrices */
    bool weights_16bit;
    bool vectors; /* the blocks train in 16-bit integers, on the vector unit; needs `weights_16bit` */
} qapla_method;

enum { QAPLA_GRAM_WIDTH = 32, QAPLA_MOST_GRAMS = 5 };

typedef struct {
    uint32_t symbols; /* size of the alphabet for token inputs, or 0 */
    uint32_t inputs;  /* floats a position for continuous inputs, or 0; exactly one of the two is set */
    uint32_t outputs; /* floats a position */
    uint32_t width;   /* a multiple of `heads`; of twice `heads` with rotary positions */
    uint32_t hidden;  /* width of the feed-forward layer */
    uint32_t heads;
    uint32_t blocks;
    uint32_t context; /* the longest sequence */
    uint32_t batch;   /* sequences held at once; a larger step takes several passes. About 64 / context is quickest */

    bool rotary_positions;  /* attention sees how far apart two positions are */
    bool learned_positions; /* each position has a vector of its own, as a band or a patch needs */
    bool linear_path;       /* continuous inputs also reach their position's outputs through one matrix */

    float weight_decay; /* of the blocks' matrices, for each unit of learning rate */
    qapla_method method;

    /* A table in which the last few tokens choose rows of QAPLA_GRAM_WIDTH weights, to add to a position's input. */
    uint32_t gram_rows;
    uint32_t grams;          /* a position has this many: of 2, 3, 4, 5 and 7 tokens, shortest first */
    uint32_t gram_sequences; /* the most in a step: each position's gradient is kept until the update */
    float gram_decay;        /* for each unit of learning rate */
} qapla_model_config;

/* Reads an optimiser and any savings, such as "muon+layerwise+8bit". NULL, or a sentence that lists the words. */
const char *qapla_method_parse(const char *name, qapla_method *method);

/* NULL for a model that can be built; otherwise a sentence that names the fault. */
const char *qapla_model_config_fault(const qapla_model_config *config);

#ifdef __cplusplus
}
#endif

#endif
