/* It mirrors the blocks of forward.c and backward.c, and borrows their buffers. */
#include "nn/integer/block_internal.h"

#include "nn/integer/attention_internal.h"
#include "nn/integer/gradient_internal.h"
#include "nn/kernels/vector_internal.h"

typedef struct {
    _Alignas(64) float attention_in;
    float query_key_value, feed_in, expanded;
} kept_units;

typedef struct {
    int16_t *values;
    float *unit, *inverse_rms;
} kept_norm;

typedef struct {
    const qapla_pass *pass;
    const qapla_gradient_sink *sink; /* NULL on the way forward */
    size_t index;
    qapla_model *model;
    const qapla_integer_kernels *kernels;

    /* Kept for the backward pass. */
    kept_units *units;
    kept_norm attention_in, feed_in;
    int16_t *query_key_value, *attended, *expanded, *shares;

    /* Transient. */
    int16_t *wide;   /* [rows][the larger of hidden and 3 width] */
    int16_t *result; /* one tensor, or [rows][width] and then the head units */
    float *head_units;
} block;

static size_t widest(const qapla_model_config *c) {
    return qapla_larger(c->hidden, 3 * c->width);
}

size_t qapla_integer_kept_bytes(const qapla_model_config *c) {
    const size_t rows = (size_t)c->batch * c->context;
    const size_t codes =
        rows * (6 * c->width + c->hidden) + c->batch * c->heads * qapla_attention_share_floats(c->context);
    return sizeof(kept_units) + 2 * rows * sizeof(float) + codes * sizeof(int16_t);
}

/* Between passes it also serves as the model's `decoded_gradient`. */
size_t qapla_integer_wide_bytes(const qapla_model_config *c) {
    const size_t rows = (size_t)c->batch * c->context, tensor = c->width * widest(c);
    const size_t codes = rows * widest(c) + qapla_larger(tensor, 2 * rows * c->width);
    return qapla_larger(codes * sizeof(int16_t), tensor * sizeof(float));
}

size_t qapla_integer_scratch_bytes(const qapla_model_config *c) {
    const size_t rows = (size_t)c->batch * c->context;
    const size_t linear =
        qapla_larger(qapla_codes_panel_bytes(widest(c)), qapla_codes_panel_bytes(rows) + qapla_codes_band_bytes(rows));
    return qapla_larger(linear, qapla_integer_attention_scratch_bytes(c->context, c->width / c->heads));
}

static block block_at(const qapla_pass *pass, const qapla_gradient_sink *sink, size_t index) {
    qapla_model *model = pass->model;
    const qapla_model_config *c = &model->config;
    const size_t rows = pass->rows, narrow = rows * c->width;
    kept_units *units = (void *)qapla_plan_kept(model, index);
    float *inverse_rms = (float *)(units + 1);
    int16_t *codes = (int16_t *)(inverse_rms + 2 * rows), *result = (int16_t *)model->wide + rows * widest(c);
    return (block){
        .pass = pass,
        .sink = sink,
        .index = index,
        .model = model,
        .kernels = &model->workers.integer,
        .units = units,
        .attention_in = {codes, &units->attention_in, inverse_rms},
        .feed_in = {codes + narrow, &units->feed_in, inverse_rms + rows},
        .attended = codes + 2 * narrow,
        .query_key_value = codes + 3 * narrow,
        .expanded = codes + 6 * narrow,
        .shares = codes + 6 * narrow + rows * c->hidden,
        .wide = model->wide_codes,
        .result = result,
        .head_units = (float *)(void *)(result + narrow),
    };
}

static qapla_codes rows_at(const block *b, int16_t *values, size_t columns, float unit) {
    return qapla_codes_at(values, b->pass->rows, columns, unit);
}

static qapla_codes normed_of(const block *b, kept_norm norm) {
    return rows_at(b, norm.values, b->model->config.width, *norm.unit);
}

static qapla_codes expanded_of(const block *b) {
    return rows_at(b, b->expanded, b->model->config.hidden, b->units->expanded);
}

