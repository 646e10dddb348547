#include "sense/soil/probe_internal.h"

/* A sudden fall to well below the last three days, which drainage cannot make. It goes on counting while the reading
 * stays near where it landed, as a probe in the air does. Soil that dries so fast goes on drying. */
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

/* A straight line through the last LIFELESS_H, and how far the readings stray from it. */
typedef struct {
    float fall_a_day;
    float hours_stray, hourly_change; /* on average; NAN if an hour is missing */
    extremes days_stray;              /* by their medians, which neither noise nor a daily wave moves */
} trend;

static trend trend_of(const float *hourly) {
    const uint32_t half_h = LIFELESS_H / 2;
    float newer = 0, fall_an_hour = 0;
    for (uint32_t age = 0; age < half_h; age++) {
        newer += (hourly[age] - hourly[0]) / (float)half_h;
        fall_an_hour += (hourly[age + half_h] - hourly[age]) / (float)(half_h * half_h);
    }
    trend found = {.fall_a_day = fall_an_hour * DAY_H};
    for (uint32_t age = 0; age < LIFELESS_H; age++) {
        float line = hourly[0] + newer + fall_an_hour * ((float)age - (float)(half_h - 1) / 2);
        found.hours_stray += fabsf(hourly[age] - line) / LIFELESS_H;
        found.hourly_change += fabsf(hourly[age + 1] - hourly[age]) / LIFELESS_H;
        /* The days overlap, since one place of their boundary can cut a two-day routine into equal halves. */
        if (age > 0 && age % (DAY_H / 2) == 0) {
            found.days_stray = widened(found.days_stray, qapla_day_median(hourly + age - DAY_H / 2) - line);
        }
    }
    return found;
}

static bool is_straight(trend line, float resolution) {
    return line.hours_stray <= fmaxf(NOISE_STRAYS * line.hourly_change, ROUNDING_STEPS / 3 * resolution);
}

/* A gap is bridged by a straight line, which would pass for no life. */
static bool was_watched(const soil_history *history) {
    uint32_t missing_h = 0;
    for (uint32_t age = 0; age < LIFELESS_H; age++) {
        missing_h += !history->trusted[age];
    }
    return history->trusted[LIFELESS_H] && missing_h <= 2 * DAY_H;
}

/* Soil dries at something like its usual pace, or else it moves with the days. A probe's own warmth can fake a daily
 * wave, so where water is overdue too, the days themselves must differ. */
static bool shows_life(const soil_history *history, const soil_scale *scale, plot_habits plot) {
    trend line = trend_of(history->moisture);
    float unchanged = UNCHANGED_SHARE * fabsf(scale->today);
    float slowest_a_day = plot.overdue ? SLOWEST_PACE * fmaxf(0, plot.fall_a_day) : 0;
    bool dries = (line.fall_a_day - slowest_a_day) * LIFELESS_H / DAY_H > unchanged;
    bool days_differ =
        line.days_stray.high - line.days_stray.low > fmaxf(unchanged, ROUNDING_STEPS * scale->resolution);
    return dries || (!is_straight(line, scale->resolution) && (days_differ || !plot.overdue));
}

/* Soil comes to rest gradually. A probe has stopped dead if, at the pace of the quietest of the three days before, the
 * reading would have moved by many steps since. */
static bool has_stopped_dead(const soil_history *history, const soil_scale *scale, uint32_t flat_h) {
    float quietest_day = INFINITY;
    for (uint32_t age_h = flat_h; age_h < flat_h + 3 * DAY_H; age_h += DAY_H) {
        extremes day = qapla_history_extremes(history, age_h, DAY_H);
        /* The driest soil may simply have run out of water to lose. */
        bool drying_out = day.low <= scale->low + scale->notable_rise && day.low < scale->high * (1 - STEP_DOWN_SHARE);
        float drying = drying_out ? history->moisture[at_most(age_h + DAY_H, HISTORY_H - 1)] - day.low : 0;
        quietest_day = fminf(quietest_day, day.high - day.low - drying);
    }
    return (quietest_day / scale->resolution - FLICKER_STEPS / 2) * (float)flat_h / DAY_H >= STUCK_MISSED_STEPS;
}

