/* The downlink: a person's answer, or a setting. docs/wire.md has the layout. */
#ifndef QAPLA_WIRE_COMMAND_H
#define QAPLA_WIRE_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { QAPLA_COMMAND_MAX_BYTES = 6, QAPLA_INTERVAL_MIN_S = 60, QAPLA_INTERVAL_MAX_S = 86400 };

typedef enum {
    QAPLA_ACTION_ACCEPT_NORMAL = 1,
    QAPLA_ACTION_LEARN_AGAIN,
    QAPLA_ACTION_SET_REFILL_POINT,
    QAPLA_ACTION_SET_INTERVAL,
    QAPLA_ACTION_SEND_SPECTRUM,
    QAPLA_ACTION_CHANGE_SETTINGS,
} qapla_action;

typedef struct {
    uint8_t id; /* 1 to 15; the id that the node carried out last marks a repeat */
    qapla_action action;
    int8_t episode;                          /* the alarm that "accept normal" answers, or -1 for whichever stands */
    float refill_point;                      /* NAN hands the choice back to the node */
    uint32_t interval_s;                     /* between readings */
    uint32_t spectra_serial, missing_blocks; /* one bit for each block to send again, or 0 for a new spectrum */
    uint32_t settings_piece;                 /* node/settings_radio.h reads it */
} qapla_command;

/* The id of a command of a known version, whether or not the rest makes sense; otherwise 0. */
uint8_t qapla_command_id(const uint8_t *frame, size_t length_bytes);

/* False for anything but one whole, valid command of a known version. */
bool qapla_command_decode(const uint8_t *frame, size_t length_bytes, qapla_command *command);

#endif
