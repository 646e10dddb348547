/* The learner's memory, shared by the path of a reading (soil.c), the plot's state, the result and the answers. */
#ifndef QAPLA_SENSE_SOIL_SOIL_INTERNAL_H
#define QAPLA_SENSE_SOIL_SOIL_INTERNAL_H

#include "sense/soil/forecast_internal.h"
#include "sense/soil/levels_internal.h"
#include "sense/soil/probe_internal.h"

typedef struct {
    bool on;
    bool contradicted; /* the evidence is for the other position */
    float contradicted_s;
} soil_latch;

/* All zeros is a plot with nothing the matter. */
typedef struct {
    soil_latch frozen, waterlogged, water_now, water_soon;
} soil_states;

/* What a replay of the history can rebuild. saving.c stores it as one part, so a change needs a new version. */
typedef struct {
    soil_scale scale;
    soil_probe probe;
    soil_thermometer thermometer;
    soil_waterings waterings;
    deeper_probes deeper;
    soil_states states;
    soil_calibration calibration;
    qapla_soil_band change[HORIZONS]; /* the forecast, from the present moisture */
    recent_drying drying;
    float temperature_c;
    uint32_t commissioned_h;
    uint32_t followed_hour; /* the latest whose reading has been learned from */
    uint32_t batch_hour, untrained_h;
} soil_tracking;

typedef struct {
    soil_tracking tracking;
    soil_levels levels;
    soil_answers answers;
    recent_history recent;
    qapla_soil_result result;
} soil_retained;

_Static_assert(sizeof(soil_retained) <= 6 * 1024, "it must fit in RTC memory");

struct qapla_soil {
    qapla_soil_config config;
    soil_retained retained;
    soil_history history;
    soil_forecaster forecaster;
};

static inline bool is_commissioned(const soil_tracking *tracking) {
    return tracking->commissioned_h >= COMMISSIONING_H;
}

static inline plot_levels levels_in_use(const qapla_soil *soil) {
    const soil_retained *retained = &soil->retained;
    return qapla_levels_in_use(&retained->levels, &retained->tracking.waterings, &retained->answers, &soil->config,
                               is_commissioned(&retained->tracking));
}

static inline bool is_holding(const soil_tracking *tracking) {
    return tracking->probe.fault != QAPLA_SOIL_FAULT_NONE || tracking->states.waterlogged.on;
}

static inline bool is_thermometer_doubted(const soil_tracking *tracking) {
    return tracking->thermometer.health > THERMOMETER_TRUSTED;
}

static inline float believed_temperature_c(const soil_tracking *tracking) {
    return is_thermometer_doubted(tracking) ? NAN : tracking->temperature_c;
}

static inline bool is_cold(const soil_tracking *tracking) {
    return tracking->states.frozen.on || believed_temperature_c(tracking) <= NEAR_FREEZING_C;
}

static inline float level_now(const qapla_soil *soil) {
    return to_working_scale(soil->config.unit, soil->retained.tracking.probe.believed);
}

/* A probe that is recovering from a fault is forecast as soon as it is believed. */
static inline bool has_forecast(const soil_tracking *tracking) {
    return tracking->followed_hour >= 2 * DAY_H && tracking->probe.health != PROBE_FAILED;
}

static inline bool can_foresee(const soil_tracking *tracking, const plot_levels *levels) {
    return has_forecast(tracking) && isfinite(levels->refill) && !is_cold(tracking);
}

static inline float since_watering_h(const qapla_soil *soil) {
    uint32_t watered_hour = soil->retained.tracking.waterings.watered_hour;
    return watered_hour > 0 ? (float)(soil->history.clock.hours - watered_hour) : INFINITY;
}

void qapla_states_see_temperature(soil_states *states, float temperature_c, float elapsed_s);
void qapla_states_see_moisture(qapla_soil *soil, float elapsed_s);
/* For when the user has moved a level: each state follows the evidence at once. */
void qapla_states_reconsider(qapla_soil *soil);
qapla_soil_state qapla_states_current(const soil_tracking *tracking, bool can_judge);

/* Fills in all of the result that follows from what has been learned. */
void qapla_soil_describe(qapla_soil *soil);

#endif
