/* The filter's arithmetic: rows rounded to small integers, and the exact sums of their products. An
 * instruction multiplies twice as many 16-bit values as an fma in f32, and four times as many
 * bytes. Without such instructions the values stay real. */
#ifndef KMEANS_CPU_PRODUCTS_H
#define KMEANS_CPU_PRODUCTS_H

#include <float.h>

#include "kmeans/cpu/pass.h"

#if REAL_BITS == 32
#define REAL_LIMIT(name) FLT_##name
#else
#define REAL_LIMIT(name) DBL_##name
#endif

/* SHORTS_VNNI is SHORTS in one instruction. BYTES multiplies unsigned ones by signed ones. */
typedef enum { SHORTS, SHORTS_VNNI, BYTES } product_form;

/* A row of shorts has this length, so that no sum overflows. Bytes are scaled by their largest. */
enum { RADIUS = 32000, LARGEST_BYTE = 127, BYTE_OFFSET = 0x80 };

FUNCTION bool has_vnni(void) {
#ifdef ISA_avx512
    return __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

#if defined(ISA_avx512) || defined(ISA_avx2)

typedef int32_t int32s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t uint32s __attribute__((vector_size(VECTOR_BYTES)));

/* How many values a lane holds. */
FUNCTION int packed(product_form form) {
    return REAL_BITS / (form == BYTES ? 8 : 16);
}

/* Stores the v-th vector of a row, from values that have had ROUNDER added. */
FUNCTION void store_narrow(void *row, i64 v, reals rounded, product_form form) {
#if defined(ISA_avx512) && REAL_BITS == 32
    __m128i bytes = _mm512_cvtepi32_epi8((__m512i)rounded);
    __m256i shorts = _mm512_cvtepi32_epi16((__m512i)rounded);
#elif defined(ISA_avx512)
    __m128i bytes = _mm512_cvtepi64_epi8((__m512i)rounded);
    __m128i shorts = _mm512_cvtepi64_epi16((__m512i)rounded);
#else
    __m256i low = (__m256i)((words)rounded & 0xffff);
    __m128i shorts =
        _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    shorts = REAL_BITS == 32 ? shorts : _mm_packus_epi32(shorts, shorts);
    __m128i bytes = {0};
#endif
    if (form == BYTES)
        memcpy((u8 *)row + v * LANES, &bytes, LANES);
    else
        memcpy((u16 *)row + v * LANES, &shorts, LANES * sizeof(u16));
}

FUNCTION words add_products(words sums, words a, words b, product_form form) {
#ifdef ISA_avx512
    if (form == BYTES)
        __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    else if (form == SHORTS_VNNI)
        __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    else
        sums = (words)((uint32s)sums + (uint32s)_mm512_madd_epi16((__m512i)a, (__m512i)b));
    return sums;
#else
    (void)form;
    /* Left to itself, the compiler takes all products first, and spills the sums. */
    words products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sums), "=&x"(products)
            : "x"(a), "x"(b));
    return sums;
#endif
}

FUNCTION words negated(words sums) {
    return (words)(-(int32s)sums);
}

/* In f64 a lane has two sums, and AVX2 cannot convert it. */
FUNCTION reals value_of(words sums) {
#if REAL_BITS == 32
    return __builtin_convertvector((ints)sums, reals);
#else
    words biased = (sums + (sums >> 32) + 0x80000000U) & 0xffffffffU;
    return (reals)(biased | real_bits(0x1p52)) - (0x1p52 + 0x1p31);
#endif
}

#define NARROWER ROUNDER

#else

/* Sums of these round, but by less than the values would. */
#define NARROWER 0
#define packed(form) ((void)(form), 1)
#define store_narrow(row, v, values, form) (((words *)(row))[v] = (words)(values))
#define add_products(sums, a, b, form) ((words)multiply_add((reals)(a), (reals)(b), (reals)(sums)))
#define negated(sums) ((words)(-(reals)(sums)))
#define value_of(sums) ((reals)(sums))

#endif

/* One of a step's vectors. With few registers, the sums stay in theirs only if one is loaded for
 * each use. */
FUNCTION words operand(const words *step, int v) {
    return VECTOR_REGISTERS < 32 && v == 0 ? *(const volatile words *)step : step[v];
}

/* The lanes that hold one row. */
FUNCTION i64 steps_of(const pass *p, product_form form) {
    return (p->is.features + packed(form) - 1) / packed(form);
}

/* More than underflow takes from any sum of squares. */
FUNCTION real underflow(const pass *p) {
    return (real)(p->is.features + 8) * REAL_LIMIT(MIN);
}

FUNCTION reals root(reals x) {
    for (int i = 0; i < LANES; i++)
        x[i] = sqrt(x[i]);
    return x;
}

/* Of a row, less the centre, in each lane. */
typedef struct {
    reals norms;  /* its squared length */
    reals units;  /* what an integer 1 stands for */
    reals losses; /* the length of what rounding lost, in units */
} roundings;

/* On the centroids' shorts: their least unit and their largest value. Zero is no limit. */
typedef struct {
    real finest, largest;
} limits;

/* Writes whole vectors, pitch words apart, with zeros past the last feature. */
FUNCTION roundings round_rows(const pass *p, const lane_rows *rows, product_form form,
                              bool are_centroids, limits within, real_word *rounded, i64 pitch) {
    /* Measuring what shorts lose pays only for centroids. */
    bool measures = form == BYTES || (are_centroids && packed(form) > 1);
    int offset = form == BYTES && are_centroids ? BYTE_OFFSET : 0;
    i64 d = p->is.features, vectors = p->feature_vectors;
    reals sums[LANES], largest[LANES];
    for (int i = 0; i < LANES; i++) {
        reals squares = {0}, most = {0};
        for (i64 v = 0; v < vectors; v++) {
            prefetch(rows->ahead[i] + v * (LANES / 2));
            reals y = load_features(p, rows->now[i], v) - p->centre[v];
            squares += y * y;
            most = greater(magnitude(y), most);
        }
        sums[i] = squares;
        if (form == BYTES || are_centroids)
            largest[i] = most;
    }
    roundings found = {.norms = fold(sums, SUM), .losses = splat(sqrt((real)d) / 2)};
    found.units = form == BYTES ? (fold(largest, LARGEST) + sqrt(underflow(p))) / LARGEST_BYTE
                                : (reals)greater(splat(within.finest),
                                                 root(found.norms + underflow(p)) / RADIUS);
    if (form != BYTES && are_centroids && within.largest > 0)
        found.units = greater(found.units, fold(largest, LARGEST) / within.largest);
    reals scales = 1 / found.units, narrower = splat(NARROWER + (real)offset);
    for (int i = 0; i < LANES; i++) {
        reals scale = splat(scales[i]), squares = {0};
        for (i64 v = 0; v < vectors; v++) {
            prefetch(rows->ahead[i] + (vectors + v) * (LANES / 2));
            reals y = load_features(p, rows->now[i], v) - p->centre[v];
            reals narrow = multiply_add(y, scale, narrower);
            reals lost = multiply_add(y, scale, narrower - narrow);
            squares += lost * lost;
            store_narrow(rounded + i * pitch, v, narrow, form);
        }
        if (measures)
            sums[i] = squares;
    }
    if (measures)
        found.losses = root(fold(sums, SUM));
    return found;
}

#endif
