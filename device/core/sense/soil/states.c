/* The plot's state. Each change becomes a notification, so every condition must last before it counts, and ends only
 * well clear of where it began. */
#include "sense/soil/soil_internal.h"

static void set(soil_latch *latch, bool on) {
    *latch = (soil_latch){.on = on};
}

static void weigh(soil_latch *latch, bool contradicted, float elapsed_s, float needed_h) {
    latch->contradicted_s = contradicted && latch->contradicted ? latch->contradicted_s + elapsed_s : 0;
    latch->contradicted = contradicted;
    if (latch->contradicted_s >= needed_h * HOUR_S) {
        set(latch, !latch->on);
    }
}

void qapla_states_see_temperature(soil_states *states, float temperature_c, float elapsed_s) {
    if (states->frozen.on) {
        /* No temperature counts as a thaw: a thermometer that dies in winter must not silence the node for good. */
        weigh(&states->frozen, isnan(temperature_c) || temperature_c > NEAR_FREEZING_C, elapsed_s, DAY_H);
    } else if (!isnan(temperature_c)) {
        weigh(&states->frozen, temperature_c <= FREEZING_C, elapsed_s, 1);
    }
}

/* The reading without any dip that the daily wave explains. A day's median is half a day old, so half a day's drying
 * comes off it. Published tensions are for plain readings. */
static float smoothed(const qapla_soil *soil) {
    const soil_scale *scale = &soil->retained.tracking.scale;
    float dip = scale->today - fmaxf(0, scale->yesterday - scale->today) / 2 - level_now(soil);
    return level_now(soil) + (soil->config.unit == QAPLA_SOIL_UNIT_KPA ? 0 : clamp(dip, 0, scale->noise / 2));
}

static bool is_due(const qapla_soil *soil, const plot_levels *levels) {
    return !is_cold(&soil->retained.tracking) && smoothed(soil) <= levels->refill;
}

/* The forecast assumes that no water comes, so a plot within its routine is left to its routine. Just after water the
 * fall is mostly drainage. Drying may have stalled since its recent pace was measured, so that pace has no say. */
static bool is_due_within(const qapla_soil *soil, const plot_levels *levels, float hours) {
    const soil_tracking *tracking = &soil->retained.tracking;
    return can_foresee(tracking, levels) && smoothed(soil) < levels->routine_low && since_watering_h(soil) >= DAY_H &&
           qapla_crossing_h(tracking->change, (recent_drying){0, 0}, smoothed(soil) - levels->refill).p50 <= hours;
}

void qapla_states_see_moisture(qapla_soil *soil, float elapsed_s) {
    soil_states *states = &soil->retained.tracking.states;
    const soil_scale *scale = &soil->retained.tracking.scale;
    plot_levels levels = levels_in_use(soil);
    float half_way = levels.capacity > levels.refill ? (levels.capacity - levels.refill) / 2 : INFINITY;
    float margin = fminf(scale->watering_rise, fmaxf(half_way, FLICKER_STEPS * scale->resolution));
    bool well_clear = level_now(soil) > levels.refill + margin;
    bool relieved = well_clear || qapla_history_lowest(&soil->history, 0, SOON_H) > levels.refill;
    weigh(&states->water_now, states->water_now.on ? relieved : is_due(soil, &levels), elapsed_s, CONFIRM_H);
    if (states->water_now.on) {
        set(&states->water_soon, false);
    } else if (states->water_soon.on) {
        bool put_off = well_clear && !is_due_within(soil, &levels, NOT_SOON_H);
        weigh(&states->water_soon, put_off, elapsed_s, since_watering_h(soil) < DAY_H ? CONFIRM_H : 2 * DAY_H);
    } else {
        weigh(&states->water_soon, is_due_within(soil, &levels, SOON_H), elapsed_s, CONFIRM_H);
    }
    bool flooded = states->waterlogged.on;
    bool contradicted = qapla_standing_water(&levels, &soil->history, scale) == (flooded ? WATER_GONE : WATER_STANDS);
    weigh(&states->waterlogged, contradicted, elapsed_s, flooded ? CONFIRM_H : DAY_H / 2);
}

void qapla_states_reconsider(qapla_soil *soil) {
    soil_tracking *tracking = &soil->retained.tracking;
    soil_states *states = &tracking->states;
    plot_levels levels = levels_in_use(soil);
    bool drained = qapla_standing_water(&levels, &soil->history, &tracking->scale) == WATER_GONE;
    set(&states->water_now, is_due(soil, &levels));
    set(&states->water_soon, !states->water_now.on && is_due_within(soil, &levels, SOON_H));
    set(&states->waterlogged, states->waterlogged.on && !drained);
}

qapla_soil_state qapla_states_current(const soil_tracking *tracking, bool can_judge) {
    const soil_states *states = &tracking->states;
    return states->frozen.on                        ? QAPLA_SOIL_FROZEN
           : states->waterlogged.on                 ? QAPLA_SOIL_WATERLOGGED
           : states->water_now.on                   ? QAPLA_SOIL_WATER_NOW
           : states->water_soon.on                  ? QAPLA_SOIL_WATER_SOON
           : can_judge && is_commissioned(tracking) ? QAPLA_SOIL_NORMAL
                                                    : QAPLA_SOIL_LEARNING;
}
