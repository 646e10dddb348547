/* A whole node on the PC port, whose radio is always answered. nodes.py drives it. */
#include "host/board.h"
#include "node/sensors.h"

#include <math.h>
#include <string.h>

#include "node/control.h"

enum { FLASH_BYTES = 3 << 20 };

static qapla_host host;
static qapla_node *node;
uint8_t flash[FLASH_BYTES];
static uint32_t erase_counts[FLASH_BYTES / QAPLA_FLASH_SECTOR_BYTES];
uint32_t uplinks;

static bool transmit(void *context, const qapla_transmission *transmission, qapla_packet *reply) {
    (void)context, (void)reply;
    uplinks += !transmission->is_join;
    return true;
}

/* NULL, or why the settings were refused. */
const char *board_start(const qapla_settings *settings, void *memory, size_t memory_bytes,
                        const qapla_compute *compute) {
    memset(flash, 0xFF, sizeof flash);
    host = (qapla_host){
        .flash = {.bytes = flash, .erase_counts = erase_counts, .size_bytes = sizeof flash},
        .air = {.transmit = transmit},
        .memory = memory,
        .memory_bytes = memory_bytes,
        .on_usb = true,
    };
    qapla_host_connect(&host, 0);
    host.port.compute = *compute;
    node = qapla_host_boot(&host, QAPLA_BOOT_POWER_ON);
    const char *problem = qapla_node_provision(node, settings);
    qapla_node_start_commissioning(node);
    return problem;
}

static void take_reading(uint32_t time_s) {
    host.clock_ms = (uint64_t)time_s * 1000;
    qapla_node_read(node);
    qapla_node_serve(node);
    qapla_node_rest(node);
}

const qapla_vibration_result *board_read_burst(uint32_t time_s, const float *samples_g, size_t count, uint32_t axes,
                                               float rate_hz) {
    host.burst = (qapla_burst){samples_g, count, rate_hz, 0.0f, axes};
    take_reading(time_s);
    return qapla_node_vibration_result(node);
}

const qapla_soil_result *board_read_soil(uint32_t time_s, float moisture, float temperature_c) {
    host.probe = (qapla_probe_reading){moisture, temperature_c};
    take_reading(time_s);
    return qapla_node_soil_result(node);
}

/* The firmware's main loop on a battery, in steps. A brief burst is the start of the full one, along its first axis. */
static size_t brief_count;

static qapla_reading_status capture_burst(void *context, const qapla_sensor_settings *settings, qapla_burst *burst) {
    (void)context;
    *burst = host.burst;
    if (settings->brief_burst)
        *burst = (qapla_burst){burst->samples_g, brief_count, burst->rate_hz, 0.0f, 1};
    return QAPLA_READING_OK;
}

static qapla_reading_status glance(void *context, const qapla_sensor_settings *settings, qapla_burst *burst) {
    (void)context, (void)settings;
    *burst = (qapla_burst){host.burst.samples_g, host.burst.count / QAPLA_GLANCE_DIVISOR, host.burst.rate_hz, 0.0f, 1};
    return QAPLA_READING_OK;
}

void board_set_burst(const float *samples_g, size_t count, size_t brief, float rate_hz) {
    host.burst = (qapla_burst){samples_g, count, rate_hz, 0.0f, QAPLA_AXES};
    brief_count = brief;
}

void board_set_probe(float moisture, float temperature_c) {
    host.probe = (qapla_probe_reading){moisture, temperature_c, {NAN, NAN}};
}

void board_boot(qapla_boot_cause cause) {
    host.on_usb = false;
    host.port.sensors.capture_burst = capture_burst;
    host.port.sensors.glance = glance;
    host.port.board.boot_cause = cause;
    node = qapla_node_start(&host.port, host.memory, host.memory_bytes);
}

bool board_reading_is_due(void) {
    return qapla_node_reading_due_in_ms(node) == 0;
}

/* The time of the sleep passes at once. */
const qapla_sleep *board_run(void) {
    static qapla_sleep sleep;
    sleep = qapla_node_run(node);
    host.clock_ms += sleep.duration_ms;
    return &sleep;
}
