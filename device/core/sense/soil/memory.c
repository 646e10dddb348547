#include "sense/soil/forecast_internal.h"

static const float USUAL_ACTIVITY = 0.16f, LEAST_ACTIVITY = 0.005f; /* fitted: of the range */
static const float LARGEST_CHANGE = 3;                              /* fitted: in activities */

static float wetting_rise(const soil_scale *scale) {
    return fmaxf(scale->notable_rise, scale->noise / 2);
}

float qapla_dry_day_change(const soil_history *history, const soil_scale *scale, uint32_t age_h) {
    float low = INFINITY, rise = wetting_rise(scale);
    for (uint32_t age = age_h + 1; age-- > age_h - DAY_H;) {
        if (age >= HISTORY_H || !history->trusted[age] || history->moisture[age] - low > rise) {
            return NAN;
        }
        low = lower(low, history->moisture[age]);
    }
    return history->moisture[age_h - DAY_H] - history->moisture[age_h];
}

/* `then` runs back from the case's hour. What follows a lively day is larger, but not in proportion, so the activity
 * lies half way between that day's movement and the usual. A change is scaled to a day as a random walk would be. */
static void describe(soil_memory *memory, uint32_t i, const float *then, const soil_scale *scale) {
    float high = then[0], low = then[0], moved = 0, fallen = 0;
    for (int age = 0; age < 2 * DAY_H; age += CASE_STRIDE_H) {
        float change = (then[age] - then[age + DAY_H]) / (2 * CASES_A_DAY);
        moved += fabsf(change);
        fallen += lower(change, 0);
        high = higher(high, then[(age + CASE_STRIDE_H) / 2]);
        low = lower(low, then[(age + CASE_STRIDE_H) / 2]);
    }
    float liveliness = sqrtf((high - low + moved + LEAST_ACTIVITY * scale->range) / memory->usual_activity);
    float activity = memory->activity[i] = liveliness * memory->usual_activity;
    for (int lag = 0; lag < LAGS; lag++) {
        float change = (then[0] - then[SHORTEST_LAG_H << lag]) * sqrtf(DAY_H / (float)(SHORTEST_LAG_H << lag));
        memory->keys[lag][i] = clamp(change / activity, -LARGEST_CHANGE, LARGEST_CHANGE);
    }
    memory->keys[PACE][i] = fallen / activity;
    memory->keys[LEVEL][i] = clamp((then[0] - scale->low) / scale->range - 0.5f, -1, 1);
    memory->keys[LIVELINESS][i] = logf(liveliness) / 2;
}

/* A triangle wave with the day's period. Two of them, six hours apart, tell the time of day without a clock. */
static float day_wave(uint32_t hour) {
    return fabsf((float)(hour % DAY_H) * 2 / DAY_H - 1) - 0.5f;
}

/* Each hour of the series is `halves` half hours of the history. Returns the number of cases. */
static uint32_t recall_at(soil_memory *memory, uint32_t first, uint32_t halves, const soil_history *history,
                          const soil_scale *scale) {
    uint32_t cases = at_most(CASES_A_SPEED, 2 * CASES_A_SPEED / halves), dry_until = 0;
    float *series = memory->series, rise = wetting_rise(scale), dry_high = -INFINITY;
    for (uint32_t age = 0; age < PADDED_H; age++) {
        uint32_t at = at_most(age * halves, 2 * HISTORY_H - 2);
        series[age] = (history->moisture[at / 2] + history->moisture[(at + 1) / 2]) / 2;
    }
    for (uint32_t age = 0; age < cases * CASE_STRIDE_H; age++) {
        /* No water came between this age and `dry_until`, and `dry_high` is the most that was read between them. */
        uint32_t at = age * halves / 2, i = first + age / CASE_STRIDE_H, ahead = age;
        if (!history->trusted[at]) {
            dry_until = age + 1;
            dry_high = -INFINITY;
        } else if (dry_high - series[age] > rise) {
            for (dry_high = series[age]; ahead > dry_until && series[ahead - 1] - series[age] <= rise; ahead--) {
                dry_high = higher(dry_high, series[ahead - 1]);
            }
            dry_until = ahead;
        }
        dry_high = higher(dry_high, series[age]);
        if (age % CASE_STRIDE_H > 0) {
            continue;
        }
        describe(memory, i, series + age, scale);
        uint32_t hour = history->clock.hours + HISTORY_H - at;
        memory->keys[TIME_OF_DAY][i] = halves == 2 ? day_wave(hour) : 0;
        memory->keys[TIME_OF_DAY + 1][i] = halves == 2 ? day_wave(hour + DAY_H / 4) : 0;
        memory->keys[AGE][i] = (float)at / HISTORY_H;
        memory->keys[SPEED][i] = 1 - 2 / (float)halves;
        for (int horizon = 0; horizon < HORIZONS; horizon++) {
            bool dry = age >= dry_until + HORIZON_H[horizon];
            float change = dry ? (series[age - HORIZON_H[horizon]] - series[age]) / memory->activity[i] : 0;
            float outcome = UNCHANGED_OUTCOME + change / change_of(UNCHANGED_OUTCOME + 1, horizon) + 0.5f;
            memory->outcomes[horizon][i] = dry ? (uint8_t)clamp(outcome, 0, QAPLA_OUTCOMES - 1) : QAPLA_OUTCOME_UNKNOWN;
        }
    }
    return cases;
}

void qapla_soil_recall(soil_memory *memory, const soil_history *history, const soil_scale *scale) {
    memory->usual_activity = USUAL_ACTIVITY * scale->range;
    uint32_t cases = recall_at(memory, 0, 2, history, scale);
    cases += recall_at(memory, cases, 1, history, scale);
    recall_at(memory, cases, 4, history, scale);
}
