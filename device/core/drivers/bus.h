/* The sensor connector: a switched supply and four lines, which serve one kind of bus at a time. */
#ifndef QAPLA_DRIVERS_BUS_H
#define QAPLA_DRIVERS_BUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    QAPLA_DRIVER_OK,
    QAPLA_DRIVER_NO_ANSWER,
    QAPLA_DRIVER_WRONG_DEVICE, /* another ID, or a refusal */
    QAPLA_DRIVER_CORRUPT,      /* a bad CRC, or a value that no working sensor gives */
    QAPLA_DRIVER_OVERRUN,      /* samples were lost from the FIFO */
} qapla_driver_status;

typedef enum {
    QAPLA_BUS_SPI,    /* mode 3 */
    QAPLA_BUS_ANALOG, /* the probe's voltage on one line, 1-Wire on another */
    QAPLA_BUS_RS485,  /* 8N1 */
} qapla_bus_kind;

typedef enum { QAPLA_INPUT_PROBE, QAPLA_INPUT_BATTERY } qapla_analog_input;

/* The ESP32-S3 moves this much without DMA, so a transfer may lie anywhere in memory. */
enum { QAPLA_SPI_MAX_BYTES = 64 };

typedef struct {
    void *context;
    /* Switches the supply on and sets the lines up. The rate means nothing to the analog bus. */
    void (*power_up)(void *context, qapla_bus_kind kind, uint32_t bits_per_s);
    /* Releases the lines too, or they would feed the sensor through its inputs. */
    void (*power_down)(void *context);
    /* At least this long, and at most a millisecond longer. */
    void (*delay_us)(void *context, uint32_t duration_us);

    /* By the board's crystal. It may wrap. */
    uint32_t (*clock_us)(void *context);

    /* One chip select. What comes in replaces what went out. */
    void (*spi_exchange)(void *context, uint8_t *bytes, size_t length);

    /* One conversion, at the pin. The battery's needs no power_up. The top count gives QAPLA_ANALOG_FULL_SCALE_MV,
     * whatever voltage the chip's calibration makes of it. */
    uint32_t (*analog_mv)(void *context, qapla_analog_input input);

    /* True if a device answered the reset pulse. */
    bool (*one_wire_reset)(void *context);
    /* One time slot: writes the bit and returns the line's level. Writing 1 is how a bit is read. */
    bool (*one_wire_slot)(void *context, bool bit);

    /* Discards what had arrived, and returns once the last bit has left. */
    void (*rs485_write)(void *context, const uint8_t *bytes, size_t length);
    /* False if no byte came in time. */
    bool (*rs485_read)(void *context, uint8_t *byte, uint32_t timeout_ms);
} qapla_bus;

#endif
