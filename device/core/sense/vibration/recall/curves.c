#include "sense/vibration/recall/curves_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

_Static_assert(QAPLA_VIBRATION_UPPER_POINTS == 2 * QAPLA_BANDS, "a band takes two points");

/* The stored format of a level. */
static const float STEP_DB = 0.75f, LOWEST_DB = -150;

static uint8_t level_of(float power_db) {
    return (uint8_t)fmaxf(0, fminf(roundf((power_db - LOWEST_DB) / STEP_DB), UINT8_MAX));
}

static void shrink(const qapla_narrowband *narrowband, const float *powers, float top_hz, uint8_t *levels) {
    const float bins_a_point = top_hz / narrowband->bin_hz / QAPLA_VIBRATION_CURVE_POINTS;
    const float line_per_bin = QAPLA_HANN_BANDWIDTH * narrowband->resolution_hz / narrowband->bin_hz;
    for (unsigned point = 0; point < QAPLA_VIBRATION_CURVE_POINTS; point++) {
        const unsigned last = (unsigned)((float)(point + 1) * bins_a_point);
        float highest = 0;
        for (unsigned bin = (unsigned)((float)point * bins_a_point); bin <= last && bin < narrowband->bins; bin++)
            highest = powers[bin] > highest ? powers[bin] : highest;
        levels[point] = level_of(qapla_db_from_power(highest * line_per_bin));
    }
}

void qapla_snapshot_take(qapla_snapshot *snapshot, const qapla_narrowband *narrowband, const qapla_nameplate *nameplate,
                         float shaft_hz, float level_db) {
    const float fastest_hz = nameplate->max_rpm > 0 ? nameplate->max_rpm / 60 : FASTEST_SHAFT_HZ;
    snapshot->top_hz = fminf(HIGHEST_DEFECT_ORDER * fastest_hz, (float)narrowband->bins * narrowband->bin_hz);
    snapshot->shaft_hz = shaft_hz;
    snapshot->level_db = level_db;
    shrink(narrowband, narrowband->axes[0], snapshot->top_hz, snapshot->spectrum);
    for (unsigned band = 0; band < QAPLA_ENVELOPES; band++)
        shrink(narrowband, narrowband->envelopes[band].powers, snapshot->top_hz, snapshot->envelopes[band]);
}

void qapla_snapshot_take_bands(qapla_snapshot *snapshot, const qapla_narrowband *narrowband, const qapla_bands *bands,
                               const qapla_spectrum *spectrum, float rate_hz) {
    for (unsigned band = 0; band < QAPLA_BANDS; band++) {
        const float lines =
            qapla_band_width(bands, band) * rate_hz / (QAPLA_HANN_BANDWIDTH * narrowband->resolution_hz);
        snapshot->bands[band] = level_of(spectrum->db[band] - qapla_db_from_power(lines));
    }
}

/* Under 1 for the same duty: the same speed or, if a speed is unknown, the same level. */
static float unlikeness(const qapla_snapshot *a, const qapla_snapshot *b) {
    const float speed_share = fabsf(a->shaft_hz / b->shaft_hz - 1);
    if (fabsf(a->top_hz / b->top_hz - 1) > SAME_SPEED_SHARE)
        return INFINITY; /* the nameplate has been changed, and the frequencies with it */
    return isnan(speed_share) ? fabsf(a->level_db - b->level_db) / SAME_DUTY_DB : speed_share / SLIP_SHARE;
}

static uint32_t most_like(const qapla_healthy_snapshots *healthy, const qapla_snapshot *snapshot) {
    uint32_t best = 0;
    for (uint32_t index = 1; index < healthy->count; index++)
        if (unlikeness(&healthy->duties[index], snapshot) < unlikeness(&healthy->duties[best], snapshot))
            best = index;
    return best;
}

void qapla_snapshots_keep(qapla_healthy_snapshots *healthy, const qapla_snapshot *snapshot, bool replaces) {
    const uint32_t like = most_like(healthy, snapshot);
    const bool is_new = !healthy->count || unlikeness(&healthy->duties[like], snapshot) >= 1;
    if (is_new && healthy->count < QAPLA_HEALTHY_DUTIES)
        healthy->duties[healthy->count++] = *snapshot;
    else if (replaces)
        healthy->duties[like] = *snapshot;
}

static float level_g(uint8_t steps) {
    return qapla_power_from_db((LOWEST_DB + STEP_DB * (float)steps) / 2);
}

bool qapla_snapshots_draw(const qapla_healthy_snapshots *healthy, const qapla_snapshot *present, unsigned band,
                          qapla_vibration_curves *curves) {
    if (!(present->top_hz > 0))
        return false;
    const qapla_snapshot *like = &healthy->duties[most_like(healthy, present)];
    const bool has_healthy = healthy->count && isfinite(unlikeness(like, present));
    curves->shaft_hz = present->shaft_hz;
    for (unsigned point = 0; point < QAPLA_VIBRATION_CURVE_POINTS; point++) {
        curves->hz[point] = present->top_hz * ((float)point + 0.5f) / QAPLA_VIBRATION_CURVE_POINTS;
        curves->spectrum_g[point] = level_g(present->spectrum[point]);
        curves->envelope_g[point] = level_g(present->envelopes[band][point]);
        curves->healthy_spectrum_g[point] = has_healthy ? level_g(like->spectrum[point]) : NAN;
        curves->healthy_envelope_g[point] =
            has_healthy && like->envelopes[band][0] ? level_g(like->envelopes[band][point]) : NAN;
    }
    return true;
}

void qapla_snapshots_draw_bands(const qapla_healthy_snapshots *healthy, const qapla_snapshot *present,
                                const qapla_bands *bands, float rate_hz, float cited_hz,
                                qapla_vibration_curves *curves) {
    const qapla_snapshot *like = &healthy->duties[most_like(healthy, present)];
    const bool has_healthy = healthy->count && isfinite(unlikeness(like, present));
    curves->upper_count = 0;
    for (unsigned band = 0; band < QAPLA_BANDS && qapla_band_low(bands, band) * rate_hz < cited_hz; band++) {
        const float low_hz = qapla_band_low(bands, band) * rate_hz, high_hz = qapla_band_high(bands, band) * rate_hz;
        if (high_hz <= present->top_hz || !present->bands[band])
            continue;
        /* Two points, so that the band's level stands from its one edge to the other. */
        for (unsigned edge = 0; edge < 2; edge++) {
            const size_t point = curves->upper_count++;
            curves->upper_hz[point] = edge ? high_hz : nextafterf(fmaxf(low_hz, present->top_hz), high_hz);
            curves->upper_g[point] = level_g(present->bands[band]);
            curves->healthy_upper_g[point] = has_healthy && like->bands[band] ? level_g(like->bands[band]) : NAN;
        }
    }
}
