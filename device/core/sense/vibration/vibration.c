/* The path of a burst: check the sensor, measure, tell running from stopped, and then learn or judge. */
#include "sense/vibration/vibration_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/sensor_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { USUAL_LOW_BANDS = 2 * QAPLA_BANDS / 3, MOST_LOW_BANDS = 3 * QAPLA_BANDS / 4 };

static const burst_measurement UNMEASURED = {QAPLA_VIBRATION_SENSOR_OK, NAN, 0, NAN, NAN, NAN, NAN, NAN};

/* What becomes known of a burst on its way. */
typedef struct {
    qapla_burst_check check;
    bool running, is_knocked, is_assessed;
    qapla_observation seen;
    float slide;
    qapla_verdict slow, sudden; /* against the baseline, and against the recent memory */
    float duty_db;              /* the mean level that the baseline gives this speed and load */
} examination;

/* A share of 1 is a full commissioning. Whatever the machine then does becomes part of the baseline. */
static void begin_commissioning(qapla_vibration *learner, float share) {
    watch_state *watch = &learner->watch;
    watch->commissioning = qapla_commissioning_open(share);
    watch->queue.count = 0;
    watch->surprise = (qapla_surprise){0};
    watch->change = (qapla_lasting_change){0};
    watch->findings.is_new_operating_point = false;
    watch->high_history = watch->low_history = (qapla_level_history){0};
    learner->knowledge.commissioned_readings = 0;
}

static void forget_machine(qapla_vibration *learner) {
    qapla_knowledge_forget(&learner->knowledge);
    learner->healthy.count = 0;
    begin_commissioning(learner, 1);
}

static void start_afresh(qapla_vibration *learner) {
    watch_state *watch = &learner->watch;
    watch->is_checking_repair = false;
    watch->levels = (qapla_levels){0};
    forget_machine(learner);
}

/* An alarm that has outlived its checkpoint must be answered first, or the fault would be learned as normal. */
static bool is_learning(const watch_state *watch) {
    return watch->commissioning.open && !watch->journal.alarm;
}

size_t qapla_vibration_memory_bytes(void) {
    return sizeof(qapla_vibration) + qapla_transformer_memory_bytes();
}

qapla_vibration *qapla_vibration_init(void *memory, size_t memory_bytes, const qapla_vibration_config *config) {
    if (memory_bytes < qapla_vibration_memory_bytes())
        return NULL;
    qapla_vibration *learner = memset(memory, 0, offsetof(qapla_vibration, work));
    learner->config = *config;
    learner->watch.last = UNMEASURED;
    learner->watch.last_run = (last_running_burst){.velocity_mm_s = NAN, .slide = 1};
    qapla_knowledge_init(&learner->knowledge, learner + 1, config);
    qapla_fft_init(&learner->work.fft);
    begin_commissioning(learner, 1);
    return learner;
}

/* Checks the sensor and, if it is sound, measures the bands and tells whether anything shakes it. */
static qapla_vibration_sensor sense(qapla_vibration *learner, const qapla_vibration_burst *burst, qapla_levels *levels,
                                    examination *found) {
    found->check = qapla_check_burst(burst, learner->watch.fingerprint);
    if (found->check.sensor != QAPLA_VIBRATION_SENSOR_OK)
        return found->check.sensor;
    if (!qapla_vibration_knows_machine(learner)) {
        learner->rate_hz = burst->rate_hz;
        qapla_bands_init(&learner->bands, burst->sample_count);
    }
    if (fabsf(burst->rate_hz / learner->rate_hz - 1) > RATE_TOLERANCE)
        return QAPLA_VIBRATION_SENSOR_INVALID;
    burst_workspace *work = &learner->work;
    qapla_spectrum *spectrum = &found->seen.reading.spectrum;
    qapla_periodogram_measure(&work->periodogram, &work->fft, &learner->bands, burst->samples_g, burst->sample_count);
    qapla_spectrum_gather(&work->periodogram, &learner->bands, 1, spectrum);
    const qapla_motion motion = qapla_levels_judge(levels, &learner->bands, spectrum, burst->sample_count,
                                                   found->check.steady_share, learner->watch.commissioning.open);
    found->running = motion == QAPLA_MOTION_RUNNING;
    return motion == QAPLA_MOTION_SILENT ? QAPLA_VIBRATION_SENSOR_SILENT : QAPLA_VIBRATION_SENSOR_OK;
}

