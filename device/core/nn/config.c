#include "nn/config.h"

#include "nn/kernels/integer.h"

enum { LARGEST_DIMENSION = 4096, MOST_BLOCKS = 256, MOST_VALUES = 1 << 26 };

static bool within(uint32_t value, uint32_t most) {
    return value >= 1 && value <= most;
}

/* A generous count, so that no size derived from a sound config overflows 32 bits. */
static uint64_t values_held(const qapla_model_config *c) {
    uint64_t width = c->width, rows = (uint64_t)c->batch * c->context;
    uint64_t weights = c->blocks * width * (4 * width + 2 * c->hidden) +
                       (width + c->inputs) * (c->symbols + c->inputs + c->context + c->outputs);
    uint64_t block_row = 8 * width + c->hidden + (uint64_t)c->heads * (c->context + 8);
    uint64_t grams =
        c->gram_rows ? (uint64_t)c->gram_rows * QAPLA_GRAM_WIDTH + width * c->gram_sequences * c->context : 0;
    return weights + grams + rows * ((c->blocks + 1) * block_row + 2 * c->outputs);
}

static const char *vector_fault(const qapla_model_config *c) {
    if (!c->method.weights_16bit)
        return "a method with vectors needs 16-bit weights";
    if (c->width % (QAPLA_LANES * c->heads) != 0)
        return "with +vector, the width must be a multiple of 8 times the number of heads";
    if (c->hidden % QAPLA_LANES != 0 || c->context % QAPLA_LANES != 0)
        return "with +vector, the feed-forward width and the context must be multiples of 8";
    if (3 * c->width > QAPLA_MOST_DEPTH || c->hidden > QAPLA_MOST_DEPTH || c->batch * c->context > QAPLA_MOST_DEPTH)
        return "with +vector, 3 times the width, the feed-forward width and the batch times the context must each be "
               "at most 1024";
    return NULL;
}

const char *qapla_model_config_fault(const qapla_model_config *c) {
    if ((c->symbols == 0) == (c->inputs == 0))
        return "a model takes either symbols or continuous inputs";
    if (!within(c->symbols | c->inputs, LARGEST_DIMENSION) || !within(c->outputs, LARGEST_DIMENSION))
        return "the symbols, inputs and outputs must number from 1 to 4096";
    if (!within(c->width, LARGEST_DIMENSION) || !within(c->hidden, LARGEST_DIMENSION))
        return "the width and the feed-forward width must be from 1 to 4096";
    if (!within(c->context, LARGEST_DIMENSION) || !within(c->batch, LARGEST_DIMENSION))
        return "the context and the batch must be from 1 to 4096";
    if (!within(c->blocks, MOST_BLOCKS))
        return "the blocks must number from 1 to 256";
    if (c->heads == 0 || c->width % c->heads != 0)
        return "the width must be a multiple of the number of heads";
    if (c->rotary_positions && c->width / c->heads % 2 != 0)
        return "with rotary positions, the width must be a multiple of twice the number of heads";
    if (c->linear_path && c->inputs == 0)
        return "a linear path needs continuous inputs";
    if (!(c->weight_decay >= 0.0f && c->weight_decay <= 1.0f))
        return "the weight decay must be from 0 to 1";
    if ((unsigned)c->method.optimizer > QAPLA_OPTIMIZER_ADAFACTOR)
        return "the optimiser is unknown";
    if (c->gram_rows && (c->symbols == 0 || c->width < QAPLA_GRAM_WIDTH))
        return "a table of grams needs symbols, and a width of at least 32";
    if (c->gram_rows && !within(c->grams, QAPLA_MOST_GRAMS))
        return "a table of grams needs from 1 to 5 grams a position";
    if (c->gram_rows &&
        !(within(c->gram_sequences, LARGEST_DIMENSION) && c->gram_decay >= 0.0f && c->gram_decay <= 1e3f))
        return "a table of grams needs from 1 to 4096 sequences a step, and a decay from 0 to 1000";
    if (values_held(c) > MOST_VALUES)
        return "the model is too large: its weights and activations pass 67 million values";
    return c->method.vectors ? vector_fault(c) : NULL;
}
