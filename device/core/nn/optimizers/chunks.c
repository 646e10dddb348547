/* Lets every rule work in floats, however the weights and moments are stored. */
#include "nn/kernels/vector_internal.h"
#include "nn/optimizers/rule_internal.h"
#include "nn/random.h"

enum { WEIGHT_DITHER = QAPLA_MOMENT_SQUARE + 1 };

static size_t chunks_in(size_t weights) {
    return (weights + QAPLA_CHUNK - 1) / QAPLA_CHUNK;
}

size_t qapla_moment_bytes(size_t weights, bool is_8bit) {
    return is_8bit ? chunks_in(weights) * sizeof(qapla_moment_chunk) : weights * sizeof(float);
}

void qapla_for_chunks(const qapla_tensor_update *update, void (*run)(const void *, size_t, size_t, float *),
                      const void *job, unsigned multiply_adds_per_weight) {
    uint64_t multiply_adds = (uint64_t)multiply_adds_per_weight * update->count;
    qapla_workers_run(update->step->workers, (qapla_work){run, job, chunks_in(update->count), multiply_adds});
}

qapla_chunk qapla_chunk_at(const qapla_tensor_update *update, size_t index) {
    size_t first = index * QAPLA_CHUNK;
    return (qapla_chunk){update, first, qapla_smaller(QAPLA_CHUNK, update->count - first)};
}

static size_t first_weight(const qapla_chunk *chunk) {
    return chunk->update->tensor.first + chunk->first;
}

/* A function of the step and the place alone, so the order of the chunks does not matter. */
static uint32_t dither(const qapla_chunk *chunk, unsigned use) {
    return qapla_scramble(qapla_scramble(chunk->update->step->memory.state->steps) + 4 * (uint32_t)first_weight(chunk) +
                          use);
}

float *qapla_open_weights(const qapla_chunk *chunk, float *buffer) {
    const qapla_update *step = chunk->update->step;
    if (!step->config->method.weights_16bit)
        return (float *)step->weights + first_weight(chunk);
    qapla_widen_weights(buffer, 1, (const int16_t *)step->weights + first_weight(chunk), chunk->count);
    return buffer;
}

void qapla_close_weights(const qapla_chunk *chunk, const float *weights) {
    const qapla_update *step = chunk->update->step;
    if (step->config->method.weights_16bit)
        qapla_narrow_weights((int16_t *)step->weights + first_weight(chunk), weights, chunk->count,
                             dither(chunk, WEIGHT_DITHER));
}

static qapla_moment_chunk *narrow_moment(const qapla_chunk *chunk, qapla_moment moment) {
    return (qapla_moment_chunk *)chunk->update->state + moment * chunks_in(chunk->update->count) +
           chunk->first / QAPLA_CHUNK;
}

float *qapla_open_moment(const qapla_chunk *chunk, qapla_moment moment, float *buffer) {
    if (!chunk->update->moments_8bit)
        return (float *)chunk->update->state + moment * chunk->update->count + chunk->first;
    qapla_widen_moments(buffer, narrow_moment(chunk, moment), chunk->count);
    if (moment == QAPLA_MOMENT_SQUARE)
        qapla_square(buffer, buffer, chunk->count);
    return buffer;
}

/* Squares span too many decades for 8 bits, so their roots are stored. None may round to zero: it is a divisor. */
static void narrow_squares(qapla_moment_chunk *out, float *squares, size_t count, uint32_t dither_bits) {
    for (size_t i = 0; i < count; i++)
        squares[i] *= qapla_inverse_root(squares[i] + 1e-30f);
    qapla_narrow_moments(out, squares, count, dither_bits);
    for (size_t i = 0; i < count; i++)
        out->codes[i] = out->codes[i] ? out->codes[i] : 1;
}

void qapla_close_moment(const qapla_chunk *chunk, qapla_moment moment, float *values) {
    if (!chunk->update->moments_8bit)
        return;
    if (moment == QAPLA_MOMENT_SQUARE)
        narrow_squares(narrow_moment(chunk, moment), values, chunk->count, dither(chunk, moment));
    else
        qapla_narrow_moments(narrow_moment(chunk, moment), values, chunk->count, dither(chunk, moment));
}

typedef struct {
    const qapla_tensor_update *update;
    float rate;
} descent_job;

static void descend_chunks(const void *context, size_t begin, size_t end, float *scratch) {
    const descent_job *job = context;
    for (size_t index = begin; index < end; index++) {
        qapla_chunk chunk = qapla_chunk_at(job->update, index);
        float *weights = qapla_open_weights(&chunk, scratch);
        qapla_mix(weights, job->update->weight_keep, job->update->gradient + chunk.first, -job->rate, chunk.count);
        qapla_close_weights(&chunk, weights);
    }
}

void qapla_descend(const qapla_tensor_update *update, float rate) {
    qapla_for_chunks(update, descend_chunks, &(descent_job){update, rate}, 2);
}
