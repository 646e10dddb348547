/* The vibration role: joins the accelerometer, the learner and the report. */
#include <math.h>
#include <string.h>

#include "node/learner_internal.h"
#include "sense/vibration/vibration.h"

typedef struct {
    qapla_vibration *learner;
    qapla_nameplate nameplate;
    qapla_vibration_result result;
} machine;

static size_t memory_bytes(void) {
    return qapla_aligned_bytes(sizeof(machine)) + qapla_vibration_memory_bytes();
}

static void *init(void *memory, size_t bytes, const qapla_settings *settings, const qapla_compute *compute) {
    machine *self = memory;
    size_t own_bytes = qapla_aligned_bytes(sizeof *self);
    qapla_vibration_config config = {.seed = settings->seed,
                                     .commissioning_bursts = settings->learn_bursts,
                                     .compute = compute,
                                     .nameplate = settings->nameplate};
    self->nameplate = settings->nameplate;
    self->learner = qapla_vibration_init((char *)memory + own_bytes, bytes - own_bytes, &config);
    qapla_vibration_status(self->learner, &self->result);
    return self;
}

static void save(void *role, qapla_part_writer *writer) {
    qapla_vibration_save(((machine *)role)->learner, writer);
}

static bool load(void *role, qapla_part_reader *checkpoint) {
    return qapla_vibration_load(((machine *)role)->learner, checkpoint);
}

static void write_journal(const void *role, qapla_part_writer *writer) {
    qapla_vibration_write_journal(((const machine *)role)->learner, writer);
}

static void resume(void *role, qapla_part_reader *journal) {
    machine *self = role;
    qapla_vibration_resume(self->learner, journal);
    qapla_vibration_status(self->learner, &self->result);
}

qapla_reading_status qapla_capture_burst(const qapla_sensors *sensors, const qapla_sensor_settings *settings,
                                         qapla_burst *burst) {
    qapla_reading_status status = QAPLA_READING_CORRUPT;
    for (int attempt = 0; attempt < QAPLA_READING_ATTEMPTS && status == QAPLA_READING_CORRUPT; attempt++)
        status = sensors->capture_burst(sensors->context, settings, burst);
    if (status != QAPLA_READING_OK)
        *burst = (qapla_burst){0};
    return status;
}

static qapla_vibration_burst capture(const qapla_reading_request *request, bool brief) {
    qapla_sensor_settings settings = *request->settings;
    settings.brief_burst = brief;
    qapla_burst captured;
    qapla_capture_burst(request->sensors, &settings, &captured);
    qapla_vibration_burst burst = {.samples_g = captured.samples_g,
                                   .sample_count = captured.count,
                                   .rate_hz = captured.rate_hz,
                                   .range_g = captured.range_g,
                                   .elapsed_s = isnan(request->elapsed_s) ? -1.0f : request->elapsed_s,
                                   .effort = request->effort};
    for (uint32_t axis = 1; axis < captured.axes && axis < QAPLA_VIBRATION_MAX_AXES; axis++)
        burst.other_axes_g[axis - 1] = captured.samples_g + axis * captured.count;
    return burst;
}

static bool runs_as_before(const machine *self, const qapla_reading_request *request) {
    const qapla_sensors *sensors = request->sensors;
    qapla_burst glance;
    return sensors->glance && self->result.state == QAPLA_VIBRATION_NORMAL &&
           qapla_glances_will_do(request->glances, request->elapsed_s) &&
           sensors->glance(sensors->context, request->settings, &glance) == QAPLA_READING_OK &&
           qapla_glances_match(request->glances,
                               &(qapla_vibration_burst){.samples_g = glance.samples_g, .sample_count = glance.count});
}

/* The learner dates a stop halfway through the time that it is given, so the running before one counts double. */
static void add_unobserved_time(machine *self, const qapla_glances *glances, qapla_vibration_burst *burst) {
    if (glances->unobserved_s == 0)
        return;
    const bool runs = qapla_glances_match(glances, burst) || qapla_vibration_feels_running(self->learner, burst);
    burst->elapsed_s = fmaxf(burst->elapsed_s, 0) + (runs ? 1 : 2) * glances->unobserved_s;
}

/* A glance is enough to see that a calm machine is still calm, and a brief burst that a stopped one is still stopped.
 */
