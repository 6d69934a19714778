/* A front's operations for a GPU's group. Fronts stay in global memory, and most are small, so
 * these are written for few round trips to it: an item loads all that it needs before it stores.
 *
 * The parts of an operation each factor its diagonal block for themselves. So that block stays as
 * it is: its factor goes above the diagonal, and the inverse pivots below the right-hand side. */
#ifndef CHOLESKY_GROUP_H
#define CHOLESKY_GROUP_H

#include "cholesky/front.h"

#define SHARED_ARRAY LOCAL_ARRAY

enum {
    STEP = CHOLESKY_GROUP_STEP,
    TILE = CHOLESKY_GROUP_TILE,
    TEAM = 16, /* items along each side of a tile */
    EACH = TILE / TEAM,
    KNOWN = 192, /* values of the solution that a group holds at once */
    SHARED_DOUBLES = KNOWN + STEP * (STEP - 1) / 2,
};

FUNCTION void clear_columns(const front *f, int first, int end) {
    for (int column = first + ITEM / TEAM; column < end; column += TEAM)
        for (int row = column + ITEM % TEAM; row <= f->shape.side; row += TEAM)
            column_of(f, column)[row] = 0;
}

FUNCTION int place_of(GLOBAL const int *places, int row) {
    return places[row / SIDE] * SIDE + row % SIDE;
}

FUNCTION void add_child(const front *f, cholesky_front child, GLOBAL const int *places, int first,
                        int end) {
    for (int left = first; left + ITEM / TEAM < end; left += TILE) {
        for (int row = left + ITEM % TEAM; row <= child.side; row += TILE) {
            GLOBAL double *to[EACH];
            int column = left + ITEM / TEAM, rows[EACH];
            double sums[EACH][EACH];
            UNROLL
            for (int i = 0; i < EACH; i++) {
                rows[i] = place_of(places, cholesky_least(row + i * TEAM, child.side));
                to[i] = column_of(f, place_of(places, cholesky_least(column + i * TEAM, end - 1)));
            }
            UNROLL
            for (int n = 0; n < EACH * EACH; n++) {
                int i = row + n % EACH * TEAM, j = column + n / EACH * TEAM;
                sums[n / EACH][n % EACH] =
                    j < end && i >= j && i <= child.side
                        ? to[n / EACH][rows[n % EACH]] + f->updates[update_at(child, j) + i]
                        : 0;
            }
            UNROLL
            for (int n = 0; n < EACH * EACH; n++) {
                int i = row + n % EACH * TEAM, j = column + n / EACH * TEAM;
                if (j < end && i >= j && i <= child.side)
                    to[n / EACH][rows[n % EACH]] = sums[n / EACH][n % EACH];
            }
        }
    }
}

FUNCTION void subtract_tile(const front *f, cholesky_tile tile) {
    int row = tile.first_row + ITEM % TEAM, column = tile.first_column + ITEM / TEAM;
    if (row >= tile.end_row || column >= tile.end_column)
        return;
    int rows[EACH], columns[EACH];
    double sums[EACH][EACH];
    UNROLL
    for (int i = 0; i < EACH; i++) {
        rows[i] = cholesky_least(row + i * TEAM, tile.end_row - 1);
        columns[i] = cholesky_least(column + i * TEAM, tile.end_column - 1);
    }
    UNROLL
    for (int n = 0; n < EACH * EACH; n++) {
        int i = row + n % EACH * TEAM, j = column + n / EACH * TEAM;
        bool is_mine = i < tile.end_row && j < tile.end_column && i >= j;
        sums[n / EACH][n % EACH] = is_mine ? column_of(f, j)[i] : 0;
    }
    for (int pivot = tile.first_pivot; pivot < tile.end_pivot; pivot += 3) {
        double left[3][EACH], right[3][EACH];
        UNROLL
        for (int n = 0; n < 3 * EACH; n++) {
            left[n / EACH][n % EACH] = panel_column(f, pivot + n / EACH)[rows[n % EACH]];
            right[n / EACH][n % EACH] = panel_column(f, pivot + n / EACH)[columns[n % EACH]];
        }
        UNROLL
        for (int n = 0; n < 3 * EACH * EACH; n++) {
            int i = n % EACH, j = n / EACH % EACH, k = n / (EACH * EACH);
            sums[j][i] = fma(-left[k][i], right[k][j], sums[j][i]);
        }
    }
    UNROLL
    for (int n = 0; n < EACH * EACH; n++) {
        int i = row + n % EACH * TEAM, j = column + n / EACH * TEAM;
        if (i < tile.end_row && j < tile.end_column && i >= j)
            column_of(f, j)[i] = sums[n / EACH][n % EACH];
    }
}

/* An item has a row in its registers, which moves up by one with each pivot. The first STEP items
 * have the diagonal block. They publish each column, in two places in turn, and the next pivot. */
