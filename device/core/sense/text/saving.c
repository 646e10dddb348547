#include "sense/text/saving.h"

#include "sense/text/text_internal.h"

enum { MOST_STEP_SEQUENCES = 4096 };

/* A stored format: whole words, so that no compiler's layout of qapla_text_config shows in it. */
typedef struct {
    uint32_t symbols, width, hidden, heads, blocks, context, batch, optimizer, switches;
    uint32_t steps, step_sequences, seed;
    float weight_decay, learning_rate;
} stored_config;

typedef struct {
    uint32_t rows, grams;
    float decay;
} stored_grams;

_Static_assert(sizeof(stored_config) == 56 && sizeof(qapla_text_progress) == 520, "raise the parts' version");

/* Each has the bit of its place in this list, so a new one goes at the end. */
static const size_t SWITCHES[] = {
    offsetof(qapla_model_config, rotary_positions),    offsetof(qapla_model_config, learned_positions),
    offsetof(qapla_model_config, method.recompute),    offsetof(qapla_model_config, method.layerwise),
    offsetof(qapla_model_config, method.moments_8bit), offsetof(qapla_model_config, method.weights_16bit),
    offsetof(qapla_model_config, method.vectors),
};
enum { SWITCH_COUNT = sizeof SWITCHES / sizeof *SWITCHES };

static qapla_part part_of(uint32_t tag, const void *bytes, size_t size) {
    return (qapla_part){(uint8_t)tag, QAPLA_TEXT_PARTS_VERSION, (void *)bytes, size};
}

static void save_config(const qapla_text_config *config, qapla_part_writer *writer) {
    const qapla_model_config *model = &config->model;
    stored_config stored = {.symbols = model->symbols,
                            .width = model->width,
                            .hidden = model->hidden,
                            .heads = model->heads,
                            .blocks = model->blocks,
                            .context = model->context,
                            .batch = model->batch,
                            .optimizer = model->method.optimizer,
                            .steps = config->steps,
                            .step_sequences = config->step_sequences,
                            .seed = config->seed,
                            .weight_decay = model->weight_decay,
                            .learning_rate = config->learning_rate};
    for (size_t bit = 0; bit < SWITCH_COUNT; bit++)
        stored.switches |= (uint32_t)((const bool *)model)[SWITCHES[bit]] << bit;
    qapla_part_write(writer, part_of(QAPLA_TEXT_TAG_CONFIG, &stored, sizeof stored));
    stored_grams grams = {model->gram_rows, model->grams, model->gram_decay};
    if (grams.rows)
        qapla_part_write(writer, part_of(QAPLA_TEXT_TAG_GRAMS, &grams, sizeof grams));
}

bool qapla_text_load_config(qapla_part_reader *reader, qapla_text_config *config) {
    stored_config stored;
    if (!qapla_part_load(reader, part_of(QAPLA_TEXT_TAG_CONFIG, &stored, sizeof stored)))
        return false;
    stored_grams grams = {0};
    qapla_part_load(reader, part_of(QAPLA_TEXT_TAG_GRAMS, &grams, sizeof grams));
    *config = (qapla_text_config){.model = {.symbols = stored.symbols,
                                            .outputs = stored.symbols,
                                            .width = stored.width,
                                            .hidden = stored.hidden,
                                            .heads = stored.heads,
                                            .blocks = stored.blocks,
                                            .context = stored.context,
                                            .batch = stored.batch,
                                            .weight_decay = stored.weight_decay,
                                            .method.optimizer = (qapla_optimizer)stored.optimizer,
                                            .gram_rows = grams.rows,
                                            .grams = grams.grams,
                                            .gram_sequences = stored.step_sequences,
                                            .gram_decay = grams.decay},
                                  .steps = stored.steps,
                                  .step_sequences = stored.step_sequences,
                                  .learning_rate = stored.learning_rate,
                                  .seed = stored.seed};
    for (size_t bit = 0; bit < SWITCH_COUNT; bit++)
        ((bool *)&config->model)[SWITCHES[bit]] = stored.switches >> bit & 1;
    return !(stored.switches >> SWITCH_COUNT) && stored.step_sequences <= MOST_STEP_SEQUENCES &&
           !qapla_model_config_fault(&config->model);
}

qapla_part qapla_text_state(qapla_text *text, uint32_t tag) {
    qapla_span span = tag == QAPLA_TEXT_TAG_PROGRESS    ? (qapla_span){&text->progress, sizeof text->progress}
                      : tag == QAPLA_TEXT_TAG_WEIGHTS   ? qapla_model_weights(text->model)
                      : tag == QAPLA_TEXT_TAG_OPTIMIZER ? qapla_model_optimizer_state(text->model)
                                                        : (qapla_span){0};
    return part_of(tag, span.bytes, span.size);
}

void qapla_text_save(qapla_text *text, qapla_span notes, qapla_part_writer *writer) {
    save_config(&text->config, writer);
    qapla_part_write(writer, part_of(QAPLA_TEXT_TAG_CORPUS, text->corpus.symbols, text->corpus.length));
    qapla_part_write(writer, part_of(QAPLA_TEXT_TAG_NOTES, notes.bytes, notes.size));
    for (uint32_t tag = QAPLA_TEXT_TAG_PROGRESS; tag < QAPLA_TEXT_TAG_STATE_END; tag++)
        qapla_part_write(writer, qapla_text_state(text, tag));
}

bool qapla_text_load_state(qapla_text *text, qapla_part_reader *reader) {
    for (uint32_t tag = QAPLA_TEXT_TAG_PROGRESS; tag < QAPLA_TEXT_TAG_STATE_END; tag++)
        if (!qapla_part_load(reader, qapla_text_state(text, tag)))
            return false;
    return text->progress.schedule_start <= text->progress.steps_taken &&
           text->progress.steps_taken <= text->config.steps;
}
