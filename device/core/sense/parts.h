/* Stored learning is a sequence of parts: a tag, a version, a length, and that many bytes. See docs/storage.md. */
#ifndef QAPLA_SENSE_PARTS_H
#define QAPLA_SENSE_PARTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first release stored bare structs. Every later format is tagged parts. */
enum { QAPLA_FORMAT_UNTAGGED = 1, QAPLA_FORMAT_PARTS = 2 };

/* A part as it lies in a learner's memory. Tag 0 is no part. */
typedef struct {
    uint8_t tag, version;
    void *bytes;
    size_t size;
} qapla_part;

#define QAPLA_PART(tag, version, member) ((qapla_part){tag, version, &(member), sizeof(member)})

/* A learner's parts: count the index up from 0 until tag 0 comes back. */
typedef qapla_part (*qapla_part_list)(void *learner, unsigned index);

typedef struct {
    bool (*write)(void *context, uint32_t offset, const void *bytes, size_t size); /* NULL only counts */
    void *context;
    uint32_t capacity, length;
    bool failed;
} qapla_part_writer;

qapla_part_writer qapla_part_writer_to_memory(void *memory, uint32_t capacity);
void qapla_part_write(qapla_part_writer *writer, qapla_part part);
void qapla_part_write_all(qapla_part_writer *writer, qapla_part_list list, void *learner);
/* A small part: one number of up to four bytes, least significant first. */
void qapla_part_write_number(qapla_part_writer *writer, uint8_t tag, uint32_t number, size_t size);

/* Where a stored part lies. */
typedef struct {
    uint8_t tag, version;
    uint32_t offset, length;
} qapla_stored_part;

typedef struct {
    bool (*read)(void *context, uint32_t offset, void *bytes, size_t size);
    void *context;
    uint32_t length, format;
    const qapla_stored_part *untagged; /* stands in for the tags of QAPLA_FORMAT_UNTAGGED, and ends with tag 0 */
    bool failed;                       /* a read went wrong, so nothing that was loaded can be trusted */
} qapla_part_reader;

qapla_part_reader qapla_part_reader_of_memory(void *memory, uint32_t length, uint32_t format);

/* False if the part is missing, or has another version. */
bool qapla_part_find(qapla_part_reader *reader, uint8_t tag, uint8_t version, qapla_stored_part *found);
/* False if the bytes lie outside the part. */
bool qapla_part_read(qapla_part_reader *reader, const qapla_stored_part *part, uint32_t offset, void *bytes,
                     size_t size);
/* Fills the part if one of the same tag, version and size is stored, and otherwise leaves it alone. */
bool qapla_part_load(qapla_part_reader *reader, qapla_part part);
/* Fills every part with a tag from `first` to `last`, or none of them. */
bool qapla_part_load_all(qapla_part_reader *reader, qapla_part_list list, void *learner, uint8_t first, uint8_t last);
/* A small part's number, or `otherwise` if there is none. */
uint32_t qapla_part_number(qapla_part_reader *reader, uint8_t tag, uint32_t otherwise);

#endif
