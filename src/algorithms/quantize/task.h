/* A case's parameters in the form that kernels take. A plug-in can use this header too. */
#ifndef QUANTIZE_TASK_H
#define QUANTIZE_TASK_H

#include <gpubench/params.h>

#include "quantize/layout.h"

typedef struct {
    int method;
    int64_t count, bins, levels, iterations;
    int64_t rank;     /* t's place among the sorted magnitudes, or -1 if it is given */
    double threshold; /* if it is given */
    int64_t code_bytes;
} quantize_task;

static inline quantize_task quantize_task_of(const gb_values *params) {
    quantize_task task;
    task.method = gb_is(params, "method", "uniform") ? METHOD_UNIFORM
                  : gb_is(params, "method", "log")   ? METHOD_LOG
                                                     : METHOD_LLOYD;
    task.count = gb_int(params, "n");
    task.bins = gb_int(params, "bins");
    task.levels = (task.bins - 1) / 2;
    task.iterations = task.method == METHOD_LLOYD ? gb_int(params, "iterations") : 1;
    int64_t rank = (int64_t)(gb_real(params, "threshold_fraction") * (double)task.count);
    task.rank = !gb_is(params, "threshold", "auto") ? -1 : rank - (rank == task.count);
    task.threshold = gb_real(params, "threshold");
    task.code_bytes = gb_is(params, "code_bits", "auto") ? 1 + (task.bins > 256)
                                                         : gb_int(params, "code_bits") / 8;
    return task;
}

/* The most magnitudes that can lie above t. */
static inline int64_t quantize_most_above(const quantize_task *task) {
    return task->count - 1 - task->rank;
}

/* Enough rows of blocks for a prefix sum at every index up to that count. */
static inline int64_t quantize_block_rows(const quantize_task *task) {
    return quantize_most_above(task) / BLOCK_KEYS / SCAN_ROW + 1;
}

#endif
