/* The forecast: attention over the remembered hours, and a transformer that is trained on them with one token a day. */
#ifndef QAPLA_SENSE_SOIL_FORECASTER_INTERNAL_H
#define QAPLA_SENSE_SOIL_FORECASTER_INTERNAL_H

#include "nn/model.h"
#include "nn/random.h"
#include "sense/soil/memory_internal.h"
#include "sense/soil/soil.h"

enum { CONTEXT_DAYS = 4, STEP_SEQUENCES = 4, AVERAGED_SCORES = 50 }; /* fitted */
static const float WIDEST_BAND = 0.9f;                               /* of the range, a day ahead */

/* Changes of moisture from now, at each horizon. */
typedef struct {
    qapla_soil_band change[HORIZONS];
} soil_forecast;

typedef struct {
    qapla_random random;
    uint32_t steps, rollbacks;
    bool rolled_back; /* at the latest step */
} forecaster_progress;

typedef struct {
    float log_weights[FEATURES], mean_squares[FEATURES]; /* of each feature in the distance, and of their gradients */
} soil_likeness;

typedef struct {
    qapla_model *model;
    qapla_span averaged; /* the weights' running mean: it makes the forecasts, and is what training rolls back to */
    forecaster_progress progress;
    soil_likeness likeness;

    /* The step in hand. */
    soil_memory memory;
    float attention[CASES], inputs[STEP_SEQUENCES][CONTEXT_DAYS][FEATURES];
    uint8_t visible[CASES];
    uint32_t drawn[STEP_SEQUENCES];
} soil_forecaster;

size_t qapla_forecaster_memory_bytes(void);
void qapla_forecaster_init(soil_forecaster *forecaster, void *memory, const qapla_compute *compute);
void qapla_forecaster_reset(soil_forecaster *forecaster, uint32_t seed);

/* These two need the memory to have been recalled. No step is taken if it holds no drying to learn from. */
void qapla_forecaster_train(soil_forecaster *forecaster, uint32_t lived_h);
soil_forecast qapla_forecaster_predict(soil_forecaster *forecaster, qapla_soil_variant variant);

#endif
