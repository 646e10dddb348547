#include "wire/command.h"

#include <math.h>
#include <string.h>

#include "wire/bits.h"
#include "wire/numbers.h"
#include "wire/report.h"
#include "wire/spectra.h"

enum { BARE_BYTES = 2, LARGEST_ID = 15 };

uint8_t qapla_command_id(const uint8_t *frame, size_t length_bytes) {
    size_t position_bits = 0;
    if (length_bytes < BARE_BYTES || qapla_bits_get(frame, &position_bits, 3) != QAPLA_WIRE_VERSION) {
        return 0;
    }
    uint32_t id = qapla_bits_get(frame, &position_bits, 5);
    return id <= LARGEST_ID ? (uint8_t)id : 0;
}

bool qapla_command_decode(const uint8_t *frame, size_t length_bytes, qapla_command *command) {
    size_t position_bits = 8;
    bool has_value = length_bytes == QAPLA_COMMAND_MAX_BYTES;
    uint8_t id = qapla_command_id(frame, length_bytes);
    if (!id || (length_bytes != BARE_BYTES && !has_value)) {
        return false;
    }
    uint32_t action = qapla_bits_get(frame, &position_bits, 8);
    uint32_t value = has_value ? qapla_bits_get(frame, &position_bits, 32) : 0;
    *command = (qapla_command){.id = id, .action = (qapla_action)action, .episode = -1, .refill_point = NAN};
    switch (action) {
    case QAPLA_ACTION_ACCEPT_NORMAL:
        if (has_value) {
            command->episode = (int8_t)(value % QAPLA_EPISODE_MODULUS);
        }
        return value < QAPLA_EPISODE_MODULUS;
    case QAPLA_ACTION_LEARN_AGAIN:
        return !has_value;
    case QAPLA_ACTION_SET_REFILL_POINT:
        if (has_value) {
            memcpy(&command->refill_point, &value, sizeof value);
        }
        return !has_value || fabsf(command->refill_point) <= QAPLA_HALF_MAX; /* or no report could echo it */
    case QAPLA_ACTION_SET_INTERVAL:
        command->interval_s = value;
        return value >= QAPLA_INTERVAL_MIN_S && value <= QAPLA_INTERVAL_MAX_S;
    case QAPLA_ACTION_SEND_SPECTRUM:
        command->spectra_serial = value >> QAPLA_SPECTRA_MAX_BLOCKS;
        command->missing_blocks = value & ((1u << QAPLA_SPECTRA_MAX_BLOCKS) - 1);
        return !has_value || (command->missing_blocks && command->spectra_serial < QAPLA_SPECTRA_SERIALS);
    case QAPLA_ACTION_CHANGE_SETTINGS:
        command->settings_piece = value;
        return has_value;
    default:
        return false;
    }
}
