#include "sense/vibration/judge/trend_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

#define SLOT_S (DAY_S / QAPLA_TREND_SLOTS_A_DAY)

enum { WEEK_SLOTS = 7 * QAPLA_TREND_SLOTS_A_DAY };

static void fill_slot(qapla_level_history *history) {
    make_room(history->history, 1, 0, QAPLA_TREND_SLOTS);
    history->history[0] = (int8_t)roundf(qapla_limit(2 * history->level_db, INT8_MAX));
    history->count += history->count < QAPLA_TREND_SLOTS;
}

void qapla_level_history_add(qapla_level_history *history, float level_db, float elapsed_s) {
    if (history->count)
        history->slot_s += fminf(fmaxf(elapsed_s, 0), QAPLA_TREND_SLOTS * SLOT_S);
    for (; history->slot_s >= SLOT_S; history->slot_s -= SLOT_S)
        fill_slot(history);
    if (isnan(level_db))
        return;
    if (!history->count)
        fill_slot(history); /* the baseline itself */
    history->level_db += SMOOTHING * qapla_limit(level_db - history->level_db, DOUBLE_DB);
}

qapla_vibration_trend qapla_level_history_trend(const qapla_level_history *history, float *doubled_in_days) {
    *doubled_in_days = NAN;
    float week_db[WEEK_SLOTS];
    unsigned week_count = 0;
    for (unsigned slot = 0; slot < history->count; slot++) {
        const float then_db = (float)history->history[slot] / 2;
        if (history->level_db - then_db >= DOUBLE_DB && isnan(*doubled_in_days))
            *doubled_in_days = fmaxf((float)slot * SLOT_S + history->slot_s, SLOT_S) / DAY_S;
        if (slot < WEEK_SLOTS)
            week_db[week_count++] = then_db;
    }
    if (!week_count)
        return QAPLA_VIBRATION_TREND_UNKNOWN;
    /* A level that doubled and has since held for days is steady. */
    const float rise_db = history->level_db - qapla_median(week_db, week_count);
    if (!isnan(*doubled_in_days) && 2 * rise_db >= RISING_DB)
        return QAPLA_VIBRATION_TREND_DOUBLED;
    *doubled_in_days = NAN;
    if (rise_db >= RISING_DB)
        return QAPLA_VIBRATION_TREND_RISING;
    return week_count > QAPLA_TREND_SLOTS_A_DAY ? QAPLA_VIBRATION_TREND_STEADY : QAPLA_VIBRATION_TREND_UNKNOWN;
}
