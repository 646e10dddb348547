/* Tells a machine's own faint shaking from what comes through the ground. Both leave the high bands to the sensor's
 * noise. But a motor, even one that has lost its belt, has its own line and holds it, and a passing engine does not. */
#include "sense/vibration/vibration_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

static bool holds(float line_hz, const qapla_source *last) {
    return fabsf(line_hz - last->line_hz) <= SAME_SPEED_SHARE * line_hz;
}

/* Until there is a baseline, only the machine's loudest running is known. */
static qapla_source source_while_learning(const watch_state *watch, const qapla_observation *seen,
                                          const qapla_source *last) {
    const float line_hz = seen->orders.line_hz;
    const bool is_faint = qapla_spectrum_total_power(&seen->reading.spectrum) * qapla_power_from_db(DOUBLE_DB) <
                          watch->levels.running_power;
    const bool is_proven = watch->journal.running ? !isnan(line_hz) : holds(line_hz, last);
    return (qapla_source){.is_outside = seen->orders.is_resolved && is_faint && !is_proven, .line_hz = line_hz};
}

/* The motor runs faster without its load, and at which of its speeds is not known. */
static bool has_motors_level(const qapla_vibration *learner, const qapla_observation *seen, float line_hz) {
    const unsigned band = qapla_band_at(&learner->bands, line_hz / learner->rate_hz);
    const float loudest_db = qapla_memory_loudest_near_db(&learner->knowledge.baseline, band);
    return learner->work.slow.change_db[band] >= -MOTOR_LINE_DB &&
           seen->reading.spectrum.db[band] <= loudest_db + TIGHT_RISE_DB;
}

qapla_source qapla_source_of(const qapla_vibration *learner, const qapla_observation *seen, float score,
                             const qapla_source *last) {
    const watch_state *watch = &learner->watch;
    const burst_workspace *work = &learner->work;
    if (!qapla_levels_has_quiet_floor(&watch->levels, &learner->bands, &seen->reading.spectrum))
        return (qapla_source){0};
    if (isnan(score) || watch->commissioning.open)
        return source_while_learning(watch, seen, last);
    const bool has_fallen = 2 * fminf(work->slow.fall_db, work->sudden.fall_db) >= GROSS_CHANGE_DB;
    if (!has_fallen && !last->has_visitor)
        return (qapla_source){0};

    const qapla_own_lines *own = &learner->knowledge.own_lines;
    const float line_hz = seen->combs.knows_own_lines
                              ? qapla_own_lines_tone_hz(own, &work->narrowband, &work->prominence)
                              : seen->orders.line_hz;
    /* A drive has a speed for any line, and so, by chance, has an engine that stays for long. */
    const bool may_be_chance = last->has_visitor || (own->count > MOST_STEPPED_SPEEDS && !watch->journal.running);
    const bool is_unproven = may_be_chance && !holds(line_hz, last) && !watch->journal.alarm;
    const bool is_outside = has_fallen ? is_unproven || isnan(line_hz) || !has_motors_level(learner, seen, line_hz)
                                       : is_unproven && score >= CALM_SCORE;
    return (qapla_source){.is_outside = is_outside, .has_visitor = is_outside || is_unproven, .line_hz = line_hz};
}
