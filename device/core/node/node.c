#include <string.h>

#include "node/node_internal.h"

enum {
    FIRST_WORK_SPREAD_MS = 2 * QAPLA_MINUTE_MS, /* a farm's nodes all get their power back at once */
    LAST_WORDS_MS = 200,                        /* for USB to deliver a reply */
};

size_t qapla_node_memory_bytes(void) {
    return qapla_aligned_bytes(sizeof(qapla_node)) + qapla_learning_memory_bytes();
}

const char *qapla_node_obstacle(const qapla_port *port, size_t memory_bytes) {
    if (!memory_bytes)
        return "no PSRAM responds: the board has none, or this image is for another board";
    if (memory_bytes < qapla_node_memory_bytes())
        return "the board has too little PSRAM: a node needs 2 MB";
    if (port->flash.size_bytes < QAPLA_FLASH_MIN_BYTES)
        return "the flash has no partition for the node: write the whole image with `qapla flash`";
    return NULL;
}

/* Reads soon and says so, for nobody knows how long the node has been away. */
static void schedule_fresh_start(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    journal->reading_due_ms = qapla_now_ms(node) + qapla_jitter_ms(node, FIRST_WORK_SPREAD_MS);
    qapla_outbox_queue(&journal->outbox, QAPLA_PRIORITY_NEWS, journal->reading_due_ms);
    qapla_outbox_hold_until(&journal->outbox, journal->reading_due_ms);
    qapla_storage_write_journal(node);
}

void qapla_node_adopt_changes(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    if (!journal->changes_due)
        return;
    qapla_settings settings = node->stored_settings;
    uint32_t interval_s = node->settings.interval_s;
    qapla_node_save(node);
    bool adopted = qapla_changes_apply(&node->changes, &settings) && qapla_storage_write_settings(node, &settings);
    if (!adopted)
        qapla_storage_notice(node, QAPLA_NOTICE_STORAGE_FAILED);
    else if (journal->changes_due == QAPLA_CHANGES_RESCALE)
        journal->answer = QAPLA_ACTION_CHANGE_SETTINGS;
    if (node->settings.interval_s != interval_s)
        journal->reading_due_ms = journal->read_at_ms + (uint64_t)node->settings.interval_s * QAPLA_SECOND_MS;
    journal->changes_due = QAPLA_CHANGES_NOT_DUE;
    qapla_storage_write_journal(node);
    qapla_learning_begin(node, NULL);
}

qapla_node *qapla_node_start(const qapla_port *port, void *memory, size_t memory_bytes) {
    if (qapla_node_obstacle(port, memory_bytes) || (uintptr_t)memory % 16)
        return NULL;
    qapla_node *node = memset(memory, 0, sizeof *node);
    node->port = port;
    node->role_memory = (char *)memory + qapla_aligned_bytes(sizeof *node);
    node->role_bytes = memory_bytes - qapla_aligned_bytes(sizeof *node);
    node->compute = port->compute;
    node->vectors = qapla_vector_check(&node->compute);
    node->boot_id = port->board.random(port->board.context);
    qapla_random_seed(&node->random, node->boot_id);
    qapla_storage_recall(node);
    node->console.draft = node->stored_settings;
    uint64_t left_at_ms = node->journal.written_at_ms;
    qapla_retained retained;
    node->woke_retained = qapla_retained_recall(port, &retained);
    if (port->board.boot_cause == QAPLA_BOOT_DEEP_SLEEP && port->retained && !node->woke_retained)
        node->journal.read_since_power_on = false;
    if (node->woke_retained)
        node->transfer = retained.transfer;
    qapla_learning_begin(node, node->woke_retained ? &retained : NULL);
    qapla_node_adopt_changes(node);
    qapla_klingon_resume(node);
    node->away_ms = (uint32_t)(qapla_now_ms(node) - left_at_ms);

    if (node->journal.under_test) {
        node->journal.under_test = false;
        qapla_presence_expect(node, QAPLA_AWAKE_AFTER_BOOT_MS);
        qapla_storage_write_journal(node);
    } else if (port->board.boot_cause != QAPLA_BOOT_DEEP_SLEEP) {
        qapla_presence_expect(node, QAPLA_AWAKE_AFTER_BOOT_MS);
        schedule_fresh_start(node);
    }
    return node;
}

const qapla_settings *qapla_node_settings(const qapla_node *node) {
    return &node->stored_settings;
}

