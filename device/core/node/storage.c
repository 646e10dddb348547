/* What the node remembers across power loss, besides its learning: the settings and the journal. */
#include <string.h>

#include "node/crc32_internal.h"
#include "node/flash.h"
#include "node/node_internal.h"

enum { SETTINGS_MAGIC = 0x31535051, JOURNAL_MAGIC = 0x314A5051 }; /* "QPS1", "QPJ1" */
enum { NOTICE_LIFE_MS = 2 * QAPLA_DAY_MS };

_Static_assert(sizeof(qapla_journal) == 1000, "the journal is a stored format: see docs/storage.md");
_Static_assert(sizeof(qapla_journal) <= QAPLA_RECORD_MAX_BYTES, "the journal fits a record");

const char *qapla_storage_settings_problem(const qapla_node *node, const qapla_settings *settings) {
    bool has_sensor = settings->role == QAPLA_ROLE_VIBRATION || settings->role == QAPLA_ROLE_SOIL;
    bool transmits = settings->role == QAPLA_ROLE_RECEIVER || (has_sensor && settings->link != QAPLA_LINK_USB);
    if (transmits && !qapla_has_radio(node))
        return "this board has no radio: it can be a vibration or soil node with link usb";
    return qapla_settings_problem(settings);
}

static void recall_settings(qapla_node *node) {
    node->settings_records = (qapla_records){.flash = &node->port->flash,
                                             .magic = SETTINGS_MAGIC,
                                             .first_sector = QAPLA_SETTINGS_FIRST_SECTOR,
                                             .sectors = QAPLA_SETTINGS_SECTORS};
    size_t length = qapla_records_open(&node->settings_records, node->record);
    node->record[length] = '\0';
    size_t lines_bytes = strlen(node->record) + 1;
    if (length == lines_bytes + sizeof node->changes)
        memcpy(&node->changes, &node->record[lines_bytes], sizeof node->changes);
    if (node->changes.count > QAPLA_CHANGES_MAX_PIECES)
        node->changes.count = 0;
    qapla_settings_load(&node->stored_settings, node->record);
    if (qapla_storage_settings_problem(node, &node->stored_settings))
        node->stored_settings.role = QAPLA_ROLE_NONE;
    node->settings = qapla_settings_resolved(&node->stored_settings);
}

/* An unreadable record may have spent counters before it decayed, so they are stepped past whatever it could hold. */
static void skip_doubtful_counters(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    uint32_t spoiled = node->journal_records.spoiled;
    journal->plain_counter += spoiled;
    journal->lorawan.dev_nonce += spoiled;
    journal->lorawan.frame_counter += spoiled;
    if (!node->journal_records.sequence && node->settings_records.sequence) {
        /* The whole journal is gone. No working node lives to count this high. */
        journal->plain_counter = 0x80000000u + qapla_random_below(&node->random, 0x40000000u);
        journal->lorawan.dev_nonce = 0x8000u + qapla_random_below(&node->random, 0x4000u);
        qapla_storage_notice(node, QAPLA_NOTICE_STORAGE_FAILED);
    }
}

static uint32_t content_crc(const qapla_journal *journal) {
    return qapla_crc32(0, &journal->read_at_ms, sizeof *journal - offsetof(qapla_journal, read_at_ms));
}

static void recall_journal(qapla_node *node) {
    const qapla_board *board = &node->port->board;
    qapla_journal *journal = &node->journal;
    node->journal_records = (qapla_records){.flash = &node->port->flash,
                                            .magic = JOURNAL_MAGIC,
                                            .first_sector = QAPLA_JOURNAL_FIRST_SECTOR,
                                            .sectors = QAPLA_JOURNAL_SECTORS};
    size_t length = qapla_records_open(&node->journal_records, node->record);
    memcpy(journal, node->record, length < sizeof *journal ? length : sizeof *journal);
    node->journal_crc = content_crc(journal);

    /* Time without power counts as none, which keeps every limit on airtime and wear on the safe side. */
    uint64_t clock_ms = board->clock_ms(board->context);
    bool clock_ran_on = length && (board->boot_cause == QAPLA_BOOT_DEEP_SLEEP || journal->under_test) &&
                        clock_ms >= journal->board_clock_ms;
    node->clock_offset_ms = journal->written_at_ms - (clock_ran_on ? journal->board_clock_ms : clock_ms);
    if (!clock_ran_on) {
        journal->read_since_power_on = false;
        journal->restarts += length != 0;
    }
    skip_doubtful_counters(node);
}

