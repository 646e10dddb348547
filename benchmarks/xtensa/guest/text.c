/* guest.py passes only words, and text mode takes its corpus as a struct. */
#include "sense/text/text.h"

qapla_text *text_start(void *memory, size_t memory_bytes, const qapla_text_config *config, const uint8_t *symbols,
                       size_t length, const qapla_compute *compute) {
    return qapla_text_init(memory, memory_bytes, config, (qapla_corpus){symbols, length}, compute);
}
