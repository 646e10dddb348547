/* The tags of the soil learner's parts. A number is never given to anything else, and 33 to 40, 64 and 65 are spent. */
#ifndef QAPLA_SENSE_SOIL_SAVING_INTERNAL_H
#define QAPLA_SENSE_SOIL_SAVING_INTERNAL_H

#include "sense/soil/soil_internal.h"

typedef enum {
    /* Small parts, which the journal holds too. */
    TAG_STATE = 1,
    TAG_FAULT = 2,
    TAG_USER_REFILL_POINT = 3,
    TAG_ACCEPTED_LOW = 4,
    TAG_ACCEPTED_HIGH = 5,
    TAG_UNIT = 6, /* of the three levels above */

    /* The history and what follows from it. Unless all of these fit, the history is replayed. */
    TAG_HISTORY = 32,
    TAG_FIRST_RELEASE_PLOT = 35,
    TAG_TRACKING = 41,
    TAG_LEVELS = 42,

    /* The model, which is used whole or not at all. */
    FIRST_MODEL_TAG = 128,
    TAG_PROGRESS = 128,
    TAG_AVERAGED_WEIGHTS = 129,
    TAG_WEIGHTS = 130,
    TAG_OPTIMIZER = 131,
    TAG_LIKENESS = 132,
} soil_tag;

/* Naming a raw probe's unit keeps the numbers that it has read. Going from one named unit to another does not. */
static inline bool carries_over(uint32_t stored_unit, qapla_soil_unit unit) {
    return stored_unit == unit || stored_unit == QAPLA_SOIL_UNIT_RAW || unit == QAPLA_SOIL_UNIT_RAW;
}

/* Where the first release kept each part. */
extern const qapla_stored_part qapla_soil_untagged_checkpoint[], qapla_soil_untagged_journal[];

/* Has a learner that has read nothing read the stored history, without training. False if it cannot be used. */
bool qapla_soil_replay_history(qapla_soil *soil, qapla_part_reader *checkpoint);

#endif
