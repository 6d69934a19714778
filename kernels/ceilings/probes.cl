/* The least that a kernel can do with each resource, so that only that resource limits it.
 *
 * A group takes `span` consecutive words. On a GPU its items take turns, 16 bytes each, with
 * several loads in flight; on a CPU the one item walks the span with wide vectors. The host defines
 * REAL_BITS, GROUP_SIZE and FMA_CHAINS. */
#include "real.h"

#if GROUP_SIZE == 1
typedef uint16 pack;
#define PACK_WORDS 16
#define IN_FLIGHT 8
#define STREAM_WORDS 4096
#define load_pack(words, at) vload16(0, (words) + (at))
#define store_pack(words, at, value) vstore16(value, 0, (words) + (at))
#define add_pack(lanes, value) vstore16(vload16(0, lanes) + (value), 0, lanes)
#else
typedef uint4 pack;
#define PACK_WORDS 4
#define IN_FLIGHT 4
#define STREAM_WORDS ROUND_WORDS
#define load_pack(words, at) (*(GLOBAL const pack *)((words) + (at)))
#define store_pack(words, at, value) (*(GLOBAL pack *)((words) + (at)) = (value))
#define add_pack(lanes, value) ((lanes)[0] += (value).x + (value).y + (value).z + (value).w)
#endif

/* A tile is IN_FLIGHT streams, and a round takes the next packs of each. */
#define ROUND_WORDS (GROUP_SIZE * PACK_WORDS)
#define TILE_WORDS (STREAM_WORDS * IN_FLIGHT)

FUNCTION i64 span_end(i64 count, i64 span) {
    return min(count, (GROUP_INDEX + 1) * span);
}

FUNCTION void load_round(GLOBAL const u32 *words, i64 first, pack *packs) {
    UNROLL
    for (int i = 0; i < IN_FLIGHT; i++)
        packs[i] = load_pack(words, first + i * STREAM_WORDS + ITEM * PACK_WORDS);
}

/* The checksum is the low half of `total`. */
KERNEL(GROUP_SIZE)
read_words(GLOBAL const u32 *RESTRICT words, GLOBAL i64 *total, i64 count, i64 span) {
    LOCAL_ARRAY u32 sums[GROUP_SIZE];
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    u32 lanes[PACK_WORDS] = {0}, sum = 0;
    for (; first + TILE_WORDS <= end; first += TILE_WORDS) {
        for (int at = 0; at < STREAM_WORDS; at += ROUND_WORDS) {
            pack packs[IN_FLIGHT];
            load_round(words, first + at, packs);
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++)
                add_pack(lanes, packs[i]);
        }
    }
    for (int i = 0; i < PACK_WORDS; i++)
        sum += lanes[i];
    for (i64 i = first + ITEM; i < end; i += GROUP_SIZE)
        sum += words[i];
    sums[ITEM] = sum;
    for (int active = GROUP_SIZE / 2; active > 0; active /= 2) {
        BARRIER();
        if (ITEM < active)
            sums[ITEM] += sums[ITEM + active];
    }
    if (ITEM == 0)
        global_add_i64(total, (i64)sums[0]);
}

KERNEL(GROUP_SIZE)
copy_words(GLOBAL const u32 *RESTRICT words, GLOBAL u32 *RESTRICT copy, i64 count, i64 span) {
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    for (; first + TILE_WORDS <= end; first += TILE_WORDS) {
        for (int at = 0; at < STREAM_WORDS; at += ROUND_WORDS) {
            pack packs[IN_FLIGHT];
            load_round(words, first + at, packs);
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++)
                store_pack(copy, first + at + i * STREAM_WORDS + ITEM * PACK_WORDS, packs[i]);
        }
    }
    for (i64 i = first + ITEM; i < end; i += GROUP_SIZE)
        copy[i] = words[i];
}

#if GROUP_SIZE > 1
typedef real chains;
#elif REAL_BITS == 32
typedef float16 chains;
#else
typedef double8 chains;
#endif

#define LANES ((int)(sizeof(chains) / sizeof(real)))

/* Each word starts a chain of x = fma(x, factor, addend); an item keeps FMA_CHAINS vectors going.
 */
KERNEL(GROUP_SIZE)
run_chains(GLOBAL const u32 *RESTRICT words, GLOBAL real *RESTRICT values, i64 count, i64 span,
           i64 steps, double factor, double addend) {
    i64 end = span_end(count, span);
    for (i64 first = GROUP_INDEX * span + ITEM; first < end;
         first += GROUP_SIZE * FMA_CHAINS * LANES) {
        union {
            chains vectors[FMA_CHAINS];
            real lanes[FMA_CHAINS * LANES];
        } held;
        UNROLL
        for (int i = 0; i < FMA_CHAINS * LANES; i++)
            held.lanes[i] = (real)(words[min(first + i * GROUP_SIZE, end - 1)] >> 8);
        chains x[FMA_CHAINS];
        UNROLL
        for (int i = 0; i < FMA_CHAINS; i++)
            x[i] = held.vectors[i];
#pragma unroll 32
        for (int step = 0; step < (int)steps; step++) {
            UNROLL
            for (int i = 0; i < FMA_CHAINS; i++)
                x[i] = fma(x[i], (chains)(real)factor, (chains)(real)addend);
        }
        UNROLL
        for (int i = 0; i < FMA_CHAINS; i++)
            held.vectors[i] = x[i];
        UNROLL
        for (int i = 0; i < FMA_CHAINS * LANES; i++)
            if (first + i * GROUP_SIZE < end)
                values[first + i * GROUP_SIZE] = held.lanes[i];
    }
}

KERNEL(GROUP_SIZE) count_launch(GLOBAL const u32 *words, GLOBAL i64 *total, i64 count, i64 span) {
    if (GROUP_INDEX == 0 && ITEM == 0)
        ++*total;
}
