/* Analog Devices ADXL345: 1.6 kHz of bandwidth, with a FIFO that holds 10 ms. Registers are named as in its
 * datasheet. */
#include "drivers/accelerometer_internal.h"

enum {
    DEVID = 0x00,
    BW_RATE = 0x2C,
    POWER_CTL = 0x2D,
    DATA_FORMAT = 0x31,
    DATAX0 = 0x32,
    FIFO_CTL = 0x38,
    FIFO_STATUS = 0x39,
};

enum { RATE_3200_HZ = 0x0F };                    /* BW_RATE */
enum { STANDBY = 0x00, MEASURE = 0x08 };         /* POWER_CTL */
enum { FULL_RES = 0x08 };                        /* DATA_FORMAT */
enum { FIFO_BYPASS = 0x00, FIFO_STREAM = 0x80 }; /* FIFO_CTL */
enum { ENTRIES = 0x3F };                         /* FIFO_STATUS */

enum { MULTIPLE_BYTES = 0x40, FIFO_POP_US = 5 };

static uint8_t range_bits(uint32_t range_g) {
    return range_g == 2 ? 0 : range_g == 4 ? 1 : range_g == 8 ? 2 : 3;
}

static qapla_driver_status start(const qapla_bus *bus, uint32_t range_g) {
    const qapla_register_setting settings[] = {
        {POWER_CTL, STANDBY},    {DATA_FORMAT, FULL_RES | range_bits(range_g)},
        {BW_RATE, RATE_3200_HZ}, {FIFO_CTL, FIFO_BYPASS}, /* empties it */
        {FIFO_CTL, FIFO_STREAM}, {POWER_CTL, MEASURE},
    };
    return qapla_registers_set(bus, settings, sizeof settings / sizeof *settings);
}

static size_t fifo_level(const qapla_bus *bus) {
    return qapla_register_read(bus, FIFO_STATUS) & ENTRIES;
}

static bool fifo_take(const qapla_bus *bus, int16_t counts[][QAPLA_FIFO_AXES], size_t entries) {
    for (size_t i = 0; i < entries; i++) {
        uint8_t bytes[7] = {DATAX0 | QAPLA_SPI_READ | MULTIPLE_BYTES};
        bus->spi_exchange(bus->context, bytes, sizeof bytes);
        bus->delay_us(bus->context, FIFO_POP_US);
        qapla_axis_counts(bytes + 1, counts[i]);
        for (int axis = 0; axis < QAPLA_FIFO_AXES; axis++)
            if (counts[i][axis] < -4096 || counts[i][axis] > 4095) /* 13 bits, sign extended */
                return false;
    }
    return true;
}

/* At full resolution a wider range adds bits, and the step stays. */
static float g_per_count(uint32_t range_g) {
    (void)range_g;
    return 1.0f / 256;
}

static void stop(const qapla_bus *bus) {
    qapla_register_write(bus, POWER_CTL, STANDBY);
}

qapla_driver_status qapla_adxl345_capture(const qapla_bus *bus, qapla_capture *capture) {
    static const qapla_accelerometer chip = {
        .spi_hz = 2000000, /* the least that the datasheet advises for 3200 Hz */
        .nominal_rate_hz = QAPLA_ADXL345_RATE_HZ,
        .id_register = DEVID,
        .id = 0xE5,
        .fifo_depth = 32,
        .settling_samples = QAPLA_ADXL345_RATE_HZ / 50,
        .entries_per_poll = QAPLA_FIFO_MAX_BATCH,
        .poll_us = 1000,
        .start = start,
        .fifo_level = fifo_level,
        .fifo_take = fifo_take,
        .g_per_count = g_per_count,
        /* The datasheet's 256 counts a g are for 2.5 V. At the connector's 3.3 V it gives 265 for x and y. */
        .axis_gains = {256.0f / 265, 256.0f / 265, 1},
        .stop = stop,
    };
    return qapla_accelerometer_capture(&chip, bus, capture);
}
