/* Vectors of `real`, as wide as this file's instruction set allows. The build compiles each cpu
 * kernel file once per instruction set and type; the device says at run time which to use. */
#ifndef CPU_SIMD_H
#define CPU_SIMD_H

#include "real.h"

#if defined(ISA_avx512) || defined(ISA_avx2)
#include <immintrin.h>
#endif

#if defined(ISA_avx512)
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#elif defined(ISA_avx2)
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#else
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#endif

enum { LANES = VECTOR_BYTES * 8 / REAL_BITS };

#if REAL_BITS == 32
typedef int32_t lane_int;
#define BY_TYPE(name) name##ps
#define COMPARE_512 _mm512_cmp_ps_mask
#else
typedef int64_t lane_int;
#define BY_TYPE(name) name##pd
#define COMPARE_512 _mm512_cmp_pd_mask
#endif

typedef real reals __attribute__((vector_size(VECTOR_BYTES)));
typedef lane_int ints __attribute__((vector_size(VECTOR_BYTES)));

/* Subtracting zero keeps every value, and the compiler turns it into a broadcast. */
FUNCTION reals splat(real x) {
    return x - (reals){0};
}

FUNCTION ints splat_int(lane_int x) {
    return x + (ints){0};
}

FUNCTION ints lane_numbers(void) {
    ints numbers = {0};
    UNROLL
    for (int i = 0; i < LANES; i++)
        numbers[i] = i;
    return numbers;
}

FUNCTION reals load(const real *from) {
    reals x;
    memcpy(&x, from, sizeof x);
    return x;
}

FUNCTION reals magnitude(reals x) {
    return (reals)((ints)x & ~(ints)splat((real)-0.0));
}

/* Each instruction set provides:
 *   multiply_add, lesser, greater
 *   if_less(a, b, x, y)       a < b ? x : y
 *   lanes_at_most(a, b)       a bit for each lane where a <= b, so none for a NaN
 *   lanes_equal(a, b)         the same for a == b
 *   ints_differ(a, b)         the same for integers that are not equal
 *   is_zero(x)                whether every bit is
 *   add_product(a, b, c)      a b + c, fused only where that is fast
 *   load_first(from, count)   their bits, and zero in the other lanes, whose memory is not touched
 *   load_halves(a, b, count)  the same for each half of a vector
 *   lower_halves(a, b)        side by side
 *   swap_halves(x)
 *   or_xor(a, b, c)           a | (b ^ c)
 *   load_bytes, store_bytes   between a byte and a lane
 *   even_lanes, odd_lanes     of a followed by b */
#define ALL_LANES ((1U << LANES) - 1)

#if defined(ISA_avx512)

#define multiply_add BY_TYPE(_mm512_fmadd_)
#define lesser BY_TYPE(_mm512_min_)
#define greater BY_TYPE(_mm512_max_)
#define add_product multiply_add

#define or_xor(a, b, c) _mm512_ternarylogic_epi32((__m512i)(a), (__m512i)(b), (__m512i)(c), 0xf6)

/* A whole vector's load would wait for the lines of its masked lanes too. */
FUNCTION reals load_halves(const real *a, const real *b, int count) {
    unsigned mask = (1U << count) - 1;
    __m256d low = (__m256d)BY_TYPE(_mm256_maskz_loadu_)(mask, a);
    __m256d high = (__m256d)BY_TYPE(_mm256_maskz_loadu_)(mask, b);
    return (reals)_mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
}

#define lower_halves(a, b) ((reals)_mm512_shuffle_i32x4((__m512i)(a), (__m512i)(b), 0x44))
#define swap_halves(x) ((reals)_mm512_shuffle_i32x4((__m512i)(x), (__m512i)(x), 0x4e))

FUNCTION unsigned ints_differ(ints a, ints b) {
    return REAL_BITS == 32 ? _mm512_cmpneq_epi32_mask((__m512i)a, (__m512i)b)
                           : _mm512_cmpneq_epi64_mask((__m512i)a, (__m512i)b);
}

FUNCTION bool is_zero(ints x) {
    return !_mm512_test_epi32_mask((__m512i)x, (__m512i)x);
}

FUNCTION ints if_less(reals a, reals b, ints x, ints y) {
    return (ints)BY_TYPE(_mm512_mask_blend_)(COMPARE_512(a, b, _CMP_LT_OQ), (reals)y, (reals)x);
}

FUNCTION unsigned lanes_at_most(reals a, reals b) {
    return COMPARE_512(a, b, _CMP_LE_OQ);
}

FUNCTION unsigned lanes_equal(reals a, reals b) {
    return COMPARE_512(a, b, _CMP_EQ_OQ);
}

FUNCTION reals load_first(const real *from, int count) {
    return BY_TYPE(_mm512_maskz_loadu_)((1U << count) - 1, from);
}

FUNCTION ints load_bytes(const u8 *from) {
    __m128i bytes = {0};
    memcpy(&bytes, from, LANES);
    return (ints)(REAL_BITS == 32 ? _mm512_cvtepu8_epi32(bytes) : _mm512_cvtepu8_epi64(bytes));
}

