/* Seeded noise for the statistics' tests. */
#ifndef GB_TEST_NOISE_H
#define GB_TEST_NOISE_H

#include <gpubench/random.h>

static uint64_t draws;

static inline double normal(void) {
    double pair[2];
    gb_normal_pair((gb_draw){.seed = 6, .index = draws++}, pair);
    return pair[0];
}

static inline double uniform(void) {
    return gb_uniform((gb_draw){.seed = 6, .index = draws++});
}

#endif
