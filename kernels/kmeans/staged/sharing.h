/* How SHARERS items share out a point's features to add them up. Neighbours take neighbouring ones,
 * so that their loads and atomics touch neighbouring words however a row is aligned, and each item
 * keeps to the same few. */
#ifndef KMEANS_STAGED_SHARING_H
#define KMEANS_STAGED_SHARING_H

#include "kmeans/staged/stage.h"
#include "kmeans/table.h"

#define ITEM_FEATURES ((FEATURES + SHARERS - 1) / SHARERS)

FUNCTION bool has_feature(int sharer, int j) {
    return (j + 1) * SHARERS <= FEATURES || sharer + j * SHARERS < FEATURES;
}

/* Features past the last are zero. */
FUNCTION void load_share(GLOBAL const real *row, int sharer, real *values) {
    UNROLL
    for (int j = 0; j < ITEM_FEATURES; j++)
        values[j] = has_feature(sharer, j) ? (row + sharer)[j * SHARERS] : 0;
}

#endif
