/* The USB console. A command is one line; its reply is lines of `name=value`, then `OK` or `ERROR reason`. */
#include <string.h>

#include "node/node_internal.h"

enum { CONSOLE_VERSION = 1, PROBLEM_MAX_CHARS = 120 };
enum { AWAKE_AFTER_INPUT_MS = 30 * QAPLA_SECOND_MS };

/* Returns NULL for success, or the reason. `problem` is there to build one in. */
typedef const char *(*console_command)(qapla_node *node, char *arguments, qapla_string *problem);

static const char *const SENSOR_STATUSES[] = {[QAPLA_READING_OK] = "ok",
                                              [QAPLA_READING_NO_ANSWER] = "no_answer",
                                              [QAPLA_READING_WRONG_SENSOR] = "wrong_sensor",
                                              [QAPLA_READING_CORRUPT] = "corrupt"};
static const char NO_SENSOR_ROLE[] = "this needs the role vibration or soil";

/* Lets a client find where its own replies begin, and drops what an earlier client left half set. */
static const char *hello(qapla_node *node, char *token, qapla_string *problem) {
    (void)problem;
    node->console.draft = node->stored_settings;
    qapla_console_print_text(node, "hello", token);
    qapla_console_print_number(node, "console_version", CONSOLE_VERSION);
    return NULL;
}

static const char *info(qapla_node *node, char *arguments, qapla_string *version) {
    static const char *const CHECKPOINTS[] = {[QAPLA_CHECKPOINT_NONE] = "none",
                                              [QAPLA_CHECKPOINT_NEWEST] = "newest",
                                              [QAPLA_CHECKPOINT_PREVIOUS] = "previous",
                                              [QAPLA_CHECKPOINT_DAMAGED] = "damaged",
                                              [QAPLA_CHECKPOINT_FOREIGN] = "foreign"};
    const qapla_board *board = &node->port->board;
    const qapla_journal *journal = &node->journal;
    (void)arguments;
    for (int part = 0; part < 3; part++) {
        qapla_string_add(version, part ? "." : "");
        qapla_string_add_unsigned(version, board->firmware_version[part]);
    }
    qapla_console_print_text(node, "board", board->name);
    qapla_console_print_text(node, "firmware", version->chars);
    qapla_console_print_number(node, "psram_bytes", board->psram_bytes);
    qapla_console_print_number(node, "flash_bytes", board->flash_chip_bytes);
    qapla_console_print_number(node, "battery_mv", node->port->sensors.battery_mv(node->port->sensors.context));
    qapla_console_print_number(node, "restarts", journal->restarts);
    qapla_console_print_number(node, "airtime_ms",
                               qapla_ledger_usage(&journal->ledger, qapla_now_ms(node)).airtime_in_day_ms);
    qapla_console_print_text(node, "started", node->role && journal->started ? "yes" : "no");
    qapla_console_print_text(node, "checkpoint", CHECKPOINTS[node->checkpoint_status]);
    return NULL;
}

static const char *show(qapla_node *node, char *arguments, qapla_string *line) {
    bool resolved = strcmp(arguments, "resolved") == 0;
    for (size_t index = 0; qapla_settings_name(index); index++) {
        *line = qapla_string_in(line->chars, line->capacity);
        qapla_settings_show(resolved ? &node->settings : &node->stored_settings, index, false, line);
        qapla_console_print(node, line->chars);
    }
    return NULL;
}

static const char *set(qapla_node *node, char *name, qapla_string *problem) {
    const char *value = qapla_split(name, '=');
    return qapla_settings_set(&node->console.draft, name, value, problem) ? NULL : problem->chars;
}

static const char *save(qapla_node *node, char *arguments, qapla_string *problem) {
    (void)arguments, (void)problem;
    return qapla_node_provision(node, &node->console.draft);
}

static const char *test(qapla_node *node, char *arguments, qapla_string *problem) {
    (void)problem;
    if (!node->role)
        return NO_SENSOR_ROLE;
    qapla_reading_status sensor = qapla_button_test_sensor(node, strcmp(arguments, "start") == 0);
    /* The USB link is the port that this command came by, and the gateway cannot have it open meanwhile. */
    bool link_works = qapla_reports_over_usb(node) || qapla_button_test_link(node);
    qapla_console_print_text(node, "sensor", SENSOR_STATUSES[sensor]);
    qapla_console_print_text(node, "link", link_works ? "ok" : "no_answer");
    return NULL;
}

