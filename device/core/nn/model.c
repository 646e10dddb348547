/* A model's birth, its predictions and its saved parts. Training is in train.c. */
#include <math.h>

#include "nn/grams_internal.h"
#include "nn/integer/codes_internal.h"
#include "nn/kernels/vector_internal.h"
#include "nn/model_internal.h"
#include "nn/random.h"
#include "nn/rotary_internal.h"

static float starting_deviation(const qapla_model_config *config, const qapla_tensor *tensor) {
    float unit_gain = 1.0f / sqrtf((float)tensor->rows);
    switch (tensor->role) {
    case QAPLA_TENSOR_INPUT:
        return config->symbols ? 0.3f : 0.5f * unit_gain;
    case QAPLA_TENSOR_INPUT_BIAS: /* Without it, the first norm would hide an input's size. */
        return 0.3f;
    case QAPLA_TENSOR_POSITIONS:
        return 0.2f;
    case QAPLA_TENSOR_QUERY_KEY_VALUE:
    case QAPLA_TENSOR_EXPAND:
        return 0.7f * unit_gain;
    case QAPLA_TENSOR_ATTENTION_OUT: /* Small, so that each block starts near the identity. */
    case QAPLA_TENSOR_CONTRACT:
        return 0.1f * unit_gain;
    case QAPLA_TENSOR_OUTPUT: /* A new text model finds every symbol all but equally likely. */
        return (config->symbols ? 0.03f : 0.1f) * unit_gain;
    default:
        return 0.0f;
    }
}

static void randomise(qapla_model *model, const qapla_tensor *tensor, qapla_random *random) {
    if (tensor->rows == 0)
        return;
    float span = sqrtf(12.0f) * starting_deviation(&model->config, tensor);
    for (size_t i = tensor->first; i < tensor->first + tensor->rows * tensor->columns; i++) {
        float weight = span * (qapla_random_uniform(random) - 0.5f);
        if (model->config.method.weights_16bit)
            ((int16_t *)model->weights)[i] = (int16_t)(weight * (1.0f / QAPLA_WEIGHT_UNIT));
        else
            ((float *)model->weights)[i] = weight;
    }
}

void qapla_model_reset(qapla_model *model, uint32_t seed) {
    qapla_random random;
    qapla_random_seed(&random, seed);
    for (size_t index = 0; index < qapla_tensor_count(&model->config); index++) {
        qapla_tensor tensor = qapla_tensor_at(&model->config, index);
        randomise(model, &tensor, &random);
        qapla_workers_breathe(&model->workers);
    }
    qapla_grams_reset(model);
    qapla_optimizer_reset(model->optimizer.state, &model->config);
}

qapla_model *qapla_model_init(void *memory, size_t memory_bytes, const qapla_model_config *config,
                              const qapla_compute *compute, uint32_t seed) {
    if (!memory || qapla_model_config_fault(config) || memory_bytes < qapla_model_memory_bytes(config))
        return NULL;
    qapla_model *model = qapla_plan_place(memory, config, compute ? compute : &(qapla_compute){0});
    const size_t head_width = config->width / config->heads;
    if (model->turns)
        qapla_rotary_fill(model->turns, config->context, head_width);
    if (model->turn_codes)
        qapla_integer_kernels_plain().narrow(model->turn_codes, model->turns, config->context * head_width,
                                             1.0f / QAPLA_CODE_LIMIT);
    qapla_model_reset(model, seed);
    return model;
}

bool qapla_model_predict_with(qapla_model *model, const void *weights, const qapla_batch *batch, float *outputs) {
    if (!qapla_batch_fits(&model->config, batch))
        return false;
    for (size_t first = 0; first < batch->sequences; first += model->config.batch) {
        qapla_pass pass = qapla_pass_over(model, weights, batch, first);
        qapla_forward(&pass, outputs + first * batch->length * model->config.outputs);
    }
    return true;
}

bool qapla_model_predict(qapla_model *model, const qapla_batch *batch, float *outputs) {
    return qapla_model_predict_with(model, model->weights, batch, outputs);
}

qapla_span qapla_model_weights(qapla_model *model) {
    return (qapla_span){model->weights, qapla_model_weight_bytes(&model->config)};
}

qapla_span qapla_model_optimizer_state(qapla_model *model) {
    return (qapla_span){model->optimizer.state, qapla_optimizer_state_bytes(&model->config)};
}

const float *qapla_model_gradients(const qapla_model *model) {
    const qapla_method *method = &model->config.method;
    bool are_kept = method->optimizer == QAPLA_OPTIMIZER_ADAMW && !method->layerwise && !method->vectors;
    return are_kept ? model->gradients : NULL;
}

uint32_t qapla_model_steps(const qapla_model *model) {
    return model->optimizer.state->steps;
}

uint64_t qapla_model_multiply_adds(const qapla_model *model) {
    return model->workers.multiply_adds;
}
