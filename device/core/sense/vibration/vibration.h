/* The vibration learner: bursts of acceleration in, a verdict on the machine out. See docs/methods/vibration.md. */
#ifndef QAPLA_SENSE_VIBRATION_VIBRATION_H
#define QAPLA_SENSE_VIBRATION_VIBRATION_H

#include "nn/compute.h"
#include "sense/learner.h"
#include "sense/parts.h"
#include "sense/vibration/judge/verdict.h"
#include "sense/vibration/nameplate.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    QAPLA_VIBRATION_MIN_SAMPLES = 128,
    QAPLA_VIBRATION_MAX_CHANGES = 3,
    QAPLA_VIBRATION_MAX_AXES = 3,
    QAPLA_VIBRATION_CURVE_POINTS = 128,
    QAPLA_VIBRATION_UPPER_POINTS = 80,
    QAPLA_VIBRATION_MAX_RETAINED_BYTES = 6144,
};

typedef enum {
    QAPLA_VIBRATION_LEARNING,
    QAPLA_VIBRATION_NORMAL,
    QAPLA_VIBRATION_OFF,
    QAPLA_VIBRATION_WARNING,
    QAPLA_VIBRATION_ALARM,
    QAPLA_VIBRATION_SENSOR_FAULT,
} qapla_vibration_state;

typedef enum {
    QAPLA_VIBRATION_SENSOR_OK,
    QAPLA_VIBRATION_SENSOR_ABSENT,
    QAPLA_VIBRATION_SENSOR_STUCK,
    QAPLA_VIBRATION_SENSOR_CLIPPING,
    QAPLA_VIBRATION_SENSOR_SILENT,
    QAPLA_VIBRATION_SENSOR_INVALID, /* samples that are not numbers, too few of them, or no rate */
} qapla_vibration_sensor;

typedef enum {
    QAPLA_VIBRATION_FINDING_NONE,
    QAPLA_VIBRATION_FINDING_BEARING,
    QAPLA_VIBRATION_FINDING_IMBALANCE,
    QAPLA_VIBRATION_FINDING_MISALIGNMENT,
    QAPLA_VIBRATION_FINDING_LOOSENESS,
    QAPLA_VIBRATION_FINDING_CAVITATION,
    QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE, /* outside a warning or an alarm: a lasting change that is worth a look */
    QAPLA_VIBRATION_FINDING_NEW_OPERATING_POINT, /* a speed or load that the node is learning: a note, not a fault */
} qapla_vibration_finding;

typedef enum {
    QAPLA_VIBRATION_TREND_UNKNOWN,
    QAPLA_VIBRATION_TREND_STEADY,
    QAPLA_VIBRATION_TREND_RISING,
    QAPLA_VIBRATION_TREND_DOUBLED,
} qapla_vibration_trend;

/* What the ablation benchmark takes away. */
typedef enum {
    QAPLA_VIBRATION_AS_SHIPPED,
    QAPLA_VIBRATION_FROZEN_AFTER_COMMISSIONING,
    QAPLA_VIBRATION_UNTRAINED,
    QAPLA_VIBRATION_EQUAL_WEIGHTS, /* for every stored duty, in place of the transformer's */
} qapla_vibration_ablation;

/* All zeros is the firmware's configuration. */
typedef struct {
    uint32_t seed;
    uint32_t commissioning_bursts; /* ends commissioning after so many bursts; 0 counts running time, days and starts */
    qapla_vibration_ablation ablation;
    const qapla_compute *compute; /* may be NULL; it is copied */
    qapla_nameplate nameplate;
    const qapla_term_weights *weights; /* one for each term, to try another fit; NULL for the firmware's */
} qapla_vibration_config;

/* Bursts may differ in length and in axes. The node learns from the first axis alone, and the others count only for
 * the velocity and the peak. A burst shows the shaft's lines if it lasts 0.6 s, or five turns at the nameplate's
 * slowest speed; a shorter one is judged by its bands alone, within tighter limits. A bearing's lines grow fainter
 * by 3 dB each time that the length is halved. */
typedef struct {
    const float *samples_g; /* NULL when the sensor did not answer */
    size_t sample_count;
    float rate_hz;
    float range_g;   /* the sensor's full scale, or 0 if unknown */
    float elapsed_s; /* since the previous burst, or negative if unknown */
    qapla_effort effort;
    const float *other_axes_g[QAPLA_VIBRATION_MAX_AXES - 1]; /* as long as samples_g; NULL from the first not read */
} qapla_vibration_burst;

typedef struct {
    float low_hz, high_hz;
    float change_db; /* negative when quieter than expected */
} qapla_vibration_change;

typedef struct {
    qapla_vibration_state state;
    qapla_vibration_sensor sensor; /* also set while an alarm outranks it */
    qapla_learner_phase phase;
    bool has_score;
    float score; /* not negative; 1 is the threshold */
    float rms_g; /* mean removed */
    bool running;
    uint32_t run_s, starts;
    uint32_t unchanged_s;      /* how long the machine has been running, or stopped */
    bool too_little_vibration; /* commissioning has waited for days and has seen only sensor noise */
    uint8_t change_count;
    qapla_vibration_change changes[QAPLA_VIBRATION_MAX_CHANGES]; /* clearest first; of a warning, alarm or change */
    float progress;                                              /* of commissioning, 0 to 1 */
    float loss;                                                  /* recent training loss, never negative */
    uint32_t steps, rollbacks;
    bool wants_checkpoint; /* this burst changed something outside the retained block */
    /* From here on, a number that is not known is NAN. */
    float velocity_mm_s; /* RMS from 10 to 1,000 Hz, on the worst axis */
    qapla_vibration_zone zone;
    float peak_g, kurtosis; /* on the worst axis; the kurtosis of noise is 3 */
    float shaft_hz;
    qapla_vibration_finding finding; /* may stand during commissioning */
    qapla_vibration_trend trend;     /* of the level that matters for the finding */
    float doubled_in_days;
    float running_velocity_mm_s; /* of the last running burst */
    float defect_hz;             /* how often a damaged bearing strikes, if this burst shows one */
    bool sensor_came_off;        /* or so it seems: somebody should check the mounting */
    /* RMS over the bands of recent healthy readings, before they were learned: of the model's expectation, and of a
     * naive guess, which is the mean healthy spectrum. */
    float model_error_db, naive_error_db;
    uint32_t parameters; /* of the transformer */
} qapla_vibration_result;

