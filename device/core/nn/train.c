/* One training step. No weight moves until the whole gradient is known to be finite. */
#include <math.h>

#include "nn/grams_internal.h"
#include "nn/integer/gradient_internal.h"
#include "nn/kernels/vector_internal.h"
#include "nn/model_internal.h"

typedef struct {
    qapla_loss loss;
    void *context;
    float sequence_share;
} objective;

/* Fills the model's d_outputs, and returns these sequences' part of the step's mean loss. */
static float judge(const qapla_pass *pass, const objective *goal, uint32_t first_sequence) {
    qapla_model *model = pass->model;
    const size_t sequence_floats = (size_t)pass->batch.length * model->config.outputs;
    const size_t floats = pass->batch.sequences * sequence_floats;
    float loss = 0.0f;
    memset(model->d_outputs, 0, floats * sizeof(float));
    for (uint32_t i = 0; i < pass->batch.sequences; i++)
        loss += goal->loss(goal->context, first_sequence + i, model->outputs + i * sequence_floats,
                           model->d_outputs + i * sequence_floats);
    qapla_scale(model->d_outputs, model->d_outputs, goal->sequence_share, floats);
    return loss * goal->sequence_share;
}

static bool is_coded(const qapla_pass *pass, const qapla_tensor *tensor) {
    return pass->in_vectors && qapla_tensor_is_in_block(tensor);
}

typedef struct {
    const qapla_pass *pass;
    float squares;
} measurement;

static void add_squares(void *context, const qapla_tensor *tensor, float *gradient) {
    measurement *m = context;
    if (is_coded(m->pass, tensor))
        m->squares += qapla_codes_sum_of_squares(&m->pass->model->workers.integer,
                                                 qapla_coded_gradient(gradient, tensor->rows, tensor->columns));
    else
        m->squares += qapla_dot(gradient, gradient, tensor->rows * tensor->columns);
}

/* Finds the loss and the gradient, and changes nothing that lasts. */
static qapla_step measure(qapla_model *model, const qapla_batch *batch, const objective *goal) {
    float loss = 0.0f, squares = 0.0f;
    for (uint32_t first = 0; first < batch->sequences; first += model->config.batch) {
        qapla_pass pass = qapla_training_pass(model, batch, first);
        bool is_last = first + pass.batch.sequences == batch->sequences;
        qapla_forward(&pass, model->outputs);
        loss += judge(&pass, goal, first);
        measurement measured = {&pass, 0.0f};
        qapla_backward(&pass, &(qapla_gradient_sink){first == 0 ? QAPLA_OVERWRITE : QAPLA_ACCUMULATE,
                                                     is_last ? add_squares : NULL, &measured});
        squares = measured.squares;
        if (model->config.gram_rows)
            qapla_grams_keep_gradient(&pass, first);
    }
    return (qapla_step){isfinite(loss) && isfinite(squares) ? QAPLA_STEP_DONE : QAPLA_STEP_NOT_FINITE, loss,
                        sqrtf(squares)};
}

typedef struct {
    qapla_pass pass;
    qapla_update update;
} descent;

static void update_tensor(void *context, const qapla_tensor *tensor, float *gradient) {
    const descent *d = context;
    qapla_model *model = d->pass.model;
    if (is_coded(&d->pass, tensor)) {
        qapla_decode(&model->workers.integer, model->decoded_gradient,
                     qapla_coded_gradient(gradient, tensor->rows, tensor->columns));
        gradient = model->decoded_gradient;
    }
    qapla_optimizer_apply(&d->update, tensor, gradient);
}

static void update_weights(qapla_model *model, const qapla_batch *batch, float learning_rate, float gradient_norm) {
    const qapla_pass pass = qapla_training_pass(model, batch, 0);
    const qapla_update update = {
        .config = &model->config,
        .workers = &model->workers,
        .memory = model->optimizer,
        .weights = model->weights,
        .learning_rate = learning_rate,
        .gradient_gain = gradient_norm > 1.0f ? 1.0f / gradient_norm : 1.0f,
        .in_vectors = pass.in_vectors,
    };
    descent d = {pass, update};
    qapla_optimizer_begin_step(model->optimizer.state);
    if (model->config.method.layerwise) {
        /* No gradient was kept, so the same backward pass runs again: that is the price of checking first. */
        qapla_backward(&d.pass, &(qapla_gradient_sink){QAPLA_OVERWRITE, update_tensor, &d});
        return;
    }
    for (size_t index = 0; index < qapla_tensor_count(&model->config); index++) {
        qapla_tensor tensor = qapla_tensor_at(&model->config, index);
        update_tensor(&d, &tensor, model->gradients + tensor.first);
    }
}

qapla_step qapla_model_train(qapla_model *model, const qapla_batch *batch, qapla_loss loss, void *loss_context,
                             float learning_rate) {
    const qapla_model_config *config = &model->config;
    bool too_many = (config->method.layerwise && batch->sequences > config->batch) ||
                    (config->gram_rows && batch->sequences > config->gram_sequences);
    if (too_many || !qapla_batch_fits(config, batch) || !(learning_rate >= 0.0f && learning_rate <= 1.0f))
        return (qapla_step){QAPLA_STEP_REFUSED, NAN, NAN};

    qapla_step step = measure(model, batch, &(objective){loss, loss_context, 1.0f / (float)batch->sequences});
    if (step.status != QAPLA_STEP_DONE)
        return step;
    update_weights(model, batch, learning_rate, step.gradient_norm);
    if (config->gram_rows)
        qapla_grams_update(model, batch, learning_rate);
    return step;
}