bool qapla_vibration_expects_running(const qapla_vibration *learner) {
    return learner->watch.journal.running;
}

bool qapla_vibration_feels_running(qapla_vibration *learner, const qapla_vibration_burst *burst) {
    qapla_levels levels = learner->watch.levels;
    examination found = {0};
    sense(learner, burst, &levels, &found);
    return found.running;
}

static void measure_severity(qapla_vibration *learner, const qapla_vibration_burst *burst,
                             const qapla_burst_check *check) {
    burst_measurement *last = &learner->watch.last;
    qapla_narrowband_measure(&learner->work.narrowband, &learner->work.fft, burst);
    last->velocity_mm_s = qapla_narrowband_velocity_mm_s(&learner->work.narrowband, VELOCITY_LOW_HZ, VELOCITY_HIGH_HZ);
    last->peak_g = check->peak_g;
    last->kurtosis = check->kurtosis;
}

static void find_lines(qapla_vibration *learner, qapla_observation *seen) {
    burst_workspace *work = &learner->work;
    const qapla_nameplate *nameplate = &learner->config.nameplate;
    const qapla_orders orders = seen->orders = qapla_orders_find(&work->narrowband, nameplate, &work->prominence);
    seen->combs = qapla_own_lines_compare(&learner->knowledge.own_lines, &work->narrowband, &work->prominence, &orders,
                                          nameplate);
    qapla_spectrum_floor(&work->periodogram, &learner->bands, &seen->reading.floor);
    seen->reading.shaft_hz = orders.shaft_hz;
    memcpy(seen->reading.order_db, orders.order_db, sizeof orders.order_db);
    seen->velocity_db = 2 * qapla_db_from_power(learner->watch.last.velocity_mm_s);
    const float high_hz = fmaxf(HIGHEST_VANE_ORDER * orders.shaft_hz, HIGHEST_GROUND_HZ);
    const unsigned last_low_band =
        isnan(orders.shaft_hz) ? USUAL_LOW_BANDS : qapla_band_at(&learner->bands, high_hz / learner->rate_hz);
    seen->first_high_band = 1 + at_most(last_low_band, MOST_LOW_BANDS);
}

/* Two healthy states may differ only in the high bands, which the transformer does not see, as before and after a
 * sensor was moved. So what seems damage is compared again, with the one state that it is most like in those bands,
 * which no engine close by disturbs. */
static qapla_verdict compare_with(qapla_vibration *learner, const qapla_memory *memory, const qapla_observation *seen,
                                  qapla_symptoms *symptoms, float *duty_db) {
    qapla_transformer *transformer = &learner->knowledge.transformer;
    qapla_recollection recalled;
    qapla_transformer_recall(transformer, memory, &seen->reading, &recalled);
    qapla_symptoms_find(seen, &recalled, symptoms);
    if (duty_db)
        *duty_db = qapla_mean(recalled.expected.spectrum.db, QAPLA_BANDS);
    const qapla_verdict mixed = qapla_verdict_of(learner->config.weights, seen, symptoms);
    if (mixed.score < CALM_SCORE || !symptoms->is_resolved)
        return mixed;
    qapla_symptoms against_likest;
    qapla_transformer_recall_likest(transformer, memory, &seen->reading, seen->first_high_band, &recalled);
    qapla_symptoms_find(seen, &recalled, &against_likest);
    const qapla_verdict likest = qapla_verdict_of(learner->config.weights, seen, &against_likest);
    /* Some healthy duty is always a little nearer to a fault. The reading must have this one's very shape. */
    const bool has_its_shape =
        2 * against_likest.db[QAPLA_SYMPTOM_FLOOR_SHAPE] < fmaxf(symptoms->db[QAPLA_SYMPTOM_FLOOR_SHAPE], SAME_DUTY_DB);
    if (!(likest.score < CALM_SCORE && has_its_shape))
        return mixed;
    *symptoms = against_likest;
    return likest;
}

