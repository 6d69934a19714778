/* What the peers of reduce share, in C and C++. A peer's state starts with a peer_sums. */
#ifndef PEERS_SUMS_H
#define PEERS_SUMS_H

#include <gpubench/plugin.h>

#include "algorithms/reduce/bounds.h"

typedef struct {
    gb_device *device;
    const gb_case *problem;
    gb_type type;
    int64_t rows, cols, pitch;
    const void *block; /* its first element, on the device */
    gb_buffer *sums;
    int64_t depth; /* the most additions that a value passes through; the peer sets it */
} peer_sums;

static inline bool peer_op_is(const gb_setup *setup, const char *op) {
    return gb_is(&setup->problem->params, "op", op);
}

static inline gb_status peer_sums_describe(peer_sums *self, const gb_setup *setup,
                                           const char *library) {
    const gb_case *problem = setup->problem;
    const reduce_block *block = (const reduce_block *)problem->derived[REDUCE_BLOCK].array.data;
    self->device = setup->device;
    self->problem = problem;
    self->type = problem->inputs[0].array.type;
    self->rows = block->rows;
    self->cols = block->cols;
    self->pitch = problem->inputs[0].array.cols;
    if (gb_is(&problem->params, "no_diag", "true"))
        return gb_fail(GB_UNSUPPORTED, "%s cannot leave out a diagonal", library);
    return GB_OK;
}

static inline gb_status peer_sums_load(peer_sums *self) {
    const gb_case *problem = self->problem;
    const gb_array *columns = &problem->inputs[0].array;
    const reduce_block *block = (const reduce_block *)problem->derived[REDUCE_BLOCK].array.data;
    size_t sum_bytes = problem->derived[REDUCE_MAGNITUDES].array.rows *
                       gb_type_size(self->type == GB_I32 ? GB_I64 : self->type);
    gb_buffer *matrix = NULL;
    if (reduce_require_range(problem, self->depth) ||
        (gb_device_about(self->device)->is_cpu
             ? gb_buffer_wrap(self->device, columns->data, gb_array_bytes(columns), &matrix)
             : gb_buffer_from(self->device, columns, &matrix)))
        return gb_failure();
    self->block = (const char *)gb_buffer_native(matrix) +
                  (block->col * self->pitch + block->row) * gb_type_size(self->type);
    return gb_buffer_new(self->device, sum_bytes, &self->sums);
}

static inline gb_status peer_sums_restart(void *state) {
    peer_sums *self = (peer_sums *)state;
    return gb_poison(self->device, self->sums);
}

static inline gb_status peer_sums_read(void *state, gb_array *outputs) {
    peer_sums *self = (peer_sums *)state;
    return gb_read(self->device, self->sums, outputs->data, gb_array_bytes(outputs));
}

static inline void peer_sums_bounds(void *state, const gb_array *expected, int output,
                                    double *allowed) {
    (void)expected, (void)output;
    const peer_sums *self = (const peer_sums *)state;
    reduce_fill_bounds(self->problem, self->depth, allowed);
}

#endif
