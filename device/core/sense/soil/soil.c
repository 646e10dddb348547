#include "sense/soil/soil_internal.h"

enum { LOW_BATTERY_DIVISOR = 4, LONGEST_ELAPSED_S = 366 * DAY_H * HOUR_S };

size_t qapla_soil_memory_bytes(void) {
    return sizeof(qapla_soil) + qapla_forecaster_memory_bytes();
}

qapla_soil *qapla_soil_init(void *memory, size_t memory_bytes, const qapla_soil_config *config) {
    bool fits =
        memory != NULL && memory_bytes >= qapla_soil_memory_bytes() && (uintptr_t)memory % _Alignof(qapla_soil) == 0;
    if (!fits || (unsigned)config->variant > QAPLA_SOIL_NO_ATTENTION || (unsigned)config->unit > QAPLA_SOIL_UNIT_KPA) {
        return NULL;
    }
    qapla_soil *soil = memory;
    soil->config = *config;
    qapla_forecaster_init(&soil->forecaster, soil + 1, config->compute);
    soil->retained.answers.refill_point = NAN;
    qapla_soil_learn_again(soil);
    return soil;
}

uint64_t qapla_soil_multiply_adds(const qapla_soil *soil) {
    return qapla_model_multiply_adds(soil->forecaster.model);
}

void *qapla_soil_retained(qapla_soil *soil, size_t *bytes) {
    *bytes = sizeof soil->retained;
    return &soil->retained;
}

static void take_temperature(qapla_soil *soil, float temperature_c, float elapsed_s) {
    soil_tracking *tracking = &soil->retained.tracking;
    tracking->temperature_c = temperature_c >= COLDEST_C && temperature_c <= HOTTEST_C ? temperature_c : NAN;
    qapla_thermometer_see(&tracking->thermometer, &soil->history, &tracking->scale, tracking->temperature_c, elapsed_s,
                          to_working_scale(soil->config.unit, tracking->probe.latest), levels_in_use(soil).refill);
    bool in_the_air = tracking->probe.fault == QAPLA_SOIL_FAULT_PULLED_OUT;
    qapla_states_see_temperature(&tracking->states, in_the_air ? NAN : believed_temperature_c(tracking), elapsed_s);
    tracking->states.frozen.on &= !is_thermometer_doubted(tracking);
}

/* `age_h` is that of the reading before this hour's. */
static void follow_plot(qapla_soil *soil, uint32_t age_h) {
    soil_retained *retained = &soil->retained;
    soil_tracking *tracking = &retained->tracking;
    plot_levels levels = levels_in_use(soil);
    bool flooded = tracking->states.waterlogged.on,
         asking = tracking->states.water_now.on || tracking->states.water_soon.on;
    bool watered = !flooded && qapla_waterings_follow(&tracking->waterings, &soil->history, &tracking->scale, age_h,
                                                      retained->levels.capacity[0], asking);
    retained->result.watering_noticed = watered;
    qapla_deeper_follow(&tracking->deeper, &tracking->scale, watered, since_watering_h(soil));
    qapla_levels_follow(&retained->levels, &soil->history, &tracking->scale, &tracking->deeper, &tracking->waterings,
                        flooded ? WATER_STANDS : qapla_standing_water(&levels, &soil->history, &tracking->scale));
    /* A probe that has never moved has taught nothing, and a gap counts for a day at most. */
    if (tracking->scale.change_count > 0) {
        tracking->commissioned_h = at_most(tracking->commissioned_h + at_most(age_h, DAY_H), COMMISSIONING_H);
    }
}

