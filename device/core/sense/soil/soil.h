/* A soil node's learner: readings of one probe in, a forecast and the plot's state out.
 * Moisture is in the config's unit, higher meaning wetter. NAN stands for "missing" or "not known". */
#ifndef QAPLA_SENSE_SOIL_SOIL_H
#define QAPLA_SENSE_SOIL_SOIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nn/compute.h"
#include "sense/learner.h"
#include "sense/parts.h"

enum { QAPLA_SOIL_MAX_WATER_IN_H = 240, QAPLA_SOIL_MAX_DEEPER_PROBES = 2 };

typedef enum {
    QAPLA_SOIL_UNIT_RAW,     /* any reading that rises with wetness */
    QAPLA_SOIL_UNIT_VWC,     /* volumetric water content, 0 to 1 */
    QAPLA_SOIL_UNIT_PERCENT, /* the same, 0 to 100 */
    QAPLA_SOIL_UNIT_KPA,     /* matric potential: a tension of 30 kPa is -30 */
} qapla_soil_unit;

typedef enum {
    QAPLA_SOIL_LEARNING, /* for a week, and until field capacity is known */
    QAPLA_SOIL_NORMAL,
    QAPLA_SOIL_WATER_SOON,
    QAPLA_SOIL_WATER_NOW,
    QAPLA_SOIL_WATERLOGGED,
    QAPLA_SOIL_FROZEN,
    QAPLA_SOIL_SENSOR_FAULT,
} qapla_soil_state;

typedef enum {
    QAPLA_SOIL_FAULT_NONE,
    QAPLA_SOIL_FAULT_ABSENT,     /* no moisture value for a day */
    QAPLA_SOIL_FAULT_STUCK,      /* no life where the soil must have moved, or pinned far above its range */
    QAPLA_SOIL_FAULT_PULLED_OUT, /* fell faster and further than soil can dry, or reads as air */
} qapla_soil_fault;

/* Everything but the first is for the ablation. */
typedef enum {
    QAPLA_SOIL_AS_SHIPPED,
    QAPLA_SOIL_UNTRAINED,    /* the trend without the transformer, and attention with its first weights */
    QAPLA_SOIL_NO_ATTENTION, /* every remembered hour has the same weight */
} qapla_soil_variant;

/* All zeros is the firmware's learner. */
typedef struct {
    uint32_t seed;
    qapla_soil_variant variant;
    const qapla_compute *compute; /* may be NULL */
    qapla_soil_unit unit;
    float field_capacity; /* as the grower gave it, in the unit; 0 leaves it to be seen. Not for tension. */
} qapla_soil_config;

typedef struct {
    float elapsed_s; /* since the previous reading; NAN if not known, as after a power cut */
    float moisture;
    float temperature_c;
    qapla_effort effort;
    uint32_t deeper_probes;                              /* how many lie below the one that gives `moisture` */
    float deeper_moisture[QAPLA_SOIL_MAX_DEEPER_PROBES]; /* from the top down */
} qapla_soil_reading;

typedef struct {
    float p10, p50, p90;
} qapla_soil_band;

typedef struct {
    qapla_soil_state state;
    qapla_soil_fault fault;
    float moisture;      /* the latest believable reading: a dropout leaves it as it was */
    float absent_s;      /* for which the probe has given no value, from the first reading that had none */
    float temperature_c; /* NAN if missing or impossible */

    bool has_forecast;
    qapla_soil_band in_24_h, in_72_h; /* the moisture to expect if no water arrives */
    qapla_soil_band water_in_h;       /* 0 if due, INFINITY past QAPLA_SOIL_MAX_WATER_IN_H, NAN if not known */

    float field_capacity; /* NAN until it has been seen or entered */
    float refill_point;
    bool refill_set_by_user;
    bool watering_noticed; /* true once for each watering or rain */
    float since_watering_h;

    qapla_learner_phase phase;
    float progress;           /* of commissioning, 0 to 1 */
    float loss;               /* recent forecast error over that of "no change": under 1 is skill */
    float error, naive_error; /* those two errors, a day ahead, in the probe's unit; NAN before the first score */
    uint32_t parameters;
    uint32_t steps;
    uint32_t rollbacks;

    qapla_soil_unit unit;
    uint32_t deeper_probes;
    float deeper_moisture[QAPLA_SOIL_MAX_DEEPER_PROBES], deeper_field_capacity[QAPLA_SOIL_MAX_DEEPER_PROBES];
    bool watered_too_deep;    /* the latest watering reached the deepest probe */
    bool temperature_doubted; /* the thermometer is stuck or gone, and is being ignored */
    bool wants_checkpoint;    /* this reading changed something outside the retained block */
} qapla_soil_result;

typedef struct qapla_soil qapla_soil;

size_t qapla_soil_memory_bytes(void);

/* Starts from nothing. NULL if the memory is too small or not aligned to 8 bytes, or the config makes no sense. */
qapla_soil *qapla_soil_init(void *memory, size_t memory_bytes, const qapla_soil_config *config);

/* Takes a reading, and trains if a batch is due. The result stays valid until the next call on this learner. */
const qapla_soil_result *qapla_soil_observe(qapla_soil *soil, const qapla_soil_reading *reading);

/* The latest result, with any answer since then applied. */
const qapla_soil_result *qapla_soil_status(const qapla_soil *soil);

/* Since init: a measure of energy spent. */
uint64_t qapla_soil_multiply_adds(const qapla_soil *soil);

/* Answers. A refill point of NAN goes back to the proposed one; one that the unit does not allow is refused. */
bool qapla_soil_allows_refill_point(const qapla_soil *soil, float moisture);
bool qapla_soil_set_refill_point(qapla_soil *soil, float moisture);
void qapla_soil_learn_again(qapla_soil *soil); /* keeps the user's refill point */
/* Ends a probe fault, waterlogging or a call for water, by moving the level that caused it. In the last case that is
 * the refill point, even if the user set it. */
void qapla_soil_accept_as_normal(qapla_soil *soil);

/* All that a reading changes unless it sets `wants_checkpoint`, free of pointers, for memory that outlasts deep sleep.
 * Copy it back after loading the newest checkpoint. An answer needs a checkpoint too. */
void *qapla_soil_retained(qapla_soil *soil, size_t *bytes);

/* See docs/storage.md. The journal is the few small parts that must survive any power cut. */
void qapla_soil_save(qapla_soil *soil, qapla_part_writer *writer);
void qapla_soil_write_journal(const qapla_soil *soil, qapla_part_writer *writer);
qapla_part qapla_soil_part(void *soil, unsigned index); /* a qapla_part_list of every part but the journal's */

/* Straight after init. False if the stored history cannot be used, in which case commissioning starts again. */
bool qapla_soil_load(qapla_soil *soil, qapla_part_reader *checkpoint);
/* After any load, catches up with a journal that is no older than the checkpoint. */
void qapla_soil_resume(qapla_soil *soil, qapla_part_reader *journal);

#endif