/* 16-bit weights are codes already. */
static qapla_codes weights_of(const block *b, qapla_tensor_role role) {
    qapla_matrix weights = qapla_pass_weights(b->pass, role, b->index);
    return qapla_codes_at((int16_t *)weights.values, weights.rows, weights.columns, QAPLA_WEIGHT_UNIT);
}

static qapla_integer_attention attention_of(const block *b) {
    const qapla_model_config *c = &b->model->config;
    return (qapla_integer_attention){
        .sequences = b->pass->batch.sequences,
        .length = b->pass->batch.length,
        .heads = c->heads,
        .head_width = c->width / c->heads,
        .turns = b->model->turn_codes,
        .query_key_value = rows_at(b, b->query_key_value, 3 * c->width, b->units->query_key_value),
        .shares = b->shares,
        .head_units = b->head_units,
    };
}

static qapla_codes squared_relu(const block *b, qapla_codes expanded) {
    return qapla_codes_gate(b->kernels, b->wide, expanded, expanded);
}

/* The float work between two products, which the cores share by rows. */
typedef struct {
    const block *b;
    qapla_codes codes;
    kept_norm norm;
} row_job;

static void for_rows(void (*run)(const void *, size_t, size_t, float *), row_job job) {
    qapla_workers_run_rows(&job.b->model->workers, run, &job, job.b->pass->rows, job.b->model->config.width);
}

static float *decode_rows(const block *b, float *out, qapla_codes in, size_t begin, size_t end) {
    b->kernels->widen(out + begin * in.columns, in.values + begin * in.columns, (end - begin) * in.columns, in.unit);
    return out + begin * in.columns;
}

/* Forward. */

static qapla_codes linear(const block *b, int16_t *out, qapla_codes in, qapla_tensor_role role) {
    return qapla_codes_multiply(&b->model->workers, out, in, weights_of(b, role));
}

static void norm_rows(const void *context, size_t begin, size_t end, float *scratch) {
    const row_job *job = context;
    const qapla_model *model = job->b->model;
    const size_t width = model->config.width;
    (void)scratch;
    qapla_norm_forward((qapla_normed){model->narrow + begin * width, job->norm.inverse_rms + begin},
                       model->stream + begin * width, end - begin, width);
}

static qapla_codes leave_stream(const block *b, kept_norm norm) {
    qapla_model *model = b->model;
    const size_t rows = b->pass->rows, width = model->config.width;
    for_rows(norm_rows, (row_job){b, .norm = norm});
    *norm.unit = qapla_encode(b->kernels, norm.values, model->narrow, rows, width).unit;
    return normed_of(b, norm);
}

static void join_rows(const void *context, size_t begin, size_t end, float *scratch) {
    const row_job *job = context;
    const qapla_model *model = job->b->model;
    const size_t width = model->config.width;
    (void)scratch;
    qapla_mix(model->stream + begin * width, 1.0f, decode_rows(job->b, model->narrow, job->codes, begin, end), 1.0f,
              (end - begin) * width);
}

static void join_stream(const block *b, qapla_codes in, qapla_tensor_role role) {
    for_rows(join_rows, (row_job){b, .codes = linear(b, b->result, in, role)});
}

/* Returns the feed-forward layer before its ReLU. */
static qapla_codes attend_and_expand(const block *b) {
    qapla_codes normed = leave_stream(b, b->attention_in);
    b->units->query_key_value = linear(b, b->query_key_value, normed, QAPLA_TENSOR_QUERY_KEY_VALUE).unit;
    qapla_integer_attention attention = attention_of(b);
    join_stream(b, qapla_integer_attention_forward(&b->model->workers, &attention, b->attended),
                QAPLA_TENSOR_ATTENTION_OUT);
    /* A product writes columns, which at this stride can evict each other from the cache. The copy writes rows. */
    qapla_codes expanded = linear(b, b->wide, leave_stream(b, b->feed_in), QAPLA_TENSOR_EXPAND);
    const size_t count = expanded.rows * expanded.columns;
    b->kernels->pad(b->expanded, expanded.values, count, count);
    b->units->expanded = expanded.unit;
    return expanded;
}

