#include "sense/soil/history_internal.h"

static void repeat_age(soil_history *history, uint32_t age_h) {
    for (uint32_t younger = 0; younger < age_h; younger++) {
        history->moisture[younger] = history->moisture[age_h];
        history->temperature_c[younger] = history->temperature_c[age_h];
        history->trusted[younger] = false;
    }
}

static void grow_older(soil_history *history, uint32_t hours) {
    uint32_t shift = at_most(hours, HISTORY_H - 1), kept = HISTORY_H - shift;
    memmove(history->moisture + shift, history->moisture, kept * sizeof(float));
    memmove(history->temperature_c + shift, history->temperature_c, kept * sizeof(float));
    memmove(history->trusted + shift, history->trusted, kept * sizeof(bool));
    repeat_age(history, shift);
    history->clock.hours += hours;
    history->clock.reading_age_h = at_most(history->clock.reading_age_h + shift, HISTORY_H - 1);
}

void qapla_history_copy_recent(const soil_history *history, recent_history *recent) {
    memcpy(recent->moisture, history->moisture, sizeof recent->moisture);
    memcpy(recent->temperature_c, history->temperature_c, sizeof recent->temperature_c);
    memcpy(recent->trusted, history->trusted, sizeof recent->trusted);
    recent->clock = history->clock;
}

void qapla_history_catch_up(soil_history *history, const recent_history *recent) {
    if (recent->clock.hours > history->clock.hours) {
        grow_older(history, recent->clock.hours - history->clock.hours);
    }
    memcpy(history->moisture, recent->moisture, sizeof recent->moisture);
    memcpy(history->temperature_c, recent->temperature_c, sizeof recent->temperature_c);
    memcpy(history->trusted, recent->trusted, sizeof recent->trusted);
    history->clock = recent->clock;
}

void qapla_history_advance(soil_history *history, float elapsed_s) {
    float total_s = history->clock.into_hour_s + elapsed_s;
    uint32_t hours = (uint32_t)(total_s / HOUR_S);
    history->clock.into_hour_s = clamp(total_s - (float)hours * HOUR_S, 0, HOUR_S);
    if (history->clock.hours > 0 && hours > 0) {
        grow_older(history, hours);
    }
}

void qapla_history_record(soil_history *history, float moisture, float temperature_c) {
    soil_clock *clock = &history->clock;
    if (clock->hours == 0) {
        history->moisture[HISTORY_H - 1] = moisture;
        history->temperature_c[HISTORY_H - 1] = temperature_c;
        repeat_age(history, HISTORY_H - 1);
        /* Hourly readings then fall mid-hour, where jitter cannot push them into a neighbour. */
        *clock = (soil_clock){.hours = 1, .into_hour_s = HOUR_S / 2 - 1};
    }
    uint32_t gap_h = clock->reading_age_h;
    for (uint32_t age = 1; age < gap_h; age++) {
        float share = (float)age / (float)gap_h;
        history->moisture[age] = moisture + share * (history->moisture[gap_h] - moisture);
        history->temperature_c[age] = temperature_c + share * (history->temperature_c[gap_h] - temperature_c);
        history->trusted[age] = gap_h <= DAY_H;
    }
    history->moisture[0] = moisture;
    history->temperature_c[0] = temperature_c;
    history->trusted[0] = true;
    history->trusted[1] &= !clock->time_guessed;
    clock->time_guessed = false;
    clock->reading_age_h = 0;
}

void qapla_history_retract(soil_history *history, uint32_t age_h) {
    age_h = at_most(age_h, HISTORY_H - 1);
    if (age_h > history->clock.reading_age_h) {
        repeat_age(history, age_h);
        history->clock.reading_age_h = age_h;
    }
}

extremes qapla_history_extremes(const soil_history *history, uint32_t age_h, uint32_t back_h) {
    extremes found = {INFINITY, -INFINITY};
    for (uint32_t age = at_most(age_h, HISTORY_H - 1); age <= at_most(age_h + back_h, HISTORY_H - 1); age++) {
        found = widened(found, history->moisture[age]);
    }
    return found;
}

float qapla_day_median(const float *hourly) {
    float sorted[DAY_H];
    for (uint32_t age = 0; age < DAY_H; age++) {
        insert_sorted(sorted, age, hourly[age]);
    }
    return middle(sorted, DAY_H);
}
