#include "sense/vibration/measure/orders_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

static const float MAINS[] = MAINS_HZ;

/* Capped, so that one great line does not outvote a series. */
static float line_db(const qapla_narrowband *narrowband, const float *prominence_db, float bin) {
    const unsigned nearest = (unsigned)(bin + 0.5f);
    const float db = nearest < narrowband->bins ? prominence_db[nearest] : 0;
    const float capped_db = db < LINE_CAP_DB ? db : LINE_CAP_DB;
    return (capped_db + fabsf(capped_db)) / 2; /* or 0 if negative, with no branch to guess wrong */
}

static float velocity_power(const qapla_narrowband *narrowband, unsigned bin) {
    return narrowband->axes[0][bin] / (float)(bin * bin);
}

/* Lines halfway between the harmonics count against a speed, or twice the true one would do as well. */
static float harmonic_db(const qapla_narrowband *narrowband, const qapla_prominence *prominence, float bin) {
    float sum = 0;
    for (int order = 1; order <= SHAFT_HARMONICS; order++)
        sum += line_db(narrowband, prominence->acceleration, (float)order * bin) -
               line_db(narrowband, prominence->acceleration, ((float)order - 0.5f) * bin) / 2;
    for (int order = 1; order <= LOW_HARMONICS; order++)
        sum += line_db(narrowband, prominence->envelopes[qapla_usual_envelope(narrowband)], (float)order * bin);
    return sum;
}

/* Returns the bin of the likeliest speed, and writes its mean evidence for each harmonic. */
static float search_speeds(const qapla_narrowband *narrowband, const qapla_prominence *prominence, float low_bin,
                           float high_bin, float *evidence_db) {
    float strongest = 0, best_bin = low_bin, best_db = -INFINITY;
    for (unsigned bin = (unsigned)low_bin; bin < narrowband->bins; bin++)
        strongest = velocity_power(narrowband, bin) > strongest ? velocity_power(narrowband, bin) : strongest;
    for (float bin = low_bin; bin <= high_bin; bin += 1.0f / SHAFT_HARMONICS) {
        const float harmonics_db = harmonic_db(narrowband, prominence, bin);
        if (harmonics_db <= best_db)
            continue;
        /* No rotor is perfectly balanced, so the shaft's own line is among the strongest in velocity. */
        const float share_db = qapla_db_from_power(velocity_power(narrowband, (unsigned)(bin + 0.5f)) / strongest);
        const float db = harmonics_db + fmaxf(share_db, -LINE_CAP_DB);
        if (db > best_db) {
            best_db = db;
            best_bin = bin;
        }
    }
    *evidence_db = best_db / SHAFT_HARMONICS;
    return best_bin;
}

/* A bearing's lines lie close to the higher harmonics and pull the search their way, so the lowest have the last word.
 * Each counts by its precision. */
static float refine_speed(const qapla_narrowband *narrowband, const qapla_prominence *prominence, float bin) {
    const float *spectra[] = {prominence->acceleration, prominence->envelopes[qapla_usual_envelope(narrowband)]};
    const float cell = narrowband->resolution_hz / narrowband->bin_hz;
    float sum = bin, weights = 1;
    for (unsigned which = 0; which < 2; which++) {
        for (unsigned order = 1; (float)order < LOWEST_DEFECT_ORDER; order++) {
            const float centre = (float)order * bin;
            const unsigned peak =
                qapla_peak_near(narrowband, spectra[which], centre, SAME_SPEED_SHARE * centre + cell / 2);
            const float weight = peak ? qapla_power_from_db(line_db(narrowband, spectra[which], (float)peak)) : 0;
            sum += peak ? weight * qapla_peak_bin(spectra[which], peak) / (float)order : 0;
            weights += weight;
        }
    }
    return sum / weights;
}

/* A belt shows as a second strong line, out of step with the shaft and with the mains. Returns NAN without one. */
static float other_shaft_hz(const qapla_narrowband *narrowband, const float *db, float shaft_hz) {
    const float shaft_bin = shaft_hz / narrowband->bin_hz;
    float strongest = velocity_power(narrowband, (unsigned)(shaft_bin + 0.5f)) / qapla_power_from_db(LINE_DB);
    float found_hz = NAN;
    for (unsigned bin = 1 + (unsigned)(shaft_bin / BELT_RATIO); (float)bin < BELT_RATIO * shaft_bin; bin++) {
        if (!qapla_is_peak(narrowband, db, bin) || db[bin] < LINE_DB || velocity_power(narrowband, bin) < strongest)
            continue;
        const float hz = qapla_peak_bin(db, bin) * narrowband->bin_hz;
        if (qapla_is_multiple(narrowband, hz, shaft_hz / 2) || qapla_is_multiple(narrowband, hz, MAINS[0]) ||
            qapla_is_multiple(narrowband, hz, MAINS[1]))
            continue;
        strongest = velocity_power(narrowband, bin);
        found_hz = hz;
    }
    return found_hz;
}

static float order_db(const qapla_narrowband *narrowband, float hz) {
    const float reach_hz = 2 * narrowband->resolution_hz; /* the window's main lobe */
    return 2 * qapla_db_from_power(qapla_narrowband_velocity_mm_s(narrowband, hz - reach_hz, hz + reach_hz));
}

