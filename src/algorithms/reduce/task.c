/* From parameters to a task, and what can be said of it without the data. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "algorithms/reduce/reduce.h"

gb_type reduce_type(const gb_values *params) {
    return gb_is(params, "type", "f32") ? GB_F32 : gb_is(params, "type", "f64") ? GB_F64 : GB_I32;
}

static bool parse_block(const char *text, reduce_block *block) {
    int64_t *const fields[] = {&block->row, &block->col, &block->rows, &block->cols};
    for (int i = 0; i < 4; i++) {
        char *end = NULL;
        *fields[i] = strtoll(text, &end, 10);
        if (!isdigit((unsigned char)*text) || *end != (i < 3 ? ':' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

static gb_status block_of(const gb_values *params, reduce_block *block) {
    int64_t rows = gb_int(params, "rows"), cols = gb_int(params, "cols");
    const char *text = gb_text(params, "block");
    *block = (reduce_block){.rows = rows, .cols = cols};
    if (*text && !parse_block(text, block))
        return gb_fail(GB_BAD_INPUT,
                       "block must be row:col:rows:cols, four whole numbers such as 0:1:2:2, not "
                       "\"%s\"",
                       text);
    if (block->rows == 0 || block->cols == 0)
        return gb_fail(GB_BAD_INPUT, "block %s is empty; it is row:col:rows:cols", text);
    bool too_low = block->rows > rows - block->row;
    if (too_low || block->cols > cols - block->col)
        return gb_fail(GB_BAD_INPUT,
                       "block %s reaches outside the %" PRId64 " x %" PRId64
                       " matrix, whose last %s is %" PRId64 "; a block is row:col:rows:cols",
                       text, rows, cols, too_low ? "row" : "column", (too_low ? rows : cols) - 1);
    return GB_OK;
}

gb_status reduce_task_of(const gb_values *params, reduce_task *task) {
    *task = (reduce_task){.op = gb_is(params, "op", "sum")       ? OP_SUM
                                : gb_is(params, "op", "colwise") ? OP_COLWISE
                                : gb_is(params, "op", "rowwise") ? OP_ROWWISE
                                                                 : OP_SYMMETRIC,
                          .type = reduce_type(params),
                          .no_diag = gb_is(params, "no_diag", "true"),
                          .pitch = gb_int(params, "rows")};
    if (block_of(params, &task->block))
        return gb_failure();
    int64_t rows = task->block.rows, cols = task->block.cols;
    if (task->op == OP_SYMMETRIC && rows != cols)
        return gb_fail(GB_BAD_INPUT,
                       "sum_symmetric needs a square %s, and this one is %" PRId64 " x %" PRId64,
                       *gb_text(params, "block") ? "block" : "matrix", rows, cols);
    task->sums = task->op == OP_COLWISE ? cols : task->op == OP_ROWWISE ? rows : 1;
    return GB_OK;
}

gb_status reduce_outline(const gb_values *params, gb_outline *outline) {
    reduce_task task;
    if (reduce_task_of(params, &task))
        return gb_failure();
    double rows = (double)task.block.rows, cols = (double)task.block.cols;
    double elements = task.op == OP_SYMMETRIC ? rows * (rows + 1) / 2 : rows * cols;
    if (task.no_diag)
        elements -= fmin(rows, cols);
    gb_array sums = gb_vector(task.type == GB_I32 ? GB_I64 : task.type, task.sums);
    *outline = (gb_outline){
        .iterations = 1,
        .outputs = {{.name = "sums", .shape = sums}},
        .least_bytes = elements * (double)gb_type_size(task.type) + (double)gb_array_bytes(&sums),
        .operations = elements,
        .arithmetic = task.type == GB_F32   ? GB_FLOPS_32
                      : task.type == GB_F64 ? GB_FLOPS_64
                                            : GB_NO_RESOURCE,
    };
    return GB_OK;
}
