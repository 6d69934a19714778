/* How a group walks its span of an array. A GPU's group has GPU_GROUP_SIZE items, and neighbours
 * read neighbouring 16 bytes. A CPU's group is one item, which reads straight on. */
#ifndef QUANTIZE_GROUP_H
#define QUANTIZE_GROUP_H

#include "lanes.h"
#include "quantize/layout.h"
#include "scan.h"

#define TILE ((i64)GROUP_SIZE * BATCH)

FUNCTION i64 span_end(i64 count, i64 span) {
    i64 end = (GROUP_INDEX + 1) * span;
    return end < count ? end : count;
}

/* Where in a tile this item's value i lies. */
FUNCTION int place_in_tile(int i) {
    return (i / 4 * GROUP_SIZE + ITEM) * 4 + i % 4;
}

/* LOAD_BATCH and STORE_BATCH define functions that move an item's share of the tile at `tile`,
 * of which `left` elements exist. The others load as zero. */
#if GROUP_SIZE > 1
#define LOAD_QUAD(quad, to, from)                                                                  \
    quad four = *(GLOBAL const quad *)(from);                                                      \
    (to)[0] = four.x, (to)[1] = four.y, (to)[2] = four.z, (to)[3] = four.w
#define STORE_QUAD(quad, to, from)                                                                 \
    quad four;                                                                                     \
    four.x = (from)[0], four.y = (from)[1], four.z = (from)[2], four.w = (from)[3];                \
    *(GLOBAL quad *)(to) = four
#else
/* A mapped file need not be aligned. */
#define LOAD_QUAD(quad, to, from)                                                                  \
    (to)[0] = (from)[0], (to)[1] = (from)[1], (to)[2] = (from)[2], (to)[3] = (from)[3]
#define STORE_QUAD LOAD_QUAD
#endif

#define LOAD_BATCH(name, stored, quad, held)                                                       \
    FUNCTION void name(GLOBAL const stored *RESTRICT tile, i64 left, held batch[BATCH]) {          \
        if (left >= TILE) {                                                                        \
            UNROLL                                                                                 \
            for (int i = 0; i < BATCH; i += 4) {                                                   \
                LOAD_QUAD(quad, batch + i, tile + place_in_tile(i));                               \
            }                                                                                      \
        } else {                                                                                   \
            UNROLL                                                                                 \
            for (int i = 0; i < BATCH; i++)                                                        \
                batch[i] = place_in_tile(i) < left ? tile[place_in_tile(i)] : 0;                   \
        }                                                                                          \
    }

#define STORE_BATCH(name, stored, quad, held)                                                      \
    FUNCTION void name(GLOBAL stored tile[], i64 left, const held batch[BATCH]) {                  \
        if (left >= TILE) {                                                                        \
            UNROLL                                                                                 \
            for (int i = 0; i < BATCH; i += 4) {                                                   \
                STORE_QUAD(quad, tile + place_in_tile(i), batch + i);                              \
            }                                                                                      \
        } else {                                                                                   \
            UNROLL                                                                                 \
            for (int i = 0; i < BATCH; i++)                                                        \
                if (place_in_tile(i) < left)                                                       \
                    tile[place_in_tile(i)] = batch[i];                                             \
        }                                                                                          \
    }

LOAD_BATCH(load_values, float, float4, float)

/* A group's histogram. An item that is alone needs no atomics. */
FUNCTION void clear_tallies(LOCAL int *tallies, int count) {
    for (int i = ITEM; i < count; i += GROUP_SIZE)
        tallies[i] = 0;
    BARRIER();
}

FUNCTION void tally(LOCAL int *tallies, u32 bin, int amount) {
#if GROUP_SIZE > 1
    if (amount)
        local_add_i32(tallies + bin, amount);
#else
    tallies[bin] += amount;
#endif
}

#endif
