#include "sense/vibration/measure/spectrum_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { SHORTEST_SPLIT_SEGMENT = 256 };

float qapla_spectrum_total_power(const qapla_spectrum *spectrum) {
    float total = 0;
    for (unsigned band = 0; band < QAPLA_BANDS; band++)
        total += qapla_power_from_db(spectrum->db[band]);
    return total;
}

/* Returns where the last band ends. */
static float space_centres(qapla_bands *bands, float step, float growth) {
    float centre = step;
    for (unsigned band = 0; band < QAPLA_BANDS; band++) {
        bands->centres[band] = centre;
        centre += step;
        step *= growth;
    }
    return bands->centres[QAPLA_BANDS] = centre;
}

void qapla_bands_init(qapla_bands *bands, size_t sample_count) {
    /* Three overlapping halves waste fewer samples than one window, but a short burst cannot spare the resolution. */
    const size_t segment =
        sample_count / 2 < SHORTEST_SPLIT_SEGMENT ? at_most(sample_count, SHORTEST_SPLIT_SEGMENT) : sample_count / 2;
    bands->segment_samples = (uint32_t)at_most(segment, QAPLA_LONGEST_BAND_SEGMENT);
    float too_little = 1, too_much = 2;
    for (unsigned halving = 0; halving < 20; halving++) {
        const float growth = (too_little + too_much) / 2;
        if (space_centres(bands, NARROWEST_BAND_CELLS / (float)bands->segment_samples, growth) >
            TOP_BAND_CYCLES_PER_SAMPLE)
            too_much = growth;
        else
            too_little = growth;
    }
}

float qapla_band_low(const qapla_bands *bands, unsigned band) {
    return (bands->centres[band] + (band ? bands->centres[band - 1] : 0)) / 2;
}

float qapla_band_high(const qapla_bands *bands, unsigned band) {
    return (bands->centres[band] + bands->centres[band + 1]) / 2;
}

float qapla_band_width(const qapla_bands *bands, unsigned band) {
    return qapla_band_high(bands, band) - qapla_band_low(bands, band);
}

unsigned qapla_band_at(const qapla_bands *bands, float cycles_per_sample) {
    unsigned band = 0;
    while (band + 1 < QAPLA_BANDS && qapla_band_high(bands, band) < cycles_per_sample)
        band++;
    return band;
}

void qapla_periodogram_measure(qapla_periodogram *periodogram, qapla_fft *fft, const qapla_bands *bands,
                               const float *samples_g, size_t sample_count) {
    const size_t segment = at_most(sample_count, bands->segment_samples);
    const size_t spare = sample_count - segment;
    const size_t hops = (2 * spare + segment / 2) / segment; /* of about half a segment */
    const size_t hop = hops ? spare / hops : 0;
    float *powers = memset(periodogram->powers, 0, sizeof periodogram->powers);
    periodogram->points = (uint32_t)qapla_fft_points(bands->segment_samples);
    for (size_t i = 0; i <= hops; i += 2) {
        memcpy(fft->first, samples_g + i * hop, segment * sizeof(float));
        if (i < hops)
            memcpy(fft->second, samples_g + (i + 1) * hop, segment * sizeof(float));
        qapla_fft_add_powers(fft, segment, periodogram->points, 1 / (float)(hops + 1), powers,
                             i < hops ? powers : NULL);
    }
}

/* Past the Nyquist frequency nothing was measured, so the mirror image stands in. */
static float mirrored_power(const qapla_periodogram *periodogram, size_t bin) {
    bin &= periodogram->points - 1;
    return periodogram->powers[at_most(bin, periodogram->points - bin)];
}

void qapla_spectrum_gather(const qapla_periodogram *periodogram, const qapla_bands *bands, float speed,
                           qapla_spectrum *spectrum) {
    const float bins_per_cycle = (float)periodogram->points * speed;
    size_t bin = 1;
    float power = 0;
    for (; (float)bin < bands->centres[0] * bins_per_cycle; bin++)
        power += periodogram->powers[bin];
    for (unsigned band = 0; band < QAPLA_BANDS; band++) {
        const float centre = bands->centres[band] * bins_per_cycle, next = bands->centres[band + 1] * bins_per_cycle;
        float between = 0, moment = 0;
        for (; (float)bin < next; bin++) {
            between += mirrored_power(periodogram, bin);
            moment += mirrored_power(periodogram, bin) * ((float)bin - centre);
        }
        const float share_of_next = fminf(moment / (next - centre), between);
        spectrum->db[band] = qapla_db_from_power(power + (between - share_of_next));
        power = share_of_next;
    }
}

void qapla_spectrum_floor(const qapla_periodogram *periodogram, const qapla_bands *bands, qapla_spectrum *floor) {
    for (unsigned band = 0; band < QAPLA_BANDS; band++) {
        const float bins = qapla_band_width(bands, band) * (float)periodogram->points;
        const float span = fmaxf(bins, FLOOR_CELLS / 2); /* or one tone would fill most of a narrow band */
        const size_t first = 1 + (size_t)fmaxf(bands->centres[band] * (float)periodogram->points - span / 2, 0);
        float sum_db = 0;
        for (size_t bin = first; bin < first + (size_t)span; bin++)
            sum_db += qapla_db_from_power(bins * mirrored_power(periodogram, bin));
        floor->db[band] = sum_db / floorf(span);
    }
}
