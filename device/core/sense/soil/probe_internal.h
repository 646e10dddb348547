/* A probe is trusted only while it behaves like soil, and so is its thermometer. */
#ifndef QAPLA_SENSE_SOIL_PROBE_INTERNAL_H
#define QAPLA_SENSE_SOIL_PROBE_INTERNAL_H

#include "sense/soil/scale_internal.h"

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
    float flat_s;            /* for which the believed one has been repeated */
    float step_to;           /* the level at which a step in doubt landed */
    float rest, rest_reach;  /* a resting probe has come to life once it is further than this from that level */
    uint32_t recovered_hour; /* 0 if it never had to */
    bool stepped, resting;
    bool vouched;  /* the user says that the rest is real */
    bool relapsed; /* the fault came within a week of another */
} soil_probe;

typedef struct {
    float rest_c, rest_s; /* where it has stayed or was last heard, and for how long */
    bool fitted;          /* it has given a temperature */
    bool stepped;         /* to that rest */
    bool doubted;
} soil_thermometer;

/* Soil rests when it is frozen, and when it has no water left to lose. */
typedef struct {
    bool cold, dry;
    bool overdue; /* no excuse: the plot had a routine, and has not been watered for LIFELESS_H */
} probe_excuses;

/* True if the reading belongs in the history. Retracts the hours that prove to have been a stuck probe's. */
bool qapla_probe_check(soil_probe *probe, soil_history *history, const soil_scale *scale, float moisture,
                       float elapsed_s, probe_excuses excuses);

/* The user vouches for what the probe reads now. */
void qapla_probe_accept(soil_probe *probe);

/* `temperature_c` is possible, or NAN. */
void qapla_thermometer_see(soil_thermometer *thermometer, const soil_history *history, float temperature_c,
                           float elapsed_s);

#endif
