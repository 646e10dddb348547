/* Gapless bursts from an accelerometer's FIFO. Each call powers the chip up and down. */
#ifndef QAPLA_DRIVERS_ACCELEROMETER_H
#define QAPLA_DRIVERS_ACCELEROMETER_H

#include "drivers/bus.h"

/* Nominal. Each chip has its own oscillator, which may be some percent off. */
enum { QAPLA_IIS3DWB_RATE_HZ = 26667, QAPLA_ADXL345_RATE_HZ = 3200 };

typedef struct {
    uint32_t axis;    /* 0, 1, 2 for x, y, z */
    uint32_t range_g; /* 2, 4, 8 or 16 */
    float *samples_g;
    size_t count;        /* along each axis */
    uint32_t other_axes; /* 0 to 2. They follow `axis` in the order x, y, z, x, each after the last in `samples_g`. */
    /* The driver fills these in. */
    float rate_hz;   /* measured, unless the capture was too short for that */
    float clipped_g; /* where `axis` clips */
} qapla_capture;

/* Unless the status is OK, the samples are worthless. */
qapla_driver_status qapla_iis3dwb_capture(const qapla_bus *bus, qapla_capture *capture);
qapla_driver_status qapla_adxl345_capture(const qapla_bus *bus, qapla_capture *capture);

#endif
