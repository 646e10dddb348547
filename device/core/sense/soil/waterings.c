#include "sense/soil/waterings_internal.h"

/* A clogging dripper no longer fills the soil, so its cycles do not become the routine. If the node had asked for
 * water, the low is taken for the dry end of the available water, or else obeying the node would make it wait longer.
 */
static void end_cycle(soil_waterings *waterings, const soil_history *history, const soil_scale *scale, uint32_t age_h,
                      float capacity, bool asked) {
    uint32_t cycle_h = history->clock.hours - age_h - waterings->peak_hour;
    if (cycle_h > LONGEST_CYCLE_H || isnan(capacity)) {
        return;
    }
    float high = qapla_history_highest(history, age_h + 1, cycle_h),
          low = qapla_history_lowest(history, age_h, cycle_h);
    float first_day = qapla_day_median(history->moisture +
                                       at_most(cycle_h > DAY_H ? age_h + cycle_h - DAY_H : age_h, HISTORY_H - DAY_H));
    float drawdown = fminf(capacity + scale->notable_rise, first_day) - low;
    if (high - low > scale->notable_rise && capacity - high <= (high - low) / 3) {
        waterings->cycles = make_room(waterings->drawdowns, sizeof(float), waterings->cycles, KEPT_CYCLES);
        waterings->drawdowns[0] = fmaxf(0, asked ? ALLOWED_DEPLETION * drawdown : drawdown);
    }
}

/* A light watering, or any under a large wave, shows by climbing faster than the wave does at this time of day. */
static bool outruns_wave(const soil_history *history, const soil_scale *scale, uint32_t age_h) {
    float sorted[WEEK_H / DAY_H];
    uint32_t days = at_most(history->clock.hours, WEEK_H) / DAY_H;
    const float *now = history->moisture + at_most(age_h, DAY_H);
    for (uint32_t day = 1; day <= days; day++) {
        insert_sorted(sorted, day - 1, now[day * DAY_H] - now[day * DAY_H + SUDDEN_H]);
    }
    /* In soil that is warming, the wave may be as steep as it likes. */
    bool warming = history->temperature_c[age_h] - history->temperature_c[at_most(age_h, DAY_H) + SUDDEN_H] > WARMING_C;
    float height = fmaxf(scale->wave, now[0] - qapla_history_lowest(history, age_h, DAY_H / 2));
    float by_wave = clamp(2 * quantile(sorted, days, 0.5f), 0, warming ? INFINITY : STEEPEST_WAVE * height);
    float before = fmaxf(now[SUDDEN_H], now[SUDDEN_H + 1]);
    float least = fmaxf(fmaxf(scale->notable_rise, scale->jitter), by_wave + scale->jitter / 3);
    return days >= ENOUGH_SAMPLES && age_h <= DAY_H && fminf(now[0], history->moisture[0]) - before > least;
}

bool qapla_waterings_follow(soil_waterings *waterings, const soil_history *history, const soil_scale *scale,
                            uint32_t age_h, float capacity, bool asking_for_water) {
    uint32_t hour = history->clock.hours - age_h, since_peak_h = hour - waterings->peak_hour;
    float moisture = history->moisture[age_h];
    float low = qapla_history_lowest(history, age_h, at_most(since_peak_h, DAY_H));
    bool soaking_in = waterings->watered_hour > 0 && since_peak_h <= SOAKING_H;
    bool borne_out = history->moisture[0] - low > (moisture - low) / 8;
    bool begins =
        !soaking_in && borne_out && (moisture - low > scale->watering_rise || outruns_wave(history, scale, age_h));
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

float qapla_usual_drawdown(const soil_waterings *waterings) {
    float sorted[KEPT_CYCLES];
    for (uint32_t i = 0; i < waterings->cycles; i++) {
        insert_sorted(sorted, i, waterings->drawdowns[i]);
    }
    return quantile(sorted, waterings->cycles, 0.75f);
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
        if (!isnan(deeper->latest[i])) {
            float usual = qapla_day_median(hourly);
            deeper->latest[i] = usual - hourly[0] > STEP_DOWN_SHARE * fabsf(usual) ? NAN : moisture;
        }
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
