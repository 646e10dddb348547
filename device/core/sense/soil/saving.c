/* Saves the learner as parts, and resumes from whichever of them it can use. */
#include "sense/soil/saving_internal.h"

#define PART(tag, version, member)                                                                                     \
    { tag, version, &(member), sizeof(member) }

qapla_part qapla_soil_part(qapla_soil *soil, unsigned index) {
    const qapla_span averaged = soil->forecaster.averaged, weights = qapla_model_weights(soil->forecaster.model);
    const qapla_span optimizer = qapla_model_optimizer_state(soil->forecaster.model);
    const qapla_part parts[] = {
        PART(TAG_HISTORY, 2, soil->history),
        PART(TAG_TRACKING, 3, soil->retained.tracking),
        PART(TAG_LEVELS, 3, soil->retained.levels),
        PART(TAG_PROGRESS, 2, soil->forecaster.progress),
        PART(TAG_LIKENESS, 1, soil->forecaster.likeness),
        {TAG_AVERAGED_WEIGHTS, 2, averaged.bytes, averaged.size},
        {TAG_WEIGHTS, 2, weights.bytes, weights.size},
        {TAG_OPTIMIZER, 2, optimizer.bytes, optimizer.size},
    };
    return index < sizeof parts / sizeof *parts ? parts[index] : (qapla_part){0};
}

static void read_level(qapla_soil *soil, qapla_part_reader *reader, uint8_t tag, float *value) {
    qapla_part_load(reader, (qapla_part)PART(tag, 1, *value));
    *value = is_possible(soil->config.unit, *value) || *value == 0 ? *value : NAN;
}

/* The plot's own, so that a call for water outlives a probe fault that hides it. */
static qapla_soil_state plot_state(const soil_tracking *tracking) {
    return qapla_states_current(&tracking->states, is_commissioned(tracking));
}

void qapla_soil_write_journal(const qapla_soil *soil, qapla_part_writer *writer) {
    const soil_retained *retained = &soil->retained;
    soil_answers answers = retained->answers;
    qapla_part_write_number(writer, TAG_STATE, plot_state(&retained->tracking), 1);
    qapla_part_write_number(writer, TAG_FAULT, retained->tracking.probe.fault, 1);
    qapla_part_write(writer, (qapla_part)PART(TAG_USER_REFILL_POINT, 1, answers.refill_point));
    qapla_part_write(writer, (qapla_part)PART(TAG_ACCEPTED_LOW, 1, answers.accepted_low));
    qapla_part_write(writer, (qapla_part)PART(TAG_ACCEPTED_HIGH, 1, answers.accepted_high));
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
    uint32_t state = qapla_part_number(reader, TAG_STATE, plot_state(tracking));
    if (state != plot_state(tracking) && state < QAPLA_SOIL_SENSOR_FAULT) {
        tracking->states = (soil_states){.frozen.on = state == QAPLA_SOIL_FROZEN,
                                         .waterlogged.on = state == QAPLA_SOIL_WATERLOGGED,
                                         .water_now.on = state == QAPLA_SOIL_WATER_NOW,
                                         .water_soon.on = state == QAPLA_SOIL_WATER_SOON};
    }
}

void qapla_soil_save(qapla_soil *soil, qapla_part_writer *writer) {
    qapla_history_catch_up(&soil->history, &soil->retained.recent);
    qapla_soil_write_journal(soil, writer);
    qapla_part part;
    for (unsigned index = 0; (part = qapla_soil_part(soil, index)).tag; index++) {
        qapla_part_write(writer, part);
    }
}

static bool load_all_or_none(qapla_soil *soil, qapla_part_reader *checkpoint, soil_tag first, soil_tag end) {
    qapla_part part;
    for (int loading = 0; loading < 2; loading++) {
        for (unsigned index = 0; (part = qapla_soil_part(soil, index)).tag; index++) {
            if (part.tag >= first && part.tag < end &&
                !(loading ? qapla_part_load : qapla_part_fits)(checkpoint, part)) {
                return false;
            }
        }
    }
    return true;
}

bool qapla_soil_load(qapla_soil *soil, qapla_part_reader *checkpoint) {
    checkpoint->untagged = qapla_soil_untagged_checkpoint;
    soil->forecaster.progress.retraining_steps = RETRAINING_STEPS; /* so that a replay does not ask the transformer */
    uint32_t stored_unit = qapla_part_number(checkpoint, TAG_UNIT, UINT32_MAX);
    bool has_history =
        (stored_unit == soil->config.unit && load_all_or_none(soil, checkpoint, TAG_HISTORY, FIRST_MODEL_TAG)) ||
        qapla_soil_replay_history(soil, checkpoint);
    qapla_history_copy_recent(&soil->history, &soil->retained.recent);
    /* A usable model brings its own count. More steps than hours would learn a short history by heart. */
    soil->forecaster.progress.retraining_steps = at_most(RETRAINING_STEPS, soil->history.clock.hours);
    load_all_or_none(soil, checkpoint, FIRST_MODEL_TAG, END_OF_TAGS);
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
