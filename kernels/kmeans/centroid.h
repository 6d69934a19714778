/* In the kernels that work on centroids, a group has UPDATE_SIZE items, and CENTROID_ITEMS
 * neighbours share out the features of one. Both are powers of two. */
#ifndef KMEANS_CENTROID_H
#define KMEANS_CENTROID_H

#include "kmeans/tile.h"

#define FIRST_FEATURE (ITEM & (CENTROID_ITEMS - 1))

/* It may lie past the last. */
FUNCTION int own_centroid(void) {
    return (int)GROUP_INDEX * (UPDATE_SIZE / CENTROID_ITEMS) + ITEM / CENTROID_ITEMS;
}

/* Two sums over a centroid's items, for the first of them. Every item must call it. */
FUNCTION double2 centroid_total(LOCAL double2 *cells, double2 own) {
    UNROLL
    for (int apart = CENTROID_ITEMS / 2; apart > 0; apart /= 2) {
        if (FIRST_FEATURE >= apart && FIRST_FEATURE < 2 * apart)
            cells[ITEM] = own;
        BARRIER();
        if (FIRST_FEATURE < apart)
            own.x += cells[ITEM + apart].x, own.y += cells[ITEM + apart].y;
    }
    BARRIER();
    return own;
}

#endif
