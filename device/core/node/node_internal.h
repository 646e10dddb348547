/* The node's state, and what its files call in each other. Calls go one way, down this order: run, console, button,
 * node, learning, reporting, transfer, link, storage, presence. */
#ifndef QAPLA_NODE_NODE_INTERNAL_H
#define QAPLA_NODE_NODE_INTERNAL_H

#include "nn/random.h"
#include "nn/vector_check.h"
#include "node/allowance_internal.h"
#include "node/control.h"
#include "node/journal_internal.h"
#include "node/learner_internal.h"
#include "node/records_internal.h"
#include "node/retained_internal.h"
#include "node/settings_radio.h"
#include "node/units_internal.h"
#include "sense/text/text.h"

enum { QAPLA_LINE_MAX_CHARS = 2 * QAPLA_PACKET_MAX_BYTES + 32 };
enum { QAPLA_CONSOLE_POLL_MS = 10 };
enum { QAPLA_AWAKE_AFTER_BOOT_MS = 10 * QAPLA_SECOND_MS }; /* for a computer to find the USB port */

typedef struct {
    char line[QAPLA_LINE_MAX_CHARS + 1];
    size_t length;
    bool overlong;
    qapla_settings draft; /* what `set` changes and `save` applies */
} qapla_console;

/* Input that the USB link read while it waited for a reply, and that the console has yet to see. */
typedef struct {
    char chars[256];
    size_t length;
} qapla_backlog;

typedef struct {
    uint32_t prepaid_ms; /* airtime in the ledger that is not yet used */
    uint64_t prepaid_until_ms;
} qapla_receiver;

/* The role's memory holds the corpus, the computer's notes, the model, and then the bytes that are being uploaded. */
typedef struct {
    qapla_text *text;
    size_t corpus_bytes, notes_bytes, upload_offset, upload_bytes;
    uint32_t goal_steps; /* left alone, the board trains up to this step; 0 once its model has been collected */
    qapla_checkpoints checkpoints;
    bool flash_is_taken; /* by other learning, which only a person may give up */
    bool fits_flash, unsaved;
    uint64_t save_due_ms;
} qapla_klingon;

typedef struct {
    void *learner; /* NULL unless a computer is watching */
    qapla_sensor_settings sensor;
    uint64_t began_ms, read_ms, ends_ms;
} qapla_watch;

struct qapla_node {
    const qapla_port *port;
    void *role_memory;
    size_t role_bytes;
    qapla_compute compute; /* the port's, kept to float if the vector unit has failed its check */
    qapla_vector_verdict vectors;
    qapla_random random;
    uint64_t clock_offset_ms; /* from the board's clock to the node's life, modulo 2^64 */
    uint64_t awake_until_ms;
    bool computer_seen; /* at the last look */

    qapla_settings stored_settings, settings; /* the second has "auto" filled in */
    qapla_changes changes;                    /* the pieces of new settings that have come by radio so far */
    qapla_journal journal;
    uint32_t journal_crc; /* as it is in flash, less its time of writing */
    qapla_records settings_records, journal_records;
    char record[QAPLA_RECORD_MAX_BYTES + 1]; /* scratch, kept off the stack */

    const qapla_learner *role; /* NULL in a role that takes no readings */
    void *learner;
    qapla_checkpoints checkpoints;
    qapla_checkpoint_status checkpoint_status;
    bool unsaved, checkpoint_wanted;
    bool beyond_retained;   /* the learner differs from its checkpoint in more than its retained block */
    bool woke_retained;     /* this start found retained memory intact */
    uint32_t boot_id;       /* differs from one start to the next */
    uint32_t away_ms;       /* from the journal's last record to the end of this start */
    qapla_sleep test_sleep; /* what a self-test has asked for, or QAPLA_SLEEP_AWAKE */

    bool lorawan_begun;
    uint8_t max_duty_cycle; /* the LoRaWAN session's */
    uint8_t refused_id;     /* of a command that the next report is to refuse */
    qapla_transfer transfer;
    qapla_glances glances;
    qapla_spectra spectra; /* scratch, kept off the stack */
    qapla_receiver receiver;
    qapla_klingon klingon;
    qapla_watch watch;
    qapla_console console;
    qapla_backlog backlog;
};

static inline uint64_t qapla_now_ms(const qapla_node *node) {
    return node->port->board.clock_ms(node->port->board.context) + node->clock_offset_ms;
}

static inline bool qapla_has_radio(const qapla_node *node) {
    return node->port->lora.responds != NULL;
}

static inline bool qapla_reports_over_usb(const qapla_node *node) {
    return node->role && node->settings.link == QAPLA_LINK_USB;
}

static inline bool qapla_is_line_end(char byte) {
    return byte == '\r' || byte == '\n';
}

static inline uint32_t qapla_jitter_ms(qapla_node *node, uint32_t longest_ms) {
    return qapla_random_below(&node->random, longest_ms + 1);
}