static qapla_reading_outcome read(void *role, const qapla_reading_request *request) {
    machine *self = role;
    if (runs_as_before(self, request)) {
        request->glances->unobserved_s += request->elapsed_s;
        return (qapla_reading_outcome){0};
    }
    const bool brief = !qapla_vibration_expects_running(self->learner);
    qapla_vibration_burst burst = capture(request, brief);
    if (brief && qapla_vibration_feels_running(self->learner, &burst))
        burst = capture(request, false);
    add_unobserved_time(self, request->glances, &burst);
    uint32_t rollbacks = self->result.rollbacks;
    qapla_vibration_observe(self->learner, &burst, &self->result);
    qapla_glances_follow(request->glances, &burst, &self->result);
    return (qapla_reading_outcome){.wants_checkpoint = self->result.wants_checkpoint,
                                   .rolled_back = self->result.rollbacks > rollbacks};
}

static qapla_reading_status test_sensor(const qapla_sensors *sensors, const qapla_sensor_settings *settings) {
    qapla_burst burst;
    return qapla_capture_burst(sensors, settings, &burst);
}

static void obey(void *role, const qapla_command *command) {
    machine *self = role;
    if (command->action == QAPLA_ACTION_ACCEPT_NORMAL)
        qapla_vibration_accept(self->learner);
    else if (command->action == QAPLA_ACTION_LEARN_AGAIN)
        qapla_vibration_relearn(self->learner);
    qapla_vibration_status(self->learner, &self->result);
}

static void describe_bands(const qapla_vibration_result *result, qapla_report *report) {
    for (int i = 0; i < result->change_count && i < QAPLA_REPORT_MAX_BANDS; i++) {
        const qapla_vibration_change *change = &result->changes[i];
        report->bands.changes[report->bands.count++] =
            (qapla_band_change){change->low_hz, change->high_hz, change->change_db};
        report->sections |= QAPLA_SECTION_BANDS;
    }
}

static qapla_trend reported_trend(const qapla_vibration_result *result) {
    static const qapla_trend TRENDS[] = {[QAPLA_VIBRATION_TREND_UNKNOWN] = QAPLA_TREND_NONE,
                                         [QAPLA_VIBRATION_TREND_STEADY] = QAPLA_TREND_STEADY,
                                         [QAPLA_VIBRATION_TREND_RISING] = QAPLA_TREND_RISING};
    return result->trend == QAPLA_VIBRATION_TREND_DOUBLED ? qapla_trend_of_doubling(result->doubled_in_days)
                                                          : TRENDS[result->trend];
}

static void describe_condition(const machine *self, qapla_report *report) {
    static const qapla_finding FINDINGS[] = {[QAPLA_VIBRATION_FINDING_NONE] = QAPLA_FINDING_NONE,
                                             [QAPLA_VIBRATION_FINDING_BEARING] = QAPLA_FINDING_BEARING,
                                             [QAPLA_VIBRATION_FINDING_IMBALANCE] = QAPLA_FINDING_IMBALANCE,
                                             [QAPLA_VIBRATION_FINDING_MISALIGNMENT] = QAPLA_FINDING_MISALIGNMENT,
                                             [QAPLA_VIBRATION_FINDING_LOOSENESS] = QAPLA_FINDING_LOOSENESS,
                                             [QAPLA_VIBRATION_FINDING_CAVITATION] = QAPLA_FINDING_CAVITATION,
                                             [QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE] = QAPLA_FINDING_UNNAMED_CHANGE,
                                             [QAPLA_VIBRATION_FINDING_NEW_OPERATING_POINT] =
                                                 QAPLA_FINDING_NEW_OPERATING_POINT};
    const qapla_vibration_result *result = &self->result;
    const qapla_vibration_zone zone = qapla_zone_of(&self->nameplate, result->running_velocity_mm_s);
    if (zone == QAPLA_VIBRATION_ZONE_UNKNOWN)
        return;
    report->condition =
        (qapla_condition_section){FINDINGS[result->finding],
                                  (qapla_zone)(QAPLA_ZONE_A + (zone - QAPLA_VIBRATION_ZONE_A)), reported_trend(result)};
    report->velocity.velocity_mm_s = result->running_velocity_mm_s;
    qapla_zone_limits(&self->nameplate, report->zones.limits_mm_s);
    report->waveform = (qapla_waveform_section){result->peak_g, result->kurtosis, result->shaft_hz};
    report->sections |= QAPLA_SECTION_CONDITION | QAPLA_SECTION_VELOCITY | QAPLA_SECTION_ZONES |
                        (result->running ? QAPLA_SECTION_WAVEFORM : 0);
}

