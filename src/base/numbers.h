/* Arithmetic on counts, and the order of doubles. */
#ifndef GB_BASE_NUMBERS_H
#define GB_BASE_NUMBERS_H

#include <stdint.h>

static inline int64_t gb_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t gb_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t gb_clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : gb_min(value, high);
}

/* How many parts of this size hold count. */
static inline int64_t gb_ceil_div(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

static inline int64_t gb_round_up(int64_t count, int64_t multiple) {
    return gb_ceil_div(count, multiple) * multiple;
}

/* For qsort, on doubles that are not NaN. */
static inline int gb_ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

#endif
