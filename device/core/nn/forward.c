/* The forward pass. backward.c mirrors it function by function. */
#include "nn/grams_internal.h"
#include "nn/integer/block_internal.h"
#include "nn/kernels/vector_internal.h"
#include "nn/model_internal.h"

static void linear(const qapla_pass *pass, float *out, qapla_write_mode mode, const float *in, qapla_tensor_role role,
                   size_t block) {
    qapla_matrix weights = qapla_pass_weights(pass, role, block);
    qapla_multiply(&pass->model->workers, out, mode, qapla_matrix_of(in, pass->rows, weights.rows), weights);
}

/* Adds a row of the table to each row of `out`: the one that `tokens` names, or else the one for its position. A bias
 * is a table of one row. */
static void look_up(const qapla_pass *pass, float *out, qapla_tensor_role role, const uint16_t *tokens) {
    qapla_matrix table = qapla_pass_weights(pass, role, 0);
    if (table.rows == 0)
        return;
    for (size_t row = 0; row < pass->rows; row++)
        qapla_add_row(out + row * table.columns, &table, tokens ? tokens[row] : row % pass->batch.length % table.rows);
}

static void embed(const qapla_pass *pass) {
    float *stream = pass->model->stream;
    if (pass->batch.tokens) {
        memset(stream, 0, pass->rows * pass->model->config.width * sizeof(float));
        look_up(pass, stream, QAPLA_TENSOR_INPUT, pass->batch.tokens);
        if (pass->model->config.gram_rows)
            qapla_grams_forward(pass);
    } else {
        linear(pass, stream, QAPLA_OVERWRITE, pass->batch.values, QAPLA_TENSOR_INPUT, 0);
    }
    look_up(pass, stream, QAPLA_TENSOR_INPUT_BIAS, NULL);
    look_up(pass, stream, QAPLA_TENSOR_POSITIONS, NULL);
}

static void attend(const qapla_pass *pass, const qapla_block_activations *kept, size_t block) {
    qapla_model *model = pass->model;
    qapla_norm_forward(kept->attention_in, model->stream, pass->rows, model->config.width);
    linear(pass, kept->attention.query_key_value, QAPLA_OVERWRITE, kept->attention_in.values,
           QAPLA_TENSOR_QUERY_KEY_VALUE, block);
    qapla_attention_forward(&model->workers, &kept->attention, kept->attended);
    linear(pass, model->stream, QAPLA_ACCUMULATE, kept->attended, QAPLA_TENSOR_ATTENTION_OUT, block);
}

/* The feed-forward layer up to its squared ReLU, which is left in `wide`. */
static void expand(const qapla_pass *pass, const qapla_block_activations *kept, size_t block) {
    qapla_model *model = pass->model;
    qapla_norm_forward(kept->feed_in, model->stream, pass->rows, model->config.width);
    linear(pass, kept->rectified, QAPLA_OVERWRITE, kept->feed_in.values, QAPLA_TENSOR_EXPAND, block);
    qapla_rectify(kept->rectified, model->wide, pass->rows * model->config.hidden);
}

static void attend_and_expand(const qapla_pass *pass, size_t block) {
    qapla_block_activations kept = qapla_plan_block(pass, block);
    attend(pass, &kept, block);
    expand(pass, &kept, block);
}

static void block_forward(const qapla_pass *pass, size_t block) {
    attend_and_expand(pass, block);
    linear(pass, pass->model->stream, QAPLA_ACCUMULATE, pass->model->wide, QAPLA_TENSOR_CONTRACT, block);
}

static void read_out(const qapla_pass *pass, float *outputs) {
    qapla_model *model = pass->model;
    qapla_norm_forward(model->final, model->stream, pass->rows, model->config.width);
    linear(pass, outputs, QAPLA_OVERWRITE, model->final.values, QAPLA_TENSOR_OUTPUT, 0);
    look_up(pass, outputs, QAPLA_TENSOR_OUTPUT_BIAS, NULL);
    if (model->config.linear_path)
        linear(pass, outputs, QAPLA_ACCUMULATE, pass->batch.values, QAPLA_TENSOR_LINEAR_PATH, 0);
}

void qapla_forward(const qapla_pass *pass, float *outputs) {
    qapla_model *model = pass->model;
    const size_t stream_floats = pass->rows * model->config.width;
    embed(pass);
    for (size_t block = 0; block < model->config.blocks; block++) {
        if (model->config.method.recompute)
            memcpy(model->block_inputs + block * stream_floats, model->stream, stream_floats * sizeof(float));
        if (pass->in_vectors)
            qapla_integer_forward(pass, block);
        else
            block_forward(pass, block);
    }
    read_out(pass, outputs);
}

void qapla_forward_again(const qapla_pass *pass, size_t block) {
    qapla_model *model = pass->model;
    const size_t stream_floats = pass->rows * model->config.width;
    memcpy(model->stream, model->block_inputs + block * stream_floats, stream_floats * sizeof(float));
    if (pass->in_vectors)
        qapla_integer_forward_again(pass, block);
    else
        attend_and_expand(pass, block);
}