FUNCTION void store_bytes(u8 *to, ints x) {
    __m128i bytes =
        REAL_BITS == 32 ? _mm512_cvtepi32_epi8((__m512i)x) : _mm512_cvtepi64_epi8((__m512i)x);
    memcpy(to, &bytes, LANES);
}

FUNCTION reals even_lanes(reals a, reals b) {
    return BY_TYPE(_mm512_permutex2var_)(a, (__m512i)(2 * lane_numbers()), b);
}

FUNCTION reals odd_lanes(reals a, reals b) {
    return BY_TYPE(_mm512_permutex2var_)(a, (__m512i)(2 * lane_numbers() + 1), b);
}

#elif defined(ISA_avx2)

#define multiply_add BY_TYPE(_mm256_fmadd_)
#define lesser BY_TYPE(_mm256_min_)
#define greater BY_TYPE(_mm256_max_)
#define add_product multiply_add

#define lower_halves(a, b) ((reals)BY_TYPE(_mm256_permute2f128_)(a, b, 0x20))
#define swap_halves(x) ((reals)BY_TYPE(_mm256_permute2f128_)(x, x, 0x01))

FUNCTION unsigned ints_differ(ints a, ints b) {
    return BY_TYPE(_mm256_movemask_)((reals)(a == b)) ^ ALL_LANES;
}

FUNCTION bool is_zero(ints x) {
    return _mm256_testz_si256((__m256i)x, (__m256i)x);
}

FUNCTION ints if_less(reals a, reals b, ints x, ints y) {
    return (ints)BY_TYPE(_mm256_blendv_)((reals)y, (reals)x, (reals)(a < b));
}

FUNCTION unsigned lanes_at_most(reals a, reals b) {
    return BY_TYPE(_mm256_movemask_)((reals)(a <= b));
}

FUNCTION unsigned lanes_equal(reals a, reals b) {
    return BY_TYPE(_mm256_movemask_)((reals)(a == b));
}

FUNCTION reals load_first(const real *from, int count) {
    return BY_TYPE(_mm256_maskload_)(from, (__m256i)(lane_numbers() < count));
}

FUNCTION ints load_bytes(const u8 *from) {
    __m128i bytes = {0};
    memcpy(&bytes, from, LANES);
    return (ints)(REAL_BITS == 32 ? _mm256_cvtepu8_epi32(bytes) : _mm256_cvtepu8_epi64(bytes));
}

FUNCTION void store_bytes(u8 *to, ints x) {
    __m128i narrow = _mm_packus_epi32(_mm256_castsi256_si128((__m256i)x),
                                      _mm256_extracti128_si256((__m256i)x, 1));
    narrow = REAL_BITS == 32 ? narrow : _mm_packus_epi32(narrow, narrow);
    narrow = _mm_packus_epi16(narrow, narrow);
    memcpy(to, &narrow, LANES);
}

/* Shuffles stay within halves, so the middle quarters change places afterwards. */
FUNCTION reals even_lanes(reals a, reals b) {
    reals halves = BY_TYPE(_mm256_shuffle_)(a, b, REAL_BITS == 32 ? 0x88 : 0x0);
    return (reals)_mm256_permute4x64_pd((__m256d)halves, 0xd8);
}

FUNCTION reals odd_lanes(reals a, reals b) {
    reals halves = BY_TYPE(_mm256_shuffle_)(a, b, REAL_BITS == 32 ? 0xdd : 0xf);
    return (reals)_mm256_permute4x64_pd((__m256d)halves, 0xd8);
}

#else

#define add_product(a, b, c) ((a) * (b) + (c))

FUNCTION reals lower_halves(reals a, reals b) {
    for (int i = 0; i < LANES / 2; i++)
        a[LANES / 2 + i] = b[i];
    return a;
}

FUNCTION reals swap_halves(reals x) {
    reals swapped = {0};
    for (int i = 0; i < LANES; i++)
        swapped[i] = x[i ^ LANES / 2];
    return swapped;
}

FUNCTION unsigned ints_differ(ints a, ints b) {
    unsigned lanes = 0;
    for (int i = 0; i < LANES; i++)
        lanes |= (unsigned)(a[i] != b[i]) << i;
    return lanes;
}

FUNCTION bool is_zero(ints x) {
    lane_int any = 0;
    for (int i = 0; i < LANES; i++)
        any |= x[i];
    return !any;
}

FUNCTION reals multiply_add(reals a, reals b, reals c) {
    for (int i = 0; i < LANES; i++)
        c[i] = fma(a[i], b[i], c[i]);
    return c;
}

FUNCTION ints if_less(reals a, reals b, ints x, ints y) {
    ints is_less = (ints)(a < b);
    return (is_less & x) | (~is_less & y);
}

FUNCTION reals lesser(reals a, reals b) {
    return (reals)if_less(a, b, (ints)a, (ints)b);
}

