/* Reads what earlier firmware stored. The offsets here describe flash in the field: never derive them from a struct. */
#include "sense/soil/saving_internal.h"

const qapla_stored_part qapla_soil_untagged_journal[] = {
    {TAG_USER_REFILL_POINT, 1, 0, 4},
    {TAG_STATE, 1, 4, 1},
    {TAG_FAULT, 1, 5, 1},
    {0},
};

const qapla_stored_part qapla_soil_untagged_checkpoint[] = {
    {TAG_HISTORY, 1, 0, 12976},
    {TAG_FIRST_RELEASE_PLOT, 1, 13076, 240},
    {TAG_ACCEPTED_LOW, 1, 13312, 4},
    {TAG_STATE, 1, 14988, 1},
    {TAG_FAULT, 1, 14992, 1},
    {TAG_USER_REFILL_POINT, 1, 15080, 4},
    {0},
};

/* The history, newest hour first: floats of moisture, floats of temperature, bytes that are 0 where the moisture was
 * not read, the number of hours since the first reading, and from version 2 the unit. */
enum { STORED_H = 1440, TEMPERATURE_AT = 5760, TRUSTED_AT = 11520, HOUR_COUNT_AT = 12960, UNIT_AT = 12976 };
enum { FIRST_RELEASE_CAPACITY_AT = 228 };

/* The stored field capacity reaches further back than the history, which may hold nothing but a drought. The first
 * release also made accepted standing water its capacity. */
static void recall_levels(qapla_soil *soil, qapla_part_reader *checkpoint, uint32_t stored_unit) {
    soil_retained *retained = &soil->retained;
    soil_levels *levels = &retained->levels;
    qapla_stored_part plot;
    float capacity[DEPTHS] = {NAN, NAN, NAN};
    uint8_t replayed = levels->knowledge;
    bool same_scale = (stored_unit == QAPLA_SOIL_UNIT_KPA) == (soil->config.unit == QAPLA_SOIL_UNIT_KPA);
    if (qapla_part_find(checkpoint, TAG_FIRST_RELEASE_PLOT, 1, &plot)) {
        qapla_part_read(checkpoint, &plot, FIRST_RELEASE_CAPACITY_AT, capacity, sizeof(float));
    } else if (same_scale && (qapla_part_load(checkpoint, QAPLA_PART(TAG_LEVELS, 3, *levels)) ||
                              qapla_part_load(checkpoint, QAPLA_PART(TAG_LEVELS, 2, *levels)))) {
        /* Version 2 differs in these hours, which are of another count anyway, and took a dry start for a filling. */
        levels->filling_hour = levels->phase_hour = levels->phase = SOIL_DRYING;
        levels->knowledge = levels->count > 1 ? levels->knowledge : replayed;
    }
    bool adds_nothing = levels->count > 0 && capacity[0] <= levels->capacity[0];
    if (!is_possible(soil->config.unit, capacity[0]) || adds_nothing) {
        return;
    }
    if (capacity[0] > retained->tracking.scale.high + retained->tracking.scale.watering_rise) {
        levels->knowledge = CAPACITY_SEEN; /* before the history began */
    }
    if (retained->tracking.states.waterlogged.on &&
        qapla_part_number(checkpoint, TAG_STATE, 0) != QAPLA_SOIL_WATERLOGGED) {
        retained->answers.accepted_high = capacity[0];
    }
    /* Twice, since the fullest filling alone does not count. */
    for (uint32_t copy = 0; copy < 2 && soil->config.unit != QAPLA_SOIL_UNIT_KPA; copy++) {
        levels->filling_hour = soil->history.clock.hours - FILLING_H;
        qapla_levels_add_filling(levels, capacity, soil->history.clock.hours);
    }
}

bool qapla_soil_replay_history(qapla_soil *soil, qapla_part_reader *checkpoint) {
    qapla_stored_part part;
    uint32_t hours, unit = QAPLA_SOIL_UNIT_RAW;
    bool found = qapla_part_find(checkpoint, TAG_HISTORY, 1, &part) ||
                 (qapla_part_find(checkpoint, TAG_HISTORY, 2, &part) &&
                  qapla_part_read(checkpoint, &part, UNIT_AT, &unit, sizeof unit));
    if (!found || !carries_over(unit, soil->config.unit) ||
        !qapla_part_read(checkpoint, &part, HOUR_COUNT_AT, &hours, sizeof hours)) {
        return false;
    }
    for (uint32_t age_h = at_most(hours, STORED_H); age_h-- > 0;) {
        qapla_soil_reading reading = {.elapsed_s = HOUR_S, .effort = QAPLA_EFFORT_NONE};
        uint8_t trusted = 0;
        qapla_part_read(checkpoint, &part, 4 * age_h, &reading.moisture, sizeof(float));
        qapla_part_read(checkpoint, &part, TEMPERATURE_AT + 4 * age_h, &reading.temperature_c, sizeof(float));
        qapla_part_read(checkpoint, &part, TRUSTED_AT + age_h, &trusted, sizeof trusted);
        reading.moisture = trusted ? from_working_scale((qapla_soil_unit)unit, reading.moisture) : NAN;
        qapla_soil_observe(soil, &reading);
    }
    soil_tracking *tracking = &soil->retained.tracking;
    /* If none of it is possible in today's unit, it was read on another scale. */
    if (soil->history.clock.hours == 0 && unit != soil->config.unit && hours > 0 &&
        tracking->probe.fault != QAPLA_SOIL_FAULT_NONE) {
        qapla_soil_learn_again(soil);
        return false;
    }
    tracking->commissioned_h = at_most(hours, COMMISSIONING_H);
    recall_levels(soil, checkpoint, unit);
    return true;
}
