#include "sense/soil/forecast_internal.h"

enum { DRY_DAYS = WEEK_H / DAY_H };
static const float FAST_PACE = 1.25f, SLOW_PACE = 0.5f; /* fitted: recent drying, in hotter and duller weather */

recent_drying qapla_recent_drying(const soil_history *history, const soil_scale *scale, float capacity) {
    recent_drying recent = {0, 0};
    float sorted[DRY_DAYS];
    uint32_t days = 0;
    for (uint32_t back = 1; back <= 2 * DRY_DAYS && days < DRY_DAYS; back++) {
        float change = qapla_dry_day_change(history, scale, back * DAY_H);
        bool draining = history->moisture[back * DAY_H] > capacity;
        if (!isnan(change) && !draining) {
            insert_sorted(sorted, days++, -change);
            recent.dip = back == 1 ? history->moisture[0] - qapla_history_lowest(history, 0, DAY_H) : recent.dip;
        }
    }
    recent.fall_a_day = days > 0 ? fmaxf(0, middle(sorted, days)) : 0;
    return recent;
}

/* Straight lines between the horizons, the last of them carried on. A forecast fades when in doubt, and a plot that is
 * watered every few days never shows it a dry week. Either would make the call late, so no line falls slower than
 * `least_fall_a_day`. */
static float crossing_h(const float changes[HORIZONS], float least_fall_a_day, float fall) {
    if (fall <= 0) {
        return 0;
    }
    float from_h = 0, fallen = 0, forecast_fallen = 0;
    for (int horizon = 0; horizon < HORIZONS; horizon++) {
        float to_h = (float)HORIZON_H[horizon], forecast_falls_to = fmaxf(forecast_fallen, -changes[horizon]);
        float drop = fmaxf(forecast_falls_to - forecast_fallen, least_fall_a_day * (to_h - from_h) / DAY_H);
        if (drop > 0 && (fallen + drop >= fall || horizon == HORIZONS - 1)) {
            float hours = from_h + (to_h - from_h) * (fall - fallen) / drop;
            return hours <= QAPLA_SOIL_MAX_WATER_IN_H ? hours : INFINITY;
        }
        from_h = to_h;
        fallen += drop;
        forecast_fallen = forecast_falls_to;
    }
    return INFINITY;
}

qapla_soil_band qapla_crossing_h(const qapla_soil_band change[HORIZONS], recent_drying recent, float fall) {
    if (fall <= 0) {
        return (qapla_soil_band){0, 0, 0};
    }
    const float driest[] = {change[0].p10, change[1].p10, change[2].p10};
    const float median[] = {change[0].p50, change[1].p50, change[2].p50};
    const float wettest[] = {change[0].p90, change[1].p90, change[2].p90};
    /* Noise and the daily wave touch a level before the drying itself has reached it. Only "due" is 0 h. */
    float likely_h = fmaxf(crossing_h(median, recent.fall_a_day, fall - recent.dip / 2), 1);
    float earliest_h = crossing_h(driest, FAST_PACE * recent.fall_a_day, fall - recent.dip);
    float latest_h = crossing_h(wettest, SLOW_PACE * recent.fall_a_day, fall);
    /* Soil dries by day and rests by night, and the node does not know the time. */
    earliest_h = fmaxf(fminf(earliest_h, likely_h - DAY_H / 2), 0);
    latest_h = fmaxf(latest_h, likely_h + DAY_H / 2);
    return (qapla_soil_band){earliest_h, likely_h, latest_h <= QAPLA_SOIL_MAX_WATER_IN_H ? latest_h : INFINITY};
}
