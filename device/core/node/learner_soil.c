/* The soil role: joins the probe, the learner and the report. */
#include <math.h>

#include "node/learner_internal.h"
#include "sense/soil/soil.h"

enum { LONGEST_DROPOUT_S = 90 * 60 }; /* A fault takes a day, and until then an old reading would pass for a new one. */

static void *init(void *memory, size_t bytes, const qapla_settings *settings, const qapla_compute *compute) {
    static const qapla_soil_unit UNITS[] = {[QAPLA_UNIT_RAW] = QAPLA_SOIL_UNIT_RAW,
                                            [QAPLA_UNIT_VWC] = QAPLA_SOIL_UNIT_VWC,
                                            [QAPLA_UNIT_PERCENT] = QAPLA_SOIL_UNIT_PERCENT,
                                            [QAPLA_UNIT_KPA] = QAPLA_SOIL_UNIT_KPA};
    qapla_soil_config config = {.seed = settings->seed,
                                .compute = compute,
                                .unit = UNITS[settings->sensor.unit],
                                .field_capacity = settings->sensor.field_capacity};
    return qapla_soil_init(memory, bytes, &config);
}

static void save(void *soil, qapla_part_writer *writer) {
    qapla_soil_save(soil, writer);
}

static bool load(void *soil, qapla_part_reader *checkpoint) {
    return qapla_soil_load(soil, checkpoint);
}

static void write_journal(const void *soil, qapla_part_writer *writer) {
    qapla_soil_write_journal(soil, writer);
}

static void resume(void *soil, qapla_part_reader *journal) {
    qapla_soil_resume(soil, journal);
}

qapla_reading_status qapla_read_probe(const qapla_sensors *sensors, const qapla_sensor_settings *settings,
                                      qapla_probe_reading *reading) {
    qapla_reading_status status = QAPLA_READING_CORRUPT;
    for (int attempt = 0; attempt < QAPLA_READING_ATTEMPTS && status == QAPLA_READING_CORRUPT; attempt++)
        status = sensors->read_probe(sensors->context, settings, reading);
    if (status != QAPLA_READING_OK)
        *reading = (qapla_probe_reading){NAN, NAN, {NAN, NAN}};
    qapla_probe_calibrate(settings, reading);
    return status;
}

static qapla_reading_outcome read(void *soil, const qapla_reading_request *request) {
    qapla_probe_reading probed;
    qapla_read_probe(request->sensors, request->settings, &probed);
    qapla_soil_reading reading = {.elapsed_s = request->elapsed_s,
                                  .moisture = probed.moisture,
                                  .temperature_c = probed.temperature_c,
                                  .effort = request->effort};
    for (uint32_t i = 0; i < QAPLA_SOIL_MAX_DEEPER_PROBES && request->settings->depths_cm[1 + i] > 0; i++)
        reading.deeper_moisture[reading.deeper_probes++] = probed.deeper[i];
    uint32_t rollbacks = qapla_soil_status(soil)->rollbacks;
    const qapla_soil_result *result = qapla_soil_observe(soil, &reading);
    return (qapla_reading_outcome){.wants_checkpoint = result->wants_checkpoint,
                                   .watered = result->watering_noticed,
                                   .rolled_back = result->rollbacks > rollbacks};
}

static qapla_reading_status test_sensor(const qapla_sensors *sensors, const qapla_sensor_settings *settings) {
    qapla_probe_reading reading;
    return qapla_read_probe(sensors, settings, &reading);
}

/* People give tension with either sign. */
static float as_read(const void *soil, float refill_point) {
    return qapla_soil_status(soil)->unit == QAPLA_SOIL_UNIT_KPA ? -fabsf(refill_point) : refill_point;
}

static bool allows_refill_point(const void *soil, float moisture) {
    return qapla_soil_allows_refill_point(soil, as_read(soil, moisture));
}