static void compare(qapla_vibration *learner, examination *found) {
    const qapla_knowledge *knowledge = &learner->knowledge;
    found->slow = compare_with(learner, &knowledge->baseline, &found->seen, &learner->work.slow, &found->duty_db);
    if (isnan(found->seen.reading.shaft_hz) || qapla_memory_knows_speed(&knowledge->recent, &found->seen.reading)) {
        found->sudden = compare_with(learner, &knowledge->recent, &found->seen, &learner->work.sudden, NULL);
    } else { /* the recent memory has nothing to add yet */
        found->sudden = found->slow;
        learner->work.sudden = learner->work.slow;
    }
}

static void assess(qapla_vibration *learner, examination *found) {
    qapla_knowledge *knowledge = &learner->knowledge;
    qapla_observation *seen = &found->seen;
    qapla_knowledge_prepare(knowledge);
    if (isnan(seen->reading.shaft_hz))
        found->slide = qapla_knowledge_align(knowledge, seen->periodogram, seen->bands, &seen->reading);
    compare(learner, found);
    const bool is_calm = found->sudden.score < CALM_SCORE && isfinite(found->duty_db);
    if (!is_calm && qapla_knowledge_mend(knowledge))
        compare(learner, found);
    found->is_assessed = true;
}

static void learn(qapla_vibration *learner, const examination *found, qapla_effort effort) {
    watch_state *watch = &learner->watch;
    const qapla_reading *reading = &found->seen.reading;
    if (qapla_levels_learn(&watch->levels, &reading->spectrum)) {
        const uint32_t bursts = watch->commissioning.bursts;
        forget_machine(learner);
        watch->commissioning.bursts = bursts; /* a fixed count ends when it said it would */
    }
    if (!watch->commissioning.learned_bursts) {
        qapla_own_lines_reopen(&learner->knowledge.own_lines);
        learner->knowledge.is_unsaved = true;
    }
    if (!found->is_knocked)
        qapla_knowledge_commission(&learner->knowledge, &watch->queue, reading, effort);
}

/* A new speed explains a change. One that was learned after commissioning is only in the recent memory. */
static bool shows_lasting_change(qapla_vibration *learner) {
    const burst_workspace *work = &learner->work;
    const bool is_first_speed = !qapla_is_other_speed(work->slow.db[QAPLA_SYMPTOM_SPEED_GAP]);
    const qapla_symptoms *symptoms = is_first_speed ? &work->slow : &work->sudden;
    return symptoms->is_resolved && !qapla_is_other_speed(symptoms->db[QAPLA_SYMPTOM_SPEED_GAP]) &&
           qapla_lasting_change_update(&learner->watch.change, symptoms,
                                       qapla_memory_spread_db(&learner->knowledge.baseline));
}

/* An upgraded node cannot yet tell a new comb from its own. If its alarm ended, it would learn the damage. */
static bool may_hide_damage(const qapla_vibration *learner, const qapla_observation *seen) {
    return learner->watch.journal.alarm && learner->knowledge.catch_up_readings && seen->orders.is_resolved &&
           !seen->combs.knows_own_lines && seen->combs.any.clarity_db > CHANCE_DB;
}