/* Before the settings are written, so that no power cut leaves a new scale with the old one's learning. */
static bool give_up_old_scale(qapla_node *node, const qapla_settings *settings) {
    bool has_read_soil = node->settings.role == QAPLA_ROLE_SOIL && node->journal.read_at_ms;
    if (!has_read_soil || !qapla_changes_rescale(&node->stored_settings, settings))
        return true;
    node->journal.answer = QAPLA_ACTION_CHANGE_SETTINGS;
    return qapla_storage_write_journal(node);
}

const char *qapla_node_provision(qapla_node *node, const qapla_settings *settings) {
    const char *problem = qapla_storage_settings_problem(node, settings);
    if (problem)
        return problem;
    uint8_t answer = node->journal.answer;
    if (!qapla_node_save(node) || !give_up_old_scale(node, settings) || !qapla_storage_write_settings(node, settings)) {
        node->journal.answer = answer;
        return "the flash could not be written";
    }
    if (qapla_has_radio(node))
        node->port->lora.rest(node->port->lora.context);
    node->lorawan_begun = false;
    node->max_duty_cycle = 0;
    if (!qapla_klingon_is_allowed(node))
        qapla_klingon_discard(node, false);
    qapla_klingon_resume(node);
    qapla_learning_begin(node, NULL);
    schedule_fresh_start(node);
    return NULL;
}

bool qapla_node_save(qapla_node *node) {
    bool saved = (!node->unsaved || qapla_learning_checkpoint(node)) && qapla_klingon_save(node);
    return qapla_storage_write_journal(node) && saved;
}

static uint64_t time_until_ms(const qapla_node *node, uint64_t due_ms) {
    uint64_t now_ms = qapla_now_ms(node);
    return due_ms == UINT64_MAX ? UINT64_MAX : due_ms > now_ms ? due_ms - now_ms : 0;
}

/* The node's own readings wait for a watch to end, or it would learn what is done to the machine for show. */
uint64_t qapla_node_reading_due_in_ms(const qapla_node *node) {
    bool reads = node->role && node->journal.started && !node->watch.learner;
    return time_until_ms(node, reads ? node->journal.reading_due_ms : UINT64_MAX);
}

uint64_t qapla_node_service_due_in_ms(const qapla_node *node) {
    return time_until_ms(node, qapla_reporting_due_ms(node));
}

static bool leave_for_test(qapla_node *node) {
    node->port->board.delay_ms(node->port->board.context, LAST_WORDS_MS);
    if (qapla_has_radio(node))
        node->port->lora.rest(node->port->lora.context);
    bool kept = node->test_sleep.depth == QAPLA_SLEEP_DEEP ? qapla_learning_retain(node) : qapla_node_save(node);
    node->journal.under_test = true;
    if (kept && qapla_storage_write_journal(node))
        return true;
    node->journal.under_test = false;
    node->test_sleep = (qapla_sleep){0};
    return false;
}

static uint32_t idle_ms(const qapla_node *node, uint32_t longest_ms) {
    uint64_t reading_ms = qapla_node_reading_due_in_ms(node), service_ms = qapla_node_service_due_in_ms(node);
    uint64_t due_ms = reading_ms < service_ms ? reading_ms : service_ms;
    return due_ms < longest_ms ? (uint32_t)due_ms : longest_ms;
}

qapla_sleep qapla_node_rest(qapla_node *node) {
    if (node->test_sleep.depth != QAPLA_SLEEP_AWAKE && leave_for_test(node))
        return node->test_sleep;
    if (node->settings.role == QAPLA_ROLE_RECEIVER)
        return (qapla_sleep){QAPLA_SLEEP_AWAKE, 0}; /* it does its waiting on the radio */
    if (qapla_presence_is_likely(node) || qapla_klingon_is_busy(node))
        return (qapla_sleep){QAPLA_SLEEP_AWAKE, idle_ms(node, QAPLA_CONSOLE_POLL_MS)};
    bool deep = qapla_power_prefers_deep_sleep(node->settings.sleep, idle_ms(node, QAPLA_DAY_MS),
                                               qapla_learning_sectors_to_sleep(node)) &&
                qapla_learning_retain(node);
    return (qapla_sleep){deep ? QAPLA_SLEEP_DEEP : QAPLA_SLEEP_LIGHT, idle_ms(node, QAPLA_DAY_MS)};
}
