/* The way from the history to the hours until water. The plot's hours are remembered (memory.c). Attention over them
 * and a transformer with one token a day make a forecast (forecaster.c). It is corrected by how earlier ones fared
 * (calibration.c), and followed down to the refill point (crossing.c). */
#ifndef QAPLA_SENSE_SOIL_FORECAST_INTERNAL_H
#define QAPLA_SENSE_SOIL_FORECAST_INTERNAL_H

#include "nn/average.h"
#include "nn/lookup.h"
#include "nn/random.h"
#include "sense/soil/history_internal.h"

enum { IN_A_DAY, IN_THREE_DAYS, IN_A_WEEK, HORIZONS };
/* The features of an hour. The first LAGS are its changes over 3, 6, 12, 24, 48 and 96 hours. */
enum { OVER_A_DAY = 3, LAGS = 6, PACE = LAGS, LEVEL, LIVELINESS, TIME_OF_DAY, AGE = TIME_OF_DAY + 2, SPEED, FEATURES };
enum { CASE_STRIDE_H = 4, CASES_A_DAY = DAY_H / CASE_STRIDE_H, CASES_A_SPEED = HISTORY_H / CASE_STRIDE_H };
enum { CASES = 5 * CASES_A_SPEED / 2, SHORTEST_LAG_H = 3, PADDED_H = HISTORY_H + (SHORTEST_LAG_H << (LAGS - 1)) };
enum { UNCHANGED_OUTCOME = 200, OUTCOMES_AN_ACTIVITY = 100 };

/* Whole days, so that the daily wave cancels. */
static const uint32_t HORIZON_H[HORIZONS] = {DAY_H, 3 * DAY_H, WEEK_H};

/* How each hour looked, and what followed without water. The history is taken at its own, double and half speed, since
 * soil dries alike in hotter and duller weather. Each speed's cases run back in time. Case 0 is the present hour. */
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

/* The change over the day that followed `age_h`; NAN if it is not known, or water arrived. */
float qapla_dry_day_change(const soil_history *history, const soil_scale *scale, uint32_t age_h);

enum { CONTEXT_DAYS = 4, STEP_SEQUENCES = 4, AVERAGED_SCORES = 50 }; /* fitted */
static const float WIDEST_BAND = 0.9f;                               /* of the range, a day ahead */

typedef struct {
    qapla_random random;
    uint32_t steps, rollbacks;
    uint32_t retraining_steps; /* still to take before the transformer is believed */
    bool rolled_back;          /* at the latest step */
} forecaster_progress;

typedef struct {
    float log_weights[FEATURES], mean_squares[FEATURES]; /* of each feature in the distance, and of their gradients */
} soil_likeness;

typedef struct {
    qapla_model *model;
    float *averaged; /* the weights' running mean: it makes the forecasts, and is what training rolls back to */
    forecaster_progress progress;
    soil_likeness likeness;

    /* The step in hand. */
    soil_memory memory;
    float attention[CASES], inputs[STEP_SEQUENCES][CONTEXT_DAYS][FEATURES];
    uint8_t visible[CASES];
    uint32_t drawn[STEP_SEQUENCES];
} soil_forecaster;

size_t qapla_forecaster_memory_bytes(void);
void qapla_forecaster_init(soil_forecaster *forecaster, void *memory, const qapla_compute *compute);
void qapla_forecaster_reset(soil_forecaster *forecaster, uint32_t seed);

/* These two need the memory to have been recalled. No step is taken if it holds no drying to learn from. */
void qapla_forecaster_train(soil_forecaster *forecaster, uint32_t lived_h);
void qapla_forecaster_predict(soil_forecaster *forecaster, qapla_soil_variant variant,
                              qapla_soil_band change[HORIZONS]);

/* Five hours do not divide a day, so every time of day gets its turn. */
enum { KEEP_EVERY_H = 5, KEPT_FORECASTS = DAY_H / KEEP_EVERY_H + 1 };

typedef struct {
    qapla_soil_band change;
    uint32_t hour;
} kept_forecast;

/* Only forecasts for a day are scored, since a watered plot seldom stays dry for longer. All zeros at first. */
typedef struct {
    kept_forecast kept[KEPT_FORECASTS]; /* newest first */
    uint32_t waiting;                   /* how many of them are still to be scored */
    float error, no_change_error;       /* running means */
    float log_widening;
} soil_calibration;

/* Scores the kept forecasts that have come due, and keeps this one if it is time to. */
void qapla_calibration_update(soil_calibration *calibration, const soil_history *history, const soil_scale *scale,
                              qapla_soil_band forecast);

/* In frozen soil the median is "no change": what moves the reading then is the weather, not drying. */
qapla_soil_band qapla_calibration_correct(const soil_calibration *calibration, const soil_scale *scale,
                                          qapla_soil_band raw, bool frozen);

/* The recent error over that of "no change"; NAN before there is any. */
float qapla_calibration_loss(const soil_calibration *calibration);

/* What the plot did on its latest days without water. All zeros leaves the forecast to speak alone. */
typedef struct {
    float fall_a_day; /* their median */
    float dip;        /* how far below the present reading the last of them went */
} recent_drying;

/* A day that began above `capacity`, which may be NAN, was drainage and is left out. */
recent_drying qapla_recent_drying(const soil_history *history, const soil_scale *scale, float capacity);

/* When the moisture will have fallen by `fall`, in the terms of qapla_soil_result.water_in_h. */
qapla_soil_band qapla_crossing_h(const qapla_soil_band change[HORIZONS], recent_drying recent, float fall);

#endif
