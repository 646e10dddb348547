#include "sense/vibration/measure/narrowband_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { OUTPUTS_AT_ONCE = 4, TAPS_PER_OUTPUT = 8, MOST_DECIMATION = 64, LONGEST_SEGMENT = QAPLA_FFT_MAX_POINTS * 3 / 4 };

typedef struct {
    size_t factor, tap_count;
    float taps[TAPS_PER_OUTPUT * MOST_DECIMATION];
} decimator;

/* A sinc under a Hann window, which cuts off at half the new rate. */
static void design_decimator(decimator *filter, const qapla_vibration_burst *burst) {
    const float most = fminf(MOST_DECIMATION, (float)(burst->sample_count / QAPLA_VIBRATION_MIN_SAMPLES));
    filter->factor = (size_t)fmaxf(1, fminf(burst->rate_hz / DECIMATED_RATE_HZ, most));
    filter->tap_count = filter->factor > 1 ? TAPS_PER_OUTPUT * filter->factor : 1;
    float sum = 0;
    for (size_t i = 0; i < filter->tap_count; i++) {
        const float angle = QAPLA_PI * ((float)i - (float)(filter->tap_count - 1) / 2) / (float)filter->factor;
        sum += filter->taps[i] = angle == 0 ? 1 : sinf(angle) / angle * (1 + cosf(2 * angle / TAPS_PER_OUTPUT));
    }
    for (size_t i = 0; i < filter->tap_count; i++)
        filter->taps[i] /= sum;
}

/* Several outputs share each load of a tap, and their sums do not wait for each other. The last group may overlap. */
static void decimate(const decimator *filter, const float *samples, size_t count, float *decimated) {
    for (size_t next = 0; next < count; next += OUTPUTS_AT_ONCE) {
        const size_t first = at_most(next, count - OUTPUTS_AT_ONCE);
        float sums[OUTPUTS_AT_ONCE] = {0};
        const float *sample = samples + first * filter->factor;
        for (size_t tap = 0; tap < filter->tap_count; tap++, sample++)
            for (size_t output = 0; output < OUTPUTS_AT_ONCE; output++)
                sums[output] += filter->taps[tap] * sample[output * filter->factor];
        for (size_t output = 0; output < OUTPUTS_AT_ONCE; output++)
            decimated[first + output] = sums[output];
    }
}

typedef struct {
    float gain, middle, feedback[2], state[2];
} biquad;

/* One half of a fourth-order Butterworth filter. */
static biquad butterworth(float cycles_per_sample, unsigned half, bool passes_high) {
    const float damping = 2 * (half ? sinf(QAPLA_PI / 8) : cosf(QAPLA_PI / 8));
    const float k = tanf(QAPLA_PI * cycles_per_sample), scale = 1 / (1 + damping * k + k * k);
    return (biquad){.gain = passes_high ? scale : scale * k * k,
                    .middle = passes_high ? -2 : 2,
                    .feedback = {2 * (k * k - 1) * scale, (1 - damping * k + k * k) * scale}};
}

static inline float filtered(biquad *filter, float sample) {
    const float input = filter->gain * sample, output = input + filter->state[0];
    filter->state[0] = filter->state[1] + filter->middle * input - filter->feedback[0] * output;
    filter->state[1] = input - filter->feedback[1] * output;
    return output;
}

/* Rectifies what lies in the band, and averages it under overlapping triangles. Adds to the band's mean and power. */
static void demodulate(qapla_envelope *band, float weight, const float *samples, float rate_hz, size_t factor,
                       size_t count, float *rectified) {
    const bool has_top = band->high_hz < rate_hz / 2;
    const float low = band->low_hz / rate_hz, high = (has_top ? band->high_hz : band->low_hz) / rate_hz;
    biquad first = butterworth(low, 0, true), second = butterworth(low, 1, true);
    biquad third = butterworth(high, 0, false), fourth = butterworth(high, 1, false);
    const float offset = samples[0], share = 1 / (float)factor;
    float rising = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        float sum = 0, falling = 0;
        for (size_t step = 0; step < factor; step++) {
            float passed = filtered(&second, filtered(&first, *samples++ - offset));
            if (has_top)
                passed = filtered(&fourth, filtered(&third, passed));
            squares += passed * passed;
            sum += fabsf(passed);
            falling += sum;
        }
        rectified[i] = (rising + falling * share) * share;
        rising = sum - falling * share;
    }
    band->power += weight * squares * share / (float)count;
    band->mean_g += weight * qapla_mean(rectified, count);
}

