/* A PC gets a second copy of a function that is marked QAPLA_WIDE, in AVX2, and the loader picks one. Neither copy
 * fuses or reorders arithmetic, so they agree to the bit. */
#ifndef QAPLA_SENSE_WIDE_INTERNAL_H
#define QAPLA_SENSE_WIDE_INTERNAL_H

#include <string.h> /* which says whose C library this is */

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define QAPLA_WIDE __attribute__((flatten, target_clones("avx2", "default")))
#define QAPLA_AS_ONE_VECTOR _Pragma("GCC unroll 1") /* GCC would unroll a short loop first, and then find no vector */
#else
#define QAPLA_WIDE
#define QAPLA_AS_ONE_VECTOR
#endif

#endif