/* RMS levels of the first axis. The healthy ones are of the most like speed, and NAN if there are none. */
typedef struct {
    float shaft_hz;
    float hz[QAPLA_VIBRATION_CURVE_POINTS];
    float spectrum_g[QAPLA_VIBRATION_CURVE_POINTS], healthy_spectrum_g[QAPLA_VIBRATION_CURVE_POINTS];
    float envelope_g[QAPLA_VIBRATION_CURVE_POINTS], healthy_envelope_g[QAPLA_VIBRATION_CURVE_POINTS];
    float envelope_low_hz, envelope_high_hz; /* the band with a bearing's lines, or else with the clearest change */
    /* Where the cited bands lie above `hz`, the spectrum goes on to them with one mean level for each band. */
    size_t upper_count;
    float upper_hz[QAPLA_VIBRATION_UPPER_POINTS];
    float upper_g[QAPLA_VIBRATION_UPPER_POINTS], healthy_upper_g[QAPLA_VIBRATION_UPPER_POINTS];
} qapla_vibration_curves;

/* One burst's spectra in full, valid until the next burst. Bin k lies at k * bin_hz, and holds a power in g squared. */
typedef struct {
    float bin_hz;
    float bins_a_line; /* times a line's highest bin, this gives the line's power */
    size_t bins;
    const float *spectrum, *envelope;
    float envelope_low_hz, envelope_high_hz; /* the band with a bearing's lines, if any has them */
} qapla_vibration_lines;

typedef struct qapla_vibration qapla_vibration;

size_t qapla_vibration_memory_bytes(void);

/* The memory is aligned as malloc's is. Returns NULL if it is too small. */
qapla_vibration *qapla_vibration_init(void *memory, size_t memory_bytes, const qapla_vibration_config *config);

void qapla_vibration_observe(qapla_vibration *learner, const qapla_vibration_burst *burst,
                             qapla_vibration_result *result);

/* For a new learner: what one burst shows without a baseline. There are no bins if the sensor's check fails. */
void qapla_vibration_analyze(qapla_vibration *learner, const qapla_vibration_burst *burst,
                             qapla_vibration_result *result, qapla_vibration_lines *lines);

/* QAPLA_SYMPTOMS numbers: those of the burst just observed, against the baseline. For fitting the verdict. */
const float *qapla_vibration_symptoms_db(const qapla_vibration *learner);
/* How far its bands were from what the baseline led the transformer to expect, from the lowest up. */
const float *qapla_vibration_errors_db(const qapla_vibration *learner, size_t *bands);

/* Of the last running burst. False if there has been none. */
bool qapla_vibration_last_curves(const qapla_vibration *learner, qapla_vibration_curves *curves);

/* Whether the next burst is likely to be of a running machine, and so should be long and on every axis. */
bool qapla_vibration_expects_running(const qapla_vibration *learner);
/* Whether a brief burst may be of a running machine, in which case a long one should be observed in its place. */
bool qapla_vibration_feels_running(qapla_vibration *learner, const qapla_vibration_burst *burst);

/* The last burst's result, brought up to date with any answer or resume since. */
void qapla_vibration_status(const qapla_vibration *learner, qapla_vibration_result *result);

/* "This is normal now": clears the alarm and adds the machine's present behaviour to what is known. */
void qapla_vibration_accept(qapla_vibration *learner);

/* "Learn again": forgets all but run hours and starts, and commissions afresh. After an alarm it forgets only once the
 * machine has run, and not at all if it then cavitates. */
void qapla_vibration_relearn(qapla_vibration *learner);

/* All that a burst changes unless it sets `wants_checkpoint`, without pointers. To wake from deep sleep, load the last
 * checkpoint and copy these bytes back. */
void *qapla_vibration_retained(qapla_vibration *learner, size_t *bytes);

/* The transformer's work since init: a measure of energy spent. */
uint64_t qapla_vibration_multiply_adds(const qapla_vibration *learner);

/* See docs/storage.md. The journal is the few small parts that must survive any power cut. */
void qapla_vibration_save(qapla_vibration *learner, qapla_part_writer *writer);
void qapla_vibration_write_journal(const qapla_vibration *learner, qapla_part_writer *writer);
qapla_part qapla_vibration_part(void *learner, unsigned index); /* a qapla_part_list of every part but the journal's */

/* Straight after init. False if the stored spectra cannot be used, in which case commissioning starts again. */
bool qapla_vibration_load(qapla_vibration *learner, qapla_part_reader *checkpoint);
/* After any load, catches up with a journal that is no older than the checkpoint. */
void qapla_vibration_resume(qapla_vibration *learner, qapla_part_reader *journal);

#endif