/* Numbers go as the bytes of little-endian floats, so that a replay sees exactly what the node would. */
static const char *capture(qapla_node *node, char *arguments, qapla_string *problem) {
    (void)arguments, (void)problem;
    if (node->settings.role != QAPLA_ROLE_VIBRATION)
        return "this needs the role vibration";
    qapla_burst burst;
    qapla_reading_status status = qapla_capture_burst(&node->port->sensors, &node->settings.sensor, &burst);
    qapla_console_print_text(node, "sensor", SENSOR_STATUSES[status]);
    qapla_console_print_number(node, "count", (uint32_t)burst.count);
    qapla_console_print_bytes(node, "rate_hz", &burst.rate_hz, sizeof burst.rate_hz);
    qapla_console_print_bytes(node, "range_g", &burst.range_g, sizeof burst.range_g);
    qapla_console_print_bytes(node, "samples_g", burst.samples_g, burst.count * sizeof *burst.samples_g);
    if (burst.axes > 1)
        qapla_console_print_bytes(node, "other_axes_g", burst.samples_g + burst.count,
                                  (burst.axes - 1) * burst.count * sizeof *burst.samples_g);
    return NULL;
}

static const char *checkpoint(qapla_node *node, char *arguments, qapla_string *problem) {
    (void)arguments, (void)problem;
    return qapla_node_save(node) ? NULL : "the flash could not be written";
}

static const char *text(qapla_node *node, char *arguments, qapla_string *problem) {
    (void)problem;
    return qapla_klingon_obey(node, arguments);
}

static const char *check(qapla_node *node, char *arguments, qapla_string *problem) {
    (void)problem;
    return qapla_selftest_obey(node, arguments);
}

static const char *watch(qapla_node *node, char *arguments, qapla_string *problem) {
    (void)problem;
    return qapla_watch_obey(node, arguments);
}

static const struct {
    const char *name;
    console_command run;
} COMMANDS[] = {
    {"hello", hello}, {"info", info},       {"show", show},   {"set", set},
    {"save", save},   {"capture", capture}, {"test", test},   {"checkpoint", checkpoint},
    {"text", text},   {"check", check},     {"watch", watch},
};

static const char *run_command(qapla_node *node, char *line, qapla_string *problem) {
    char *arguments = qapla_split(line, ' ');
    qapla_string_add(problem, "the commands are");
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        if (strcmp(line, COMMANDS[i].name) == 0) {
            *problem = qapla_string_in(problem->chars, problem->capacity);
            if (COMMANDS[i].run != watch)
                qapla_watch_end(node); /* the others may need its memory */
            return COMMANDS[i].run(node, arguments, problem);
        }
        qapla_string_add(problem, " ");
        qapla_string_add(problem, COMMANDS[i].name);
    }
    return problem->chars;
}

static void reply_to_line(qapla_node *node) {
    qapla_console *console = &node->console;
    char chars[PROBLEM_MAX_CHARS + 1];
    qapla_string scratch = qapla_string_in(chars, sizeof chars);
    console->line[console->length] = '\0';
    bool serves_gateway = node->settings.role == QAPLA_ROLE_RECEIVER || qapla_reports_over_usb(node);
    if (!console->overlong && serves_gateway && strncmp(console->line, "AT", 2) == 0) {
        qapla_console_print(node, qapla_receiver_obey(node, console->line));
        return;
    }
    const char *problem = console->overlong ? "the line is too long" : run_command(node, console->line, &scratch);
    qapla_console_write(node, problem ? "ERROR " : "OK");
    qapla_console_print(node, problem ? problem : "");
}

static void take_byte(qapla_node *node, char byte) {
    qapla_console *console = &node->console;
    if (qapla_is_line_end(byte)) {
        if (console->length)
            reply_to_line(node);
        console->length = 0;
        console->overlong = false;
    } else if (console->length < QAPLA_LINE_MAX_CHARS) {
        console->line[console->length++] = byte;
    } else {
        console->overlong = true;
    }
}

static size_t read_input(qapla_node *node, uint8_t *bytes, size_t capacity) {
    qapla_backlog *backlog = &node->backlog;
    if (!backlog->length)
        return node->port->serial.read(node->port->serial.context, bytes, capacity);
    size_t count = backlog->length < capacity ? backlog->length : capacity;
    memcpy(bytes, backlog->chars, count);
    backlog->length -= count;
    memmove(backlog->chars, &backlog->chars[count], backlog->length);
    return count;
}

void qapla_console_serve(qapla_node *node) {
    /* Bounded, so that a flood of input delays no reading. */
    enum { MAX_CHUNKS = 256 };
    uint8_t bytes[64];
    size_t count;
    for (int chunk = 0; chunk < MAX_CHUNKS && (count = read_input(node, bytes, sizeof bytes)); chunk++) {
        qapla_presence_expect(node, AWAKE_AFTER_INPUT_MS);
        for (size_t i = 0; i < count; i++)
            take_byte(node, (char)bytes[i]);
        qapla_presence_expect(node, AWAKE_AFTER_INPUT_MS); /* a command can take minutes */
    }
}
