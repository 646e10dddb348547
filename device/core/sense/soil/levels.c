#include "sense/soil/levels_internal.h"

static float available_water(float capacity) {
    return (1 - WILTING_SHARE) * fabsf(capacity);
}

static bool would_wilt(float level, float capacity) {
    return level < capacity - available_water(capacity);
}

/* Nearly the fullest filling: a shower does not fill the soil, and one storm may still have been draining. A lone
 * filling far above the rest was a glitch. Those far below the fullest were a dry start, and do not count. */
static float capacity_at(const soil_levels *levels, int depth) {
    float sorted[KEPT_FILLINGS];
    uint32_t count = 0, full = 1;
    for (uint32_t i = 0; i < levels->count; i++) {
        if (!isnan(levels->fillings[i][depth])) {
            insert_sorted(sorted, count++, levels->fillings[i][depth]);
        }
    }
    count -= count > 1 && would_wilt(sorted[count - 2], sorted[count - 1]);
    while (full < count && !would_wilt(sorted[count - 1 - full], sorted[count - 1])) {
        full++;
    }
    return full > ENOUGH_SAMPLES ? sorted[count - 2 - full / FILLINGS_AN_OUTLIER] : quantile(sorted, count, 1);
}

void qapla_levels_add_filling(soil_levels *levels, const float held[DEPTHS], uint32_t hour) {
    bool begins =
        levels->count == 0 || hour - levels->filling_hour >= FILLING_H || would_wilt(levels->fillings[0][0], held[0]);
    bool falls_short = held[0] < levels->capacity[0] - RISE_SHARE_OF_READING * fabsf(levels->capacity[0]);
    if (falls_short && levels->count == KEPT_FILLINGS) {
        return; /* No run of poor waterings may push the full ones out. */
    }
    if (begins) {
        levels->count = make_room(levels->fillings, sizeof levels->fillings[0], levels->count, KEPT_FILLINGS);
    }
    /* A leap extends this filling, or one long wet spell would count twice and confirm itself. */
    if (begins || held[0] - levels->fillings[0][0] > FLOODED_SHARE * fabsf(held[0])) {
        levels->filling_hour = hour;
    }
    for (int depth = 0; depth < DEPTHS; depth++) {
        levels->fillings[0][depth] = fmaxf(begins ? NAN : levels->fillings[0][depth], held[depth]);
        levels->capacity[depth] = capacity_at(levels, depth);
    }
}

/* From field capacity to the refill point. A raw probe's zero may lie far below dry soil, so there several missed
 * waterings call too. If it reads under zero, the table means nothing and its routine never calls. Only the first
 * routine counts, since a later one may be a drought. */
static float allowance(qapla_soil_unit unit, float capacity, const soil_levels *levels,
                       const soil_waterings *waterings) {
    float tabulated = ALLOWED_DEPLETION * available_water(capacity), drawdown = levels->first_drawdown;
    if (unit != QAPLA_SOIL_UNIT_RAW || isnan(drawdown)) {
        return tabulated;
    }
    if (drawdown >= capacity && ROUTINE_MARGIN * drawdown > tabulated) {
        return ROUTINE_MARGIN * drawdown;
    }
    float missed = MISSED_CYCLES * fmaxf(drawdown, ROUTINE_MARGIN * RISE_SHARE_OF_READING * fabsf(capacity));
    return waterings->cycles >= ENOUGH_SAMPLES ? fminf(tabulated, missed) : tabulated;
}

/* How much more the soil lost on the first day after its latest watering than on the second; NAN until that is known,
 * and again once it is old news. Only soil that was filled past field capacity loses much more. */
static float drainage(const soil_history *history, const soil_waterings *waterings) {
    uint32_t peak_age_h = history->clock.hours - waterings->peak_hour;
    if (waterings->watered_hour == 0 || peak_age_h < 2 * DAY_H || peak_age_h > SETTLING_H) {
        return NAN;
    }
    uint32_t start_age_h = at_most(history->clock.hours - waterings->watered_hour, WEEK_H);
    float drained = 0;
    for (const float *at = history->moisture + peak_age_h; at <= history->moisture + start_age_h; at++) {
        drained = higher(drained, at[0] - at[-DAY_H] - higher(0, at[-DAY_H] - at[-2 * DAY_H]));
    }
    return drained;
}

/* Soil shows its capacity when water drains from it, or when waterings end alike. A shower on dry soil can do both,
 * so more is asked of soil that may be dry. If it has rested at its driest, as soil with water to lose does not, it
 * must have become far wetter. If it reads so low that only sand would be full, it must drain or dry as sand does. */
