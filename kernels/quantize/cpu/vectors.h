/* The passes through all the values, a vector at a time, for kernels.c. The shared code takes
 * what is left of a span. Increments limit the first sifting. Memory limits the conversions
 * while the tables fit in registers, and gathers do otherwise. */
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

static void sift_in_vectors(const float *values, i64 count, i64 span, i64 rank, i64 pass,
                            survey *found, i64 *histogram) {
    int tallies[SELECT_BINS] = {0};
    sieve s = sieve_for(found, rank, pass);
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    words extremes = {0};
    for (; first + SIFT_BLOCK <= end; first += SIFT_BLOCK) {
        u64 marks = 0;
        UNROLL
        for (int i = 0; i < SIFT_BLOCK; i += LANES) {
            words bits = (words)load_streaming(values + first + i);
            extremes = greater_words(extremes, bits << 1 | ~bits >> 31);
            marks |= (u64)equal_lanes((bits & 0x7fffffff) >> s.high, s.prefix + (words){0}) << i;
        }
        tally_marked(values + first, marks, s, tallies);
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

FUNCTION ints search_cells(code_table table, reals x) {
    ints codes = gather(table.cells, cells_of(table.r, x)) & 0xffff;
    for (int stride = table.first_stride; stride; stride /= 2) {
        ints edge = lesser_ints(codes + stride - 1, splat_int(table.last_code));
        codes = if_less(x, (reals)gather(table.edges, edge), codes, codes + stride);
    }
    return codes;
}

/* AVX-512 picks from 32 floats in one cycle, and a gather can take 50. So up to this many bins,
 * even a whole binary search is faster than two gathers. */
enum { REGISTER_BINS = 256 };

#if defined(ISA_avx512)
#define FITS_REGISTERS(bins) ((bins) <= REGISTER_BINS)

FUNCTION reals by_bit(ints at, int bit, reals if_clear, reals if_set) {
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask((__m512i)at, _mm512_set1_epi32(bit)),
                                if_clear, if_set);
}

FUNCTION reals pick_of_32(const float *table, ints at) {
    return _mm512_permutex2var_ps(load(table), (__m512i)at, load(table + 16));
}

FUNCTION reals pick_of_64(const float *table, ints at) {
    return by_bit(at, 32, pick_of_32(table, at), pick_of_32(table + 32, at));
}

FUNCTION reals pick_of_128(const float *table, ints at) {
    return by_bit(at, 64, pick_of_64(table, at), pick_of_64(table + 64, at));
}

/* table[at % size], for a size that is a power of two from 32 to REGISTER_BINS. */
FUNCTION reals pick(const float *table, int size, ints at) {
    return size == 32    ? pick_of_32(table, at)
           : size == 64  ? pick_of_64(table, at)
           : size == 128 ? pick_of_128(table, at)
                         : by_bit(at, 128, pick_of_128(table, at), pick_of_128(table + 128, at));
}
#else
#define FITS_REGISTERS(bins) false
#define pick(table, size, at) ((reals)gather(table, (at) & ((size)-1)))
#endif

/* The edges as a search tree, in which node i has the children 2 i and 2 i + 1. */
static void plant_tree(code_table table, float tree[REGISTER_BINS]) {
    tree[0] = 0;
    for (int row = 1; row < REGISTER_BINS; row *= 2) {
        for (int i = 0; i < row; i++) {
            int edge = (2 * i + 1) * (REGISTER_BINS / row / 2) - 1;
            tree[row + i] = table.edges[edge < table.last_code ? edge : table.last_code];
        }
    }
}

FUNCTION ints child_of(ints node, reals edge, reals x) {
    return if_less(x, edge, 2 * node, 2 * node + 1);
}

FUNCTION ints search_tree(const float tree[REGISTER_BINS], reals x) {
    ints node = splat_int(1);
    UNROLL
    for (int depth = 0; depth < 5; depth++)
        node = child_of(node, pick(tree, 32, node), x);
    node = child_of(node, pick(tree + 32, 32, node), x);
    node = child_of(node, pick(tree + 64, 64, node), x);
    return child_of(node, pick(tree + 128, 128, node), x) - REGISTER_BINS;
}

static void quantize_by_table_in_vectors(QUANTIZE_ARGUMENTS) {
    code_table table = {ruler_of(method, cell_count, found), cells, edges, (int)bins - 1,
                        first_stride(found)};
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    if (FITS_REGISTERS(bins)) {
        float tree[REGISTER_BINS];
        plant_tree(table, tree);
        for (; first + LANES <= end; first += LANES)
            store_code_vector(codes + first, search_tree(tree, load_streaming(values + first)));
    }
    for (; first + LANES <= end; first += LANES)
        store_code_vector(codes + first, search_cells(table, load_streaming(values + first)));
    quantize_in_runs(table, values, codes, first, end);
}

static void dequantize_in_vectors(const code *codes, i64 count, i64 span, i64 bins,
                                  const float *code_values, float *restored) {
    float table[REGISTER_BINS] = {0};
    if (FITS_REGISTERS(bins))
        memcpy(table, code_values, bins * sizeof *table);
    i64 i = GROUP_INDEX * span, end = span_end(count, span);
    for (; i + LANES <= end; i += LANES) {
        ints at = load_code_vector(codes + i);
        reals x =
            FITS_REGISTERS(bins) ? pick(table, REGISTER_BINS, at) : (reals)gather(code_values, at);
        __builtin_prefetch(restored + i + 1024, 1, 2);
        memcpy(restored + i, &x, sizeof x);
    }
    for (; i < end; i++)
        restored[i] = code_values[codes[i]];
}

#endif