FUNCTION void factor_pivots(const front *f, int first, int end, int part, LOCAL double *shared) {
    LOCAL double *inverses = shared, *columns = shared + STEP;
    int width = end - first;
    bool is_diagonal = ITEM < width;
    int row = ITEM < STEP ? first + ITEM : end + part * (GROUP_SIZE - STEP) + ITEM - STEP;
    bool is_below = ITEM >= STEP && row <= f->shape.side;
    double x[STEP], pivot = is_diagonal ? panel_column(f, row)[row] : 1;
    UNROLL
    for (int k = 0; k < STEP; k++)
        x[k] = k < (is_below      ? width
                    : is_diagonal ? ITEM
                                  : 0)
                   ? panel_column(f, first + k)[row]
                   : 0;
    if (ITEM == 0)
        inverses[0] = inverse_root(pivot);
    if (ITEM < 4 * STEP)
        columns[ITEM] = 0;
    BARRIER();
    for (int k = 0; k < width; k++) {
        LOCAL double *column = columns + k % 2 * 2 * STEP;
        double entry = x[0] * inverses[k];
        pivot = fma(-entry, entry, pivot);
        if (is_diagonal && ITEM == k + 1)
            inverses[ITEM] = inverse_root(pivot);
        if (is_diagonal)
            column[ITEM] = entry;
        BARRIER();
        if (is_below)
            panel_column(f, first + k)[row] = entry;
        if (is_diagonal && ITEM > k && part == 0)
            panel_column(f, row)[first + k] = entry;
        if (is_below || is_diagonal) {
            UNROLL
            for (int j = 1; j < STEP; j++)
                x[j - 1] = fma(-entry, column[k + j], x[j]);
        }
    }
    if (is_diagonal && part == 0)
        panel_column(f, row)[f->shape.side + 1] = inverses[ITEM];
    BARRIER();
}

/* The rows before these two places. */
FUNCTION double less_rows(double rest, GLOBAL const double *entries, LOCAL const double *known,
                          int count) {
    double lower[STEP];
    UNROLL
    for (int i = 0; i < count; i++)
        lower[i] = entries[-1 - i];
    UNROLL
    for (int i = 0; i < count; i++)
        rest = fma(-lower[i], known[-1 - i], rest);
    return rest;
}

/* Takes some rows, whose solution is known, from the right-hand side of the first columns. */
FUNCTION void subtract_known(const front *f, int columns, int first, int end,
                             LOCAL const double *known) {
    for (int column = ITEM; column < columns; column += GROUP_SIZE) {
        GLOBAL double *entries = panel_column(f, column);
        double rest = entries[f->shape.side];
        int next = end;
        for (; next - STEP >= first; next -= STEP)
            rest = less_rows(rest, entries + next, known + next - first, STEP);
        for (; next > first; next -= SIDE)
            rest = less_rows(rest, entries + next, known + next - first, SIDE);
        entries[f->shape.side] = rest;
    }
}

FUNCTION void solve_diagonal(const front *f, int first, int width, LOCAL double *shared) {
    LOCAL double *known = shared, *lower = shared + KNOWN;
    for (int n = ITEM; n < width * STEP; n += GROUP_SIZE) {
        int i = n / STEP, j = n % STEP;
        if (j < i)
            lower[i * (i - 1) / 2 + j] = panel_column(f, first + i)[first + j];
    }
    double rest = ITEM < width ? panel_column(f, first + ITEM)[f->shape.side] : 0;
    double inverse = ITEM < width ? panel_column(f, first + ITEM)[f->shape.side + 1] : 0;
    for (int i = width - 1; i >= 0; i--) {
        if (ITEM == i)
            known[i] = rest * inverse;
        BARRIER();
        if (ITEM < i)
            rest = fma(-lower[i * (i - 1) / 2 + ITEM], known[i], rest);
    }
    if (ITEM < width)
        *solution_of(f, first + ITEM) = known[ITEM];
}

FUNCTION void substitute_front(const front *f, LOCAL double *shared) {
    int pivots = f->shape.pivots;
    for (int end = f->shape.side; end > pivots; end -= KNOWN) {
        int first = end - cholesky_least(KNOWN, end - pivots);
        if (first + ITEM < end)
            shared[ITEM] = *solution_of(f, first + ITEM);
        BARRIER();
        subtract_known(f, pivots, first, end, shared);
        FRONT_BARRIER();
    }
    for (int first = (pivots - 1) / STEP * STEP; first >= 0; first -= STEP) {
        int width = cholesky_least(STEP, pivots - first);
        solve_diagonal(f, first, width, shared);
        subtract_known(f, first, first, first + width, shared);
        FRONT_BARRIER();
    }
}

#endif
