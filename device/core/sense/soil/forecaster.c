#include "sense/soil/forecast_internal.h"

/* All of these are fitted. */
enum { DRAWS_A_SEQUENCE = 8, AVERAGED_STEPS = 20 };
static const float TREND_OF_PACE = 0.4f, TREND_OF_FALL = 0.2f, TREND_OF_RISE = -0.25f, THREE_DAYS_OF_TREND = 2.2f;
static const float OUTPUT_SCALE = 0.5f, LEARNING_RATE = 3e-3f, HUBER_WIDTH = 0.05f, RIDGE_PENALTY = 0.8f;
static const float DIVERGED_OUTPUT = 3, DIVERGED_LOSS = 1e4f; /* sound training stays below */
/* Of each feature in the distance between two hours. Training starts from these, and decays back to them. */
static const float FIRST_WEIGHTS[FEATURES] = {0.8f, 1.1f, 1.1f, 1.7f, 1.7f, 0.8f, 1, 5.5f, 4.5f, 2, 2, 0.3f, 0.7f};
static const float LIKENESS_RATE = 0.005f, LIKENESS_DECAY = 0.05f, ATTENTION_SHARE = 0.7f;
static const float LEAST_ATTENTION = 0.05f; /* on hours that stayed dry so long, for their outcomes to count */
static const float LEAST_REACH = 0.02f;     /* of a band, in activities */
static const float REACH[HORIZONS] = {1, 1.2f, 1.4f}; /* of each band: long dry spells are few, and too alike */

static const qapla_model_config SHAPE = {
    .inputs = FEATURES,
    .outputs = HORIZONS,
    .width = 16,
    .hidden = 32,
    .heads = 2,
    .blocks = 1,
    .context = CONTEXT_DAYS,
    .batch = STEP_SEQUENCES,
    .rotary_positions = true,
    .weight_decay = 1,
    .method.optimizer = QAPLA_OPTIMIZER_ADAFACTOR, /* learns as well as AdamW here, and has little to save */
};

size_t qapla_forecaster_memory_bytes(void) {
    return qapla_model_weight_bytes(&SHAPE) + qapla_model_memory_bytes(&SHAPE);
}

void qapla_forecaster_init(soil_forecaster *forecaster, void *memory, const qapla_compute *compute) {
    size_t weight_bytes = qapla_model_weight_bytes(&SHAPE);
    forecaster->averaged = memory;
    forecaster->model =
        qapla_model_init((char *)memory + weight_bytes, qapla_model_memory_bytes(&SHAPE), &SHAPE, compute, 0);
}

void qapla_forecaster_reset(soil_forecaster *forecaster, uint32_t seed) {
    qapla_average_reset(forecaster->averaged, forecaster->model, seed);
    forecaster->progress = (forecaster_progress){.steps = 0};
    qapla_random_seed(&forecaster->progress.random, seed);
    for (int feature = 0; feature < FEATURES; feature++) {
        forecaster->likeness.log_weights[feature] = logf(FIRST_WEIGHTS[feature]);
        forecaster->likeness.mean_squares[feature] = 0;
    }
}

/* A damped trend, which the transformer corrects: the recent pace goes on, and some of any fresh water drains. The
 * first day's correction carries on, since a plot that is watered often shows no longer spell. */
static float corrected_trend(const float *key, const float *outputs, int horizon) {
    float day = key[OVER_A_DAY], slow = TREND_OF_PACE * key[PACE];
    float first_day = slow + (day < 0 ? TREND_OF_FALL : TREND_OF_RISE) * day + OUTPUT_SCALE * outputs[IN_A_DAY];
    float later = THREE_DAYS_OF_TREND * first_day + (horizon == IN_A_WEEK ? 4 * slow : 0);
    return horizon == IN_A_DAY ? first_day : later + OUTPUT_SCALE * (float)(1 << horizon) * outputs[horizon];
}

static uint32_t case_of_day(uint32_t newest, uint32_t day) {
    uint32_t speed_ends = at_most((newest / CASES_A_SPEED + 1) * CASES_A_SPEED, CASES);
    return at_most(newest + (CONTEXT_DAYS - 1 - day) * CASES_A_DAY, speed_ends - 1);
}

