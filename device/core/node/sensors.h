/* Binds the drivers to the node: the sensor that its settings name, on a board's sensor connector. */
#ifndef QAPLA_NODE_SENSORS_H
#define QAPLA_NODE_SENSORS_H

#include "drivers/bus.h"
#include "node/port_sensors.h"

/* Of a full burst, along each axis. A brief one and a glance are shorter, and have one axis. */
enum {
    QAPLA_IIS3DWB_BURST_SAMPLES = 32768, /* 1.23 s */
    QAPLA_ADXL345_BURST_SAMPLES = 4096,  /* 1.28 s */
    QAPLA_BRIEF_BURST_DIVISOR = 4,
    QAPLA_GLANCE_DIVISOR = 16,
    QAPLA_BURST_MAX_BYTES = QAPLA_AXES * QAPLA_IIS3DWB_BURST_SAMPLES * 4,
};

typedef struct {
    qapla_bus bus;
    float *samples_g; /* QAPLA_BURST_MAX_BYTES, which only the vibration role touches */
} qapla_wired_sensors;

/* The caller fills in `wired`, which must outlive the result. */
qapla_sensors qapla_sensors_bind(qapla_wired_sensors *wired);

#endif
