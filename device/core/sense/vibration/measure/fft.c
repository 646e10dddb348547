#include "sense/vibration/measure/fft_internal.h"

#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { QUARTER_TURN = QAPLA_FFT_MAX_POINTS / 4 };

void qapla_fft_init(qapla_fft *fft) {
    fft->reversed[0] = 0;
    for (unsigned i = 1; i < QAPLA_FFT_MAX_POINTS; i++)
        fft->reversed[i] = (uint16_t)(fft->reversed[i / 2] / 2 + i % 2 * QAPLA_FFT_MAX_POINTS / 2);
    fft->twiddle_real[0] = 1;
    fft->twiddle_imaginary[0] = 0;
    for (unsigned angle = 1; angle < QUARTER_TURN; angle++) {
        const float sine = sinf(QAPLA_PI / 2 * (float)angle / QUARTER_TURN);
        fft->twiddle_real[fft->reversed[4 * (QUARTER_TURN - angle)]] = sine;
        fft->twiddle_imaginary[fft->reversed[4 * angle]] = -sine;
    }
}

size_t qapla_fft_points(size_t samples) {
    size_t points = 2;
    while (points < samples && points < QAPLA_FFT_MAX_POINTS)
        points *= 2;
    return points;
}

typedef struct {
    float real, imaginary;
} complex_float;

static inline complex_float times(complex_float a, complex_float b) {
    return (complex_float){a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

/* The window's squares add up to 1. Its cosines come from turning vectors, which is far cheaper than cosf. There are
 * several, so that no turn waits for the one before it. */
static void apply_window(qapla_fft *fft, size_t samples, size_t points) {
    const float first_mean = qapla_mean(fft->first, samples), second_mean = qapla_mean(fft->second, samples);
    const float step = 2 * QAPLA_PI / (float)samples, scale = sqrtf(2 / (3 * (float)samples));
    const complex_float turn = {cosf(QAPLA_SUM_LANES * step), sinf(QAPLA_SUM_LANES * step)};
    float cosines[QAPLA_SUM_LANES], sines[QAPLA_SUM_LANES];
    for (unsigned lane = 0; lane < QAPLA_SUM_LANES; lane++) {
        cosines[lane] = cosf(((float)lane + 0.5f) * step);
        sines[lane] = sinf(((float)lane + 0.5f) * step);
    }
    for (size_t at = 0; at < samples; at += QAPLA_SUM_LANES) {
        QAPLA_AS_ONE_VECTOR
        for (unsigned lane = 0; lane < QAPLA_SUM_LANES; lane++) {
            fft->first[at + lane] = (fft->first[at + lane] - first_mean) * scale * (1 - cosines[lane]);
            fft->second[at + lane] = (fft->second[at + lane] - second_mean) * scale * (1 - cosines[lane]);
            const complex_float turned = times((complex_float){cosines[lane], sines[lane]}, turn);
            cosines[lane] = turned.real;
            sines[lane] = turned.imaginary;
        }
    }
    memset(fft->first + samples, 0, (points - samples) * sizeof(float));
    memset(fft->second + samples, 0, (points - samples) * sizeof(float));
}

static void split_in_two(float *values, size_t half) {
    for (size_t i = 0; i < half; i++) {
        const float low = values[i], high = values[half + i];
        values[i] = low + high;
        values[half + i] = low - high;
    }
}

/* Each quarter of either part is its own argument, so that a compiler knows that none overlaps another. */
typedef float *restrict quarter_block;

static inline void split_in_four(quarter_block real_a, quarter_block real_b, quarter_block real_c, quarter_block real_d,
                                 quarter_block imaginary_a, quarter_block imaginary_b, quarter_block imaginary_c,
                                 quarter_block imaginary_d, size_t count, complex_float turn) {
    const complex_float twice = times(turn, turn), thrice = times(twice, turn);
    QAPLA_AS_ONE_VECTOR
    for (size_t i = 0; i < count; i++) {
        const complex_float a = {real_a[i], imaginary_a[i]};
        const complex_float b = times((complex_float){real_b[i], imaginary_b[i]}, turn);
        const complex_float c = times((complex_float){real_c[i], imaginary_c[i]}, twice);
        const complex_float d = times((complex_float){real_d[i], imaginary_d[i]}, thrice);
        real_a[i] = (a.real + c.real) + (b.real + d.real);
        real_b[i] = (a.real + c.real) - (b.real + d.real);
        real_c[i] = (a.real - c.real) + (b.imaginary - d.imaginary);
        real_d[i] = (a.real - c.real) - (b.imaginary - d.imaginary);
        imaginary_a[i] = (a.imaginary + c.imaginary) + (b.imaginary + d.imaginary);
        imaginary_b[i] = (a.imaginary + c.imaginary) - (b.imaginary + d.imaginary);
        imaginary_c[i] = (a.imaginary - c.imaginary) - (b.real - d.real);
        imaginary_d[i] = (a.imaginary - c.imaginary) + (b.real - d.real);
    }
}

static inline void split_blocks(qapla_fft *fft, size_t points, size_t n) {
    for (size_t block = 0; block < points / (4 * n); block++) {
        float *real = fft->first + 4 * n * block, *imaginary = fft->second + 4 * n * block;
        split_in_four(real, real + n, real + 2 * n, real + 3 * n, imaginary, imaginary + n, imaginary + 2 * n,
                      imaginary + 3 * n, n, (complex_float){fft->twiddle_real[block], fft->twiddle_imaginary[block]});
    }
}

/* Radix 4, in the form that reads each block in order with one twiddle, which suits both a cache and vectors. It leaves
 * each bin at the index that has its bits reversed. */
static void transform(qapla_fft *fft, size_t points) {
    size_t length = points;
    if (points & 0xAAAAAAAAu) { /* not a power of four */
        length /= 2;
        split_in_two(fft->first, length);
        split_in_two(fft->second, length);
    }
    for (size_t n = length / 4; n > 4; n /= 4)
        split_blocks(fft, points, n);
    /* The shortest blocks are named, so that a compiler can unroll them and take several at once. */
    split_blocks(fft, points, 4);
    split_blocks(fft, points, 1);
}

QAPLA_WIDE void qapla_fft_add_powers(qapla_fft *fft, size_t samples, size_t points, float weight, float *first_powers,
                                     float *second_powers) {
    if (!second_powers)
        memset(fft->second, 0, samples * sizeof(float));
    apply_window(fft, samples, points);
    transform(fft, points);
    const float scale = weight / (2 * (float)points);
    const size_t spread = QAPLA_FFT_MAX_POINTS / points;
    for (size_t bin = 1; bin <= points / 2; bin++) {
        const size_t at = fft->reversed[bin * spread], mirror = fft->reversed[(points - bin) * spread];
        const float even_real = fft->first[at] + fft->first[mirror], odd_real = fft->first[at] - fft->first[mirror];
        const float even_imaginary = fft->second[at] + fft->second[mirror];
        const float odd_imaginary = fft->second[at] - fft->second[mirror];
        first_powers[bin] += scale * (even_real * even_real + odd_imaginary * odd_imaginary);
        if (second_powers)
            second_powers[bin] += scale * (odd_real * odd_real + even_imaginary * even_imaginary);
    }
}
