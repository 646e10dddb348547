/* Looks for a damaged bearing's comb: a series of envelope lines that is out of step with the shaft and the mains. */
#ifndef QAPLA_SENSE_VIBRATION_MEASURE_COMB_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_MEASURE_COMB_INTERNAL_H

#include "sense/vibration/measure/orders_internal.h"

typedef struct {
    float hz;           /* of its first line; NAN if there is no comb */
    float clarity_db;   /* how far its lines stand out */
    float depth_db;     /* their power against the envelope's mean: how much of the band the impacts make up */
    float peakiness_db; /* the band's RMS over its rectified mean, against the same for noise */
    unsigned band;
} qapla_comb;

/* How far a line at this frequency has always stood out on this machine. */
typedef float (*qapla_own_line_db)(const void *context, unsigned band, float hz);

/* The clearest comb in any band, for which a line counts by what it has over its own past. With a NULL `nameplate`,
 * that past is trusted to hold the beat of any drive. */
qapla_comb qapla_comb_find(const qapla_narrowband *narrowband, const qapla_prominence *prominence,
                           const qapla_orders *orders, const qapla_nameplate *nameplate, qapla_own_line_db own_db,
                           const void *context);

#endif
