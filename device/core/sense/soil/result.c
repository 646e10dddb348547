#include "sense/soil/soil_internal.h"

/* A change on the working scale, as it would read at the present level. */
static float in_probe_unit(const qapla_soil *soil, float change) {
    qapla_soil_unit unit = soil->config.unit;
    float now = level_now(soil);
    return unit == QAPLA_SOIL_UNIT_KPA ? from_working_scale(unit, now) - from_working_scale(unit, now - change)
                                       : change;
}

static qapla_soil_band moisture_at(const qapla_soil *soil, int horizon) {
    qapla_soil_unit unit = soil->config.unit;
    qapla_soil_band change = soil->retained.tracking.change[horizon];
    float now = has_forecast(&soil->retained.tracking) ? level_now(soil) : NAN;
    float low = from_working_scale(unit, now + change.p10), median = from_working_scale(unit, now + change.p50),
          high = from_working_scale(unit, now + change.p90);
    const soil_scale *scale = &soil->retained.tracking.scale;
    float widest =
        WIDEST_BAND * (from_working_scale(unit, scale->low + scale->range) - from_working_scale(unit, scale->low));
    float excess = horizon == IN_A_DAY && high - low > widest ? 1 - widest / (high - low) : 0;
    return (qapla_soil_band){fminf(low + excess * (median - low), median), median,
                             fmaxf(high - excess * (high - median), median)};
}

static void describe_levels(const qapla_soil *soil, plot_levels levels, qapla_soil_result *result) {
    const soil_retained *retained = &soil->retained;
    qapla_soil_unit unit = result->unit = soil->config.unit;
    result->field_capacity = levels.known ? from_working_scale(unit, levels.capacity) : NAN;
    result->refill_set_by_user = !isnan(retained->answers.refill_point);
    float proposed = isfinite(levels.refill) ? from_working_scale(unit, levels.refill) : NAN;
    result->refill_point = result->refill_set_by_user ? retained->answers.refill_point : proposed;
    result->deeper_probes = retained->tracking.deeper.count;
    for (uint32_t i = 0; i < QAPLA_SOIL_MAX_DEEPER_PROBES; i++) {
        bool present = i < result->deeper_probes, learned = unit != QAPLA_SOIL_UNIT_KPA && levels.known;
        result->deeper_moisture[i] = present ? retained->tracking.deeper.latest[i] : NAN;
        result->deeper_field_capacity[i] = !present  ? NAN
                                           : learned ? retained->levels.capacity[1 + i]
                                                     : result->field_capacity;
    }
}

void qapla_soil_describe(qapla_soil *soil) {
    const soil_tracking *tracking = &soil->retained.tracking;
    qapla_soil_result *result = &soil->retained.result;
    result->fault = (qapla_soil_fault)tracking->probe.fault;
    plot_levels levels = levels_in_use(soil);
    bool can_judge = levels.known || !isnan(soil->retained.answers.refill_point);
    qapla_soil_state state = qapla_states_current(tracking, can_judge);
    result->state = result->fault != QAPLA_SOIL_FAULT_NONE ? QAPLA_SOIL_SENSOR_FAULT : state;
    result->moisture = tracking->probe.believed;
    result->absent_s = tracking->probe.sign == QAPLA_SOIL_FAULT_ABSENT ? tracking->probe.sign_s : 0;
    result->temperature_c = tracking->temperature_c;
    result->temperature_doubted = is_thermometer_doubted(tracking);

    /* Without field capacity the true refill point may be far wetter, so no wait is promised. */
    bool can_date = can_judge || state == QAPLA_SOIL_WATER_NOW || state == QAPLA_SOIL_WATER_SOON;
    levels.refill = can_date || soil->retained.levels.count >= ENOUGH_SAMPLES ? levels.refill : -INFINITY;
    describe_levels(soil, levels, result);
    result->has_forecast = has_forecast(tracking);
    result->in_24_h = moisture_at(soil, IN_A_DAY);
    result->in_72_h = moisture_at(soil, IN_THREE_DAYS);
    result->water_in_h = result->state == QAPLA_SOIL_WATER_NOW ? (qapla_soil_band){0, 0, 0}
                         : can_date && can_foresee(tracking, &levels)
                             ? qapla_crossing_h(tracking->change, tracking->drying, level_now(soil) - levels.refill)
                             : (qapla_soil_band){NAN, NAN, NAN};
    result->since_watering_h = isfinite(since_watering_h(soil)) ? since_watering_h(soil) : NAN;
    result->watered_too_deep = tracking->deeper.too_deep;

    result->phase = !is_commissioned(tracking) ? QAPLA_LEARNER_COMMISSIONING
                    : is_holding(tracking)     ? QAPLA_LEARNER_HOLDING
                                               : QAPLA_LEARNER_ADAPTING;
    result->progress = (float)tracking->commissioned_h / COMMISSIONING_H;
    result->loss = qapla_calibration_loss(&tracking->calibration);
    result->error = isnan(result->loss) ? NAN : in_probe_unit(soil, tracking->calibration.error);
    result->naive_error = isnan(result->loss) ? NAN : in_probe_unit(soil, tracking->calibration.no_change_error);
    result->parameters = (uint32_t)(qapla_model_weights(soil->forecaster.model).size / sizeof(float)) + FEATURES;
    result->steps = soil->forecaster.progress.steps;
    result->rollbacks = soil->forecaster.progress.rollbacks;
}

const qapla_soil_result *qapla_soil_status(const qapla_soil *soil) {
    return &soil->retained.result;
}
