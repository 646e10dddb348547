#include "sense/vibration/measure/comb_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

typedef struct {
    const qapla_narrowband *narrowband;
    const qapla_orders *orders;
    qapla_own_line_db own_db;
    const void *context;
    unsigned band;
    const float *db, *powers;
} search;

static float peak_hz(const search *in, unsigned peak) {
    return qapla_peak_bin(in->db, peak) * in->narrowband->bin_hz;
}

static unsigned peak_at(const search *in, float hz) {
    const qapla_narrowband *narrowband = in->narrowband;
    const float reach_hz = (narrowband->resolution_hz + IN_STEP_SHARE * hz) / 2;
    return qapla_peak_near(narrowband, in->db, hz / narrowband->bin_hz, reach_hz / narrowband->bin_hz);
}

/* On a drive the field follows the speed, and its whine beats once for each pole in a turn. The shaft slips behind. */
static bool is_drive_beat(float order) {
    return order * (1 - SLIP_SHARE) <= 2 * floorf(order / 2);
}

/* A motor's field pulls twice in each cycle of the mains, which the sensor times by a clock of its own. */
static bool is_mains(float hz) {
    static const float MAINS[] = MAINS_HZ;
    return fabsf(hz / (2 * MAINS[0]) - 1) <= CLOCK_ERROR_SHARE || fabsf(hz / (2 * MAINS[1]) - 1) <= CLOCK_ERROR_SHARE;
}

/* The upper lines of a slower series, such as another shaft's, would pass for a comb of their own. */
static bool is_overtone(const search *in, unsigned peak) {
    for (float divisor = 2; divisor <= DEFECT_HARMONICS + 1; divisor++) {
        const unsigned below = peak_at(in, peak_hz(in, peak) / divisor);
        if (below && in->db[below] >= LINE_DB &&
            in->powers[below] * qapla_power_from_db(DOUBLE_DB) > in->powers[peak] &&
            !qapla_is_multiple(in->narrowband, peak_hz(in, below), in->orders->likely_shaft_hz))
            return true;
    }
    return false;
}

/* Vanes and gears modulate a healthy machine in step with its shaft. */
static float new_db(const search *in, unsigned peak) {
    if (!peak || qapla_is_multiple(in->narrowband, peak_hz(in, peak), in->orders->likely_shaft_hz))
        return 0;
    return fminf(fmaxf(in->db[peak] - in->own_db(in->context, in->band, peak_hz(in, peak)), 0), LINE_CAP_DB);
}

/* One harmonic may be missing, but not the first, or any series would pass again at a fraction of its frequency. */
static qapla_comb comb_from(const search *in, unsigned first) {
    const qapla_narrowband *narrowband = in->narrowband;
    const qapla_envelope *envelope = &narrowband->envelopes[in->band];
    const float first_db = new_db(in, first), hz = peak_hz(in, first);
    float sum_db = 0, weakest_db = INFINITY, power = 0;
    for (unsigned harmonic = 1; harmonic <= DEFECT_HARMONICS; harmonic++) {
        const unsigned peak = harmonic > 1 ? peak_at(in, (float)harmonic * hz) : first;
        const float db = new_db(in, peak);
        sum_db += db;
        weakest_db = harmonic > 1 ? fminf(weakest_db, db) : weakest_db;
        power += in->powers[peak] * (1 - qapla_power_from_db(-db));
    }
    const float bins_a_line = QAPLA_HANN_BANDWIDTH * narrowband->resolution_hz / narrowband->bin_hz;
    return (qapla_comb){
        .hz = hz,
        .clarity_db = fminf((sum_db - weakest_db) / (DEFECT_HARMONICS - 1), first_db + LINE_DB - CHANCE_DB),
        .depth_db = qapla_db_from_power(power * bins_a_line / (envelope->mean_g * envelope->mean_g)),
        .peakiness_db = -qapla_db_from_power(envelope->mean_g * envelope->mean_g / envelope->power * QAPLA_PI / 2),
        .band = in->band};
}

qapla_comb qapla_comb_find(const qapla_narrowband *narrowband, const qapla_prominence *prominence,
                           const qapla_orders *orders, const qapla_nameplate *nameplate, qapla_own_line_db own_db,
                           const void *context) {
    qapla_comb best = {.hz = NAN, .depth_db = -2 * LINE_CAP_DB, .band = qapla_usual_envelope(narrowband)};
    const float shaft_hz = orders->likely_shaft_hz, shaft_bin = shaft_hz / narrowband->bin_hz;
    const bool may_have_drive = nameplate && (!nameplate->max_rpm || nameplate->min_rpm < nameplate->max_rpm);
    for (unsigned band = 0; band < narrowband->envelope_count && !isnan(shaft_hz); band++) {
        const qapla_envelope *envelope = &narrowband->envelopes[band];
        const search in = {narrowband, orders, own_db, context, band, prominence->envelopes[band], envelope->powers};
        /* Impacts make a signal peakier than noise. Tones make it flatter, and beat with each other. */
        if (envelope->mean_g * envelope->mean_g > 2 / QAPLA_PI * envelope->power)
            continue;
        for (unsigned bin = (unsigned)(LOWEST_DEFECT_ORDER * shaft_bin);
             (float)bin < HIGHEST_DEFECT_ORDER * shaft_bin && bin < narrowband->bins; bin++) {
            if (in.db[bin] < CHANCE_DB / 2 || !qapla_is_peak(narrowband, in.db, bin))
                continue;
            const float hz = peak_hz(&in, bin);
            if (is_mains(hz) || qapla_is_multiple(narrowband, hz, shaft_hz) ||
                (may_have_drive && (is_drive_beat(hz / shaft_hz) || is_drive_beat(hz / orders->other_shaft_hz))))
                continue;
            const qapla_comb comb = comb_from(&in, bin);
            /* Depth settles a tie, since a comb's sidebands make weaker ones that may be as clear. */
            if (4 * comb.clarity_db + comb.depth_db > 4 * best.clarity_db + best.depth_db && !is_overtone(&in, bin))
                best = comb;
        }
    }
    return best;
}
