#include "sense/soil/states_internal.h"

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

static bool is_due(const state_evidence *evidence) {
    return !evidence->cold && evidence->smoothed <= evidence->levels.refill;
}

/* The forecast assumes that no water comes, so a plot within its routine is left to its routine. Just after water the
 * fall is mostly drainage. */
static bool is_due_within(const state_evidence *evidence, float hours) {
    bool within_routine = evidence->smoothed >= evidence->levels.routine_low;
    return !evidence->cold && evidence->water_in_h <= hours && !within_routine && evidence->since_watering_h >= DAY_H;
}

void qapla_states_see_moisture(soil_states *states, const state_evidence *evidence, float elapsed_s) {
    float refill = evidence->levels.refill;
    bool well_clear = evidence->moisture > refill + evidence->margin;
    bool relieved = well_clear || evidence->recent_low > refill;
    weigh(&states->water_now, states->water_now.on ? relieved : is_due(evidence), elapsed_s, CONFIRM_H);
    if (states->water_now.on) {
        set(&states->water_soon, false);
    } else if (states->water_soon.on) {
        bool put_off = well_clear && !is_due_within(evidence, NOT_SOON_H);
        weigh(&states->water_soon, put_off, elapsed_s, evidence->since_watering_h < DAY_H ? CONFIRM_H : 2 * DAY_H);
    } else {
        weigh(&states->water_soon, is_due_within(evidence, SOON_H), elapsed_s, CONFIRM_H);
    }
    bool contradicted = states->waterlogged.on ? evidence->flood == WATER_GONE : evidence->flood == WATER_STANDS;
    weigh(&states->waterlogged, contradicted, elapsed_s, states->waterlogged.on ? CONFIRM_H : DAY_H / 2);
}

void qapla_states_reconsider(soil_states *states, const state_evidence *evidence) {
    set(&states->water_now, is_due(evidence));
    set(&states->water_soon, !is_due(evidence) && is_due_within(evidence, SOON_H));
    set(&states->waterlogged, states->waterlogged.on && evidence->flood != WATER_GONE);
}

qapla_soil_state qapla_states_current(const soil_states *states, bool can_judge) {
    return states->frozen.on        ? QAPLA_SOIL_FROZEN
           : states->waterlogged.on ? QAPLA_SOIL_WATERLOGGED
           : states->water_now.on   ? QAPLA_SOIL_WATER_NOW
           : states->water_soon.on  ? QAPLA_SOIL_WATER_SOON
           : can_judge              ? QAPLA_SOIL_NORMAL
                                    : QAPLA_SOIL_LEARNING;
}
