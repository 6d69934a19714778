/* Long sums for the first set: over a high-degree vertex's runs, or along a row of the formed
 * matrix. Their terms go to LM_ACCUMULATORS accumulators in turn, which are then added in order. */
#ifndef LM_MERGE_H
#define LM_MERGE_H

#include "lm/solver.h"

/* A CPU's item takes all the accumulators of a sum, and so reads its terms in order. */
enum { ACCUMULATORS_AT_ONCE = GROUP_SIZE == 1 ? LM_ACCUMULATORS : 1 };

FUNCTION void sum_runs(const solver *s, int width, int value, int accumulator,
                       double *accumulators) {
    int vertex = value / width, first = lm_first_run(&s->task, vertex, s->starts[vertex]);
    int count = lm_first_run(&s->task, vertex + 1, s->starts[vertex + 1]) - first;
    GLOBAL const double *parts = s->partials + (i64)first * width + value % width;
    LOADS_IN_FLIGHT(8)
    for (i64 i = accumulator; i < count; i += LM_ACCUMULATORS / ACCUMULATORS_AT_ONCE)
        accumulators[i % ACCUMULATORS_AT_ONCE] += parts[i * width];
}

/* The direction lies among the images. */
FUNCTION void multiply_row(const solver *s, int row, int accumulator, double *accumulators) {
    int side = (int)formed_side(s), column = accumulator;
    GLOBAL const double *entries = s->matrix + (i64)row * side;
    LOADS_IN_FLIGHT(8)
    for (; column + ACCUMULATORS_AT_ONCE <= side; column += LM_ACCUMULATORS) {
        UNROLL
        for (int i = 0; i < ACCUMULATORS_AT_ONCE; i++)
            accumulators[i] =
                fma(entries[column + i], (double)s->images[column + i], accumulators[i]);
    }
    UNROLL
    for (int i = 0; i < ACCUMULATORS_AT_ONCE - 1; i++)
        if (column + i < side)
            accumulators[i] =
                fma(entries[column + i], (double)s->images[column + i], accumulators[i]);
}

KERNEL(GROUP_SIZE) merge_runs(SOLVER_ARGUMENTS) {
    LANES_ARRAY double lanes[LM_LANES];
    solver s = THE_SOLVER;
    if ((purpose == LM_FOR_LINEARIZING && !control->header.status.has_moved) ||
        (purpose == LM_FOR_PCG && control->header.pcg.is_done))
        return;
    int width = purpose == LM_FOR_PCG ? dimension(0) : block_size(0);
    int end = least((GROUP_INDEX + 1) * span / LM_ACCUMULATORS, (i64)s.task.first_vertices * width);
    for (int first = (int)(GROUP_INDEX * span / LM_ACCUMULATORS); first < end;
         first += LM_ABREAST) {
        for (int lane = ITEM; lane < LM_LANES; lane += GROUP_SIZE * ACCUMULATORS_AT_ONCE) {
            int value = first + lane / LM_ACCUMULATORS;
            double accumulators[ACCUMULATORS_AT_ONCE] = {0};
            if (value < end && purpose == LM_FOR_PCG && formed_side(&s))
                multiply_row(&s, value, lane % LM_ACCUMULATORS, accumulators);
            else if (value < end)
                sum_runs(&s, width, value, lane % LM_ACCUMULATORS, accumulators);
            UNROLL
            for (int i = 0; i < ACCUMULATORS_AT_ONCE; i++)
                lanes[lane + i] = accumulators[i];
        }
        LANES_BARRIER();
        for (int i = ITEM; i < LM_ABREAST && first + i < end; i += GROUP_SIZE)
            (purpose == LM_FOR_LINEARIZING ? s.blocks : s.merged)[first + i] =
                sum_of_accumulators(lanes, i);
        LANES_BARRIER();
    }
}

#endif
