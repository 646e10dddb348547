/* The probe's last weeks on the working scale, one entry an hour whatever the spacing of its readings. Age 0 is the
 * current hour. */
#ifndef QAPLA_SENSE_SOIL_HISTORY_INTERNAL_H
#define QAPLA_SENSE_SOIL_HISTORY_INTERNAL_H

#include "sense/soil/units_internal.h"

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
float qapla_history_lowest(const soil_history *history, uint32_t age_h, uint32_t back_h);
float qapla_history_highest(const soil_history *history, uint32_t age_h, uint32_t back_h);

/* Of 24 hourly values, so that neither a glitch nor a daily wave shows in it. */
float qapla_day_median(const float *hourly);

/* The extremes of the days' medians, which a daily wave leaves as they are. */
typedef struct {
    float lowest, highest;
} day_medians;

day_medians qapla_history_days(const soil_history *history, uint32_t back_h);

#endif
