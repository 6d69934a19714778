/* Lloyd's training: k-means in one dimension, with exact sums. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include <gpubench/elementary.h>

#include "base/alloc.h"
#include "reference/quantize_parts.h"

float quantize_boundary(float lower, float upper) {
    double middle = ((double)lower + (double)upper) / 2;
    return (float)middle > middle ? nextafterf((float)middle, 0) : (float)middle;
}

static int64_t count_below(const quantize_facts *facts, double bound) {
    int64_t count = 0;
    for (int64_t stride = (int64_t)1 << 40; stride; stride /= 2)
        if (count + stride <= facts->count && facts->sorted[count + stride - 1] < bound)
            count += stride;
    return count;
}

/* The fma gives what the product's rounding lost. */
static void add_product(exact_sum *sum, double a, double b) {
    exact_sum_add(sum, a * b);
    exact_sum_add(sum, fma(a, b, -(a * b)));
}

/* The mean of the magnitudes in (lower, upper]. Their squared distances from the level add up to
 * their squares, which facts has, and to what this adds to the error. */
static float mean_of_cell(const quantize_facts *facts, float lower, float upper, double level,
                          exact_sum *error) {
    int64_t first = count_below(facts, nextafterf(lower, INFINITY));
    int64_t end = count_below(facts, nextafterf(upper, INFINITY));
    if (first == end)
        return (float)(((double)lower + (double)upper) / 2);
    add_product(error, (double)(end - first), level * level);
    exact_sum sum = {0};
    /* Significands have one weight up to the next power of two. */
    for (int64_t i = first, stop = 0; i < end; i = stop) {
        int exponent = ilogbf(fmaxf(facts->sorted[i], FLT_MIN));
        stop = count_below(facts, ldexp(2, exponent));
        stop = stop < end ? stop : end;
        uint64_t total = facts->prefix[stop] - facts->prefix[i];
        const uint64_t halves[] = {total & UINT32_MAX, total & ~(uint64_t)UINT32_MAX};
        for (int half = 0; half < 2; half++) {
            double part = ldexp((double)halves[half], exponent - 23);
            exact_sum_add(&sum, part);
            add_product(error, part, -2 * level);
        }
    }
    return (float)(exact_sum_f64(&sum) / (double)(end - first));
}

void quantize_train(const gb_case *problem, const quantize_facts *facts, gb_array *outputs) {
    float *levels = outputs[QUANTIZE_LEVELS].data;
    double *training = outputs[QUANTIZE_TRAINING].data, t = facts->t;
    int64_t k = outputs[QUANTIZE_LEVELS].rows;
    float top = facts->count ? facts->sorted[facts->count - 1] : facts->t;
    bool is_first = training[TRAINING_ITERATIONS] == 0;
    for (int64_t j = 0; is_first && j < k; j++)
        levels[j] = (float)(t * gb_exp((double)j / (double)k * gb_log(top / t)));

    float *moved = gb_new(k, sizeof *moved);
    exact_sum total = facts->squares;
#pragma omp parallel if (k > 256)
    {
        exact_sum share = {0};
#pragma omp for
        for (int64_t j = 0; j < k; j++)
            moved[j] = mean_of_cell(
                facts, j == 0 ? facts->t : quantize_boundary(levels[j - 1], levels[j]),
                j == k - 1 ? top : quantize_boundary(levels[j], levels[j + 1]), levels[j], &share);
#pragma omp critical
        exact_sum_merge(&total, &share);
    }
    memcpy(levels, moved, k * sizeof *moved);
    free(moved);

    double error = exact_sum_f64(&total), fall = training[TRAINING_ERROR] - error;
    training[TRAINING_ERROR] = error;
    training[TRAINING_ITERATIONS]++;
    training[TRAINING_IS_FINISHED] =
        error == 0 || (!is_first && fall < 1e-6 * error) ||
        training[TRAINING_ITERATIONS] == (double)gb_int(&problem->params, "iterations");
}
