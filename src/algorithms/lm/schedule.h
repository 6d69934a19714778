/* From a tree of fronts to a plan for one device: their memory, and the jobs of each launch. */
#ifndef LM_SCHEDULE_H
#define LM_SCHEDULE_H

#include "algorithms/lm/fronts.h"
#include "base/alloc.h"

typedef struct {
    int block_side;
    int threads; /* of a CPU, whose groups are one item; 0 for a GPU */
} lm_cholesky_shape;

typedef struct {
    cholesky_plan *plan;
    int64_t plan_bytes, panel_doubles, update_doubles;
    GArray *groups[2];        /* int64: what each launch is worth, to factor and to substitute */
    double entries, products; /* of the factor, with the zeros that fronts store */
} lm_schedule;

gb_status lm_schedule_of(const lm_graph *graph, lm_cholesky_shape shape, lm_schedule *schedule);

/* Leaves it zeroed. */
void lm_schedule_free(lm_schedule *schedule);

#endif
