#include "node/settings_internal.h"

#include <string.h>

#include "wire/command.h"

static const char *const ROLES[] = {"none", "vibration", "soil", "klingon", "receiver", NULL};
static const char *const LINKS[] = {"lorawan", "plain", "usb", NULL};
static const char *const REGIONS[] = {"EU868", "US915", "AU915", "AS923", "none", NULL};
static const char *const SLEEP_MODES[] = {"auto", "light", "deep", NULL};
static const char *const SENSORS[] = {"auto", "iis3dwb", "adxl345", "capacitive", "modbus", "analog", NULL};
static const char *const AXES[] = {"x", "y", "z", NULL};
static const char *const MACHINES[] = {"auto", "pump", "fan", "motor", "other", NULL};
static const char *const MOUNTINGS[] = {"rigid", "flexible", NULL};
static const char *const UNITS[] = {"raw", "vwc", "percent", "kpa", NULL};
static const char *const NO_YES[] = {"no", "yes", NULL};

#define AT(member) .offset = offsetof(qapla_settings, member)
#define RANGE(from, to) .kind = NUMBER, .lowest = from, .highest = to
#define ONE_OF(names) .kind = CHOICE, .choices = names
#define LIST(between, needed, from, to)                                                                                \
    .kind = DECIMALS, .separators = between, .fewest = needed, .least = from, .most = to
#define BY_RADIO(code, role) .radio_code = code, .radio_role = QAPLA_ROLE_##role
#define RESCALES .rescales = true

