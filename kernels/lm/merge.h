/* Long sums for the first set: over a hub's runs, or along a row of the formed matrix. Their terms
 * go to LM_STRANDS sums in turn, which are then added in order. */
#ifndef LM_MERGE_H
#define LM_MERGE_H

#include "lm/solver.h"

/* A CPU's item takes all the strands of a sum, and so reads its terms in order. */
enum { STRANDS_AT_ONCE = GROUP_SIZE == 1 ? LM_STRANDS : 1 };

FUNCTION void sum_runs(const solver *s, int width, int value, int strand, double *strands) {
    int hub = value / width, first = lm_first_run(&s->task, hub, s->starts[hub]);
    int count = lm_first_run(&s->task, hub + 1, s->starts[hub + 1]) - first;
    GLOBAL const double *parts = s->partials + (i64)first * width + value % width;
    LOADS_IN_FLIGHT(8)
    for (i64 i = strand; i < count; i += LM_STRANDS / STRANDS_AT_ONCE)
        strands[i % STRANDS_AT_ONCE] += parts[i * width];
}

/* The direction lies among the images. */
FUNCTION void multiply_row(const solver *s, int row, int strand, double *strands) {
    int side = (int)formed_side(s), column = strand;
    GLOBAL const double *entries = s->matrix + (i64)row * side;
    LOADS_IN_FLIGHT(8)
    for (; column + STRANDS_AT_ONCE <= side; column += LM_STRANDS) {
        UNROLL
        for (int i = 0; i < STRANDS_AT_ONCE; i++)
            strands[i] = fma(entries[column + i], (double)s->images[column + i], strands[i]);
    }
    UNROLL
    for (int i = 0; i < STRANDS_AT_ONCE - 1; i++)
        if (column + i < side)
            strands[i] = fma(entries[column + i], (double)s->images[column + i], strands[i]);
}

KERNEL(GROUP_SIZE) merge_runs(SOLVER_ARGUMENTS) {
    LANES_ARRAY double lanes[LM_LANES];
    solver s = THE_SOLVER;
    if ((purpose == LM_FOR_LINEARIZING && !control->header.status.has_moved) ||
        (purpose == LM_FOR_PCG && control->header.pcg.is_done))
        return;
    int width = purpose == LM_FOR_PCG ? dimension(0) : block_size(0);
    int end = least((GROUP_INDEX + 1) * span / LM_STRANDS, (i64)s.task.first_vertices * width);
    for (int first = (int)(GROUP_INDEX * span / LM_STRANDS); first < end; first += LM_ABREAST) {
        for (int lane = ITEM; lane < LM_LANES; lane += GROUP_SIZE * STRANDS_AT_ONCE) {
            int value = first + lane / LM_STRANDS;
            double strands[STRANDS_AT_ONCE] = {0};
            if (value < end && purpose == LM_FOR_PCG && formed_side(&s))
                multiply_row(&s, value, lane % LM_STRANDS, strands);
            else if (value < end)
                sum_runs(&s, width, value, lane % LM_STRANDS, strands);
            UNROLL
            for (int i = 0; i < STRANDS_AT_ONCE; i++)
                lanes[lane + i] = strands[i];
        }
        LANES_BARRIER();
        for (int i = ITEM; i < LM_ABREAST && first + i < end; i += GROUP_SIZE)
            (purpose == LM_FOR_LINEARIZING ? s.blocks : s.merged)[first + i] =
                sum_of_strands(lanes, i);
        LANES_BARRIER();
    }
}

#endif
