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
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] - values[0];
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

float qapla_median(float *values, unsigned count) {
    for (unsigned sorted = 1; sorted < count; sorted++) {
        const float value = values[sorted];
        unsigned place = sorted;
        for (; place && value < values[place - 1]; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
    return values[count / 2];
}
