/* The learner's life in the node: resuming, readings, a person's answers, and checkpoints. */
#include <math.h>
#include <string.h>

#include "node/node_internal.h"

enum { WEAR_CREDIT_SAVES = 8, MAX_READING_JITTER_MS = 15 * QAPLA_SECOND_MS };
enum { HANDS_OFF_MS = QAPLA_MINUTE_MS }; /* from the button to the first reading */

static const qapla_learner *const LEARNERS[QAPLA_ROLE_RECEIVER + 1] = {
    [QAPLA_ROLE_VIBRATION] = &qapla_vibration_learner,
    [QAPLA_ROLE_SOIL] = &qapla_soil_learner,
};

static const qapla_effort EFFORTS[] = {
    [QAPLA_BATTERY_GOOD] = QAPLA_EFFORT_FULL,
    [QAPLA_BATTERY_LOW] = QAPLA_EFFORT_REDUCED,
    [QAPLA_BATTERY_CRITICAL] = QAPLA_EFFORT_NONE,
};

size_t qapla_learning_memory_bytes(void) {
    size_t most = 0;
    for (size_t role = 0; role < sizeof LEARNERS / sizeof *LEARNERS; role++)
        if (LEARNERS[role] && LEARNERS[role]->memory_bytes() > most)
            most = LEARNERS[role]->memory_bytes();
    return most;
}

/* What was learned through one sensor, or along one axis, says nothing about another. */
static uint32_t source_of(const qapla_settings *settings) {
    uint32_t axis = settings->role == QAPLA_ROLE_VIBRATION ? settings->sensor.axis : 0;
    return settings->role | settings->sensor.model << 8 | axis << 16;
}

static qapla_report describe(const qapla_node *node) {
    qapla_report report = {0};
    node->role->describe(node->learner, &report);
    return report;
}

static void note_state(qapla_node *node) {
    qapla_report report = describe(node);
    if (!node->journal.started)
        return;
    qapla_outbox_note(&node->journal.outbox, qapla_now_ms(node), report.state, report.cause);
    if (report.sections & QAPLA_SECTION_CONDITION)
        qapla_outbox_note_condition(&node->journal.outbox, qapla_now_ms(node), &report.condition);
}

bool qapla_learning_checkpoint(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    uint64_t now_ms = qapla_now_ms(node);
    journal->checkpoint_at_ms = now_ms;
    if (journal->wear_paid_until_ms < now_ms)
        journal->wear_paid_until_ms = now_ms;
    journal->wear_paid_until_ms += qapla_checkpoints_wear_spacing_ms(&node->checkpoints);
    node->checkpoint_wanted = false;
    if (!qapla_checkpoints_save(&node->checkpoints)) {
        qapla_storage_notice(node, QAPLA_NOTICE_STORAGE_FAILED);
        return false;
    }
    journal->checkpoint_sequence = node->checkpoints.sequence;
    journal->answer = 0;
    node->unsaved = node->beyond_retained = false;
    return true;
}

static void carry_out_answer(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    qapla_command answer = {.action = journal->answer, .refill_point = journal->answer_refill_point};
    if (answer.action == QAPLA_ACTION_CHANGE_SETTINGS) {
        /* Readings are now on another scale, which a person's refill point is not on either. */
        node->role->obey(node->learner, &(qapla_command){.action = QAPLA_ACTION_SET_REFILL_POINT, .refill_point = NAN});
        answer.action = QAPLA_ACTION_LEARN_AGAIN;
    }
    node->role->obey(node->learner, &answer);
    if (journal->answer != QAPLA_ACTION_SET_REFILL_POINT)
        qapla_outbox_confirmed(&journal->outbox);
    note_state(node);
    node->unsaved = node->beyond_retained = true;
    qapla_learning_checkpoint(node);
    journal->answer = 0;
    qapla_storage_write_journal(node);
}

static void init_learner(void *owner) {
    qapla_node *node = owner;
    node->learner = node->role->init(node->role_memory, node->role_bytes, &node->settings, &node->compute);
    node->checkpoints.learner = node->learner;
}

static void load_checkpoint(qapla_node *node, const qapla_checkpoint_bookmark *bookmark) {
    node->checkpoints = (qapla_checkpoints){.port = node->port,
                                            .save = node->role->save,
                                            .load = node->role->load,
                                            .forget = init_learner,
                                            .owner = node,
                                            .source = source_of(&node->settings)};
    init_learner(node);
    node->checkpoint_status = qapla_checkpoints_load(&node->checkpoints, node->journal.checkpoint_sequence, bookmark);
    /* After any other outcome, resuming from the journal may have more to put right than the retained block holds. */
    node->beyond_retained =
        node->checkpoint_status != QAPLA_CHECKPOINT_NONE && node->checkpoint_status != QAPLA_CHECKPOINT_NEWEST;
    if (node->journal.changes_due == QAPLA_CHANGES_RESCALE || node->journal.answer == QAPLA_ACTION_CHANGE_SETTINGS)
        return; /* a person has agreed to lose it */
    if (node->checkpoint_status == QAPLA_CHECKPOINT_FOREIGN)
        qapla_storage_notice(node, QAPLA_NOTICE_CHECKPOINT_FOREIGN);
    else if (node->beyond_retained)
        qapla_storage_notice(node, QAPLA_NOTICE_CHECKPOINT_DAMAGED);
}

