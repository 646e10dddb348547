#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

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
float qapla_mean(const float *values, size_t count) {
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
    return value < -bound ? -bound : value > bound ? bound : value;
}

/* Each value that is ranked narrows the range in which the median can lie, so few need to be. */
float qapla_median(const float *values, unsigned count) {
    float at_least = -INFINITY, under = INFINITY;
    for (unsigned i = 0; i < count; i++) {
        if (values[i] <= at_least || values[i] >= under)
            continue;
        unsigned lower = 0;
        for (unsigned other = 0; other < count; other++)
            lower += values[other] < values[i];
        at_least = lower <= count / 2 ? values[i] : at_least;
        under = lower <= count / 2 ? under : values[i];
    }
    return at_least;
}
