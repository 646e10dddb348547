/* One walk over the buffers both sizes the memory and lays it out, so the two cannot disagree. */
#include "nn/plan.h"

#include "nn/grams_internal.h"
#include "nn/integer/block_internal.h"
#include "nn/model_internal.h"

/* The header is reserved at a fixed size, so that a PC's wider pointers do not change the plan. */
enum { ALIGNMENT = 64, HEADER_BYTES = 448 };
_Static_assert(sizeof(qapla_model) <= HEADER_BYTES, "the header has outgrown its place");

typedef struct {
    uint8_t *next; /* NULL while only counting */
    uint8_t *fast;
    size_t fast_bytes;
} arena;

static size_t padding(uintptr_t offset) {
    return (size_t)(-offset % ALIGNMENT);
}

static void *take(arena *memory, size_t *account, size_t bytes) {
    bytes += padding(bytes);
    *account += bytes;
    if (!memory->next || bytes == 0)
        return NULL;
    memory->next += bytes;
    return memory->next - bytes;
}

/* Fast memory goes to those who ask first. Their place in the main block stays reserved, so its size never varies. */
static void *faster(arena *memory, void *place, size_t bytes) {
    bytes += padding(bytes);
    if (!place || bytes > memory->fast_bytes)
        return place;
    memory->fast += bytes;
    memory->fast_bytes -= bytes;
    return memory->fast - bytes;
}

static float *take_transient(arena *memory, size_t *account, size_t floats) {
    return faster(memory, take(memory, account, floats * sizeof(float)), floats * sizeof(float));
}

/* A method with vectors predicts in float and may have to train so, hence each buffer has room for either. */
static size_t room_for(const qapla_model_config *c, size_t floats,
                       size_t (*integer_bytes)(const qapla_model_config *)) {
    return c->method.vectors ? qapla_larger(floats, integer_bytes(c) / sizeof(float)) : floats;
}

static size_t block_floats(const qapla_model_config *c) {
    size_t rows = (size_t)c->batch * c->context;
    size_t floats =
        rows * (6 * c->width + c->hidden + 2) + c->batch * c->heads * qapla_attention_share_floats(c->context);
    floats = room_for(c, floats, qapla_integer_kept_bytes);
    return floats + padding(floats * sizeof(float)) / sizeof(float);
}

float *qapla_plan_kept(const qapla_model *model, size_t block) {
    return model->block_activations + (model->config.method.recompute ? 0 : block) * block_floats(&model->config);
}

float *qapla_plan_gradient(const qapla_model *model, const qapla_tensor *tensor) {
    return model->gradients + (model->config.method.layerwise ? 0 : tensor->first);
}

qapla_block_activations qapla_plan_block(const qapla_pass *pass, size_t block) {
    const qapla_model *model = pass->model;
    const qapla_model_config *c = &model->config;
    const size_t rows = pass->rows, narrow = rows * c->width;
    float *wide_arrays = qapla_plan_kept(model, block);
    float *narrow_arrays = wide_arrays + 3 * narrow + rows * c->hidden;
    float *small_arrays = narrow_arrays + 3 * narrow;
    return (qapla_block_activations){
        .attention_in = {narrow_arrays, small_arrays},
        .attention = {pass->batch.sequences, pass->batch.length, c->heads, c->width / c->heads, model->turns,
                      .query_key_value = wide_arrays, .shares = small_arrays + 2 * rows},
        .attended = narrow_arrays + narrow,
        .feed_in = {narrow_arrays + 2 * narrow, small_arrays + rows},
        .rectified = wide_arrays + 3 * narrow,
    };
}

static size_t gradient_floats(const qapla_model_config *c) {
    size_t total = 0, largest = 0;
    for (size_t index = 0; index < qapla_tensor_count(c); index++) {
        qapla_tensor tensor = qapla_tensor_at(c, index);
        total += tensor.rows * tensor.columns;
        largest = qapla_larger(largest, tensor.rows * tensor.columns);
    }
    return c->method.layerwise ? largest : total;
}

