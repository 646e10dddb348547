#include "sense/vibration/measure/statistics_internal.h"

#define NATURAL_LOG_PER_DB 0.230258509f
/* A nano-g: far below any sensor's noise, and it keeps logarithms finite. */
#define LEAST_POWER 1e-18f

float qapla_power_from_db(float db) {
    return expf(db * NATURAL_LOG_PER_DB);
}

float qapla_db_from_power(float power) {
    return logf(power + LEAST_POWER) * (1 / NATURAL_LOG_PER_DB);
}

/* Summing round the first value keeps gravity from swamping a faint signal. */
QAPLA_WIDE float qapla_mean(const float *values, size_t count) {
    float sums[QAPLA_SUM_LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + QAPLA_SUM_LANES <= count; i += QAPLA_SUM_LANES)
        for (unsigned lane = 0; lane < QAPLA_SUM_LANES; lane++)
            sums[lane] += values[i + lane] - values[0];
    for (; i < count; i++)
        sum += values[i] - values[0];
    for (unsigned lane = 0; lane < QAPLA_SUM_LANES; lane++)
        sum += sums[lane];
    return values[0] + sum / (float)count;
}

float qapla_rms_about(const float *values, unsigned count, float centre) {
    float squares = 0;
    for (unsigned i = 0; i < count; i++)
        squares += (values[i] - centre) * (values[i] - centre);
    return sqrtf(squares / (float)count);
}

float qapla_limit(float value, float bound) {
    return clamp(value, -bound, bound);
}

float qapla_median(const float *values, unsigned count) {
    return ranked(values, count, count / 2);
}
