/* A running mean of a model's weights. It predicts more steadily than they do, and is where training that diverges
 * goes back to. `mean` holds qapla_model_weight_bytes, and the model's weights must be floats. */
#ifndef QAPLA_NN_AVERAGE_H
#define QAPLA_NN_AVERAGE_H

#include "nn/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Resets the model, and starts the mean at its random weights. */
void qapla_average_reset(float *mean, qapla_model *model, uint32_t seed);
/* Moves the mean by `share` towards the weights. False, with the mean untouched, if one is further than 1 from it. */
bool qapla_average_follow(float *mean, qapla_model *model, float share);
/* Gives the model the mean as its weights, and a fresh optimiser. */
void qapla_average_restore(const float *mean, qapla_model *model);

#ifdef __cplusplus
}
#endif

#endif
