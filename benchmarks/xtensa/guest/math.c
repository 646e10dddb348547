/* Debian has no C library for this processor. These are good to a few units in the last place over the ranges that the
 * core uses. The firmware has newlib's, whose instruction counts differ. */
#include <math.h>
#include <stdint.h>

typedef union {
    float value;
    uint32_t bits;
} float_bits;

/* Each constant is split so that a small whole multiple of its first part is exact. */
#define LN2_HIGH 0.693359375f
#define LN2_LOW -2.12194440e-4f
#define HALF_PI_HIGH 1.5703125f
#define HALF_PI_MIDDLE 4.837512970e-4f
#define HALF_PI_LOW 7.549789954e-8f
#define LOG2_E 1.44269504f

float copysignf(float x, float sign) {
    return (float_bits){.bits = ((float_bits){x}.bits & 0x7fffffffu) | ((float_bits){sign}.bits & 0x80000000u)}.value;
}

float fminf(float a, float b) {
    return a < b || isnan(b) ? a : b;
}

float fmaxf(float a, float b) {
    return a > b || isnan(b) ? a : b;
}

float truncf(float x) {
    return fabsf(x) < 0x1p23f ? (float)(int32_t)x : x;
}

float floorf(float x) {
    float whole = truncf(x);
    return whole > x ? whole - 1.0f : whole;
}

float ceilf(float x) {
    return -floorf(-x);
}

float roundf(float x) {
    float whole = truncf(x);
    return fabsf(x - whole) >= 0.5f ? whole + copysignf(1.0f, x) : whole;
}

float ldexpf(float x, int exponent) {
    for (; exponent > 127; exponent -= 127)
        x *= 0x1p127f;
    for (; exponent < -126; exponent += 126)
        x *= 0x1p-126f;
    return x * (float_bits){.bits = (uint32_t)(exponent + 127) << 23}.value;
}

float expf(float x) {
    if (!(fabsf(x) < 104.0f))
        return x < 0.0f ? 0.0f : x * INFINITY;
    float whole = floorf(x * LOG2_E + 0.5f);
    float r = x - whole * LN2_HIGH - whole * LN2_LOW;
    float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    return ldexpf(1.0f + r * (1.0f + r * (0.5f + r * (1.0f / 6 + r * tail))), (int)whole);
}

/* Splits a positive, finite x into a power of two and a factor near 1, and returns the factor's logarithm. */
static float log_of_factor(float x, float *exponent) {
    int denormal_shift = x < 0x1p-126f ? 24 : 0;
    float_bits factor = {denormal_shift ? x * 0x1p24f : x};
    int32_t power = (int32_t)(factor.bits - 0x3f3504f3u) >> 23; /* the bits of sqrt(1/2) */
    factor.bits -= (uint32_t)power << 23;
    *exponent = (float)(power - denormal_shift);
    float s = (factor.value - 1.0f) / (factor.value + 1.0f), z = s * s;
    return 2.0f * (s + s * z * (1.0f / 3 + z * (1.0f / 5 + z * (1.0f / 7 + z * (1.0f / 9)))));
}

float logf(float x) {
    if (!(x > 0.0f && x < INFINITY))
        return x == 0.0f ? -INFINITY : x < 0.0f ? NAN : x;
    float exponent, rest = log_of_factor(x, &exponent);
    return exponent * LN2_HIGH + (rest + exponent * LN2_LOW);
}

float log2f(float x) {
    if (!(x > 0.0f && x < INFINITY))
        return logf(x);
    float exponent, rest = log_of_factor(x, &exponent);
    return exponent + rest * LOG2_E;
}

float log10f(float x) {
    return 0.434294482f * logf(x);
}

/* For x of 0 or more. */
float powf(float x, float y) {
    return y == 0.0f ? 1.0f : expf(y * logf(x));
}

static float sine_after(float x, int extra_quarter_turns) {
    float turns = floorf(x * 0.636619772f + 0.5f);
    float r = x - turns * HALF_PI_HIGH - turns * HALF_PI_MIDDLE - turns * HALF_PI_LOW, z = r * r;
    int quadrant = (int)turns + extra_quarter_turns;
    float value = quadrant & 1 ? 1.0f - z * (0.5f - z * (1.0f / 24 - z * (1.0f / 720 - z * (1.0f / 40320))))
                               : r - r * z * (1.0f / 6 - z * (1.0f / 120 - z * (1.0f / 5040 - z * (1.0f / 362880))));
    return quadrant & 2 ? -value : value;
}

float sinf(float x) {
    return sine_after(x, 0);
}

float cosf(float x) {
    return sine_after(x, 1);
}

float tanf(float x) {
    return sinf(x) / cosf(x);
}

float hypotf(float x, float y) {
    return sqrtf(x * x + y * y);
}

/* The quotient undoes the rounding of the sum. */
float log1pf(float x) {
    const float sum = 1 + x;
    return sum == 1 ? x : logf(sum) * (x / (sum - 1));
}

/* For a positive x. */
float nextafterf(float x, float toward) {
    return (float_bits){.bits = (float_bits){x}.bits + (uint32_t)(toward > x) - (uint32_t)(toward < x)}.value;
}