/* Returns how many hours have begun since the previous believed reading. */
static uint32_t take_moisture(qapla_soil *soil, float before) {
    soil_tracking *tracking = &soil->retained.tracking;
    soil_history *history = &soil->history;
    float level = to_working_scale(history->unit, tracking->probe.believed);
    /* A pulled probe that comes back drier sits in a new place. A wetter one may only have been watered. */
    if (tracking->probe.fault == QAPLA_SOIL_FAULT_PULLED_OUT &&
        qapla_history_lowest(history, history->clock.reading_age_h, FILLING_H) - level > tracking->scale.notable_rise) {
        qapla_levels_move(&soil->retained.levels);
    }
    qapla_history_record(history, level, believed_temperature_c(tracking));
    qapla_scale_see_change(&tracking->scale, level - to_working_scale(history->unit, before));
    uint32_t new_hours = at_most(history->clock.hours - tracking->followed_hour, HISTORY_H - 1);
    tracking->followed_hour = history->clock.hours;
    if (new_hours > 0) {
        qapla_scale_update(&tracking->scale, history, soil->retained.levels.capacity[0]);
        tracking->untrained_h += is_holding(tracking) ? 0 : new_hours;
    }
    if (new_hours > 0 && history->clock.hours > 1 && tracking->probe.fault == QAPLA_SOIL_FAULT_NONE &&
        !is_cold(tracking)) {
        follow_plot(soil, new_hours);
    }
    return new_hours;
}

static void train_batch(qapla_soil *soil, qapla_effort effort) {
    soil_tracking *tracking = &soil->retained.tracking;
    bool learns = soil->config.variant != QAPLA_SOIL_UNTRAINED && !is_holding(tracking) &&
                  tracking->probe.health == PROBE_TRUSTED;
    uint32_t divisor = effort == QAPLA_EFFORT_FULL      ? 1
                       : effort == QAPLA_EFFORT_REDUCED ? LOW_BATTERY_DIVISOR
                                                        : UINT16_MAX;
    uint32_t due_h = at_most(tracking->untrained_h, 2 * BATCH_H);
    uint32_t retraining = at_most(soil->forecaster.progress.retraining_steps, RETRAINING_STEPS_A_READING / divisor);
    for (uint32_t steps = retraining + (learns ? due_h / divisor / HOURS_A_STEP : 0); steps > 0; steps--) {
        qapla_forecaster_train(&soil->forecaster, soil->history.clock.hours);
    }
    soil->forecaster.progress.retraining_steps -= retraining;
    tracking->batch_hour = soil->history.clock.hours;
    tracking->untrained_h = due_h % (divisor * HOURS_A_STEP);
}

static void forecast(qapla_soil *soil) {
    soil_tracking *tracking = &soil->retained.tracking;
    qapla_soil_variant variant =
        soil->forecaster.progress.retraining_steps > 0 ? QAPLA_SOIL_UNTRAINED : soil->config.variant;
    qapla_forecaster_predict(&soil->forecaster, variant, tracking->change);
    if (!is_holding(tracking)) {
        qapla_calibration_update(&tracking->calibration, &soil->history, &tracking->scale, tracking->change[IN_A_DAY]);
    }
    for (qapla_soil_band *band = tracking->change; band < tracking->change + HORIZONS; band++) {
        *band = qapla_calibration_correct(&tracking->calibration, &tracking->scale, *band, tracking->states.frozen.on);
    }
    tracking->drying = qapla_recent_drying(&soil->history, &tracking->scale, soil->retained.levels.capacity[0]);
}

/* Soil at its driest so far may be resting for want of water, unless field capacity says otherwise. With the grower's
 * refill point the node would show calm, so that excuse then needs soil that was seen to dry. */
static bool may_have_dried_out(const qapla_soil *soil) {
    const soil_scale *scale = &soil->retained.tracking.scale;
    const qapla_soil_result *result = &soil->retained.result;
    bool has_dried = scale->high - scale->low > scale->notable_rise;
    return isnan(result->field_capacity) && (has_dried || !result->refill_set_by_user) &&
           scale->today <= scale->low + 2 * scale->notable_rise;
}

