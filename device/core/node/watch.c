/* The console's `watch` command: a second vibration learner that reads every few seconds while a computer asks. It
 * lives in spare memory, no setting starts it, and nothing of it reaches the flash or the radio. */
#include <math.h>
#include <string.h>

#include "node/node_internal.h"

enum { READ_EVERY_MS = 2 * QAPLA_SECOND_MS, LEARN_READINGS = 90 };
enum { ABANDONED_AFTER_MS = 20 * QAPLA_SECOND_MS }; /* sooner than a node with a quiet console may sleep */

static const char *const STATES[] = {
    [QAPLA_VIBRATION_LEARNING] = "learning", [QAPLA_VIBRATION_NORMAL] = "normal",
    [QAPLA_VIBRATION_OFF] = "off",           [QAPLA_VIBRATION_WARNING] = "warning",
    [QAPLA_VIBRATION_ALARM] = "alarm",       [QAPLA_VIBRATION_SENSOR_FAULT] = "sensor_fault"};
static const char *const SENSOR_FAULTS[] = {
    [QAPLA_VIBRATION_SENSOR_OK] = "",           [QAPLA_VIBRATION_SENSOR_ABSENT] = "absent",
    [QAPLA_VIBRATION_SENSOR_STUCK] = "stuck",   [QAPLA_VIBRATION_SENSOR_CLIPPING] = "clipping",
    [QAPLA_VIBRATION_SENSOR_SILENT] = "silent", [QAPLA_VIBRATION_SENSOR_INVALID] = "invalid"};
static const char *const FINDINGS[] = {[QAPLA_VIBRATION_FINDING_NONE] = "",
                                       [QAPLA_VIBRATION_FINDING_BEARING] = "bearing",
                                       [QAPLA_VIBRATION_FINDING_IMBALANCE] = "imbalance",
                                       [QAPLA_VIBRATION_FINDING_MISALIGNMENT] = "misalignment",
                                       [QAPLA_VIBRATION_FINDING_LOOSENESS] = "looseness",
                                       [QAPLA_VIBRATION_FINDING_CAVITATION] = "cavitation",
                                       [QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE] = "unnamed_change",
                                       [QAPLA_VIBRATION_FINDING_NEW_OPERATING_POINT] = "new_operating_point"};

/* The node's own learner keeps its place. A Klingon model may fill the memory, and so waits in flash. */
static const char *claim_memory(qapla_node *node, size_t *offset) {
    *offset = node->role ? qapla_aligned_bytes(node->role->memory_bytes()) : 0;
    if (*offset + qapla_vibration_learner.memory_bytes() > node->role_bytes)
        return "this board has no memory for a second learner";
    if (node->klingon.text && !qapla_klingon_can_save(node))
        return "the flash cannot keep this board's Klingon model: collect it first";
    if (!qapla_klingon_save(node))
        return "the flash could not be written";
    node->klingon = (qapla_klingon){0};
    return NULL;
}

/* Under the console's draft, so that `set` can name a sensor that is never saved. */
static const char *start(qapla_node *node) {
    qapla_settings settings = node->console.draft;
    settings.role = QAPLA_ROLE_VIBRATION;
    settings.learn_bursts = LEARN_READINGS;
    settings = qapla_settings_resolved(&settings);
    if (settings.sensor.model != QAPLA_SENSOR_IIS3DWB && settings.sensor.model != QAPLA_SENSOR_ADXL345)
        return "the sensor must be iis3dwb or adxl345";
    if (qapla_vibration_learner.test_sensor(&node->port->sensors, &settings.sensor) != QAPLA_READING_OK)
        return "no such sensor answers: check its name and its wiring";
    size_t offset;
    const char *problem = qapla_nameplate_problem(&settings.nameplate);
    if (problem || (problem = claim_memory(node, &offset)))
        return problem;
    void *learner = qapla_vibration_learner.init((char *)node->role_memory + offset, node->role_bytes - offset,
                                                 &settings, &node->compute);
    const uint64_t now_ms = qapla_now_ms(node);
    node->watch = (qapla_watch){.learner = learner, .sensor = settings.sensor, .began_ms = now_ms, .read_ms = now_ms};
    return NULL;
}

static void print_float(const qapla_node *node, const char *name, float value) {
    qapla_console_print_bytes(node, name, &value, sizeof value);
}

static void print_result(const qapla_node *node, const qapla_vibration_result *result) {
    qapla_console_print_number(node, "time_s", (uint32_t)((qapla_now_ms(node) - node->watch.began_ms) / 1000));
    qapla_console_print_text(node, "state", STATES[result->state]);
    qapla_console_print_text(node, "finding", FINDINGS[result->finding]);
    qapla_console_print_text(node, "sensor_fault", SENSOR_FAULTS[result->sensor]);
    qapla_console_print_text(node, "running", result->running ? "yes" : "no");
    qapla_console_print_number(node, "steps", result->steps);
    print_float(node, "progress", result->progress);
    print_float(node, "score", result->has_score ? result->score : NAN);
    print_float(node, "model_error_db", result->model_error_db);
    print_float(node, "naive_error_db", result->naive_error_db);
    print_float(node, "velocity_mm_s", result->velocity_mm_s);
    print_float(node, "shaft_hz", result->shaft_hz);
}

static const char *read_next(qapla_node *node) {
    qapla_watch *watch = &node->watch;
    const qapla_board *board = &node->port->board;
    if (!watch->learner)
        return "no watch is running: one ends when the computer stops asking";
    const uint64_t since_ms = qapla_now_ms(node) - watch->read_ms;
    board->feed_watchdog(board->context);
    if (since_ms < READ_EVERY_MS)
        board->delay_ms(board->context, READ_EVERY_MS - (uint32_t)since_ms);

    qapla_sensors sensors = node->port->sensors;
    sensors.glance = NULL; /* glances save a battery, at the price of a later alarm */
    qapla_glances no_glances = {0};
    const uint64_t now_ms = qapla_now_ms(node);
    const qapla_reading_request request = {.sensors = &sensors,
                                           .settings = &watch->sensor,
                                           .elapsed_s = (float)(now_ms - watch->read_ms) / 1000,
                                           .effort = QAPLA_EFFORT_FULL,
                                           .glances = &no_glances};
    watch->read_ms = now_ms;
    qapla_vibration_learner.read(watch->learner, &request);
    print_result(node, qapla_vibration_learner.result(watch->learner));
    return NULL;
}

void qapla_watch_end(qapla_node *node) {
    if (!node->watch.learner)
        return;
    node->watch = (qapla_watch){0};
    qapla_klingon_resume(node);
}

const char *qapla_watch_obey(qapla_node *node, const char *command) {
    const char *problem = NULL;
    if (strcmp(command, "next") == 0) {
        problem = read_next(node);
    } else if (strcmp(command, "start") == 0) {
        qapla_watch_end(node);
        problem = start(node);
    } else {
        return "watch takes start or next";
    }
    node->watch.ends_ms = node->watch.learner ? qapla_now_ms(node) + ABANDONED_AFTER_MS : 0;
    return problem;
}

void qapla_watch_serve(qapla_node *node) {
    if (qapla_now_ms(node) >= node->watch.ends_ms)
        qapla_watch_end(node);
}
