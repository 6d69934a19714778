/* How the work is cut up for a device. None of it changes the answer. */
#ifndef QUANTIZE_SHAPE_H
#define QUANTIZE_SHAPE_H

#include <gpubench/algorithm.h>

#include "algorithms/quantize/task.h"

enum { ROW_GROUPS = SCAN_ROW / SORT_BINS };

typedef struct {
    int group_size;
    int64_t cells;      /* of the coarse table */
    int64_t local_bins; /* room for tables in local memory; 0 leaves them in global memory */

    /* What one group takes: of the values, or of a table's entries. */
    int64_t sift_span, quantize_span, dequantize_span, entry_span;
    int64_t sort_rows;  /* of counts, each for ROW_GROUPS groups */
    int64_t level_span; /* of Lloyd's levels */
    int64_t round;      /* its iterations between two waits of the host */
} quantize_shape;

quantize_shape quantize_choose_shape(const gb_setup *setup, const quantize_task *task);

#endif
