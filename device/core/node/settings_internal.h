/* A row of the table of settings, for the files that turn a setting into text or into a downlink. */
#ifndef QAPLA_NODE_SETTINGS_INTERNAL_H
#define QAPLA_NODE_SETTINGS_INTERNAL_H

#include "node/settings.h"

typedef enum { NUMBER, CHOICE, HEX, KEY, TEXT, DECIMALS } field_kind;

typedef struct {
    const char *name;
    size_t offset;
    field_kind kind;
    uint32_t initial;
    uint32_t lowest, highest; /* of a number; `highest` is also the size in bytes of hex, a key or text */
    const char *word;         /* stands for `word_value` in a number */
    uint32_t word_value;
    const char *const *choices; /* sent by their place in the list, so add to the end only */
    const char *separators;     /* between decimals, which are stored as floats with 0 for those left out */
    uint32_t fewest;            /* decimals that must be given */
    float least, most;
    bool is_whole;      /* a fraction would mean nothing, and is not kept */
    const char *form;   /* what the decimals must be, in words */
    uint8_t radio_code; /* names it on the air, and never changes; 0 if it is not safe to change from afar */
    uint8_t radio_role; /* the one role that it means anything to, or QAPLA_ROLE_NONE for any */
    bool rescales;      /* readings from before and after a change cannot be compared */
} qapla_field;

/* For index 0, 1, ... and then NULL. */
const qapla_field *qapla_settings_field(size_t index);

#endif
