/* A median, with an interval that assumes no distribution. */
#ifndef GB_STATS_MEDIAN_H
#define GB_STATS_MEDIAN_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t median, low, high;
} gb_median;

/* Sorts the values, of which there must be at least one. The interval is the narrowest pair of
 * order statistics with 95% confidence; fewer than six values have none, and give their range. */
gb_median gb_median_of(int64_t *values, size_t count);

#endif
