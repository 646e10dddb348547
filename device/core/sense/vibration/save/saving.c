/* Saves the learner as parts, and resumes from whichever of them it can use. */
#include "sense/vibration/save/saving_internal.h"

qapla_part qapla_vibration_part(void *vibration, unsigned index) {
    qapla_vibration *learner = vibration;
    watch_state *watch = &learner->watch;
    qapla_knowledge *knowledge = &learner->knowledge;
    qapla_transformer *transformer = &knowledge->transformer;
    const qapla_span weights = qapla_model_weights(transformer->model);
    const qapla_span optimizer = qapla_model_optimizer_state(transformer->model);
    const qapla_part parts[] = {
        QAPLA_PART(TAG_RATE_HZ, 1, learner->rate_hz),
        QAPLA_PART(TAG_BANDS, 1, learner->bands),
        QAPLA_PART(TAG_BASELINE, 3, knowledge->baseline),
        QAPLA_PART(TAG_RECENT_READINGS, 3, knowledge->recent),
        QAPLA_PART(TAG_PRACTICE, 1, knowledge->practice),
        QAPLA_PART(TAG_RUN_TIMER, 1, watch->timer),
        QAPLA_PART(TAG_COMMISSIONING, 1, watch->commissioning),
        QAPLA_PART(TAG_SUSPICION, 1, watch->suspicion),
        QAPLA_PART(TAG_REASON, 1, watch->reason),
        QAPLA_PART(TAG_LEVELS, 1, watch->levels),
        QAPLA_PART(TAG_FINGERPRINT, 1, watch->fingerprint),
        QAPLA_PART(TAG_MEASUREMENT, 2, watch->last),
        QAPLA_PART(TAG_RANDOM, 1, knowledge->random),
        QAPLA_PART(TAG_QUEUE, 3, watch->queue),
        QAPLA_PART(TAG_SURPRISE, 2, watch->surprise),
        QAPLA_PART(TAG_COMMISSIONED_READINGS, 1, knowledge->commissioned_readings),
        QAPLA_PART(TAG_FINDINGS, 1, watch->findings),
        QAPLA_PART(TAG_HIGH_HISTORY, 1, watch->high_history),
        QAPLA_PART(TAG_LOW_HISTORY, 1, watch->low_history),
        QAPLA_PART(TAG_MOUNTING, 1, watch->mounting),
        QAPLA_PART(TAG_LAST_RUN, 2, watch->last_run),
        QAPLA_PART(TAG_HEALTHY_SNAPSHOTS, 2, learner->healthy),
        QAPLA_PART(TAG_OWN_LINES, 1, knowledge->own_lines),
        QAPLA_PART(TAG_CATCH_UP_READINGS, 1, knowledge->catch_up_readings),
        QAPLA_PART(TAG_ERRORS, 1, knowledge->errors),
        QAPLA_PART(TAG_LASTING_CHANGE, 1, watch->change),
        QAPLA_PART(TAG_ALARM_NAME, 1, watch->named),
        QAPLA_PART(TAG_IS_CHECKING_REPAIR, 1, watch->is_checking_repair),
        QAPLA_PART(TAG_TRANSFORMER, 3, transformer->state),
        {TAG_WEIGHTS, 3, weights.bytes, weights.size},
        {TAG_OPTIMIZER, 3, optimizer.bytes, optimizer.size},
    };
    return index < sizeof parts / sizeof *parts ? parts[index] : (qapla_part){0};
}

static uint32_t answer_counts(const qapla_vibration_journal *journal) {
    return journal->relearn_count | (uint32_t)journal->accept_count << 16;
}

