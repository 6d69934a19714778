/* Writing kept.h's tiles of shorts, and the instructions that it needs. Its lanes have 32 bits
 * whatever the points' type. */
#ifndef KMEANS_CPU_SHORTS_H
#define KMEANS_CPU_SHORTS_H

#include "kmeans/cpu/products.h"

enum { FLOAT_LANES = VECTOR_BYTES / 4 };

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef long long wide_ints
    __attribute__((vector_size(VECTOR_BYTES))); /* as intrinsics take them */

enum { QUADS = FLOAT_LANES / 4 }; /* of 16 bytes */

/* Each instruction set provides:
 *   where_less(a, b, x, y)      a < b ? x : y
 *   floats_less(a, b)           a bit for each lane where a < b
 *   rounded_words(x)            of as many reals as there are lanes; the least, if out of range
 *   words_differ(a, b)          a bit for each lane where they do
 *   labels_to_shorts, _bytes    the low bits of each lane
 *   even_quads, odd_quads       of a followed by b */
#ifdef ISA_avx512

#define WIDE(name) _mm512_##name

FUNCTION unsigned floats_less(floats a, floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

FUNCTION int32s where_less(floats a, floats b, int32s x, int32s y) {
    return (int32s)_mm512_mask_blend_epi32(floats_less(a, b), (__m512i)y, (__m512i)x);
}

#if REAL_BITS == 32
#define rounded_words(x) ((int32s)_mm512_cvtps_epi32((x)[0]))
#else
#define rounded_words(x)                                                                           \
    ((int32s)_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvtpd_epi32((x)[0])),                \
                                _mm512_cvtpd_epi32((x)[1]), 1))
#endif

#define words_differ(a, b) _mm512_cmpneq_epi32_mask((__m512i)(a), (__m512i)(b))
#define labels_to_shorts(x) _mm512_cvtepi32_epi16((__m512i)(x))
#define labels_to_bytes(x) _mm512_cvtepi32_epi8((__m512i)(x))

#define even_quads(a, b) _mm512_shuffle_f32x4(a, b, 0x88)
#define odd_quads(a, b) _mm512_shuffle_f32x4(a, b, 0xdd)

#else

#define WIDE(name) _mm256_##name

FUNCTION unsigned floats_less(floats a, floats b) {
    return _mm256_movemask_ps((floats)(a < b));
}

FUNCTION int32s where_less(floats a, floats b, int32s x, int32s y) {
    return (int32s)_mm256_blendv_ps((floats)y, (floats)x, (floats)(a < b));
}

#if REAL_BITS == 32
#define rounded_words(x) ((int32s)_mm256_cvtps_epi32((x)[0]))
#else
#define rounded_words(x)                                                                           \
    ((int32s)_mm256_set_m128i(_mm256_cvtpd_epi32((x)[1]), _mm256_cvtpd_epi32((x)[0])))
#endif

#define words_differ(a, b) _mm256_movemask_ps((floats)((a) != (b)))

FUNCTION __m128i labels_to_shorts(int32s x) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)x),
                            _mm256_extracti128_si256((__m256i)x, 1));
}

#define labels_to_bytes(x) _mm_packus_epi16(labels_to_shorts(x), (__m128i){0})

#define even_quads(a, b) _mm256_permute2f128_ps(a, b, 0x20)
#define odd_quads(a, b) _mm256_permute2f128_ps(a, b, 0x31)

#endif

/* Each quad gets four shorts of a, then four of b. What a short cannot hold ends beyond RADIUS. */
FUNCTION int32s pack_rows(int32s a, int32s b) {
    return (int32s)WIDE(packs_epi32)((wide_ints)a, (wide_ints)b);
}

/* Stores labels of one or two bytes, and returns those that were there. */
FUNCTION int32s exchange_labels(void *stored, int label_bytes, int32s labels) {
    if (label_bytes == 1) {
        __m128i now = labels_to_bytes(labels), before = {0};
        memcpy(&before, stored, FLOAT_LANES);
        memcpy(stored, &now, FLOAT_LANES);
        return (int32s)WIDE(cvtepu8_epi32)(before);
    }
    __auto_type now = labels_to_shorts(labels);
    __auto_type before = now;
    memcpy(&before, stored, sizeof before);
    memcpy(stored, &now, sizeof now);
    return (int32s)WIDE(cvtepu16_epi32)(before);
}

