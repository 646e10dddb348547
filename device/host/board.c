#include "host/board.h"

#include "node/sensors.h"

#include <string.h>

static uint64_t clock_ms(void *context) {
    return ((const qapla_host *)context)->clock_ms;
}

static void delay_ms(void *context, uint32_t duration_ms) {
    (void)context, (void)duration_ms;
}

static void feed_watchdog(void *context) {
    ((qapla_host *)context)->watchdog_feeds++;
}

static uint32_t next_random(void *context) {
    return qapla_random_next(&((qapla_host *)context)->random);
}

static uint32_t button_press_ms(void *context) {
    qapla_host *host = context;
    uint32_t press_ms = host->button_press_ms;
    host->button_press_ms = 0;
    return press_ms;
}

static void set_led(void *context, bool lit) {
    ((qapla_host *)context)->blinks += lit;
}

static qapla_reading_status next_status(qapla_host *host) {
    if (!host->corrupt_readings)
        return host->sensor_status;
    host->corrupt_readings--;
    return QAPLA_READING_CORRUPT;
}

static qapla_reading_status capture_part(qapla_host *host, uint32_t divisor, qapla_burst *burst) {
    if (host->feel)
        host->feel(divisor);
    *burst = host->burst;
    return next_status(host);
}

static qapla_reading_status capture_burst(void *context, const qapla_sensor_settings *settings, qapla_burst *burst) {
    return capture_part(context, settings->brief_burst ? QAPLA_BRIEF_BURST_DIVISOR : 1, burst);
}

static qapla_reading_status glance(void *context, const qapla_sensor_settings *settings, qapla_burst *burst) {
    (void)settings;
    qapla_host *host = context;
    return host->feel ? capture_part(host, QAPLA_GLANCE_DIVISOR, burst) : QAPLA_READING_NO_ANSWER;
}

static qapla_reading_status read_probe(void *context, const qapla_sensor_settings *settings,
                                       qapla_probe_reading *reading) {
    (void)settings;
    *reading = ((const qapla_host *)context)->probe;
    return next_status(context);
}

static uint16_t battery_mv(void *context) {
    return ((const qapla_host *)context)->battery_mv;
}

static bool on_usb(void *context) {
    return ((const qapla_host *)context)->on_usb;
}

static size_t read_nothing(void *context, uint8_t *bytes, size_t capacity) {
    (void)context, (void)bytes, (void)capacity;
    return 0;
}

static void write_nowhere(void *context, const char *text, size_t length) {
    (void)context, (void)text, (void)length;
}

void qapla_host_connect(qapla_host *host, uint32_t seed) {
    qapla_random_seed(&host->random, seed);
    host->flash.powered = host->air.powered = &host->powered;
    host->air.rate = (qapla_lorawan_rate){.spreading_factor = 9, .bandwidth_khz = 125, .transmissions = 1};
    host->port = (qapla_port){
        .board = {.context = host,
                  .name = "pc",
                  .psram_bytes = (uint32_t)host->memory_bytes,
                  .flash_chip_bytes = host->flash.size_bytes,
                  .clock_ms = clock_ms,
                  .delay_ms = delay_ms,
                  .feed_watchdog = feed_watchdog,
                  .random = next_random,
                  .button_press_ms = button_press_ms,
                  .set_led = set_led},
        .flash = qapla_flash_chip_port(&host->flash),
        .compute = {.context = host, .breathe = feed_watchdog},
        .serial = {host, on_usb, read_nothing, write_nowhere},
        .sensors = {host, capture_burst, read_probe, battery_mv, glance},
        .lora = qapla_air_lora(&host->air),
        .lorawan = qapla_air_lorawan(&host->air),
        .retained = host->retained,
    };
}

qapla_node *qapla_host_boot(qapla_host *host, qapla_boot_cause cause) {
    memset(host->memory, 0xA5, host->memory_bytes);
    if (cause != QAPLA_BOOT_DEEP_SLEEP)
        memset(host->retained, 0xA5, sizeof host->retained);
    host->air.joined = false;
    host->powered = true;
    host->port.board.boot_cause = cause;
    return qapla_node_start(&host->port, host->memory, host->memory_bytes);
}
