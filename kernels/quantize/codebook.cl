/* From the values to the tables that quantize them: the threshold search, then an item for each
 * code, then one for each cell of the coarse table. The tables cost little more than a launch. */
#include "quantize/bins.h"
#include "quantize/cells.h"
#include "quantize/threshold.h"

KERNEL(GROUP_SIZE)
describe_codes(i64 method, i64 bins, i64 span, i64 cell_count, GLOBAL survey *found,
               GLOBAL const float *levels, GLOBAL float *code_values, GLOBAL float *boundaries,
               GLOBAL float *edges, i64 first_level) {
    quantizer q = quantizer_of(method, bins, found, levels + first_level);
    i64 end = span_end(bins, span);
    for (i64 code = GROUP_INDEX * span + ITEM; code < end; code += GROUP_SIZE)
        describe_code(q, (int)code, code_values, boundaries, edges);
    if (GROUP_INDEX == 0 && ITEM == 0) {
        found->scales[NEGATIVE_SIDE] = scale_of(q, NEGATIVE_SIDE);
        found->scales[POSITIVE_SIDE] = scale_of(q, POSITIVE_SIDE);
        found->cell_scale = fitting_scale(ruler_of(method, cell_count, found), q.peak);
    }
}

FUNCTION int edges_before(ruler r, GLOBAL const float *edges, int bins, int cell) {
    int low = 0, high = bins - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (cell_of(r, edges[middle]) < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

KERNEL(GROUP_SIZE)
fill_cells(i64 method, i64 bins, i64 span, i64 cell_count, GLOBAL survey *found,
           GLOBAL const float *edges, GLOBAL u16 *cells) {
    ruler r = ruler_of(method, cell_count, found);
    int end = (int)span_end(cell_count, span), crowd = 0;
    for (int cell = (int)(GROUP_INDEX * span) + ITEM; cell < end; cell += GROUP_SIZE) {
        int before = edges_before(r, edges, (int)bins, cell);
        int inside = edges_before(r, edges, (int)bins, cell + 1) - before;
        cells[cell] = (u16)before;
        crowd = inside > crowd ? inside : crowd;
    }
    /* A search always looks at one edge. */
    if (crowd > 1)
        global_max_u32(&found->crowd, (u32)crowd);
}
