/* Shares a piece of work between the cores that the platform lends. */
#ifndef QAPLA_NN_WORKERS_INTERNAL_H
#define QAPLA_NN_WORKERS_INTERNAL_H

#include <stdint.h>

#include "nn/compute.h"
#include "nn/kernels/integer.h"
#include "nn/kernels/product.h"

typedef struct {
    qapla_compute compute;
    qapla_product_kernel product;
    qapla_integer_kernels integer;
    float *scratch[QAPLA_COMPUTE_PARTS];
    uint64_t multiply_adds;
} qapla_workers;

/* Items must not depend on each other or on who does them: that is why one core and two agree to the bit. */
typedef struct {
    void (*run)(const void *job, size_t begin, size_t end, float *scratch);
    const void *job;
    size_t items;
    uint64_t multiply_adds;
} qapla_work;

void qapla_workers_run(qapla_workers *workers, qapla_work work);
/* For rows of scalar work between the products, which is not counted as multiply-adds. */
void qapla_workers_run_rows(const qapla_workers *workers,
                            void (*run)(const void *job, size_t begin, size_t end, float *scratch), const void *job,
                            size_t rows, size_t width);
void qapla_workers_breathe(const qapla_workers *workers);

static inline size_t qapla_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t qapla_larger(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif
