#include "sense/vibration/recall/knowledge_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>

enum { EVICTION_CHOICES = 4, SLIDE_STEPS = 8 };

void qapla_knowledge_init(qapla_knowledge *knowledge, void *model_memory, const qapla_vibration_config *config) {
    knowledge->ablation = config->ablation;
    knowledge->seed = config->seed;
    qapla_random_seed(&knowledge->random, config->seed);
    qapla_transformer_init(&knowledge->transformer, model_memory, config);
}

void qapla_knowledge_forget(qapla_knowledge *knowledge) {
    knowledge->baseline.count = knowledge->recent.count = knowledge->practice.count = knowledge->own_lines.count = 0;
    knowledge->commissioned_readings = knowledge->catch_up_readings = 0;
    knowledge->errors = (qapla_errors){0};
    knowledge->is_unsaved = true;
    qapla_transformer_reset(&knowledge->transformer, knowledge->seed);
}

/* A full store gives up a reading like the new one, so a duty that is seldom used is still practised. */
static uint32_t place_for(qapla_practice *practice, const qapla_reading *reading, qapla_random *random) {
    if (practice->count < QAPLA_RECENT_READINGS)
        return practice->count++;
    uint32_t place = 0;
    float least = INFINITY;
    for (unsigned choice = 0; choice < EVICTION_CHOICES; choice++) {
        const uint32_t index = qapla_random_below(random, practice->count);
        qapla_reading stored;
        qapla_reading_unpack(&practice->readings[index], &stored);
        const float distance = qapla_spectrum_distance_db2(&reading->spectrum, &stored.spectrum);
        place = distance < least ? index : place;
        least = fminf(least, distance);
    }
    return place;
}

void qapla_knowledge_remember(qapla_knowledge *knowledge, const qapla_reading *reading) {
    qapla_practice *practice = &knowledge->practice;
    qapla_memory_age(&knowledge->recent);
    qapla_memory_add(&knowledge->recent, reading);
    qapla_reading_pack(reading, &practice->readings[place_for(practice, reading, &knowledge->random)]);
}

static bool trains(const qapla_knowledge *knowledge) {
    return knowledge->ablation != QAPLA_VIBRATION_UNTRAINED && knowledge->ablation != QAPLA_VIBRATION_EQUAL_WEIGHTS &&
           knowledge->recent.count > 1;
}

static void train(qapla_knowledge *knowledge, uint32_t steps) {
    knowledge->is_unsaved = true;
    for (uint32_t step = 0; step < steps && trains(knowledge); step++)
        qapla_transformer_train(&knowledge->transformer, &knowledge->recent, &knowledge->practice, &knowledge->random);
}

void qapla_knowledge_prepare(qapla_knowledge *knowledge) {
    if (trains(knowledge) && knowledge->transformer.state.steps < LEAST_STEPS)
        train(knowledge, LEAST_STEPS - knowledge->transformer.state.steps);
}

bool qapla_knowledge_mend(qapla_knowledge *knowledge) {
    qapla_transformer *transformer = &knowledge->transformer;
    if (!qapla_transformer_has_diverged(transformer, &knowledge->recent, &knowledge->practice))
        return false;
    const uint32_t rollbacks = transformer->state.rollbacks;
    qapla_transformer_reset(transformer, knowledge->seed);
    transformer->state.rollbacks = rollbacks + 1;
    qapla_knowledge_prepare(knowledge);
    return true;
}

static void note_errors(qapla_knowledge *knowledge, const qapla_packed_reading *readings, uint32_t count) {
    qapla_errors *errors = &knowledge->errors;
    qapla_spectrum mean;
    qapla_memory_mean(&knowledge->recent, &mean);
    for (uint32_t index = 0; index < count; index++) {
        qapla_reading reading;
        qapla_recollection recalled;
        qapla_reading_unpack(&readings[index], &reading);
        qapla_transformer_recall(&knowledge->transformer, &knowledge->recent, &reading, &recalled);
        const float model_db2 = qapla_spectrum_distance_db2(&reading.spectrum, &recalled.expected.spectrum);
        if (isnan(model_db2))
            return;
        const float share = fmaxf(1 / (float)++errors->readings, SLOW_SMOOTHING);
        errors->model_db2 += share * (model_db2 - errors->model_db2);
        errors->naive_db2 += share * (qapla_spectrum_distance_db2(&reading.spectrum, &mean) - errors->naive_db2);
    }
}

