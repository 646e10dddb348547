#include "sense/vibration/recall/transformer_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { LOGITS = 0, EXPONENTS = QAPLA_LEVEL_GROUPS, LOW_BANDS = QAPLA_BANDS / 2, DIVERGENCE_PROBES = 4 };

static const qapla_model_config MODEL = {
    .inputs = QAPLA_TOKEN_INPUTS,
    .outputs = QAPLA_TOKEN_OUTPUTS,
    .width = 16,
    .hidden = 32,
    .heads = 1,
    .blocks = 1,
    .context = QAPLA_DUTIES,
    .batch = QAPLA_RECALL_BATCH,
    .linear_path = true,
    .weight_decay = 0.1f,
};

size_t qapla_transformer_memory_bytes(void) {
    return qapla_model_memory_bytes(&MODEL);
}

uint32_t qapla_transformer_parameters(void) {
    return (uint32_t)qapla_model_parameters(&MODEL);
}

void qapla_transformer_init(qapla_transformer *transformer, void *memory, const qapla_vibration_config *config) {
    transformer->model =
        qapla_model_init(memory, qapla_model_memory_bytes(&MODEL), &MODEL, config->compute, config->seed);
    transformer->has_equal_weights = config->ablation == QAPLA_VIBRATION_EQUAL_WEIGHTS;
}

void qapla_transformer_reset(qapla_transformer *transformer, uint32_t seed) {
    qapla_model_reset(transformer->model, seed);
    transformer->state = (qapla_transformer_state){0};
}

/* The floor of the low bands stands for the load, since a fault of the shaft leaves it alone. */
static void write_token(float *token, const qapla_reading *reading, const qapla_duty *duty, float gap_db) {
    const qapla_reading *stored = &duty->mean;
    const bool has_floors = !isnan(reading->floor.db[0] + stored->floor.db[0]);
    float load_db = 0, floors_db = 0, powers_db = 0;
    for (unsigned band = 0; band < LOW_BANDS; band++) {
        const float power_db = reading->spectrum.db[band] - stored->spectrum.db[band] - BAND_SPEED_EXPONENT * gap_db;
        const float floor_db =
            has_floors ? reading->floor.db[band] - stored->floor.db[band] - BAND_SPEED_EXPONENT * gap_db : power_db;
        load_db += floor_db * (1.0f / LOW_BANDS);
        floors_db += fabsf(floor_db) * (1.0f / LOW_BANDS);
        powers_db += fabsf(power_db) * (1.0f / LOW_BANDS);
    }
    const float inputs[QAPLA_TOKEN_INPUTS] = {
        qapla_limit(gap_db / DOUBLE_DB, 1),  logf(1 + fabsf(gap_db) / (CHANCE_DB * SAME_SPEED_SHARE)),
        qapla_limit(load_db / DOUBLE_DB, 1), logf(LEAST_SCATTER_DB + floors_db),
        logf(LEAST_SCATTER_DB + powers_db),  1 / duty->readings};
    memcpy(token, inputs, sizeof inputs);
}

/* For a question that holds its reading. */
static void ask(qapla_transformer *transformer, unsigned sequence) {
    const qapla_memory *memory = transformer->memory;
    qapla_question *question = &transformer->questions[sequence];
    question->is_speed_hidden = false;
    for (uint32_t duty = 0; duty < memory->count; duty++) {
        question->gaps_db[duty] = qapla_speed_gap_db(&question->reading, &memory->duties[duty].mean);
        question->is_hidden[duty] = false;
        write_token(transformer->inputs + (sequence * memory->count + duty) * QAPLA_TOKEN_INPUTS, &question->reading,
                    &memory->duties[duty], question->gaps_db[duty]);
    }
}

static void hide_duty(qapla_transformer *transformer, unsigned sequence, uint32_t duty) {
    transformer->questions[sequence].is_hidden[duty] = true;
    memset(transformer->inputs + (sequence * transformer->memory->count + duty) * QAPLA_TOKEN_INPUTS, 0,
           sizeof(float[QAPLA_TOKEN_INPUTS]));
}

