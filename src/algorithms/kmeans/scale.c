/* Fits the exact sums of kernels/kmeans/fixed_point.h to the data: the limbs must span every
 * value, and each feature's window of digits should hold nearly all of its values. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/list.h"
#include "base/numbers.h"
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

/* The window ends at 2 to this power: above the largest value, unless that is an outlier. */
static int window_top(const gb_array *points, int64_t feature, int highest) {
    enum { SAMPLES = 512, OUTLIER_BITS = 8, MARGIN_BITS = 4 };
    double exponents[SAMPLES];
    int count = 0;
    int64_t samples = gb_least(points->rows, SAMPLES);
    for (int64_t i = 0; i < samples; i++) {
        double x = gb_array_at(points, i * points->rows / samples, feature);
        if (x != 0)
            exponents[count++] = ilogb(x) + 1;
    }
    if (count == 0)
        return highest;
    qsort(exponents, count, sizeof *exponents, gb_ascending);
    int usual = (int)exponents[(count - 1) * 99 / 100];
    return highest <= usual + OUTLIER_BITS ? highest : usual + MARGIN_BITS;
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
    int64_t least_unit = lowest_normal + gb_most(0, DIGIT_BITS * (digits - 1) - fraction_bits);
    int most_unit = (single ? FLT_MAX_EXP : DBL_MAX_EXP) - fraction_bits - 2;

    range *ranges = find_ranges(points);
    int64_t below = digits - 1, above = 0;
    bool has_outliers = false;
    for (int64_t f = 0; f < points->cols; f++) {
        int64_t unit = 0;
        if (ranges[f].most > 0) {
            int highest = ilogb(ranges[f].most) + 1;
            int64_t lowest = gb_most(ilogb(ranges[f].least), lowest_normal) - fraction_bits;
            unit =
                gb_clamp(window_top(points, f, highest) - (DIGIT_BITS - 1), least_unit, most_unit);
            has_outliers |= highest > unit + DIGIT_BITS - 1;
            below = gb_most(below, gb_parts_of(unit - lowest, DIGIT_BITS));
            above = gb_most(above, (highest - 1 - unit) / DIGIT_BITS);
        }
        kmeans_set_value(&units->array, f, ldexp(1, (int)unit));
    }
    free(ranges);
    ((int32_t *)limbs->array.data)[0] = (int32_t)(below + 1 + above);
    ((int32_t *)limbs->array.data)[1] = (int32_t)below;
    ((int32_t *)limbs->array.data)[2] = has_outliers;
    return GB_OK;
}
