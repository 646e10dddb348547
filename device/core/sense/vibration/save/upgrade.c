/* Reads what earlier firmware stored. The offsets here describe flash in the field: never derive them from a struct. */
#include "sense/vibration/save/saving_internal.h"

#include <math.h>

/* The first release's journal also began its checkpoint. */
#define UNTAGGED_SMALL_PARTS                                                                                           \
    {TAG_RUN_S, 1, 0, 4}, {TAG_STARTS, 1, 4, 4}, {TAG_UNCHANGED_S, 1, 8, 4}, {TAG_ANSWER_COUNTS, 1, 12, 4},            \
        {TAG_RUNNING, 1, 16, 1}, {                                                                                     \
        TAG_ALARM, 1, 17, 1                                                                                            \
    }

const qapla_stored_part qapla_vibration_untagged_journal[] = {UNTAGGED_SMALL_PARTS, {0}};

const qapla_stored_part qapla_vibration_untagged_checkpoint[] = {
    UNTAGGED_SMALL_PARTS,
    {TAG_RUN_TIMER, 1, 20, 12},
    {TAG_IS_COMMISSIONING, 1, 32, 1},
    {TAG_COMMISSIONING, 1, 32, 28},
    {TAG_SUSPICION, 1, 60, 16},
    {TAG_REASON, 1, 76, 164},
    {TAG_LEVELS, 1, 240, 36},
    {TAG_BANDS, 1, 276, 168},
    {TAG_RATE_HZ, 1, 444, 4},
    {TAG_FINGERPRINT, 1, 452, 4},
    {TAG_BASELINE, 1, 556, 30724},
    {TAG_RECENT_READINGS, 1, 31280, 30724},
    {TAG_RANDOM, 1, 62004, 8},
    {TAG_COMMISSIONED_READINGS, 1, 66448, 4},
    {0},
};

/* Version 1 of the bands: the samples in an FFT segment, then 41 floats that place the bands among its bins.
 * Version 1 of a store: a count, then room for 192 spectra, each 40 floats in decibels.
 * Version 2 of a store or the queue: after each spectrum come the shaft's speed, three of its lines and one float more.
 * Version 1 of a snapshot: three floats, a spectrum of 128 bytes, and as many of the envelope over 2 kHz. */
enum { V1_BANDS = 40, V1_CENTRES_OFFSET = 4, COUNT_BYTES = 4, MOST_STORED = 192, V2_FLOATS = 45, V2_ORDERS = 3 };
enum { V1_SNAPSHOT_HEAD_BYTES = 140, V1_SNAPSHOT_BYTES = 268, V1_LAST_RUN_HEAD_BYTES = 8 };
_Static_assert((int)QAPLA_BANDS == V1_BANDS, "a spectrum of version 1 needs converting");

static bool read_bands_v1(qapla_bands *bands, qapla_part_reader *checkpoint) {
    qapla_stored_part part;
    return qapla_part_find(checkpoint, TAG_BANDS, 1, &part) &&
           qapla_part_read(checkpoint, &part, 0, &bands->segment_samples, sizeof(uint32_t)) &&
           qapla_part_read(checkpoint, &part, V1_CENTRES_OFFSET, bands->centres, sizeof(float[V1_BANDS + 1]));
}

/* The count of readings in a part of version 1 or 2. False if there is no such part. */
static bool find_readings(qapla_part_reader *checkpoint, uint8_t tag, qapla_stored_part *part, uint32_t *count) {
    return (qapla_part_find(checkpoint, tag, 2, part) ||
            (tag != TAG_QUEUE && qapla_part_find(checkpoint, tag, 1, part))) &&
           qapla_part_read(checkpoint, part, 0, count, sizeof *count) && *count <= MOST_STORED;
}

static bool read_reading(qapla_part_reader *checkpoint, const qapla_stored_part *part, uint32_t index,
                         qapla_reading *reading) {
    const uint32_t bytes = (uint32_t)sizeof(float) * (part->version == 1 ? V1_BANDS : V2_FLOATS);
    float stored[V2_FLOATS];
    for (unsigned place = 0; place < V2_FLOATS; place++)
        stored[place] = NAN;
    if (!qapla_part_read(checkpoint, part, COUNT_BYTES + index * bytes, stored, bytes))
        return false;
    for (unsigned band = 0; band < V1_BANDS; band++) {
        reading->spectrum.db[band] = stored[band];
        reading->floor.db[band] = NAN;
    }
    reading->shaft_hz = stored[V1_BANDS];
    for (unsigned order = 0; order < V2_ORDERS; order++)
        reading->order_db[order] = stored[V1_BANDS + 1 + order];
    return true;
}

