#include <math.h>

#include "sense/text/text_internal.h"

static const float BITS_PER_NAT = 1.44269504f;
static const float WARM_UP_SHARE = 0.02f;
static const float LEAST_TEMPERATURE = 1e-4f;

/* 0 unless the model knows every symbol and the last line is whole. */
static uint32_t count_lines(const qapla_text_config *config, qapla_corpus corpus) {
    uint32_t lines = 0;
    for (size_t i = 0; i < corpus.length; i++) {
        if (corpus.symbols[i] >= config->model.symbols) {
            return 0;
        }
        lines += corpus.symbols[i] == QAPLA_TEXT_LINE_END;
    }
    return lines > 0 && corpus.symbols[corpus.length - 1] == QAPLA_TEXT_LINE_END ? lines : 0;
}

size_t qapla_text_memory_bytes(const qapla_text_config *config, qapla_corpus corpus) {
    const qapla_model_config *model = &config->model;
    size_t model_bytes = qapla_model_memory_bytes(model);
    uint32_t lines = count_lines(config, corpus);
    if (!model_bytes || !lines || model->outputs != model->symbols || model->symbols > QAPLA_TEXT_MAX_SYMBOLS ||
        !config->step_sequences) {
        return 0;
    }
    return sizeof(qapla_text) + sizeof(float) * model->context * model->symbols + sizeof(uint32_t) * lines +
           2 * sizeof(uint16_t) * qapla_text_step_tokens(config) + model_bytes;
}

qapla_text *qapla_text_init(void *memory, size_t memory_bytes, const qapla_text_config *config, qapla_corpus corpus,
                            const qapla_compute *compute) {
    size_t needed_bytes = qapla_text_memory_bytes(config, corpus);
    if (!needed_bytes || memory_bytes < needed_bytes) {
        return NULL;
    }
    qapla_text *text = memory;
    *text = (qapla_text){.config = *config,
                         .corpus = corpus,
                         .compute = compute ? *compute : (qapla_compute){0},
                         .last_symbol = QAPLA_TEXT_LINE_END};
    text->outputs = (float *)(text + 1);
    text->line_starts = (uint32_t *)(text->outputs + config->model.context * config->model.symbols);
    for (uint32_t i = 0; i < corpus.length; i++) {
        if (i == 0 || corpus.symbols[i - 1] == QAPLA_TEXT_LINE_END) {
            text->line_starts[text->lines++] = i;
        }
    }
    text->inputs = (uint16_t *)(text->line_starts + text->lines);
    text->targets = text->inputs + qapla_text_step_tokens(config);
    text->model = qapla_model_init(text->targets + qapla_text_step_tokens(config),
                                   qapla_model_memory_bytes(&config->model), &config->model, compute, config->seed);
    qapla_random_seed(&text->random, ~config->seed);
    return text;
}

/* Each pass takes every line once, in a new order, so that the model cannot learn which line follows which. */
static uint16_t next_symbol(qapla_text *text) {
    if (text->last_symbol == QAPLA_TEXT_LINE_END) {
        uint32_t *starts = &text->line_starts[text->next_line];
        uint32_t pick = qapla_random_below(&text->random, text->lines - text->next_line);
        text->position = starts[pick];
        starts[pick] = starts[0];
        starts[0] = text->position;
        text->next_line = (text->next_line + 1) % text->lines;
    }
    text->last_symbol = text->corpus.symbols[text->position++];
    return text->last_symbol;
}

/* The order of the lines follows from the seed alone, so a restored model finds its place by reading up to it. */
static void read_next_step(qapla_text *text) {
    for (; text->steps_read <= text->progress.steps_taken; text->steps_read++) {
        for (size_t i = 0; i < qapla_text_step_tokens(&text->config); i++) {
            text->inputs[i] = text->last_symbol;
            text->targets[i] = next_symbol(text);
        }
        if (text->compute.breathe) {
            text->compute.breathe(text->compute.context);
        }
    }
}

static float learning_rate(const qapla_text *text) {
    uint32_t start = text->progress.schedule_start;
    float done = ((float)(text->progress.steps_taken - start) + 0.5f) / (float)(text->config.steps - start);
    return text->config.learning_rate * fminf(done / WARM_UP_SHARE, 1.0f - done);
}

