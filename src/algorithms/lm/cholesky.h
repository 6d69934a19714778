/* The sparse Cholesky solver on a device, for any graph that it was given room for. */
#ifndef LM_CHOLESKY_H
#define LM_CHOLESKY_H

#include "algorithms/lm/schedule.h"

enum { PLAN_BUFFER, PANEL_BUFFER, UPDATE_BUFFER, CHOLESKY_BUFFERS };

typedef struct {
    gb_device *device;
    lm_cholesky_shape shape;
    int64_t bytes[CHOLESKY_BUFFERS];
    GArray *groups[2]; /* the most that any plan has for each launch */
    gb_buffer *buffers[CHOLESKY_BUFFERS];
    gb_sequence *sequences[2];
    lm_schedule schedule; /* the latest */
} lm_cholesky;

lm_cholesky lm_cholesky_new(gb_device *device, int block_side, bool is_serial);
gb_status lm_cholesky_reserve(lm_cholesky *self, const lm_graph *graph);

/* The system is laid out as kernels/cholesky/plan.h says. */
gb_status lm_cholesky_open(lm_cholesky *self, const gb_buffer *system);
gb_status lm_cholesky_poison(const lm_cholesky *self);
void lm_cholesky_close(lm_cholesky *self);

/* Orders and analyses a graph on the host, and uploads its plan. */
gb_status lm_cholesky_load(lm_cholesky *self, const lm_graph *graph);
gb_status lm_cholesky_solve(const lm_cholesky *self);

#endif
