/* The passes through all the values, a vector at a time, for kernels.c. The shared code takes
 * what is left of a span. Gathers limit the two conversions, and increments the first sifting. */
#ifndef QUANTIZE_CPU_VECTORS_H
#define QUANTIZE_CPU_VECTORS_H

#include "cpu/simd.h"

typedef u32 words __attribute__((vector_size(VECTOR_BYTES)));
typedef code narrow_codes __attribute__((vector_size(LANES * sizeof(code))));

#if defined(ISA_avx512)
#define gather(table, at) ((ints)_mm512_i32gather_epi32((__m512i)(at), table, sizeof *(table)))
#define greater_words(a, b) ((words)_mm512_max_epu32((__m512i)(a), (__m512i)(b)))
#define lesser_ints(a, b) ((ints)_mm512_min_epi32((__m512i)(a), (__m512i)(b)))
#define equal_lanes(a, b) _mm512_cmpeq_epi32_mask((__m512i)(a), (__m512i)(b))
#define widen_8(from) _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(from)))
#define widen_16(from) _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(from)))
#else
#define gather(table, at)                                                                          \
    ((ints)_mm256_i32gather_epi32((const int *)(table), (__m256i)(at), sizeof *(table)))
#define greater_words(a, b) ((words)_mm256_max_epu32((__m256i)(a), (__m256i)(b)))
#define lesser_ints(a, b) ((ints)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
#define equal_lanes(a, b) _mm256_movemask_ps((reals)((a) == (b)))
#define widen_8(from) _mm256_cvtepu8_epi32(_mm_loadu_si64(from))
#define widen_16(from) _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(from)))
#endif

FUNCTION ints load_code_vector(const code *from) {
#if CODE_BITS == 8
    return (ints)widen_8(from);
#elif CODE_BITS == 16
    return (ints)widen_16(from);
#else
    return (ints)load((const float *)from);
#endif
}

FUNCTION void store_code_vector(code *to, ints codes) {
#if defined(ISA_avx2) && CODE_BITS < 32
    /* The compiler would narrow them one by one. */
    __m128i narrow = _mm_packus_epi32(_mm256_castsi256_si128((__m256i)codes),
                                      _mm256_extracti128_si256((__m256i)codes, 1));
    narrow = CODE_BITS == 8 ? _mm_packus_epi16(narrow, narrow) : narrow;
#elif CODE_BITS == 8
    __m128i narrow = _mm512_cvtepi32_epi8((__m512i)codes);
#else
    narrow_codes narrow = __builtin_convertvector(codes, narrow_codes);
#endif
    memcpy(to, &narrow, sizeof(narrow_codes));
}

/* The hardware's own prefetching stops at every page. */
FUNCTION reals load_streaming(const float *from) {
    __builtin_prefetch(from + 1024, 0, 2);
    return load(from);
}

/* Few lanes pass the later sieves, so the survivors of many vectors share one loop. */
enum { SIFTED = 64 };

static void sift_in_vectors(const float *values, i64 count, i64 span, i64 rank, i64 pass,
                            survey *found, i64 *histogram) {
    int tallies[SELECT_BINS] = {0};
    sieve s = sieve_for(found, rank, pass);
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    words extremes = {0};
    for (; first + SIFTED <= end; first += SIFTED) {
        u64 passed = 0;
        UNROLL
        for (int i = 0; i < SIFTED; i += LANES) {
            words bits = (words)load_streaming(values + first + i);
            extremes = greater_words(extremes, bits << 1 | ~bits >> 31);
            passed |= (u64)equal_lanes((bits & 0x7fffffff) >> s.high, s.prefix + (words){0}) << i;
        }
        if (passed == ~(u64)0) {
            UNROLL
            for (int i = 0; i < SIFTED; i++)
                tallies[bin_of(s, magnitude_bits(values[first + i]))]++;
        } else {
            for (; passed; passed &= passed - 1)
                tallies[bin_of(s, magnitude_bits(values[first + __builtin_ctzll(passed)]))]++;
        }
    }
    for (; first < end; first += TILE)
        global_max_u32(&found->extreme, sift_batch(values + first, end - first, s, tallies));
    for (int i = 0; i < LANES; i++)
        global_max_u32(&found->extreme, extremes[i]);
    merge_tallies(tallies, histogram);
}

FUNCTION ints cells_of(ruler r, reals x) {
    reals distance =
        r.is_linear
            ? magnitude(x) - r.threshold
            : __builtin_convertvector((ints)magnitude(x) - (int)f32_bits(r.threshold), reals);
    reals steps = lesser(greater(distance * r.scale, splat(0)), splat((float)(r.side_cells - 1)));
    return r.side_cells + (__builtin_convertvector(steps, ints) ^ (ints)x >> 31);
}

static void quantize_by_table_in_vectors(QUANTIZE_ARGUMENTS) {
    code_table table = {ruler_of(method, cell_count, found), cells, edges, (int)bins - 1,
                        first_stride(found)};
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    for (; first + TILE <= end; first += TILE) {
        UNROLL
        for (i64 i = first; i < first + TILE; i += LANES) {
            reals x = load_streaming(values + i);
            ints guess = gather(cells, cells_of(table.r, x)) & 0xffff;
            for (int stride = table.first_stride; stride; stride /= 2) {
                ints edge = lesser_ints(guess + stride - 1, splat_int(table.last_code));
                guess = if_less(x, (reals)gather(edges, edge), guess, guess + stride);
            }
            store_code_vector(codes + i, guess);
        }
    }
    if (first < end) {
        float x[BATCH];
        int batch[BATCH];
        load_values(values + first, end - first, x);
        look_up(table, x, batch);
        store_codes(codes + first, end - first, batch);
    }
}

static void dequantize_in_vectors(const code *codes, i64 count, i64 span, i64 bins,
                                  const float *code_values, float *restored) {
    (void)bins;
    i64 i = GROUP_INDEX * span, end = span_end(count, span);
    for (; i + LANES <= end; i += LANES) {
        ints x = gather(code_values, load_code_vector(codes + i));
        __builtin_prefetch(restored + i + 1024, 1, 2);
        memcpy(restored + i, &x, sizeof x);
    }
    for (; i < end; i++)
        restored[i] = code_values[codes[i]];
}

#endif
