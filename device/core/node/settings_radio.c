/* A value travels as the text that provisioning takes, in four bits a character, so the same parser judges both. */
#include "node/settings_radio.h"

#include <string.h>

#include "node/settings_internal.h"
#include "wire/report.h"

static const char SYMBOLS[] = "0123456789.-/:";
enum { WORD = 14, END = 15 };
enum { SYMBOLS_A_PIECE = 7, MAX_SYMBOLS = SYMBOLS_A_PIECE * QAPLA_CHANGES_MAX_PIECES };
enum { NUMBER_SHIFT = 28, LAST_SHIFT = 31, LINE_CHARS = 96 };

static uint32_t shift_of(size_t position) {
    return 4 * (uint32_t)(SYMBOLS_A_PIECE - 1 - position % SYMBOLS_A_PIECE);
}

static uint32_t symbol_at(const qapla_changes *changes, size_t position) {
    size_t number = position / SYMBOLS_A_PIECE;
    return number < changes->count ? changes->pieces[number] >> shift_of(position) & 15 : END;
}

/* A new piece is all END. Past the last piece, only the position moves. */
static void put_symbol(qapla_changes *changes, size_t *position, uint32_t symbol) {
    if (*position < MAX_SYMBOLS) {
        uint32_t number = (uint32_t)(*position / SYMBOLS_A_PIECE);
        if (number == changes->count)
            changes->pieces[changes->count++] = number << NUMBER_SHIFT | ((1u << NUMBER_SHIFT) - 1);
        changes->pieces[number] ^= (END ^ symbol) << shift_of(*position);
    }
    ++*position;
}

static const char *value_of(const qapla_settings *settings, size_t index, char chars[LINE_CHARS]) {
    qapla_string line = qapla_string_in(chars, LINE_CHARS);
    qapla_settings_show(settings, index, false, &line);
    return qapla_split(chars, '=');
}

bool qapla_changes_allow(size_t index, qapla_role role) {
    const qapla_field *field = qapla_settings_field(index);
    return field && field->radio_code && (!role || !field->radio_role || field->radio_role == role);
}

static void put_setting(qapla_changes *changes, size_t *position, const qapla_settings *settings, size_t index) {
    const qapla_field *field = qapla_settings_field(index);
    char chars[LINE_CHARS];
    const char *value = value_of(settings, index, chars);
    if (field->kind == CHOICE) {
        qapla_string place = qapla_string_in(chars, sizeof chars);
        qapla_string_add_unsigned(&place, *(const uint32_t *)((const char *)settings + field->offset));
        value = chars;
    }
    put_symbol(changes, position, field->radio_code >> 4);
    put_symbol(changes, position, field->radio_code & 15);
    if (field->word && strcmp(value, field->word) == 0)
        put_symbol(changes, position, WORD);
    else
        for (; *value; value++)
            put_symbol(changes, position, (uint32_t)(strchr(SYMBOLS, *value) - SYMBOLS));
}

bool qapla_changes_pack(qapla_changes *changes, const qapla_settings *settings, const size_t *indices, size_t count) {
    size_t position = 0;
    *changes = (qapla_changes){0};
    for (size_t i = 0; i < count; i++) {
        if (i)
            put_symbol(changes, &position, END);
        put_setting(changes, &position, settings, indices[i]);
    }
    if (changes->count)
        changes->pieces[changes->count - 1] |= 1u << LAST_SHIFT;
    return position <= MAX_SYMBOLS;
}

bool qapla_changes_add(qapla_changes *changes, uint32_t piece) {
    uint32_t number = (piece >> NUMBER_SHIFT) % QAPLA_CHANGES_MAX_PIECES;
    if (number > changes->count)
        return false;
    changes->pieces[number] = piece;
    changes->count = number + 1;
    return true;
}

bool qapla_changes_are_whole(const qapla_changes *changes) {
    return changes->count && changes->pieces[changes->count - 1] >> LAST_SHIFT;
}

static const qapla_field *field_with_code(uint32_t code, qapla_role role) {
    for (size_t index = 0; qapla_settings_field(index); index++)
        if (qapla_settings_field(index)->radio_code == code && qapla_changes_allow(index, role))
            return qapla_settings_field(index);
    return NULL;
}

/* NULL if there is none at that place. */
static const char *choice_at(const qapla_field *field, const char *place) {
    uint32_t left;
    if (!qapla_parse_unsigned(place, &left))
        return NULL;
    const char *const *choice = field->choices;
    while (*choice && left--)
        choice++;
    return *choice;
}

bool qapla_changes_apply(const qapla_changes *changes, qapla_settings *settings) {
    char nowhere;
    qapla_string ignored = qapla_string_in(&nowhere, 1);
    for (size_t position = 0; symbol_at(changes, position) != END; position++) {
        uint32_t code = symbol_at(changes, position) << 4 | symbol_at(changes, position + 1), symbol;
        const qapla_field *field = field_with_code(code, settings->role);
        if (!field)
            return false;
        char chars[LINE_CHARS];
        qapla_string text = qapla_string_in(chars, sizeof chars);
        for (position += 2; (symbol = symbol_at(changes, position)) != END; position++)
            qapla_string_add(&text, symbol != WORD ? (char[]){SYMBOLS[symbol], '\0'} : field->word ? field->word : "?");
        const char *value = field->kind == CHOICE ? choice_at(field, chars) : chars;
        if (!value || !qapla_settings_set(settings, field->name, value, &ignored))
            return false;
    }
    return true;
}

bool qapla_changes_may_rescale(size_t index) {
    return qapla_settings_field(index)->rescales;
}

bool qapla_changes_rescale(const qapla_settings *before, const qapla_settings *after) {
    char one[LINE_CHARS], other[LINE_CHARS];
    /* Naming a raw probe's unit changes none of its numbers, unless they turn into tensions. */
    bool only_names_unit = before->sensor.unit == QAPLA_UNIT_RAW && after->sensor.unit != QAPLA_UNIT_KPA;
    const qapla_field *field;
    for (size_t index = 0; (field = qapla_settings_field(index)); index++)
        if (field->rescales && !(only_names_unit && field->offset == offsetof(qapla_settings, sensor.unit)) &&
            strcmp(value_of(before, index, one), value_of(after, index, other)) != 0)
            return true;
    return false;
}
