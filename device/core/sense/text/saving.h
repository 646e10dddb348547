/* A training run as tagged parts, the same in a file and in a board's flash. See docs/methods/klingon.md. */
#ifndef QAPLA_SENSE_TEXT_SAVING_H
#define QAPLA_SENSE_TEXT_SAVING_H

#include "sense/parts.h"
#include "sense/text/text.h"

enum { QAPLA_TEXT_PARTS_VERSION = 1 };

/* Tags below these are the node's. */
typedef enum {
    QAPLA_TEXT_TAG_CONFIG = 32,
    QAPLA_TEXT_TAG_CORPUS,
    QAPLA_TEXT_TAG_NOTES, /* the caller's, such as the alphabet; the core never reads them */
    QAPLA_TEXT_TAG_GRAMS, /* the rest of the config, for a model with a table of grams */
    /* The state: all that training changes. */
    QAPLA_TEXT_TAG_PROGRESS = 128,
    QAPLA_TEXT_TAG_WEIGHTS,
    QAPLA_TEXT_TAG_OPTIMIZER,
    QAPLA_TEXT_TAG_STATE_END,
} qapla_text_tag;

void qapla_text_save(qapla_text *text, qapla_span notes, qapla_part_writer *writer);

/* Restoring takes three calls: this, qapla_text_init, and qapla_text_load_state. False if the config is unusable. */
bool qapla_text_load_config(qapla_part_reader *reader, qapla_text_config *config);
/* For a model that has not trained since qapla_text_init. After false it must not be used. */
bool qapla_text_load_state(qapla_text *text, qapla_part_reader *reader);

/* One part of the state where it lies, to fill it piece by piece instead. It is empty for any other tag. */
qapla_part qapla_text_state(qapla_text *text, uint32_t tag);

#endif