static void obey(void *soil, const qapla_command *command) {
    if (command->action == QAPLA_ACTION_ACCEPT_NORMAL)
        qapla_soil_accept_as_normal(soil);
    else if (command->action == QAPLA_ACTION_LEARN_AGAIN)
        qapla_soil_learn_again(soil);
    else if (command->action == QAPLA_ACTION_SET_REFILL_POINT)
        qapla_soil_set_refill_point(soil, as_read(soil, command->refill_point));
}

static void describe(const void *soil, qapla_report *report) {
    static const qapla_state STATES[] = {
        [QAPLA_SOIL_LEARNING] = QAPLA_STATE_LEARNING,        [QAPLA_SOIL_NORMAL] = QAPLA_STATE_NORMAL,
        [QAPLA_SOIL_WATER_SOON] = QAPLA_STATE_WATER_SOON,    [QAPLA_SOIL_WATER_NOW] = QAPLA_STATE_WATER_NOW,
        [QAPLA_SOIL_WATERLOGGED] = QAPLA_STATE_WATERLOGGED,  [QAPLA_SOIL_FROZEN] = QAPLA_STATE_FROZEN,
        [QAPLA_SOIL_SENSOR_FAULT] = QAPLA_STATE_SENSOR_FAULT};
    static const qapla_cause CAUSES[] = {[QAPLA_SOIL_FAULT_NONE] = QAPLA_CAUSE_NONE,
                                         [QAPLA_SOIL_FAULT_ABSENT] = QAPLA_CAUSE_ABSENT,
                                         [QAPLA_SOIL_FAULT_STUCK] = QAPLA_CAUSE_STUCK,
                                         [QAPLA_SOIL_FAULT_PULLED_OUT] = QAPLA_CAUSE_PULLED_OUT};
    const qapla_soil_result *result = qapla_soil_status(soil);
    report->kind = QAPLA_KIND_SOIL;
    report->state = STATES[result->state];
    report->cause = CAUSES[result->fault];
    report->soil = (qapla_soil_summary){.moisture = result->moisture, .water_in_h = result->water_in_h.p50};
    if (result->absent_s > LONGEST_DROPOUT_S)
        report->soil = (qapla_soil_summary){.moisture = NAN, .water_in_h = NAN};
    report->forecast = (qapla_forecast_section){{result->in_24_h.p10, result->in_24_h.p50, result->in_24_h.p90},
                                                {result->in_72_h.p10, result->in_72_h.p50, result->in_72_h.p90},
                                                result->water_in_h.p10,
                                                result->water_in_h.p90};
    report->plot = (qapla_plot_section){.field_capacity = result->field_capacity,
                                        .refill_point = result->refill_point,
                                        .temperature_c = result->temperature_c,
                                        .watered_ago_s = 3600.0f * result->since_watering_h,
                                        .refill_set_by_user = result->refill_set_by_user};
    report->probe.reached_deepest = result->watered_too_deep;
    report->probe.thermometer_doubted = result->temperature_doubted;
    for (int i = 0; i < QAPLA_SOIL_MAX_DEEPER_PROBES; i++) {
        report->depths.deeper[i] = result->deeper_moisture[i];
        report->depths.deeper_field_capacity[i] = result->deeper_field_capacity[i];
    }
    report->learning =
        (qapla_learning_section){qapla_reported_phase(result->phase), result->progress, result->loss, result->steps};
    report->skill = (qapla_skill_section){result->error, result->naive_error, result->parameters};
    report->sections =
        QAPLA_SECTION_PLOT | QAPLA_SECTION_LEARNING | (result->has_forecast ? QAPLA_SECTION_FORECAST : 0);
}

static const void *result(const void *soil) {
    return qapla_soil_status(soil);
}

static void *retained(void *soil, size_t *bytes) {
    return qapla_soil_retained(soil, bytes);
}

const qapla_learner qapla_soil_learner = {
    .memory_bytes = qapla_soil_memory_bytes,
    .init = init,
    .save = save,
    .load = load,
    .write_journal = write_journal,
    .resume = resume,
    .read = read,
    .test_sensor = test_sensor,
    .obey = obey,
    .describe = describe,
    .result = result,
    .retained = retained,
    .allows_refill_point = allows_refill_point,
};
