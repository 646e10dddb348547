#include "sense/soil/probe_internal.h"

/* Drainage is quick, but only takes back what has just arrived. A probe in the air then stays where it fell, while soil
 * that dries so fast goes on drying. */
static bool has_stepped_down(const soil_probe *probe, const soil_history *history, const soil_scale *scale, float level,
                             bool cold) {
    float before = to_working_scale(history->unit, probe->believed);
    if (probe->stepped && probe->step_to < before && level < (probe->step_to + before) / 2) {
        return probe->step_to - level < (before - probe->step_to) / 2;
    }
    uint32_t age_h = history->clock.reading_age_h;
    bool sudden = !history->clock.time_guessed && age_h <= 2 * SUDDEN_H && !cold && scale->change_count > 0;
    float size = fmaxf(fabsf(scale->high), scale->range);
    float limit = fmaxf((sudden ? STEP_DOWN_SHARE : UNSEEN_STEP_DOWN_SHARE) * size, scale->noise);
    bool leapt =
        history->unit != QAPLA_SOIL_UNIT_KPA || probe->believed - from_working_scale(history->unit, level) > STEP_KPA;
    return leapt && age_h <= 3 * DAY_H && before - level > limit &&
           qapla_history_lowest(history, age_h, 3 * DAY_H) - level > limit / 2;
}

/* Water that lifts a reading far above its range soaks in or drains. An electrical fault pins it there. */
static bool is_pinned_high(const soil_probe *probe, const soil_history *history, const soil_scale *scale, float level) {
    float before = to_working_scale(history->unit, probe->believed);
    bool far_above = level - fmaxf(scale->high, before) > fmaxf(scale->range, fabsf(scale->high) / 2) + scale->noise;
    bool moves_up_there = probe->stepped && probe->step_to > before && level != probe->step_to;
    return far_above && !moves_up_there;
}

/* How far the latest hours stray from their mean, beyond what their noise explains. NAN if one is missing. */
static float movement(const float *hourly, uint32_t hours) {
    float above = 0, strayed = 0;
    for (uint32_t age = 0; age < hours; age++) {
        above += hourly[age] - hourly[0];
    }
    float mean = hourly[0] + above / (float)hours;
    for (uint32_t age = 0; age < hours; age++) {
        strayed += fabsf(hourly[age] - mean) - NOISE_STRAYS * fabsf(hourly[age] - hourly[age + 1]);
    }
    return strayed / (float)hours;
}

/* Soil comes to rest gradually. A probe stops dead, where the quietest of the days before would have moved it far. */
static bool has_stopped_dead(const soil_history *history, const soil_scale *scale, uint32_t flat_h) {
    float quietest_day = INFINITY;
    for (uint32_t age_h = flat_h; age_h < flat_h + 3 * DAY_H; age_h += DAY_H) {
        float high = qapla_history_highest(history, age_h, DAY_H), low = qapla_history_lowest(history, age_h, DAY_H);
        /* The driest soil may simply have run out of water to lose. */
        bool drying_out = low <= scale->low + scale->notable_rise && low < scale->high * (1 - STEP_DOWN_SHARE);
        float drying = drying_out ? history->moisture[at_most(age_h + DAY_H, HISTORY_H - 1)] - low : 0;
        quietest_day = fminf(quietest_day, high - low - drying);
    }
    return (quietest_day / scale->resolution - FLICKER_STEPS / 2) * (float)flat_h / DAY_H >= STUCK_MISSED_STEPS;
}

/* Noise that wanders, and a wave from the probe's own warmth, pass for life within a day. But a plot with a routine of
 * waterings does not go without both them and drying. */
static bool has_left_its_routine(const soil_history *history, probe_excuses excuses) {
    day_medians days = qapla_history_days(history, LIFELESS_H);
    return excuses.overdue && days.highest - days.lowest <= DRYING_SHARE * fabsf(days.highest);
}

