/* The plot's remembered hours: how each looked, and what followed without water. They come from the history at its own,
 * double and half speed, since the same soil dries alike in hotter and duller weather. */
#ifndef QAPLA_SENSE_SOIL_MEMORY_INTERNAL_H
#define QAPLA_SENSE_SOIL_MEMORY_INTERNAL_H

#include "nn/lookup.h"
#include "sense/soil/scale_internal.h"

/* The forecast's constants, all fitted. */
enum { AVERAGED_STEPS = 20, AVERAGED_SCORES = 50 };
enum { CONTEXT_DAYS = 4, STEP_SEQUENCES = 4, CASE_STRIDE_H = 3, LOOK_BACK_DAYS = 7 };
enum { UNCHANGED_OUTCOME = 200, OUTCOMES_AN_ACTIVITY = 100 };
static const float LARGEST_FEATURE = 3, OUTPUT_SCALE = 0.3f, LEARNING_RATE = 3e-3f, HUBER_WIDTH = 0.05f;
static const float RIDGE_PENALTY = 0.8f;                                              /* on leaving the trend */
static const float DIVERGED_OUTPUT = 1.5f, DIVERGED_LOSS = 1e4f;                      /* sound training stays below */
static const float TREND_OF_WEEK = 0.4f, TREND_OF_DAY = 0.2f, TREND_OF_HOURS = 0.25f; /* weights of paces */
static const float DRAINING_SHARE = 0.25f;     /* of a day's rise, which is gone a day later */
static const float THREE_DAYS_OF_TREND = 2.4f; /* drying slows */
static const float ACTIVITY_OF_RISE = 0.4f, ACTIVITY_OF_WEEK = 1.5f,
                   LEAST_ACTIVITY = 0.005f; /* the last, of the range */
/* Of each feature in the distance between two hours, before training. */
static const float FIRST_WEIGHTS[] = {0.7f, 0.7f, 1, 1, 1.5f, 1.5f, 1, 1, 0.5f, 1, 1, 0.5f, 3, 4, 1, 0.7f};
static const float LIKENESS_RATE = 0.005f, LIKENESS_DECAY = 0.05f; /* the second pulls back to those */
static const float ATTENTION_SHARE = 0.5f;                         /* of the median */
static const float LEAST_ATTENTION = 0.05f, LEAST_REACH = 0.02f;   /* on cases that stayed dry so long; of a band */
static const float AIMED_MISSES = 0.15f; /* fitted: under a fifth, as unnoticed showers add misses */
static const float WIDEST_BAND = 0.9f;   /* of the range, a day ahead */
static const float WIDENING_RATE = 0.1f; /* fitted */
static const float TRUSTED_LOSS = 0.95f, USELESS_LOSS = 1.4f; /* fitted: between them a forecast fades to no change */
static const float FAST_PACE = 1.25f, SLOW_PACE = 0.5f;       /* fitted: recent drying, in hotter and duller weather */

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