/* The busiest come first. */
static void walk_transients(qapla_model *model, arena *memory, qapla_memory_plan *plan) {
    const qapla_model_config *c = &model->config;
    const size_t rows = (size_t)c->batch * c->context, narrow = rows * c->width;
    const size_t wide = rows * qapla_larger(c->hidden, 3 * c->width);
    const bool recompute = c->method.recompute;
    size_t *scratch = &plan->scratch_bytes, *activations = &plan->activation_bytes;

    size_t part_floats =
        qapla_larger(QAPLA_PANEL_FLOATS, qapla_attention_scratch_floats(c->context, c->width / c->heads));
    for (size_t part = 0; part < QAPLA_COMPUTE_PARTS; part++)
        model->workers.scratch[part] =
            take_transient(memory, scratch, room_for(c, part_floats, qapla_integer_scratch_bytes));
    model->narrow = take_transient(memory, activations, narrow);
    model->d_stream = take_transient(memory, activations, narrow);
    const size_t wide_bytes = room_for(c, wide, qapla_integer_wide_bytes) * sizeof(float);
    void *slow_wide = take(memory, activations, wide_bytes);
    model->wide = faster(memory, slow_wide, wide_bytes);
    /* If the whole of it did not fit, its codes may. */
    if (c->method.vectors)
        model->wide_codes =
            model->wide == slow_wide ? faster(memory, slow_wide, wide * sizeof(int16_t)) : (void *)model->wide;
    /* Only recomputing needs the stream while its gradient is alive. */
    model->stream = recompute ? take_transient(memory, activations, narrow) : model->d_stream;
    model->block_activations = take_transient(memory, activations, (recompute ? 1 : c->blocks) * block_floats(c));
    model->optimizer.scratch = take_transient(memory, scratch, qapla_optimizer_scratch_floats(c));
    model->gradients = take_transient(memory, &plan->gradient_bytes, gradient_floats(c));
    /* Only a layerwise update comes while `wide` is in use. */
    model->decoded_gradient = c->method.vectors && c->method.layerwise
                                  ? take_transient(memory, &plan->gradient_bytes, gradient_floats(c))
                                  : model->wide;
    model->final.values = take_transient(memory, activations, narrow);
    model->final.inverse_rms = take_transient(memory, activations, rows);
    model->outputs = take_transient(memory, activations, rows * c->outputs);
    model->d_outputs = take_transient(memory, activations, rows * c->outputs);
    model->block_inputs = take_transient(memory, activations, recompute ? c->blocks * narrow : 0);
    model->gram_gradients =
        take_transient(memory, &plan->gradient_bytes, c->gram_rows ? c->gram_sequences * c->context * c->width : 0);
}

/* Vectors must be aligned, so the weights then start wherever puts the blocks' matrices on a boundary. */
static void *take_weights(arena *memory, size_t *account, const qapla_model_config *c) {
    size_t outer_weights = qapla_tensor_of(c, QAPLA_TENSOR_QUERY_KEY_VALUE, 0).first;
    size_t lead = c->method.vectors ? padding(outer_weights * sizeof(int16_t)) : 0;
    uint8_t *place = take(memory, account, lead + qapla_model_weight_bytes(c));
    return place ? place + lead : NULL;
}

static qapla_memory_plan walk(qapla_model *model, arena *memory) {
    const qapla_model_config *c = &model->config;
    qapla_memory_plan plan = {.scratch_bytes = ALIGNMENT + HEADER_BYTES};
    size_t turn_floats = c->rotary_positions ? c->context * (c->width / c->heads) : 0;
    model->weights = take_weights(memory, &plan.weight_bytes, c);
    model->optimizer.state = take(memory, &plan.optimizer_bytes, qapla_optimizer_state_bytes(c));
    model->turns = take(memory, &plan.scratch_bytes, turn_floats * sizeof(float));
    model->turn_codes = take(memory, &plan.scratch_bytes, c->method.vectors ? turn_floats * sizeof(int16_t) : 0);
    walk_transients(model, memory, &plan);
    return plan;
}

qapla_memory_plan qapla_model_memory_plan(const qapla_model_config *config) {
    if (qapla_model_config_fault(config))
        return (qapla_memory_plan){0};
    return walk(&(qapla_model){.config = *config}, &(arena){0});
}

size_t qapla_model_memory_bytes(const qapla_model_config *config) {
    qapla_memory_plan plan = qapla_model_memory_plan(config);
    return plan.weight_bytes + plan.gradient_bytes + plan.optimizer_bytes + plan.activation_bytes + plan.scratch_bytes;
}

size_t qapla_model_parameters(const qapla_model_config *config) {
    if (qapla_model_config_fault(config))
        return 0;
    qapla_tensor last = qapla_tensor_at(config, qapla_tensor_count(config) - 1);
    return last.first + last.rows * last.columns + qapla_grams_weights(config);
}

size_t qapla_model_weight_bytes(const qapla_model_config *config) {
    if (qapla_model_config_fault(config))
        return 0;
    const size_t gram_weights = qapla_grams_weights(config), others = qapla_model_parameters(config) - gram_weights;
    return others * (config->method.weights_16bit ? sizeof(int16_t) : sizeof(float)) + gram_weights;
}

qapla_model *qapla_plan_place(void *memory, const qapla_model_config *config, const qapla_compute *compute) {
    uint8_t *start = (uint8_t *)memory + padding((uintptr_t)memory);
    qapla_model *model = (void *)start;
    *model = (qapla_model){.config = *config,
                           .workers = {.compute = *compute,
                                       .product = qapla_product_kernel_at(0),
                                       .integer = qapla_integer_kernels_best()}};

    arena places = {.next = start + HEADER_BYTES};
    size_t fast_padding = padding((uintptr_t)compute->fast_memory);
    if (compute->fast_memory && compute->fast_bytes > fast_padding) {
        places.fast = (uint8_t *)compute->fast_memory + fast_padding;
        places.fast_bytes = compute->fast_bytes - fast_padding;
    }
    walk(model, &places);
    return model;
}