static plot_habits habits(const qapla_soil *soil) {
    const soil_tracking *tracking = &soil->retained.tracking;
    plot_levels levels = levels_in_use(soil);
    bool drained = levels.known && tracking->scale.today < levels.capacity + tracking->scale.notable_rise;
    float unwatered_h = since_watering_h(soil);
    bool had_routine = tracking->waterings.cycles >= ENOUGH_SAMPLES && unwatered_h <= LIFELESS_H + LONGEST_CYCLE_H;
    bool dormant = believed_temperature_c(tracking) <= DORMANT_C, raw = soil->config.unit == QAPLA_SOIL_UNIT_RAW;
    bool coarse = tracking->scale.resolution > UNCHANGED_SHARE * fabsf(tracking->scale.today);
    return (plot_habits){
        .cold = believed_temperature_c(tracking) <= NEAR_FREEZING_C,
        .may_rest = tracking->states.water_now.on || may_have_dried_out(soil) || (dormant && coarse),
        .overdue = !dormant && unwatered_h >= LIFELESS_H && (had_routine || (drained && !coarse && !raw)),
        .fall_a_day = tracking->waterings.fall_a_day,
        .refill = levels.refill,
    };
}

/* People try a probe in water, or set it in slurry. An early fall is then its arrival in the soil. If it was in fact
 * pulled out, it never sees field capacity, and that is reported. */
static bool was_not_yet_in_place(const soil_probe *probe, qapla_soil_unit unit, uint32_t fell_at_hour) {
    bool was_in_soil = is_water_content(unit) && probe->believed < pure_water(unit) / 2;
    bool is_in_soil = probe->latest > (1 - UNSEEN_STEP_DOWN_SHARE) * fabsf(probe->believed);
    return probe->fault == QAPLA_SOIL_FAULT_PULLED_OUT && probe->stepped &&
           (is_in_soil ? fell_at_hour < SETTLING_H : fell_at_hour < DAY_H && !was_in_soil);
}

const qapla_soil_result *qapla_soil_observe(qapla_soil *soil, const qapla_soil_reading *reading) {
    soil_tracking *tracking = &soil->retained.tracking;
    soil_history *history = &soil->history;
    qapla_soil_result *result = &soil->retained.result;
    qapla_history_catch_up(history, &soil->retained.recent);
    bool timed = reading->elapsed_s >= 0;
    float elapsed_s = timed ? fminf(reading->elapsed_s, (float)LONGEST_ELAPSED_S) : HOUR_S;
    uint32_t hour_before = history->clock.hours;
    history->clock.time_guessed |= !timed;
    qapla_history_advance(history, elapsed_s);
    take_temperature(soil, reading->temperature_c, elapsed_s);
    qapla_deeper_see(&tracking->deeper, history->unit, reading, history->clock.hours - hour_before);
    result->watering_noticed = false;

    float before = tracking->probe.believed;
    uint32_t gap_h = history->clock.reading_age_h;
    bool believed =
        qapla_probe_check(&tracking->probe, history, &tracking->scale, reading->moisture, elapsed_s, habits(soil));
    if (was_not_yet_in_place(&tracking->probe, history->unit, history->clock.hours - gap_h)) {
        qapla_soil_learn_again(soil);
        result->wants_checkpoint = true;
        return result;
    }
    bool rewrites_old_hours = believed ? gap_h > DAY_H || hour_before == 0 : history->clock.reading_age_h != gap_h;
    uint32_t new_hours = believed ? take_moisture(soil, before) : 0;
    result->wants_checkpoint = history->clock.hours - tracking->batch_hour >= BATCH_H || rewrites_old_hours ||
                               (soil->forecaster.progress.retraining_steps > 0 && reading->effort != QAPLA_EFFORT_NONE);
    if (result->wants_checkpoint || new_hours > 0) {
        qapla_soil_recall(&soil->forecaster.memory, history, &tracking->scale);
    }
    if (result->wants_checkpoint) {
        train_batch(soil, reading->effort);
    }
    if (new_hours > 0) {
        forecast(soil);
    }
    if (believed) {
        qapla_states_see_moisture(soil, elapsed_s);
    }
    qapla_history_copy_recent(history, &soil->retained.recent);
    qapla_soil_describe(soil);
    return result;
}
