/* A front's operations for a CPU's thread. They work on whole vectors of rows, and so also compute
 * entries above the diagonal and below the last row, which nothing depends on. */
#ifndef CHOLESKY_SERIAL_H
#define CHOLESKY_SERIAL_H

#include "cholesky/front.h"
#include "cholesky/vector.h"

/* An item that is alone shares nothing. */
#define SHARED_ARRAY
enum { SHARED_DOUBLES = 1 };

FUNCTION void clear_columns(const front *f, int first, int end) {
    for (int column = first; column < end; column++) {
        GLOBAL double *entries = column_of(f, column);
        for (int row = cholesky_first_row(column - column % SIDE, true); row < f->shape.height;
             row += CHOLESKY_LANES)
            store_vector(repeated(0), entries + row);
    }
}

FUNCTION void add_child(const front *f, cholesky_front child, GLOBAL const int *places, int first,
                        int end) {
    i64 from_stride = child.height - child.skipped;
    for (int column = first; column < end; column += SIDE) {
        int target = places[column / SIDE] * SIDE;
        i64 to_stride = f->shape.height - (target < f->shape.pivots ? 0 : f->shape.skipped);
        GLOBAL const double *from = f->updates + update_at(child, column);
        GLOBAL double *to = column_of(f, target);
        for (int block = column / SIDE; block <= child.side / SIDE; block++) {
            UNROLL
            for (int j = 0; j < SIDE; j++)
                add_block_column(from + j * from_stride + block * SIDE,
                                 to + j * to_stride + places[block] * SIDE);
        }
    }
}

/* Keeps so many vectors of so many columns in registers. */
FUNCTION void subtract_in_registers(const front *f, cholesky_tile tile, int vectors, int columns) {
    vector sums[6][STRIP];
    GLOBAL double *to = column_of(f, tile.first_column) + tile.first_row;
    i64 stride = f->shape.height - (tile.first_column < f->shape.pivots ? 0 : f->shape.skipped);
    UNROLL
    for (int j = 0; j < columns; j++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[j][v] = load_vector(to + j * stride + v * CHOLESKY_LANES);
    }
    for (int pivot = tile.first_pivot; pivot < tile.end_pivot; pivot++) {
        GLOBAL const double *from = panel_column(f, pivot);
        vector rows[STRIP];
        UNROLL
        for (int v = 0; v < vectors; v++)
            rows[v] = load_vector(from + tile.first_row + v * CHOLESKY_LANES);
        UNROLL
        for (int j = 0; j < columns; j++) {
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[j][v] =
                    less_product(sums[j][v], rows[v], repeated(from[tile.first_column + j]));
        }
    }
    UNROLL
    for (int j = 0; j < columns; j++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            store_vector(sums[j][v], to + j * stride + v * CHOLESKY_LANES);
    }
}

FUNCTION void subtract_strip(const front *f, cholesky_tile strip, int vectors) {
    int end = cholesky_least(strip.end_column, strip.first_row + vectors * CHOLESKY_LANES);
    for (; strip.first_column < end; strip.first_column += 6) {
        if (SIDE == 6 || strip.first_column + 3 < end)
            subtract_in_registers(f, strip, vectors, 6);
        else
            subtract_in_registers(f, strip, vectors, 3);
    }
}

RARE_FUNCTION void subtract_tile(const front *whole, cholesky_tile tile) {
    enum { DEPTH = 96 }; /* pivots, whose strip of rows stays in the first cache */
    const front f = *whole;
    cholesky_tile strip = tile;
    for (; strip.first_pivot < tile.end_pivot; strip.first_pivot += DEPTH) {
        strip.end_pivot = cholesky_least(strip.first_pivot + DEPTH, tile.end_pivot);
        for (strip.first_row = tile.first_row; strip.first_row < tile.end_row;
             strip.first_row += STRIP * CHOLESKY_LANES) {
            int vectors = cholesky_parts_of(tile.end_row - strip.first_row, CHOLESKY_LANES);
            if (vectors >= STRIP)
                subtract_strip(&f, strip, STRIP);
            else if (STRIP > 2 && vectors == 2)
                subtract_strip(&f, strip, cholesky_least(2, STRIP));
            else
                subtract_strip(&f, strip, 1);
        }
    }
}

/* Leaves the inverses on the diagonal. */
FUNCTION void factor_block_column(const front *f, int first) {
    double lower[SIDE][SIDE];
    UNROLL
    for (int j = 0; j < SIDE; j++) {
        UNROLL
        for (int i = j; i < SIDE; i++) {
            double rest = panel_column(f, first + j)[first + i];
            UNROLL
            for (int k = 0; k < j; k++)
                rest = fma(-lower[i][k], lower[j][k], rest);
            lower[i][j] = i == j ? inverse_root(rest) : rest * lower[j][j];
        }
    }
    for (int row = cholesky_first_row(first, true); row <= f->shape.side; row += CHOLESKY_LANES) {
        vector x[SIDE];
        UNROLL
        for (int j = 0; j < SIDE; j++) {
            x[j] = load_vector(panel_column(f, first + j) + row);
            UNROLL
            for (int k = 0; k < j; k++)
                x[j] = less_product(x[j], x[k], repeated(lower[j][k]));
            x[j] = product_of(x[j], repeated(lower[j][j]));
            store_vector(x[j], panel_column(f, first + j) + row);
        }
    }
    UNROLL
    for (int j = 0; j < SIDE; j++)
        panel_column(f, first + j)[first + j] = lower[j][j];
}

FUNCTION void factor_pivots(const front *f, int first, int end, int part, const double *shared) {
    (void)part, (void)shared;
    for (int column = first; column < end; column += SIDE) {
        cholesky_tile earlier = {first,
                                 column,
                                 column,
                                 column + SIDE,
                                 cholesky_first_row(column, true),
                                 f->shape.side + 1};
        if (column > first)
            subtract_tile(f, earlier);
        factor_block_column(f, column);
    }
}

FUNCTION void substitute_front(const front *f, const double *shared) {
    (void)shared;
    for (int first = f->shape.pivots - SIDE; first >= 0; first -= SIDE) {
        double rest[SIDE];
        UNROLL
        for (int j = 0; j < SIDE; j++)
            rest[j] = panel_column(f, first + j)[f->shape.side];
        for (int block = f->shape.side / SIDE - 1; block > first / SIDE; block--) {
            GLOBAL const double *x = f->system + cholesky_vector_at(SIDE, f->vertices[block]);
            UNROLL
            for (int i = SIDE - 1; i >= 0; i--) {
                UNROLL
                for (int j = 0; j < SIDE; j++)
                    rest[j] = fma(-panel_column(f, first + j)[block * SIDE + i], x[i], rest[j]);
            }
        }
        GLOBAL double *solution = solution_of(f, first);
        UNROLL
        for (int i = SIDE - 1; i >= 0; i--) {
            double x = solution[i] = rest[i] * panel_column(f, first + i)[first + i];
            UNROLL
            for (int j = 0; j < i; j++)
                rest[j] = fma(-panel_column(f, first + j)[first + i], x, rest[j]);
        }
    }
}

#endif
