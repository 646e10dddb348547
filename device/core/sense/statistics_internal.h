/* What the learners share for bounds, short lists and order statistics, which a few wild values cannot move. */
#ifndef QAPLA_SENSE_STATISTICS_INTERNAL_H
#define QAPLA_SENSE_STATISTICS_INTERNAL_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t at_most(uint32_t value, uint32_t limit) {
    return value < limit ? value : limit;
}

/* Quicker than fminf and fmaxf, for values that cannot be NAN. */
static inline float lower(float a, float b) {
    return a < b ? a : b;
}

static inline float higher(float a, float b) {
    return a > b ? a : b;
}

static inline float clamp(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

typedef struct {
    float low, high;
} extremes;

static inline extremes widened(extremes range, float value) {
    return (extremes){lower(range.low, value), higher(range.high, value)};
}

/* `sorted` holds `count` values in rising order, and has room for one more. */
static inline void insert_sorted(float *sorted, uint32_t count, float value) {
    for (; count > 0 && sorted[count - 1] > value; count--) {
        sorted[count] = sorted[count - 1];
    }
    sorted[count] = value;
}

/* The value that sorting would put at `place`. Each that is ranked narrows the search, so few need to be. */
static inline float ranked(const float *values, uint32_t count, uint32_t place) {
    float at_least = -INFINITY, under = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        if (values[i] <= at_least || values[i] >= under) {
            continue;
        }
        uint32_t rank = 0;
        for (uint32_t other = 0; other < count; other++) {
            rank += values[other] < values[i];
        }
        at_least = rank <= place ? values[i] : at_least;
        under = rank <= place ? under : values[i];
    }
    return at_least;
}

/* Always one of the values, or NAN if there are none. */
static inline float quantile(const float *values, uint32_t count, float share) {
    return count > 0 ? ranked(values, count, (uint32_t)(share * (float)(count - 1) + 0.5f)) : NAN;
}

/* Of an even count, the mean of the middle two. */
static inline float middle(const float *sorted, uint32_t count) {
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* Makes room at the front of a list, newest first, and returns its new length. */
static inline uint32_t make_room(void *list, size_t item_bytes, uint32_t count, uint32_t capacity) {
    memmove((char *)list + item_bytes, list, (capacity - 1) * item_bytes);
    return at_most(count + 1, capacity);
}

#endif
