/* ST IIS3DWB: flat to 6.3 kHz, with a FIFO that holds 19 ms. Registers are named as in its datasheet. */
#include "drivers/accelerometer_internal.h"

enum {
    FIFO_CTRL3 = 0x09,
    FIFO_CTRL4 = 0x0A,
    WHO_AM_I = 0x0F,
    CTRL1_XL = 0x10,
    CTRL3_C = 0x12,
    CTRL4_C = 0x13,
    FIFO_STATUS1 = 0x3A,
    FIFO_DATA_OUT_TAG = 0x78,
};

enum { BATCH_AT_FULL_RATE = 0x0A };                                 /* FIFO_CTRL3 */
enum { FIFO_BYPASS = 0x00, FIFO_CONTINUOUS = 0x06 };                /* FIFO_CTRL4 */
enum { XL_OFF = 0x00, XL_ON = 0xA0 };                               /* CTRL1_XL */
enum { SW_RESET = 0x01, IF_INC = 0x04, BDU = 0x40 };                /* CTRL3_C */
enum { I2C_DISABLE = 0x04 };                                        /* CTRL4_C */
enum { LEVEL_HIGH_BITS = 0x03, OVR_LATCHED = 0x08, OVR_IA = 0x40 }; /* FIFO_STATUS2 */

enum { FIFO_DEPTH = 512, ENTRY_BYTES = 7, TAG_ACCELERATION = 2, RESET_POLLS = 10, RESET_POLL_US = 100 };

_Static_assert(1 + QAPLA_FIFO_MAX_BATCH * ENTRY_BYTES <= QAPLA_SPI_MAX_BYTES, "a batch is one transfer");

/* The codes are not in order of range. */
static uint8_t full_scale_bits(uint32_t range_g) {
    return range_g == 2 ? 0x00 : range_g == 4 ? 0x08 : range_g == 8 ? 0x0C : 0x04;
}

static bool reset(const qapla_bus *bus) {
    qapla_register_write(bus, CTRL3_C, SW_RESET);
    for (unsigned poll = 0; poll < RESET_POLLS; poll++) {
        bus->delay_us(bus->context, RESET_POLL_US);
        if (!(qapla_register_read(bus, CTRL3_C) & SW_RESET))
            return true;
    }
    return false;
}

static qapla_driver_status start(const qapla_bus *bus, uint32_t range_g) {
    if (!reset(bus))
        return QAPLA_DRIVER_NO_ANSWER;
    const qapla_register_setting settings[] = {
        {CTRL3_C, BDU | IF_INC},
        {CTRL4_C, I2C_DISABLE},
        {FIFO_CTRL3, BATCH_AT_FULL_RATE},
        {FIFO_CTRL4, FIFO_CONTINUOUS},
        {CTRL1_XL, XL_ON | full_scale_bits(range_g)},
    };
    return qapla_registers_set(bus, settings, sizeof settings / sizeof *settings);
}

static size_t fifo_level(const qapla_bus *bus) {
    uint8_t bytes[3] = {FIFO_STATUS1 | QAPLA_SPI_READ};
    bus->spi_exchange(bus->context, bytes, sizeof bytes);
    if (bytes[2] & (OVR_LATCHED | OVR_IA))
        return FIFO_DEPTH;
    return bytes[1] | (size_t)(bytes[2] & LEVEL_HIGH_BITS) << 8;
}

/* The address rolls over from an entry's last byte to the next entry's tag. */
static bool fifo_take(const qapla_bus *bus, int16_t counts[][QAPLA_FIFO_AXES], size_t entries) {
    uint8_t bytes[QAPLA_SPI_MAX_BYTES] = {FIFO_DATA_OUT_TAG | QAPLA_SPI_READ};
    bus->spi_exchange(bus->context, bytes, 1 + entries * ENTRY_BYTES);
    for (size_t i = 0; i < entries; i++) {
        const uint8_t *entry = bytes + 1 + i * ENTRY_BYTES;
        if (entry[0] >> 3 != TAG_ACCELERATION)
            return false;
        qapla_axis_counts(entry + 1, counts[i]);
    }
    return true;
}

static float g_per_count(uint32_t range_g) {
    return (float)range_g / 32768;
}

static void stop(const qapla_bus *bus) {
    qapla_register_write(bus, CTRL1_XL, XL_OFF);
    qapla_register_write(bus, FIFO_CTRL4, FIFO_BYPASS);
}

qapla_driver_status qapla_iis3dwb_capture(const qapla_bus *bus, qapla_capture *capture) {
    static const qapla_accelerometer chip = {
        .spi_hz = 4000000, /* 2.7 times what the samples need, and slow enough for a short cable */
        .nominal_rate_hz = QAPLA_IIS3DWB_RATE_HZ,
        .id_register = WHO_AM_I,
        .id = 0x7B,
        .fifo_depth = FIFO_DEPTH,
        .settling_samples = QAPLA_IIS3DWB_RATE_HZ / 50,
        .entries_per_poll = 5 * QAPLA_FIFO_MAX_BATCH,
        .poll_us = 2000,
        .start = start,
        .fifo_level = fifo_level,
        .fifo_take = fifo_take,
        .g_per_count = g_per_count,
        .axis_gains = {1, 1, 1},
        .stop = stop,
    };
    return qapla_accelerometer_capture(&chip, bus, capture);
}
