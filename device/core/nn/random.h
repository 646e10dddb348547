/* A small seeded generator (PCG32). It holds no pointer, so it can sit in a checkpoint. Not for keys. */
#ifndef QAPLA_NN_RANDOM_H
#define QAPLA_NN_RANDOM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint64_t state;
} qapla_random;

void qapla_random_seed(qapla_random *random, uint32_t seed);
uint32_t qapla_random_next(qapla_random *random);
/* In [0, bound). */
uint32_t qapla_random_below(qapla_random *random, uint32_t bound);
/* In [0, 1). */
float qapla_random_uniform(qapla_random *random);
/* Mean 0, variance 1. */
float qapla_random_normal(qapla_random *random);

/* MurmurHash3's finaliser: every bit of the result depends on every bit given. */
static inline uint32_t qapla_scramble(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return bits ^ bits >> 16;
}

#ifdef __cplusplus
}
#endif

#endif
