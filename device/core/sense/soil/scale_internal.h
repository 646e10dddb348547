/* What is large and what is small for this probe, from quantiles of its history. */
#ifndef QAPLA_SENSE_SOIL_SCALE_INTERNAL_H
#define QAPLA_SENSE_SOIL_SCALE_INTERNAL_H

#include "sense/soil/history_internal.h"

/* All zeros is a probe that has shown nothing. */
typedef struct {
    float changes[KEPT_CHANGES]; /* the sizes of the latest ones between readings */
    uint32_t change_count;
    float resolution;       /* 0 before the first change */
    float low, high;        /* the usual range */
    float today, yesterday; /* the medians of the last two days */
    float range;            /* from low to high, and never zero */
    float noise;            /* a change that noise, rounding and the daily wave do not reach */
    float notable_rise;     /* one that may be water: drying is not learned across it */
    float watering_rise;    /* one that must be */
} soil_scale;

void qapla_scale_see_change(soil_scale *scale, float change);
/* `capacity`, which may be NAN, keeps the scale from shrinking in a drought that outlasts the history. */
void qapla_scale_update(soil_scale *scale, const soil_history *history, float capacity);

#endif
