#include "sense/vibration/judge/symptoms_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

enum { WINDOW_BANDS = 3 }; /* a tone lies in two bands, and may move into a third */
enum { FALL_BANDS = QAPLA_BANDS / 4 };

static float rise_db(const qapla_spectrum *seen, const qapla_spectrum *expected, unsigned first, unsigned count) {
    float power = 0, expected_power = 0;
    for (unsigned band = first; band < first + count; band++) {
        power += qapla_power_from_db(seen->db[band]);
        expected_power += qapla_power_from_db(expected->db[band]);
    }
    return qapla_db_from_power(power) - qapla_db_from_power(expected_power);
}

/* Resonances stay where they are, and tones move with the speed. So a tone is new only if it is new both where it lies
 * and where it would lie at the nearest known speed. Even so it may have met a resonance, which the floor cannot. */
static float tone_rise_db(const qapla_observation *seen, const qapla_recollection *recollection,
                          const float *floor_change_db) {
    const qapla_spectrum *now = &seen->reading.spectrum, *expected = &recollection->expected.spectrum;
    const float speed = qapla_power_from_db(recollection->gap_db / 2);
    qapla_spectrum at_known_speed = *now;
    if (speed != 1)
        qapla_spectrum_gather(seen->periodogram, seen->bands, speed, &at_known_speed);
    float greatest = -INFINITY;
    for (unsigned band = seen->first_high_band; band + WINDOW_BANDS <= QAPLA_BANDS; band++) {
        const unsigned moved = qapla_band_at(seen->bands, seen->bands->centres[band] / speed);
        const float moved_db =
            moved + WINDOW_BANDS <= QAPLA_BANDS ? rise_db(&at_known_speed, expected, moved, WINDOW_BANDS) : INFINITY;
        const float tones_db = fminf(rise_db(now, expected, band, WINDOW_BANDS), moved_db) -
                               ORDER_SPEED_EXPONENT * recollection->chosen_gap_db;
        const float floor_db = speed == 1 ? tones_db : qapla_mean(floor_change_db + band, WINDOW_BANDS);
        greatest = fmaxf(greatest, fmaxf(tones_db, floor_db));
    }
    return greatest;
}

/* The noise of flow fills the middle bands. Tones below them and the sensor's noise above remain when it ends. */
static float greatest_fall_db(const float *change_db) {
    float greatest = -INFINITY;
    for (unsigned band = 0; band + FALL_BANDS <= QAPLA_BANDS; band++)
        greatest = fmaxf(greatest, -qapla_mean(change_db + band, FALL_BANDS));
    return greatest;
}

void qapla_symptoms_find(const qapla_observation *seen, const qapla_recollection *recollection,
                         qapla_symptoms *symptoms) {
    *symptoms = (qapla_symptoms){.db = {[QAPLA_SYMPTOM_NEW_COMB] = seen->combs.fresh.clarity_db,
                                        [QAPLA_SYMPTOM_NEW_COMB_DEPTH] = seen->combs.fresh.depth_db,
                                        [QAPLA_SYMPTOM_COMB] = seen->combs.any.clarity_db,
                                        [QAPLA_SYMPTOM_PEAKINESS] = seen->combs.any.peakiness_db}};
    float *db = symptoms->db;
    if (!recollection)
        return;
    const qapla_reading *now = &seen->reading, *expected = &recollection->expected;
    const unsigned high = seen->first_high_band;
    float floor_change_db[QAPLA_BANDS];
    for (unsigned band = 0; band < QAPLA_BANDS; band++) {
        symptoms->change_db[band] = now->spectrum.db[band] - expected->spectrum.db[band];
        /* An upgraded node has yet to learn its floors. */
        floor_change_db[band] = isnan(expected->floor.db[band]) ? symptoms->change_db[band]
                                                                : now->floor.db[band] - expected->floor.db[band];
    }
    for (unsigned order = 0; order < QAPLA_ORDERS; order++) {
        symptoms->order_rise_db[order] = now->order_db[order] - expected->order_db[order];
        symptoms->order_share_db[order] = fminf(now->order_db[order] - seen->velocity_db, 0);
    }
    symptoms->is_resolved = seen->orders.is_resolved;
    symptoms->whole_rise_db = rise_db(&now->spectrum, &expected->spectrum, 0, QAPLA_BANDS);
    for (unsigned band = 0; band < high; band++)
        symptoms->low_rise_db =
            fmaxf(symptoms->low_rise_db, rise_db(&now->spectrum, &expected->spectrum, band, WINDOW_BANDS));
    symptoms->low_rise_db -= fmaxf(qapla_mean(symptoms->change_db, high), 0); /* a knock raises them all */
    symptoms->fall_db = greatest_fall_db(symptoms->change_db);
    symptoms->mismatch_db = qapla_rms_about(symptoms->change_db, symptoms->is_resolved ? QAPLA_BANDS / 2 : high, 0);

    const bool has_lines = !isnan(symptoms->order_rise_db[QAPLA_ONCE]);
    db[QAPLA_SYMPTOM_SHAFT_RISE] = has_lines ? symptoms->order_rise_db[QAPLA_ONCE] : 0;
    db[QAPLA_SYMPTOM_SHAFT_SHARE] = has_lines ? symptoms->order_share_db[QAPLA_ONCE] : -LINE_CAP_DB;
    db[QAPLA_SYMPTOM_TONE_RISE] = tone_rise_db(seen, recollection, floor_change_db);
    db[QAPLA_SYMPTOM_FLOOR_RISE] = qapla_mean(floor_change_db + high, QAPLA_BANDS - high);
    db[QAPLA_SYMPTOM_FLOOR_SHAPE] =
        qapla_rms_about(floor_change_db + high, QAPLA_BANDS - high, db[QAPLA_SYMPTOM_FLOOR_RISE]);
    db[QAPLA_SYMPTOM_SPEED_GAP] = fabsf(recollection->gap_db);
}
