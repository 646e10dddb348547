#include "wire/report.h"

#include <math.h>
#include <string.h>

#include "wire/bits.h"
#include "wire/numbers.h"

enum { SECTION_MAX_BYTES = 15, EXTENDED_TAG = 15 };

typedef struct {
    uint8_t *bytes;
    size_t position_bits;
} writer;

static void put(writer *out, unsigned width_bits, uint32_t value) {
    qapla_bits_put(out->bytes, &out->position_bits, width_bits, value);
}

static void put_count(writer *out, unsigned width_bits, uint32_t count) {
    uint32_t largest = UINT32_MAX >> (32 - width_bits);
    put(out, width_bits, count < largest ? count : largest);
}

static void put_log(writer *out, unsigned width_bits, qapla_log_scale scale, float value) {
    put(out, width_bits, qapla_log_code(&scale, value));
}

static void put_half(writer *out, float value) {
    put(out, 16, qapla_half_code(value));
}

static int32_t nearest(float value, float low, float high) {
    return isnan(value) ? 0 : (int32_t)floorf(fminf(fmaxf(value, low), high) + 0.5f);
}

typedef struct {
    uint8_t tag;
    void (*put_fields)(writer *, const qapla_report *);
} section;

#include "wire/report_fields.inc"

qapla_trend qapla_trend_of_doubling(float days) {
    float code = (float)QAPLA_TREND_DOUBLED_IN_1_DAY + roundf(log2f(days < 1 ? 1 : days));
    return code <= (float)QAPLA_TREND_DOUBLED_IN_16_DAYS ? (qapla_trend)code : QAPLA_TREND_RISING;
}

size_t qapla_report_pack(const qapla_report *report, uint8_t *frame, size_t capacity_bytes, uint32_t *sections_sent) {
    *sections_sent = 0;
    if (capacity_bytes < QAPLA_REPORT_MIN_BYTES) {
        return 0;
    }
    put_summary(&(writer){frame, 0}, report);
    size_t length_bytes = QAPLA_REPORT_MIN_BYTES;
    for (size_t index = 0; index < sizeof SECTIONS / sizeof *SECTIONS; index++) {
        unsigned tag = SECTIONS[index].tag;
        uint32_t bit = 1u << (tag - 1);
        if (!(report->sections & bit)) {
            continue;
        }
        uint8_t body[SECTION_MAX_BYTES];
        writer out = {body, 0};
        if (tag > EXTENDED_TAG) {
            put(&out, 8, tag);
            tag = EXTENDED_TAG;
        }
        SECTIONS[index].put_fields(&out, report);
        size_t body_bytes = (out.position_bits + 7) / 8;
        if (length_bytes + 1 + body_bytes <= capacity_bytes) {
            frame[length_bytes] = (uint8_t)(tag << 4 | body_bytes);
            memcpy(&frame[length_bytes + 1], body, body_bytes);
            length_bytes += 1 + body_bytes;
            *sections_sent |= bit;
        }
    }
    return length_bytes;
}
