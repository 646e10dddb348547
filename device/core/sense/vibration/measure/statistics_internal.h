/* Small tools for levels and for wild values. */
#ifndef QAPLA_SENSE_VIBRATION_STATISTICS_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_STATISTICS_INTERNAL_H

#include "sense/statistics_internal.h"
#include "sense/wide_internal.h"

/* A long sum is kept in so many parts, so that no step waits for the one before it. */
enum { QAPLA_SUM_LANES = 8 };

float qapla_power_from_db(float db);
float qapla_db_from_power(float power);

/* The value, brought within `bound` of zero. */
float qapla_limit(float value, float bound);

/* These need at least one value. */
float qapla_mean(const float *values, size_t count);
float qapla_rms_about(const float *values, unsigned count, float centre);
float qapla_median(const float *values, unsigned count);

#endif
