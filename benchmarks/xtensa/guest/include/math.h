/* As much of <math.h> as the core uses. */
#ifndef GUEST_MATH_H
#define GUEST_MATH_H

#define NAN __builtin_nanf("")
#define INFINITY __builtin_inff()
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite
#define fabsf __builtin_fabsf

float sqrtf(float x);
float hypotf(float x, float y);
float copysignf(float x, float sign);
float fminf(float a, float b);
float fmaxf(float a, float b);
float truncf(float x);
float floorf(float x);
float ceilf(float x);
float roundf(float x);
float ldexpf(float x, int exponent);
float nextafterf(float x, float toward);
float expf(float x);
float logf(float x);
float log1pf(float x);
float log2f(float x);
float log10f(float x);
float powf(float x, float y);
float sinf(float x);
float cosf(float x);
float tanf(float x);

#endif
