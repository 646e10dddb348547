#include "sense/soil/levels_internal.h"

static float available_water(float capacity) {
    return (1 - WILTING_SHARE) * fabsf(capacity);
}

static bool is_wilting_beside(float level, float capacity) {
    return level < capacity - available_water(capacity);
}

/* Nearly the fullest filling: a shower does not fill the soil, and one storm may still have been draining. Fillings
 * that are wilting-dry beside two others were a dry start, or the air. Beside one alone, that one was a glitch. */
static float capacity_at(const soil_levels *levels, int depth) {
    float sorted[KEPT_FILLINGS];
    uint32_t count = 0, full = 1;
    for (uint32_t i = 0; i < levels->count; i++) {
        if (!isnan(levels->fillings[i][depth])) {
            insert_sorted(sorted, count++, levels->fillings[i][depth]);
        }
    }
    count -= count > 1 && is_wilting_beside(sorted[count - 2], sorted[count - 1]);
    while (full < count && !is_wilting_beside(sorted[count - 1 - full], sorted[count - 1])) {
        full++;
    }
    return full > ENOUGH_SAMPLES ? sorted[count - 2 - full / FILLINGS_AN_OUTLIER] : quantile(sorted, count, 1);
}

static bool falls_short(const soil_levels *levels, uint32_t filling) {
    return levels->fillings[filling][0] < levels->capacity[0] - RISE_SHARE_OF_READING * fabsf(levels->capacity[0]);
}

/* The oldest that is like the newest, so that no run of poor waterings can push the full ones out. */
static uint32_t filling_to_forget(const soil_levels *levels) {
    uint32_t like = levels->count == KEPT_FILLINGS ? KEPT_FILLINGS - 1 : 0;
    while (like > 0 && falls_short(levels, like) != falls_short(levels, 0)) {
        like--;
    }
    return like > 0 ? like : KEPT_FILLINGS - 1;
}

void qapla_levels_add_filling(soil_levels *levels, const float held[DEPTHS], uint32_t hour) {
    bool begins = levels->count == 0 || hour - levels->filling_hour >= FILLING_H ||
                  is_wilting_beside(levels->fillings[0][0], held[0]);
    if (begins) {
        make_room(levels->fillings, sizeof levels->fillings[0], 0, filling_to_forget(levels) + 1);
        levels->count = at_most(levels->count + 1, KEPT_FILLINGS);
    }
    /* One long spell must not make two fillings that bear each other out. */
    if (begins || held[0] - levels->fillings[0][0] > FLOODED_SHARE * fabsf(held[0])) {
        levels->filling_hour = hour;
    }
    for (int depth = 0; depth < DEPTHS; depth++) {
        levels->fillings[0][depth] = fmaxf(begins ? NAN : levels->fillings[0][depth], held[depth]);
        levels->capacity[depth] = capacity_at(levels, depth);
    }
}

/* From field capacity to the refill point. A raw probe's zero may mean nothing, so there the grower's routine has a
 * say: its drawdown raises no call, and several missed waterings always do. Only the first routine counts, since a
 * later one may be a drought. */
static float allowance(qapla_soil_unit unit, float capacity, const soil_levels *levels,
                       const soil_waterings *waterings) {
    float tabulated = ALLOWED_DEPLETION * available_water(capacity);
    float drawdown = levels->first_drawdown;
    if (unit != QAPLA_SOIL_UNIT_RAW || isnan(drawdown)) {
        return tabulated;
    }
    if (drawdown > (1 - RISE_SHARE_OF_RANGE) * tabulated) {
        bool zero_may_be_dry = drawdown < capacity;
        return clamp(ROUTINE_MARGIN * drawdown, tabulated, zero_may_be_dry ? available_water(capacity) : INFINITY);
    }
    float missed = MISSED_CYCLES * fmaxf(drawdown, ROUTINE_MARGIN * RISE_SHARE_OF_READING * fabsf(capacity));
    return waterings->cycles >= ENOUGH_SAMPLES ? fminf(tabulated, missed) : tabulated;
}

/* Only soil that was filled past field capacity loses far more on the first day after water than on the second. A
 * watering that brings it up from near wilting is no shower either. */
