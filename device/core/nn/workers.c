#include "nn/workers_internal.h"

/* Waking the other core and waiting for it is reckoned at a few thousand cycles. */
enum { WORTH_SPLITTING_MULTIPLY_ADDS = 16384, WORTH_SPLITTING_VALUES = 2048 };

typedef struct {
    const qapla_workers *workers;
    const qapla_work *work;
} shared_work;

static void run_part(void *context, unsigned part) {
    const shared_work *shared = context;
    const qapla_work *work = shared->work;
    work->run(work->job, work->items * part / QAPLA_COMPUTE_PARTS, work->items * (part + 1) / QAPLA_COMPUTE_PARTS,
              shared->workers->scratch[part]);
}

static void share(const qapla_workers *workers, const qapla_work *work, bool is_worth_splitting) {
    const qapla_compute *compute = &workers->compute;
    if (compute->split && work->items > 1 && is_worth_splitting)
        compute->split(compute->context, run_part, &(shared_work){workers, work});
    else
        work->run(work->job, 0, work->items, workers->scratch[0]);
}

void qapla_workers_run_rows(const qapla_workers *workers, void (*run)(const void *, size_t, size_t, float *),
                            const void *job, size_t rows, size_t width) {
    share(workers, &(qapla_work){run, job, rows, 0}, rows * width >= WORTH_SPLITTING_VALUES);
}

void qapla_workers_run(qapla_workers *workers, qapla_work work) {
    share(workers, &work, work.multiply_adds >= WORTH_SPLITTING_MULTIPLY_ADDS);
    workers->multiply_adds += work.multiply_adds;
    qapla_workers_breathe(workers);
}

void qapla_workers_breathe(const qapla_workers *workers) {
    if (workers->compute.breathe)
        workers->compute.breathe(workers->compute.context);
}
