#include "sense/soil/levels_internal.h"

/* A clogging dripper no longer fills the soil, so its cycles do not become the routine. A drawdown that the node
 * asked to end counts for less, or else obeying the node would make it wait longer. */
static void end_cycle(soil_waterings *waterings, const soil_history *history, const soil_scale *scale, uint32_t age_h,
                      float capacity, bool asked) {
    uint32_t cycle_h = history->clock.hours - age_h - waterings->peak_hour;
    float high = qapla_history_extremes(history, age_h + 1, cycle_h).high;
    float low = qapla_history_lowest(history, age_h, cycle_h);
    bool was_full = high - low > scale->notable_rise && capacity - high <= (high - low) / 3;
    if (cycle_h > LONGEST_CYCLE_H || !was_full) {
        waterings->fall_a_day = cycle_h > LONGEST_CYCLE_H ? 0 : waterings->fall_a_day;
        return;
    }
    const float *last_day = history->moisture + at_most(age_h, DAY_H);
    float first_day = qapla_day_median(last_day + cycle_h - at_most(cycle_h, DAY_H));
    float drawdown = fmaxf(0, fminf(capacity + scale->notable_rise, first_day) - low);
    waterings->cycles = make_room(waterings->drawdowns, sizeof(float), waterings->cycles, KEPT_CYCLES);
    waterings->drawdowns[0] = asked ? ALLOWED_DEPLETION * drawdown : drawdown;
    /* Within a single day, some of the fall is the daily wave. */
    float fall = cycle_h > 3 * DAY_H / 2 ? qapla_day_median(last_day + DAY_H) - qapla_day_median(last_day)
                                         : drawdown - scale->noise / 4;
    waterings->fall_a_day += (fall - waterings->fall_a_day) / ENOUGH_SAMPLES;
}

/* A light watering, or any under a large wave, shows by climbing faster than the reading usually does at this time of
 * day. Noise and waves fall about as fast as they rise, while water arrives faster than it leaves. */
static bool climbs_steeply(const soil_history *history, const soil_scale *scale, uint32_t age_h) {
    const float *now = history->moisture + at_most(age_h, DAY_H);
    const float *now_c = history->temperature_c + at_most(age_h, DAY_H);
    float usual_rises[WEEK_H / DAY_H], hourly_fall = 0, sudden_fall = 0;
    uint32_t days = at_most(history->clock.hours, WEEK_H) / DAY_H;
    for (uint32_t day = 1; day <= days; day++) {
        usual_rises[day - 1] = now[day * DAY_H] - now[day * DAY_H + SUDDEN_H];
    }
    for (uint32_t age = 0; age < days * DAY_H; age++) {
        hourly_fall = higher(hourly_fall, now[age + 1] - now[age]);
        sudden_fall = higher(sudden_fall, now[age + SUDDEN_H] - now[age]);
    }
    bool warming = now_c[0] - now_c[SUDDEN_H] > WARMING_C;
    float by_wave =
        fminf(warming ? INFINITY : 2 * quantile(usual_rises, days, 0.75f), STEEPER_THAN_FALLS * sudden_fall);
    float rise = fminf(now[0], history->moisture[0]) - fmaxf(now[SUDDEN_H], now[SUDDEN_H + 1]);
    return days >= ENOUGH_SAMPLES && rise > fmaxf(scale->notable_rise, fmaxf(by_wave, 2 * hourly_fall));
}

bool qapla_waterings_follow(soil_waterings *waterings, const soil_history *history, const soil_scale *scale,
                            uint32_t age_h, float capacity, bool asking_for_water) {
    uint32_t hour = history->clock.hours - age_h, since_peak_h = hour - waterings->peak_hour;
    float moisture = history->moisture[age_h];
    float low = qapla_history_lowest(history, age_h, at_most(since_peak_h, DAY_H));
    bool soaking_in = waterings->watered_hour > 0 && since_peak_h <= SOAKING_H;
    bool borne_out = history->moisture[0] - low > (moisture - low) / 8;
    bool begins =
        !soaking_in && borne_out && (moisture - low > scale->watering_rise || climbs_steeply(history, scale, age_h));
    if (begins) {
        end_cycle(waterings, history, scale, age_h, capacity, asking_for_water);
    }
    if (begins || (soaking_in && moisture > waterings->peak)) {
        waterings->watered_hour = begins ? hour : waterings->watered_hour;
        waterings->peak = moisture;
        waterings->peak_hour = hour;
    }
    return begins;
}

void qapla_deeper_see(deeper_probes *deeper, qapla_soil_unit unit, const qapla_soil_reading *reading,
                      uint32_t new_hours) {
    deeper->count = at_most(reading->deeper_probes, QAPLA_SOIL_MAX_DEEPER_PROBES);
    for (uint32_t i = 0; i < deeper->count; i++) {
        float *hourly = deeper->hourly[i], moisture = reading->deeper_moisture[i];
        deeper->latest[i] = is_possible(unit, moisture) ? moisture : NAN;
        for (uint32_t hour = 0; hour < at_most(new_hours, DAY_H); hour++) {
            make_room(hourly, sizeof(float), 0, DAY_H);
        }
        for (uint32_t age = isnan(hourly[0]) ? DAY_H : 1; !isnan(deeper->latest[i]) && age-- > 0;) {
            hourly[age] = to_working_scale(unit, moisture);
        }
        /* Deep soil dries slowly, and a dropout would swell the amount of water that is advised. */
        float usual = qapla_day_median(hourly);
        deeper->latest[i] = usual - hourly[0] > STEP_DOWN_SHARE * fabsf(usual) ? NAN : deeper->latest[i];
    }
}

void qapla_deeper_follow(deeper_probes *deeper, const soil_scale *scale, bool watering_begins, float since_watering_h) {
    const float *deepest = deeper->hourly[deeper->count > 1];
    if (watering_begins) {
        deeper->before_watering = !isnan(deepest[0]) ? qapla_day_median(deepest) : NAN;
        deeper->too_deep = false;
    }
    float least = fmaxf(RISE_SHARE_OF_READING * fabsf(deeper->before_watering), FLICKER_STEPS * scale->resolution);
    bool risen = deeper->count > 0 && since_watering_h <= 2 * DAY_H;
    for (uint32_t age = 0; age <= SUDDEN_H; age++) {
        risen &= deepest[age] - deeper->before_watering > least;
    }
    deeper->too_deep |= risen;
}
