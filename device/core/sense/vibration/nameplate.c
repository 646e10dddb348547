#include "sense/vibration/nameplate.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    float large_above_kw;
    float medium_mm_s[QAPLA_ZONE_LIMITS], large_mm_s[QAPLA_ZONE_LIMITS];
} zone_table;

/* ISO 10816-7 for pumps of general duty, however they are mounted, and ISO 20816-3 for other machines. */
static const zone_table PUMPS = {200, {3.2f, 5.1f, 8.5f}, {4.2f, 6.1f, 9.5f}};
static const zone_table RIGID_MACHINES = {300, {1.4f, 2.8f, 4.5f}, {2.3f, 4.5f, 7.1f}};
static const zone_table FLEXIBLE_MACHINES = {300, {2.3f, 4.5f, 7.1f}, {3.5f, 7.1f, 11.0f}};

const char *qapla_nameplate_problem(const qapla_nameplate *nameplate) {
    const float *limits = nameplate->zone_limits_mm_s;
    if (nameplate->max_rpm < nameplate->min_rpm)
        return "rpm must give the lower speed first";
    if (limits[0] > 0 && !(limits[0] < limits[1] && limits[1] < limits[2]))
        return "each of the zone_limits must be above the one before";
    return NULL;
}

void qapla_zone_limits(const qapla_nameplate *nameplate, float *limits_mm_s) {
    const bool flexible = nameplate->mounting == QAPLA_VIBRATION_MOUNTING_FLEXIBLE;
    const bool pump = nameplate->machine == QAPLA_VIBRATION_MACHINE_PUMP ||
                      (nameplate->machine == QAPLA_VIBRATION_MACHINE_AUTO && !flexible);
    const zone_table *table = pump ? &PUMPS : flexible ? &FLEXIBLE_MACHINES : &RIGID_MACHINES;
    const float *standard = nameplate->power_kw > table->large_above_kw ? table->large_mm_s : table->medium_mm_s;
    const float *own = nameplate->zone_limits_mm_s;
    memcpy(limits_mm_s, own[0] > 0 ? own : standard, sizeof(float[QAPLA_ZONE_LIMITS]));
}

qapla_vibration_zone qapla_zone_of(const qapla_nameplate *nameplate, float velocity_mm_s) {
    if (isnan(velocity_mm_s))
        return QAPLA_VIBRATION_ZONE_UNKNOWN;
    float limits_mm_s[QAPLA_ZONE_LIMITS];
    qapla_zone_limits(nameplate, limits_mm_s);
    unsigned passed = 0;
    while (passed < QAPLA_ZONE_LIMITS && velocity_mm_s > limits_mm_s[passed])
        passed++;
    return (qapla_vibration_zone)(QAPLA_VIBRATION_ZONE_A + passed);
}
