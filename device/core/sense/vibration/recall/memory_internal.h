/* A store of healthy readings, in which like ones are averaged to make room. */
#ifndef QAPLA_SENSE_VIBRATION_RECALL_MEMORY_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_RECALL_MEMORY_INTERNAL_H

#include "sense/vibration/measure/reading_internal.h"

enum { QAPLA_DUTIES = 24, QAPLA_RECENT_READINGS = 192, QAPLA_TONE_BANDS = 2 };

/* The mean of some readings of one speed and load. */
typedef struct {
    qapla_reading mean;
    float readings;
} qapla_duty;

typedef struct {
    uint32_t count;
    qapla_duty duties[QAPLA_DUTIES];
} qapla_memory;

/* When full, it joins the two duties whose mean loses least, so one that is seldom used is not crowded out. */
void qapla_memory_add(qapla_memory *memory, const qapla_reading *reading);
/* Lets what is stored count for a little less against the readings to come. */
void qapla_memory_age(qapla_memory *memory);
/* Lets each duty count as one reading. It stays while there is room, and does not blur what comes in its place. */
void qapla_memory_fade(qapla_memory *memory);

/* Whether more than a few readings were at this one's speed. A few may have taken another line for the shaft. */
bool qapla_memory_knows_speed(const qapla_memory *memory, const qapla_reading *reading);
/* And whether so many had its level too, in a tone's bands from `band` up. */
bool qapla_memory_knows_tone_level(const qapla_memory *memory, const qapla_reading *reading, unsigned band);

/* A duty that earlier firmware stored takes what it lacks from a healthy reading of the same duty. It keeps its bands,
 * so slow wear still shows. */
void qapla_memory_complete(qapla_memory *memory, const qapla_reading *reading);

/* These need a duty. The spread is the RMS distance of the duties from their mean: small for a steady machine. */
void qapla_memory_mean(const qapla_memory *memory, qapla_spectrum *mean);
float qapla_memory_spread_db(const qapla_memory *memory);
/* The most that any duty has in this band or beside it. */
float qapla_memory_loudest_near_db(const qapla_memory *memory, unsigned band);

/* The mean squared difference from the most like spectrum, whatever its speed. Each band's part is capped, so that
 * a few bands with a fault in them do not decide it. */
float qapla_memory_distance_db2(const qapla_memory *memory, const qapla_spectrum *spectrum);

#endif
