/* The tags of the vibration learner's parts. A number is never given to anything else. */
#ifndef QAPLA_SENSE_VIBRATION_SAVING_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_SAVING_INTERNAL_H

#include "sense/vibration/vibration_internal.h"

typedef enum {
    /* Small parts, which the journal holds too. */
    TAG_ALARM = 1,
    TAG_RUNNING = 2,
    TAG_RUN_S = 3,
    TAG_STARTS = 4,
    TAG_UNCHANGED_S = 5,
    TAG_ANSWER_COUNTS = 6,
    TAG_IS_COMMISSIONING = 7, /* in a checkpoint only, as it describes that checkpoint's baseline */

    /* The baseline, from which the rest can be learned again. */
    TAG_RATE_HZ = 32,
    TAG_BANDS = 33,
    TAG_BASELINE = 34,
    TAG_RECENT_READINGS = 35,
    TAG_PRACTICE = 36,

    /* Working state. Each part is used by itself. 69, 75, 76, 78 and 79 are retired. */
    FIRST_STATE_TAG = 64,
    TAG_RUN_TIMER = 64,
    TAG_COMMISSIONING = 65,
    TAG_SUSPICION = 66,
    TAG_REASON = 67,
    TAG_LEVELS = 68,
    TAG_FINGERPRINT = 70,
    TAG_MEASUREMENT = 71,
    TAG_RANDOM = 72,
    TAG_QUEUE = 73,
    TAG_SURPRISE = 74,
    TAG_COMMISSIONED_READINGS = 77,
    TAG_FINDINGS = 80,
    TAG_HIGH_HISTORY = 81,
    TAG_LOW_HISTORY = 82,
    TAG_MOUNTING = 83,
    TAG_LAST_RUN = 84,
    TAG_HEALTHY_SNAPSHOTS = 85,
    TAG_OWN_LINES = 86,
    TAG_CATCH_UP_READINGS = 87,
    TAG_ERRORS = 88,
    TAG_LASTING_CHANGE = 89,
    TAG_ALARM_NAME = 90,
    TAG_IS_CHECKING_REPAIR = 91,

    /* The model, which is used whole or not at all. */
    FIRST_MODEL_TAG = 128,
    TAG_TRANSFORMER = 128,
    TAG_WEIGHTS = 129,
    TAG_OPTIMIZER = 130,
} vibration_tag;

/* Where the first release kept each part. */
extern const qapla_stored_part qapla_vibration_untagged_checkpoint[], qapla_vibration_untagged_journal[];

/* Gives a stored baseline to a learner that has none. False if its version is unknown. */
bool qapla_vibration_read_baseline(qapla_vibration *learner, qapla_part_reader *checkpoint);
/* After the working state is loaded: converts what is of an earlier version, and makes up for what is missing. */
void qapla_vibration_read_earlier_state(qapla_vibration *learner, qapla_part_reader *checkpoint);

#endif
