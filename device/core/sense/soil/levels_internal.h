/* Waterings, rain and the grower's routine (waterings.c), and the field capacity and refill point that they show. */
#ifndef QAPLA_SENSE_SOIL_LEVELS_INTERNAL_H
#define QAPLA_SENSE_SOIL_LEVELS_INTERNAL_H

#include "sense/soil/history_internal.h"

/* All zeros is a plot that has had none. */
typedef struct {
    uint32_t watered_hour, peak_hour; /* of the latest */
    float peak;
    float drawdowns[KEPT_CYCLES]; /* how far under field capacity full soil had dried when water came */
    uint32_t cycles;
    float fall_a_day; /* a running mean of the last day before each watering; 0 without a routine */
} soil_waterings;

typedef struct {
    uint32_t count;
    float latest[QAPLA_SOIL_MAX_DEEPER_PROBES];        /* in the probe's unit; NAN if missing or doubted */
    float hourly[QAPLA_SOIL_MAX_DEEPER_PROBES][DAY_H]; /* on the working scale, newest first; NAN before the first */
    float before_watering;                             /* at the deepest */
    bool too_deep;
} deeper_probes;

/* Follows the reading at `age_h`, which the newest has borne out. True if a watering begins there. */
bool qapla_waterings_follow(soil_waterings *waterings, const soil_history *history, const soil_scale *scale,
                            uint32_t age_h, float capacity, bool asking_for_water);

void qapla_deeper_see(deeper_probes *deeper, qapla_soil_unit unit, const qapla_soil_reading *reading,
                      uint32_t new_hours);
void qapla_deeper_follow(deeper_probes *deeper, const soil_scale *scale, bool watering_begins, float since_watering_h);

enum { DEPTHS = 1 + QAPLA_SOIL_MAX_DEEPER_PROBES };

typedef enum {
    CAPACITY_SEEN,
    CAPACITY_MOVED,  /* the probe sits differently: the next filling replaces all others -> SEEN */
    CAPACITY_UNSEEN, /* only a lower bound is known: a watering drains, or a routine shows -> SEEN */
} capacity_knowledge;

typedef enum {
    SOIL_DRYING,  /* a notable rise -> WETTED; water stands -> FLOODED */
    SOIL_WETTED,  /* what it holds now is a filling; two days without a rise -> DRYING; water stands -> FLOODED */
    SOIL_FLOODED, /* what it holds means nothing; two days without standing water -> DRYING */
} filling_phase;

typedef struct {
    float fillings[KEPT_FILLINGS][DEPTHS]; /* the level that each depth held after water, newest first */
    uint32_t count;
    uint32_t filling_hour;      /* at which the newest began, or last leapt */
    uint32_t phase, phase_hour; /* a filling_phase, and the latest hour that showed it */
    uint8_t knowledge;          /* a capacity_knowledge */
    float capacity[DEPTHS];     /* NAN before the first filling */
    float first_drawdown;       /* the usual one of the first KEPT_CYCLES waterings; NAN if there were none */
} soil_levels;

/* What the user has said, in the probe's unit; NAN for nothing. The journal keeps it. */
typedef struct {
    float refill_point, accepted_low, accepted_high;
} soil_answers;

/* On the working scale. A level that is not known is infinite, so that no reading passes it. */
typedef struct {
    bool known; /* otherwise `capacity` is the least that it can be, which may show thirst but never calm */
    float capacity, refill;
    float routine_low; /* drier than this, a routine watering is overdue */
    float saturated;   /* water that stands above this is a flood */
} plot_levels;

static inline void qapla_levels_move(soil_levels *levels) {
    levels->knowledge = levels->knowledge == CAPACITY_UNSEEN ? CAPACITY_UNSEEN : CAPACITY_MOVED;
}

void qapla_levels_add_filling(soil_levels *levels, const float held[DEPTHS], uint32_t hour);

typedef enum { WATER_GONE, WATER_LINGERS, WATER_RISES, WATER_STANDS } standing_water;

/* Once an hour, on sound and unfrozen readings. */
void qapla_levels_follow(soil_levels *levels, const soil_history *history, const soil_scale *scale,
                         const deeper_probes *deeper, soil_waterings *waterings, standing_water flood);

plot_levels qapla_levels_in_use(const soil_levels *levels, const soil_waterings *waterings, const soil_answers *answers,
                                const qapla_soil_config *config, bool commissioned);

/* It rises on the first day that saturated soil does not drain, stands from the second, and goes as the soil dries. */
standing_water qapla_standing_water(const plot_levels *levels, const soil_history *history, const soil_scale *scale);

#endif
