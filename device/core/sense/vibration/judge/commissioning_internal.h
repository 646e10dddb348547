/* A spell in which whatever the machine does is taken as healthy: the first days, or what follows "this is normal". */
#ifndef QAPLA_SENSE_VIBRATION_COMMISSIONING_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_COMMISSIONING_INTERNAL_H

#include "sense/vibration/measure/activity_internal.h"

typedef struct {
    bool open;
    float length; /* as a share of a full commissioning */
    uint32_t bursts, learned_bursts, starts;
    float run_s;
    float span_s; /* since the first burst learned */
} qapla_commissioning;

qapla_commissioning qapla_commissioning_open(float length);

void qapla_commissioning_count(qapla_commissioning *commissioning, const qapla_run_step *step, bool learned);

/* From 0 to 1. With `fixed_bursts` above 0, only the number of bursts counts. */
float qapla_commissioning_progress(const qapla_commissioning *commissioning, uint32_t fixed_bursts);

#endif
