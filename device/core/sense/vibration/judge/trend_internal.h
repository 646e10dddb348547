/* How fast a level is rising. Levels are measured from the baseline, so a change of speed is no trend. */
#ifndef QAPLA_SENSE_VIBRATION_TREND_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_TREND_INTERNAL_H

#include "sense/vibration/vibration.h"

enum { QAPLA_TREND_SLOTS_A_DAY = 2, QAPLA_TREND_SLOTS = 64 };

/* All zeros is no history. */
typedef struct {
    float level_db; /* an exponential average */
    float slot_s;   /* since the newest slot was filled */
    uint32_t count;
    int8_t history[QAPLA_TREND_SLOTS]; /* the level at the end of each slot, newest first, in half dB */
} qapla_level_history;

/* For every reading. `level_db` is NAN if it has none. */
void qapla_level_history_add(qapla_level_history *history, float level_db, float elapsed_s);

/* Writes NAN for the days unless the level has doubled. */
qapla_vibration_trend qapla_level_history_trend(const qapla_level_history *history, float *doubled_in_days);

#endif
