#include "sense/vibration/measure/reading_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

/* The stored format of a level. */
enum { STEPS_A_DB = 100, UNKNOWN = INT16_MIN };

void qapla_reading_pack(const qapla_reading *reading, qapla_packed_reading *packed) {
    packed->shaft_hz = reading->shaft_hz;
    for (unsigned level = 0; level < QAPLA_READING_LEVELS; level++) {
        const float db = reading->levels_db[level];
        packed->levels[level] = isnan(db) ? UNKNOWN : (int16_t)roundf(qapla_limit(STEPS_A_DB * db, INT16_MAX));
    }
}

void qapla_reading_unpack(const qapla_packed_reading *packed, qapla_reading *reading) {
    reading->shaft_hz = packed->shaft_hz;
    for (unsigned level = 0; level < QAPLA_READING_LEVELS; level++)
        reading->levels_db[level] =
            packed->levels[level] == UNKNOWN ? NAN : (float)packed->levels[level] * (1.0f / STEPS_A_DB);
}

float qapla_speed_gap_db(const qapla_reading *reading, const qapla_reading *other) {
    const float ratio = reading->shaft_hz / other->shaft_hz;
    return isnan(ratio) ? 0 : 2 * qapla_db_from_power(ratio);
}

bool qapla_is_other_speed(float gap_db) {
    return fabsf(gap_db) > CHANCE_DB * SAME_SPEED_SHARE; /* a small ratio is 8.7 dB for each unit */
}

float qapla_spectrum_distance_db2(const qapla_spectrum *a, const qapla_spectrum *b) {
    float sum = 0;
    for (unsigned band = 0; band < QAPLA_BANDS; band++)
        sum += (a->db[band] - b->db[band]) * (a->db[band] - b->db[band]);
    return sum * (1.0f / QAPLA_BANDS);
}
