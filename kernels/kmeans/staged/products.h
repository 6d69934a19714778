/* A leg's products by mma.sync, which every GPU with a filter has. The packed centroids come
 * through the first-level cache, which a group's warps share, a few loads ahead of their use. */
#ifndef KMEANS_STAGED_PRODUCTS_H
#define KMEANS_STAGED_PRODUCTS_H

#include "kmeans/staged/halves.h"

#define SLICES (CHUNK_CLUSTERS / 16)

typedef struct {
    GLOBAL const uint4 *packed, *next;
    uint4 ahead[SLICES_AHEAD];
} feed;

FUNCTION void open_feed(feed *self, GLOBAL const u32 *packed) {
    self->packed = (GLOBAL const uint4 *)packed;
}

FUNCTION void close_feed(feed *self) {
}

#if TENSOR

FUNCTION uint4 next_slice(feed *self) {
    uint4 slice = self->ahead[0];
    UNROLL
    for (int i = 1; i < SLICES_AHEAD; i++)
        self->ahead[i - 1] = self->ahead[i];
    self->ahead[SLICES_AHEAD - 1] = *self->next;
    self->next += WARP;
    return slice;
}

FUNCTION void rewind_feed(feed *self) {
    self->next = self->packed + (ITEM & (WARP - 1));
    UNROLL
    for (int i = 0; i < SLICES_AHEAD; i++)
        next_slice(self);
}

/* Volatile, so that it stays where the whole warp passes. */
FUNCTION void multiply_add(float *upper, float *lower, const quartet *rows, u32 first, u32 second,
                           bool adds) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
                 : "=f"(upper[0]), "=f"(upper[1]), "=f"(lower[0]), "=f"(lower[1])
                 : "r"(rows[0].first), "r"(rows[1].first), "r"(rows[0].second), "r"(rows[1].second),
                   "r"(first), "r"(second), "f"(adds ? upper[0] : 0), "f"(adds ? upper[1] : 0),
                   "f"(adds ? lower[0] : 0), "f"(adds ? lower[1] : 0));
}

FUNCTION void multiply_slice(uint4 slice, int c, chunk_scores scores, const quartet *rows,
                             bool adds) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p += 2) {
        float *upper = scores[p] + c, *lower = scores[p + 1] + c;
        multiply_add(upper, lower, rows + p, slice.x, slice.y, adds);
        multiply_add(upper + 2, lower + 2, rows + p, slice.z, slice.w, adds);
    }
}

/* Adds the next leg to the scores. An only leg replaces them. */
FUNCTION void multiply_leg(feed *self, chunk_scores scores, leg_halves rows, LOCAL u32 *cells) {
    UNROLL
    for (int i = 0; i < LEG_STEPS * SLICES; i++)
        multiply_slice(next_slice(self), i % SLICES * 4, scores, rows[i / SLICES],
                       LEGS > 1 || i >= SLICES);
}

/* Adds a step whose centroids are in local memory. */
FUNCTION void multiply_step(LOCAL const uint4 *packed, chunk_scores scores, const quartet *rows,
                            LOCAL u32 *cells) {
    UNROLL
    for (int i = 0; i < SLICES; i++)
        multiply_slice(packed[i * WARP + (ITEM & (WARP - 1))], i * 4, scores, rows, true);
}

#else

FUNCTION void rewind_feed(feed *self) {
    self->next = self->packed;
}

/* The same products from the same layout, so that the rest can be tested on any device. `own` has
 * the words of this member's centroids. */
FUNCTION void multiply_words(const uint4 *own, chunk_scores scores, const quartet *rows, bool adds,
                             LOCAL u32 *cells) {
    for (int p = 0; p < ITEM_POINTS; p++) {
        cells[2 * ITEM] = rows[p].first;
        cells[2 * ITEM + 1] = rows[p].second;
        BARRIER();
        for (int c = 0; c < CHUNK_CLUSTERS / TEAM; c++) {
            float sum = adds ? scores[p][c] : 0;
            for (int f = 0; f < STEP_FEATURES; f++) {
                u32 word =
                    ((const u32 *)own)[packed_word(column_cluster(c, MEMBER), f / 4, f / 2 % 2)];
                sum +=
                    half_value(cells[2 * (ITEM - MEMBER) + f / 2], f % 2) * half_value(word, f % 2);
            }
            scores[p][c] = sum;
        }
        BARRIER();
    }
}

FUNCTION void multiply_leg(feed *self, chunk_scores scores, leg_halves rows, LOCAL u32 *cells) {
    for (int step = 0; step < LEG_STEPS; step++) {
        uint4 own[SLICES * WARP];
        for (int i = 0; i < SLICES * WARP; i++)
            own[i] = *self->next++;
        multiply_words(own, scores, rows[step], LEGS > 1 || step, cells);
    }
}

FUNCTION void multiply_step(LOCAL const uint4 *packed, chunk_scores scores, const quartet *rows,
                            LOCAL u32 *cells) {
    uint4 own[SLICES * WARP];
    for (int i = 0; i < SLICES * WARP; i++)
        own[i] = packed[i];
    multiply_words(own, scores, rows, true, cells);
}

#endif

#endif
