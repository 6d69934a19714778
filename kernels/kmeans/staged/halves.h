/* Points and centroids in half precision, where the tensor cores want them.
 *
 * A product does not depend on the order of the features, so member m of a team of four simply has
 * the quartet of features 4m to 4m+3 of each step. The very last quartet holds no features: in a
 * centroid it has three parts of the half norm, and in a point their weights. In its last place a
 * point has its lift, and a centroid the weight of that: see scores.h. With MAY_BIAS the third
 * place has a centroid's length instead, and a point's bias, negated: see margin.h. */
#ifndef KMEANS_STAGED_HALVES_H
#define KMEANS_STAGED_HALVES_H

#include "kmeans/staged/stage.h"

#define STEPS (LEGS * LEG_STEPS)
#define QUARTETS (STEPS * TEAM)
#define CHUNKS ((CLUSTERS + CHUNK_CLUSTERS - 1) / CHUNK_CLUSTERS)
#define WARP 32
#define SCORE_INFINITY f32_from_bits(0x7f800000U)

#define LEAST_NORMAL_HALF (1.0F / (1 << 14))

/* Only the rechecks of long points cost more than a bias. */
#define MAY_BIAS (FEATURES > 128)
#define NORM_PARTS (MAY_BIAS ? 2 : 3)
#define NORM_WEIGHT(part) (32768.0F / (1 << 10 * (part)))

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

/* The value that a member of the team has. Every item must call these. Without tensor cores the
 * values pass through cells, one for each item. */
FUNCTION float from_member(LOCAL u32 *cells, float value, int member) {
#if TENSOR
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 0x1c1f, -1;" : "+f"(value) : "r"(member));
#else
    cells[ITEM] = f32_bits(value);
    BARRIER();
    value = f32_from_bits(cells[ITEM - MEMBER + member]);
    BARRIER();
#endif
    return value;
}

FUNCTION float team_least(LOCAL u32 *cells, float value) {
    value = fmin(value, from_member(cells, value, MEMBER ^ 1));
    return fmin(value, from_member(cells, value, MEMBER ^ 2));
}

FUNCTION float team_sum(LOCAL u32 *cells, float value) {
    value += from_member(cells, value, MEMBER ^ 1);
    return value + from_member(cells, value, MEMBER ^ 2);
}

/* Brings a warp's items together again. The compiler moves no load past it. */
FUNCTION void join_warp(void) {
#if TENSOR
    asm volatile("bar.warp.sync -1;" : : : "memory");
#endif
}

/* Without tensor cores, teams pass barriers of the whole group anyway. */
FUNCTION void warp_barrier(void) {
#if TENSOR
    join_warp();
#else
    BARRIER();
#endif
}

/* Starts to bring a stretch into the second-level cache. */
FUNCTION void prefetch_bytes(GLOBAL const void *first, u32 bytes) {
#if IS_HOPPER
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
                 :
                 : "l"((u64)first / 16 * 16), "r"(bytes / 16 * 16)
                 : "memory");
#endif
}

typedef struct __attribute__((aligned(8))) {
    u32 first, second;
} quartet;

/* The sums of the squares of a rounded vector, and of what rounding took from it. */
typedef struct {
    float norm, residual;
} measures;

FUNCTION float quartet_value(quartet halves, int i) {
    return half_value(i < 2 ? halves.first : halves.second, i % 2);
}

/* A normal half that is no less than x, and at most 0.2% more unless x is tiny. */
FUNCTION float half_above(float x) {
    return half_value(two_halves(fmax(1.001F * x, LEAST_NORMAL_HALF), 0), 0);
}

FUNCTION quartet round_quartet(const float *values) {
    quartet halves = {two_halves(values[0], values[1]), two_halves(values[2], values[3])};
    return halves;
}

#define LIFT_WEIGHT 32768.0F

FUNCTION quartet last_quartet(float lift, float bias) {
    const float values[4] = {NORM_WEIGHT(0), NORM_WEIGHT(1), MAY_BIAS ? -bias : NORM_WEIGHT(2),
                             lift / LIFT_WEIGHT};
    return round_quartet(values);
}

/* Features past the last are zero. A constant step becomes part of the instruction. */
FUNCTION void load_quartet(GLOBAL const real *row, int step, int member, real *x) {
    GLOBAL const real *first = row + 4 * member + (i64)step * STEP_FEATURES;
    UNROLL
    for (int i = 0; i < 4; i++)
        x[i] = 0;
    UNROLL
    for (int i = 0; i < 4; i += PACK)
        if (4 * member < FEATURES - step * STEP_FEATURES - i)
            load_pack(first + i, x + i);
}

FUNCTION void move_into_frame(const real *x, GLOBAL const real *frame, int step, int member,
                              float *values) {
    typedef struct __attribute__((aligned(16))) {
        real of[4];
    } four;
    four shifts = ((GLOBAL const four *)(frame + FRAME_SHIFTS) + member)[(i64)step * TEAM];
    UNROLL
    for (int i = 0; i < 4; i++)
        values[i] = (float)fma(x[i], frame[FRAME_SCALE], shifts.of[i]);
}

/* The packed centroids lie in the order of their use: by chunk, step and eight centroids. This is
 * the word for the first or second pair of a quartet. wgmma reads matrices of 8 by 8 halves, and
 * for mma.sync a lane loads its words for sixteen centroids at once. */
FUNCTION i64 packed_word(int cluster, int quartet_index, int pair) {
    int step = quartet_index / TEAM, lane = cluster % 8 * TEAM + quartet_index % TEAM;
    int eight = cluster % CHUNK_CLUSTERS / 8;
    int word = RING_SLOTS ? (eight * 2 + pair) * WARP + lane
                          : (eight / 2 * WARP + lane) * 4 + eight % 2 * 2 + pair;
    return ((i64)(cluster / CHUNK_CLUSTERS) * STEPS + step) * (CHUNK_CLUSTERS * 8) + word;
}

/* With PAIRWISE, the centroids follow as floats in the frame, as long as the stored points. */
FUNCTION i64 framed_word(int cluster) {
    return (i64)CHUNKS * STEPS * (CHUNK_CLUSTERS * 8) + (i64)cluster * STORED_STEPS * STEP_FEATURES;
}

/* A member gets two neighbours' scores out of every eight. */
FUNCTION int column_cluster(int column, int member) {
    return (column >> 1) * 8 + 2 * member + (column & 1);
}

typedef quartet leg_halves[LEG_STEPS][ITEM_POINTS];
typedef float chunk_scores[ITEM_POINTS][CHUNK_CLUSTERS / TEAM];

#endif
