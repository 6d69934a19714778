/* The variants differ only in their kernels and tiles, and so share one state. */
#ifndef REDUCE_VARIANTS_H
#define REDUCE_VARIANTS_H

#include "algorithms/reduce/shape.h"

typedef struct {
    gb_device *device;
    const gb_case *problem;
    reduce_task task;
    reduce_shape shape;
    gb_kernel *add, *finish;
    gb_buffer *matrix, *limbs, *mail, *sums;
} reduce_state;

gb_status reduce_open_exact(void *state, const gb_setup *setup);
gb_status reduce_open_tree(void *state, const gb_setup *setup);
gb_status reduce_open_naive(void *state, const gb_setup *setup);

gb_status reduce_restart(void *state);
gb_status reduce_iterate(void *state, int iteration);
gb_status reduce_read_sums(void *state, gb_array *outputs);
void reduce_bounds(void *state, const gb_array *expected, int output, double *allowed);

#endif
