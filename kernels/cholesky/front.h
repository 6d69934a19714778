/* A front as the kernels see it. */
#ifndef CHOLESKY_FRONT_H
#define CHOLESKY_FRONT_H

#include "cholesky/plan.h"

#define IS_SERIAL (GROUP_SIZE == 1)

/* A group's items hand entries to each other through global memory. */
#if GROUP_SIZE == 1
#define FRONT_BARRIER() ((void)0)
#elif defined(__OPENCL_VERSION__)
#define FRONT_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define FRONT_BARRIER() BARRIER()
#endif

typedef struct {
    cholesky_front shape;
    GLOBAL double *panel, *updates, *system;
    GLOBAL const int *vertices; /* of its block rows */
} front;

#define PLAN_ARRAY(type, name) ((GLOBAL const type *)((GLOBAL const char *)plan + plan->name))

FUNCTION GLOBAL double *panel_column(const front *f, int column) {
    return f->panel + (i64)column * f->shape.height;
}

FUNCTION i64 update_at(cholesky_front shape, int column) {
    return shape.update + (i64)(column - shape.pivots) * (shape.height - shape.skipped) -
           shape.skipped;
}

/* Either kind, to be indexed by the front's rows. */
FUNCTION GLOBAL double *column_of(const front *f, int column) {
    return column < f->shape.pivots ? panel_column(f, column)
                                    : f->updates + update_at(f->shape, column);
}

FUNCTION GLOBAL double *solution_of(const front *f, int row) {
    return f->system + cholesky_vector_at(SIDE, f->vertices[row / SIDE]) + row % SIDE;
}

/* The diagonal is scaled to 1. Should rounding outweigh the damping, this adds some more. */
FUNCTION double inverse_root(double pivot) {
    return 1 / sqrt(fabs(pivot) > 0x1p-50 ? fabs(pivot) : 0x1p-50);
}

/* A child's first column that goes to this column of its parent or a later one. */
FUNCTION int child_column_from(cholesky_front child, GLOBAL const int *places, int column) {
    int low = child.pivots / SIDE, high = column ? child.side / SIDE : low;
    while (low < high) {
        int middle = (low + high) / 2;
        if (places[middle] * SIDE < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low * SIDE;
}

#endif