static bool read_memory(qapla_knowledge *knowledge, qapla_part_reader *checkpoint, uint8_t tag) {
    qapla_memory *memory = tag == TAG_BASELINE ? &knowledge->baseline : &knowledge->recent;
    if (qapla_part_load(checkpoint, (qapla_part){tag, 3, memory, sizeof *memory})) {
        memory->count = memory->count <= QAPLA_DUTIES ? memory->count : 0;
        return true;
    }
    qapla_stored_part part;
    qapla_reading reading;
    uint32_t count;
    if (!find_readings(checkpoint, tag, &part, &count))
        return false;
    for (uint32_t index = 0; index < count && read_reading(checkpoint, &part, index, &reading); index++) {
        if (tag == TAG_BASELINE)
            qapla_memory_add(memory, &reading);
        else
            qapla_knowledge_remember(knowledge, &reading);
    }
    return true;
}

bool qapla_vibration_read_baseline(qapla_vibration *learner, qapla_part_reader *checkpoint) {
    qapla_knowledge *knowledge = &learner->knowledge;
    qapla_practice *practice = &knowledge->practice;
    if (!qapla_part_load(checkpoint, (qapla_part){TAG_RATE_HZ, 1, &learner->rate_hz, sizeof(float)}) ||
        !read_bands_v1(&learner->bands, checkpoint) || !read_memory(knowledge, checkpoint, TAG_BASELINE))
        return false;
    if (!read_memory(knowledge, checkpoint, TAG_RECENT_READINGS) || !knowledge->recent.count)
        knowledge->recent = knowledge->baseline;
    qapla_part_load(checkpoint, (qapla_part){TAG_PRACTICE, 1, practice, sizeof *practice});
    if (!practice->count || practice->count > QAPLA_RECENT_READINGS)
        for (practice->count = 0; practice->count < knowledge->recent.count; practice->count++)
            qapla_reading_pack(&knowledge->recent.duties[practice->count].mean, &practice->readings[practice->count]);
    return true;
}

static bool read_snapshot_v1(qapla_part_reader *checkpoint, const qapla_stored_part *part, uint32_t offset,
                             float rate_hz, qapla_snapshot *snapshot) {
    float low_hz, high_hz;
    uint8_t *envelope = snapshot->envelopes[qapla_envelope_band(rate_hz, 0, &low_hz, &high_hz) > 1];
    return qapla_part_read(checkpoint, part, offset, snapshot, V1_SNAPSHOT_HEAD_BYTES) &&
           qapla_part_read(checkpoint, part, offset + V1_SNAPSHOT_HEAD_BYTES, envelope, QAPLA_VIBRATION_CURVE_POINTS);
}

void qapla_vibration_read_earlier_state(qapla_vibration *learner, qapla_part_reader *checkpoint) {
    watch_state *watch = &learner->watch;
    qapla_knowledge *knowledge = &learner->knowledge;
    qapla_healthy_snapshots *healthy = &learner->healthy;
    qapla_stored_part part;
    qapla_reading reading;
    uint32_t count;
    if (find_readings(checkpoint, TAG_QUEUE, &part, &count) && count < QAPLA_QUEUE_READINGS)
        while (watch->queue.count < count && read_reading(checkpoint, &part, watch->queue.count, &reading))
            qapla_reading_pack(&reading, &watch->queue.readings[watch->queue.count++]);
    if (qapla_part_find(checkpoint, TAG_LAST_RUN, 1, &part) &&
        qapla_part_read(checkpoint, &part, 0, &watch->last_run, V1_LAST_RUN_HEAD_BYTES))
        read_snapshot_v1(checkpoint, &part, V1_LAST_RUN_HEAD_BYTES, learner->rate_hz, &watch->last_run.snapshot);
    if (qapla_part_find(checkpoint, TAG_HEALTHY_SNAPSHOTS, 1, &part) &&
        qapla_part_read(checkpoint, &part, 0, &count, sizeof count) && count <= QAPLA_HEALTHY_DUTIES)
        while (healthy->count < count &&
               read_snapshot_v1(checkpoint, &part, COUNT_BYTES + healthy->count * V1_SNAPSHOT_BYTES, learner->rate_hz,
                                &healthy->duties[healthy->count]))
            healthy->count++;
    if (!qapla_part_find(checkpoint, TAG_OWN_LINES, 1, &part) || knowledge->own_lines.count > QAPLA_OWN_SPEEDS) {
        knowledge->own_lines.count = 0;
        knowledge->catch_up_readings = 2 * QAPLA_RECENT_READINGS;
    }
}