static void describe(const void *role, qapla_report *report) {
    static const qapla_state STATES[] = {
        [QAPLA_VIBRATION_LEARNING] = QAPLA_STATE_LEARNING, [QAPLA_VIBRATION_NORMAL] = QAPLA_STATE_NORMAL,
        [QAPLA_VIBRATION_OFF] = QAPLA_STATE_OFF,           [QAPLA_VIBRATION_WARNING] = QAPLA_STATE_WARNING,
        [QAPLA_VIBRATION_ALARM] = QAPLA_STATE_ALARM,       [QAPLA_VIBRATION_SENSOR_FAULT] = QAPLA_STATE_SENSOR_FAULT};
    static const qapla_cause CAUSES[] = {[QAPLA_VIBRATION_SENSOR_OK] = QAPLA_CAUSE_NONE,
                                         [QAPLA_VIBRATION_SENSOR_ABSENT] = QAPLA_CAUSE_ABSENT,
                                         [QAPLA_VIBRATION_SENSOR_STUCK] = QAPLA_CAUSE_STUCK,
                                         [QAPLA_VIBRATION_SENSOR_CLIPPING] = QAPLA_CAUSE_CLIPPING,
                                         [QAPLA_VIBRATION_SENSOR_SILENT] = QAPLA_CAUSE_SILENT,
                                         [QAPLA_VIBRATION_SENSOR_INVALID] = QAPLA_CAUSE_OUT_OF_RANGE};
    const qapla_vibration_result *result = &((const machine *)role)->result;
    report->kind = QAPLA_KIND_VIBRATION;
    report->state = STATES[result->state];
    report->cause = CAUSES[result->sensor];
    if (report->cause == QAPLA_CAUSE_NONE && result->sensor_came_off)
        report->cause = QAPLA_CAUSE_PULLED_OUT;
    if (report->cause == QAPLA_CAUSE_NONE && result->too_little_vibration)
        report->cause = QAPLA_CAUSE_TOO_QUIET;
    report->vibration = (qapla_vibration_summary){.running = result->running,
                                                  .stretch_s = (float)result->unchanged_s,
                                                  .rms_g = result->rms_g,
                                                  .score = result->has_score ? result->score : NAN};
    report->learning =
        (qapla_learning_section){qapla_reported_phase(result->phase), result->progress, result->loss, result->steps};
    report->usage = (qapla_usage_section){(float)result->run_s / 3600.0f, result->starts};
    report->skill = (qapla_skill_section){result->model_error_db, result->naive_error_db, result->parameters};
    report->sections = QAPLA_SECTION_LEARNING | QAPLA_SECTION_USAGE;
    describe_bands(result, report);
    describe_condition(role, report);
}

static const void *result(const void *role) {
    return &((const machine *)role)->result;
}

static void add_points(qapla_curves *curves, size_t count, const float *hz, const float *present_g,
                       const float *healthy_g) {
    memcpy(curves->hz + curves->count, hz, count * sizeof(float));
    memcpy(curves->present_g + curves->count, present_g, count * sizeof(float));
    memcpy(curves->healthy_g + curves->count, healthy_g, count * sizeof(float));
    curves->count += count;
}

static bool spectra(const void *role, qapla_spectra *answer) {
    qapla_vibration_curves curves;
    if (!qapla_vibration_last_curves(((const machine *)role)->learner, &curves))
        return false;
    answer->shaft_hz = curves.shaft_hz;
    answer->spectrum.count = answer->envelope.count = 0;
    add_points(&answer->spectrum, QAPLA_VIBRATION_CURVE_POINTS, curves.hz, curves.spectrum_g,
               curves.healthy_spectrum_g);
    add_points(&answer->spectrum, curves.upper_count, curves.upper_hz, curves.upper_g, curves.healthy_upper_g);
    add_points(&answer->envelope, QAPLA_VIBRATION_CURVE_POINTS, curves.hz, curves.envelope_g,
               curves.healthy_envelope_g);
    return true;
}

static void *retained(void *role, size_t *bytes) {
    return qapla_vibration_retained(((machine *)role)->learner, bytes);
}

const qapla_learner qapla_vibration_learner = {
    memory_bytes, init, save,     load,   write_journal, resume,   read,
    test_sensor,  obey, describe, result, spectra,       retained, NULL,
};