/* The higher harmonics count as if each were their median, since one alone is the vanes', which follows the load. */
static void measure_orders(const qapla_narrowband *narrowband, const float *prominence_db, qapla_orders *orders) {
    float levels_db[SHAFT_HARMONICS];
    unsigned lines = 0;
    for (unsigned index = 0; index < SHAFT_HARMONICS; index++) {
        const float hz = (float)(index + 1) * orders->shaft_hz;
        levels_db[index] = order_db(narrowband, hz);
        lines += line_db(narrowband, prominence_db, hz / narrowband->bin_hz) >= LINE_DB;
    }
    orders->has_many_harmonics = 4 * lines > 3 * SHAFT_HARMONICS;
    orders->order_db[0] = levels_db[0];
    orders->order_db[1] = levels_db[1];
    orders->order_db[2] = qapla_median(levels_db + 2, SHAFT_HARMONICS - 2) + qapla_db_from_power(SHAFT_HARMONICS - 2);
}

static float clearest_line_hz(const qapla_narrowband *narrowband, const float *db, float low_bin, float high_bin) {
    const unsigned peak = qapla_peak_near(narrowband, db, (low_bin + high_bin) / 2, (high_bin - low_bin) / 2);
    return peak && db[peak] >= LINE_DB ? (float)peak * narrowband->bin_hz : NAN;
}

static bool has_line_at(const qapla_narrowband *narrowband, const float *db, float bin) {
    const float reach = IN_STEP_CELLS * narrowband->resolution_hz / narrowband->bin_hz + IN_STEP_SHARE * bin;
    return !isnan(clearest_line_hz(narrowband, db, bin - reach, bin + reach));
}

/* As the vanes do, in bands that nothing reaches through the ground. */
static bool beats_in_envelope(const qapla_narrowband *narrowband, const qapla_prominence *prominence, float bin) {
    for (unsigned band = 0; band < narrowband->envelope_count; band++)
        for (int order = 1; order <= SHAFT_HARMONICS; order++)
            if (has_line_at(narrowband, prominence->envelopes[band], (float)order * bin))
                return true;
    return false;
}

/* The harmonics of an engine close by vote for its firing rate, or for a half or a third of that. So another line in
 * the nameplate's range is the shaft's if the winner has no line of its own, or if it is clearer and alone beats in an
 * envelope. */
static float own_shaft_hz(const qapla_narrowband *narrowband, const qapla_prominence *prominence, float voted_hz,
                          float low_bin, float high_bin) {
    const float *db = prominence->acceleration;
    const float voted_bin = voted_hz / narrowband->bin_hz,
                other_bin = other_shaft_hz(narrowband, db, voted_hz) / narrowband->bin_hz;
    if (!(low_bin <= other_bin && other_bin <= high_bin))
        return voted_hz;
    const bool is_clearer = db[(unsigned)(other_bin + 0.5f)] > db[(unsigned)(voted_bin + 0.5f)];
    const bool is_other = !has_line_at(narrowband, db, voted_bin) ||
                          (is_clearer && beats_in_envelope(narrowband, prominence, other_bin) &&
                           !beats_in_envelope(narrowband, prominence, voted_bin));
    return is_other ? refine_speed(narrowband, prominence, other_bin) * narrowband->bin_hz : voted_hz;
}

qapla_orders qapla_orders_find(const qapla_narrowband *narrowband, const qapla_nameplate *nameplate,
                               qapla_prominence *prominence) {
    qapla_orders orders = {false, false, NAN, NAN, NAN, NAN, {NAN, NAN, NAN}};
    const bool is_told = nameplate->max_rpm > 0;
    const float slowest_hz = is_told ? nameplate->min_rpm / 60 * (1 - SLIP_SHARE) : SLOWEST_SHAFT_HZ;
    const float fastest_hz = is_told ? nameplate->max_rpm / 60 * (1 + SLIP_SHARE) : FASTEST_SHAFT_HZ;
    const float low_bin = fmaxf(slowest_hz, FEWEST_REVOLUTIONS * narrowband->resolution_hz) / narrowband->bin_hz;
    const float high_bin = fminf(fastest_hz / narrowband->bin_hz, (float)narrowband->bins / LOW_HARMONICS);
    if (!(low_bin <= high_bin))
        return orders;

    qapla_prominence_find(prominence, narrowband);
    float evidence_db;
    const float bin = search_speeds(narrowband, prominence, low_bin, high_bin, &evidence_db);
    const float voted_hz = refine_speed(narrowband, prominence, bin) * narrowband->bin_hz;
    const float shaft_hz = is_told ? own_shaft_hz(narrowband, prominence, voted_hz, low_bin, high_bin) : voted_hz;
    orders.line_hz = clearest_line_hz(narrowband, prominence->acceleration, low_bin, high_bin);
    /* Where the burst is too short for the slowest speeds, what was found may be a harmonic of one of them. */
    orders.is_resolved = fmaxf(slowest_hz, SLOWEST_SHAFT_HZ) >= FEWEST_REVOLUTIONS * narrowband->resolution_hz &&
                         (float)narrowband->bins * narrowband->bin_hz >= SHAFT_HARMONICS / 2 * fastest_hz;
    orders.likely_shaft_hz = shaft_hz;
    orders.other_shaft_hz = other_shaft_hz(narrowband, prominence->acceleration, shaft_hz);
    if (orders.is_resolved && evidence_db >= SHAFT_EVIDENCE_DB) {
        orders.shaft_hz = shaft_hz;
        measure_orders(narrowband, prominence->acceleration, &orders);
    }
    return orders;
}