/* For how many hours the probe has shown none of its usual life; 0 if it has, or if that is too soon to tell. */
static uint32_t lifeless_h(const soil_probe *probe, const soil_history *history, const soil_scale *scale,
                           float moisture, probe_excuses excuses) {
    bool tension = history->unit == QAPLA_SOIL_UNIT_KPA;
    uint32_t flat_h = moisture == probe->believed ? (uint32_t)(probe->flat_s / HOUR_S) : 0;
    if (excuses.cold || (tension && moisture < REFILL_KPA)) {
        return 0;
    }
    if (tension && fabsf(moisture) < NO_TENSION_KPA) {
        return flat_h >= STUCK_H ? flat_h : 0; /* A tensiometer that has lost its water reads like a flood. */
    }
    bool may_rest = scale->resolution == 0 || (tension && moisture > SATURATED_KPA);
    if (flat_h >= STUCK_H && !may_rest && has_stopped_dead(history, scale, flat_h)) {
        return flat_h;
    }
    bool due = history->clock.reading_age_h > 0 && history->clock.reading_age_h <= DAY_H &&
               history->clock.hours > probe->recovered_hour + LIFELESS_H && !excuses.dry;
    bool lifeless = due && (movement(history->moisture, LIFELESS_H) <= LIFELESS_SHARE * scale->range ||
                            has_left_its_routine(history, excuses));
    return lifeless ? LIFELESS_H : 0;
}

static qapla_soil_fault sign_of(soil_probe *probe, soil_history *history, const soil_scale *scale, float moisture,
                                probe_excuses excuses) {
    qapla_soil_unit unit = history->unit;
    bool started = history->clock.hours > 0;
    if (!is_possible(unit, moisture)) {
        bool at_an_end = started && is_water_content(unit) && fabsf(moisture) <= pure_water(unit);
        return !at_an_end                        ? QAPLA_SOIL_FAULT_ABSENT
               : moisture < pure_water(unit) / 2 ? QAPLA_SOIL_FAULT_PULLED_OUT
                                                 : QAPLA_SOIL_FAULT_STUCK;
    }
    if (!started) { /* A logger writes zeros until its probe is plugged in. */
        return moisture == 0 && unit == QAPLA_SOIL_UNIT_RAW ? QAPLA_SOIL_FAULT_ABSENT : QAPLA_SOIL_FAULT_NONE;
    }
    float level = to_working_scale(unit, moisture);
    probe->resting &= fabsf(level - probe->rest) <= probe->rest_reach;
    uint32_t still_h = probe->resting ? 0 : lifeless_h(probe, history, scale, moisture, excuses);
    if (still_h > 0) {
        probe->resting = true;
        probe->vouched = false;
        probe->rest = qapla_day_median(history->moisture);
        probe->rest_reach = fmaxf(scale->jitter, FLICKER_STEPS / 2 * scale->resolution) + fabsf(level - probe->rest) +
                            4 * fmaxf(0, movement(history->moisture, DAY_H));
        float strayed = qapla_history_highest(history, 0, still_h / 2) - qapla_history_lowest(history, 0, still_h / 2);
        probe->rest_reach = fmaxf(probe->rest_reach, fminf(strayed, scale->notable_rise / 2));
        qapla_history_retract(history, still_h + 1);
    }
    if (probe->resting && !probe->vouched) {
        return QAPLA_SOIL_FAULT_STUCK;
    }
    bool down = has_stepped_down(probe, history, scale, level, excuses.cold);
    bool has_landed = down && probe->stepped && probe->fault == QAPLA_SOIL_FAULT_PULLED_OUT;
    probe->stepped = down || is_pinned_high(probe, history, scale, level);
    probe->step_to = has_landed ? probe->step_to : level;
    return down ? QAPLA_SOIL_FAULT_PULLED_OUT : probe->stepped ? QAPLA_SOIL_FAULT_STUCK : QAPLA_SOIL_FAULT_NONE;
}

/* How long a sign, or the lack of one, must last. The longer wait after a relapse keeps a loose contact to one alert.
 */
static uint32_t patience_h(const soil_probe *probe) {
    return probe->sign == QAPLA_SOIL_FAULT_NONE                      ? (probe->relapsed ? STUCK_H : RECOVERY_H)
           : probe->sign == QAPLA_SOIL_FAULT_PULLED_OUT              ? SUDDEN_H
           : probe->sign == QAPLA_SOIL_FAULT_STUCK && probe->resting ? 0
                                                                     : DAY_H;
}

