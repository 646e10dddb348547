#include "sense/soil/history_internal.h"

/* Five hours do not divide a day, so every time of day is sampled. */
enum { STRIDE_H = 5 };
static const float TINY = 1e-9f;

void qapla_scale_see_change(soil_scale *scale, float change) {
    if (fabsf(change) >= TINY) {
        scale->change_count = make_room(scale->changes, sizeof(float), scale->change_count, KEPT_CHANGES);
        scale->changes[0] = fabsf(change);
    }
}

/* Most probes read wetter when warm. The height of that wave is the median of last week's largest daily rises. One that
 * came all at once was a watering, and counts as none. */
static float daily_wave(const soil_history *history) {
    float sorted[WEEK_H / DAY_H];
    uint32_t days = at_most(history->clock.hours, WEEK_H) / DAY_H;
    for (uint32_t day = 0; day < days; day++) {
        const float *moisture = history->moisture + day * DAY_H;
        float low = INFINITY, rise = 0, sudden = 0;
        for (int age = DAY_H + 2 * SUDDEN_H; age-- > 0;) {
            low = lower(low, moisture[age]);
            rise = higher(rise, moisture[age] - low);
            sudden = higher(sudden, moisture[age] - moisture[age + SUDDEN_H]);
        }
        insert_sorted(sorted, day, sudden > SUDDEN_SHARE * rise ? 0 : rise);
    }
    return days > 0 ? sorted[(days - 1) / 2] : 0;
}

void qapla_scale_update(soil_scale *scale, const soil_history *history, float capacity) {
    float values[HISTORY_H / STRIDE_H];
    uint32_t count, hours = at_most(history->clock.hours, HISTORY_H);
    scale->resolution = scale->change_count > 0 ? quantile(scale->changes, scale->change_count, 0.1f) : 0;
    for (count = 0; count * STRIDE_H < hours; count++) {
        values[count] = history->moisture[count * STRIDE_H];
    }
    scale->today = qapla_day_median(history->moisture);
    scale->yesterday = qapla_day_median(history->moisture + DAY_H);
    scale->low = quantile(values, count, RANGE_TAIL);
    scale->high = fmaxf(quantile(values, count, 1 - RANGE_TAIL), capacity);
    /* A probe that has seen no weather yet has shown only noise, so the size of its reading gives a floor. */
    float least = fmaxf(RISE_SHARE_OF_READING * fabsf(fmaxf(quantile(values, count, 0.5f), capacity)), TINY);
    scale->range = fmaxf(scale->high - scale->low, least);

    /* Noise lifts a reading half of the time. A watering, even a daily one, is over too soon to. */
    for (count = 0; count < at_most(hours, WEEK_H); count++) {
        values[count] = history->moisture[count] - history->moisture[count + SUDDEN_H];
    }
    float quartile = quantile(values, count, 0.75f), flicker = FLICKER_STEPS * scale->resolution;
    scale->noise = fmaxf(fmaxf(NOISE_QUARTILES * quartile, 2 * daily_wave(history)), flicker);
    scale->notable_rise = fmaxf(fmaxf(RISE_SHARE_OF_RANGE * scale->range, least), flicker);
    scale->watering_rise = fmaxf(scale->notable_rise, scale->noise);
}