FUNCTION reals greater(reals a, reals b) {
    return (reals)if_less(b, a, (ints)a, (ints)b);
}

FUNCTION unsigned lanes_at_most(reals a, reals b) {
    unsigned lanes = 0;
    for (int i = 0; i < LANES; i++)
        lanes |= (unsigned)(a[i] <= b[i]) << i;
    return lanes;
}

FUNCTION unsigned lanes_equal(reals a, reals b) {
    return lanes_at_most(a, b) & lanes_at_most(b, a);
}

FUNCTION reals load_first(const real *from, int count) {
    real values[LANES] = {0};
    for (int i = 0; i < count && i < LANES; i++)
        memcpy(values + i, from + i, sizeof *from);
    return load(values);
}

FUNCTION ints load_bytes(const u8 *from) {
    ints x = {0};
    for (int i = 0; i < LANES; i++)
        x[i] = from[i];
    return x;
}

FUNCTION void store_bytes(u8 *to, ints x) {
    for (int i = 0; i < LANES; i++)
        to[i] = (u8)x[i];
}

FUNCTION reals every_other_lane(reals a, reals b, int first) {
    reals x = {0};
    for (int i = 0; i < LANES / 2; i++) {
        x[i] = a[2 * i + first];
        x[LANES / 2 + i] = b[2 * i + first];
    }
    return x;
}

#define even_lanes(a, b) every_other_lane(a, b, 0)
#define odd_lanes(a, b) every_other_lane(a, b, 1)

#endif

#ifndef ISA_avx512
#define or_xor(a, b, c) ((a) | ((b) ^ (c)))

FUNCTION reals load_halves(const real *a, const real *b, int count) {
    return lower_halves(load_first(a, count), load_first(b, count));
}
#endif

/* Appends first + i for each lane i whose bit is set, and returns the list's new end. It may write
 * sixteen entries on AVX-512, and eight elsewhere. */
FUNCTION u32 *list_lanes(u32 *end, unsigned lanes, u32 first) {
#ifdef ISA_avx512
    __m512i numbers = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    numbers = _mm512_add_epi32(numbers, _mm512_set1_epi32((int)first));
    _mm512_storeu_si512(end, _mm512_mask_compress_epi32(numbers, lanes, numbers));
    return end + __builtin_popcount(lanes);
#else
    typedef u32 four __attribute__((vector_size(16)));
    static const four set_bits[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                      {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                      {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    UNROLL
    for (int i = 0; i < LANES; i += 4) {
        four numbers = set_bits[lanes >> i & 15] + (first + i);
        memcpy(end, &numbers, sizeof numbers);
        end += __builtin_popcount(lanes >> i & 15);
    }
    return end;
#endif
}

/* A round of turning LANES whole vectors. AVX2 is slow to move single lanes between halves, so
 * its rounds differ from even_lanes and odd_lanes, and only come to the same in the end. */
FUNCTION void turn_pair(reals a, reals b, bool is_last, reals *even, reals *odd) {
#ifdef ISA_avx2
    *even = is_last ? BY_TYPE(_mm256_permute2f128_)(a, b, 0x20)
                    : BY_TYPE(_mm256_shuffle_)(a, b, REAL_BITS == 32 ? 0x88 : 0x0);
    *odd = is_last ? BY_TYPE(_mm256_permute2f128_)(a, b, 0x31)
                   : BY_TYPE(_mm256_shuffle_)(a, b, REAL_BITS == 32 ? 0xdd : 0xf);
#else
    (void)is_last;
    *even = even_lanes(a, b), *odd = odd_lanes(a, b);
#endif
}

typedef enum { SUM, LEAST, LARGEST } folding;

/* Lane i gets that of vector i's lanes. The LANES vectors are overwritten. */
FUNCTION reals fold(reals *vectors, folding to) {
    UNROLL
    for (i64 left = LANES / 2; left > 0; left /= 2) {
        UNROLL
        for (i64 i = 0; i < left; i++) {
            reals even, odd;
            turn_pair(vectors[2 * i], vectors[2 * i + 1], left == 1, &even, &odd);
            vectors[i] = to == SUM     ? even + odd
                         : to == LEAST ? (reals)lesser(even, odd)
                                       : (reals)greater(even, odd);
        }
    }
    return vectors[0];
}

/* Takes LANES records of count values, count being a power of two up to LANES, and leaves value i
 * of every record in vectors[i]. */
FUNCTION void deinterleave(reals *vectors, int count) {
    UNROLL
    for (int round = 1; round < count; round *= 2) {
        reals next[LANES];
        UNROLL
        for (i64 i = 0; i < count / 2; i++) {
            reals a = vectors[2 * i], b = vectors[2 * i + 1];
            if (count == LANES)
                turn_pair(a, b, 2 * round == count, next + i, next + count / 2 + i);
            else
                next[i] = even_lanes(a, b), next[count / 2 + i] = odd_lanes(a, b);
        }
        UNROLL
        for (int i = 0; i < count; i++)
            vectors[i] = next[i];
    }
}

#endif