/* NULL if deep sleep would lose more than it holds. */
static void *retained_block(const qapla_node *node, size_t *bytes) {
    *bytes = 0;
    if (!node->role || !node->port->retained || node->beyond_retained)
        return NULL;
    void *block = node->role->retained(node->learner, bytes);
    return *bytes <= QAPLA_RETAINED_BLOCK_MAX_BYTES ? block : NULL;
}

static void restore_retained(qapla_node *node, const qapla_retained *retained) {
    size_t bytes;
    void *block = retained_block(node, &bytes);
    if (block && bytes == retained->block_bytes && retained->checkpoint.sequence == node->checkpoints.kept.sequence) {
        memcpy(block, qapla_retained_block(node->port), bytes);
        node->unsaved = retained->unsaved;
        node->glances = retained->glances;
    } else if (retained->unsaved) {
        node->journal.read_since_power_on = false; /* readings are lost, as in a power cut */
    }
}

void qapla_learning_begin(qapla_node *node, const qapla_retained *retained) {
    qapla_journal *journal = &node->journal;
    node->role = LEARNERS[node->settings.role];
    node->unsaved = node->checkpoint_wanted = false;
    node->glances = (qapla_glances){0};
    if (!node->role)
        return;
    if (retained && retained->source != source_of(&node->settings))
        retained = NULL;
    load_checkpoint(node, retained ? &retained->checkpoint : NULL);
    if (retained)
        restore_retained(node, retained);
    bool loaded = node->checkpoint_status == QAPLA_CHECKPOINT_NEWEST;
    bool same_source = journal->learner_source == node->checkpoints.source;
    bool journal_is_newest = same_source && !(loaded && node->checkpoints.sequence > journal->checkpoint_sequence);
    qapla_part_reader small_parts = qapla_part_reader_of_memory(
        journal->learner, journal_is_newest ? sizeof journal->learner : 0, journal->learner_format);
    node->role->resume(node->learner, &small_parts);
    if (!same_source) {
        qapla_outbox_reset(&journal->outbox, qapla_now_ms(node));
        journal->started = loaded;
        journal->read_since_power_on = false;
    }
    journal->learner_source = node->checkpoints.source;
    journal->checkpoint_sequence = node->checkpoints.sequence;
    if (!journal_is_newest)
        journal->answer = 0;
    if (journal->answer)
        carry_out_answer(node);
    else if (!journal_is_newest || !loaded)
        note_state(node);
}

void qapla_node_start_commissioning(qapla_node *node) {
    if (!node->role || node->journal.started)
        return;
    node->journal.started = true;
    node->journal.checkpoint_at_ms = qapla_now_ms(node);
    node->journal.reading_due_ms = qapla_now_ms(node) + HANDS_OFF_MS + qapla_jitter_ms(node, HANDS_OFF_MS);
    note_state(node);
    qapla_outbox_hold_until(&node->journal.outbox, node->journal.reading_due_ms);
    qapla_storage_write_journal(node);
}

/* Each pause differs a little, so that two nodes that have fallen into step fall out of it. */
static void schedule_reading(qapla_node *node, uint64_t now_ms) {
    uint32_t interval_ms = node->settings.interval_s * QAPLA_SECOND_MS;
    uint32_t jitter_ms = interval_ms / 40 < MAX_READING_JITTER_MS ? interval_ms / 40 : MAX_READING_JITTER_MS;
    node->journal.reading_due_ms = now_ms + interval_ms - jitter_ms + qapla_jitter_ms(node, 2 * jitter_ms);
}

static void check_battery(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    qapla_battery_level before = journal->battery_level;
    journal->battery_mv = node->port->sensors.battery_mv(node->port->sensors.context);
    journal->battery_level = qapla_power_battery_level(before, journal->battery_mv, node->settings.battery_low_mv);
    /* Power may not last until the next checkpoint. */
    node->checkpoint_wanted |= journal->battery_level == QAPLA_BATTERY_CRITICAL && before != QAPLA_BATTERY_CRITICAL;
}

