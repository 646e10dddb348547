/* What a chip must supply to the capture loop, and the register access that the chips have in common. */
#ifndef QAPLA_DRIVERS_ACCELEROMETER_INTERNAL_H
#define QAPLA_DRIVERS_ACCELEROMETER_INTERNAL_H

#include "drivers/accelerometer.h"

enum { QAPLA_SPI_READ = 0x80, QAPLA_FIFO_MAX_BATCH = 9, QAPLA_FIFO_AXES = 3 };

typedef struct {
    uint32_t spi_hz, nominal_rate_hz;
    uint8_t id_register, id;
    size_t fifo_depth;
    size_t settling_samples;
    /* What is taken after each look at the level, and the wait for it: a small part of the FIFO, and of its time. */
    size_t entries_per_poll;
    uint32_t poll_us;

    qapla_driver_status (*start)(const qapla_bus *bus, uint32_t range_g);
    /* Entries waiting, or fifo_depth if the chip says that it lost some. */
    size_t (*fifo_level)(const qapla_bus *bus);
    /* Takes up to QAPLA_FIFO_MAX_BATCH entries. False if one is malformed. */
    bool (*fifo_take)(const qapla_bus *bus, int16_t counts[][QAPLA_FIFO_AXES], size_t entries);
    float (*g_per_count)(uint32_t range_g);
    float axis_gains[QAPLA_FIFO_AXES]; /* times that */
    void (*stop)(const qapla_bus *bus);
} qapla_accelerometer;

qapla_driver_status qapla_accelerometer_capture(const qapla_accelerometer *chip, const qapla_bus *bus,
                                                qapla_capture *capture);

uint8_t qapla_register_read(const qapla_bus *bus, uint8_t address);
void qapla_register_write(const qapla_bus *bus, uint8_t address, uint8_t value);

typedef struct {
    uint8_t address, value;
} qapla_register_setting;

/* Reads each one back: SPI has no checksum, and a wrong range would scale a whole burst unnoticed. */
qapla_driver_status qapla_registers_set(const qapla_bus *bus, const qapla_register_setting *settings, size_t count);

/* Both chips lay a sample out as x, y, z, each 16 bits with the low byte first. */
void qapla_axis_counts(const uint8_t sample[6], int16_t counts[QAPLA_FIFO_AXES]);

#endif
