/* Fits the exact sums of kernels/kmeans/fixed_point.h to the data: the limbs must span every
 * value, and each feature's window of digits should hold nearly all of its values. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/list.h"
#include "kmeans/digits.h"

typedef struct {
    double least, most; /* of the magnitudes that are not zero; most is 0 without any */
} range;

static void widen(range *known, range more) {
    known->least = more.least > 0 && more.least < known->least ? more.least : known->least;
    known->most = more.most > known->most ? more.most : known->most;
}

static range *empty_ranges(int64_t features) {
    range *ranges = gb_new(features, sizeof *ranges);
    for (int64_t f = 0; f < features; f++)
        ranges[f].least = INFINITY;
    return ranges;
}

static range *find_ranges(const gb_array *points) {
    range *ranges = empty_ranges(points->cols);
    const float *singles = points->data;
    const double *doubles = points->data;
#pragma omp parallel
    {
        range *own = empty_ranges(points->cols);
#pragma omp for
        for (int64_t i = 0; i < points->rows; i++) {
            for (int64_t f = 0; f < points->cols; f++) {
                int64_t at = i * points->row_stride + f * points->col_stride;
                double size = fabs(points->type == GB_F32 ? singles[at] : doubles[at]);
                widen(&own[f], (range){size, size});
            }
        }
#pragma omp critical
        for (int64_t f = 0; f < points->cols; f++)
            widen(&ranges[f], own[f]);
        free(own);
    }
    return ranges;
}

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* The window ends at 2 to this power: above the largest value, unless that is an outlier. */
static int window_top(const gb_array *points, int64_t feature, int highest) {
    enum { SAMPLES = 512, OUTLIER_BITS = 8, MARGIN_BITS = 4 };
    int exponents[SAMPLES], count = 0;
    int64_t samples = points->rows < SAMPLES ? points->rows : SAMPLES;
    for (int64_t i = 0; i < samples; i++) {
        double x = gb_array_at(points, i * points->rows / samples, feature);
        if (x != 0)
            exponents[count++] = ilogb(x) + 1;
    }
    if (count == 0)
        return highest;
    qsort(exponents, count, sizeof *exponents, compare_ints);
    int usual = exponents[(count - 1) * 99 / 100];
    return highest <= usual + OUTLIER_BITS ? highest : usual + MARGIN_BITS;
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

gb_status kmeans_choose_scale(gb_case *problem) {
    const gb_array *points = &problem->inputs[0].array;
    gb_input *units = &problem->derived[KMEANS_UNITS], *limbs = &problem->derived[KMEANS_LIMBS];
    if (gb_input_new(gb_vector(points->type, points->cols), units) ||
        gb_input_new(gb_vector(GB_I32, 3), limbs))
        return gb_failure();

    bool single = points->type == GB_F32;
    int digits = DIGITS_OF(single ? 32 : 64),
        fraction_bits = (single ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
    int lowest_normal = (single ? FLT_MIN_EXP : DBL_MIN_EXP) - 1;
    /* The unit and the constants that round to each digit must be normal numbers. */
    int least_unit = lowest_normal + larger(0, DIGIT_BITS * (digits - 1) - fraction_bits);
    int most_unit = (single ? FLT_MAX_EXP : DBL_MAX_EXP) - fraction_bits - 2;

    range *ranges = find_ranges(points);
    int below = digits - 1, above = 0;
    bool has_outliers = false;
    for (int64_t f = 0; f < points->cols; f++) {
        int unit = 0;
        if (ranges[f].most > 0) {
            int highest = ilogb(ranges[f].most) + 1;
            int lowest = larger(ilogb(ranges[f].least), lowest_normal) - fraction_bits;
            unit = larger(window_top(points, f, highest) - (DIGIT_BITS - 1), least_unit);
            unit = unit < most_unit ? unit : most_unit;
            has_outliers |= highest > unit + DIGIT_BITS - 1;
            below = larger(below, (unit - lowest + DIGIT_BITS - 1) / DIGIT_BITS);
            above = larger(above, (highest - 1 - unit) / DIGIT_BITS);
        }
        kmeans_set_value(&units->array, f, ldexp(1, unit));
    }
    free(ranges);
    ((int32_t *)limbs->array.data)[0] = below + 1 + above;
    ((int32_t *)limbs->array.data)[1] = below;
    ((int32_t *)limbs->array.data)[2] = has_outliers;
    return GB_OK;
}