static bool has_shown_capacity(float capacity, const soil_history *history, const soil_scale *scale,
                               const soil_waterings *waterings) {
    float driest = INFINITY, driest_rest = INFINITY, size = fabsf(capacity), medians[HISTORY_H / DAY_H];
    for (uint32_t day = 0; day < at_most(history->clock.hours, HISTORY_H) / DAY_H; day++) {
        medians[day] = qapla_day_median(history->moisture + day * DAY_H);
        driest = lower(driest, medians[day]);
        bool rests = day >= REST_DAYS;
        for (uint32_t later = 1; rests && later <= REST_DAYS; later++) {
            rests = fabsf(medians[day - later] - medians[day]) < UNCHANGED_SHARE * size;
        }
        driest_rest = rests ? lower(driest_rest, medians[day]) : driest_rest;
    }
    float vwc = is_water_content(history->unit) ? capacity / pure_water(history->unit) : NAN;
    float drained = drainage(history, waterings), risen = capacity - driest;
    float routine_pace = waterings->cycles > ENOUGH_SAMPLES ? waterings->fall_a_day / size : 0;
    bool far_wetter = risen > FILLED_SHARE * size && !isnan(drained);
    bool rested = driest_rest - driest < DRAINED_SHARE * size && (isnan(vwc) || vwc < NEVER_WILTING_VWC);
    /* Waterings that come every day or two leave one day no wetter than another. */
    bool frequent = routine_pace > DRYING_SHARE / 4 && waterings->cycles * FILLING_H >= history->clock.hours;
    bool wetter = frequent || (rested ? far_wetter : risen > fmaxf(DRAINED_SHARE * size, scale->noise / 8));
    if (vwc < SAND_VWC) {
        return wetter && (drained > SAND_DRAINS_VWC * pure_water(history->unit) || routine_pace > SAND_DRIES_SHARE);
    }
    return wetter && (far_wetter || drained > DRAINED_SHARE * size || waterings->cycles >= ALIKE_CYCLES);
}

/* Soil that was made into slurry round the probe has since lost more than its drying explains. */
static bool has_settled_lower(const soil_levels *levels, const soil_scale *scale, uint32_t hour) {
    float fall_a_day = fmaxf(0, scale->yesterday - scale->today) + scale->resolution;
    float dried = fall_a_day * (float)(hour - 2 * DAY_H) / DAY_H;
    return hour < COMMISSIONING_H && levels->capacity[0] - dried - scale->today > FLOODED_SHARE * fabsf(scale->today);
}

static void follow_phase(soil_levels *levels, const soil_history *history, const soil_scale *scale, bool water_stands) {
    float rise = fminf(history->moisture[0], history->moisture[1]) - qapla_history_lowest(history, 0, DAY_H);
    if (water_stands || (rise > scale->notable_rise && levels->phase != SOIL_FLOODED)) {
        levels->phase = water_stands ? SOIL_FLOODED : SOIL_WETTED;
        levels->phase_hour = history->clock.hours;
    } else if (history->clock.hours - levels->phase_hour > 2 * DAY_H) {
        levels->phase = SOIL_DRYING;
    }
}

/* After a watering, the lower of today's and yesterday's medians peaks at the level that the soil has a day later. A
 * drought has no rises, and those of a clogged dripper stay under the refill point, so neither adds a filling. */
void qapla_levels_follow(soil_levels *levels, const soil_history *history, const soil_scale *scale,
                         const deeper_probes *deeper, soil_waterings *waterings, standing_water flood) {
    uint32_t hour = history->clock.hours;
    follow_phase(levels, history, scale, flood == WATER_STANDS);
    float drawdown = quantile(waterings->drawdowns, waterings->cycles, USUAL_DRAWDOWN);
    levels->first_drawdown = waterings->cycles < KEPT_CYCLES ? drawdown : levels->first_drawdown;
    if (levels->phase == SOIL_FLOODED || flood == WATER_RISES || hour < 2 * DAY_H) {
        return;
    }
    levels->count = has_settled_lower(levels, scale, hour) ? 0 : levels->count;
    float held[DEPTHS] = {fminf(scale->today, scale->yesterday)}, before = levels->capacity[0];
    for (uint32_t i = 0; i < QAPLA_SOIL_MAX_DEEPER_PROBES; i++) {
        held[1 + i] = i < deeper->count && !isnan(deeper->latest[i]) ? qapla_day_median(deeper->hourly[i]) : NAN;
    }
    bool wetted = levels->phase == SOIL_WETTED, fuller = levels->count == 0 || held[0] > before + scale->notable_rise;
    bool fills = fuller || (wetted && held[0] > before - allowance(history->unit, before, levels, waterings));
    bool moved = levels->knowledge == CAPACITY_MOVED, refilled = wetted && hour - levels->phase_hour >= DAY_H;
    bool seen = moved ? refilled
                      : levels->knowledge == CAPACITY_UNSEEN &&
                            has_shown_capacity(fmaxf(before, held[0]), history, scale, waterings);
    if (seen) { /* What came before was of another place, or only a lower bound. */
        levels->knowledge = CAPACITY_SEEN;
        levels->count = moved || fuller ? 0 : levels->count;
    }
    if (moved ? seen : fills) {
        qapla_levels_add_filling(levels, held, hour);
    }
    bool leapt = levels->capacity[0] - before > fmaxf(available_water(levels->capacity[0]), scale->watering_rise);
    waterings->cycles = (moved && seen) || leapt ? 0 : waterings->cycles; /* of another place, or a dry start */
}

