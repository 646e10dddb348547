/* Which model text mode trains, and in what steps. */
#include <math.h>

#include "sense/text/text_internal.h"

enum { CONTEXT = 64, PLAIN_HEADS = 4, PLAIN_HIDDEN_PER_WIDTH = 4 };
enum { MIN_STEP_SEQUENCES = 4, MAX_STEP_SEQUENCES = 16, WANTED_STEPS = 3000 };
enum { LONG_RUN_TOKENS = 3000000, FULL_RATE_WIDTH = 96 };
static const float PLAIN_WEIGHT_DECAY = 0.3f, MOST_GRAM_DECAY = 3.0f;

typedef struct {
    uint32_t width, hidden, heads, blocks, gram_rows, grams;
    float weight_decay;
    /* The more often a run comes back to its text, the sooner the table must forget a gram that it has seen once. */
    float gram_decay_per_token;
} shape;

/* Long grams learn fastest, but a long run learns them by heart. The first two shapes leave a board's flash room for
 * half a million characters of text. */
static const shape SHORT_RUN = {32, 64, 2, 1, 24576, 5, 0.1f, 3e-7f};
static const shape LONG_RUN_ON_BOARD = {64, 128, 2, 2, 16384, 3, 0.3f, 4.5e-7f};
static const shape LONG_RUN = {96, 256, 4, 3, 32768, 3, 0.4f, 4.5e-7f};

/* A short run gains more from many small steps than from a few steady ones. */
static uint32_t step_sequences_for(uint32_t sequences) {
    uint32_t wanted = sequences / WANTED_STEPS;
    wanted = wanted < MIN_STEP_SEQUENCES ? MIN_STEP_SEQUENCES : wanted;
    wanted = wanted > MAX_STEP_SEQUENCES ? MAX_STEP_SEQUENCES : wanted;
    return sequences > 0 && sequences < wanted ? sequences : wanted;
}

/* Fewer steps must each go further, and the same change to every weight moves a wider layer's output more. */
static float learning_rate_for(uint32_t width, uint32_t steps) {
    return fminf(0.025f, 0.375f / sqrtf((float)steps + 1.0f)) * fminf(1.0f, (float)FULL_RATE_WIDTH / (float)width);
}

static qapla_text_config config_for(const shape *long_run, uint32_t symbols, uint32_t tokens, uint32_t seed) {
    const shape *chosen = tokens >= LONG_RUN_TOKENS ? long_run : &SHORT_RUN;
    const uint32_t step_sequences = step_sequences_for(tokens / CONTEXT), steps = tokens / CONTEXT / step_sequences;
    return (qapla_text_config){
        .model = {.symbols = symbols,
                  .outputs = symbols,
                  .width = chosen->width,
                  .hidden = chosen->hidden,
                  .heads = chosen->heads,
                  .blocks = chosen->blocks,
                  .context = CONTEXT,
                  .batch = 1,
                  .rotary_positions = true,
                  .weight_decay = chosen->weight_decay,
                  .method = {.optimizer = QAPLA_OPTIMIZER_MUON},
                  .gram_rows = chosen->gram_rows,
                  .grams = chosen->grams,
                  .gram_sequences = step_sequences,
                  .gram_decay = fminf(MOST_GRAM_DECAY, chosen->gram_decay_per_token * (float)tokens)},
        .steps = steps,
        .step_sequences = step_sequences,
        .learning_rate = learning_rate_for(chosen->width, steps),
        .seed = seed,
    };
}

qapla_text_config qapla_text_defaults(uint32_t symbols, uint32_t tokens, uint32_t seed) {
    return config_for(&LONG_RUN, symbols, tokens, seed);
}

qapla_text_config qapla_text_board_defaults(uint32_t symbols, uint32_t tokens, uint32_t seed) {
    qapla_text_config config = config_for(&LONG_RUN_ON_BOARD, symbols, tokens, seed);
    config.model.method.vectors = config.model.method.weights_16bit = true;
    return config;
}

const char *qapla_text_reshape(qapla_text_config *config, uint32_t width, uint32_t blocks, uint32_t step_sequences) {
    qapla_model_config *model = &config->model;
    const uint32_t sequences = config->steps * config->step_sequences;
    if (width % (2 * PLAIN_HEADS) != 0)
        return "the width must be a multiple of 8";
    if (width) {
        model->width = width;
        model->hidden = PLAIN_HIDDEN_PER_WIDTH * width;
        model->heads = PLAIN_HEADS;
        model->gram_rows = 0;
        model->weight_decay = PLAIN_WEIGHT_DECAY;
    }
    if (blocks)
        model->blocks = blocks;
    if (step_sequences)
        config->step_sequences = step_sequences;
    else if (model->method.layerwise)
        config->step_sequences = 1;
    model->batch = model->method.layerwise ? config->step_sequences : 1;
    model->gram_sequences = config->step_sequences;
    config->steps = sequences / config->step_sequences;
    config->learning_rate = learning_rate_for(model->width, config->steps);
    return qapla_model_config_fault(model);
}

/* The peak rate is that of one run as long as all together, so that a short addition does not shake a good model. */
const char *qapla_text_extend(qapla_text *text, uint32_t tokens) {
    qapla_text_config *config = &text->config;
    const uint32_t steps = tokens / qapla_text_step_tokens(config);
    if (!steps)
        return "that is fewer tokens than one training step takes";
    if (tokens > UINT32_MAX - qapla_text_tokens_trained(text))
        return "a model trains on at most 4,294,967,295 tokens in all";
    text->progress.schedule_start = text->progress.steps_taken;
    config->steps = text->progress.steps_taken + steps;
    config->learning_rate = learning_rate_for(config->model.width, config->steps);
    return NULL;
}
