/* Saves the learner as parts, and resumes from whichever of them it can use. */
#include "sense/soil/saving_internal.h"

qapla_part qapla_soil_part(void *learner, unsigned index) {
    qapla_soil *soil = learner;
    const qapla_span weights = qapla_model_weights(soil->forecaster.model);
    const qapla_span optimizer = qapla_model_optimizer_state(soil->forecaster.model);
    const qapla_part parts[] = {
        QAPLA_PART(TAG_HISTORY, 2, soil->history),
        QAPLA_PART(TAG_TRACKING, 3, soil->retained.tracking),
        QAPLA_PART(TAG_LEVELS, 3, soil->retained.levels),
        QAPLA_PART(TAG_PROGRESS, 2, soil->forecaster.progress),
        QAPLA_PART(TAG_LIKENESS, 1, soil->forecaster.likeness),
        {TAG_AVERAGED_WEIGHTS, 2, soil->forecaster.averaged, weights.size},
        {TAG_WEIGHTS, 2, weights.bytes, weights.size},
        {TAG_OPTIMIZER, 2, optimizer.bytes, optimizer.size},
    };
    return index < sizeof parts / sizeof *parts ? parts[index] : (qapla_part){0};
}

static void read_level(qapla_soil *soil, qapla_part_reader *reader, uint8_t tag, float *value) {
    qapla_part_load(reader, QAPLA_PART(tag, 1, *value));
    *value = is_possible(soil->config.unit, *value) || *value == 0 ? *value : NAN;
}

void qapla_soil_write_journal(const qapla_soil *soil, qapla_part_writer *writer) {
    const soil_retained *retained = &soil->retained;
    soil_answers answers = retained->answers;
    /* The plot's own state, so that a call for water outlives a probe fault that hides it. */
    qapla_part_write_number(writer, TAG_STATE, qapla_states_current(&retained->tracking, true), 1);
    qapla_part_write_number(writer, TAG_FAULT, retained->tracking.probe.fault, 1);
    qapla_part_write(writer, QAPLA_PART(TAG_USER_REFILL_POINT, 1, answers.refill_point));
    qapla_part_write(writer, QAPLA_PART(TAG_ACCEPTED_LOW, 1, answers.accepted_low));
    qapla_part_write(writer, QAPLA_PART(TAG_ACCEPTED_HIGH, 1, answers.accepted_high));
    qapla_part_write_number(writer, TAG_UNIT, soil->config.unit, 1);
}

/* A code that only a later firmware knows is passed over. */
static void read_journal(qapla_soil *soil, qapla_part_reader *reader) {
    soil_tracking *tracking = &soil->retained.tracking;
    soil_answers *answers = &soil->retained.answers;
    if (!carries_over(qapla_part_number(reader, TAG_UNIT, QAPLA_SOIL_UNIT_RAW), soil->config.unit)) {
        return;
    }
    read_level(soil, reader, TAG_USER_REFILL_POINT, &answers->refill_point);
    read_level(soil, reader, TAG_ACCEPTED_LOW, &answers->accepted_low);
    read_level(soil, reader, TAG_ACCEPTED_HIGH, &answers->accepted_high);
    uint32_t fault = qapla_part_number(reader, TAG_FAULT, tracking->probe.fault);
    if (fault != tracking->probe.fault && fault <= QAPLA_SOIL_FAULT_PULLED_OUT) {
        tracking->probe.sign = tracking->probe.fault = fault;
        tracking->probe.health = fault == QAPLA_SOIL_FAULT_NONE ? PROBE_TRUSTED : PROBE_FAILED;
        tracking->probe.resting = fault == QAPLA_SOIL_FAULT_STUCK;
        tracking->probe.rest = to_working_scale(soil->config.unit, tracking->probe.believed);
        tracking->probe.rest_reach = tracking->scale.noise;
    }
    uint32_t present = qapla_states_current(tracking, true), state = qapla_part_number(reader, TAG_STATE, present);
    if (state != present && state < QAPLA_SOIL_SENSOR_FAULT) {
        tracking->states = (soil_states){.frozen.on = state == QAPLA_SOIL_FROZEN,
                                         .waterlogged.on = state == QAPLA_SOIL_WATERLOGGED,
                                         .water_now.on = state == QAPLA_SOIL_WATER_NOW,
                                         .water_soon.on = state == QAPLA_SOIL_WATER_SOON};
    }
}

void qapla_soil_save(qapla_soil *soil, qapla_part_writer *writer) {
    qapla_history_catch_up(&soil->history, &soil->retained.recent);
    qapla_soil_write_journal(soil, writer);
    qapla_part_write_all(writer, qapla_soil_part, soil);
}

bool qapla_soil_load(qapla_soil *soil, qapla_part_reader *checkpoint) {
    checkpoint->untagged = qapla_soil_untagged_checkpoint;
    soil->forecaster.progress.retraining_steps = RETRAINING_STEPS; /* so that a replay does not ask the transformer */
    bool fits = qapla_part_number(checkpoint, TAG_UNIT, UINT32_MAX) == soil->config.unit &&
                qapla_part_load_all(checkpoint, qapla_soil_part, soil, TAG_HISTORY, FIRST_MODEL_TAG - 1);
    bool has_history = fits || qapla_soil_replay_history(soil, checkpoint);
    qapla_history_copy_recent(&soil->history, &soil->retained.recent);
    /* A usable model brings its own count. More steps than hours would learn a short history by heart. */
    soil->forecaster.progress.retraining_steps = at_most(RETRAINING_STEPS, soil->history.clock.hours);
    qapla_part_load_all(checkpoint, qapla_soil_part, soil, FIRST_MODEL_TAG, UINT8_MAX);
    read_journal(soil, checkpoint);
    qapla_soil_describe(soil);
    return has_history;
}

void qapla_soil_resume(qapla_soil *soil, qapla_part_reader *journal) {
    qapla_history_catch_up(&soil->history, &soil->retained.recent);
    journal->untagged = qapla_soil_untagged_journal;
    read_journal(soil, journal);
    qapla_soil_describe(soil);
}
