/* The table is far larger than the rest of a model, so it is held in 8 bits, has no moments, and a step touches little
 * of it. Its layout and the hash are a stored format. */
#include "nn/grams_internal.h"

#include <math.h>

#include "nn/kernels/vector_internal.h"
#include "nn/random.h"

enum { DECAY_SLICES = 32 };
static const uint8_t GRAM_TOKENS[QAPLA_MOST_GRAMS] = {2, 3, 4, 5, 7};
/* A coarser unit would reach past +-1/2, but its rounding costs more than that gains. */
#define CODE_UNIT 0x1p-8f
/* A position of typical gradient moves each weight of its rows by this many learning rates. */
#define RATE_GAIN 5.0f

size_t qapla_grams_weights(const qapla_model_config *config) {
    return (size_t)config->gram_rows * QAPLA_GRAM_WIDTH;
}

static int8_t *table_in(const qapla_model_config *config, const void *weights) {
    return (int8_t *)weights + qapla_model_weight_bytes(config) - qapla_grams_weights(config);
}

void qapla_grams_reset(qapla_model *model) {
    memset(table_in(&model->config, model->weights), 0, qapla_grams_weights(&model->config));
}

/* The rows of the grams that end with tokens[position], shortest first. A gram stops early at symbol 0. Those that
 * would begin before the sequence are left out, so it returns how many there are. */
static size_t choose_rows(int8_t *rows[QAPLA_MOST_GRAMS], int8_t *table, const qapla_model_config *config,
                          const uint16_t *tokens, size_t position) {
    uint32_t hash = 0;
    size_t taken = 0;
    bool has_stopped = false;
    for (size_t gram = 0; gram < config->grams; gram++) {
        for (; taken < GRAM_TOKENS[gram] && !has_stopped; taken++) {
            if (taken > position)
                return gram;
            hash = qapla_scramble(hash + tokens[position - taken] + 1);
            has_stopped = tokens[position - taken] == 0;
        }
        rows[gram] = table + qapla_scramble(hash + (uint32_t)gram) % config->gram_rows * QAPLA_GRAM_WIDTH;
    }
    return config->grams;
}

/* The stream is cut into lanes as wide as a row, and the grams take them in turn. */
static size_t lanes_of(const qapla_model_config *config) {
    return qapla_smaller(config->grams, config->width / QAPLA_GRAM_WIDTH);
}

static void add_rows(const void *job, size_t begin, size_t end, float *scratch) {
    const qapla_pass *pass = job;
    const qapla_model_config *config = &pass->model->config;
    const size_t length = pass->batch.length, lanes = lanes_of(config);
    int8_t *table = table_in(config, pass->weights), *rows[QAPLA_MOST_GRAMS];
    (void)scratch;
    for (size_t at = begin; at < end; at++) {
        size_t grams = choose_rows(rows, table, config, pass->batch.tokens + at - at % length, at % length);
        for (size_t gram = 0; gram < grams; gram++) {
            float *restrict lane = pass->model->stream + at * config->width + gram % lanes * QAPLA_GRAM_WIDTH;
            const int8_t *restrict row = rows[gram];
            for (size_t i = 0; i < QAPLA_GRAM_WIDTH; i++)
                lane[i] += CODE_UNIT * (float)row[i];
        }
    }
}

void qapla_grams_forward(const qapla_pass *pass) {
    qapla_workers_run(
        &pass->model->workers,
        (qapla_work){add_rows, pass, pass->rows, 2 * pass->model->config.grams * QAPLA_GRAM_WIDTH * pass->rows});
}

void qapla_grams_keep_gradient(const qapla_pass *pass, size_t first_sequence) {
    qapla_model *model = pass->model;
    const size_t width = model->config.width, floats = pass->rows * width;
    qapla_scale(model->gram_gradients + first_sequence * pass->batch.length * width, model->d_stream, 1.0f, floats);
    model->gram_squares =
        (first_sequence ? model->gram_squares : 0.0f) + qapla_dot(model->d_stream, model->d_stream, floats);
}

static void add_change(int8_t *restrict row, const int16_t *restrict change) {
    for (size_t i = 0; i < QAPLA_GRAM_WIDTH; i++) {
        int32_t code = row[i] + change[i];
        code = code < INT8_MAX ? code : INT8_MAX;
        row[i] = (int8_t)(code > INT8_MIN ? code : INT8_MIN);
    }
}

/* Two positions may choose the same row, so this stays on one core. */
static void descend(qapla_model *model, const qapla_batch *batch, float learning_rate, uint32_t dither) {
    const qapla_model_config *config = &model->config;
    const size_t length = batch->length, positions = batch->sequences * length, lanes = lanes_of(config);
    const float rms = sqrtf(model->gram_squares / (float)(positions * config->width) + 1e-30f);
    const float gain = -RATE_GAIN * learning_rate / rms * (QAPLA_WEIGHT_UNIT / CODE_UNIT);
    float *scaled = model->workers.scratch[0];
    int16_t change[QAPLA_MOST_GRAMS * QAPLA_GRAM_WIDTH];
    int8_t *table = table_in(config, model->weights), *rows[QAPLA_MOST_GRAMS];
    for (size_t at = 0; at < positions; at++) {
        qapla_scale(scaled, model->gram_gradients + at * config->width, gain, lanes * QAPLA_GRAM_WIDTH);
        qapla_narrow_weights(change, scaled, lanes * QAPLA_GRAM_WIDTH, qapla_scramble(dither + (uint32_t)at));
        size_t grams = choose_rows(rows, table, config, batch->tokens + at - at % length, at % length);
        for (size_t gram = 0; gram < grams; gram++)
            add_change(rows[gram], change + gram % lanes * QAPLA_GRAM_WIDTH);
    }
    model->workers.multiply_adds += (uint64_t)positions * config->grams * QAPLA_GRAM_WIDTH;
}

typedef struct {
    int8_t *codes;
    int32_t keep; /* of 2^16 */
    uint32_t dither;
} decay_job;

static void decay_rows(const void *context, size_t begin, size_t end, float *scratch) {
    const decay_job job = *(const decay_job *)context;
    (void)scratch;
    for (size_t i = begin * QAPLA_GRAM_WIDTH; i < end * QAPLA_GRAM_WIDTH; i++)
        job.codes[i] =
            (int8_t)((job.codes[i] * job.keep + (int32_t)((job.dither + (uint32_t)i * 0x9e3779b9u) >> 16)) >> 16);
}

/* Without decay the rows of rare grams would learn their few examples by heart. The slices take turns. */
static void decay(qapla_model *model, float learning_rate, uint32_t dither) {
    const qapla_model_config *config = &model->config;
    const size_t slice = qapla_model_steps(model) % DECAY_SLICES, first = config->gram_rows * slice / DECAY_SLICES;
    const size_t rows = config->gram_rows * (slice + 1) / DECAY_SLICES - first;
    decay_job job = {table_in(config, model->weights) + first * QAPLA_GRAM_WIDTH,
                     (int32_t)(0x1p16f * expf(-learning_rate * config->gram_decay * DECAY_SLICES)), dither};
    qapla_workers_run(&model->workers, (qapla_work){decay_rows, &job, rows, rows * QAPLA_GRAM_WIDTH});
}

void qapla_grams_update(qapla_model *model, const qapla_batch *batch, float learning_rate) {
    const uint32_t dither = qapla_scramble(~qapla_model_steps(model));
    decay(model, learning_rate, dither);
    descend(model, batch, learning_rate, dither);
}
