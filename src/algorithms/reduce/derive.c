/* The derived arrays. Only bounds use the magnitudes: no kernel sees them. */
#include "algorithms/reduce/reduce.h"

#include "base/numbers.h"

enum { SIDE = 256 }; /* the rows in a band, and the bands of columns in a whole sum */

static double magnitude_at(const gb_array *columns, const reduce_task *task, int64_t row,
                           int64_t col) {
    if (row == col ? task->no_diag : task->op == OP_SYMMETRIC && row > col)
        return 0;
    double size = fabs(gb_array_at(columns, task->block.col + col, task->block.row + row));
    return !isfinite(size) ? 0 : task->op == OP_SYMMETRIC && row < col ? 2 * size : size;
}

static void add_magnitudes_of_rows(const gb_array *columns, const reduce_task *task, double *sums) {
#pragma omp parallel for
    for (int64_t top = 0; top < task->block.rows; top += SIDE)
        for (int64_t col = 0; col < task->block.cols; col++)
            for (int64_t row = top; row < least(top + SIDE, task->block.rows); row++)
                sums[row] += magnitude_at(columns, task, row, col);
}

/* In a fixed order, since the digest of the result is part of the cached answer's key. */
static void add_magnitudes(const gb_array *columns, const reduce_task *task, double *sums) {
    if (task->op == OP_ROWWISE) {
        add_magnitudes_of_rows(columns, task, sums);
        return;
    }
    int64_t cols = task->block.cols, span = task->op == OP_COLWISE ? 1 : gb_parts_of(cols, SIDE);
    double parts[SIDE] = {0}, *of_span = task->op == OP_COLWISE ? sums : parts;
#pragma omp parallel for
    for (int64_t first = 0; first < cols; first += span) {
        double sum = 0;
        for (int64_t col = first; col < least(first + span, cols); col++)
            for (int64_t row = 0; row < task->block.rows; row++)
                sum += magnitude_at(columns, task, row, col);
        of_span[first / span] = sum;
    }
    for (int i = 0; i < SIDE; i++)
        sums[0] += parts[i];
}

gb_status reduce_derive(gb_case *problem) {
    reduce_task task;
    gb_input *block = &problem->derived[REDUCE_BLOCK];
    gb_input *magnitudes = &problem->derived[REDUCE_MAGNITUDES];
    if (reduce_task_of(&problem->params, &task) || gb_input_new(gb_vector(GB_I64, 4), block) ||
        gb_input_new(gb_vector(GB_F64, task.sums), magnitudes))
        return gb_failure();
    *(reduce_block *)block->array.data = task.block;
    double *sizes = magnitudes->array.data;
    add_magnitudes(&problem->inputs[0].array, &task, sizes);
    for (int64_t i = 0; task.type == GB_I32 && i < task.sums; i++)
        if (sizes[i] >= 0x1.fffp62)
            return gb_fail(GB_UNSUPPORTED, "a sum of these i32 values could overflow int64");
    return GB_OK;
}