void qapla_storage_recall(qapla_node *node) {
    recall_settings(node);
    recall_journal(node);
}

void qapla_storage_notice(qapla_node *node, uint8_t notice) {
    node->journal.notices |= notice;
    node->journal.notices_until_ms = qapla_now_ms(node) + NOTICE_LIFE_MS;
}

static void update_journal(qapla_node *node) {
    qapla_journal *journal = &node->journal;
    journal->written_at_ms = qapla_now_ms(node);
    journal->board_clock_ms = journal->written_at_ms - node->clock_offset_ms;
    if (journal->written_at_ms >= journal->notices_until_ms)
        journal->notices = 0;
    if (node->role) {
        memset(journal->learner, 0, sizeof journal->learner);
        qapla_part_writer writer = qapla_part_writer_to_memory(journal->learner, sizeof journal->learner);
        node->role->write_journal(node->learner, &writer);
        journal->learner_format = QAPLA_FORMAT_PARTS;
    }
}

bool qapla_storage_write_journal(qapla_node *node) {
    update_journal(node);
    if (!qapla_records_append(&node->journal_records, &node->journal, sizeof node->journal)) {
        qapla_storage_notice(node, QAPLA_NOTICE_STORAGE_FAILED);
        return false;
    }
    node->journal_crc = content_crc(&node->journal);
    return true;
}

bool qapla_storage_write_journal_if_changed(qapla_node *node) {
    update_journal(node);
    return content_crc(&node->journal) == node->journal_crc || qapla_storage_write_journal(node);
}

void qapla_storage_keep_answer(qapla_node *node, const qapla_command *command) {
    node->journal.answer = (uint8_t)command->action;
    node->journal.answer_refill_point = command->refill_point;
    qapla_storage_write_journal(node);
}

static bool write_settings_record(qapla_node *node, const qapla_settings *settings, const qapla_changes *changes) {
    qapla_string lines = qapla_string_in(node->record, sizeof node->record);
    qapla_settings_dump(settings, &lines);
    size_t length = lines.length + (changes->count ? 1 + sizeof *changes : 0);
    if (length >= QAPLA_RECORD_MAX_BYTES) /* Lines that fill the record may have been cut short. */
        return false;
    if (changes->count)
        memcpy(&node->record[lines.length + 1], changes, sizeof *changes);
    /* Twice, as settings change so seldom that the record before may be another node's life, or missing. */
    if (!qapla_records_append(&node->settings_records, node->record, length))
        return false;
    qapla_records_append(&node->settings_records, node->record, length);
    node->changes = *changes;
    return true;
}

bool qapla_storage_write_settings(qapla_node *node, const qapla_settings *settings) {
    if (!write_settings_record(node, settings, &(qapla_changes){0}))
        return false;
    node->stored_settings = node->console.draft = *settings;
    node->settings = qapla_settings_resolved(settings);
    return true;
}

bool qapla_storage_keep_piece(qapla_node *node, uint32_t piece) {
    qapla_changes changes = node->changes;
    qapla_settings settings = node->stored_settings;
    if (node->journal.changes_due || !qapla_changes_add(&changes, piece))
        return false;
    bool whole = qapla_changes_are_whole(&changes);
    if (whole && (!qapla_changes_apply(&changes, &settings) || qapla_storage_settings_problem(node, &settings)))
        return false;
    if (!write_settings_record(node, &node->stored_settings, &changes))
        return false;
    if (whole)
        node->journal.changes_due = qapla_changes_rescale(&node->stored_settings, &settings)
                                        ? QAPLA_CHANGES_RESCALE
                                        : QAPLA_CHANGES_KEEP_LEARNING;
    return true;
}
