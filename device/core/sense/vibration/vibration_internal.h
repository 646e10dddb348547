/* The learner's memory, shared by the path of a burst (vibration.c), its result (status.c) and save/. */
#ifndef QAPLA_SENSE_VIBRATION_VIBRATION_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_VIBRATION_INTERNAL_H

#include "sense/vibration/judge/alarm_internal.h"
#include "sense/vibration/judge/change_internal.h"
#include "sense/vibration/judge/commissioning_internal.h"
#include "sense/vibration/judge/findings_internal.h"
#include "sense/vibration/judge/reason_internal.h"
#include "sense/vibration/judge/trend_internal.h"
#include "sense/vibration/recall/curves_internal.h"
#include "sense/vibration/recall/knowledge_internal.h"

/* Of the last burst; saved, since a report may be repeated after deep sleep. A number that is not known is NAN. */
typedef struct {
    qapla_vibration_sensor sensor;
    float score, rms_g, velocity_mm_s, peak_g, kurtosis, shaft_hz, defect_hz;
} burst_measurement;

typedef struct {
    float velocity_mm_s;  /* NAN before the machine has run */
    float slide;          /* the factor by which its spectrum was slid */
    uint32_t defect_band; /* of the envelope, plus 1; 0 if it showed no bearing's lines */
    qapla_snapshot snapshot;
} last_running_burst;

/* Where a burst's shaking came from. All zeros if that was not in doubt. */
typedef struct {
    bool is_outside;
    bool has_visitor; /* something from outside has been felt, and may still be there */
    float line_hz;    /* that may have been the motor's; NAN if there was none */
} qapla_source;

/* The retained block. */
typedef struct {
    qapla_vibration_journal journal;
    qapla_run_timer timer;
    qapla_levels levels;
    qapla_mounting_check mounting;
    qapla_commissioning commissioning;
    bool is_checking_repair; /* "learn again" has ended an alarm, and the machine has not run since */
    qapla_queue queue;
    qapla_surprise surprise;
    qapla_lasting_change change;
    qapla_suspicion suspicion;
    qapla_reason reason;
    qapla_findings findings;
    qapla_alarm_name named;
    qapla_level_history high_history, low_history;
    uint32_t fingerprint;
    qapla_source source; /* of the last burst */
    burst_measurement last;
    last_running_burst last_run;
} watch_state;

_Static_assert(sizeof(watch_state) <= QAPLA_VIBRATION_MAX_RETAINED_BYTES, "it must fit in RTC memory");

/* Holds nothing from one burst to the next. */
typedef struct {
    qapla_fft fft;
    qapla_periodogram periodogram;
    qapla_narrowband narrowband;
    qapla_prominence prominence;
    qapla_symptoms slow, sudden; /* against the baseline, and against the recent memory */
} burst_workspace;

struct qapla_vibration {
    qapla_vibration_config config;
    watch_state watch;
    float rate_hz; /* each sound burst sets it and the bands, until there is a baseline */
    qapla_bands bands;
    qapla_knowledge knowledge;
    qapla_healthy_snapshots healthy;
    burst_workspace work;
};

static inline bool qapla_vibration_knows_machine(const qapla_vibration *learner) {
    return learner->knowledge.baseline.count > 0;
}

static inline bool qapla_vibration_is_suspect(const watch_state *watch) {
    return watch->journal.alarm || qapla_suspicion_warns(&watch->suspicion);
}

/* For a burst that shakes the sensor. `score` is NAN if it has not been compared with a baseline. */
qapla_source qapla_source_of(const qapla_vibration *learner, const qapla_observation *seen, float score,
                             const qapla_source *last);

void qapla_vibration_drop_alarm(watch_state *watch);

#endif
