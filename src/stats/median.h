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

/* The same, of a clock that moves in ticks. A start falls anywhere within a tick, so the share of
 * readings that are one tick longer tells where between two the time lies. */
gb_median gb_median_of_readings(int64_t *values, size_t count, int64_t tick);

/* The step between the readings of a clock. There must be enough to fall on
 * neighbouring ticks. */
int64_t gb_tick_of(const int64_t *readings, size_t count);

#endif
