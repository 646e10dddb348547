#include "sense/vibration/judge/reason_internal.h"

#include "sense/vibration/constants_internal.h"

#include <math.h>

enum { MOST_AVERAGED_BURSTS = 16 };

void qapla_reason_add(qapla_reason *reason, const float *change_db) {
    reason->bursts += reason->bursts < MOST_AVERAGED_BURSTS;
    for (unsigned band = 0; band < QAPLA_BANDS; band++)
        reason->change_db[band] += (change_db[band] - reason->change_db[band]) / (float)reason->bursts;
}

/* The size of a band's change, less what chance gives a band so narrow. */
static float clear_db(const qapla_reason *reason, const qapla_bands *bands, unsigned band) {
    const float bins = qapla_band_width(bands, band) * (float)bands->segment_samples;
    return fabsf(reason->change_db[band]) - CHANCE_DB / sqrtf(bins * (float)reason->bursts);
}

static unsigned clearest_band(const qapla_reason *reason, const qapla_bands *bands) {
    unsigned clearest = 0;
    for (unsigned band = 1; band < QAPLA_BANDS; band++)
        if (clear_db(reason, bands, band) > clear_db(reason, bands, clearest))
            clearest = band;
    return clearest;
}

/* Names the stretch round `peak` down to half its change, and wipes it so that it is not named again. */
static qapla_vibration_change take_stretch(float *change_db, unsigned peak, const qapla_bands *bands, float rate_hz) {
    const float peak_db = change_db[peak];
    unsigned first = peak, last = peak;
    while (first && change_db[first - 1] * 2 / peak_db >= 1)
        first--;
    while (last + 1 < QAPLA_BANDS && change_db[last + 1] * 2 / peak_db >= 1)
        last++;
    for (unsigned band = first; band <= last; band++)
        change_db[band] = 0;
    return (qapla_vibration_change){rate_hz * qapla_band_low(bands, first), rate_hz * qapla_band_high(bands, last),
                                    peak_db};
}

uint8_t qapla_reason_explain(const qapla_reason *reason, const qapla_bands *bands, float rate_hz,
                             qapla_vibration_change *changes) {
    qapla_reason unnamed = *reason;
    uint8_t count = 0;
    for (; reason->bursts && count < QAPLA_VIBRATION_MAX_CHANGES; count++) {
        const unsigned peak = clearest_band(&unnamed, bands);
        const bool minor = count && clear_db(&unnamed, bands, peak) < WORTH_NAMING_SHARE * fabsf(changes[0].change_db);
        if (minor || unnamed.change_db[peak] == 0)
            break;
        changes[count] = take_stretch(unnamed.change_db, peak, bands, rate_hz);
    }
    return count;
}
