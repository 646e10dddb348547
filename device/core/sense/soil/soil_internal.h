/* The learner's memory, shared by the path of a reading (soil.c), its result (result.c) and the answers (answers.c). */
#ifndef QAPLA_SENSE_SOIL_SOIL_INTERNAL_H
#define QAPLA_SENSE_SOIL_SOIL_INTERNAL_H

#include "sense/soil/calibration_internal.h"
#include "sense/soil/crossing_internal.h"
#include "sense/soil/probe_internal.h"
#include "sense/soil/states_internal.h"

/* What a replay of the history can rebuild. saving.c stores it as one part, so a change needs a new version. */
typedef struct {
    soil_scale scale;
    soil_probe probe;
    soil_thermometer thermometer;
    soil_waterings waterings;
    deeper_probes deeper;
    soil_states states;
    soil_calibration calibration;
    soil_forecast forecast;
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
    uint32_t retraining_steps; /* still to take before the transformer is believed */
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

/* Fills in all of the result that follows from what has been learned. */
void qapla_soil_describe(qapla_soil *soil);
/* The history must have caught up. */
state_evidence qapla_soil_evidence(const qapla_soil *soil);

#endif