/* From packed rows. Lane i of pairs[j] gets the j-th pair of row i. */
FUNCTION void turn_pairs(int32s *pairs) {
    floats x[2][QUADS];
    UNROLL
    for (i64 i = 0; i < QUADS; i++) {
        x[0][i] = WIDE(shuffle_ps)((floats)pairs[2 * i], (floats)pairs[2 * i + 1], 0x88);
        x[1][i] = WIDE(shuffle_ps)((floats)pairs[2 * i], (floats)pairs[2 * i + 1], 0xdd);
    }
    UNROLL
    for (i64 odd = 0; odd < 2; odd++) {
        UNROLL
        for (int round = 1; round < QUADS; round *= 2) {
            floats next[QUADS];
            UNROLL
            for (i64 i = 0; i < QUADS / 2; i++) {
                next[i] = even_quads(x[odd][2 * i], x[odd][2 * i + 1]);
                next[QUADS / 2 + i] = odd_quads(x[odd][2 * i], x[odd][2 * i + 1]);
            }
            UNROLL
            for (i64 i = 0; i < QUADS; i++)
                x[odd][i] = next[i];
        }
        UNROLL
        for (i64 i = 0; i < QUADS; i++)
            pairs[2 * i + odd] = (int32s)x[odd][i];
    }
}

/* Lane i gets the least of vector i's lanes. The FLOAT_LANES vectors are overwritten. */
FUNCTION floats least_of_lanes(floats *x) {
    UNROLL
    for (i64 left = FLOAT_LANES / 2; left > 0; left /= 2) {
        UNROLL
        for (i64 i = 0; i < left; i++) {
            floats a = x[2 * i], b = x[2 * i + 1];
            x[i] = left < QUADS
                       ? WIDE(min_ps)(even_quads(a, b), odd_quads(a, b))
                       : WIDE(min_ps)(WIDE(shuffle_ps)(a, b, 0x88), WIDE(shuffle_ps)(a, b, 0xdd));
        }
    }
    return x[0];
}

/* Two of the least short overflow a lane, and only into its sign. */
FUNCTION floats squares_of(int32s pairs) {
    int32s sums = (int32s)WIDE(madd_epi16)((wide_ints)pairs, (wide_ints)pairs);
    return (floats)((int32s) __builtin_convertvector(sums, floats) & INT32_MAX);
}

/* ---- The tiles ---- */

enum { KEPT_POINTS = TILE_VECTORS * FLOAT_LANES, BYTES_AHEAD = 4096 };

/* A point in each lane, with two features in a step. Tiles that are folded have their crossed terms
 * in one more. */
typedef struct {
    floats lengths[TILE_VECTORS];
    int32s steps[][TILE_VECTORS];
} kept_tile;

FUNCTION i64 kept_steps(const pass *p) {
    return (p->is.features + 1) / 2;
}

/* So many centroids make bundles pay. */
FUNCTION bool has_bundles(const pass *p) {
    int d = p->is.features;
    return d <= MOST_BUNDLED_FEATURES &&
           p->is.clusters >= (VECTOR_BYTES == 64 ? 64 * d : 96 + 2 * d);
}

/* Of kept_products.h. Shorts are added to be folded, so none may be larger. That takes up to a bit
 * from their precision, and most where features are few. */
enum { LARGEST_FOLDED = 16383 };

FUNCTION bool may_fold(const pass *p) {
    return VECTOR_BYTES < 64 && p->is.features >= 12 && p->is.clusters > 6 && !has_bundles(p);
}

FUNCTION i64 tile_bytes(const pass *p) {
    return (i64)sizeof(kept_tile) +
           (kept_steps(p) + may_fold(p)) * TILE_VECTORS * (i64)sizeof(int32s);
}

FUNCTION int16_t *shorts_of(const pass *p, i64 cluster) {
    return (int16_t *)p->directions + cluster * p->feature_vectors * LANES;
}

/* A tile's points end to end. */
FUNCTION const real *values_of(const pass *p, i64 first) {
    if (p->is.point_stride == p->is.features && p->is.feature_stride == 1)
        return point_of(p, first);
    for (int i = 0; i < KEPT_POINTS; i++)
        copy_row(p, first + i, i);
    return p->dense;
}

/* A row's part has FLOAT_LANES features, of which `count` exist. */
FUNCTION int32s round_part(const pass *p, const real *row, i64 part, int count, real scale) {
    enum { VECTORS = FLOAT_LANES / LANES };
    reals scaled[VECTORS] = {{0}};
    UNROLL
    for (i64 i = 0, v = part * VECTORS; i < VECTORS; i++, v++)
        if (count > i * LANES)
            scaled[i] =
                (load_part(row, v, MIN(count - (int)i * LANES, LANES)) - p->centre[v]) * scale;
    return rounded_words(scaled);
}

/* Rounds and turns that part of a vector's points. It asks for its share of later points, which is
 * at most half as much. */
