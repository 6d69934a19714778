/* The instructions that kept.h needs. Its lanes have 32 bits whatever the points' type. */
#ifndef KMEANS_CPU_SHORTS_H
#define KMEANS_CPU_SHORTS_H

#include "kmeans/cpu/products.h"

enum { FLOAT_LANES = VECTOR_BYTES / 4 };

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));

FUNCTION __m128i load_16(const void *from) {
    return _mm_loadu_si128(from);
}

/* Each instruction set provides:
 *   where_less(a, b, x, y)      a < b ? x : y
 *   floats_less(a, b)           a bit for each lane where a < b
 *   to_shorts(x)                rounded; what a short cannot hold becomes one beyond RADIUS
 *   words_differ(a, b)          a bit for each lane where they do
 *   labels_to_shorts, _bytes    the low bits of each lane
 *   load_quarters(from, apart)  16 bytes from each of several rows */
#ifdef ISA_avx512

#define WIDE(name) _mm512_##name

FUNCTION unsigned floats_less(floats a, floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

FUNCTION int32s where_less(floats a, floats b, int32s x, int32s y) {
    return (int32s)_mm512_mask_blend_epi32(floats_less(a, b), (__m512i)y, (__m512i)x);
}

#if REAL_BITS == 32
#define to_shorts(x) _mm512_cvtsepi32_epi16(_mm512_cvtps_epi32(x))
#else
#define to_shorts(x) _mm256_cvtsepi32_epi16(_mm512_cvtpd_epi32(x))
#endif

#define words_differ(a, b) _mm512_cmpneq_epi32_mask((__m512i)(a), (__m512i)(b))
#define labels_to_shorts(x) _mm512_cvtepi32_epi16((__m512i)(x))
#define labels_to_bytes(x) _mm512_cvtepi32_epi8((__m512i)(x))

FUNCTION floats load_quarters(const u16 *from, i64 apart) {
    __m512i all = _mm512_broadcast_i32x4(load_16(from));
    UNROLL
    for (int i = 1; i < 4; i++)
        all = _mm512_mask_broadcast_i32x4(all, 0xf << 4 * i, load_16(from + i * apart));
    return (floats)all;
}

#else

#define WIDE(name) _mm256_##name

FUNCTION unsigned floats_less(floats a, floats b) {
    return _mm256_movemask_ps((floats)(a < b));
}

FUNCTION int32s where_less(floats a, floats b, int32s x, int32s y) {
    return (int32s)_mm256_blendv_ps((floats)y, (floats)x, (floats)(a < b));
}

FUNCTION __m128i pack_halves(__m256i x) {
    return _mm_packs_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
}

#if REAL_BITS == 32
#define to_shorts(x) pack_halves(_mm256_cvtps_epi32(x))
#else
#define to_shorts(x) _mm_packs_epi32(_mm256_cvtpd_epi32(x), (__m128i){0})
#endif

#define words_differ(a, b) _mm256_movemask_ps((floats)((a) != (b)))

FUNCTION __m128i labels_to_shorts(int32s x) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)x),
                            _mm256_extracti128_si256((__m256i)x, 1));
}

#define labels_to_bytes(x) _mm_packus_epi16(labels_to_shorts(x), (__m128i){0})

FUNCTION floats load_quarters(const u16 *from, i64 apart) {
    return (floats)_mm256_set_m128i(load_16(from + apart), load_16(from));
}

#endif

FUNCTION void store_shorts(u16 *to, reals x) {
    __auto_type shorts = to_shorts(x);
    memcpy(to, &shorts, LANES * sizeof *to);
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

/* Lane i of turned[j] gets the j-th pair of row i. Shuffles within 16 bytes are the cheapest. */
FUNCTION void turn_four_steps(const u16 *rows, i64 pitch, int32s *turned) {
    floats x[4];
    UNROLL
    for (i64 i = 0; i < 4; i++)
        x[i] = load_quarters(rows + i * pitch, 4 * pitch);
    UNROLL
    for (int round = 0; round < 2; round++) {
        floats a = x[0], b = x[1], c = x[2], d = x[3];
        x[0] = WIDE(shuffle_ps)(a, b, 0x88), x[1] = WIDE(shuffle_ps)(c, d, 0x88);
        x[2] = WIDE(shuffle_ps)(a, b, 0xdd), x[3] = WIDE(shuffle_ps)(c, d, 0xdd);
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        turned[i] = (int32s)x[i];
}

/* Two of the least short overflow a lane, and only into its sign. */
FUNCTION floats squares_of(int32s pairs) {
    int32s sums = (int32s)add_products((words){0}, (words)pairs, (words)pairs, SHORTS);
    return (floats)((int32s) __builtin_convertvector(sums, floats) & INT32_MAX);
}

FUNCTION void prefetch_vectors(const char *from) {
    UNROLL
    for (int i = 0; i < TILE_VECTORS * VECTOR_BYTES; i += 64)
        prefetch(from + i);
}

#endif
