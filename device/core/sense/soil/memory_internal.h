/* The plot's remembered hours: how each looked, and what followed without water. They come from the history at its own,
 * double and half speed, since the same soil dries alike in hotter and duller weather. */
#ifndef QAPLA_SENSE_SOIL_MEMORY_INTERNAL_H
#define QAPLA_SENSE_SOIL_MEMORY_INTERNAL_H

#include "nn/lookup.h"
#include "sense/soil/scale_internal.h"

enum { IN_A_DAY, IN_THREE_DAYS, IN_A_WEEK, HORIZONS };
/* The features of an hour. The first LAGS are its changes over 3, 6, 12, 24, 48 and 96 hours. */
enum { OVER_A_DAY = 3, LAGS = 6, PACE = LAGS, LEVEL, LIVELINESS, TIME_OF_DAY, AGE = TIME_OF_DAY + 2, SPEED, FEATURES };
enum { CASE_STRIDE_H = 4, CASES_A_DAY = DAY_H / CASE_STRIDE_H, CASES_A_SPEED = HISTORY_H / CASE_STRIDE_H };
enum { CASES = 5 * CASES_A_SPEED / 2, SHORTEST_LAG_H = 3, PADDED_H = HISTORY_H + (SHORTEST_LAG_H << (LAGS - 1)) };
enum { UNCHANGED_OUTCOME = 200, OUTCOMES_AN_ACTIVITY = 100 };

/* Whole days, so that the daily wave cancels. */
static const uint32_t HORIZON_H[HORIZONS] = {DAY_H, 3 * DAY_H, WEEK_H};

/* Worked out afresh from the history. Each speed's cases run back in time, and case 0 is the present hour. */
typedef struct {
    float keys[FEATURES][CASES];
    float activity[CASES]; /* how much the plot was moving: changes and outcomes are multiples of it */
    uint8_t outcomes[HORIZONS][CASES];
    float usual_activity;
    float series[PADDED_H]; /* scratch */
} soil_memory;

/* In multiples of the activity. Drying slows, so the scale only doubles from one horizon to the next. */
static inline float change_of(float outcome, int horizon) {
    return (outcome - UNCHANGED_OUTCOME) * (float)(1 << horizon) / OUTCOMES_AN_ACTIVITY;
}

void qapla_soil_recall(soil_memory *memory, const soil_history *history, const soil_scale *scale);

/* The change over the `hours` that followed `age_h`; NAN if it is not known, or water arrived. */
float qapla_dry_change(const soil_history *history, const soil_scale *scale, uint32_t age_h, uint32_t hours);

#endif
