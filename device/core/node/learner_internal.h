/* A sensor role as the node sees it. To add a role, write one of these and name it in learning.c. */
#ifndef QAPLA_NODE_LEARNER_INTERNAL_H
#define QAPLA_NODE_LEARNER_INTERNAL_H

#include "node/checkpoint.h"
#include "node/glances_internal.h"
#include "node/power_internal.h"
#include "sense/learner.h"
#include "wire/command.h"
#include "wire/report.h"
#include "wire/spectra.h"

enum { QAPLA_READING_ATTEMPTS = 3 }; /* for a reading that arrives corrupt */

typedef struct {
    const qapla_sensors *sensors;
    const qapla_sensor_settings *settings;
    float elapsed_s; /* since the previous reading, or NAN if power was off in between */
    qapla_effort effort;
    qapla_glances *glances; /* the node keeps them through deep sleep */
} qapla_reading_request;

typedef struct {
    bool wants_checkpoint, watered, rolled_back;
} qapla_reading_outcome;

typedef struct {
    size_t (*memory_bytes)(void);
    void *(*init)(void *memory, size_t memory_bytes, const qapla_settings *settings, const qapla_compute *compute);
    void (*save)(void *learner, qapla_part_writer *writer);
    bool (*load)(void *learner, qapla_part_reader *checkpoint);
    /* The journal has room for QAPLA_LEARNER_JOURNAL_MAX_BYTES. `resume` follows any `load`. */
    void (*write_journal)(const void *learner, qapla_part_writer *writer);
    void (*resume)(void *learner, qapla_part_reader *journal);
    qapla_reading_outcome (*read)(void *learner, const qapla_reading_request *request);
    /* Reads the sensor and learns nothing. */
    qapla_reading_status (*test_sensor)(const qapla_sensors *sensors, const qapla_sensor_settings *settings);
    void (*obey)(void *learner, const qapla_command *command);
    /* Fills in the kind, state, cause, summary and the sections that have something to say. */
    void (*describe)(const void *learner, qapla_report *report);
    const void *(*result)(const void *learner);
    /* For a person who asks: the last running burst beside a healthy one like it. NULL in a role that has no spectra,
     * and false while there are none. */
    bool (*spectra)(const void *learner, qapla_spectra *spectra);
    /* The block, free of pointers, that holds all that a reading changes unless it wants a checkpoint. On waking it is
     * filled between `load` and `resume`. */
    void *(*retained)(void *learner, size_t *bytes);
    /* NULL in a role that has no refill point. */
    bool (*allows_refill_point)(const void *learner, float moisture);
} qapla_learner;

extern const qapla_learner qapla_vibration_learner, qapla_soil_learner;

static inline qapla_phase qapla_reported_phase(qapla_learner_phase phase) {
    static const qapla_phase PHASES[] = {[QAPLA_LEARNER_COMMISSIONING] = QAPLA_PHASE_COMMISSIONING,
                                         [QAPLA_LEARNER_ADAPTING] = QAPLA_PHASE_ADAPTING,
                                         [QAPLA_LEARNER_HOLDING] = QAPLA_PHASE_HOLDING};
    return PHASES[phase];
}

/* The learner's own memory follows its adapter's, at this alignment. */
static inline size_t qapla_aligned_bytes(size_t bytes) {
    return (bytes + 15) / 16 * 16;
}

qapla_reading_status qapla_capture_burst(const qapla_sensors *sensors, const qapla_sensor_settings *settings,
                                         qapla_burst *burst);
qapla_reading_status qapla_read_probe(const qapla_sensors *sensors, const qapla_sensor_settings *settings,
                                      qapla_probe_reading *reading);

#endif
