#include "stats/median.h"

#include <math.h>
#include <stdlib.h>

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

gb_median gb_median_of(int64_t *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    size_t dropped = droppable(count);
    return (gb_median){.median = (values[(count - 1) / 2] + values[count / 2]) / 2,
                       .low = values[dropped],
                       .high = values[count - 1 - dropped]};
}