static void judge(qapla_vibration *learner, const examination *found, qapla_effort effort) {
    watch_state *watch = &learner->watch;
    const qapla_symptoms *slow = &learner->work.slow, *sudden = &learner->work.sudden;
    const float surprise =
        qapla_surprise_update(&watch->surprise, sudden->change_db, learner->knowledge.transformer.state.scatter_db,
                              qapla_vibration_is_suspect(watch));
    /* Only a burst that shows the shaft's lines can clear a change of being damage. */
    const float score = fmaxf(fmaxf(found->slow.score, found->sudden.score), sudden->is_resolved ? 0 : surprise);
    watch->last.score = score;
    const bool is_new_load = surprise >= 1 || qapla_surprise_shows_new_tone_level(
                                                  &watch->surprise, &learner->knowledge.recent, &found->seen.reading);
    watch->findings.is_new_operating_point =
        sudden->is_resolved && score < 1 && (is_new_load || qapla_is_other_speed(sudden->db[QAPLA_SYMPTOM_SPEED_GAP]));
    /* Without its load a machine shows no duty, or its motor's, which would never come back. */
    const float duty_db = found->slow.has_lost_load ? NAN : found->duty_db;
    const float doubt = may_hide_damage(learner, &found->seen) ? fmaxf(score, CALM_SCORE) : score;
    watch->journal.alarm = qapla_suspicion_update(&watch->suspicion, watch->journal.alarm, doubt, duty_db);
    if (watch->journal.alarm) /* which says more, and whose end is the change's too */
        watch->change = (qapla_lasting_change){0};
    if (score >= 1) {
        const bool is_slow = found->slow.score >= 1;
        qapla_reason_add(&watch->reason, (is_slow ? slow : sudden)->change_db);
        qapla_findings_vote(&watch->findings, &watch->named, is_slow ? &found->slow : &found->sudden,
                            watch->journal.alarm);
    } else if (!watch->journal.alarm && watch->suspicion.evidence == 0) {
        watch->reason = (qapla_reason){0};
        qapla_findings_clear_votes(&watch->findings, &watch->named);
    }

    if (qapla_vibration_is_suspect(watch) || (score < 1 && shows_lasting_change(learner)))
        watch->queue.count = 0;
    else if (score < 1)
        qapla_knowledge_admit(&learner->knowledge, &watch->queue, &found->seen.reading, effort);
}

static void note_bearing(qapla_vibration *learner, const examination *found) {
    watch_state *watch = &learner->watch;
    const qapla_combs *combs = &found->seen.combs;
    const bool is_worn = qapla_verdict_is_worn(learner->config.weights, &learner->work.slow);
    const bool is_new = found->slow.score >= 1 && found->slow.name == QAPLA_VIBRATION_FINDING_BEARING;
    const qapla_comb *comb = is_new && !isnan(combs->fresh.hz) ? &combs->fresh : is_worn ? &combs->any : NULL;
    watch->last_run.defect_band = comb ? 1 + comb->band : 0;
    if (found->seen.orders.is_resolved) {
        watch->last.defect_hz = comb ? comb->hz : NAN;
        qapla_findings_note_defect(&watch->findings, is_worn);
    }
}

/* Envelopes do not fit in RTC memory. They are learned when a checkpoint is due anyway, and from a speed's first few.
 */
static void learn_own_lines(qapla_vibration *learner, const qapla_orders *orders) {
    qapla_knowledge *knowledge = &learner->knowledge;
    if (!orders->is_resolved ||
        !(knowledge->is_unsaved || qapla_own_lines_want(&knowledge->own_lines, orders->shaft_hz)))
        return;
    qapla_own_lines_learn(&knowledge->own_lines, &learner->work.narrowband, &learner->work.prominence,
                          orders->shaft_hz);
    knowledge->is_unsaved = true;
}

/* For a burst from a machine that is up to speed. */
static void learn_or_judge(qapla_vibration *learner, const examination *found, qapla_effort effort) {
    watch_state *watch = &learner->watch;
    const qapla_orders *orders = &found->seen.orders;
    watch->last_run.velocity_mm_s = watch->last.velocity_mm_s;
    watch->last_run.slide = found->slide;
    qapla_snapshot_take(&watch->last_run.snapshot, &learner->work.narrowband, &learner->config.nameplate,
                        orders->shaft_hz, qapla_mean(found->seen.reading.spectrum.db, QAPLA_BANDS));
    qapla_snapshot_take_bands(&watch->last_run.snapshot, &learner->work.narrowband, &learner->bands,
                              &found->seen.reading.spectrum, learner->rate_hz * found->slide);
    watch->last.shaft_hz = orders->shaft_hz;
    note_bearing(learner, found);
    if (!watch->commissioning.open && !qapla_vibration_knows_machine(learner))
        begin_commissioning(learner, 1); /* a fixed count ran out before the machine had run */
    if (is_learning(watch))
        learn(learner, found, effort);
    else if (found->is_assessed)
        judge(learner, found, effort);
    const bool seems_healthy =
        is_learning(watch) || (watch->last.score < CALM_SCORE && !watch->journal.alarm && !watch->change.is_told);
    if (seems_healthy && (is_learning(watch) || learner->knowledge.catch_up_readings))
        learn_own_lines(learner, orders);
    if (seems_healthy && learner->knowledge.is_unsaved)
        qapla_snapshots_keep(&learner->healthy, &watch->last_run.snapshot, is_learning(watch));
}

