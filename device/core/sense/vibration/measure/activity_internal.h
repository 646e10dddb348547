/* Whether the machine is running, and its run hours and starts. */
#ifndef QAPLA_SENSE_VIBRATION_ACTIVITY_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_ACTIVITY_INTERNAL_H

#include "sense/vibration/measure/spectrum_internal.h"
#include "sense/vibration/vibration.h"

typedef enum {
    QAPLA_MOTION_RUNNING,
    QAPLA_MOTION_STOPPED,
    QAPLA_MOTION_SILENT, /* far below the noise that this sensor makes on a stopped machine */
} qapla_motion;

enum { QAPLA_SUSTAINED_BURSTS = 6 };

/* Levels are powers in g squared, and 0 until known. */
typedef struct {
    float running_power; /* the most that so many bursts in a row have all shown while learning */
    float last_powers[QAPLA_SUSTAINED_BURSTS];
    float noise_power;      /* typical of a stop */
    float background_power; /* the most vibration in any stop during commissioning */
} qapla_levels;

/* `steady_share` is as in qapla_burst_check. */
qapla_motion qapla_levels_judge(qapla_levels *levels, const qapla_bands *bands, const qapla_spectrum *spectrum,
                                size_t sample_count, float steady_share, bool is_commissioning);

/* Whether the high bands hold little more than the noise of a stop. False until there has been one. */
bool qapla_levels_has_quiet_floor(const qapla_levels *levels, const qapla_bands *bands, const qapla_spectrum *spectrum);

/* Takes in a running burst while learning. Returns true if it shows that all before it was only background. */
bool qapla_levels_learn(qapla_levels *levels, const qapla_spectrum *spectrum);

/* Whether the sensor still sits where it felt the machine. All zeros is a machine that has not run. */
typedef struct {
    float gravity_g;     /* along the first axis, when the machine last ran */
    uint32_t last_run_s; /* how long that run lasted */
    bool has_run, has_tilted;
} qapla_mounting_check;

/* What must survive any power cut. */
typedef struct {
    uint32_t run_s, starts, unchanged_s;
    uint16_t relearn_count, accept_count; /* answers so far, so that an older checkpoint can catch up with them */
    bool running, alarm;
} qapla_vibration_journal;

typedef struct {
    float uncounted_s;       /* the journal counts whole seconds */
    uint32_t run_bursts;     /* in this run, or the last */
    bool has_seen_machine;   /* one found running at the first burst has not just started */
    bool may_be_starting;    /* this run began within sight */
    bool last_run_was_brief; /* it ended before it had settled */
} qapla_run_timer;

typedef struct {
    float elapsed_s, run_s;
    bool started;
    bool spinning_up;
} qapla_run_step;

/* Brings the journal's hours and starts up to this burst. */
qapla_run_step qapla_run_timer_advance(qapla_run_timer *timer, qapla_vibration_journal *journal, bool running,
                                       float elapsed_s);

/* For a sound burst, after the journal has been brought up to it. */
void qapla_mounting_update(qapla_mounting_check *mounting, const qapla_vibration_journal *journal, float gravity_g);
/* True if the vibration ended as the sensor turned over, or if a machine that never stopped has long been still. */
bool qapla_mounting_is_doubted(const qapla_mounting_check *mounting, const qapla_vibration_journal *journal);

bool qapla_has_long_been_idle(const qapla_vibration_journal *journal);

#endif