static const qapla_field FIELDS[] = {
    {"role", AT(role), ONE_OF(ROLES)},
    {"name", AT(name), .kind = TEXT, .highest = QAPLA_NAME_MAX_BYTES},
    {"link", AT(link), ONE_OF(LINKS)},
    {"region", AT(region), ONE_OF(REGIONS), .initial = QAPLA_REGION_UNSET},
    {"sub_band", AT(sub_band), RANGE(1, 8), .word = "auto"},
    {"dev_eui", AT(dev_eui), .kind = HEX, .highest = QAPLA_EUI_BYTES},
    {"join_eui", AT(join_eui), .kind = HEX, .highest = QAPLA_EUI_BYTES},
    {"node_id", AT(node_id), .kind = HEX, .highest = QAPLA_NODE_ID_BYTES},
    {"key", AT(key), .kind = KEY, .highest = QAPLA_KEY_BYTES},
    {"frequency_hz", AT(channel.frequency_hz), RANGE(863000000, 928000000), .word = "auto"},
    {"spreading_factor", AT(channel.spreading_factor), RANGE(7, 12), .word = "auto"},
    {"bandwidth_khz", AT(channel.bandwidth_khz), RANGE(125, 500), .word = "auto"},
    {"power_dbm", AT(channel.power_dbm), RANGE(2, 22), .word = "auto"},
    {"interval_s", AT(interval_s), RANGE(QAPLA_INTERVAL_MIN_S, QAPLA_INTERVAL_MAX_S), .word = "auto",
     BY_RADIO(1, NONE)},
    {"report_interval_s", AT(report_interval_s), RANGE(60, 86400), .initial = 3600, BY_RADIO(2, NONE)},
    {"checkpoint_interval_s", AT(checkpoint_interval_s), RANGE(600, 86400), .initial = 7200, BY_RADIO(3, NONE)},
    {"airtime_s_per_day", AT(airtime_s_per_day), RANGE(10, 3600), .initial = 30},
    {"downlinks_per_day", AT(downlinks_per_day), RANGE(5, 250), .initial = 10},
    {"sleep", AT(sleep), ONE_OF(SLEEP_MODES)},
    {"battery_low_mv", AT(battery_low_mv), RANGE(2800, 4200), .initial = 3500, .word = "none"},
    {"seed", AT(seed), RANGE(0, UINT32_MAX)},
    {"learn_bursts", AT(learn_bursts), RANGE(1, UINT32_MAX), .word = "auto"},
    {"sensor", AT(sensor.model), ONE_OF(SENSORS)},
    {"axis", AT(sensor.axis), ONE_OF(AXES), .initial = 2},
    {"range_g", AT(sensor.range_g), RANGE(2, 16), .initial = 16},
    {"warm_up_ms", AT(sensor.warm_up_ms), RANGE(1, 30000), .word = "auto", BY_RADIO(14, SOIL)},
    {"modbus_baud", AT(sensor.modbus_baud), RANGE(1200, 115200), .initial = 9600},
    {"modbus_address", AT(sensor.modbus_address), RANGE(1, 247), .initial = 1},
    {"modbus_function", AT(sensor.modbus_function), RANGE(3, 4), .initial = 3},
    {"moisture_register", AT(sensor.moisture_register), RANGE(0, QAPLA_NO_REGISTER - 1), BY_RADIO(15, SOIL), RESCALES},
    {"moisture_divisor", AT(sensor.moisture_divisor), RANGE(1, 10000), .initial = 10, BY_RADIO(16, SOIL), RESCALES},
    {"temperature_register", AT(sensor.temperature_register), RANGE(0, QAPLA_NO_REGISTER - 1), .initial = 1,
     .word = "none", .word_value = QAPLA_NO_REGISTER, BY_RADIO(18, SOIL)},
    {"temperature_divisor", AT(sensor.temperature_divisor), RANGE(1, 10000), .initial = 10, BY_RADIO(19, SOIL)},
    {"temperature_signed", AT(sensor.temperature_signed), ONE_OF(NO_YES), .initial = 1, BY_RADIO(20, SOIL)},
    {"moisture_signed", AT(sensor.moisture_signed), ONE_OF(NO_YES), BY_RADIO(17, SOIL), RESCALES},
    {"unit", AT(sensor.unit), ONE_OF(UNITS), BY_RADIO(9, SOIL), RESCALES},
    {"calibration", AT(sensor.calibration), LIST(":/:", 4, -65504, 65504), .word = "none",
     .form = "two readings with their true values, such as 900:0.05/2100:0.42", BY_RADIO(10, SOIL), RESCALES},
    {"field_capacity", AT(sensor.field_capacity), LIST("", 1, 0.01f, 65504), .word = "auto",
     .form = "what the probe reads a day after a good watering, such as 0.28", BY_RADIO(21, SOIL)},
    {"depths_cm", AT(sensor.depths_cm), LIST("//", 1, 1, 255), .word = "none",
     .form = "up to three depths from 1 to 255, such as 15/30/60", BY_RADIO(11, SOIL)},
    {"deeper_addresses", AT(sensor.deeper_addresses), LIST("/", 1, 1, 247), .word = "auto", .is_whole = true,
     .form = "one or two addresses from 1 to 247, such as 2/3", BY_RADIO(12, SOIL)},
    {"deeper_registers", AT(sensor.deeper_registers), LIST("/", 1, 1, QAPLA_NO_REGISTER - 1), .word = "auto",
     .is_whole = true, .form = "one or two registers from 1 to 65534, such as 2/4", BY_RADIO(13, SOIL)},
    {"rpm", AT(nameplate.min_rpm), LIST("-", 1, 60, 60000), .word = "auto",
     .form = "a speed or a range from 60 to 60000, such as 1450 or 900-1500", BY_RADIO(4, VIBRATION)},
    {"power_kw", AT(nameplate.power_kw), LIST("", 1, 0.01f, 50000), .word = "auto",
     .form = "a number from 0.01 to 50000", BY_RADIO(5, VIBRATION)},
    {"mounting", AT(nameplate.mounting), ONE_OF(MOUNTINGS), BY_RADIO(6, VIBRATION)},
    {"zone_limits", AT(nameplate.zone_limits_mm_s), LIST("//", 3, 0.1f, 100), .word = "auto",
     .form = "three velocities from 0.1 to 100 mm/s, such as 1.4/2.8/4.5", BY_RADIO(7, VIBRATION)},
    {"machine", AT(nameplate.machine), ONE_OF(MACHINES), BY_RADIO(8, VIBRATION)},
};

