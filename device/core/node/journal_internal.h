/* The small state that no power cut may take. It is stored as it stands, little-endian and without padding. A new
 * member goes at the end, and reads as zero from an older record. */
#ifndef QAPLA_NODE_JOURNAL_INTERNAL_H
#define QAPLA_NODE_JOURNAL_INTERNAL_H

#include "node/ledger_internal.h"
#include "node/outbox_internal.h"
#include "node/port_radio.h"

enum { QAPLA_LEARNER_JOURNAL_MAX_BYTES = 48 };

typedef enum { QAPLA_CHANGES_NOT_DUE, QAPLA_CHANGES_KEEP_LEARNING, QAPLA_CHANGES_RESCALE } qapla_changes_due;

typedef struct {
    uint64_t join_due_ms, heard_at_ms, asked_at_ms;
    uint32_t identity;      /* a checksum of the settings that the session was made under */
    uint32_t frame_counter; /* every lower one may have been sent */
    uint32_t dev_nonce;     /* likewise; it outlives sessions */
    uint16_t saved_length;
    uint8_t joined, join_failures;
    uint8_t saved[QAPLA_LORAWAN_SAVED_MAX_BYTES];
} qapla_lorawan_journal;

/* Times count the milliseconds that the node has had power, over its whole life. */
typedef struct {
    uint64_t written_at_ms;
    uint64_t board_clock_ms; /* at that moment */
    uint64_t read_at_ms, reading_due_ms;
    uint64_t checkpoint_at_ms;
    uint64_t wear_paid_until_ms; /* each checkpoint moves it on by the spacing that the flash can bear */
    uint64_t notices_until_ms;
    uint32_t restarts, plain_counter, checkpoint_sequence;
    uint32_t learner_source, learner_format; /* whose `learner` is, and whether its parts are tagged */
    float answer_refill_point;
    uint8_t answer; /* a qapla_action that has been acknowledged and is not yet in a checkpoint, or 0 */
    uint8_t started, read_since_power_on, battery_level, notices;
    uint8_t changes_due; /* a qapla_changes_due: settings that have been acknowledged, and are not yet in force */
    uint16_t battery_mv;
    uint8_t learner[QAPLA_LEARNER_JOURNAL_MAX_BYTES];
    qapla_outbox outbox;
    qapla_ledger ledger;
    qapla_lorawan_journal lorawan;
    uint8_t failed_uplinks; /* in a row, that the LoRaWAN stack could not send */
    uint8_t under_test;     /* the next start is a self-test's, and a computer waits for it */
    uint8_t spectra_wanted, spectra_serial;
    uint32_t spectra_airtime_ms; /* spent of their share, which is whole again a day after the last piece */
    uint64_t spectra_renewed_at_ms;
} qapla_journal;

#endif
