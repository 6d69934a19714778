/* Points and centroids in half precision, in the registers where mma.m16n8k16 wants them.
 *
 * A product does not depend on the order of the features, so member m of a team of four simply has
 * features 4m to 4m+3 of a step. Likewise the centroids are dealt out so that it gets the scores of
 * centroids 4m to 4m+3 of a band. */
#ifndef KMEANS_STAGED_HALVES_H
#define KMEANS_STAGED_HALVES_H

#include "kmeans/staged/stage.h"

#define STEPS ((FEATURES + STEP_FEATURES - 1) / STEP_FEATURES)
#define BANDS ((CLUSTERS + BAND_CLUSTERS - 1) / BAND_CLUSTERS)
#define WARP 32
#define SCORE_INFINITY f32_from_bits(0x7f800000U)

#if TENSOR

FUNCTION u32 two_halves(float low, float high) {
    u32 both;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
    return both;
}

FUNCTION float half_value(u32 both, int which) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((u16)(both >> 16 * which)));
    return value;
}

#else

FUNCTION u32 two_halves(float low, float high) {
    u32 both;
    vstore_half2_rte((float2)(low, high), 0, (half *)&both);
    return both;
}

FUNCTION float half_value(u32 both, int which) {
    return vload_half(which, (const half *)&both);
}

#endif

typedef struct {
    u32 first, second;
} quartet;

FUNCTION float quartet_value(quartet halves, int i) {
    return half_value(i < 2 ? halves.first : halves.second, i % 2);
}

FUNCTION quartet round_quartet(const float *values) {
    quartet halves = {two_halves(values[0], values[1]), two_halves(values[2], values[3])};
    return halves;
}

/* Four features of a row, moved into the frame. Those past the last are zero. */
FUNCTION void load_framed(GLOBAL const real *row, GLOBAL const real *frame, int first,
                          float *values) {
    UNROLL
    for (int i = 0; i < 4; i += PACK) {
        real x[PACK] = {0}, shifts[PACK];
        if (FEATURES % STEP_FEATURES == 0 || first + i < FEATURES)
            load_pack(row + first + i, x);
        load_pack(frame + FRAME_SHIFTS + first + i, shifts);
        UNROLL
        for (int v = 0; v < PACK; v++)
            values[i + v] = (float)fma(x[v], frame[FRAME_SCALE], shifts[v]);
    }
}

/* The packed centroids are a uint4 for each band, step and lane: a quartet for each of the band's
 * two products. This is where a member's quartet of a centroid lies, counted in quartets. */
FUNCTION i64 packed_place(int cluster, int step, int member) {
    int column = cluster % BAND_CLUSTERS / 4 * 2 + cluster % 2, product = cluster % 4 / 2;
    i64 slice = (i64)(cluster / BAND_CLUSTERS) * STEPS + step;
    return (slice * WARP + column * 4 + member) * 2 + product;
}

#endif