static void fill_sequence(soil_forecaster *forecaster, uint32_t sequence, uint32_t newest) {
    forecaster->drawn[sequence] = newest;
    for (uint32_t i = 0; i < CONTEXT_DAYS * FEATURES; i++) {
        forecaster->inputs[sequence][i / FEATURES][i % FEATURES] =
            forecaster->memory.keys[i % FEATURES][case_of_day(newest, i / FEATURES)];
    }
}

/* Errors count in the probe's unit, so lively days count for more. */
static float liveliness(const soil_memory *memory, uint32_t i) {
    return memory->activity[i] / memory->usual_activity;
}

/* The absolute error, and a penalty for leaving the trend. */
static float sequence_loss(void *context, uint32_t sequence, const float *outputs, float *gradients) {
    const soil_forecaster *forecaster = context;
    float loss = 0;
    for (uint32_t at = 0; at < CONTEXT_DAYS * HORIZONS; at++) {
        uint32_t day = at / HORIZONS, i = case_of_day(forecaster->drawn[sequence], day);
        int horizon = (int)(at % HORIZONS);
        uint8_t outcome = forecaster->memory.outcomes[horizon][i];
        float weight = outcome == QAPLA_OUTCOME_UNKNOWN ? 0 : liveliness(&forecaster->memory, i) / CONTEXT_DAYS;
        float guess = corrected_trend(forecaster->inputs[sequence][day], outputs + day * HORIZONS, horizon);
        float error = (guess - change_of(outcome, horizon)) / (OUTPUT_SCALE * (float)(1 << horizon));
        gradients[at] = weight * (clamp(error / HUBER_WIDTH, -1, 1) + RIDGE_PENALTY * outputs[at]);
        loss += weight * (fabsf(error) + RIDGE_PENALTY * outputs[at] * outputs[at] / 2);
    }
    return loss;
}

static qapla_lookup lookup_of(const soil_forecaster *forecaster, const float *query) {
    return (qapla_lookup){&forecaster->memory.keys[0][0], query, forecaster->likeness.log_weights, FEATURES, CASES};
}

/* Forecasts a remembered hour from the cases that had ended by then, and moves the weights to score better. */
static void train_likeness(soil_forecaster *forecaster) {
    const soil_memory *memory = &forecaster->memory;
    soil_likeness *likeness = &forecaster->likeness;
    uint32_t drawn = forecaster->drawn[0];
    int horizon = forecaster->progress.steps % 2 && memory->outcomes[IN_THREE_DAYS][drawn] != QAPLA_OUTCOME_UNKNOWN;
    for (uint32_t i = 0; i < CASES; i++) {
        float took_h = (float)HORIZON_H[horizon] / (1 - memory->keys[SPEED][i]);
        bool had_ended = (memory->keys[AGE][i] - memory->keys[AGE][drawn]) * HISTORY_H >= took_h;
        forecaster->visible[i] = had_ended ? memory->outcomes[horizon][i] : QAPLA_OUTCOME_UNKNOWN;
    }
    qapla_lookup lookup = lookup_of(forecaster, forecaster->inputs[0][CONTEXT_DAYS - 1]);
    float gradients[FEATURES] = {0};
    qapla_lookup_attend(&lookup, forecaster->visible, forecaster->attention);
    qapla_lookup_score(&lookup, forecaster->visible, forecaster->attention, memory->outcomes[horizon][drawn],
                       gradients);
    for (int feature = 0; feature < FEATURES; feature++) {
        float gradient = gradients[feature] * liveliness(memory, drawn);
        float strayed = likeness->log_weights[feature] - logf(FIRST_WEIGHTS[feature]);
        likeness->mean_squares[feature] += (gradient * gradient - likeness->mean_squares[feature]) / AVERAGED_SCORES;
        gradient /= sqrtf(likeness->mean_squares[feature] + 1e-9f);
        likeness->log_weights[feature] -= LIKENESS_RATE * (gradient + LIKENESS_DECAY * strayed);
    }
}