_Static_assert(sizeof(qapla_vibration_machine) == sizeof(uint32_t), "a choice is stored as 32 bits");
_Static_assert(sizeof(qapla_vibration_mounting) == sizeof(uint32_t), "a choice is stored as 32 bits");
_Static_assert(offsetof(qapla_nameplate, max_rpm) == offsetof(qapla_nameplate, min_rpm) + sizeof(float),
               "rpm is a list");

enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

void qapla_settings_init(qapla_settings *settings) {
    memset(settings, 0, sizeof *settings);
    for (const qapla_field *next = FIELDS; next < FIELDS + FIELD_COUNT; next++)
        if (next->initial)
            memcpy((char *)settings + next->offset, &next->initial, sizeof next->initial);
}

const char *qapla_settings_name(size_t index) {
    return index < FIELD_COUNT ? FIELDS[index].name : NULL;
}

const qapla_field *qapla_settings_field(size_t index) {
    return index < FIELD_COUNT ? &FIELDS[index] : NULL;
}

static char lower_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

static bool same_word(const char *one, const char *other) {
    for (; lower_case(*one) == lower_case(*other); one++, other++)
        if (!*one)
            return true;
    return false;
}

static bool parse_number(const qapla_field *wanted, const char *value, uint32_t *stored) {
    uint32_t number = wanted->word_value;
    if (!(wanted->word && same_word(value, wanted->word)) &&
        !(qapla_parse_unsigned(value, &number) && number >= wanted->lowest && number <= wanted->highest))
        return false;
    *stored = number;
    return true;
}

static bool parse_choice(const qapla_field *wanted, const char *value, uint32_t *stored) {
    for (uint32_t choice = 0; wanted->choices[choice]; choice++)
        if (same_word(value, wanted->choices[choice])) {
            *stored = choice;
            return true;
        }
    return false;
}

static bool parse_text(const qapla_field *wanted, const char *value, char *stored) {
    size_t length = strlen(value);
    for (size_t i = 0; i < length; i++)
        if (i == wanted->highest || (unsigned char)value[i] < ' ' || value[i] == 0x7F)
            return false;
    memset(stored, 0, wanted->highest + 1);
    memcpy(stored, value, length);
    return true;
}

static bool parse_decimals(const qapla_field *wanted, const char *value, float *stored) {
    float numbers[4] = {0};
    size_t room = strlen(wanted->separators) + 1;
    if (!same_word(value, wanted->word))
        for (size_t count = 0;; count++) {
            value = qapla_parse_decimal(value, &numbers[count]);
            if (!value || numbers[count] < wanted->least || numbers[count] > wanted->most)
                return false;
            if (wanted->is_whole)
                numbers[count] = (float)(uint32_t)numbers[count];
            if (!*value && count + 1 >= wanted->fewest)
                break;
            if (*value++ != wanted->separators[count])
                return false;
        }
    memcpy(stored, numbers, room * sizeof *numbers);
    return true;
}

static bool parse(const qapla_field *wanted, const char *value, void *stored) {
    switch (wanted->kind) {
    case NUMBER:
        return parse_number(wanted, value, stored);
    case CHOICE:
        return parse_choice(wanted, value, stored);
    case TEXT:
        return parse_text(wanted, value, stored);
    case DECIMALS:
        return parse_decimals(wanted, value, stored);
    default:
        return qapla_parse_hex(value, stored, wanted->highest);
    }
}

