#include "sense/soil/memory_internal.h"

static float wetting_rise(const soil_scale *scale) {
    return fmaxf(scale->notable_rise, scale->noise / 2);
}

float qapla_dry_change(const soil_history *history, const soil_scale *scale, uint32_t age_h, uint32_t hours) {
    float low = INFINITY, rise = wetting_rise(scale);
    for (uint32_t age = age_h + 1; age-- > age_h - hours;) {
        low = lower(low, history->moisture[age]);
        if (!history->trusted[age] || history->moisture[age] - low > rise) {
            return NAN;
        }
    }
    return history->moisture[age_h - hours] - history->moisture[age_h];
}

/* The median of seven successive falls over `hours`, as a change a day. A watering or two leaves it as it was. */
static float median_pace(const float *then, uint32_t hours) {
    float sorted[7];
    for (uint32_t i = 0; i < 7; i++) {
        float fall = lower(0, then[i * hours] - then[(i + 1) * hours]);
        for (uint32_t place = 0; place < i; place++) { /* without branches, for speed */
            float least = lower(fall, sorted[place]);
            fall = higher(fall, sorted[place]);
            sorted[place] = least;
        }
        sorted[i] = fall;
    }
    return sorted[3] * DAY_H / (float)hours;
}

/* Returns the activity. Each change is weighted by about the root of how many of its kind fit in a day. */
static float describe(const float *then, const float *day_lows, const soil_scale *scale, float key[FEATURES]) {
    static const int LAGS_H[LAGS] = {1, 3, 6, 12, 24, 48};
    static const float WEIGHTS[LAGS] = {4.9f, 2.8f, 2, 1.4f, 1, 0.7f};
    float now = then[0], high = now, old_low = now;
    for (int lag = 0; lag < LAGS; lag++) {
        key[lag] = WEIGHTS[lag] * (now - then[LAGS_H[lag]]);
    }
    for (uint32_t i = 0; i < CASES_A_DAY; i++) {
        high = higher(high, then[(i + 1) * CASE_STRIDE_H]);
    }
    for (int day = 0; day < LOOK_BACK_DAYS; day++) {
        old_low = lower(old_low, day_lows[day * CASES_A_DAY]);
    }
    key[WEEKS_PACE] = median_pace(then, DAY_H);
    key[HOURS_PACE] = median_pace(then, SUDDEN_H);
    key[BELOW_HIGH] = high - now;
    key[ABOVE_LOW] = now - day_lows[0];
    key[ABOVE_OLD_LOW] = now - old_low;
    float activity = key[BELOW_HIGH] + ACTIVITY_OF_RISE * key[ABOVE_LOW] - ACTIVITY_OF_WEEK * key[WEEKS_PACE] +
                     LEAST_ACTIVITY * scale->range;
    float unit = 1 / activity;
    for (int feature = 0; feature < WARMING; feature++) {
        key[feature] = clamp(key[feature] * unit, -LARGEST_FEATURE, LARGEST_FEATURE);
    }
    key[LEVEL] = clamp((now - scale->low) / scale->range - 0.5f, -1, 1);
    key[LIVELINESS] = clamp(logf(activity / scale->range) / 4 + 0.5f, -1, 1);
    return activity;
}

/* `halves` is the speed: so many half hours of the history make an hour. Returns the number of cases. */
static uint32_t recall_at(soil_memory *memory, uint32_t first, uint32_t halves, const soil_history *history,
                          const soil_scale *scale) {
    uint32_t cases = at_most(CASES_A_SPEED, 2 * CASES_A_SPEED / halves), wet_h = 0;
    float *series = memory->series, rise = wetting_rise(scale), dry_high = -INFINITY;
    for (uint32_t age = 0; age < PADDED_H; age++) {
        uint32_t at = at_most(age * halves, 2 * HISTORY_H - 2);
        series[age] = (history->moisture[at / 2] + history->moisture[(at + 1) / 2]) / 2;
    }
    for (uint32_t i = 0; i < cases + LOOK_BACK_DAYS * CASES_A_DAY; i++) {
        memory->day_lows[i] = INFINITY;
        for (uint32_t age = 0; age <= DAY_H; age += CASE_STRIDE_H) {
            memory->day_lows[i] = lower(memory->day_lows[i], series[i * CASE_STRIDE_H + age]);
        }
    }
    for (uint32_t age = 0; age < cases * CASE_STRIDE_H; age++) {
        /* No water came between this hour and `wet_h`, and `dry_high` is the most that was read between them. */
        uint32_t at = age * halves / 2, i = first + age / CASE_STRIDE_H;
        if (!history->trusted[at] || dry_high - series[age] > rise) {
            uint32_t ahead = age;
            for (dry_high = series[age];
                 history->trusted[at] && ahead > wet_h && series[ahead - 1] - series[age] <= rise; ahead--) {
                dry_high = higher(dry_high, series[ahead - 1]);
            }
            wet_h = history->trusted[at] ? ahead : age + 1;
        }
        dry_high = higher(dry_high, series[age]);
        if (age % CASE_STRIDE_H > 0) {
            continue;
        }
        float key[FEATURES],
            warming_c = history->temperature_c[at] - history->temperature_c[at_most(at + DAY_H, HISTORY_H - 1)];
        memory->activity[i] = describe(series + age, memory->day_lows + i - first, scale, key);
        key[WARMING] = isnan(warming_c) ? 0 : clamp(warming_c / 5, -1, 1);
        key[AGE] = (float)at / HISTORY_H;
        key[SPEED] = halves == 2 ? 0 : halves < 2 ? -1 : 1;
        for (int feature = 0; feature < FEATURES; feature++) {
            memory->keys[feature][i] = key[feature];
        }
        for (int horizon = 0; horizon < HORIZONS; horizon++) {
            bool dry = age >= wet_h + HORIZON_H[horizon];
            float steps = dry ? (series[age - HORIZON_H[horizon]] - series[age]) / memory->activity[i] /
                                    change_of(UNCHANGED_OUTCOME + 1, horizon)
                              : 0;
            memory->outcomes[horizon][i] =
                dry ? (uint8_t)clamp(UNCHANGED_OUTCOME + steps + 0.5f, 0, QAPLA_OUTCOMES - 1) : QAPLA_OUTCOME_UNKNOWN;
        }
    }
    return cases;
}

void qapla_soil_recall(soil_memory *memory, const soil_history *history, const soil_scale *scale) {
    static const uint32_t HALVES[SPEEDS] = {2, 1, 4};
    for (uint32_t speed = 0, first = 0; speed < SPEEDS; speed++) {
        first += recall_at(memory, first, HALVES[speed], history, scale);
    }
}
