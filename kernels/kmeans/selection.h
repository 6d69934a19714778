/* The points of a batch that a pass labels: all of them, or with PRUNED those that sieve.h chose.
 * Only the device knows how many that is, so a grid covers all, and its spare groups return. */
#ifndef KMEANS_SELECTION_H
#define KMEANS_SELECTION_H

#include "kmeans/gaps.h"
#include "kmeans/pruning.h"

typedef struct {
    i64 count;
    GLOBAL float *gaps; /* by row, or null if this iteration keeps none */
    GLOBAL u32 *rows;   /* or null for all */
} selection;

FUNCTION GLOBAL float *gaps_of(GLOBAL pruning *state) {
    return drifts_of(state) + CLUSTERS;
}

FUNCTION GLOBAL u32 *rows_of(GLOBAL pruning *state, i64 count) {
    return (GLOBAL u32 *)(gaps_of(state) + count);
}

FUNCTION GLOBAL u32 *largest_drift_before(GLOBAL pruning *state, i64 iteration) {
    return iteration & 1 ? &state->largest_odd_drift : &state->largest_drift;
}

FUNCTION bool is_sieved(GLOBAL const pruning *state) {
    return state->has_gaps & !state->rests;
}

/* Following a list of nearly all points would take longer than labelling the rest too. */
FUNCTION selection select_points(GLOBAL pruning *state, i64 count) {
    selection chosen = {count, 0, 0};
#if PRUNED
    chosen.gaps = state->rests ? 0 : gaps_of(state);
    if (is_sieved(state) & (state->chosen < count - count / 8)) {
        chosen.count = state->chosen;
        chosen.rows = rows_of(state, count);
    }
#endif
    return chosen;
}

FUNCTION i64 chosen_row(selection chosen, i64 i) {
    return chosen.rows ? chosen.rows[i] : i;
}

/* The bounds are gap_between's. A chosen point that gets none is chosen again. */
FUNCTION void keep_gap(selection chosen, i64 row, float near, float far) {
    if (chosen.gaps)
        chosen.gaps[row] = gap_between(near, far, FEATURES);
}

/* From the two least defined distances. */
FUNCTION void keep_defined_gap(selection chosen, i64 row, real least, real second) {
    keep_gap(chosen, row, sqrt((float)least), sqrt((float)second));
}

#endif
