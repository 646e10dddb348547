/* What a node knows of a running machine. The baseline from commissioning never changes, and so shows what is slow.
 * The recent memory follows seasons and new duties, and so shows what is sudden. */
#ifndef QAPLA_SENSE_VIBRATION_RECALL_KNOWLEDGE_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_RECALL_KNOWLEDGE_INTERNAL_H

#include "sense/vibration/recall/own_lines_internal.h"
#include "sense/vibration/recall/transformer_internal.h"

enum { QAPLA_QUEUE_READINGS = 24 };

/* Readings that wait for the next batch of training. */
typedef struct {
    uint32_t count;
    qapla_packed_reading readings[QAPLA_QUEUE_READINGS];
} qapla_queue;

/* Mean squares over the bands, of readings that had not been learned yet. All zeros is none so far. */
typedef struct {
    uint32_t readings;
    float model_db2, naive_db2;
} qapla_errors;

/* Whatever changes this sets `is_unsaved`. */
typedef struct {
    qapla_memory baseline, recent;
    qapla_practice practice;
    qapla_own_lines own_lines;
    qapla_errors errors;
    qapla_random random;
    uint32_t commissioned_readings; /* since commissioning last began */
    uint32_t catch_up_readings;     /* after an upgrade, the healthy readings still to teach the machine's own lines */
    qapla_transformer transformer;
    qapla_vibration_ablation ablation;
    uint32_t seed;
    bool is_unsaved;
} qapla_knowledge;

void qapla_knowledge_init(qapla_knowledge *knowledge, void *model_memory, const qapla_vibration_config *config);
void qapla_knowledge_forget(qapla_knowledge *knowledge);

/* Adds a reading to the recent memory, and to those that the transformer practises on. */
void qapla_knowledge_remember(qapla_knowledge *knowledge, const qapla_reading *reading);

/* Queues a reading of commissioning, which is healthy without question. */
void qapla_knowledge_commission(qapla_knowledge *knowledge, qapla_queue *queue, const qapla_reading *reading,
                                qapla_effort effort);
void qapla_knowledge_finish_commissioning(qapla_knowledge *knowledge, qapla_queue *queue, qapla_effort effort);

/* Queues a reading that seems healthy. The newest wait for another batch, in case they are a fault's first signs. */
void qapla_knowledge_admit(qapla_knowledge *knowledge, qapla_queue *queue, const qapla_reading *reading,
                           qapla_effort effort);

/* The rest need a baseline. Nothing can be judged without the transformer, so whatever the battery says, this gives it
 * the steps that it lacks: after an upgrade, after its weights went bad, or after a short commissioning. */
void qapla_knowledge_prepare(qapla_knowledge *knowledge);
/* Trains the transformer anew, and returns true, if its weights have gone bad. */
bool qapla_knowledge_mend(qapla_knowledge *knowledge);

/* A change of speed slides a spectrum along the frequency axis, and a fault does not. For a reading whose speed is
 * unknown, this slides and scales it to fit the baseline, and returns the factor. */
float qapla_knowledge_align(const qapla_knowledge *knowledge, const qapla_periodogram *periodogram,
                            const qapla_bands *bands, qapla_reading *reading);

#endif
