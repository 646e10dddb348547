/* A probe is trusted only while it behaves like soil, and so is its thermometer. */
#ifndef QAPLA_SENSE_SOIL_PROBE_INTERNAL_H
#define QAPLA_SENSE_SOIL_PROBE_INTERNAL_H

#include "sense/soil/history_internal.h"

typedef enum {
    PROBE_TRUSTED,
    PROBE_SUSPECT,    /* shows the sign of a fault: sound again -> TRUSTED; the sign lasts -> FAILED */
    PROBE_FAILED,     /* sound again -> RECOVERING */
    PROBE_RECOVERING, /* any sign -> FAILED; sound for long enough -> TRUSTED */
} probe_health;

typedef struct {
    uint32_t health;
    uint32_t sign, fault;    /* each a qapla_soil_fault: the latest reading's, and the one that is reported */
    float sign_s;            /* for which readings have shown that sign, or none */
    float believed, latest;  /* readings in the probe's unit; NAN before the first */
    float step_to;           /* the level at which a step in doubt landed */
    float rest, rest_reach;  /* a resting probe has come to life once it is further than this from that level */
    uint32_t recovered_hour; /* 0 if it never had to */
    bool stepped, resting;
    bool vouched;  /* the user says that the rest is real */
    bool relapsed; /* the fault came within a week of another */
} soil_probe;

typedef enum {
    THERMOMETER_NONE,        /* a temperature -> TRUSTED */
    THERMOMETER_TRUSTED,     /* gone, cut or still too long -> LIFELESS; frost that the soil denies -> FALSE_FROST */
    THERMOMETER_LIFELESS,    /* it moves -> TRUSTED */
    THERMOMETER_FALSE_FROST, /* a mild reading, or a day without a cold one -> TRUSTED */
} thermometer_health;

typedef struct {
    uint32_t health;
    float latest_c;       /* before any doubt */
    float waited_s;       /* missing, or cold and still since the probe failed; after a false frost, warm */
    uint32_t plunge_hour; /* at which it last fell faster than soil cools; 0 if never */
} soil_thermometer;

/* What the rest of the learner knows of the plot. */
typedef struct {
    bool cold;        /* near freezing, so ice may be what the probe sees */
    bool may_rest;    /* it has no water left to lose, or is too cold to lose as much as the probe can show */
    bool overdue;     /* unwatered for LIFELESS_H, and it had a routine or a fine probe should see it dry */
    float fall_a_day; /* between its waterings */
    float refill;     /* minus infinity if not known */
} plot_habits;

/* True if the reading belongs in the history. Retracts the hours that prove to have been a stuck probe's. */
bool qapla_probe_check(soil_probe *probe, soil_history *history, const soil_scale *scale, float moisture,
                       float elapsed_s, plot_habits plot);

/* `temperature_c` is possible, or NAN. `level` is the probe's latest, whether or not it was believed. */
void qapla_thermometer_see(soil_thermometer *thermometer, const soil_history *history, const soil_scale *scale,
                           float temperature_c, float elapsed_s, float level, float refill);

#endif
