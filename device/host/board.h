/* The PC port: a board whose clock, sensors, button and power the caller sets. Its calls take no time. */
#ifndef QAPLA_HOST_BOARD_H
#define QAPLA_HOST_BOARD_H

#include "host/air.h"
#include "host/flash_chip.h"
#include "nn/random.h"
#include "node/node.h"

/* Before qapla_host_connect the caller sets the memory, the flash chip's arrays and the air's callback. After it, the
 * caller adds the cipher to `port`, and may replace `port.serial`'s calls. */
typedef struct {
    qapla_port port;
    qapla_flash_chip flash;
    qapla_air air;
    void *memory;
    size_t memory_bytes;
    uint8_t retained[QAPLA_RETAINED_BYTES]; /* the caller may spoil it during deep sleep */

    bool powered;
    bool on_usb;
    uint64_t clock_ms;
    qapla_random random;
    uint32_t button_press_ms;
    uint32_t blinks;
    uint64_t watchdog_feeds;

    qapla_reading_status sensor_status;
    uint32_t corrupt_readings; /* so many more arrive corrupt */
    qapla_burst burst;
    /* Sets `burst` when the node asks, to a full one's length over `divisor`. Without it, the node gets no glance. */
    void (*feel)(uint32_t divisor);
    qapla_probe_reading probe;
    uint16_t battery_mv;
} qapla_host;

void qapla_host_connect(qapla_host *host, uint32_t seed);

/* Powers up with RAM full of rubbish, and retained memory too unless it wakes from deep sleep. */
qapla_node *qapla_host_boot(qapla_host *host, qapla_boot_cause cause);

#endif
