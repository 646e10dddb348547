#include "sense/vibration/measure/fft_internal.h"

#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { QUARTER_TURN = QAPLA_FFT_MAX_POINTS / 4 };

void qapla_fft_init(qapla_fft *fft) {
    for (unsigned i = 0; i <= QUARTER_TURN; i++)
        fft->sines[i] = sinf(QAPLA_PI / 2 * (float)i / QUARTER_TURN);
}

size_t qapla_fft_points(size_t samples) {
    size_t points = 2;
    while (points < samples && points < QAPLA_FFT_MAX_POINTS)
        points *= 2;
    return points;
}

/* The window's squares add up to 1. Its cosine comes from turning a vector, which is far cheaper than cosf. */
static void apply_window(float *signal, size_t samples, size_t points) {
    const float mean = qapla_mean(signal, samples);
    const float step = 2 * QAPLA_PI / (float)samples, step_cosine = cosf(step), step_sine = sinf(step);
    const float scale = sqrtf(2 / (3 * (float)samples));
    float cosine = cosf(step / 2), sine = sinf(step / 2);
    for (size_t i = 0; i < samples; i++) {
        signal[i] = (signal[i] - mean) * scale * (1 - cosine);
        const float turned = cosine * step_cosine - sine * step_sine;
        sine = sine * step_cosine + cosine * step_sine;
        cosine = turned;
    }
    memset(signal + samples, 0, (points - samples) * sizeof(float));
}

static void swap(float *values, size_t a, size_t b) {
    const float kept = values[a];
    values[a] = values[b];
    values[b] = kept;
}

static void reverse_bits(qapla_fft *fft, size_t points) {
    for (size_t i = 0, reversed = 0; i < points; i++) {
        if (i < reversed) {
            swap(fft->first, i, reversed);
            swap(fft->second, i, reversed);
        }
        size_t bit = points / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
    }
}

static void transform(qapla_fft *fft, size_t points) {
    float *real = fft->first, *imaginary = fft->second;
    reverse_bits(fft, points);
    for (size_t half = 1; half < points; half *= 2) {
        const size_t stride = 2 * QUARTER_TURN / half;
        for (size_t k = 0; k < half; k++) {
            const size_t angle = k * stride;
            const float cosine =
                angle <= QUARTER_TURN ? fft->sines[QUARTER_TURN - angle] : -fft->sines[angle - QUARTER_TURN];
            const float sine = -fft->sines[angle <= QUARTER_TURN ? angle : 2 * QUARTER_TURN - angle];
            for (size_t even = k; even < points; even += 2 * half) {
                const size_t odd = even + half;
                const float turned_real = real[odd] * cosine - imaginary[odd] * sine;
                const float turned_imaginary = real[odd] * sine + imaginary[odd] * cosine;
                const float even_real = real[even], even_imaginary = imaginary[even];
                real[odd] = even_real - turned_real;
                imaginary[odd] = even_imaginary - turned_imaginary;
                real[even] = even_real + turned_real;
                imaginary[even] = even_imaginary + turned_imaginary;
            }
        }
    }
}

void qapla_fft_add_powers(qapla_fft *fft, size_t samples, size_t points, float weight, float *first_powers,
                          float *second_powers) {
    apply_window(fft->first, samples, points);
    apply_window(fft->second, second_powers ? samples : 1, points);
    transform(fft, points);
    const float scale = weight / (2 * (float)points);
    for (size_t bin = 1; bin <= points / 2; bin++) {
        const float real = fft->first[bin], imaginary = fft->second[bin];
        const float mirror_real = fft->first[points - bin], mirror_imaginary = fft->second[points - bin];
        const float even_real = real + mirror_real, odd_imaginary = imaginary - mirror_imaginary;
        const float odd_real = real - mirror_real, even_imaginary = imaginary + mirror_imaginary;
        first_powers[bin] += scale * (even_real * even_real + odd_imaginary * odd_imaginary);
        if (second_powers)
            second_powers[bin] += scale * (odd_real * odd_real + even_imaginary * even_imaginary);
    }
}
