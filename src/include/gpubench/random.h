/* Counter-based random numbers (Philox 4x32-10). A draw depends on its coordinates alone, so it is
 * the same on every machine, whatever the order and the thread count. */
#ifndef GPUBENCH_RANDOM_H
#define GPUBENCH_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t seed;
    uint64_t index;  /* such as a row */
    uint32_t part;   /* such as a column */
    uint32_t stream; /* what the number is for; below 2^16 */
} gb_draw;

typedef struct {
    uint64_t first, second;
} gb_random_words;

gb_random_words gb_random(gb_draw draw);

/* In [0, 1), and in [0, bound). */
double gb_uniform(gb_draw draw);
uint64_t gb_uniform_below(gb_draw draw, uint64_t bound);

/* Two independent values with mean 0 and deviation 1. */
void gb_normal_pair(gb_draw draw, double pair[2]);

/* The same values many times faster: the pairs of so many parts from the first draw's on, for each
 * of so many indices from its on. */
void gb_normal_pairs(gb_draw first, int64_t indices, int64_t parts, double *pairs);

#endif
