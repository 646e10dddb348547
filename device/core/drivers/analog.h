/* What is read as a voltage: a soil probe, and the battery. */
#ifndef QAPLA_DRIVERS_ANALOG_H
#define QAPLA_DRIVERS_ANALOG_H

#include "drivers/bus.h"

enum { QAPLA_ANALOG_FULL_SCALE_MV = 3100, QAPLA_ANALOG_TOP_COUNT = 4095 };

/* For a port's `analog_mv`. Some chips saturate under full scale, so only the count shows that they have. */
uint32_t qapla_analog_mv(int count, int calibrated_mv);

/* Millivolts below full scale, so that wetter is higher. The caller powers the analog bus and lets the probe settle. */
qapla_driver_status qapla_capacitive_read(const qapla_bus *bus, float *wetness_mv);

/* The millivolts of any sensor with a linear output, such as a tensiometer's transducer. Powered in the same way. */
qapla_driver_status qapla_analog_read(const qapla_bus *bus, float *output_mv);

/* One lithium cell behind a divider of two equal resistors. 0 if the pin shows no such thing. */
uint16_t qapla_battery_read_mv(const qapla_bus *bus);

#endif