static void examine(qapla_vibration *learner, const qapla_vibration_burst *burst, examination *found) {
    watch_state *watch = &learner->watch;
    const float last_kurtosis = watch->last.kurtosis;
    const qapla_source last_source = watch->source;
    watch->source = (qapla_source){0};
    watch->last = UNMEASURED;
    watch->last.sensor = sense(learner, burst, &watch->levels, found);
    /* A machine that always shakes in fits was as peaky in its last burst. */
    found->is_knocked = found->check.steady_share < KNOCKED_STEADY_SHARE &&
                        found->check.kurtosis > KNOCKED_KURTOSIS_RATIO * last_kurtosis;
    watch->last.rms_g = found->check.rms_g;
    watch->fingerprint = found->check.fingerprint;
    if (watch->last.sensor != QAPLA_VIBRATION_SENSOR_OK)
        return;
    measure_severity(learner, burst, &found->check);
    if (!found->running)
        return;
    find_lines(learner, &found->seen);
    qapla_symptoms_find(&found->seen, NULL, &learner->work.slow);
    if ((!watch->commissioning.open || watch->is_checking_repair) && qapla_vibration_knows_machine(learner))
        assess(learner, found);
    const float score = found->is_assessed ? fmaxf(found->slow.score, found->sudden.score) : NAN;
    watch->source = qapla_source_of(learner, &found->seen, score, &last_source);
    found->running = !watch->source.is_outside;
}

/* A valve left half shut after a repair would be learned as normal. So the node forgets a repaired machine only when it
 * has run. If it then runs as it used to, but for the hiss of cavitation, the old baseline still fits and is kept. */
static void check_repair(qapla_vibration *learner, examination *found, const qapla_run_step *step) {
    watch_state *watch = &learner->watch;
    const bool has_run = found->running && !step->spinning_up && !found->is_knocked;
    /* An alarm shows that the baseline was kept before a power cut brought back an older checkpoint. */
    if (watch->journal.alarm || (has_run && found->slow.name == QAPLA_VIBRATION_FINDING_CAVITATION)) {
        watch->is_checking_repair = watch->commissioning.open = false;
    } else if (has_run || watch->last.sensor != QAPLA_VIBRATION_SENSOR_OK ||
               qapla_has_long_been_idle(&watch->journal)) {
        found->is_assessed = false;
        found->slow = (qapla_verdict){0};
        start_afresh(learner);
    }
}

void qapla_vibration_observe(qapla_vibration *learner, const qapla_vibration_burst *burst,
                             qapla_vibration_result *result) {
    watch_state *watch = &learner->watch;
    examination found = {.slide = 1, .seen = {.periodogram = &learner->work.periodogram, .bands = &learner->bands}};
    qapla_run_step step = {0};
    examine(learner, burst, &found);
    if (watch->last.sensor == QAPLA_VIBRATION_SENSOR_OK) {
        step = qapla_run_timer_advance(&watch->timer, &watch->journal, found.running, burst->elapsed_s);
        qapla_mounting_update(&watch->mounting, &watch->journal, found.check.mean_g);
    }
    if (watch->is_checking_repair)
        check_repair(learner, &found, &step);
    if (!watch->journal.alarm) {
        qapla_suspicion_fade(&watch->suspicion, found.running ? 0 : step.elapsed_s);
        /* Seasons move a machine while it stands, so a faint change counts for nothing until it has been learned again.
         */
        if (fmaxf(step.elapsed_s, found.running ? 0 : (float)watch->journal.unchanged_s) >= LAID_UP_S)
            watch->surprise = (qapla_surprise){.muted_readings = 2 * QAPLA_QUEUE_READINGS};
    }

    const bool up_to_speed = found.running && !step.spinning_up, is_judged = up_to_speed && found.is_assessed;
    watch->findings.is_new_operating_point &= found.running;
    if (up_to_speed)
        learn_or_judge(learner, &found, burst->effort);
    const qapla_symptoms *slow = &learner->work.slow;
    const float once_db = is_judged ? slow->order_rise_db[QAPLA_ONCE] : NAN;
    qapla_level_history_add(&watch->high_history, is_judged ? slow->db[QAPLA_SYMPTOM_TONE_RISE] : NAN,
                            burst->elapsed_s);
    qapla_level_history_add(&watch->low_history, is_judged && isnan(once_db) ? slow->whole_rise_db : once_db,
                            burst->elapsed_s);
    if (is_learning(watch))
        qapla_commissioning_count(&watch->commissioning, &step, up_to_speed);

    const bool is_commissioned =
        watch->commissioning.open &&
        qapla_commissioning_progress(&watch->commissioning, learner->config.commissioning_bursts) >= 1;
    if (is_commissioned)
        qapla_knowledge_finish_commissioning(&learner->knowledge, &watch->queue, burst->effort);
    qapla_vibration_status(learner, result);
    watch->commissioning.open &= !is_commissioned;
    result->wants_checkpoint = learner->knowledge.is_unsaved;
    learner->knowledge.is_unsaved = false;
}

