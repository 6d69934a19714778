/* Where each method puts its bins, and what they restore to.
 *
 * A side's bins count outwards from 1, and the zero bin is 0 on both. A bin's `limit` is the
 * largest magnitude that it takes. On the whole line, edge c is the least value whose code exceeds
 * c, so that a code is the count of edges at or below the value. */
#ifndef QUANTIZE_BINS_H
#define QUANTIZE_BINS_H

#include "quantize/magnitude.h"

#include "gpubench/elementary.h"

typedef struct {
    int method, bins;
    float threshold, peak;
    int zero_bin;
    GLOBAL const float *levels; /* Lloyd's */
} quantizer;

FUNCTION quantizer quantizer_of(i64 method, i64 bins, GLOBAL const survey *found,
                                GLOBAL const float *levels) {
    bool extreme_comes_first = method == METHOD_LLOYD && bins % 2 == 0 && found->extreme % 2 == 0;
    quantizer q = {(int)method,
                   (int)bins,
                   found->threshold,
                   found->peak,
                   (int)(bins - 1) / 2 + extreme_comes_first,
                   levels};
    return q;
}

FUNCTION int bins_on(quantizer q, int side) {
    return side == NEGATIVE_SIDE ? q.zero_bin : q.bins - 1 - q.zero_bin;
}

/* Zero when nothing lies above t. */
FUNCTION double scale_of(quantizer q, int side) {
    if (q.peak <= q.threshold)
        return 0;
    double t = q.threshold;
    return (bins_on(q, side) - 1) / (q.method == METHOD_LOG ? gb_log(q.peak / t) : q.peak - t);
}

/* Magnitudes up to this stay with the lower level. */
FUNCTION float midpoint(float lower, float upper) {
    return rounded_down(((double)lower + upper) / 2);
}

FUNCTION float restored_magnitude(quantizer q, int side, int bin) {
    if (q.peak <= q.threshold)
        return q.threshold;
    if (q.method == METHOD_LLOYD)
        return bin > (q.bins - 1) / 2 ? q.peak : q.levels[bin - 1];
    double t = q.threshold, s = scale_of(q, side);
    double magnitude = q.method == METHOD_LOG ? t * gb_exp((bin - 1) / s) : t + (bin - 0.5) / s;
    return magnitude < LARGEST_FLOAT ? (float)magnitude : LARGEST_FLOAT;
}

/* Before it is capped. It takes a magnitude from t to M. */
FUNCTION int uniform_bin(float magnitude, float threshold, double scale) {
    return 1 + (int)(((double)magnitude - threshold) * scale);
}

FUNCTION float limit_of(quantizer q, int side, int bin) {
    if (bin == 0 || q.peak <= q.threshold)
        return q.threshold;
    if (q.method == METHOD_LLOYD)
        return midpoint(restored_magnitude(q, side, bin), restored_magnitude(q, side, bin + 1));
    double s = scale_of(q, side);
    if (q.method == METHOD_LOG) {
        double edge = q.threshold * gb_exp((bin - 0.5) / s);
        float below = rounded_down(edge);
        return f32_from_bits(f32_bits(below) - (below == edge));
    }
    /* Asking the formula itself gives the table its rounding. */
    u32 inside = f32_bits(q.threshold), outside = f32_bits(q.peak) + 1;
    while (outside - inside > 1) {
        u32 middle = inside + (outside - inside) / 2;
        if (uniform_bin(f32_from_bits(middle), q.threshold, s) <= bin)
            inside = middle;
        else
            outside = middle;
    }
    return f32_from_bits(inside);
}

/* The last code has an edge at infinity, which ends searches, and no boundary. */
FUNCTION void describe_code(quantizer q, int code, GLOBAL float *code_values,
                            GLOBAL float *boundaries, GLOBAL float *edges) {
    int bin = code - q.zero_bin, side = bin < 0 ? NEGATIVE_SIDE : POSITIVE_SIDE;
    float magnitude = bin ? restored_magnitude(q, side, bin < 0 ? -bin : bin) : 0;
    code_values[code] = bin < 0 ? -magnitude : magnitude;
    if (code == q.bins - 1) {
        edges[code] = INFINITE_FLOAT;
        return;
    }
    float limit = limit_of(q, side, bin < 0 ? -bin - 1 : bin);
    boundaries[code] = bin < 0 ? -limit : limit;
    edges[code] = bin < 0 ? -limit : next_above(limit);
}

#endif