unsigned qapla_envelope_band(float rate_hz, unsigned band, float *low_hz, float *high_hz) {
    static const float LOWS_HZ[QAPLA_ENVELOPES] = ENVELOPE_LOWS_HZ;
    unsigned count = 1;
    while (count < QAPLA_ENVELOPES && 3 * LOWS_HZ[count] <= rate_hz)
        count++;
    *low_hz = fminf(LOWS_HZ[band], rate_hz / 3);
    *high_hz = band + 1 < count ? LOWS_HZ[band + 1] : rate_hz / 2;
    return count;
}

void qapla_narrowband_measure(qapla_narrowband *narrowband, qapla_fft *fft, const qapla_vibration_burst *burst) {
    decimator filter;
    design_decimator(&filter, burst);
    const size_t count = (burst->sample_count - filter.tap_count) / filter.factor + 1;
    const size_t segment = count < LONGEST_SEGMENT ? count : LONGEST_SEGMENT, points = qapla_fft_points(2 * segment);
    const size_t hops = (2 * (count - segment) + segment / 2) / segment;
    const float rate_hz = burst->rate_hz / (float)filter.factor, weight = 1 / (float)(hops + 1);

    memset(narrowband, 0, sizeof *narrowband);
    narrowband->bin_hz = rate_hz / (float)points;
    narrowband->resolution_hz = rate_hz / (float)segment;
    narrowband->bins = 1 + (unsigned)fminf(VELOCITY_HIGH_HZ / narrowband->bin_hz, (float)(points / 2));
    const float *const *others = burst->other_axes_g;
    narrowband->axis_count = !others[0] ? 1 : !others[1] ? 2 : 3;

    const float *const axes[] = {burst->samples_g, others[0], others[1]};
    for (unsigned band = 0; band < QAPLA_ENVELOPES; band++)
        narrowband->envelope_count = qapla_envelope_band(burst->rate_hz, band, &narrowband->envelopes[band].low_hz,
                                                         &narrowband->envelopes[band].high_hz);
    const unsigned signals = narrowband->axis_count + narrowband->envelope_count;

    for (size_t hop = 0; hop <= hops; hop++) {
        const size_t start = hop ? (count - segment) / hops * hop * filter.factor : 0;
        float *powers[2] = {NULL, NULL}; /* a transform takes two signals at once */
        for (unsigned signal = 0; signal < signals; signal++) {
            float *slow = signal % 2 ? fft->second : fft->first;
            if (signal < narrowband->envelope_count) {
                qapla_envelope *band = &narrowband->envelopes[signal];
                demodulate(band, weight, burst->samples_g + start, burst->rate_hz, filter.factor, segment, slow);
                powers[signal % 2] = band->powers;
            } else {
                decimate(&filter, axes[signal - narrowband->envelope_count] + start, segment, slow);
                powers[signal % 2] = narrowband->axes[signal - narrowband->envelope_count];
            }
            if (signal % 2 || signal + 1 == signals)
                qapla_fft_add_powers(fft, segment, points, weight, powers[0], signal % 2 ? powers[1] : NULL);
        }
    }
}

float qapla_narrowband_velocity_mm_s(const qapla_narrowband *narrowband, float low_hz, float high_hz) {
    const float last = (float)(narrowband->bins - 1);
    const unsigned low = (unsigned)fminf(fmaxf(1, ceilf(low_hz / narrowband->bin_hz)), last + 1);
    const unsigned high = (unsigned)fminf(high_hz / narrowband->bin_hz, last);
    float worst = 0;
    for (unsigned axis = 0; axis < narrowband->axis_count; axis++) {
        float sum = 0;
        for (unsigned bin = low; bin <= high; bin++)
            sum += narrowband->axes[axis][bin] / (float)(bin * bin);
        worst = fmaxf(worst, sum);
    }
    return sqrtf(worst) * MM_S2_PER_G / (2 * QAPLA_PI * narrowband->bin_hz);
}
