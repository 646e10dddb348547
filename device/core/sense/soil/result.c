#include "sense/soil/soil_internal.h"

static const qapla_soil_band UNKNOWN = {NAN, NAN, NAN};

static plot_levels levels_in_use(const qapla_soil *soil) {
    const soil_retained *retained = &soil->retained;
    return qapla_levels_in_use(&retained->levels, &retained->tracking.waterings, &retained->answers, soil->config.unit,
                               is_commissioned(&retained->tracking));
}

static float level_now(const qapla_soil *soil) {
    return to_working_scale(soil->config.unit, soil->retained.tracking.probe.believed);
}

/* A change on the working scale, as it would read at the present level. */
static float in_probe_unit(const qapla_soil *soil, float change) {
    qapla_soil_unit unit = soil->config.unit;
    float now = level_now(soil);
    return unit == QAPLA_SOIL_UNIT_KPA ? from_working_scale(unit, now) - from_working_scale(unit, now - change)
                                       : change;
}

/* A probe that is recovering from a fault is forecast as soon as it is believed. */
static bool has_forecast(const soil_tracking *tracking) {
    bool failing = tracking->probe.fault != QAPLA_SOIL_FAULT_NONE && tracking->probe.suspicion != QAPLA_SOIL_FAULT_NONE;
    return tracking->followed_hour >= 2 * DAY_H && !failing;
}

static qapla_soil_band moisture_at(const qapla_soil *soil, int horizon) {
    qapla_soil_unit unit = soil->config.unit;
    qapla_soil_band change = soil->retained.tracking.forecast.change[horizon];
    float now = has_forecast(&soil->retained.tracking) ? level_now(soil) : NAN;
    return (qapla_soil_band){from_working_scale(unit, now + change.p10), from_working_scale(unit, now + change.p50),
                             from_working_scale(unit, now + change.p90)};
}

static qapla_soil_band water_in_h(const qapla_soil *soil, recent_drying drying, float fall) {
    const soil_tracking *tracking = &soil->retained.tracking;
    bool known = has_forecast(tracking) && !isnan(fall) && !is_cold(tracking);
    return known ? qapla_crossing_h(&tracking->forecast, drying, fall) : UNKNOWN;
}

static float since_watering_h(const soil_tracking *tracking, uint32_t hour) {
    return tracking->waterings.watered_hour > 0 ? (float)(hour - tracking->waterings.watered_hour) : NAN;
}

/* A day's median is half a day old, so half a day's drying comes off it. Published tensions are for plain readings. */
static float smoothed(const soil_history *history, const soil_scale *scale, float moisture) {
    float today = qapla_day_median(history->moisture), yesterday = qapla_day_median(history->moisture + DAY_H);
    float dip = today - fmaxf(0, yesterday - today) / 2 - moisture;
    return moisture + (history->unit == QAPLA_SOIL_UNIT_KPA ? 0 : clamp(dip, 0, scale->noise / 2));
}

state_evidence qapla_soil_evidence(const qapla_soil *soil) {
    const soil_tracking *tracking = &soil->retained.tracking;
    plot_levels levels = levels_in_use(soil);
    float moisture = level_now(soil), without_wave = smoothed(&soil->history, &tracking->scale, moisture);
    float allowance = levels.capacity - levels.refill, flicker = FLICKER_STEPS * tracking->scale.resolution;
    return (state_evidence){
        .moisture = moisture,
        .smoothed = without_wave,
        .recent_low = qapla_history_lowest(&soil->history, 0, SOON_H),
        /* Drying may have stalled since the recent pace was measured, so a notification rests on the forecast alone. */
        .water_in_h = water_in_h(soil, (recent_drying){0, 0}, without_wave - levels.refill).p50,
        .since_watering_h = since_watering_h(tracking, soil->history.clock.hours),
        .margin = fminf(tracking->scale.watering_rise, allowance > 0 ? fmaxf(allowance / 2, flicker) : NAN),
        .water_stands = qapla_water_stands(&levels, &soil->history, &tracking->scale),
        .cold = is_cold(tracking),
        .levels = levels,
    };
}

static void describe_levels(const qapla_soil *soil, plot_levels levels, qapla_soil_result *result) {
    const soil_retained *retained = &soil->retained;
    qapla_soil_unit unit = result->unit = soil->config.unit;
    result->field_capacity = from_working_scale(unit, levels.capacity);
    result->refill_set_by_user = !isnan(retained->answers.refill_point);
    result->refill_point =
        result->refill_set_by_user ? retained->answers.refill_point : from_working_scale(unit, levels.refill);
    result->deeper_probes = retained->tracking.deeper.count;
    for (uint32_t i = 0; i < QAPLA_SOIL_MAX_DEEPER_PROBES; i++) {
        bool present = i < result->deeper_probes, learned = unit != QAPLA_SOIL_UNIT_KPA && !isnan(levels.capacity);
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
    result->state = result->fault != QAPLA_SOIL_FAULT_NONE
                        ? QAPLA_SOIL_SENSOR_FAULT
                        : qapla_states_current(&tracking->states, is_commissioned(tracking));
    result->moisture = tracking->probe.believed;
    result->temperature_c = tracking->temperature_c;
    result->temperature_doubted = qapla_thermometer_is_stuck(&tracking->thermometer);

    plot_levels levels = levels_in_use(soil);
    describe_levels(soil, levels, result);
    result->has_forecast = has_forecast(tracking);
    result->in_24_h = moisture_at(soil, IN_A_DAY);
    result->in_72_h = moisture_at(soil, IN_THREE_DAYS);
    result->water_in_h = result->state == QAPLA_SOIL_WATER_NOW
                             ? (qapla_soil_band){0, 0, 0}
                             : water_in_h(soil, tracking->drying, level_now(soil) - levels.refill);
    result->since_watering_h = since_watering_h(tracking, soil->retained.recent.clock.hours);
    result->watered_too_deep = tracking->deeper.too_deep;

    result->phase = !is_commissioned(tracking) ? QAPLA_LEARNER_COMMISSIONING
                    : is_holding(tracking)     ? QAPLA_LEARNER_HOLDING
                                               : QAPLA_LEARNER_ADAPTING;
    result->progress = (float)tracking->commissioned_h / COMMISSIONING_H;
    result->loss = qapla_calibration_loss(&tracking->calibration);
    const horizon_record *record = &tracking->calibration.records[IN_A_DAY];
    result->error = isnan(result->loss) ? NAN : in_probe_unit(soil, record->error);
    result->naive_error = isnan(result->loss) ? NAN : in_probe_unit(soil, record->no_change_error);
    result->parameters = (uint32_t)(soil->forecaster.averaged.size / sizeof(float));
    result->steps = soil->progress.steps;
    result->rollbacks = soil->progress.rollbacks;
}

const qapla_soil_result *qapla_soil_status(const qapla_soil *soil) {
    return &soil->retained.result;
}
