/* The Schur complement of a small first set, formed as a dense matrix, so that a PCG step does not
 * touch the factors. Two factors of one eliminated vertex are a pair, and add -A'Z Z'A to the block
 * of their first ends, where Z = B L^-T. The set-up has sorted the pairs by block. */
#ifndef LM_FORMED_H
#define LM_FORMED_H

#include "lm/schur.h"

enum { SIDE = FIRST(dimension), ROWS_AT_ONCE = GROUP_SIZE == 1 ? SIDE : 1 };

FUNCTION void add_pair(const solver *s, GLOBAL const int *pair, int first_row,
                       double sums[][SIDE]) {
    real left[RESIDUALS][WIDEST], right[RESIDUALS][WIDEST], coupling[RESIDUALS][RESIDUALS];
    bool reads_one_column = ROWS_AT_ONCE == 1 ? !RECOMPUTES : false;
    if (!reads_one_column)
        fetch_jacobian(s, 0, pair[0], left);
    fetch_jacobian(s, 0, pair[1], right);
    GLOBAL const real *a = condensed_at(s, pair[0]) + Z_AT, *b = condensed_at(s, pair[1]) + Z_AT;
    UNROLL
    for (int i = 0; i < RESIDUALS * RESIDUALS; i++) {
        real sum = 0;
        UNROLL
        for (int j = 0; j < dimension(1); j++)
            sum =
                fma(a[i / RESIDUALS * dimension(1) + j], b[i % RESIDUALS * dimension(1) + j], sum);
        coupling[i / RESIDUALS][i % RESIDUALS] = sum;
    }
    for (int row = 0; row < ROWS_AT_ONCE; row++) {
        double weights[RESIDUALS] = {0};
        UNROLL
        for (int i = 0; i < RESIDUALS; i++) {
            real entry = reads_one_column ? kept_entry(s, 0, pair[0], JACOBIAN_BITS, i, first_row)
                                          : left[i][ROWS_AT_ONCE == 1 ? 0 : row];
            /* A GPU's registers cannot be indexed. */
            UNROLL
            for (int j = 1; j < (ROWS_AT_ONCE == 1 ? SIDE : 0); j++)
                entry = j == first_row && !reads_one_column ? left[i][j] : entry;
            UNROLL
            for (int k = 0; k < RESIDUALS; k++)
                weights[k] = fma((double)entry, (double)coupling[i][k], weights[k]);
        }
        UNROLL
        for (int j = 0; j < SIDE; j++) {
            UNROLL
            for (int k = 0; k < RESIDUALS; k++)
                sums[row][j] = fma(weights[k], (double)right[k][j], sums[row][j]);
        }
    }
}

FUNCTION void prefetch_pair(const solver *s, GLOBAL const int *pair) {
    for (int end = 0; end < 2; end++) {
        prefetch_jacobian(s, 0, pair[end]);
        PREFETCH(condensed_at(s, pair[end]) + Z_AT);
        PREFETCH(condensed_at(s, pair[end] + 1) - 1);
    }
}

/* An item sums some rows of a block over one run of its pairs. */
KERNEL(GROUP_SIZE) sum_pairs(SOLVER_ARGUMENTS) {
    enum { ITEMS = SIDE / ROWS_AT_ONCE, AHEAD = 4 };
    solver s = THE_SOLVER;
    lm_task by_block = lm_pair_task(&s.task);
    GLOBAL const int *starts = pairs + lm_starts_at(&by_block);
    GLOBAL const int *sorted = pairs + lm_sorted_pairs_at(&by_block);
    share mine = share_of(SETS == 2 ? by_block.runs * ITEMS : 0, span);
    for (int item = mine.first; item < mine.end; item += GROUP_SIZE) {
        int block = pairs[lm_owners_at(&by_block) + item / ITEMS];
        i64 first_run = lm_first_run(&by_block, block, starts[block]);
        i64 runs = lm_first_run(&by_block, block + 1, starts[block + 1]) - first_run;
        i64 length = starts[block + 1] - starts[block], number = item / ITEMS - first_run;
        i64 end = starts[block] + length * (number + 1) / runs;
        double rows[ROWS_AT_ONCE][SIDE] = {{0}};
        for (i64 pair = starts[block] + length * number / runs; pair < end; pair++) {
            prefetch_pair(&s, sorted + 2 * (i64)least(pair + AHEAD, s.task.pairs - 1));
            add_pair(&s, sorted + 2 * pair, item % ITEMS, rows);
        }
        for (int row = 0; row < ROWS_AT_ONCE; row++) {
            UNROLL
            for (int j = 0; j < SIDE; j++)
                s.partials[((i64)item * ROWS_AT_ONCE + row) * SIDE + j] = rows[row][j];
        }
    }
}

FUNCTION double sum_of_block(const solver *s, GLOBAL const int *pairs, int block, int entry) {
    lm_task by_block = lm_pair_task(&s->task);
    GLOBAL const int *starts = pairs + lm_starts_at(&by_block);
    i64 end = lm_first_run(&by_block, block + 1, starts[block + 1]);
    double sum = 0;
    LOADS_IN_FLIGHT(8)
    for (i64 number = lm_first_run(&by_block, block, starts[block]); number < end; number++)
        sum += s->partials[number * SIDE * SIDE + entry];
    return sum;
}

/* The matrix is neither scaled nor damped. A diagonal block has pairs only where two factors have
 * the same ends, and they count both ways round. */
KERNEL(GROUP_SIZE) form_matrix(SOLVER_ARGUMENTS) {
    solver s = THE_SOLVER;
    int side = s.task.first_vertices * SIDE;
    share mine = share_of(SETS == 2 ? side * side : 0, span);
    for (int entry = mine.first; entry < mine.end; entry += GROUP_SIZE) {
        int row = entry / side, column = entry % side, i = row % SIDE, j = column % SIDE;
        if (GROUP_SIZE > 1 && row < LM_MAILBOX_WORDS)
            mailbox_of(&s)[entry] = 0;
        if (column > row)
            continue;
        int block = lm_triangle(row / SIDE) + column / SIDE;
        double value = -sum_of_block(&s, pairs, block, i * SIDE + j);
        if (row / SIDE == column / SIDE)
            value += s.merged[block_at(&s, 0, row / SIDE) + lm_triangle(i) + j] -
                     sum_of_block(&s, pairs, block, j * SIDE + i);
        s.matrix[entry] = s.matrix[column * side + row] = value;
    }
}

#endif
