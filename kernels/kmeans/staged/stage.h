/* What the staged kernels share. In labelling, TEAM neighbouring items have the same ITEM_POINTS
 * points, and share out the centroids.
 *
 * Beyond what tile.h lists, the host defines TEAM, and
 *   FILTERED      1 to label through half-precision products, and 0 by the definition alone
 *   DEPTH         the features of defined distances that are in local memory at once
 *   SHARERS       the items that add up one point: see sharing.h
 *   ORDERED_ITERATIONS        so many add up the points in another pass; later ones have moves.h
 *   STRIP_FEATURES, STRIP_SHARERS, STRIP_SIZE  that pass is strips.h, or with 0 order.h and sum.h
 *   ORDER_SIZE, BINS, WINDOW  the items of a group that orders, its counts and its room for entries
 *   RUN_POINTS    the most ordered points that an item adds up at a time
 * and for the filter
 *   TENSOR        1 when tensor cores form the products; by wgmma if there are RING_SLOTS
 *   LEGS, LEG_STEPS, CHUNK_CLUSTERS, BAND_CLUSTERS  how it cuts them up: see scores.h
 *   KEEPS_HALVES, STORED_STEPS                      see points.h
 *   BLOCK_GROUPS  the groups that share one ring, and any table: see common.h. Only CUDA has more
 * than 1 RESIDENT      the blocks that should share a multiprocessor, or 0 PAIRWISE         1 to
 * use pairwise.h on a selection GANGS, LANE_FEATURES  the shape of sliced.h, or 0 without it
 *   IS_HOPPER     1 on compute capability 9.0 */
#ifndef KMEANS_STAGED_STAGE_H
#define KMEANS_STAGED_STAGE_H

#include "kmeans/staged/layout.h"
#include "kmeans/tile.h"
#include "sharing.h"

#define STAGE_ARGUMENTS                                                                            \
    PASS_ARGUMENTS, GLOBAL entry *RESTRICT list, GLOBAL ledger *RESTRICT book,                     \
        GLOBAL const real *RESTRICT frame, GLOBAL u32 *RESTRICT packed, GLOBAL void *halves,       \
        i64 iteration

/* The filter's groups are launched in blocks, along the second dimension. */
#if BLOCK_GROUPS > 1
#define GROUP_IN_BLOCK ((int)threadIdx.y)
#define GROUP_BARRIER()                                                                            \
    asm volatile("bar.sync %0, %1;" : : "r"(GROUP_IN_BLOCK + 1), "n"(GROUP_SIZE) : "memory")
#else
#define GROUP_IN_BLOCK 0
#define GROUP_BARRIER() GLOBAL_BARRIER()
#endif
#define BLOCK_SIZE (BLOCK_GROUPS * GROUP_SIZE)
#define BLOCK_ITEM (GROUP_IN_BLOCK * GROUP_SIZE + ITEM)

#define TEAMS (GROUP_SIZE / TEAM)
#define MEMBER (ITEM & (TEAM - 1))
#define GROUP_POINTS (TEAMS * ITEM_POINTS)

/* The kernel that labels empties the ordered list. */
FUNCTION void open_list(GLOBAL ledger *book) {
    if (GROUP_INDEX == 0 && ITEM == 0)
        book->ordered = 0;
}

typedef struct {
    u32 row;
    int from, to; /* the first may be NO_CLUSTER */
} move;

FUNCTION bool leaves(move point) {
    return KEEPS_SUMS ? point.from != NO_CLUSTER : false;
}

FUNCTION int lowest_one(u32 bits) {
    return count_ones(~bits & (bits - 1));
}

/* Counts up, and from `last` back to zero. NVIDIA's GPUs do that themselves, so that the item need
 * not wait for the number until it uses it. */
FUNCTION u32 draw_number(GLOBAL u32 *count, u32 last) {
    u32 number;
#if TENSOR
    asm volatile("atom.global.inc.u32 %0, [%1], %2;" : "=r"(number) : "l"(count), "r"(last));
#else
    number = global_add_u32(count, 1);
    if (number == last)
        global_add_u32(count, ~last);
#endif
    return number;
}

#define HAS_SECOND (PRUNED || FILTERED)

typedef struct {
    real distance;
    int cluster;
#if HAS_SECOND
    real second; /* the next least distance */
#endif
} choice;

/* Where all distances overflow, the definition gives cluster 0. */
FUNCTION choice no_choice(void) {
    choice none = {REAL_INFINITY, 0};
#if HAS_SECOND
    none.second = REAL_INFINITY;
#endif
    return none;
}

FUNCTION choice better(choice a, choice b) {
    bool b_wins = b.distance < a.distance || (b.distance == a.distance && b.cluster < a.cluster);
#if HAS_SECOND
    a.second = b.second = fmin(fmin(a.second, b.second), fmax(a.distance, b.distance));
#endif
    return b_wins ? b : a;
}

FUNCTION choice team_choice(LOCAL const choice *members) {
    choice best = members[0];
    for (int i = 1; i < TEAM; i++)
        best = better(best, members[i]);
    return best;
}

#endif