FUNCTION void keep_part(const pass *p, const real *rows, i64 part, int count, real scale,
                        int32s *steps, const char **ahead) {
    int32s pairs[FLOAT_LANES / 2];
    i64 d = p->is.features, bytes = FLOAT_LANES * count * p->ahead_bytes / LANES;
    UNROLL
    for (i64 i = 0; i < FLOAT_LANES / 2 * FLOAT_LANES * (i64)sizeof(real); i += 64)
        if (i < FLOAT_LANES / 2 * count * (i64)sizeof(real))
            prefetch(*ahead + i);
    *ahead += bytes;
    UNROLL
    for (i64 i = 0; i < FLOAT_LANES / 2; i++, rows += 2 * d)
        pairs[i] = pack_rows(round_part(p, rows, part, count, scale),
                             round_part(p, rows + d, part, count, scale));
    turn_pairs(pairs);
    UNROLL
    for (i64 i = 0; i < FLOAT_LANES / 2; i++)
        if (2 * i < count)
            steps[(part * FLOAT_LANES / 2 + i) * TILE_VECTORS] = pairs[i];
}

/* Past the cache, which would first read every line. */
FUNCTION void stream(void *to, floats x) {
    WIDE(stream_ps)(to, x);
}

/* Other threads may read the tiles afterwards. */
FUNCTION void finish_writing(void) {
    _mm_sfence();
}

/* Of a tile's points, so far. */
typedef struct {
    floats norms[TILE_VECTORS];
    words crossed[TILE_VECTORS], bits[TILE_VECTORS]; /* of all magnitudes together */
} measures;

/* The first step is an even one. */
FUNCTION void keep_steps(const kept_tile *copy, kept_tile *kept, i64 first, i64 end, bool folds,
                         measures *of) {
    for (i64 step = first; step < end; step++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            int32s pairs = copy->steps[step][v];
            stream(&kept->steps[step][v], (floats)pairs);
            of->norms[v] += squares_of(pairs);
            if (folds)
                of->bits[v] |= (words)WIDE(abs_epi16)((wide_ints)pairs);
            if (folds && step % 2)
                of->crossed[v] = add_products(of->crossed[v], (words)pairs,
                                              (words)copy->steps[step - 1][v], SHORTS);
        }
    }
}

/* A point that cannot be folded counts as too long. */
FUNCTION void keep_measures(const pass *p, kept_tile *copy, kept_tile *kept, bool folds,
                            const measures *of) {
    i64 last = kept_steps(p);
    UNROLL
    for (int v = 0; folds && v < TILE_VECTORS; v++)
        stream(&kept->steps[last][v], (floats)(copy->steps[last][v] = (int32s)of->crossed[v]));
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) {
        floats lengths = WIDE(sqrt_ps)(of->norms[v]);
        int32s is_large = ((int32s)of->bits[v] & ~(LARGEST_FOLDED * 0x10001)) != 0;
        if (folds)
            lengths += (floats)(is_large & (int32s)WIDE(set1_ps)(RADIUS));
        stream(&kept->lengths[v], copy->lengths[v] = lengths);
    }
}

FUNCTION void round_parts(const pass *p, const real *rows, i64 part, int count, real scale,
                          kept_tile *copy, const char **ahead) {
#pragma GCC unroll 1
    for (i64 v = 0; v < TILE_VECTORS; v++, rows += FLOAT_LANES * p->is.features)
        keep_part(p, rows, part, count, scale, (int32s *)copy->steps + v, ahead);
}

/* A part is measured and stored a round later, since one chain for it all would be too long to
 * overlap with the next. */
FUNCTION void write_tile(const pass *p, i64 first, real scale, bool folds, kept_tile *copy,
                         kept_tile *kept) {
    enum { STEPS = FLOAT_LANES / 2 };
    i64 whole = p->is.features / FLOAT_LANES;
    int left = p->is.features % FLOAT_LANES;
    const real *rows = values_of(p, first);
    const char *ahead = *p->ahead;
    measures of = {0};
    for (i64 part = 0; part < whole; part++) {
        round_parts(p, rows, part, FLOAT_LANES, scale, copy, &ahead);
        if (part)
            keep_steps(copy, kept, (part - 1) * STEPS, part * STEPS, folds, &of);
    }
    if (left)
        round_parts(p, rows, whole, left, scale, copy, &ahead);
    keep_steps(copy, kept, MAX(whole - 1, 0) * STEPS, kept_steps(p), folds, &of);
    keep_measures(p, copy, kept, folds, &of);
    *p->ahead = ahead;
}

/* Returns a copy that is still in the cache. */
RARE_FUNCTION const char *write_tiles(const pass *shared, i64 first, i64 count, real unit,
                                      char *kept) {
    pass p = *shared;
    const char *ahead = (const char *)point_of(&p, first + count * KEPT_POINTS) + BYTES_AHEAD;
    *p.ahead = MAX(ahead, *p.ahead);
    char *copy = (char *)p.rounded;
    real scale = -1 / unit;
    for (i64 i = 0, at = 0; i < count; i++, at += tile_bytes(&p), first += KEPT_POINTS) {
        if (may_fold(&p))
            write_tile(&p, first, scale, true, (kept_tile *)(copy + at), (kept_tile *)(kept + at));
        else
            write_tile(&p, first, scale, false, (kept_tile *)(copy + at), (kept_tile *)(kept + at));
    }
    return copy;
}

#endif