static void follow_health(soil_probe *probe, uint32_t hour) {
    bool sound = probe->sign == QAPLA_SOIL_FAULT_NONE, lasted = probe->sign_s >= (float)patience_h(probe) * HOUR_S;
    bool failed = probe->health == PROBE_FAILED || probe->health == PROBE_RECOVERING;
    if (!sound && lasted) {
        probe->health = PROBE_FAILED;
        probe->fault = probe->sign;
        probe->relapsed |= probe->recovered_hour > 0 && hour - probe->recovered_hour <= WEEK_H;
    } else if (!sound) {
        probe->health = failed ? PROBE_FAILED : PROBE_SUSPECT;
    } else if (failed && !lasted) {
        probe->health = PROBE_RECOVERING;
    } else {
        probe->health = PROBE_TRUSTED;
        probe->fault = QAPLA_SOIL_FAULT_NONE;
        probe->recovered_hour = failed ? hour : probe->recovered_hour;
        probe->relapsed = false;
    }
}

bool qapla_probe_check(soil_probe *probe, soil_history *history, const soil_scale *scale, float moisture,
                       float elapsed_s, probe_excuses excuses) {
    qapla_soil_fault sign = sign_of(probe, history, scale, moisture, excuses);
    bool sound = sign == QAPLA_SOIL_FAULT_NONE;
    bool goes_on = sign == probe->sign || (sign == QAPLA_SOIL_FAULT_ABSENT && probe->sign != QAPLA_SOIL_FAULT_NONE);
    bool may_be_ice = sign == QAPLA_SOIL_FAULT_PULLED_OUT && excuses.cold;
    probe->sign_s = goes_on && !may_be_ice ? probe->sign_s + elapsed_s : 0;
    probe->sign = sign;
    probe->latest = moisture;
    if (sound) {
        /* A value that comes back after a long silence was not seen to stand still. */
        bool repeated = moisture == probe->believed && history->clock.reading_age_h <= DAY_H;
        probe->flat_s = repeated ? probe->flat_s + elapsed_s : 0;
        probe->believed = moisture;
    }
    follow_health(probe, history->clock.hours);
    return sound;
}

void qapla_probe_accept(soil_probe *probe) {
    probe->believed = probe->stepped && probe->sign != QAPLA_SOIL_FAULT_ABSENT ? probe->latest : probe->believed;
    probe->stepped = false;
    probe->vouched = true;
    probe->health = PROBE_TRUSTED;
    probe->sign = probe->fault = QAPLA_SOIL_FAULT_NONE;
}

/* Soil does not leap to a temperature and then keep it for a day. It may thaw at 0 °C for many, but not for ever. */
void qapla_thermometer_see(soil_thermometer *thermometer, const soil_history *history, float temperature_c,
                           float elapsed_s) {
    float moved_c = fabsf(temperature_c - thermometer->rest_c);
    bool missing = isnan(temperature_c);
    float reach_c = thermometer->doubted ? COARSEST_STEP_C : thermometer->stepped ? FLICKER_C : 0;
    /* Frost silences the node, so there it takes more than noise to clear a doubt. */
    reach_c = thermometer->doubted && thermometer->rest_c <= NEAR_FREEZING_C ? STEP_C / 2 : reach_c;
    if (!missing && (!thermometer->fitted || moved_c > reach_c)) {
        bool stepped = thermometer->fitted && moved_c > STEP_C && elapsed_s <= 2 * SUDDEN_H * HOUR_S;
        *thermometer = (soil_thermometer){.rest_c = temperature_c, .fitted = true, .stepped = stepped};
    } else if (thermometer->fitted) {
        thermometer->rest_s += fminf(elapsed_s, RECOVERY_H * HOUR_S);
    }
    uint32_t patience_h = thermometer->stepped ? DAY_H : missing ? WEEK_H : LIFELESS_H;
    bool due = history->clock.reading_age_h == 1 && history->clock.hours > LIFELESS_H && !missing;
    thermometer->doubted |= thermometer->rest_s >= (float)patience_h * HOUR_S ||
                            (due && movement(history->temperature_c + 1, LIFELESS_H) <= 0);
}
