/* The probe's last weeks, one entry an hour whatever the spacing of its readings. Age 0 is the current hour.
 * They are on the working scale. That is the unit itself except for tension, whose logarithm falls about as steadily as
 * water content does, and is counted up from wilting. */
#ifndef QAPLA_SENSE_SOIL_HISTORY_INTERNAL_H
#define QAPLA_SENSE_SOIL_HISTORY_INTERNAL_H

#include "sense/soil/constants_internal.h"
#include "sense/soil/soil.h"
#include "sense/statistics_internal.h"

static inline bool is_water_content(qapla_soil_unit unit) {
    return unit == QAPLA_SOIL_UNIT_VWC || unit == QAPLA_SOIL_UNIT_PERCENT;
}

static inline float pure_water(qapla_soil_unit unit) {
    return unit == QAPLA_SOIL_UNIT_PERCENT ? 100 : 1;
}

/* Whether soil can read so. A flooded tensiometer shows a little pressure; raw readings need only be safe to add. */
static inline bool is_possible(qapla_soil_unit unit, float moisture) {
    if (is_water_content(unit)) {
        return moisture > AIR_VWC * pure_water(unit) && moisture < (1 - AIR_VWC) * pure_water(unit);
    }
    return unit == QAPLA_SOIL_UNIT_KPA ? moisture > DRIEST_KPA && moisture < LINEAR_KPA : fabsf(moisture) <= 1e9f;
}

static inline float log_tension(float kpa) {
    float ratio = fabsf(kpa) / LINEAR_KPA;
    return copysignf(logf(ratio + sqrtf(ratio * ratio + 1)), kpa);
}

static inline float to_working_scale(qapla_soil_unit unit, float moisture) {
    return unit == QAPLA_SOIL_UNIT_KPA ? log_tension(moisture) - log_tension(WILTING_KPA) : moisture;
}

/* Always within the unit's bounds. */
static inline float from_working_scale(qapla_soil_unit unit, float level) {
    if (unit == QAPLA_SOIL_UNIT_KPA) {
        float growth = expf(level + log_tension(WILTING_KPA));
        return clamp(LINEAR_KPA * (growth - 1 / growth) / 2, DRIEST_KPA, LINEAR_KPA);
    }
    return is_water_content(unit) ? clamp(level, 0, pure_water(unit)) : level;
}

enum { RECENT_H = DAY_H + BATCH_H + 1 };

typedef struct {
    uint32_t hours;         /* since the first reading, whose hour is 1; 0 before it */
    uint32_t reading_age_h; /* of the newest reading */
    float into_hour_s;
    bool time_guessed; /* at some point since the newest reading */
} soil_clock;

typedef struct {
    float moisture[HISTORY_H];      /* always finite: gaps are bridged */
    float temperature_c[HISTORY_H]; /* NAN if not known */
    bool trusted[HISTORY_H];        /* read, or bridged over a short gap: fit to be a target */
    soil_clock clock;
    uint32_t unit;
} soil_history;

/* The newest hours, which bring a history up to date if it was saved at the latest batch. */
typedef struct {
    float moisture[RECENT_H], temperature_c[RECENT_H];
    bool trusted[RECENT_H];
    soil_clock clock;
} recent_history;

void qapla_history_copy_recent(const soil_history *history, recent_history *recent);
void qapla_history_catch_up(soil_history *history, const recent_history *recent);

/* Time stands still until the first reading. */
void qapla_history_advance(soil_history *history, float elapsed_s);

/* The last reading in an hour stands for it. */
void qapla_history_record(soil_history *history, float moisture, float temperature_c);

/* Takes back every reading younger than `age_h`, as if the probe had been silent since. */
void qapla_history_retract(soil_history *history, uint32_t age_h);

/* Over the ages from `age_h` to `age_h + back_h`, or as far as the history goes. */
extremes qapla_history_extremes(const soil_history *history, uint32_t age_h, uint32_t back_h);
static inline float qapla_history_lowest(const soil_history *history, uint32_t age_h, uint32_t back_h) {
    return qapla_history_extremes(history, age_h, back_h).low;
}

/* Of 24 hourly values, so that neither a glitch nor a daily wave shows in it. */
float qapla_day_median(const float *hourly);

/* What is large and what is small for this probe, from quantiles of its history (scale.c). All zeros at first. */
typedef struct {
    float changes[KEPT_CHANGES]; /* the sizes of the latest ones between readings */
    uint32_t change_count;
    float resolution;       /* 0 before the first change */
    float low, high;        /* the usual range */
    float today, yesterday; /* the medians of the last two days */
    float range;            /* from low to high, and never zero */
    float noise;            /* a change that noise, rounding and the daily wave do not reach */
    float notable_rise;     /* one that may be water: drying is not learned across it */
    float watering_rise;    /* one that must be */
} soil_scale;

void qapla_scale_see_change(soil_scale *scale, float change);
/* `capacity`, which may be NAN, keeps the scale from shrinking in a drought that outlasts the history. */
void qapla_scale_update(soil_scale *scale, const soil_history *history, float capacity);

#endif