/* For how many hours the probe has shown none of its usual life; 0 if it has, or if that is too soon to tell. */
static uint32_t lifeless_h(const soil_history *history, const soil_scale *scale, float moisture, plot_habits plot) {
    bool tension = history->unit == QAPLA_SOIL_UNIT_KPA;
    uint32_t age_h = history->clock.reading_age_h, flat_h = age_h;
    if (plot.cold || (tension && moisture < REFILL_KPA) || age_h == 0 || age_h > DAY_H) {
        return 0;
    }
    float level = to_working_scale(history->unit, moisture);
    const bool *trusted = history->trusted; /* A power cut costs one hour's trust, and does not end a flat spell. */
    while (flat_h + 1 < HISTORY_H && (trusted[flat_h] || trusted[flat_h + 1]) &&
           history->moisture[flat_h + 1] == level) {
        flat_h++;
    }
    bool flat = flat_h >= STUCK_H;
    if (tension && fabsf(moisture) < NO_TENSION_KPA) {
        return flat ? flat_h : 0; /* A tensiometer that has lost its water reads like a flood. */
    }
    if (flat && scale->resolution > 0 && !(tension && moisture > SATURATED_KPA) &&
        has_stopped_dead(history, scale, flat_h)) {
        return flat_h;
    }
    return was_watched(history) && !plot.may_rest && !shows_life(history, scale, plot) ? LIFELESS_H : 0;
}

/* A lifeless probe rests until a reading leaves its resting level. That level follows any slow drift. If it sinks to
 * the refill point the probe is believed after all, since the drift may have been a slow drought. */
static void follow_rest(soil_probe *probe, soil_history *history, const soil_scale *scale, float moisture,
                        float elapsed_s, plot_habits plot) {
    float away = to_working_scale(history->unit, moisture) - probe->rest;
    float drift = away * fminf(elapsed_s / (DAY_H * HOUR_S), 1);
    float dry = plot.refill - scale->resolution;
    bool runs_dry = probe->rest > dry && probe->rest + drift <= dry;
    probe->resting &= fabsf(away) <= probe->rest_reach && !runs_dry;
    probe->rest += drift;
    uint32_t still_h = probe->resting ? 0 : lifeless_h(history, scale, moisture, plot);
    if (still_h > 0) {
        extremes lately = qapla_history_extremes(history, 0, still_h / 2);
        probe->resting = true;
        probe->vouched = false;
        probe->rest = scale->today;
        probe->rest_reach = fmaxf(lately.high - lately.low + scale->resolution, FLICKER_STEPS * scale->resolution);
        qapla_history_retract(history, still_h + 1);
    }
}

static qapla_soil_fault sign_of(soil_probe *probe, soil_history *history, const soil_scale *scale, float moisture,
                                float elapsed_s, plot_habits plot) {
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
    follow_rest(probe, history, scale, moisture, elapsed_s, plot);
    if (probe->resting && !probe->vouched) {
        return QAPLA_SOIL_FAULT_STUCK;
    }
    float level = to_working_scale(unit, moisture);
    bool down = has_stepped_down(probe, history, scale, level, plot.cold);
    bool has_landed = down && probe->stepped && probe->fault == QAPLA_SOIL_FAULT_PULLED_OUT;
    probe->stepped = down || is_pinned_high(probe, history, scale, level);
    probe->step_to = has_landed ? probe->step_to : level;
    return down ? QAPLA_SOIL_FAULT_PULLED_OUT : probe->stepped ? QAPLA_SOIL_FAULT_STUCK : QAPLA_SOIL_FAULT_NONE;
}

/* How long a sign, or the lack of one, must last. A longer wait after a relapse keeps a loose contact to one alert. */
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
                       float elapsed_s, plot_habits plot) {
    qapla_soil_fault sign = sign_of(probe, history, scale, moisture, elapsed_s, plot);
    bool sound = sign == QAPLA_SOIL_FAULT_NONE;
    bool goes_on = sign == probe->sign || (sign == QAPLA_SOIL_FAULT_ABSENT && probe->sign != QAPLA_SOIL_FAULT_NONE);
    bool may_be_ice = sign == QAPLA_SOIL_FAULT_PULLED_OUT && plot.cold;
    probe->sign_s = goes_on && !may_be_ice ? probe->sign_s + elapsed_s : 0;
    probe->sign = sign;
    probe->latest = moisture;
    probe->believed = sound ? moisture : probe->believed;
    follow_health(probe, history->clock.hours);
    return sound;
}

