/* Sharing work among groups, and sums whose order does not depend on how it was shared.
 * GROUP_SIZE is LM_LANES on a GPU and 1 on a CPU, where a group's span is long. */
#ifndef LM_SHARE_H
#define LM_SHARE_H

#include "lm/control.h"

#if GROUP_SIZE == 1
#define LANES_ARRAY
#define LANES_POINTER
#define LANES_BARRIER() ((void)0)
#define LOADS_IN_FLIGHT(count)
#else
/* Without volatile, PoCL 3.1 loses lanes when one sum follows another. */
#define LANES_ARRAY LOCAL_ARRAY volatile
#define LANES_POINTER LOCAL volatile
#define LANES_BARRIER() BARRIER()
#define PRAGMA(text) _Pragma(#text)
#define LOADS_IN_FLIGHT(count) PRAGMA(unroll count)
#endif

/* An item takes every GROUP_SIZE-th of these. */
typedef struct {
    int first, end;
} share;

FUNCTION int least(i64 a, i64 b) {
    return (int)(a < b ? a : b);
}

FUNCTION share share_of(int count, i64 span) {
    share mine = {least(GROUP_INDEX * span + ITEM, count), least((GROUP_INDEX + 1) * span, count)};
    return mine;
}

FUNCTION bool is_first_item(void) {
    return GROUP_INDEX == 0 && ITEM == 0;
}

/* A sum's terms are cut into blocks. Within a block, term i goes to lane i % LM_LANES. */
FUNCTION int block_length(int terms) {
    return LM_LANES * (terms / (LM_LANES * LM_MOST_BLOCKS) + 1);
}

FUNCTION int block_count(int terms) {
    return (terms + block_length(terms) - 1) / block_length(terms);
}

/* All items of a group get the same blocks. */
FUNCTION share blocks_of(int terms, i64 span) {
    i64 each = span / LM_LANES;
    share ours = {(int)(GROUP_INDEX * each), least((GROUP_INDEX + 1) * each, block_count(terms))};
    return ours;
}

FUNCTION share share_of_block(int terms, int block) {
    int length = block_length(terms);
    share mine = {block * length + ITEM, least((i64)(block + 1) * length, terms)};
    return mine;
}

FUNCTION void clear_lanes(LANES_POINTER double *lanes) {
    for (int lane = ITEM; lane < LM_LANES; lane += GROUP_SIZE)
        lanes[lane] = 0;
}

/* Every item gets the sum. */
FUNCTION double sum_of_lanes(LANES_POINTER double *lanes) {
    enum { WIDTH = 16 };
    LANES_BARRIER();
    for (int lane = ITEM; lane < WIDTH; lane += GROUP_SIZE) {
        double column = lanes[lane];
        UNROLL
        for (int row = 1; row < LM_LANES / WIDTH; row++)
            column += lanes[row * WIDTH + lane];
        lanes[lane] = column;
    }
    LANES_BARRIER();
    double sum = 0;
    UNROLL
    for (int lane = 0; lane < WIDTH; lane++)
        sum += lanes[lane];
    LANES_BARRIER();
    return sum;
}

FUNCTION double sum_of_accumulators(LANES_POINTER double *lanes, int which) {
    double sum = 0;
    UNROLL
    for (int accumulator = 0; accumulator < LM_ACCUMULATORS; accumulator++)
        sum += lanes[which * LM_ACCUMULATORS + accumulator];
    return sum;
}

FUNCTION void store_block_sum(GLOBAL lm_control *control, int which, int block,
                              LANES_POINTER double *lanes) {
    double sum = sum_of_lanes(lanes);
    if (ITEM == 0)
        control->block_sums[which][block] = sum;
}

/* Each group that needs a sum finishes it for itself, which is cheaper than another launch. */
FUNCTION double finished_sum(GLOBAL const lm_control *control, int which, int terms,
                             LANES_POINTER double *lanes) {
    clear_lanes(lanes);
    for (int block = ITEM, count = block_count(terms); block < count; block += GROUP_SIZE)
        lanes[block % LM_LANES] += control->block_sums[which][block];
    return sum_of_lanes(lanes);
}

#endif