static bool was_filled(const soil_history *history, const soil_waterings *waterings) {
    uint32_t peak_age_h = history->clock.hours - waterings->peak_hour;
    if (waterings->watered_hour == 0 || peak_age_h < 2 * DAY_H || peak_age_h > SETTLING_H) {
        return false;
    }
    uint32_t start_age_h = at_most(history->clock.hours - waterings->watered_hour, WEEK_H);
    float held = history->moisture[peak_age_h - DAY_H], drained = 0;
    for (const float *at = history->moisture + peak_age_h; at <= history->moisture + start_age_h; at++) {
        drained = higher(drained, at[0] - at[-DAY_H] - higher(0, at[-DAY_H] - at[-2 * DAY_H]));
    }
    float risen = held - qapla_history_lowest(history, start_age_h, DAY_H);
    return drained > DRAINED_SHARE * fabsf(held) || risen > FILLED_SHARE * fabsf(held);
}

/* A shower that is gone in a day, or a warm afternoon, can look like a watering. It leaves the soil no wetter from one
 * day to the next, as real ones do unless they come every day or two. */
static bool has_shown_capacity(float capacity, const soil_history *history, const soil_waterings *waterings) {
    bool has_routine = waterings->cycles >= ALIKE_CYCLES;
    if (!has_routine && !was_filled(history, waterings)) {
        return false;
    }
    return (has_routine && waterings->cycles * FILLING_H >= history->clock.hours) ||
           capacity - qapla_history_days(history, history->clock.hours).lowest > DRAINED_SHARE * fabsf(capacity);
}

/* Soil that was made into slurry round the probe has since lost more than its drying explains. */
static bool has_settled_lower(const soil_levels *levels, const soil_scale *scale, uint32_t hour) {
    float dried = fmaxf(0, scale->yesterday - scale->today) * (float)(hour - 2 * DAY_H) / DAY_H;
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
 * drought has no rises, and a clogged dripper's end under the refill point, so neither adds a filling. */
void qapla_levels_follow(soil_levels *levels, const soil_history *history, const soil_scale *scale,
                         const deeper_probes *deeper, soil_waterings *waterings, bool water_stands) {
    uint32_t hour = history->clock.hours;
    follow_phase(levels, history, scale, water_stands);
    levels->first_drawdown = waterings->cycles < KEPT_CYCLES ? qapla_usual_drawdown(waterings) : levels->first_drawdown;
    if (levels->phase == SOIL_FLOODED || hour < 2 * DAY_H) {
        return;
    }
    levels->count = has_settled_lower(levels, scale, hour) ? 0 : levels->count;
    float held[DEPTHS] = {fminf(scale->today, scale->yesterday)}, before = levels->capacity[0];
    for (uint32_t i = 0; i < QAPLA_SOIL_MAX_DEEPER_PROBES; i++) {
        held[1 + i] = i < deeper->count && !isnan(deeper->latest[i]) ? qapla_day_median(deeper->hourly[i]) : NAN;
    }
    bool wetted = levels->phase == SOIL_WETTED, fuller = levels->count == 0 || held[0] > before + scale->notable_rise;
    bool fills = fuller || (wetted && held[0] > before - allowance(history->unit, before, levels, waterings));
    bool starts_afresh = false, moved = levels->knowledge == CAPACITY_MOVED;
    if (moved) {
        starts_afresh = fills = wetted && hour - levels->phase_hour >= DAY_H;
        levels->knowledge = fills ? CAPACITY_SEEN : CAPACITY_MOVED;
    } else if (levels->knowledge == CAPACITY_UNSEEN && has_shown_capacity(fmaxf(before, held[0]), history, waterings)) {
        starts_afresh = fuller;
        levels->knowledge = CAPACITY_SEEN;
    }
    levels->count = starts_afresh ? 0 : levels->count;
    if (fills) {
        qapla_levels_add_filling(levels, held, hour);
    }
    if ((moved && fills) ||
        levels->capacity[0] - before > fmaxf(available_water(levels->capacity[0]), scale->watering_rise)) {
        waterings->cycles = 0; /* They were of another place, or of a dry start. */
    }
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
        used.routine_low = fmaxf(levels->capacity[0] - ROUTINE_MARGIN * qapla_usual_drawdown(waterings),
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
    float fallen = fmaxf(scale->high, qapla_history_highest(history, 0, 4 * DAY_H)) - today;
    bool saturated = fminf(today, scale->yesterday) > levels->saturated;
    bool plausible = excess > 2 * scale->watering_rise && !is_wilting_beside(levels->capacity, today);
    if (saturated && plausible && fallen < slack && scale->yesterday - today < DRYING_SHARE * fabsf(today)) {
        return WATER_STANDS;
    }
    return qapla_day_median(history->moisture + SETTLING_H) - today > slack ? WATER_GONE : WATER_LINGERS;
}
