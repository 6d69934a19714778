/* A value's code by its method's own formula, or by a binary search of all the edges. */
#ifndef QUANTIZE_FORMULAS_H
#define QUANTIZE_FORMULAS_H

#include "quantize/bins.h"

FUNCTION int search_edges(GLOBAL const float *edges, int bins, float x) {
    int code = 0;
    for (int open = bins; open > 1; open -= open / 2)
        code += (edges[code + open / 2 - 1] <= x) * (open / 2);
    return code;
}

typedef struct {
    quantizer q;
    double negative_scale, positive_scale;
    GLOBAL const float *edges;
} formula;

FUNCTION formula formula_of(i64 method, i64 bins, GLOBAL const survey *found,
                            GLOBAL const float *edges) {
    formula f = {quantizer_of(method, bins, found, 0), found->scales[NEGATIVE_SIDE],
                 found->scales[POSITIVE_SIDE], edges};
    return f;
}

FUNCTION int code_of_bin(formula f, float x, int bin) {
    int most = bins_on(f.q, x < 0 ? NEGATIVE_SIDE : POSITIVE_SIDE);
    bin = fabs(x) <= f.q.threshold ? 0 : bin < most ? bin : most;
    return f.q.zero_bin + (1 - 2 * (x < 0)) * bin;
}

FUNCTION int uniform_code(formula f, float x) {
    float t = f.q.threshold;
    double scale = x < 0 ? f.negative_scale : f.positive_scale;
    return code_of_bin(f, x, uniform_bin(fabs(x) > t ? fabs(x) : t, t, scale));
}

/* A device's logarithm has bits of its own, so the edges have the last word. */
FUNCTION int log_code(formula f, float x) {
    float t = f.q.threshold, scale = x < 0 ? (float)f.negative_scale : (float)f.positive_scale;
    float steps = scale * (rough_log(fabs(x) > t ? fabs(x) : t) - rough_log(t));
    int code = code_of_bin(f, x, steps > 0 && steps < 65536 ? 1 + (int)(steps + 0.5F) : 1);
    bool is_right = (code == 0 || f.edges[code - 1] <= x) && x < f.edges[code];
    return is_right ? code : search_edges(f.edges, f.q.bins, x);
}

#endif
