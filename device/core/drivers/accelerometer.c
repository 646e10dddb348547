#include "drivers/accelerometer_internal.h"

enum {
    BOOT_US = 20000,             /* twice the IIS3DWB's boot time, for a supply that rises slowly */
    MAX_IDLE_POLLS = 50,         /* a chip that gives nothing for this long has lost power or its cable */
    LONGEST_TIMED_POLL_US = 500, /* a longer one was interrupted, so its time is not known */
    FEWEST_TIMED_SAMPLES = 500,
};

/* How many samples the chip had made by some time. */
typedef struct {
    size_t samples;
    uint32_t at_us;
} tick;

typedef struct {
    tick first, last;
} stopwatch;

uint8_t qapla_register_read(const qapla_bus *bus, uint8_t address) {
    uint8_t bytes[] = {address | QAPLA_SPI_READ, 0};
    bus->spi_exchange(bus->context, bytes, sizeof bytes);
    return bytes[1];
}

void qapla_register_write(const qapla_bus *bus, uint8_t address, uint8_t value) {
    uint8_t bytes[] = {address, value};
    bus->spi_exchange(bus->context, bytes, sizeof bytes);
}

qapla_driver_status qapla_registers_set(const qapla_bus *bus, const qapla_register_setting *settings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qapla_register_write(bus, settings[i].address, settings[i].value);
        if (qapla_register_read(bus, settings[i].address) != settings[i].value)
            return QAPLA_DRIVER_CORRUPT;
    }
    return QAPLA_DRIVER_OK;
}

void qapla_axis_counts(const uint8_t sample[6], int16_t counts[QAPLA_FIFO_AXES]) {
    for (int axis = 0; axis < QAPLA_FIFO_AXES; axis++)
        counts[axis] = (int16_t)(sample[2 * axis] | sample[2 * axis + 1] << 8);
}

static qapla_driver_status identify(const qapla_accelerometer *chip, const qapla_bus *bus) {
    uint8_t id = qapla_register_read(bus, chip->id_register);
    if (id == chip->id)
        return QAPLA_DRIVER_OK;
    return id == 0x00 || id == 0xFF ? QAPLA_DRIVER_NO_ANSWER : QAPLA_DRIVER_WRONG_DEVICE;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static void keep(const qapla_accelerometer *chip, const qapla_capture *capture, size_t index, const int16_t *counts,
                 float g_per_count) {
    for (uint32_t row = 0; row <= capture->other_axes; row++) {
        const uint32_t axis = (capture->axis + row) % QAPLA_FIFO_AXES;
        capture->samples_g[row * capture->count + index] = (float)counts[axis] * g_per_count * chip->axis_gains[axis];
    }
}

/* `first` counts from the chip's start, so it includes the samples of its settling. */
static bool take_entries(const qapla_accelerometer *chip, const qapla_bus *bus, const qapla_capture *capture,
                         size_t first, size_t entries) {
    const float g_per_count = chip->g_per_count(capture->range_g);
    int16_t counts[QAPLA_FIFO_MAX_BATCH][QAPLA_FIFO_AXES];
    for (size_t next = first, end = first + entries; next < end;) {
        const size_t batch = smaller(QAPLA_FIFO_MAX_BATCH, end - next);
        if (!chip->fifo_take(bus, counts, batch))
            return false;
        for (size_t i = 0; i < batch; i++, next++)
            if (next >= chip->settling_samples)
                keep(chip, capture, next - chip->settling_samples, counts[i], g_per_count);
    }
    return true;
}

static size_t timed_level(const qapla_accelerometer *chip, const qapla_bus *bus, size_t taken, stopwatch *watch) {
    const uint32_t before_us = bus->clock_us(bus->context);
    const size_t level = chip->fifo_level(bus);
    if (taken + level >= chip->settling_samples && bus->clock_us(bus->context) - before_us <= LONGEST_TIMED_POLL_US) {
        watch->last = (tick){taken + level, before_us};
        watch->first = watch->first.samples ? watch->first : watch->last;
    }
    return level;
}

static float rate_hz(const qapla_accelerometer *chip, const stopwatch *watch) {
    const size_t samples = watch->last.samples - watch->first.samples;
    return samples < FEWEST_TIMED_SAMPLES ? (float)chip->nominal_rate_hz
                                          : 1e6f * (float)samples / (float)(watch->last.at_us - watch->first.at_us);
}

static qapla_driver_status drain_fifo(const qapla_accelerometer *chip, const qapla_bus *bus,
                                      const qapla_capture *capture, stopwatch *watch) {
    const size_t wanted = chip->settling_samples + capture->count;
    size_t taken = 0, entries = 0;
    unsigned idle_polls = 0;
    for (;;) {
        /* The last entries are added because the FIFO may have filled while they were read, and reading clears the
         * ADXL345's overrun flag. */
        size_t level = timed_level(chip, bus, taken, watch);
        if (level + entries >= chip->fifo_depth)
            return QAPLA_DRIVER_OVERRUN;
        if (taken == wanted)
            return QAPLA_DRIVER_OK;

        entries = smaller(chip->entries_per_poll, wanted - taken);
        if (level < entries) {
            if (++idle_polls > MAX_IDLE_POLLS)
                return QAPLA_DRIVER_NO_ANSWER;
            bus->delay_us(bus->context, chip->poll_us);
            entries = 0;
            continue;
        }
        idle_polls = 0;
        if (!take_entries(chip, bus, capture, taken, entries))
            return QAPLA_DRIVER_CORRUPT;
        taken += entries;
    }
}

static qapla_driver_status record(const qapla_accelerometer *chip, const qapla_bus *bus, qapla_capture *capture) {
    stopwatch watch = {0};
    qapla_driver_status status = chip->start(bus, capture->range_g);
    if (status == QAPLA_DRIVER_OK)
        status = drain_fifo(chip, bus, capture, &watch);
    capture->rate_hz = rate_hz(chip, &watch);
    capture->clipped_g = (float)capture->range_g * chip->axis_gains[capture->axis];
    chip->stop(bus); /* for a sensor that is wired to a supply that stays on */
    return status;
}

qapla_driver_status qapla_accelerometer_capture(const qapla_accelerometer *chip, const qapla_bus *bus,
                                                qapla_capture *capture) {
    bus->power_up(bus->context, QAPLA_BUS_SPI, chip->spi_hz);
    bus->delay_us(bus->context, BOOT_US);
    qapla_driver_status status = identify(chip, bus);
    if (status == QAPLA_DRIVER_OK)
        status = record(chip, bus, capture);
    bus->power_down(bus->context);
    return status;
}
