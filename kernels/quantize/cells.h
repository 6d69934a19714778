/* The coarse table. The line is cut into cells, half of them on each side of zero, and each holds
 * the count of edges in the cells before it. Values and edges find their cells by the same
 * function, which never decreases, so its rounding cannot change a code. */
#ifndef QUANTIZE_CELLS_H
#define QUANTIZE_CELLS_H

#include "quantize/magnitude.h"

typedef struct {
    bool is_linear; /* or else spaced as a float's bits are, which is nearly a logarithm */
    int side_cells;
    float threshold, scale;
} ruler;

FUNCTION ruler ruler_of(i64 method, i64 cells, GLOBAL const survey *found) {
    ruler r = {method == METHOD_UNIFORM, (int)cells / 2, found->threshold, found->cell_scale};
    return r;
}

/* PoCL 5 does not vectorise a loop that calls fabs. */
FUNCTION float distance_on(ruler r, float x) {
    return r.is_linear ? f32_from_bits(magnitude_bits(x)) - r.threshold
                       : (float)((int)magnitude_bits(x) - (int)f32_bits(r.threshold));
}

/* The scale that puts M into the last cell. */
FUNCTION float fitting_scale(ruler r, float peak) {
    double scale = peak > r.threshold ? r.side_cells / (double)distance_on(r, peak) : 1;
    return scale < LARGEST_FLOAT ? (float)scale : LARGEST_FLOAT;
}

FUNCTION int cell_of(ruler r, float x) {
    float steps = distance_on(r, x) * r.scale, last = (float)(r.side_cells - 1);
    steps = steps > 0 ? steps : 0;
    steps = steps < last ? steps : last;
    return r.side_cells + ((int)steps ^ (int)f32_bits(x) >> 31);
}

/* The first stride of a binary search that covers the edges of any one cell. */
FUNCTION int first_stride(GLOBAL const survey *found) {
    return 1 << (63 - leading_zeros(found->crowd | 1));
}

#endif