/* Ice reads far drier than water, and the share that is ice changes only with the temperature. */
static bool soil_denies_frost(const soil_history *history, const soil_scale *scale, uint32_t plunge_hour, float level,
                              float refill) {
    uint32_t plunged_h = history->clock.hours - plunge_hour;
    if (plunge_hour > 0 && plunged_h >= 2 * SUDDEN_H && plunged_h <= 2 * DAY_H) {
        float before = qapla_history_lowest(history, plunged_h + SUDDEN_H, DAY_H);
        return before - level < ICE_SHARE * fabsf(before);
    }
    const float *moisture = history->moisture, *temperature_c = history->temperature_c;
    float today_c = qapla_day_median(temperature_c), yesterday_c = qapla_day_median(temperature_c + DAY_H);
    float least_rise = fmaxf(RISE_SHARE_OF_READING * fabsf(scale->high), FLICKER_STEPS / 2 * scale->resolution);
    bool watered = scale->today - scale->yesterday > least_rise && today_c <= yesterday_c + SAME_C;
    bool moist = isfinite(refill) && scale->today > refill;
    if (today_c <= HARD_FROST_C && yesterday_c <= HARD_FROST_C && (moist || watered)) {
        return true;
    }
    extremes falls = {INFINITY, -INFINITY};
    bool as_cold_before = today_c <= NEAR_FREEZING_C;
    for (uint32_t age_h = 2 * DAY_H; as_cold_before && age_h <= STEADY_DRYING_H; age_h += 2 * DAY_H) {
        falls = widened(falls, qapla_day_median(moisture + age_h) - qapla_day_median(moisture + age_h - 2 * DAY_H));
        as_cold_before = history->trusted[age_h] && qapla_day_median(temperature_c + age_h) <= today_c + SAME_C;
    }
    return as_cold_before && falls.low > fmaxf(2 * DRYING_SHARE * fabsf(level), STEADY_SHARE * falls.high);
}

void qapla_thermometer_see(soil_thermometer *thermometer, const soil_history *history, const soil_scale *scale,
                           float temperature_c, float elapsed_s, float level, float refill) {
    bool missing = isnan(temperature_c), cold = temperature_c <= NEAR_FREEZING_C;
    float moved_c = temperature_c - thermometer->latest_c;
    uint32_t age_h = history->clock.reading_age_h;
    bool fell_with_probe = age_h <= 2 * DAY_H && history->temperature_c[age_h] > NEAR_FREEZING_C;
    bool cut =
        cold && age_h > DAY_H && (fell_with_probe || thermometer->waited_s > 0) && fabsf(moved_c) <= COARSEST_STEP_C;
    bool waits = thermometer->health == THERMOMETER_FALSE_FROST ? !missing && !cold : missing || cut;
    thermometer->waited_s = waits ? thermometer->waited_s + fminf(elapsed_s, RECOVERY_H * HOUR_S) : 0;
    if (thermometer->health != THERMOMETER_TRUSTED) {
        bool revived = thermometer->health == THERMOMETER_FALSE_FROST
                           ? temperature_c >= MILD_C || thermometer->waited_s >= DAY_H * HOUR_S
                           : !missing && (thermometer->health == THERMOMETER_NONE || fabsf(moved_c) > COARSEST_STEP_C);
        *thermometer = revived ? (soil_thermometer){THERMOMETER_TRUSTED, .latest_c = temperature_c} : *thermometer;
        return;
    }
    bool plunged = fmaxf(moved_c, temperature_c - history->temperature_c[DAY_H]) < -STEP_C;
    thermometer->plunge_hour = plunged ? history->clock.hours : thermometer->plunge_hour;
    thermometer->latest_c = waits ? thermometer->latest_c : temperature_c;
    bool still = age_h > 0 && age_h <= DAY_H && was_watched(history) &&
                 is_straight(trend_of(history->temperature_c), FINEST_STEP_C);
    if ((still && history->temperature_c[1] <= NEAR_FREEZING_C) ||
        (cold && soil_denies_frost(history, scale, thermometer->plunge_hour, level, refill))) {
        thermometer->health = THERMOMETER_FALSE_FROST;
    } else if (still || thermometer->waited_s >= WEEK_H * HOUR_S) {
        thermometer->health = THERMOMETER_LIFELESS;
    }
}
