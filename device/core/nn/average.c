#include "nn/average.h"

#include <math.h>
#include <string.h>

void qapla_average_reset(float *mean, qapla_model *model, uint32_t seed) {
    qapla_model_reset(model, seed);
    qapla_span weights = qapla_model_weights(model);
    memcpy(mean, weights.bytes, weights.size);
}

bool qapla_average_follow(float *mean, qapla_model *model, float share) {
    const float *weights = qapla_model_weights(model).bytes;
    size_t count = qapla_model_weights(model).size / sizeof(float), strays = 0;
    for (size_t i = 0; i < count; i++) {
        strays += isnan(weights[i] - mean[i]) | (fabsf(weights[i] - mean[i]) > 1);
    }
    for (size_t i = 0; strays == 0 && i < count; i++) {
        mean[i] += (weights[i] - mean[i]) * share;
    }
    return strays == 0;
}

void qapla_average_restore(const float *mean, qapla_model *model) {
    qapla_model_reset(model, 0);
    qapla_span weights = qapla_model_weights(model);
    memcpy(weights.bytes, mean, weights.size);
}
