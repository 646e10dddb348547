#include "sense/parts.h"

#include <string.h>

/* The length takes seven bits a byte, lowest first, so that a small part costs the journal three bytes. */
enum { LENGTH_BITS = 7, LENGTH_CONTINUES = 0x80, HEADER_MAX_BYTES = 2 + 4 };
enum { NUMBER_VERSION = 1 };

static bool write_memory(void *memory, uint32_t offset, const void *bytes, size_t size) {
    memcpy((uint8_t *)memory + offset, bytes, size);
    return true;
}

qapla_part_writer qapla_part_writer_to_memory(void *memory, uint32_t capacity) {
    return (qapla_part_writer){.write = write_memory, .context = memory, .capacity = capacity};
}

static void append(qapla_part_writer *writer, const void *bytes, size_t size) {
    if (writer->write && !writer->failed)
        writer->failed =
            size > writer->capacity - writer->length || !writer->write(writer->context, writer->length, bytes, size);
    writer->length += (uint32_t)size;
}

void qapla_part_write(qapla_part_writer *writer, qapla_part part) {
    uint8_t header[HEADER_MAX_BYTES] = {part.tag, part.version};
    size_t used = 2, rest = part.size;
    for (; rest >= LENGTH_CONTINUES; rest >>= LENGTH_BITS)
        header[used++] = (uint8_t)(rest | LENGTH_CONTINUES);
    header[used++] = (uint8_t)rest;
    append(writer, header, used);
    append(writer, part.bytes, part.size);
}

void qapla_part_write_all(qapla_part_writer *writer, qapla_part_list list, void *learner) {
    qapla_part part;
    for (unsigned index = 0; (part = list(learner, index)).tag; index++)
        qapla_part_write(writer, part);
}

void qapla_part_write_number(qapla_part_writer *writer, uint8_t tag, uint32_t number, size_t size) {
    uint8_t bytes[] = {(uint8_t)number, (uint8_t)(number >> 8), (uint8_t)(number >> 16), (uint8_t)(number >> 24)};
    qapla_part_write(writer, (qapla_part){tag, NUMBER_VERSION, bytes, size});
}

static bool read_memory(void *memory, uint32_t offset, void *bytes, size_t size) {
    memcpy(bytes, (const uint8_t *)memory + offset, size);
    return true;
}

qapla_part_reader qapla_part_reader_of_memory(void *memory, uint32_t length, uint32_t format) {
    return (qapla_part_reader){.read = read_memory, .context = memory, .length = length, .format = format};
}

static bool lies_within(uint32_t length, uint32_t offset, size_t size) {
    return offset <= length && size <= length - offset;
}

static bool fetch(qapla_part_reader *reader, uint32_t offset, void *bytes, size_t size) {
    reader->failed = reader->failed || !reader->read(reader->context, offset, bytes, size);
    return !reader->failed;
}

/* Moves on to the part after this one. The first follows one of all zeros. */
static bool advance(qapla_part_reader *reader, qapla_stored_part *part) {
    uint8_t header[HEADER_MAX_BYTES] = {0};
    uint32_t start = part->offset + part->length, left = reader->length - start;
    if (!left || !fetch(reader, start, header, left < sizeof header ? left : sizeof header))
        return false;
    *part = (qapla_stored_part){.tag = header[0], .version = header[1]};
    for (uint32_t at = 2; at < sizeof header; at++) {
        part->length |= (uint32_t)(header[at] & ~LENGTH_CONTINUES) << (at - 2) * LENGTH_BITS;
        part->offset = start + at + 1;
        if (!(header[at] & LENGTH_CONTINUES))
            return part->tag && lies_within(reader->length, part->offset, part->length);
    }
    return false;
}

bool qapla_part_find(qapla_part_reader *reader, uint8_t tag, uint8_t version, qapla_stored_part *found) {
    if (reader->format == QAPLA_FORMAT_UNTAGGED) {
        for (const qapla_stored_part *part = reader->untagged; part && part->tag; part++)
            if (part->tag == tag && part->version == version) {
                *found = *part;
                return lies_within(reader->length, part->offset, part->length);
            }
        return false;
    }
    for (*found = (qapla_stored_part){0}; advance(reader, found);)
        if (found->tag == tag && found->version == version)
            return true;
    return false;
}

bool qapla_part_read(qapla_part_reader *reader, const qapla_stored_part *part, uint32_t offset, void *bytes,
                     size_t size) {
    return lies_within(part->length, offset, size) && fetch(reader, part->offset + offset, bytes, size);
}

static bool find_fitting(qapla_part_reader *reader, qapla_part part, qapla_stored_part *found) {
    return qapla_part_find(reader, part.tag, part.version, found) && found->length == part.size;
}

bool qapla_part_load(qapla_part_reader *reader, qapla_part part) {
    qapla_stored_part found;
    return find_fitting(reader, part, &found) && qapla_part_read(reader, &found, 0, part.bytes, part.size);
}

bool qapla_part_load_all(qapla_part_reader *reader, qapla_part_list list, void *learner, uint8_t first, uint8_t last) {
    qapla_part part;
    qapla_stored_part found;
    for (unsigned index = 0; (part = list(learner, index)).tag; index++)
        if (part.tag >= first && part.tag <= last && !find_fitting(reader, part, &found))
            return false;
    for (unsigned index = 0; (part = list(learner, index)).tag; index++)
        if (part.tag >= first && part.tag <= last && !qapla_part_load(reader, part))
            return false;
    return true;
}

uint32_t qapla_part_number(qapla_part_reader *reader, uint8_t tag, uint32_t otherwise) {
    qapla_stored_part found;
    uint8_t bytes[4] = {0};
    if (!qapla_part_find(reader, tag, NUMBER_VERSION, &found) || found.length > sizeof bytes ||
        !qapla_part_read(reader, &found, 0, bytes, found.length))
        return otherwise;
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}
