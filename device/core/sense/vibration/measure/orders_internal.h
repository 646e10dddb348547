/* Order analysis: the shaft's speed and its harmonics. */
#ifndef QAPLA_SENSE_VIBRATION_MEASURE_ORDERS_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_MEASURE_ORDERS_INTERNAL_H

#include "sense/vibration/measure/peaks_internal.h"

enum { QAPLA_ONCE, QAPLA_TWICE, QAPLA_HARMONICS, QAPLA_ORDERS };

/* A number that the burst does not show is NAN. */
typedef struct {
    bool is_resolved; /* the burst is long enough, and reaches high enough, to show the shaft's lines at any speed */
    bool has_many_harmonics;
    float line_hz;         /* of the clearest line that may be a motor's own */
    float likely_shaft_hz; /* a guess, however faint the lines: it serves to look for a bearing's */
    float other_shaft_hz;  /* at the other end of a belt */
    float shaft_hz;
    float order_db[QAPLA_ORDERS]; /* re 1 mm/s: at the shaft's speed, at twice that, and at its 3rd to 10th harmonics */
} qapla_orders;

/* Fills `prominence` if it finds a likely speed. */
qapla_orders qapla_orders_find(const qapla_narrowband *narrowband, const qapla_nameplate *nameplate,
                               qapla_prominence *prominence);

#endif