void qapla_forecaster_train(soil_forecaster *forecaster, uint32_t lived_h) {
    static const uint32_t SPEED_OF_TURN[] = {0, 1, 0, 2};
    forecaster_progress *progress = &forecaster->progress;
    uint32_t sequences = 0, lived = at_most(lived_h, HISTORY_H) / CASE_STRIDE_H;
    for (uint32_t draw = 0;
         draw < DRAWS_A_SEQUENCE * STEP_SEQUENCES && sequences < STEP_SEQUENCES && lived > 2 * CASES_A_DAY; draw++) {
        /* Half of the draws fall in the newest eighth. */
        uint32_t speed = SPEED_OF_TURN[sequences % 4], cases = speed == 2 ? lived / 2 : lived;
        float share = qapla_random_uniform(&progress->random);
        uint32_t drawn =
            speed * CASES_A_SPEED + CASES_A_DAY + (uint32_t)(share * share * share * (float)(cases - CASES_A_DAY));
        if (forecaster->memory.outcomes[IN_A_DAY][drawn] != QAPLA_OUTCOME_UNKNOWN) {
            fill_sequence(forecaster, sequences++, drawn);
        }
    }
    if (sequences == 0) {
        return;
    }
    train_likeness(forecaster);
    qapla_batch batch = {.values = &forecaster->inputs[0][0][0], .sequences = sequences, .length = CONTEXT_DAYS};
    qapla_step step = qapla_model_train(forecaster->model, &batch, sequence_loss, forecaster, LEARNING_RATE);
    bool diverged = step.status != QAPLA_STEP_DONE || step.loss > DIVERGED_LOSS ||
                    !qapla_average_follow(forecaster->averaged, forecaster->model, 1.0f / AVERAGED_STEPS);
    if (diverged && progress->rolled_back) { /* The averaged weights have just failed too. */
        qapla_average_reset(forecaster->averaged, forecaster->model, qapla_random_next(&progress->random));
    } else if (diverged) {
        qapla_average_restore(forecaster->averaged, forecaster->model);
    }
    progress->rolled_back = diverged;
    progress->rollbacks += diverged;
    progress->steps += !diverged;
}

void qapla_forecaster_predict(soil_forecaster *forecaster, qapla_soil_variant variant,
                              qapla_soil_band change[HORIZONS]) {
    const soil_memory *memory = &forecaster->memory;
    float outputs[CONTEXT_DAYS][HORIZONS] = {{0}}, *today = outputs[CONTEXT_DAYS - 1], chances[QAPLA_OUTCOMES];
    const float *key = forecaster->inputs[0][CONTEXT_DAYS - 1], activity = memory->activity[0];
    fill_sequence(forecaster, 0, 0);
    qapla_batch batch = {.values = &forecaster->inputs[0][0][0], .sequences = 1, .length = CONTEXT_DAYS};
    if (variant != QAPLA_SOIL_UNTRAINED) {
        qapla_model_predict_with(forecaster->model, forecaster->averaged, &batch, outputs[0]);
    }
    qapla_lookup lookup = lookup_of(forecaster, key);
    lookup.features = variant == QAPLA_SOIL_NO_ATTENTION ? 0 : FEATURES;
    qapla_lookup_attend(&lookup, memory->outcomes[IN_A_DAY], forecaster->attention);
    for (int horizon = 0; horizon < HORIZONS; horizon++) {
        /* The trend stands in for a transformer that has diverged, and a fixed band for a memory with no such spell. */
        today[horizon] = fabsf(today[horizon]) < DIVERGED_OUTPUT ? today[horizon] : 0;
        float median = corrected_trend(key, today, horizon), least = LEAST_REACH * (float)(1 << horizon);
        float below = 4 * least, above = 4 * least;
        if (qapla_lookup_mix(forecaster->attention, memory->outcomes[horizon], CASES, chances) > LEAST_ATTENTION) {
            float recalled = change_of(qapla_lookup_middle(chances), horizon);
            below = least + recalled - change_of(qapla_lookup_quantile(chances, 0.1f), horizon);
            above = least + change_of(qapla_lookup_quantile(chances, 0.9f), horizon) - recalled;
            median += ATTENTION_SHARE * (recalled - median);
        }
        change[horizon] = (qapla_soil_band){activity * (median - REACH[horizon] * below), activity * median,
                                            activity * (median + REACH[horizon] * above)};
    }
}