/* presence.c: whether a person or a computer may want the node, whose USB port is dead while it sleeps. */
void qapla_presence_expect(qapla_node *node, uint32_t within_ms);
bool qapla_presence_is_likely(qapla_node *node);

/* storage.c: the settings and the journal in flash. */
void qapla_storage_recall(qapla_node *node);
/* NULL if this board can work under the settings; otherwise a sentence that says why not. */
const char *qapla_storage_settings_problem(const qapla_node *node, const qapla_settings *settings);
bool qapla_storage_write_journal(qapla_node *node);
bool qapla_storage_write_journal_if_changed(qapla_node *node);
/* Drops any pieces of a change. */
bool qapla_storage_write_settings(qapla_node *node, const qapla_settings *settings);
/* Keeps a piece of new settings. The last makes them due, or is refused if the node could not work under them. */
bool qapla_storage_keep_piece(qapla_node *node, uint32_t piece);
void qapla_storage_notice(qapla_node *node, uint8_t notice);
/* A person's answer waits in the journal until learning carries it out, so a power cut only has it done again. */
void qapla_storage_keep_answer(qapla_node *node, const qapla_command *command);

/* learning.c: readings, answers and checkpoints. */
size_t qapla_learning_memory_bytes(void);
/* `retained` is NULL except on waking. */
void qapla_learning_begin(qapla_node *node, const qapla_retained *retained);
void qapla_learning_serve(qapla_node *node);
bool qapla_learning_checkpoint(qapla_node *node);
/* The sectors that must be saved before memory is lost: 0 if retained memory can hold all that is new. */
uint32_t qapla_learning_sectors_to_sleep(const qapla_node *node);
/* Puts everything where deep sleep leaves it. False if the flash cannot take that now. */
bool qapla_learning_retain(qapla_node *node);

/* node.c: puts in force any settings that are due. A power cut only has it done again. */
void qapla_node_adopt_changes(qapla_node *node);

/* reporting.c: which report goes out when, and what comes back. */
void qapla_reporting_serve(qapla_node *node);
uint64_t qapla_reporting_due_ms(const qapla_node *node);
void qapla_reporting_take_chance(qapla_node *node);
/* Sends a report now, joining first if need be. True if the other end replied. */
bool qapla_reporting_test_link(qapla_node *node);

/* transfer.c: spectra for a person who has asked. False if this node has none to send. */
bool qapla_transfer_ask(qapla_node *node, const qapla_command *command);
uint64_t qapla_transfer_due_ms(const qapla_node *node);

/* button.c */
qapla_reading_status qapla_button_test_sensor(qapla_node *node, bool then_start);
bool qapla_button_test_link(qapla_node *node);
void qapla_button_serve(qapla_node *node);

/* receiver.c */
void qapla_receiver_listen(qapla_node *node);
/* Returns the last line of the reply to an AT command. */
const char *qapla_receiver_obey(qapla_node *node, char *command);

/* klingon.c: returns NULL, or why the command failed. */
const char *qapla_klingon_obey(qapla_node *node, char *command);

/* klingon_run.c: a text model in the role's memory and in flash, and its training when nobody attends. */
bool qapla_klingon_is_allowed(const qapla_node *node);
/* Builds a model behind the corpus and the notes. NULL, or why it cannot. */
const char *qapla_klingon_build(qapla_node *node, const qapla_text_config *config);
qapla_span qapla_klingon_notes(const qapla_node *node);
float qapla_klingon_train(qapla_node *node, uint32_t steps);
bool qapla_klingon_can_save(const qapla_node *node);
/* False only if the flash fails. */
bool qapla_klingon_save(qapla_node *node);
void qapla_klingon_resume(qapla_node *node);
/* Gives up the model, in flash too. */
void qapla_klingon_discard(qapla_node *node, bool other_learning_too);
void qapla_klingon_serve(qapla_node *node);
/* While this holds, the node must stay awake. */
bool qapla_klingon_is_busy(const qapla_node *node);

/* selftest.c: returns NULL, or why the check could not be made. */
const char *qapla_selftest_obey(qapla_node *node, char *check);

/* watch.c: returns NULL, or why the command failed. */
const char *qapla_watch_obey(qapla_node *node, const char *command);
void qapla_watch_end(qapla_node *node);
/* Ends a watch that its computer has abandoned. */
void qapla_watch_serve(qapla_node *node);

/* console.c */
void qapla_console_serve(qapla_node *node);

/* console_output.c */
void qapla_console_write(const qapla_node *node, const char *text);
void qapla_console_print(const qapla_node *node, const char *line);
void qapla_console_print_text(const qapla_node *node, const char *name, const char *value);
void qapla_console_print_number(const qapla_node *node, const char *name, uint32_t value);
/* As a RAK3172 prints one that it has received. */
void qapla_console_print_packet(qapla_node *node, const qapla_packet *packet);
/* As lines of hexadecimal, each under the same name. */
void qapla_console_print_bytes(const qapla_node *node, const char *name, const void *bytes, size_t length);

#endif
