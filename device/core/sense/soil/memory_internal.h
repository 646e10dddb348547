/* The plot's remembered hours: how each looked, and what followed without water. They come from the history at its own,
 * double and half speed, since the same soil dries alike in hotter and duller weather. */
#ifndef QAPLA_SENSE_SOIL_MEMORY_INTERNAL_H
#define QAPLA_SENSE_SOIL_MEMORY_INTERNAL_H

#include "nn/lookup.h"
#include "sense/soil/scale_internal.h"

enum { IN_A_DAY, IN_THREE_DAYS, IN_A_WEEK, HORIZONS };
enum {
    LAGS = 6,
    BELOW_HIGH = LAGS,
    ABOVE_LOW,
    ABOVE_OLD_LOW,
    WEEKS_PACE,
    HOURS_PACE,
    WARMING,
    LEVEL,
    LIVELINESS,
    AGE,
    SPEED,
    FEATURES
};
enum { SPEEDS = 3, CASES_A_DAY = DAY_H / CASE_STRIDE_H, CASES_A_SPEED = HISTORY_H / CASE_STRIDE_H };
enum { CASES = 5 * CASES_A_SPEED / 2, PADDED_H = HISTORY_H + (LOOK_BACK_DAYS + 1) * DAY_H };

/* Whole days, so that the daily wave cancels. */
static const uint32_t HORIZON_H[HORIZONS] = {DAY_H, 3 * DAY_H, WEEK_H};

/* Worked out afresh from the history. Each speed's cases run back in time, and case 0 is the present hour. */
typedef struct {
    float keys[FEATURES][CASES];
    float activity[CASES]; /* how much the plot was moving: keys and outcomes are multiples of it */
    uint8_t outcomes[HORIZONS][CASES];
    float series[PADDED_H], day_lows[PADDED_H / CASE_STRIDE_H]; /* scratch */
} soil_memory;

/* In multiples of the activity. Drying slows, so the scale only doubles from one horizon to the next. */
static inline float change_of(float outcome, int horizon) {
    return (outcome - UNCHANGED_OUTCOME) * (float)(1 << horizon) / OUTCOMES_AN_ACTIVITY;
}

void qapla_soil_recall(soil_memory *memory, const soil_history *history, const soil_scale *scale);

/* The change over the `hours` that followed `age_h`; NAN if it is not known, or water arrived. */
float qapla_dry_change(const soil_history *history, const soil_scale *scale, uint32_t age_h, uint32_t hours);

#endif
