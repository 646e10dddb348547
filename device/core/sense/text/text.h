/* Text mode: a character model that learns from random weights, to show in numbers that training works. */
#ifndef QAPLA_SENSE_TEXT_H
#define QAPLA_SENSE_TEXT_H

#include "nn/model.h"

enum { QAPLA_TEXT_LINE_END = 0, QAPLA_TEXT_MAX_SYMBOLS = 256, QAPLA_TEXT_CURVE_POINTS = 128 };

typedef struct qapla_text qapla_text;

/* One symbol a character and one sentence a line. The last symbol is QAPLA_TEXT_LINE_END. */
typedef struct {
    const uint8_t *symbols;
    size_t length;
} qapla_corpus;

typedef struct {
    qapla_model_config model;
    uint32_t steps; /* the learning rate falls to zero over these */
    uint32_t step_sequences;
    float learning_rate;
    uint32_t seed;
} qapla_text_config;

/* The standard model, and a schedule that trains on at most `tokens`: no step at all if they fill no context. */
qapla_text_config qapla_text_defaults(uint32_t symbols, uint32_t tokens, uint32_t seed);
/* The same in vectors, and never too large for a board's flash. */
qapla_text_config qapla_text_board_defaults(uint32_t symbols, uint32_t tokens, uint32_t seed);

/* Fits a config to its method and to these, where 0 keeps what it has. It then trains on no more tokens than before. A
 * layerwise method holds a whole step at once, so it takes one sequence a step unless told otherwise.
 * A width makes it a plain transformer, with no table of grams. NULL, or a sentence that names the fault. */
const char *qapla_text_reshape(qapla_text_config *config, uint32_t width, uint32_t blocks, uint32_t step_sequences);

/* All that training needs besides the corpus itself. 0 if the config has a fault or the corpus does not suit it. */
size_t qapla_text_memory_bytes(const qapla_text_config *config, qapla_corpus corpus);

/* The memory, aligned as a pointer, and the corpus must outlive the result. NULL if the memory is too small. */
qapla_text *qapla_text_init(void *memory, size_t memory_bytes, const qapla_text_config *config, qapla_corpus corpus,
                            const qapla_compute *compute);

/* Takes up to `steps` more steps of the schedule. Returns their mean bits per character, or NAN if none succeeded. */
float qapla_text_train(qapla_text *text, uint32_t steps);
uint32_t qapla_text_tokens_trained(const qapla_text *text);
uint32_t qapla_text_steps_taken(const qapla_text *text);
const qapla_text_config *qapla_text_config_of(const qapla_text *text);

/* Follows the steps taken with a new schedule of at most `tokens`, which warms up and falls to zero like the first.
 * NULL, or a sentence that names the fault. */
const char *qapla_text_extend(qapla_text *text, uint32_t tokens);

/* The training loss of the model's whole life. Each point is the mean over `point_steps`; the last may cover fewer. */
typedef struct {
    uint32_t points, point_steps;
    float bits[QAPLA_TEXT_CURVE_POINTS];
} qapla_text_curve;

qapla_text_curve qapla_text_curve_of(const qapla_text *text);

/* Bits per character. Each is scored once, from at least half a context before it. NAN for an unknown symbol. */
float qapla_text_score(qapla_text *text, qapla_corpus held_out);

/* Draws one sentence, without its line end, and returns its length. It does not disturb training. `sentence` begins
 * with `prompt_length` symbols, which count in the length. A temperature of 1 draws by the model's own chances, and 0
 * takes the likeliest symbol. */
size_t qapla_text_continue(qapla_text *text, uint32_t seed, float temperature, uint8_t *sentence, size_t prompt_length,
                           size_t capacity);

#endif
