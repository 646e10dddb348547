/* A complex Fourier transform that serves two real signals at once. */
#ifndef QAPLA_SENSE_VIBRATION_FFT_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_FFT_INTERNAL_H

#include <stddef.h>
#include <stdint.h>

#define QAPLA_PI 3.14159265f
#define QAPLA_HANN_BANDWIDTH 1.5f /* of noise, in bins before padding */

enum { QAPLA_FFT_MAX_POINTS = 8192 };

typedef struct {
    float first[QAPLA_FFT_MAX_POINTS], second[QAPLA_FFT_MAX_POINTS]; /* the real and the imaginary part */
    /* A quarter turn, in the order in which the blocks need it. */
    float twiddle_real[QAPLA_FFT_MAX_POINTS / 4], twiddle_imaginary[QAPLA_FFT_MAX_POINTS / 4];
    uint16_t reversed[QAPLA_FFT_MAX_POINTS]; /* each index with its bits in the opposite order */
} qapla_fft;

void qapla_fft_init(qapla_fft *fft);

/* The least power of two that holds so many samples, or the most that a transform takes. */
size_t qapla_fft_points(size_t samples);

/* Takes so many samples from `first` and `second`, removes their means, applies a Hann window and pads them to
 * `points`. Adds `weight` times the power of each in bins 0 to points / 2. The two sums may be one array, and the
 * second NULL. */
void qapla_fft_add_powers(qapla_fft *fft, size_t samples, size_t points, float weight, float *first_powers,
                          float *second_powers);

#endif
