#include "sense/vibration/measure/peaks_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

static float floor_db(const float *powers, unsigned first, unsigned width) {
    float cells[FLOOR_CELLS];
    for (unsigned cell = 0; cell < FLOOR_CELLS; cell++)
        cells[cell] = powers[first + cell * width / FLOOR_CELLS];
    return qapla_db_from_power(qapla_median(cells, FLOOR_CELLS));
}

/* The floor joins the medians of neighbouring blocks of bins. */
static void find_prominence(const qapla_narrowband *narrowband, const float *powers, float *prominence_db) {
    const float block_bins = FLOOR_CELLS * narrowband->resolution_hz / narrowband->bin_hz;
    const unsigned blocks = (unsigned)fmaxf(1, (float)narrowband->bins / block_bins), width = narrowband->bins / blocks;
    float before = floor_db(powers, 0, width);
    unsigned bin = 0;
    for (unsigned block = 0; block <= blocks; block++) {
        const float after = block < blocks ? floor_db(powers, block * width, width) : before;
        const unsigned end = block < blocks ? block * width + width / 2 : narrowband->bins;
        for (; bin < end; bin++) {
            const float floor = after + (before - after) * (float)(end - bin) / (float)width;
            prominence_db[bin] = qapla_db_from_power(powers[bin]) - floor;
        }
        before = after;
    }
}

void qapla_prominence_find(qapla_prominence *prominence, const qapla_narrowband *narrowband) {
    find_prominence(narrowband, narrowband->axes[0], prominence->acceleration);
    for (unsigned band = 0; band < narrowband->envelope_count; band++)
        find_prominence(narrowband, narrowband->envelopes[band].powers, prominence->envelopes[band]);
}

bool qapla_is_peak(const qapla_narrowband *narrowband, const float *db, unsigned bin) {
    return bin && bin + 1 < narrowband->bins && db[bin] > 0 && db[bin] > db[bin - 1] && db[bin] >= db[bin + 1];
}

float qapla_peak_bin(const float *db, unsigned bin) {
    return (float)bin + (db[bin - 1] - db[bin + 1]) / (2 * (db[bin - 1] - 2 * db[bin] + db[bin + 1]));
}

unsigned qapla_peak_near(const qapla_narrowband *narrowband, const float *db, float centre, float reach) {
    unsigned best = 0;
    for (unsigned bin = (unsigned)fmaxf(centre - reach, 0); (float)bin <= centre + reach + 1; bin++)
        if (qapla_is_peak(narrowband, db, bin) && fabsf(qapla_peak_bin(db, bin) - centre) <= reach &&
            (!best || db[bin] > db[best]))
            best = bin;
    return best;
}

bool qapla_is_multiple(const qapla_narrowband *narrowband, float hz, float base_hz) {
    const float miss_hz = fabsf(hz - roundf(hz / base_hz) * base_hz);
    return miss_hz <= fmaxf(IN_STEP_CELLS * narrowband->resolution_hz, IN_STEP_SHARE * hz);
}