static bool flash_can_bear(const qapla_node *node, uint32_t saves_on_credit) {
    uint64_t credit_ms = (uint64_t)saves_on_credit * qapla_checkpoints_wear_spacing_ms(&node->checkpoints);
    return node->journal.wear_paid_until_ms <= qapla_now_ms(node) + credit_ms;
}

static bool checkpoint_is_due(const qapla_node *node, uint64_t now_ms) {
    const qapla_journal *journal = &node->journal;
    if (!node->checkpoint_wanted &&
        now_ms < journal->checkpoint_at_ms + (uint64_t)node->settings.checkpoint_interval_s * QAPLA_SECOND_MS)
        return false;
    /* Saves by the clock leave the credit to those that the learner asks for. */
    return flash_can_bear(node, node->checkpoint_wanted ? WEAR_CREDIT_SAVES : 0);
}

bool qapla_node_read(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    if (!node->role || !journal->started)
        return false;
    uint64_t now_ms = qapla_now_ms(node);
    check_battery(node);
    qapla_reading_request request = {
        .sensors = &node->port->sensors,
        .settings = &node->settings.sensor,
        .elapsed_s = journal->read_since_power_on ? (float)(now_ms - journal->read_at_ms) / 1000 : NAN,
        .effort = EFFORTS[journal->battery_level],
        .glances = &node->glances,
    };
    bool was_commissioning = describe(node).learning.phase == QAPLA_PHASE_COMMISSIONING;
    qapla_reading_outcome outcome = node->role->read(node->learner, &request);
    bool commissioned_now = was_commissioning && describe(node).learning.phase != QAPLA_PHASE_COMMISSIONING;

    journal->read_at_ms = now_ms;
    journal->read_since_power_on = true;
    journal->outbox.watered |= outcome.watered;
    if (outcome.rolled_back)
        qapla_storage_notice(node, QAPLA_NOTICE_ROLLED_BACK);
    schedule_reading(node, now_ms);
    note_state(node);
    qapla_reporting_take_chance(node);

    /* The end of commissioning is saved before it is told: a node that has called itself ready must never wake up as
     * less.
     */
    node->unsaved = true;
    node->checkpoint_wanted |= outcome.wants_checkpoint;
    node->beyond_retained |= node->checkpoint_wanted || commissioned_now;
    if (commissioned_now ||
        (outcome.wants_checkpoint && !journal->outbox.alarm_unconfirmed && checkpoint_is_due(node, now_ms)))
        qapla_learning_checkpoint(node);
    /* A report that is due writes the journal anyway, and at the shortest interval the flash has no record to spare. */
    if (qapla_reporting_due_ms(node) > qapla_now_ms(node) || commissioned_now)
        qapla_storage_write_journal(node);
    return true;
}

/* A save is the node's longest load. If it brings a weak supply down, the report has already gone, and the attempt is
 * in the journal, so that the next boot does not start with it. */
void qapla_learning_serve(qapla_node *node) {
    if (node->role && node->journal.answer)
        carry_out_answer(node);
    if (!node->unsaved || !checkpoint_is_due(node, qapla_now_ms(node)))
        return;
    node->journal.checkpoint_at_ms = qapla_now_ms(node);
    qapla_storage_write_journal(node);
    qapla_learning_checkpoint(node);
    qapla_storage_write_journal(node);
}

uint32_t qapla_learning_sectors_to_sleep(const qapla_node *node) {
    return node->unsaved && !retained_block(node, &(size_t){0}) ? qapla_checkpoints_sectors(&node->checkpoints) : 0;
}

bool qapla_learning_retain(qapla_node *node) {
    if (qapla_learning_sectors_to_sleep(node) &&
        !(flash_can_bear(node, WEAR_CREDIT_SAVES) && qapla_learning_checkpoint(node)))
        return false;
    size_t bytes;
    const void *block = retained_block(node, &bytes);
    qapla_retained header = {.source = node->checkpoints.source,
                             .checkpoint = node->checkpoints.kept,
                             .block_bytes = block ? (uint32_t)bytes : 0,
                             .unsaved = node->unsaved,
                             .transfer = node->transfer,
                             .glances = node->glances};
    qapla_retained_store(node->port, &header, block);
    return qapla_storage_write_journal_if_changed(node);
}

qapla_checkpoint_status qapla_node_checkpoint_status(const qapla_node *node) {
    return node->checkpoint_status;
}

void qapla_node_write_learning(const qapla_node *node, qapla_part_writer *writer) {
    node->role->save(node->learner, writer);
}

const qapla_vibration_result *qapla_node_vibration_result(const qapla_node *node) {
    return node->role->result(node->learner);
}

const qapla_soil_result *qapla_node_soil_result(const qapla_node *node) {
    return node->role->result(node->learner);
}