float qapla_text_train(qapla_text *text, uint32_t steps) {
    const qapla_model_config *model = &text->config.model;
    qapla_batch batch = {.tokens = text->inputs, .sequences = text->config.step_sequences, .length = model->context};
    qapla_cross_entropy loss = {.targets = text->targets, .length = model->context, .symbols = model->symbols};
    float nats = 0.0f;
    uint32_t succeeded = 0;
    for (; steps > 0 && text->progress.steps_taken < text->config.steps; steps--) {
        read_next_step(text);
        qapla_step step = qapla_model_train(text->model, &batch, qapla_cross_entropy_loss, &loss, learning_rate(text));
        if (step.status == QAPLA_STEP_DONE) {
            nats += step.loss;
            succeeded++;
        }
        qapla_text_count_step(&text->progress, BITS_PER_NAT * step.loss);
    }
    return succeeded ? BITS_PER_NAT * nats / (float)succeeded : NAN;
}

uint32_t qapla_text_tokens_trained(const qapla_text *text) {
    return text->progress.steps_taken * qapla_text_step_tokens(&text->config);
}

uint32_t qapla_text_steps_taken(const qapla_text *text) {
    return text->progress.steps_taken;
}

const qapla_text_config *qapla_text_config_of(const qapla_text *text) {
    return &text->config;
}

/* Fills outputs[i] with the scores of symbols[first + i], given those from first - 1 on. A text starts a line. */
static void predict(qapla_text *text, const uint8_t *symbols, size_t first, size_t length) {
    for (size_t i = 0; i < length; i++) {
        text->inputs[i] = first + i == 0 ? QAPLA_TEXT_LINE_END : symbols[first + i - 1];
    }
    qapla_batch batch = {.tokens = text->inputs, .sequences = 1, .length = (uint32_t)length};
    qapla_model_predict(text->model, &batch, text->outputs);
}

float qapla_text_score(qapla_text *text, qapla_corpus held_out) {
    if (!count_lines(&text->config, held_out)) {
        return NAN;
    }
    size_t context = text->config.model.context, symbols = text->config.model.symbols;
    float mean_nats = 0.0f;
    for (size_t scored = 0; scored < held_out.length;) {
        size_t first = scored > context / 2 ? scored - context / 2 : 0;
        size_t length = held_out.length - first < context ? held_out.length - first : context;
        predict(text, held_out.symbols, first, length);
        float nats = 0.0f; /* summed by window, since a float total would lose single characters of a long text */
        for (; scored < first + length; scored++) {
            float *scores = &text->outputs[(scored - first) * symbols];
            float right = scores[held_out.symbols[scored]];
            nats += qapla_softmax(scores, symbols) - right;
        }
        mean_nats += nats / (float)held_out.length;
    }
    return BITS_PER_NAT * mean_nats;
}

static uint8_t draw_symbol(float *scores, size_t symbols, float temperature, qapla_random *random) {
    for (size_t i = 0; i < symbols; i++) {
        scores[i] /= fmaxf(temperature, LEAST_TEMPERATURE);
    }
    qapla_softmax(scores, symbols);
    size_t symbol = 0;
    for (float left = qapla_random_uniform(random); symbol + 1 < symbols && left >= scores[symbol]; symbol++) {
        left -= scores[symbol];
    }
    return (uint8_t)symbol;
}

size_t qapla_text_continue(qapla_text *text, uint32_t seed, float temperature, uint8_t *sentence, size_t prompt_length,
                           size_t capacity) {
    size_t context = text->config.model.context, symbols = text->config.model.symbols;
    qapla_random random;
    qapla_random_seed(&random, seed);
    for (size_t written = prompt_length; written < capacity; written++) {
        size_t length = written < context ? written + 1 : context;
        predict(text, sentence, written + 1 - length, length);
        uint8_t symbol = draw_symbol(&text->outputs[(length - 1) * symbols], symbols, temperature, &random);
        if (symbol == QAPLA_TEXT_LINE_END) {
            return written;
        }
        sentence[written] = symbol;
    }
    return capacity;
}
