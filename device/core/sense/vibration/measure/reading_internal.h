/* What is kept of a running burst. */
#ifndef QAPLA_SENSE_VIBRATION_MEASURE_READING_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_MEASURE_READING_INTERNAL_H

#include "sense/vibration/measure/orders_internal.h"
#include "sense/vibration/measure/spectrum_internal.h"

enum { QAPLA_FIRST_ORDER_LEVEL = 2 * QAPLA_BANDS, QAPLA_READING_LEVELS = QAPLA_FIRST_ORDER_LEVEL + QAPLA_ORDERS };

/* A number is NAN where the burst did not show it, or where earlier firmware took the reading. */
typedef struct {
    union {
        struct {
            qapla_spectrum spectrum, floor;
            float order_db[QAPLA_ORDERS];
        };
        float levels_db[QAPLA_READING_LEVELS];
    };
    float shaft_hz;
} qapla_reading;

/* The same in half the room, for RTC memory and flash. */
typedef struct {
    float shaft_hz;
    int16_t levels[QAPLA_READING_LEVELS];
} qapla_packed_reading;

void qapla_reading_pack(const qapla_reading *reading, qapla_packed_reading *packed);
void qapla_reading_unpack(const qapla_packed_reading *packed, qapla_reading *reading);

/* The speed of `reading` over that of `other`, or 0 if either is unknown. */
float qapla_speed_gap_db(const qapla_reading *reading, const qapla_reading *other);
bool qapla_is_other_speed(float gap_db);

/* The mean squared difference of the bands' powers. */
float qapla_spectrum_distance_db2(const qapla_spectrum *a, const qapla_spectrum *b);

#endif