/* From the nearest speed that is not hidden. Infinite if there is none. */
static float nearest_gap_db(const qapla_memory *memory, const qapla_question *question) {
    float nearest_db = INFINITY;
    for (uint32_t duty = 0; duty < memory->count; duty++)
        if (!question->is_hidden[duty] && !isnan(memory->duties[duty].mean.shaft_hz) &&
            fabsf(question->gaps_db[duty]) < fabsf(nearest_db))
            nearest_db = question->gaps_db[duty];
    return nearest_db;
}

/* A far speed has its tones in other bands. Training teaches that only for readings like those that it has seen. */
static void hide_far_speeds(qapla_transformer *transformer, unsigned sequence) {
    const qapla_question *question = &transformer->questions[sequence];
    const float reach_db = 2 * fabsf(nearest_gap_db(transformer->memory, question)) + CHANCE_DB * SLIP_SHARE;
    for (uint32_t duty = 0; duty < transformer->memory->count; duty++)
        if (fabsf(question->gaps_db[duty]) > reach_db)
            hide_duty(transformer, sequence, duty);
}

/* It may be of a far speed, if none nearer was seen since the sensor moved. A duty without the shaft's lines cannot
 * stand in for the rest, since no rise in them would show against it. */
static void hide_all_but_likest(qapla_transformer *transformer, unsigned first_band) {
    const qapla_memory *memory = transformer->memory;
    qapla_question *question = &transformer->questions[0];
    uint32_t likest = memory->count;
    float least = INFINITY;
    for (uint32_t duty = 0; duty < memory->count; duty++) {
        const qapla_reading *stored = &memory->duties[duty].mean;
        float changes_db[QAPLA_BANDS];
        for (unsigned band = 0; band < QAPLA_BANDS; band++)
            changes_db[band] = question->reading.floor.db[band] - stored->floor.db[band];
        const float distance = qapla_rms_about(changes_db + first_band, QAPLA_BANDS - first_band,
                                               BAND_SPEED_EXPONENT * question->gaps_db[duty]) +
                               fabsf(question->gaps_db[duty]);
        const bool lacks_lines = isnan(stored->shaft_hz) && !isnan(question->reading.shaft_hz);
        if (!lacks_lines && distance < least) {
            least = distance;
            likest = duty;
        }
    }
    for (uint32_t duty = 0; duty < memory->count && likest < memory->count; duty++)
        if (duty != likest)
            hide_duty(transformer, 0, duty);
    hide_far_speeds(transformer, 0);
}

/* A stored reading is part of the duty most like it, which would give the answer away. */
static void hide(qapla_transformer *transformer, unsigned sequence, bool whole_speed) {
    const qapla_memory *memory = transformer->memory;
    qapla_question *question = &transformer->questions[sequence];
    uint32_t own = 0;
    float least = INFINITY;
    for (uint32_t duty = 0; duty < memory->count; duty++) {
        const float distance =
            qapla_spectrum_distance_db2(&question->reading.spectrum, &memory->duties[duty].mean.spectrum);
        own = distance < least ? duty : own;
        least = fminf(least, distance);
    }
    for (uint32_t duty = 0; duty < memory->count; duty++)
        question->is_speed_hidden |= whole_speed && duty != own && qapla_is_other_speed(question->gaps_db[duty]);
    for (uint32_t duty = 0; duty < memory->count; duty++)
        if (duty == own || (question->is_speed_hidden && !qapla_is_other_speed(question->gaps_db[duty])))
            hide_duty(transformer, sequence, duty);
}

/* What the outputs make of one group of levels. */
typedef struct {
    float weights[QAPLA_DUTIES];
    float shifts_db[QAPLA_DUTIES], shift_slopes[QAPLA_DUTIES]; /* to the reading's speed, and that by its output */
} mixture;

/* The exponent's output passes through x / (1 + |x|), so it stays within the bands' law of the level's own. */
static void read_mixture(const qapla_question *question, uint32_t count, const float *outputs, unsigned group,
                         mixture *mix) {
    const float law = group < QAPLA_BAND_GROUPS ? BAND_SPEED_EXPONENT : ORDER_SPEED_EXPONENT;
    float highest = -INFINITY, total = 0;
    for (uint32_t duty = 0; duty < count; duty++)
        if (!question->is_hidden[duty])
            highest = fmaxf(highest, outputs[duty * QAPLA_TOKEN_OUTPUTS + LOGITS + group]);
    for (uint32_t duty = 0; duty < count; duty++, outputs += QAPLA_TOKEN_OUTPUTS) {
        const float exponent = outputs[EXPONENTS + group], share = 1 / (1 + fabsf(exponent));
        total += mix->weights[duty] = question->is_hidden[duty] ? 0 : expf(outputs[LOGITS + group] - highest);
        mix->shifts_db[duty] = (law + BAND_SPEED_EXPONENT * exponent * share) * question->gaps_db[duty];
        mix->shift_slopes[duty] = BAND_SPEED_EXPONENT * share * share * question->gaps_db[duty];
    }
    for (uint32_t duty = 0; duty < count; duty++)
        mix->weights[duty] /= total;
}

