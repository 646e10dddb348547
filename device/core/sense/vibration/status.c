/* Puts what the learner knows into a result. */
#include "sense/vibration/vibration_internal.h"

#include "sense/vibration/constants_internal.h"

#include <math.h>
#include <string.h>

static qapla_vibration_state state_of(const watch_state *watch) {
    if (watch->journal.alarm)
        return QAPLA_VIBRATION_ALARM;
    if (watch->last.sensor != QAPLA_VIBRATION_SENSOR_OK)
        return QAPLA_VIBRATION_SENSOR_FAULT;
    if (watch->commissioning.open)
        return QAPLA_VIBRATION_LEARNING;
    if (!watch->journal.running)
        return QAPLA_VIBRATION_OFF;
    return qapla_suspicion_warns(&watch->suspicion) ? QAPLA_VIBRATION_WARNING : QAPLA_VIBRATION_NORMAL;
}

static qapla_learner_phase phase_of(const watch_state *watch) {
    if (qapla_vibration_is_suspect(watch))
        return QAPLA_LEARNER_HOLDING;
    return watch->commissioning.open ? QAPLA_LEARNER_COMMISSIONING : QAPLA_LEARNER_ADAPTING;
}

static const qapla_level_history *history_for(const watch_state *watch, qapla_vibration_finding finding) {
    switch (finding) {
    case QAPLA_VIBRATION_FINDING_BEARING:
    case QAPLA_VIBRATION_FINDING_CAVITATION:
        return &watch->high_history;
    case QAPLA_VIBRATION_FINDING_IMBALANCE:
    case QAPLA_VIBRATION_FINDING_MISALIGNMENT:
    case QAPLA_VIBRATION_FINDING_LOOSENESS:
        return &watch->low_history;
    default:
        return watch->high_history.level_db > watch->low_history.level_db ? &watch->high_history : &watch->low_history;
    }
}

static uint8_t explain(const qapla_vibration *learner, qapla_vibration_change *changes) {
    const watch_state *watch = &learner->watch;
    const qapla_vibration_state state = state_of(watch);
    qapla_reason reason = watch->reason;
    if (state != QAPLA_VIBRATION_ALARM && state != QAPLA_VIBRATION_WARNING) {
        if (state != QAPLA_VIBRATION_NORMAL || !watch->change.is_told || watch->change.calm_bursts)
            return 0;
        reason.bursts = (uint32_t)(1 / SMOOTHING);
        memcpy(reason.change_db, watch->change.change_db, sizeof reason.change_db);
    }
    return qapla_reason_explain(&reason, &learner->bands, learner->rate_hz * watch->last_run.slide, changes);
}

void qapla_vibration_status(const qapla_vibration *learner, qapla_vibration_result *result) {
    const watch_state *watch = &learner->watch;
    const qapla_vibration_journal *journal = &watch->journal;
    const qapla_transformer_state *model = &learner->knowledge.transformer.state;
    const qapla_errors *errors = &learner->knowledge.errors;
    const burst_measurement *last = &watch->last;
    /* A warning is not shown on a stopped machine, where its finding would pass for a settled one. */
    const bool shows_suspicion = journal->alarm || state_of(watch) == QAPLA_VIBRATION_WARNING;

    *result = (qapla_vibration_result){
        .state = state_of(watch),
        .sensor = last->sensor,
        .phase = phase_of(watch),
        .has_score = !isnan(last->score),
        .score = isnan(last->score) ? 0 : last->score,
        .rms_g = last->rms_g,
        .running = journal->running,
        .run_s = journal->run_s,
        .starts = journal->starts,
        .unchanged_s = journal->unchanged_s,
        .too_little_vibration =
            watch->commissioning.open ? qapla_has_long_been_idle(journal) : !qapla_vibration_knows_machine(learner),
        .progress = qapla_commissioning_progress(&watch->commissioning, learner->config.commissioning_bursts),
        .loss = model->loss,
        .steps = model->steps,
        .rollbacks = model->rollbacks,
        .velocity_mm_s = last->velocity_mm_s,
        .zone = qapla_zone_of(&learner->config.nameplate, last->velocity_mm_s),
        .peak_g = last->peak_g,
        .kurtosis = last->kurtosis,
        .shaft_hz = last->shaft_hz,
        .finding = qapla_findings_verdict(&watch->findings, &watch->named, shows_suspicion, watch->change.is_told),
        .running_velocity_mm_s = watch->last_run.velocity_mm_s,
        .defect_hz = last->defect_hz,
        .sensor_came_off = qapla_mounting_is_doubted(&watch->mounting, journal),
        .model_error_db = errors->readings ? sqrtf(errors->model_db2) : NAN,
        .naive_error_db = errors->readings ? sqrtf(errors->naive_db2) : NAN,
        .parameters = qapla_transformer_parameters(),
    };
    result->trend = qapla_level_history_trend(history_for(watch, result->finding), &result->doubled_in_days);
    result->change_count = explain(learner, result->changes);
}

const float *qapla_vibration_symptoms_db(const qapla_vibration *learner) {
    return learner->work.slow.db;
}

const float *qapla_vibration_errors_db(const qapla_vibration *learner, size_t *bands) {
    *bands = QAPLA_BANDS;
    return learner->work.slow.change_db;
}

bool qapla_vibration_last_curves(const qapla_vibration *learner, qapla_vibration_curves *curves) {
    const last_running_burst *last = &learner->watch.last_run;
    qapla_vibration_change changes[QAPLA_VIBRATION_MAX_CHANGES];
    static const float LOWS_HZ[] = ENVELOPE_LOWS_HZ;
    const float cited_hz = explain(learner, changes) ? (changes[0].low_hz + changes[0].high_hz) / 2 : LOWS_HZ[1];
    unsigned band = 0;
    while (band + 1 <
               qapla_envelope_band(learner->rate_hz, band, &curves->envelope_low_hz, &curves->envelope_high_hz) &&
           (last->defect_band ? band + 1 < last->defect_band : curves->envelope_high_hz <= cited_hz))
        band++;
    float highest_hz = 0;
    for (unsigned change = explain(learner, changes); change--;)
        highest_hz = fmaxf(highest_hz, changes[change].high_hz);
    qapla_snapshots_draw_bands(&learner->healthy, &last->snapshot, &learner->bands, learner->rate_hz * last->slide,
                               highest_hz, curves);
    return qapla_snapshots_draw(&learner->healthy, &last->snapshot, band, curves);
}