static void explain(const qapla_field *wanted, qapla_string *problem) {
    qapla_string_add(problem, wanted->name);
    qapla_string_add(problem, " must be ");
    switch (wanted->kind) {
    case NUMBER:
        qapla_string_add(problem, wanted->word ? wanted->word : "");
        qapla_string_add(problem, wanted->word ? " or a whole number from " : "a whole number from ");
        qapla_string_add_unsigned(problem, wanted->lowest);
        qapla_string_add(problem, " to ");
        qapla_string_add_unsigned(problem, wanted->highest);
        break;
    case CHOICE:
        for (const char *const *choice = wanted->choices; *choice; choice++) {
            qapla_string_add(problem, *choice);
            qapla_string_add(problem, !choice[1] ? "" : choice[2] ? ", " : " or ");
        }
        break;
    case TEXT:
        qapla_string_add(problem, "one line of at most ");
        qapla_string_add_unsigned(problem, wanted->highest);
        qapla_string_add(problem, " bytes");
        break;
    case DECIMALS:
        qapla_string_add(problem, wanted->word);
        qapla_string_add(problem, " or ");
        qapla_string_add(problem, wanted->form);
        break;
    default:
        qapla_string_add_unsigned(problem, 2 * wanted->highest);
        qapla_string_add(problem, " hexadecimal digits");
    }
}

bool qapla_settings_set(qapla_settings *settings, const char *name, const char *value, qapla_string *problem) {
    for (const qapla_field *next = FIELDS; next < FIELDS + FIELD_COUNT; next++)
        if (same_word(name, next->name)) {
            bool parsed = parse(next, value, (char *)settings + next->offset);
            if (!parsed)
                explain(next, problem);
            return parsed;
        }
    qapla_string_add(problem, "there is no such setting");
    return false;
}

bool qapla_settings_has_key(const qapla_settings *settings) {
    static const uint8_t UNSET[QAPLA_KEY_BYTES];
    return memcmp(settings->key, UNSET, sizeof UNSET) != 0;
}

static void show_decimals(const qapla_field *shown, const float *numbers, qapla_string *line) {
    size_t count = strlen(shown->separators) + 1;
    while (count && numbers[count - 1] == 0)
        count--;
    qapla_string_add(line, count ? "" : shown->word);
    for (size_t i = 0; count && (i < count || i < shown->fewest); i++) {
        qapla_string_add(line, (char[]){i ? shown->separators[i - 1] : '\0', '\0'});
        qapla_string_add_decimal(line, numbers[i]);
    }
}

void qapla_settings_show(const qapla_settings *settings, size_t index, bool reveal_key, qapla_string *line) {
    const qapla_field *shown = &FIELDS[index];
    const void *stored = (const char *)settings + shown->offset;
    qapla_string_add(line, shown->name);
    qapla_string_add(line, "=");
    if (shown->kind == KEY && !reveal_key)
        qapla_string_add(line, qapla_settings_has_key(settings) ? "set" : "unset");
    else if (shown->kind == KEY || shown->kind == HEX)
        qapla_string_add_hex(line, stored, shown->highest);
    else if (shown->kind == TEXT)
        qapla_string_add(line, stored);
    else if (shown->kind == DECIMALS)
        show_decimals(shown, stored, line);
    else if (shown->kind == CHOICE)
        qapla_string_add(line, shown->choices[*(const uint32_t *)stored]);
    else if (shown->word && *(const uint32_t *)stored == shown->word_value)
        qapla_string_add(line, shown->word);
    else
        qapla_string_add_unsigned(line, *(const uint32_t *)stored);
}

void qapla_settings_dump(const qapla_settings *settings, qapla_string *lines) {
    for (size_t index = 0; index < FIELD_COUNT; index++) {
        qapla_settings_show(settings, index, true, lines);
        qapla_string_add(lines, "\n");
    }
}

void qapla_settings_load(qapla_settings *settings, char *lines) {
    char nowhere;
    qapla_string ignored = qapla_string_in(&nowhere, 1);
    qapla_settings_init(settings);
    while (*lines) {
        char *name = lines;
        lines = qapla_split(lines, '\n');
        const char *value = qapla_split(name, '=');
        qapla_settings_set(settings, name, value, &ignored);
    }
}
