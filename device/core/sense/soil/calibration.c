#include "sense/soil/forecast_internal.h"

static const float AIMED_MISSES = 0.15f, WIDENING_RATE = 0.1f; /* fitted: under a fifth, as unseen showers add misses */
static const float TRUSTED_LOSS = 0.95f, USELESS_LOSS = 1.4f;  /* fitted: between them a forecast fades to no change */

float qapla_calibration_loss(const soil_calibration *calibration) {
    const horizon_record *record = &calibration->records[IN_A_DAY];
    return record->error > 0 ? record->error / fmaxf(record->no_change_error, record->error / 10) : NAN;
}

/* By the first day's record, since the longer horizons are seldom scored. */
static float trust(const soil_calibration *calibration) {
    float share = (USELESS_LOSS - qapla_calibration_loss(calibration)) / (USELESS_LOSS - TRUSTED_LOSS);
    return isnan(share) ? 1 : clamp(share, 0, 1);
}

/* Without water the soil gets no wetter, and the probe can only move in whole steps. */
static float possible_change(const soil_scale *scale, float change) {
    change = change < -2 * scale->resolution / 3 ? change : 0;
    return scale->resolution > 0 ? scale->resolution * roundf(change / scale->resolution) : change;
}

static qapla_soil_band correct(const horizon_record *record, const soil_scale *scale, qapla_soil_band raw,
                               float share) {
    float widening = expf(record->log_widening), median = possible_change(scale, share * raw.p50);
    return (qapla_soil_band){median - widening * (raw.p50 - raw.p10), median, median + widening * (raw.p90 - raw.p50)};
}

static void score(horizon_record *record, const soil_scale *scale, qapla_soil_band raw, float share, float change) {
    qapla_soil_band given = correct(record, scale, raw, share);
    float missed = change < given.p10 || change > given.p90;
    record->log_widening += WIDENING_RATE * (missed - AIMED_MISSES);
    record->log_widening = clamp(record->log_widening, -2, 2);
    record->error += (fabsf(change - possible_change(scale, raw.p50)) - record->error) / AVERAGED_SCORES;
    record->no_change_error += (fabsf(change) - record->no_change_error) / AVERAGED_SCORES;
}

void qapla_calibration_update(soil_calibration *calibration, const soil_history *history, const soil_scale *scale,
                              const soil_forecast *forecast) {
    for (kept_forecast *kept = calibration->kept; kept < calibration->kept + KEPT_FORECASTS; kept++) {
        uint32_t age_h = history->clock.hours - kept->hour;
        bool waiting = kept->hour > 0 && age_h < HISTORY_H;
        for (; waiting && kept->scored < HORIZONS && HORIZON_H[kept->scored] <= age_h; kept->scored++) {
            float change = qapla_dry_change(history, scale, age_h, HORIZON_H[kept->scored]);
            if (!isnan(change)) {
                qapla_soil_band raw = kept->forecast.change[kept->scored];
                score(&calibration->records[kept->scored], scale, raw, trust(calibration), change);
            }
        }
    }
    if (history->clock.hours >= calibration->kept[calibration->newest].hour + KEEP_EVERY_H) {
        calibration->newest = (calibration->newest + 1) % KEPT_FORECASTS;
        calibration->kept[calibration->newest] = (kept_forecast){.forecast = *forecast, .hour = history->clock.hours};
    }
}

soil_forecast qapla_calibration_correct(const soil_calibration *calibration, const soil_scale *scale,
                                        const soil_forecast *raw, bool frozen) {
    soil_forecast corrected;
    for (int horizon = 0; horizon < HORIZONS; horizon++) {
        const horizon_record *record = &calibration->records[horizon];
        corrected.change[horizon] = correct(record, scale, raw->change[horizon], frozen ? 0 : trust(calibration));
    }
    return corrected;
}