void qapla_vibration_write_journal(const qapla_vibration *learner, qapla_part_writer *writer) {
    const qapla_vibration_journal *journal = &learner->watch.journal;
    qapla_part_write_number(writer, TAG_ALARM, journal->alarm, 1);
    qapla_part_write_number(writer, TAG_RUNNING, journal->running, 1);
    qapla_part_write_number(writer, TAG_RUN_S, journal->run_s, 4);
    qapla_part_write_number(writer, TAG_STARTS, journal->starts, 4);
    qapla_part_write_number(writer, TAG_UNCHANGED_S, journal->unchanged_s, 4);
    qapla_part_write_number(writer, TAG_ANSWER_COUNTS, answer_counts(journal), 4);
}

static qapla_vibration_journal read_journal(qapla_part_reader *reader, const qapla_vibration_journal *otherwise) {
    const uint32_t answers = qapla_part_number(reader, TAG_ANSWER_COUNTS, answer_counts(otherwise));
    return (qapla_vibration_journal){
        .alarm = qapla_part_number(reader, TAG_ALARM, otherwise->alarm),
        .running = qapla_part_number(reader, TAG_RUNNING, otherwise->running),
        .run_s = qapla_part_number(reader, TAG_RUN_S, otherwise->run_s),
        .starts = qapla_part_number(reader, TAG_STARTS, otherwise->starts),
        .unchanged_s = qapla_part_number(reader, TAG_UNCHANGED_S, otherwise->unchanged_s),
        .relearn_count = (uint16_t)answers,
        .accept_count = (uint16_t)(answers >> 16),
    };
}

void qapla_vibration_save(qapla_vibration *learner, qapla_part_writer *writer) {
    qapla_vibration_write_journal(learner, writer);
    qapla_part_write_number(writer, TAG_IS_COMMISSIONING, learner->watch.commissioning.open, 1);
    qapla_part_write_all(writer, qapla_vibration_part, learner);
}

/* Only commissioning sets the running level, and without it every neighbour would pass for the machine. */
static void learn_levels(qapla_levels *levels, const qapla_memory *baseline) {
    for (const qapla_duty *duty = baseline->duties; duty < baseline->duties + baseline->count; duty++)
        for (unsigned burst = 0; burst < QAPLA_SUSTAINED_BURSTS && (float)burst < duty->readings; burst++)
            qapla_levels_learn(levels, &duty->mean.spectrum);
}

bool qapla_vibration_load(qapla_vibration *learner, qapla_part_reader *checkpoint) {
    watch_state *watch = &learner->watch;
    checkpoint->untagged = qapla_vibration_untagged_checkpoint;
    watch->journal = read_journal(checkpoint, &watch->journal);
    if (!qapla_vibration_read_baseline(learner, checkpoint))
        return false;

    learn_levels(&watch->levels, &learner->knowledge.baseline); /* unless their own part fits */
    watch->commissioning.open = qapla_part_number(checkpoint, TAG_IS_COMMISSIONING, watch->commissioning.open);
    qapla_part part;
    for (unsigned index = 0; (part = qapla_vibration_part(learner, index)).tag; index++)
        if (part.tag >= FIRST_STATE_TAG && part.tag < FIRST_MODEL_TAG)
            qapla_part_load(checkpoint, part);
    if (!qapla_part_load_all(checkpoint, qapla_vibration_part, learner, FIRST_MODEL_TAG, UINT8_MAX))
        qapla_transformer_reset(&learner->knowledge.transformer, learner->config.seed);
    qapla_vibration_read_earlier_state(learner, checkpoint);
    return true;
}

void qapla_vibration_resume(qapla_vibration *learner, qapla_part_reader *journal) {
    watch_state *watch = &learner->watch;
    journal->untagged = qapla_vibration_untagged_journal;
    const qapla_vibration_journal latest = read_journal(journal, &watch->journal);
    if (latest.relearn_count != watch->journal.relearn_count)
        qapla_vibration_relearn(learner);
    else if (latest.accept_count != watch->journal.accept_count)
        qapla_vibration_accept(learner);
    else if (watch->journal.alarm && !latest.alarm)
        qapla_vibration_drop_alarm(watch);
    watch->journal = latest;
}
