/* Notices a lasting change of any kind, in errors that are averaged until their noise cancels out. */
#ifndef QAPLA_SENSE_VIBRATION_JUDGE_CHANGE_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_JUDGE_CHANGE_INTERNAL_H

#include "sense/vibration/judge/symptoms_internal.h"

/* Against the recent memory, and in units of the transformer's usual error. All zeros is nothing seen. */
typedef struct {
    float errors[QAPLA_BANDS];
    float usual_error;       /* their size on this machine: a bearing that is running in has twice a settled one's */
    uint32_t muted_readings; /* still to come with no score, while memory catches up with the machine */
} qapla_surprise;

/* Returns the score, for which 1 is the threshold. */
float qapla_surprise_update(qapla_surprise *surprise, const float *change_db, const float *scatter_db, bool is_suspect);
/* A valve may move little but the vanes' tones, which the score loses among the other bands. */
bool qapla_surprise_shows_new_tone_level(const qapla_surprise *surprise, const qapla_memory *recent,
                                         const qapla_reading *reading);

/* A change that is no known damage, but more than this machine usually shows. All zeros is none. */
typedef struct {
    float change_db[QAPLA_BANDS], shaft_rise_db;
    uint32_t calm_bursts;
    bool is_told;
} qapla_lasting_change;

/* For a burst at a known speed. `spread_db` is that of the baseline's duties. Returns whether the change shows now. */
bool qapla_lasting_change_update(qapla_lasting_change *change, const qapla_symptoms *symptoms, float spread_db);

#endif