/* Learns the oldest of the queue, and takes them off it. */
static void learn_batch(qapla_knowledge *knowledge, qapla_queue *queue, uint32_t count, bool is_baseline,
                        uint32_t steps, qapla_effort effort) {
    if (knowledge->recent.count) {
        if (knowledge->transformer.state.steps >= LEAST_STEPS)
            qapla_knowledge_mend(knowledge);
        note_errors(knowledge, queue->readings, count);
    }
    for (uint32_t index = 0; index < count; index++) {
        qapla_reading reading;
        qapla_reading_unpack(&queue->readings[index], &reading);
        qapla_memory_complete(&knowledge->baseline, &reading);
        qapla_memory_complete(&knowledge->recent, &reading);
        if (is_baseline)
            qapla_memory_add(&knowledge->baseline, &reading);
        qapla_knowledge_remember(knowledge, &reading);
    }
    queue->count -= count;
    for (uint32_t index = 0; index < queue->count; index++)
        queue->readings[index] = queue->readings[count + index];
    train(knowledge, effort == QAPLA_EFFORT_FULL ? steps : effort == QAPLA_EFFORT_REDUCED ? steps / 4 : 0);
}

static void learn_as_baseline(qapla_knowledge *knowledge, qapla_queue *queue, qapla_effort effort) {
    const uint32_t steps_a_reading = knowledge->commissioned_readings < LEAST_STEPS / 2 ? 2 : 1;
    knowledge->commissioned_readings += queue->count;
    learn_batch(knowledge, queue, queue->count, true, steps_a_reading * queue->count, effort);
}

void qapla_knowledge_commission(qapla_knowledge *knowledge, qapla_queue *queue, const qapla_reading *reading,
                                qapla_effort effort) {
    qapla_reading_pack(reading, &queue->readings[queue->count++]);
    if (queue->count >= COMMISSIONING_BATCH || !knowledge->baseline.count)
        learn_as_baseline(knowledge, queue, effort);
}

/* A short commissioning after "this is normal" may have added a duty, which the transformer must learn to choose. */
void qapla_knowledge_finish_commissioning(qapla_knowledge *knowledge, qapla_queue *queue, qapla_effort effort) {
    learn_as_baseline(knowledge, queue, effort);
    if (2 * knowledge->commissioned_readings < LEAST_STEPS)
        train(knowledge, LEAST_STEPS - 2 * knowledge->commissioned_readings);
}

void qapla_knowledge_admit(qapla_knowledge *knowledge, qapla_queue *queue, const qapla_reading *reading,
                           qapla_effort effort) {
    if (knowledge->ablation == QAPLA_VIBRATION_FROZEN_AFTER_COMMISSIONING)
        return;
    qapla_reading_pack(reading, &queue->readings[queue->count++]);
    if (queue->count < QAPLA_QUEUE_READINGS)
        return;
    const uint32_t released = QAPLA_QUEUE_READINGS - (uint32_t)ALARM_EVIDENCE - 1;
    knowledge->catch_up_readings -= released < knowledge->catch_up_readings ? released : knowledge->catch_up_readings;
    learn_batch(knowledge, queue, released, false, released / 2, effort);
}

float qapla_knowledge_align(const qapla_knowledge *knowledge, const qapla_periodogram *periodogram,
                            const qapla_bands *bands, qapla_reading *reading) {
    float least = DOUBLE_DB * DOUBLE_DB / 2, best = 1; /* a poorer fit says nothing of the speed */
    for (int step = -SLIDE_STEPS; step <= SLIDE_STEPS; step++) {
        const float speed = 1 + SAME_SPEED_SHARE / 2 * (float)step;
        qapla_spectrum slid;
        qapla_spectrum_gather(periodogram, bands, speed, &slid);
        const float cost = qapla_memory_distance_db2(&knowledge->baseline, &slid) + SLIDE_COST_DB2 * fabsf((float)step);
        if (cost < least) {
            least = cost;
            best = speed;
            reading->spectrum = slid;
        }
    }
    for (unsigned level = 0; level < QAPLA_FIRST_ORDER_LEVEL; level++)
        reading->levels_db[level] -= BAND_SPEED_EXPONENT * 2 * qapla_db_from_power(best);
    return best;
}