void qapla_integer_forward(const qapla_pass *pass, size_t index) {
    const block b = block_at(pass, NULL, index);
    join_stream(&b, squared_relu(&b, attend_and_expand(&b)), QAPLA_TENSOR_CONTRACT);
}

void qapla_integer_forward_again(const qapla_pass *pass, size_t index) {
    const block b = block_at(pass, NULL, index);
    attend_and_expand(&b);
}

/* Backward. */

/* d_in may hold `in`. */
static qapla_codes linear_backward(const block *b, int16_t *d_in, qapla_codes d_out, qapla_codes in,
                                   qapla_tensor_role role) {
    qapla_workers *workers = &b->model->workers;
    const qapla_gradient_sink *sink = b->sink;
    qapla_tensor tensor = qapla_tensor_of(&b->model->config, role, b->index);
    float *gradient = qapla_plan_gradient(b->model, &tensor);
    qapla_codes part = qapla_codes_multiply(workers, b->result, qapla_codes_transposed(in), d_out);
    qapla_coded_gradient_write(b->kernels, gradient, sink->mode, part);
    qapla_codes result = qapla_codes_multiply(workers, d_in, d_out, qapla_codes_transposed(weights_of(b, role)));
    if (sink->take)
        sink->take(sink->context, &tensor, gradient);
    return result;
}

static qapla_codes encode_d_stream(const block *b) {
    qapla_model *model = b->model;
    return qapla_encode(b->kernels, (int16_t *)model->narrow, model->d_stream, b->pass->rows, model->config.width);
}

static void rejoin_rows(const void *context, size_t begin, size_t end, float *scratch) {
    const row_job *job = context;
    const block *b = job->b;
    const size_t width = b->model->config.width;
    (void)scratch;
    float *d_normed = decode_rows(b, b->model->narrow, job->codes, begin, end);
    qapla_normed normed = {decode_rows(b, (float *)(void *)b->wide, normed_of(b, job->norm), begin, end),
                           job->norm.inverse_rms + begin};
    qapla_norm_backward(b->model->d_stream + begin * width, d_normed, normed, end - begin, width);
}

/* Takes a gradient back through the matrix that follows a norm, and through the norm into the stream's. */
static void rejoin_stream(const block *b, qapla_codes d_out, qapla_tensor_role role, kept_norm norm) {
    for_rows(rejoin_rows, (row_job){b, linear_backward(b, b->result, d_out, normed_of(b, norm), role), norm});
}

static void feed_forward_backward(const block *b) {
    qapla_codes d_squares =
        linear_backward(b, b->wide, encode_d_stream(b), squared_relu(b, expanded_of(b)), QAPLA_TENSOR_CONTRACT);
    d_squares.unit *= 2.0f;
    rejoin_stream(b, qapla_codes_gate(b->kernels, b->wide, expanded_of(b), d_squares), QAPLA_TENSOR_EXPAND, b->feed_in);
}

static void attend_backward(const block *b) {
    qapla_integer_attention attention = attention_of(b);
    qapla_codes attended = rows_at(b, b->attended, b->model->config.width, attention.query_key_value.unit);
    qapla_codes d_attended = linear_backward(b, b->result, encode_d_stream(b), attended, QAPLA_TENSOR_ATTENTION_OUT);
    rejoin_stream(b, qapla_integer_attention_backward(&b->model->workers, &attention, b->wide, d_attended),
                  QAPLA_TENSOR_QUERY_KEY_VALUE, b->attention_in);
}

void qapla_integer_backward(const qapla_pass *pass, const qapla_gradient_sink *sink, size_t index) {
    const block b = block_at(pass, sink, index);
    feed_forward_backward(&b);
    attend_backward(&b);
}
