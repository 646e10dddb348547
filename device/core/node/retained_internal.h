/* What outlasts deep sleep without being written to flash: all that readings have changed since the checkpoint, and
 * any spectra that are being sent. */
#ifndef QAPLA_NODE_RETAINED_INTERNAL_H
#define QAPLA_NODE_RETAINED_INTERNAL_H

#include "node/checkpoint.h"
#include "node/glances_internal.h"
#include "node/transfer_internal.h"

/* The learner's block follows it. Only the firmware that wrote it reads it, so it is no stored format. */
typedef struct {
    uint32_t crc; /* of the members below and the block */
    uint32_t source;
    qapla_checkpoint_bookmark checkpoint; /* the block means nothing on top of any other */
    uint32_t block_bytes;
    uint32_t unsaved;
    qapla_transfer transfer;
    qapla_glances glances;
} qapla_retained;

#define QAPLA_RETAINED_BLOCK_MAX_BYTES (QAPLA_RETAINED_BYTES - sizeof(qapla_retained))
_Static_assert(QAPLA_RETAINED_BLOCK_MAX_BYTES >= 6 * 1024, "the learners are promised 6 KB");

void qapla_retained_store(const qapla_port *port, const qapla_retained *header, const void *block);

/* False unless the board has woken from deep sleep, with the memory intact. */
bool qapla_retained_recall(const qapla_port *port, qapla_retained *header);
const void *qapla_retained_block(const qapla_port *port);

#endif
