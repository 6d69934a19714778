/* Medians, also between the ticks of a clock. */
#include <math.h>
#include <stdlib.h>

#include "stats/stats.h"

static int compare(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* How many values each end can drop: the count below the true median is binomial. */
static size_t droppable(size_t count) {
    double log_term = -(double)count * M_LN2, tail = exp(log_term);
    size_t dropped = 0;
    for (;; dropped++) {
        log_term += log((double)(count - dropped) / (double)(dropped + 1));
        tail += exp(log_term);
        if (tail > 0.025)
            return dropped;
    }
}

/* The first rank whose value is at least that. */
static double rank_of(const int64_t *values, size_t count, double value) {
    size_t rank = 0;
    while (rank < count && (double)values[rank] < value)
        rank++;
    return (double)rank;
}

/* Parzen's mid-quantile: the readings of each tick stand at their middle rank, and a straight line
 * joins them to those of the next, of which there may be none. Sets *is_alone if so on both sides.
 */
static double value_at(const int64_t *values, size_t count, double tick, size_t rank,
                       bool *is_alone) {
    double value = (double)values[rank], edges[4];
    if (tick <= 1)
        return value;
    for (int i = 0; i < 4; i++)
        edges[i] = rank_of(values, count, value + (i - 1.5) * tick);
    *is_alone = edges[0] == edges[1] && edges[2] == edges[3];
    double offset = (double)rank + 0.5 - (edges[1] + edges[2]) / 2;
    return value + 2 * tick * offset / (offset < 0 ? edges[2] - edges[0] : edges[3] - edges[1]);
}

gb_median gb_median_of_readings(int64_t *values, size_t count, int64_t tick) {
    qsort(values, count, sizeof *values, compare);
    size_t dropped = droppable(count);
    const size_t ranks[] = {dropped, count - 1 - dropped, (count - 1) / 2, count / 2};
    int64_t at[4];
    bool is_alone = false;
    for (int i = 0; i < 4; i++)
        at[i] = llround(value_at(values, count, (double)tick, ranks[i], &is_alone));
    /* Equal readings do not show that the starts were spread over the tick. */
    int64_t median = (at[2] + at[3]) / 2, doubt = is_alone ? tick / 2 : 0;
    return (gb_median){median, MAX(0, MIN(at[0], median - doubt)), MAX(at[1], median + doubt)};
}

gb_median gb_median_of(int64_t *values, size_t count) {
    return gb_median_of_readings(values, count, 0);
}

int64_t gb_tick_of(const int64_t *readings, size_t count) {
    /* Drivers round when they convert their ticks to nanoseconds. */
    enum { ROUNDING = 2, FINEST = 8 };
    g_autofree int64_t *values = g_memdup(readings, count * sizeof *readings);
    qsort(values, count, sizeof *values, compare);
    g_autofree int64_t *gaps = g_new0(int64_t, count + 1);
    size_t gap_count = 0, least = 0;
    int64_t previous = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[end] <= values[first] + ROUNDING)
            end++;
        int64_t middle = values[(first + end) / 2];
        if (middle > ROUNDING)
            gaps[gap_count++] = middle - previous;
        previous = middle;
    }
    qsort(gaps, gap_count, sizeof *gaps, compare);
    while (least < gap_count && gaps[least] <= gaps[0] + ROUNDING + ROUNDING)
        least++;
    return gaps[least / 2] < FINEST ? 1 : gaps[least / 2];
}
