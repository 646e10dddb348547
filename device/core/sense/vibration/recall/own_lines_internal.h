/* The lines that a machine has always had, for each of its speeds. */
#ifndef QAPLA_SENSE_VIBRATION_RECALL_OWN_LINES_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_RECALL_OWN_LINES_INTERNAL_H

#include "sense/vibration/measure/comb_internal.h"

enum { QAPLA_OWN_SPEEDS = 12, QAPLA_OWN_POINTS = 2048 };

/* The mean prominence of each half hertz, in steps of a quarter dB. */
typedef struct {
    float shaft_hz; /* NAN for bursts whose speed was not found */
    uint32_t bursts;
    uint8_t levels[QAPLA_ENVELOPES + 1][QAPLA_OWN_POINTS]; /* of each envelope, and then of the acceleration */
} qapla_speed_lines;

typedef struct {
    uint32_t count;
    qapla_speed_lines speeds[QAPLA_OWN_SPEEDS];
} qapla_own_lines;

/* Whether there is room for this speed, and it has not yet had the few bursts that tell its lines from chance. */
bool qapla_own_lines_want(const qapla_own_lines *own, float shaft_hz);
/* As commissioning begins again, each speed wants a few more. */
void qapla_own_lines_reopen(qapla_own_lines *own);

/* For a healthy burst that resolves the shaft. */
void qapla_own_lines_learn(qapla_own_lines *own, const qapla_narrowband *narrowband, const qapla_prominence *prominence,
                           float shaft_hz);

/* The strongest tone that may be this machine's motor. NAN unless most of the velocity in tones is in its own. */
float qapla_own_lines_tone_hz(const qapla_own_lines *own, const qapla_narrowband *narrowband,
                              const qapla_prominence *prominence);

typedef struct {
    qapla_comb fresh; /* the clearest that the machine has not always had; none until its lines are known */
    qapla_comb any;   /* the clearest at all, unless it stays where it is at another speed, as no bearing's does */
    bool knows_own_lines;
} qapla_combs;

qapla_combs qapla_own_lines_compare(const qapla_own_lines *own, const qapla_narrowband *narrowband,
                                    const qapla_prominence *prominence, const qapla_orders *orders,
                                    const qapla_nameplate *nameplate);

#endif
