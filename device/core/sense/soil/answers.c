#include "sense/soil/soil_internal.h"

bool qapla_soil_allows_refill_point(const qapla_soil *soil, float moisture) {
    return isnan(moisture) || is_possible(soil->config.unit, moisture);
}

bool qapla_soil_set_refill_point(qapla_soil *soil, float moisture) {
    if (!qapla_soil_allows_refill_point(soil, moisture)) {
        return false;
    }
    qapla_history_catch_up(&soil->history, &soil->retained.recent);
    soil->retained.answers.refill_point = moisture;
    soil->retained.answers.accepted_low = NAN;
    qapla_states_reconsider(soil);
    qapla_soil_describe(soil);
    return true;
}

void qapla_soil_learn_again(qapla_soil *soil) {
    soil_retained *retained = &soil->retained;
    soil_tracking *tracking = &retained->tracking;
    soil_answers answers = {retained->answers.refill_point, NAN, NAN};
    memset(retained, 0, sizeof *retained);
    memset(&soil->history, 0, sizeof soil->history);
    soil->history.unit = soil->config.unit;
    retained->answers = answers;
    tracking->temperature_c = tracking->probe.believed = tracking->probe.latest = NAN;
    retained->levels.knowledge = CAPACITY_UNSEEN;
    for (int i = 0; i < QAPLA_SOIL_MAX_DEEPER_PROBES; i++) {
        retained->levels.capacity[0] = retained->levels.capacity[1 + i] = tracking->deeper.hourly[i][0] = NAN;
    }
    qapla_forecaster_reset(&soil->forecaster, soil->config.seed);
    qapla_soil_describe(soil);
}

/* Another probe, or the same one in another place, reads a share of what the old one did. That share carries the
 * history and the levels over until the next watering. */
static void accept_probe(qapla_soil *soil) {
    soil_retained *retained = &soil->retained;
    soil_probe *probe = &retained->tracking.probe;
    float before = to_working_scale(soil->config.unit, probe->believed);
    probe->believed = probe->stepped && probe->sign != QAPLA_SOIL_FAULT_ABSENT ? probe->latest : probe->believed;
    probe->stepped = false;
    probe->vouched = true;
    probe->health = PROBE_TRUSTED;
    probe->sign = probe->fault = QAPLA_SOIL_FAULT_NONE;
    float share = to_working_scale(soil->config.unit, probe->believed) / before;
    if (share > 0 && share < 1) {
        for (uint32_t age = 0; age < HISTORY_H; age++) {
            soil->history.moisture[age] *= share;
        }
        retained->tracking.waterings.cycles = 0;
        qapla_history_copy_recent(&soil->history, &retained->recent);
        retained->levels.capacity[0] *= share;
        qapla_levels_move(&retained->levels);
        retained->answers.accepted_high = NAN;
    }
}

void qapla_soil_accept_as_normal(qapla_soil *soil) {
    soil_retained *retained = &soil->retained;
    qapla_soil_unit unit = soil->config.unit;
    qapla_soil_state state = retained->result.state;
    qapla_history_catch_up(&soil->history, &retained->recent);
    if (isnan(retained->tracking.temperature_c)) {
        retained->tracking.thermometer.health = THERMOMETER_NONE; /* It has been taken away. */
    }
    if (state == QAPLA_SOIL_SENSOR_FAULT) {
        accept_probe(soil);
    } else if (state == QAPLA_SOIL_WATERLOGGED) {
        retained->answers.accepted_high = retained->result.moisture;
        qapla_states_reconsider(soil);
    } else if (state == QAPLA_SOIL_WATER_SOON || state == QAPLA_SOIL_WATER_NOW) {
        /* Far enough down that the next three days do not bring the same call again. */
        const qapla_soil_result *result = &retained->result;
        float low = fminf(fminf(result->moisture, result->in_72_h.p50), result->refill_point);
        retained->answers.accepted_low =
            from_working_scale(unit, to_working_scale(unit, low) - retained->tracking.scale.watering_rise);
        retained->answers.refill_point = NAN;
        qapla_states_reconsider(soil);
    }
    qapla_soil_describe(soil);
}
