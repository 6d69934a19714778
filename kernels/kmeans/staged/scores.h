/* The scores of an item's points against a block of bands, as margin.h defines them.
 *
 * While its rounded points fit in registers an item keeps them, and loads the centroids a few steps
 * ahead of their use. They come through the first-level cache, which a group's warps share. With
 * more features it rounds the points again for each block, which is then wider. */
#ifndef KMEANS_STAGED_SCORES_H
#define KMEANS_STAGED_SCORES_H

#include "kmeans/staged/halves.h"

#define KEEPS_POINTS (TENSOR && STEPS * ITEM_POINTS <= 64)
#define BLOCK_BANDS (KEEPS_POINTS ? 1 : BANDS < MOST_BLOCK_BANDS ? BANDS : MOST_BLOCK_BANDS)
#define AHEAD (STEPS % 4 == 0 ? 4 : STEPS % 3 == 0 ? 3 : STEPS <= 7 ? STEPS : 2 - STEPS % 2)

typedef struct {
    GLOBAL const real *points[ITEM_POINTS], *frame;
    GLOBAL const uint4 *packed;
    GLOBAL const float4 *half_norms;
    float4 next_start;
#if KEEPS_POINTS
    quartet kept[STEPS][ITEM_POINTS];
    uint4 ahead[AHEAD];
#endif
} scorer;

typedef float band_scores[ITEM_POINTS][4];

/* Where this item's p-th point stands among the group's. */
FUNCTION int point_place(int p) {
    return p * TEAMS + ITEM / TEAM;
}

FUNCTION quartet load_quartet(const scorer *s, int p, int step, int member) {
    float values[4];
    load_framed(s->points[p], s->frame, step * STEP_FEATURES + 4 * member, values);
    return round_quartet(values);
}

#if TENSOR

FUNCTION uint4 load_slice(const scorer *s, int band, int step) {
    return (s->packed + ITEM % WARP + (i64)band * (STEPS * WARP))[step * WARP];
}

/* Volatile, so that it stays where the whole warp passes. */
FUNCTION void multiply_add(float *upper, float *lower, const quartet *rows, u32 first, u32 second) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
                 : "=f"(upper[0]), "=f"(upper[1]), "=f"(lower[0]), "=f"(lower[1])
                 : "r"(rows[0].first), "r"(rows[1].first), "r"(rows[0].second), "r"(rows[1].second),
                   "r"(first), "r"(second), "f"(upper[0]), "f"(upper[1]), "f"(lower[0]),
                   "f"(lower[1]));
}

FUNCTION void add_step(band_scores scores, const quartet *rows, uint4 slice) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p += 2) {
        multiply_add(scores[p], scores[p + 1], rows + p, slice.x, slice.y);
        multiply_add(scores[p] + 2, scores[p + 1] + 2, rows + p, slice.z, slice.w);
    }
}

#endif

#if KEEPS_POINTS

FUNCTION void add_products(scorer *s, int band, band_scores *scores) {
    UNROLL
    for (int step = 0; step < STEPS; step++) {
        add_step(scores[0], s->kept[step], s->ahead[step % AHEAD]);
        s->ahead[step % AHEAD] = load_slice(s, band, step + AHEAD);
    }
}

#elif TENSOR

FUNCTION void add_products(scorer *s, int band, band_scores *scores) {
#pragma unroll 2
    for (int step = 0; step < STEPS; step++) {
        quartet rows[ITEM_POINTS];
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            rows[p] = load_quartet(s, p, step, MEMBER);
        UNROLL
        for (int b = 0; b < BLOCK_BANDS; b++)
            add_step(scores[b], rows, load_slice(s, band + b, step));
    }
}

#else

/* The same products from the same layout, so that the rest can be tested on any device. */
FUNCTION void add_products(scorer *s, int band, band_scores *scores) {
    GLOBAL const quartet *columns = (GLOBAL const quartet *)s->packed;
    for (int at = 0; at < 4 * STEPS * ITEM_POINTS; at++) {
        int p = at % ITEM_POINTS, member = at / ITEM_POINTS % 4, step = at / ITEM_POINTS / 4;
        quartet row = load_quartet(s, p, step, member);
        for (int c = 0; c < 4 * BLOCK_BANDS; c++) {
            int cluster = (band + c / 4) * BAND_CLUSTERS + 4 * MEMBER + c % 4;
            quartet column = columns[packed_place(cluster, step, member)];
            for (int i = 0; i < 4; i++)
                scores[c / 4][p][c % 4] += quartet_value(row, i) * quartet_value(column, i);
        }
    }
}

#endif

/* Once the points are set. Adds this member's share to their norms and residuals. */
FUNCTION void open_scorer(scorer *s, finding *found) {
    s->next_start = s->half_norms[MEMBER];
#if KEEPS_POINTS
    UNROLL
#endif
    for (int step = 0; step < STEPS; step++) {
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++) {
            float values[4];
            load_framed(s->points[p], s->frame, step * STEP_FEATURES + 4 * MEMBER, values);
            quartet halves = round_quartet(values);
            UNROLL
            for (int i = 0; i < 4; i++) {
                float rounded = quartet_value(halves, i), lost = values[i] - rounded;
                found[p].norm = fma(rounded, rounded, found[p].norm);
                found[p].residual = fma(lost, lost, found[p].residual);
            }
#if KEEPS_POINTS
            s->kept[step][p] = halves;
#endif
        }
    }
#if KEEPS_POINTS
    UNROLL
    for (int step = 0; step < AHEAD; step++)
        s->ahead[step] = load_slice(s, 0, step);
#endif
}

/* Call it for each block in turn. */
FUNCTION void score_block(scorer *s, int band, band_scores *scores) {
    UNROLL
    for (int b = 0; b < BLOCK_BANDS; b++) {
        float4 start = s->next_start;
        s->next_start = s->half_norms[(band + b + 1) * TEAM + MEMBER];
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++) {
            scores[b][p][0] = start.x, scores[b][p][1] = start.y;
            scores[b][p][2] = start.z, scores[b][p][3] = start.w;
        }
    }
    add_products(s, band, scores);
}

#endif
