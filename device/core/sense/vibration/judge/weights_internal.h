/* Written by `python -m benchmarks.vibration.fit`. For each term: its offset, and what a dB adds to it. */
#ifndef QAPLA_SENSE_VIBRATION_JUDGE_WEIGHTS_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_JUDGE_WEIGHTS_INTERNAL_H

#include "sense/vibration/judge/verdict.h"

/* clang-format off */
static const qapla_term_weights FITTED_WEIGHTS[QAPLA_TERMS] = {
    [QAPLA_TERM_IMPACTS] = {-1.778f, {
        [QAPLA_SYMPTOM_NEW_COMB] = 0.287f,
        [QAPLA_SYMPTOM_NEW_COMB_DEPTH] = 0.184f,
    }},
    [QAPLA_TERM_SHAFT] = {-4.930f, {
        [QAPLA_SYMPTOM_SHAFT_RISE] = 0.506f,
        [QAPLA_SYMPTOM_SHAFT_SHARE] = 0.155f,
        [QAPLA_SYMPTOM_SPEED_GAP] = -0.701f,
    }},
    [QAPLA_TERM_NOISE] = {-10.153f, {
        [QAPLA_SYMPTOM_TONE_RISE] = 1.346f,
        [QAPLA_SYMPTOM_FLOOR_SHAPE] = 1.004f,
        [QAPLA_SYMPTOM_SPEED_GAP] = -0.246f,
    }},
    [QAPLA_TERM_BEARING] = {-1.739f, {
        [QAPLA_SYMPTOM_NEW_COMB] = 0.334f,
        [QAPLA_SYMPTOM_NEW_COMB_DEPTH] = 0.156f,
        [QAPLA_SYMPTOM_FLOOR_RISE] = 0.135f,
    }},
    [QAPLA_TERM_WORN] = {-5.922f, {
        [QAPLA_SYMPTOM_COMB] = 0.303f,
        [QAPLA_SYMPTOM_PEAKINESS] = 0.804f,
    }},
};
/* clang-format on */

#endif
