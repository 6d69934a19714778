/* Adding a tile's exact digits on an OpenCL CPU, a vector of features at a time. Its compiler does
 * not find these vectors by itself. */
#ifndef KMEANS_SERIAL_ACCUMULATE_H
#define KMEANS_SERIAL_ACCUMULATE_H

#include "kmeans/table.h"

/* Features past the last whole vector are added one by one. */
#if FEATURES % 16 == 0 || FEATURES > 48
#define STRETCH 16
#elif FEATURES % 8 == 0
#define STRETCH 8
#else
#define STRETCH 4
#endif

#define JOIN(name, width) name##width
#define OF_WIDTH(name, width) JOIN(name, width)
#define STRETCH_OF(name) OF_WIDTH(name, STRETCH)
#define load_stretch STRETCH_OF(vload)
#define store_stretch STRETCH_OF(vstore)
#define as_cells STRETCH_OF(convert_long)

#if REAL_BITS == 32
typedef STRETCH_OF(float) stretch;
typedef STRETCH_OF(int) stretch_bits;
#define bits_of_stretch STRETCH_OF(as_int)
#else
typedef STRETCH_OF(double) stretch;
typedef STRETCH_OF(long) stretch_bits;
#define bits_of_stretch STRETCH_OF(as_long)
#endif

/* add_value in every lane. A lane of the result is -1 if it fits, and otherwise 0. */
FUNCTION stretch_bits add_stretch(LOCAL cell *cells, stretch x, stretch units) {
    stretch_bits digits[DIGITS], fits = fabs(x) <= units * LARGEST_DIGIT;
    real scale = ROUNDER;
    UNROLL
    for (int i = 0; i < DIGITS; i++) {
        stretch rounder = units * scale, rounded = x + rounder;
        digits[i] = bits_of_stretch(rounded) - bits_of_stretch(rounder);
        x -= rounded - rounder;
        scale *= NEXT_DIGIT;
    }
    fits &= x == 0;
    UNROLL
    for (int i = 0; i < DIGITS; i++, cells += FEATURES)
        store_stretch(load_stretch(0, cells) + as_cells(digits[i] & fits), 0, cells);
    return fits;
}

FUNCTION void sum_tile(const tile *t, int sign, sum_table table, LOCAL int *shared_labels) {
    /* No store can touch a copy, so a short point's rounders are computed once. */
    real units[FEATURES];
    for (int f = 0; f < FEATURES; f++)
        units[f] = table.units[f];
    stretch_bits fits = -1;
    bool rest_fits = true;
    for (int at = 0; at < t->size; at++) {
        int cluster = t->nearest[at], f = 0;
        if (!is_cluster(cluster))
            continue;
        GLOBAL const real *point = t->points + row_at(t, at) * POINT_STRIDE;
        for (; f + STRETCH <= FEATURES; f += STRETCH)
            fits &=
                add_stretch(table.cells + cluster * ROW_CELLS + f,
                            (real)sign * load_stretch(0, point + f), load_stretch(0, units + f));
        for (; f < FEATURES; f++)
            rest_fits &= add_value(table, cluster, f, (real)sign * point[f]);
    }
    if (!all(fits) || !rest_fits)
        for (int at = 0; at < t->size; at++)
            if (is_cluster(t->nearest[at]))
                add_leftovers(table.sums, table.units, t->nearest[at], point_at(t, at), sign, 0,
                              FEATURES, 1);
}

#endif