static unsigned group_of(unsigned level) {
    return level < QAPLA_FIRST_ORDER_LEVEL ? level % QAPLA_BANDS * QAPLA_BAND_GROUPS / QAPLA_BANDS : QAPLA_BAND_GROUPS;
}

/* NAN if most of the weight lies on duties that lack this level. */
static float mixed_db(const qapla_memory *memory, const mixture *mix, unsigned level, float *known_weight) {
    float sum = 0, known = 0;
    for (uint32_t duty = 0; duty < memory->count; duty++) {
        const float db = memory->duties[duty].mean.levels_db[level];
        if (!isnan(db)) {
            sum += mix->weights[duty] * (db + mix->shifts_db[duty]);
            known += mix->weights[duty];
        }
    }
    *known_weight = known;
    return 2 * known > 1 ? sum / known : NAN;
}

/* The mean of sqrt(1 + error^2) - 1, so that one knock does not bend the weights. `gradients` may be NULL. */
static float sequence_loss(void *context, uint32_t sequence, const float *outputs, float *gradients) {
    qapla_transformer *transformer = context;
    const qapla_memory *memory = transformer->memory;
    const qapla_question *question = &transformer->questions[sequence];
    if (gradients)
        memset(gradients, 0, memory->count * sizeof(float[QAPLA_TOKEN_OUTPUTS]));
    mixture mixes[QAPLA_LEVEL_GROUPS];
    float loss = 0;
    for (unsigned group = 0; group < QAPLA_LEVEL_GROUPS; group++) {
        read_mixture(question, memory->count, outputs, group, &mixes[group]);
        /* A machine with one speed says nothing of the exponent, which must then stay at the law's. */
        for (uint32_t duty = 0; gradients && duty < memory->count; duty++) {
            const unsigned output = duty * QAPLA_TOKEN_OUTPUTS + EXPONENTS + group;
            gradients[output] = outputs[output] * (LAW_PULL / QAPLA_DUTIES);
        }
        loss += 0 * mixes[group].weights[0]; /* weights that are not numbers must show in the loss */
    }
    for (unsigned level = 0; level < QAPLA_READING_LEVELS; level++) {
        const unsigned group = group_of(level);
        const mixture *mix = &mixes[group];
        float known;
        const float expected_db = mixed_db(memory, mix, level, &known);
        const float error_db = expected_db - question->reading.levels_db[level], root = sqrtf(1 + error_db * error_db);
        if (isnan(error_db))
            continue;
        loss += root - 1;
        if (!gradients)
            continue;
        if (level < QAPLA_BANDS && !question->is_speed_hidden) {
            float *scatter_db = &transformer->state.scatter_db[level];
            const float share = fmaxf(SLOW_SMOOTHING / 2, 1 / (float)(transformer->state.steps + 1));
            *scatter_db += share * (fminf(fabsf(error_db), DOUBLE_DB) - *scatter_db);
        }
        const float pull = error_db / (root * known * QAPLA_READING_LEVELS);
        for (uint32_t duty = 0; duty < memory->count; duty++) {
            const float db = memory->duties[duty].mean.levels_db[level], weighted = pull * mix->weights[duty];
            if (isnan(db))
                continue;
            gradients[duty * QAPLA_TOKEN_OUTPUTS + LOGITS + group] +=
                weighted * (db + mix->shifts_db[duty] - expected_db);
            gradients[duty * QAPLA_TOKEN_OUTPUTS + EXPONENTS + group] += weighted * mix->shift_slopes[duty];
        }
    }
    return loss / QAPLA_READING_LEVELS;
}

