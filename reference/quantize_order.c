/* The order of the magnitudes. Without its sign, a float's bits sort as its value does. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reference/quantize_parts.h"

static uint32_t bits_of(float x) {
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits & 0x7fffffff;
}

/* Decides a byte at a time, from the highest. */
static float magnitude_of_rank(const float *x, int64_t n, int64_t rank) {
    uint32_t known = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        int64_t counts[256] = {0};
#pragma omp parallel for reduction(+ : counts[:256])
        for (int64_t i = 0; i < n; i++)
            if ((bits_of(x[i]) ^ known) >> shift < 256)
                counts[bits_of(x[i]) >> shift & 255]++;
        uint32_t byte = 0;
        while (rank >= counts[byte])
            rank -= counts[byte++];
        known |= byte << shift;
    }
    float magnitude = 0;
    memcpy(&magnitude, &known, sizeof magnitude);
    return magnitude;
}

void quantize_find_range(const gb_case *problem, quantize_facts *facts) {
    const float *x = problem->inputs[0].array.data;
    int64_t n = problem->inputs[0].array.rows;
    float highest = 0, lowest = 0;
#pragma omp parallel for reduction(max : highest) reduction(min : lowest)
    for (int64_t i = 0; i < n; i++) {
        highest = x[i] > highest ? x[i] : highest;
        lowest = x[i] < lowest ? x[i] : lowest;
    }
    facts->peak_is_negative = -lowest > highest;
    facts->peak = facts->peak_is_negative ? -lowest : highest;

    int64_t rank = (int64_t)(gb_real(&problem->params, "threshold_fraction") * (double)n);
    facts->t = gb_is(&problem->params, "threshold", "auto")
                   ? magnitude_of_rank(x, n, rank < n ? rank : n - 1)
                   : (float)gb_real(&problem->params, "threshold");
    if (facts->t == 0)
        facts->t = 1e-16F;
}

static void sort_by_byte(const float *from, float *to, int64_t count, int shift) {
    int64_t next[257] = {0};
    for (int64_t i = 0; i < count; i++)
        next[(bits_of(from[i]) >> shift & 255) + 1]++;
    for (int byte = 1; byte < 256; byte++)
        next[byte] += next[byte - 1];
    for (int64_t i = 0; i < count; i++)
        to[next[bits_of(from[i]) >> shift & 255]++] = from[i];
}

size_t quantize_scratch_bytes(const gb_values *params) {
    size_t room = gb_is(params, "method", "lloyd") ? gb_int(params, "n") + 1 : 0;
    return sizeof(quantize_facts) + room * (sizeof(uint64_t) + sizeof(float));
}

void quantize_sort_training_set(const gb_case *problem, quantize_facts *facts) {
    const float *x = problem->inputs[0].array.data;
    int64_t n = problem->inputs[0].array.rows, above = 0;
    uint64_t *prefix = facts->prefix = (uint64_t *)(facts + 1);
    float *sorted = facts->sorted = (float *)(prefix + n + 1);
    for (int64_t i = 0; i < n; i++) {
        sorted[above] = fabsf(x[i]);
        above += fabsf(x[i]) > facts->t;
    }
    float *spare = (float *)prefix;
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_byte(sorted, spare, above, shift);
        sort_by_byte(spare, sorted, above, shift + 8);
    }

    facts->count = above ? above - 1 : 0;
    facts->squares = (exact_sum){0};
    prefix[0] = 0;
    for (int64_t i = 0; i < facts->count; i++) {
        uint32_t bits = bits_of(sorted[i]);
        prefix[i + 1] = prefix[i] + (bits < 0x800000 ? bits : (bits & 0x7fffff) | 0x800000);
        exact_sum_add(&facts->squares, (double)sorted[i] * sorted[i]);
    }
}
