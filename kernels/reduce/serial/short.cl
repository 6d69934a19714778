/* The short cuts of tiles.h for an OpenCL CPU, in explicit vectors, for 32-bit elements. OpenCL has
 * no inexact flag, so the values' sizes vouch for the additions. */
#include "reduce/serial/tiles.h"

#if REAL_BITS == 32 && !ROUNDED

enum { WIDTH = 16 };

#if INTEGER
typedef long16 terms;
#define convert_terms convert_long16
#define convert_results convert_long16
#else
typedef double16 terms;
#define convert_terms convert_double16
#define convert_results convert_float16
#endif

/* As in is_too_spread, for each lane. */
typedef struct {
    uint16 largest, below_smallest;
} sizes;

FUNCTION terms load_terms(GLOBAL const element *at, sizes *seen) {
    uint16 size = as_uint16(vload16(0, at)) & 0x7fffffffU;
    seen->largest = max(seen->largest, size);
    seen->below_smallest = min(seen->below_smallest, size - 1);
    return convert_terms(vload16(0, at));
}

/* Whether any `count` of the values add up exactly. */
FUNCTION bool are_alike(const sizes *seen, int count) {
    u32 largest = 0, below_smallest = ~0U;
    for (int i = 0; i < WIDTH; i++) {
        largest = max(largest, ((const u32 *)&seen->largest)[i]);
        below_smallest = min(below_smallest, ((const u32 *)&seen->below_smallest)[i]);
    }
#if INTEGER
    return true;
#else
    return largest <= below_smallest + WIDEST_SPREAD(64 - leading_zeros(count - 1));
#endif
}

/* Adding zero turns -0 into +0. */
FUNCTION void put_terms(GLOBAL result *sums, terms exact) {
    vstore16(convert_results(exact + 0), 0, sums);
}

FUNCTION bool put_short_columns(strip *s, GLOBAL result *sums, GLOBAL const element *at, i64 pitch,
                                int height, int count) {
    if (height % WIDTH || count % WIDTH)
        return false;
    sizes seen = {(uint16)0, (uint16)~0U};
    for (int col = 0; col < count; col += WIDTH, at += WIDTH * pitch) {
        terms nodes[2 * WIDTH];
        UNROLL
        for (int i = 0; i < WIDTH; i++) {
            nodes[i] = load_terms(at + i * pitch, &seen);
            for (int row = WIDTH; row < height; row += WIDTH)
                nodes[i] += load_terms(at + i * pitch + row, &seen);
        }
        UNROLL
        for (int i = 0; i < WIDTH - 1; i++) {
            terms a = nodes[2 * i], b = nodes[2 * i + 1];
            nodes[WIDTH + i] = (terms)(a.even, b.even) + (terms)(a.odd, b.odd);
        }
        put_terms(sums + col, nodes[2 * WIDTH - 2]);
    }
    return are_alike(&seen, height);
}

FUNCTION bool put_short_rows(strip *s, GLOBAL result *sums, GLOBAL const element *at, i64 pitch,
                             int width, int count) {
    if (count % WIDTH)
        return false;
    sizes seen = {(uint16)0, (uint16)~0U};
    for (int row = 0; row < count; row += WIDTH) {
        terms sum = 0;
        for (int col = 0; col < width; col++)
            sum += load_terms(at + col * pitch + row, &seen);
        put_terms(sums + row, sum);
    }
    return are_alike(&seen, width);
}

#else

#define NO_SHORT_CUT(name)                                                                         \
    FUNCTION bool name(strip *s, GLOBAL result *sums, GLOBAL const element *at, i64 pitch,         \
                       int length, int count) {                                                    \
        return false;                                                                              \
    }
NO_SHORT_CUT(put_short_columns)
NO_SHORT_CUT(put_short_rows)

#endif