static void predict(qapla_transformer *transformer) {
    const qapla_batch batch = {.values = transformer->inputs, .sequences = 1, .length = transformer->memory->count};
    if (transformer->has_equal_weights)
        memset(transformer->outputs, 0, sizeof transformer->outputs);
    else
        qapla_model_predict(transformer->model, &batch, transformer->outputs);
}

static void ask_once(qapla_transformer *transformer, const qapla_memory *memory, const qapla_reading *reading) {
    transformer->memory = memory;
    transformer->questions[0].reading = *reading;
    ask(transformer, 0);
}

static void recollect(qapla_transformer *transformer, qapla_recollection *recollection) {
    predict(transformer);
    const qapla_memory *memory = transformer->memory;
    const qapla_question *question = &transformer->questions[0];
    mixture mixes[QAPLA_LEVEL_GROUPS];
    float known;
    for (unsigned group = 0; group < QAPLA_LEVEL_GROUPS; group++)
        read_mixture(question, memory->count, transformer->outputs, group, &mixes[group]);
    for (unsigned level = 0; level < QAPLA_READING_LEVELS; level++)
        recollection->expected.levels_db[level] = mixed_db(memory, &mixes[group_of(level)], level, &known);
    recollection->expected.shaft_hz =
        isnan(recollection->expected.order_db[QAPLA_ONCE]) ? NAN : question->reading.shaft_hz;

    recollection->chosen_gap_db = 0;
    for (unsigned group = QAPLA_BAND_GROUPS / 2; group < QAPLA_BAND_GROUPS; group++)
        for (uint32_t duty = 0; duty < memory->count; duty++)
            recollection->chosen_gap_db +=
                mixes[group].weights[duty] * fabsf(question->gaps_db[duty]) * 2 / QAPLA_BAND_GROUPS;
    recollection->gap_db = isnan(recollection->expected.shaft_hz) ? 0 : nearest_gap_db(memory, question);
}

void qapla_transformer_recall(qapla_transformer *transformer, const qapla_memory *memory, const qapla_reading *reading,
                              qapla_recollection *recollection) {
    ask_once(transformer, memory, reading);
    hide_far_speeds(transformer, 0);
    recollect(transformer, recollection);
}

void qapla_transformer_recall_likest(qapla_transformer *transformer, const qapla_memory *memory,
                                     const qapla_reading *reading, unsigned first_band,
                                     qapla_recollection *recollection) {
    ask_once(transformer, memory, reading);
    hide_all_but_likest(transformer, first_band);
    recollect(transformer, recollection);
}

void qapla_transformer_train(qapla_transformer *transformer, const qapla_memory *memory, const qapla_practice *practice,
                             qapla_random *random) {
    qapla_transformer_state *state = &transformer->state;
    if (memory->count < 2 || !practice->count)
        return;
    transformer->memory = memory;
    for (unsigned sequence = 0; sequence < QAPLA_RECALL_BATCH; sequence++) {
        qapla_reading_unpack(&practice->readings[qapla_random_below(random, practice->count)],
                             &transformer->questions[sequence].reading);
        ask(transformer, sequence);
        hide(transformer, sequence, sequence % 4 == 0);
        hide_far_speeds(transformer, sequence);
    }
    const qapla_batch batch = {.values = transformer->inputs, .sequences = QAPLA_RECALL_BATCH, .length = memory->count};
    const qapla_step step = qapla_model_train(transformer->model, &batch, sequence_loss, transformer, LEARNING_RATE);
    if (step.status == QAPLA_STEP_DONE)
        state->loss += (step.loss - state->loss) * (state->steps++ ? SMOOTHING : 1);
}

bool qapla_transformer_has_diverged(qapla_transformer *transformer, const qapla_memory *memory,
                                    const qapla_practice *practice) {
    if (!transformer->state.steps || !practice->count)
        return false;
    transformer->memory = memory;
    float loss = 0;
    for (unsigned probe = 0; probe < DIVERGENCE_PROBES; probe++) {
        qapla_reading_unpack(&practice->readings[probe * practice->count / DIVERGENCE_PROBES],
                             &transformer->questions[0].reading);
        ask(transformer, 0);
        hide_far_speeds(transformer, 0);
        predict(transformer);
        loss += sequence_loss(transformer, 0, transformer->outputs, NULL) / DIVERGENCE_PROBES;
    }
    return !(loss <= 2 * transformer->state.loss + LEAST_SCATTER_DB);
}
