#include "sense/soil/forecast_internal.h"

static const float AIMED_MISSES = 0.15f, WIDENING_RATE = 0.1f; /* fitted: under a fifth, as unseen showers add misses */
static const float TRUSTED_LOSS = 0.95f, USELESS_LOSS = 1.4f;  /* fitted: between them a forecast fades to no change */

float qapla_calibration_loss(const soil_calibration *calibration) {
    float error = calibration->error;
    return error > 0 ? error / fmaxf(calibration->no_change_error, error / 10) : NAN;
}

/* Without water the soil gets no wetter, and the probe can only move in whole steps. */
static float possible_change(const soil_scale *scale, float change) {
    change = change < -2 * scale->resolution / 3 ? change : 0;
    return scale->resolution > 0 ? scale->resolution * roundf(change / scale->resolution) : change;
}

qapla_soil_band qapla_calibration_correct(const soil_calibration *calibration, const soil_scale *scale,
                                          qapla_soil_band raw, bool frozen) {
    float trust = (USELESS_LOSS - qapla_calibration_loss(calibration)) / (USELESS_LOSS - TRUSTED_LOSS);
    float median = frozen ? 0 : possible_change(scale, raw.p50 * (isnan(trust) ? 1 : clamp(trust, 0, 1)));
    float widening = expf(calibration->log_widening);
    return (qapla_soil_band){median - widening * (raw.p50 - raw.p10), median, median + widening * (raw.p90 - raw.p50)};
}

static void score(soil_calibration *calibration, const soil_scale *scale, qapla_soil_band raw, float change) {
    qapla_soil_band given = qapla_calibration_correct(calibration, scale, raw, false);
    float missed = change < given.p10 || change > given.p90;
    calibration->log_widening = clamp(calibration->log_widening + WIDENING_RATE * (missed - AIMED_MISSES), -2, 2);
    calibration->error += (fabsf(change - possible_change(scale, raw.p50)) - calibration->error) / AVERAGED_SCORES;
    calibration->no_change_error += (fabsf(change) - calibration->no_change_error) / AVERAGED_SCORES;
}

void qapla_calibration_update(soil_calibration *calibration, const soil_history *history, const soil_scale *scale,
                              qapla_soil_band forecast) {
    uint32_t hour = history->clock.hours;
    while (calibration->waiting > 0 && hour >= calibration->kept[calibration->waiting - 1].hour + DAY_H) {
        const kept_forecast *oldest = &calibration->kept[--calibration->waiting];
        float change = qapla_dry_day_change(history, scale, hour - oldest->hour);
        if (!isnan(change)) {
            score(calibration, scale, oldest->change, change);
        }
    }
    if (hour >= calibration->kept[0].hour + KEEP_EVERY_H) {
        calibration->waiting =
            make_room(calibration->kept, sizeof(kept_forecast), calibration->waiting, KEPT_FORECASTS);
        calibration->kept[0] = (kept_forecast){forecast, hour};
    }
}