plot_levels qapla_levels_in_use(const soil_levels *levels, const soil_waterings *waterings, const soil_answers *answers,
                                const qapla_soil_config *config, bool commissioned) {
    qapla_soil_unit unit = config->unit;
    plot_levels used = {.capacity = -INFINITY, .refill = -INFINITY, .routine_low = INFINITY, .saturated = INFINITY};
    bool entered = config->field_capacity != 0, flood_accepted = !isnan(answers->accepted_high);
    if (unit == QAPLA_SOIL_UNIT_KPA) {
        used.known = true;
        used.capacity = to_working_scale(unit, CAPACITY_KPA);
        used.refill = to_working_scale(unit, REFILL_KPA);
        used.saturated = flood_accepted ? INFINITY : to_working_scale(unit, SATURATED_KPA);
    } else if (entered || levels->count > 0) {
        used.known = entered || levels->knowledge != CAPACITY_UNSEEN;
        used.capacity = entered ? config->field_capacity : levels->capacity[0];
        float wettest = flood_accepted ? fmaxf(used.capacity, answers->accepted_high) : used.capacity;
        used.capacity = entered ? used.capacity : wettest;
        used.refill =
            entered || commissioned ? used.capacity - allowance(unit, used.capacity, levels, waterings) : -INFINITY;
        used.saturated = used.known && commissioned ? wettest + FLOODED_SHARE * fabsf(wettest) : INFINITY;
    }
    if (!isnan(answers->accepted_low)) {
        used.refill = fminf(used.refill, to_working_scale(unit, answers->accepted_low));
    }
    if (!isnan(answers->refill_point)) {
        used.refill = to_working_scale(unit, answers->refill_point);
    } else if (waterings->cycles > 0 && isfinite(used.refill)) {
        used.routine_low = fmaxf(levels->capacity[0] -
                                     ROUTINE_MARGIN * quantile(waterings->drawdowns, waterings->cycles, USUAL_DRAWDOWN),
                                 used.refill + WARNING_SHARE * (used.capacity - used.refill));
    }
    return used;
}

standing_water qapla_standing_water(const plot_levels *levels, const soil_history *history, const soil_scale *scale) {
    float today = scale->today, excess = today - levels->capacity, slack = STANDING_SHARE * excess + scale->noise / 2;
    float level = fminf(today, history->moisture[0] + scale->noise / 2);
    if (isinf(levels->saturated) || level <= (levels->capacity + levels->saturated) / 2) {
        return WATER_GONE;
    }
    if (history->unit == QAPLA_SOIL_UNIT_KPA) {
        bool stands = qapla_history_lowest(history, 0, 2 * DAY_H) > levels->saturated;
        return stands && history->clock.hours >= COMMISSIONING_H ? WATER_STANDS : WATER_LINGERS;
    }
    float fallen = fmaxf(scale->high, qapla_history_extremes(history, 0, 4 * DAY_H).high) - today;
    bool plausible = excess > scale->noise / 2 + 2 * scale->notable_rise && !would_wilt(levels->capacity, today);
    if (today > levels->saturated && plausible && fallen < slack &&
        scale->yesterday - today < DRYING_SHARE * fabsf(today)) {
        return scale->yesterday > levels->saturated ? WATER_STANDS : WATER_RISES;
    }
    return qapla_day_median(history->moisture + SETTLING_H) - today > slack ? WATER_GONE : WATER_LINGERS;
}
