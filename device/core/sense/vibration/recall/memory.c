#include "sense/vibration/recall/memory_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

/* Ward's measure. Another speed counts as a doubling of every band, so that speeds are joined last. */
static float joining_cost(const qapla_duty *a, const qapla_duty *b) {
    const float ratio = a->mean.shaft_hz / b->mean.shaft_hz;
    const float speed_db = isnan(ratio) ? 0 : DOUBLE_DB * (ratio - 1) / ((ratio + 1) * SAME_SPEED_SHARE);
    return (qapla_spectrum_distance_db2(&a->mean.spectrum, &b->mean.spectrum) + speed_db * speed_db) * a->readings *
           b->readings / (a->readings + b->readings);
}

static float mean_of_known(float value, float other, float share_of_other) {
    return isnan(value) ? other : isnan(other) ? value : value + share_of_other * (other - value);
}

static void join(qapla_duty *duty, const qapla_duty *other) {
    duty->readings += other->readings;
    const float share = other->readings / duty->readings;
    for (unsigned level = 0; level < QAPLA_READING_LEVELS; level++)
        duty->mean.levels_db[level] = mean_of_known(duty->mean.levels_db[level], other->mean.levels_db[level], share);
    duty->mean.shaft_hz = mean_of_known(duty->mean.shaft_hz, other->mean.shaft_hz, share);
}

void qapla_memory_add(qapla_memory *memory, const qapla_reading *reading) {
    const qapla_duty added = {*reading, 1};
    if (memory->count < QAPLA_DUTIES) {
        memory->duties[memory->count++] = added;
        return;
    }
    unsigned kept = 0, freed = QAPLA_DUTIES; /* which stands for the new reading */
    float least = INFINITY;
    for (unsigned first = 0; first < QAPLA_DUTIES; first++) {
        for (unsigned second = first + 1; second <= QAPLA_DUTIES; second++) {
            const float cost =
                joining_cost(&memory->duties[first], second < QAPLA_DUTIES ? &memory->duties[second] : &added);
            if (cost < least) {
                least = cost;
                kept = first;
                freed = second;
            }
        }
    }
    join(&memory->duties[kept], freed < QAPLA_DUTIES ? &memory->duties[freed] : &added);
    if (freed < QAPLA_DUTIES)
        memory->duties[freed] = added;
}

void qapla_memory_age(qapla_memory *memory) {
    for (qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++)
        duty->readings -= (duty->readings - 1) / QAPLA_RECENT_READINGS;
}

void qapla_memory_fade(qapla_memory *memory) {
    for (qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++)
        duty->readings = 1;
}

static bool has_speed_of(const qapla_duty *duty, const qapla_reading *reading) {
    return fabsf(duty->mean.shaft_hz - reading->shaft_hz) < SAME_SPEED_SHARE * reading->shaft_hz;
}

bool qapla_memory_knows_speed(const qapla_memory *memory, const qapla_reading *reading) {
    float readings = 0;
    for (const qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++)
        if (has_speed_of(duty, reading))
            readings += duty->readings;
    return readings >= COMMISSIONING_BATCH;
}

bool qapla_memory_knows_tone_level(const qapla_memory *memory, const qapla_reading *reading, unsigned band) {
    const float level_db = qapla_mean(reading->spectrum.db + band, QAPLA_TONE_BANDS);
    float readings = 0;
    for (const qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++)
        if (has_speed_of(duty, reading) &&
            fabsf(qapla_mean(duty->mean.spectrum.db + band, QAPLA_TONE_BANDS) - level_db) < SAME_DUTY_DB)
            readings += duty->readings;
    return readings >= COMMISSIONING_BATCH;
}

void qapla_memory_complete(qapla_memory *memory, const qapla_reading *reading) {
    for (qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++) {
        qapla_reading *stored = &duty->mean;
        const bool lacks_speed = isnan(stored->shaft_hz) && !isnan(reading->shaft_hz);
        if (!(isnan(stored->floor.db[0]) || lacks_speed) || qapla_is_other_speed(qapla_speed_gap_db(reading, stored)) ||
            qapla_spectrum_distance_db2(&reading->spectrum, &stored->spectrum) > SAME_DUTY_DB * SAME_DUTY_DB)
            continue;
        for (unsigned band = 0; band < QAPLA_BANDS; band++)
            if (isnan(stored->floor.db[band]))
                stored->floor.db[band] =
                    reading->floor.db[band] + stored->spectrum.db[band] - reading->spectrum.db[band];
        for (unsigned order = 0; order < QAPLA_ORDERS && lacks_speed; order++)
            stored->order_db[order] = reading->order_db[order];
        stored->shaft_hz = lacks_speed ? reading->shaft_hz : stored->shaft_hz;
    }
}

void qapla_memory_mean(const qapla_memory *memory, qapla_spectrum *mean) {
    qapla_duty all = memory->duties[0];
    for (uint32_t index = 1; index < memory->count; index++)
        join(&all, &memory->duties[index]);
    *mean = all.mean.spectrum;
}

float qapla_memory_spread_db(const qapla_memory *memory) {
    qapla_spectrum mean;
    qapla_memory_mean(memory, &mean);
    float squares = 0, readings = 0;
    for (const qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++) {
        squares += duty->readings * qapla_spectrum_distance_db2(&duty->mean.spectrum, &mean);
        readings += duty->readings;
    }
    return sqrtf(squares / readings);
}

float qapla_memory_loudest_near_db(const qapla_memory *memory, unsigned band) {
    float loudest_db = -INFINITY;
    for (const qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++)
        for (unsigned near = band - (band > 0); near <= band + 1 && near < QAPLA_BANDS; near++)
            loudest_db = fmaxf(loudest_db, duty->mean.spectrum.db[near]);
    return loudest_db;
}

float qapla_memory_distance_db2(const qapla_memory *memory, const qapla_spectrum *spectrum) {
    float least = INFINITY;
    for (const qapla_duty *duty = memory->duties; duty < memory->duties + memory->count; duty++) {
        float sum = 0;
        for (unsigned band = 0; band < QAPLA_BANDS && sum < least; band++) {
            const float difference = qapla_limit(spectrum->db[band] - duty->mean.spectrum.db[band], DOUBLE_DB);
            sum += difference * difference;
        }
        least = sum < least ? sum : least;
    }
    return least / QAPLA_BANDS;
}
