/* The plain loops of `naive`, in the type of the result. */
#ifndef REDUCE_NAIVE_H
#define REDUCE_NAIVE_H

#include "reduce/job.h"

FUNCTION result add_element(result sum, const job *j, i64 row, i64 col) {
    int weight = weight_at(j, row, col);
    return weight ? sum + (result)weight * j->block[col * j->pitch + row] : sum;
}

/* Every step-th element of the block, from the first-th on. */
FUNCTION result add_share(const job *j, int first, int step) {
    result sum = 0;
    i64 row = first % j->rows, row_step = step % j->rows, col_step = step / j->rows;
    for (i64 col = first / j->rows; col < j->cols; col += col_step) {
        sum = add_element(sum, j, row, col);
        row += row_step;
        if (row >= j->rows) {
            row -= j->rows;
            col++;
        }
    }
    return sum;
}

/* Item takes every step-th of the tile's rows or columns. */
FUNCTION void sum_lines(const job *j, region tile, int item, int step) {
    int by_rows = j->op == OP_ROWWISE;
    i64 end = by_rows ? tile.row_end : tile.col_end, length = by_rows ? j->cols : j->rows;
    for (i64 line = (by_rows ? tile.row : tile.col) + item; line < end; line += step) {
        result sum = 0;
        for (i64 i = 0; i < length; i++)
            sum = add_element(sum, j, by_rows ? line : i, by_rows ? i : line);
        j->sums[line] = sum;
    }
}

#endif
