/* Small copies of the spectrum and the envelopes, for a person to compare: the last running burst, and healthy ones. */
#ifndef QAPLA_SENSE_VIBRATION_CURVES_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_CURVES_INTERNAL_H

#include "sense/vibration/measure/narrowband_internal.h"
#include "sense/vibration/measure/spectrum_internal.h"

enum { QAPLA_HEALTHY_DUTIES = 12 };

/* All zeros is none. Each level is the highest in its share of the range, in steps of 0.75 dB from -150 dB re 1 g. */
typedef struct {
    float top_hz, shaft_hz;
    float level_db; /* the mean of its bands, which tells one duty from another */
    uint8_t spectrum[QAPLA_VIBRATION_CURVE_POINTS], envelopes[QAPLA_ENVELOPES][QAPLA_VIBRATION_CURVE_POINTS];
    uint8_t bands[QAPLA_BANDS]; /* each band's mean, on the scale of the lines; 0 if it is not known */
} qapla_snapshot;

typedef struct {
    uint32_t count;
    qapla_snapshot duties[QAPLA_HEALTHY_DUTIES];
} qapla_healthy_snapshots;

void qapla_snapshot_take(qapla_snapshot *snapshot, const qapla_narrowband *narrowband, const qapla_nameplate *nameplate,
                         float shaft_hz, float level_db);

void qapla_snapshot_take_bands(qapla_snapshot *snapshot, const qapla_narrowband *narrowband, const qapla_bands *bands,
                               const qapla_spectrum *spectrum, float rate_hz);

/* Keeps it if its duty is new. With `replaces` it takes the place of one of the same duty. */
void qapla_snapshots_keep(qapla_healthy_snapshots *healthy, const qapla_snapshot *snapshot, bool replaces);

/* With the envelope of one band. False if there is no present one. */
bool qapla_snapshots_draw(const qapla_healthy_snapshots *healthy, const qapla_snapshot *present, unsigned band,
                          qapla_vibration_curves *curves);
/* Adds the bands from where the fine spectrum ends to `cited_hz`. */
void qapla_snapshots_draw_bands(const qapla_healthy_snapshots *healthy, const qapla_snapshot *present,
                                const qapla_bands *bands, float rate_hz, float cited_hz,
                                qapla_vibration_curves *curves);

#endif
