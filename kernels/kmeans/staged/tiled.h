/* Labelling by the defined distance, laid out like a matrix product. DEPTH features of the group's
 * points and of a block of centroids stand turned in local memory, and each item keeps ITEM_POINTS
 * by ITEM_CLUSTERS distances in registers, so that a value loaded serves eight of them. */
#ifndef KMEANS_STAGED_TILED_H
#define KMEANS_STAGED_TILED_H

#include "kmeans/staged/stage.h"

/* An item's centroids are two runs of 16 bytes, so that a team's loads fall in different banks. */
#define RUN (128 / REAL_BITS)
#define ITEM_CLUSTERS (2 * RUN)
#define BLOCK_CLUSTERS (TEAM * ITEM_CLUSTERS)
#define POINTS_PITCH (GROUP_POINTS + RUN)
#define CLUSTERS_PITCH (BLOCK_CLUSTERS + RUN)

FUNCTION int place_in_block(int c) {
    return (c / RUN * TEAM + MEMBER) * RUN + c % RUN;
}

/* Rows past the last repeat it, and cannot win twice. Features past the last are zero, which leaves
 * a distance as it is. The rows are consecutive, unless `chosen` lists them. */
FUNCTION void turn(LOCAL real *to, int rows, GLOBAL const real *from, LOCAL const u32 *chosen,
                   int last_row, int first) {
    for (int i = ITEM; i < rows * (DEPTH / PACK); i += GROUP_SIZE) {
        int row = i / (DEPTH / PACK), f = i % (DEPTH / PACK) * PACK;
        real values[PACK] = {0};
        i64 source = chosen ? chosen[row] : min(row, last_row);
        if (FEATURES % DEPTH == 0 || first + f < FEATURES)
            load_pack(from + source * FEATURES + first + f, values);
        UNROLL
        for (int v = 0; v < PACK; v++)
            to[(f + v) * (rows + RUN) + row] = values[v];
    }
}

FUNCTION void add_squares(LOCAL const real *xs, LOCAL const real *cs,
                          real distances[ITEM_POINTS][ITEM_CLUSTERS]) {
#pragma unroll 4
    for (int f = 0; f < DEPTH; f++) {
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++) {
            real x = xs[f * POINTS_PITCH + ITEM / TEAM * ITEM_POINTS + p];
            UNROLL
            for (int c = 0; c < ITEM_CLUSTERS; c++) {
                real difference = x - cs[f * CLUSTERS_PITCH + place_in_block(c)];
                distances[p][c] = fma(difference, difference, distances[p][c]);
            }
        }
    }
}

KERNEL(GROUP_SIZE) label_tiled(STAGE_ARGUMENTS) {
    LOCAL_ARRAY __attribute__((aligned(16))) real xs[DEPTH * POINTS_PITCH];
    LOCAL_ARRAY __attribute__((aligned(16))) real cs[DEPTH * CLUSTERS_PITCH];
    LOCAL_ARRAY choice choices[GROUP_POINTS * TEAM];
    LOCAL_ARRAY u32 rows[PRUNED ? GROUP_POINTS : 1];
    selection chosen = select_points(pruning_state, count);
    i64 first = GROUP_INDEX * GROUP_POINTS;
    open_list(book);
    if (first >= chosen.count)
        return;
    int size = (int)min(chosen.count - first, (i64)GROUP_POINTS);
#if PRUNED
    for (int at = ITEM; at < GROUP_POINTS; at += GROUP_SIZE)
        rows[at] = (u32)chosen_row(chosen, first + min(at, size - 1));
    BARRIER();
#endif
    LOCAL choice *own = choices + ITEM / TEAM * ITEM_POINTS * TEAM + MEMBER;
    for (int p = 0; p < ITEM_POINTS; p++)
        own[p * TEAM] = no_choice();

    for (int block = 0; block < CLUSTERS; block += BLOCK_CLUSTERS) {
        real distances[ITEM_POINTS][ITEM_CLUSTERS] = {{0}};
        for (int f = 0; f < FEATURES; f += DEPTH) {
            turn(xs, GROUP_POINTS, points + (PRUNED ? 0 : first) * FEATURES, PRUNED ? rows : 0,
                 size - 1, f);
            turn(cs, BLOCK_CLUSTERS, centroids + (i64)block * FEATURES, 0, CLUSTERS - 1 - block, f);
            BARRIER();
            add_squares(xs, cs, distances);
            BARRIER();
        }
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++) {
            choice best = own[p * TEAM];
            UNROLL
            for (int c = 0; c < ITEM_CLUSTERS; c++) {
#if PRUNED
                if (block + place_in_block(c) < CLUSTERS)
                    best.second = fmin(best.second, fmax(distances[p][c], best.distance));
#endif
                bool wins = distances[p][c] < best.distance;
                best.cluster = wins ? block + place_in_block(c) : best.cluster;
                best.distance = fmin(distances[p][c], best.distance);
            }
            own[p * TEAM] = best;
        }
    }

    BARRIER();
    for (int at = ITEM; at < size; at += GROUP_SIZE) {
        choice best = team_choice(choices + at * TEAM);
        i64 row = PRUNED ? rows[at] : first + at;
        labels[row] = (stored_label)best.cluster;
#if PRUNED
        keep_defined_gap(chosen, row, best.distance, best.second);
#endif
    }
}

#endif