void qapla_vibration_analyze(qapla_vibration *learner, const qapla_vibration_burst *burst,
                             qapla_vibration_result *result, qapla_vibration_lines *lines) {
    const qapla_narrowband *narrowband = &learner->work.narrowband;
    qapla_vibration_observe(learner, burst, result);
    result->finding = isnan(result->defect_hz) ? QAPLA_VIBRATION_FINDING_NONE : QAPLA_VIBRATION_FINDING_BEARING;
    *lines = (qapla_vibration_lines){0};
    if (result->sensor != QAPLA_VIBRATION_SENSOR_OK)
        return;
    const uint32_t defect_band = learner->watch.last_run.defect_band;
    const qapla_envelope *band =
        &narrowband->envelopes[defect_band ? defect_band - 1 : qapla_usual_envelope(narrowband)];
    *lines =
        (qapla_vibration_lines){.bin_hz = narrowband->bin_hz,
                                .bins_a_line = QAPLA_HANN_BANDWIDTH * narrowband->resolution_hz / narrowband->bin_hz,
                                .bins = narrowband->bins,
                                .spectrum = narrowband->axes[0],
                                .envelope = band->powers,
                                .envelope_low_hz = band->low_hz,
                                .envelope_high_hz = band->high_hz};
}

void qapla_vibration_drop_alarm(watch_state *watch) {
    watch->journal.alarm = false;
    watch->suspicion = (qapla_suspicion){0};
    watch->last.score = NAN;
    watch->reason = (qapla_reason){0};
    qapla_findings_clear_votes(&watch->findings, &watch->named);
}

void qapla_vibration_accept(qapla_vibration *learner) {
    watch_state *watch = &learner->watch;
    watch->journal.accept_count++;
    watch->mounting = (qapla_mounting_check){0};
    qapla_vibration_drop_alarm(watch);
    if (watch->commissioning.open || !qapla_vibration_knows_machine(learner))
        return;
    const bool steady = qapla_memory_spread_db(&learner->knowledge.baseline) < SAME_DUTY_DB;
    qapla_memory_fade(&learner->knowledge.baseline);
    qapla_memory_fade(&learner->knowledge.recent);
    learner->knowledge.is_unsaved = true;
    begin_commissioning(learner, steady ? STEADY_MACHINE_SHARE : 1);
}

void qapla_vibration_relearn(qapla_vibration *learner) {
    watch_state *watch = &learner->watch;
    watch->journal.relearn_count++;
    const bool can_name_faults = !watch->commissioning.open && learner->knowledge.own_lines.count > 0;
    watch->is_checking_repair =
        can_name_faults && watch->journal.alarm && watch->named.name != QAPLA_VIBRATION_FINDING_CAVITATION;
    qapla_vibration_drop_alarm(watch);
    watch->mounting = (qapla_mounting_check){0};
    watch->findings = (qapla_findings){0};
    if (watch->is_checking_repair)
        begin_commissioning(learner, 1);
    else
        start_afresh(learner);
}

void *qapla_vibration_retained(qapla_vibration *learner, size_t *bytes) {
    *bytes = sizeof learner->watch;
    return &learner->watch;
}

uint64_t qapla_vibration_multiply_adds(const qapla_vibration *learner) {
    return qapla_model_multiply_adds(learner->knowledge.transformer.model);
}
