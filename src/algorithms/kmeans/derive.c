/* What is derived from the points, on the host: the start and the scale of the sums. */
#include <float.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>

#include <gpubench/random.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/alloc.h"
#include "base/host.h"
#include "base/numbers.h"
#include "kmeans/digits.h"

/* ---- The start ---- */

/* The first centroids: k distinct points, chosen on the host, so that every device starts alike. */

/* Apart from the generator's streams. */
enum { RANDOM_STREAM = 16, PLUSPLUS_STREAM, WALK_STREAM };

/* Floyd's sampling: k distinct rows from k draws. */
static void choose_random(int64_t n, int64_t k, uint64_t seed, int64_t *rows) {
    unsigned char *taken = gb_new(n / 8 + 1, 1);
    for (int64_t j = 0; j < k; j++) {
        int64_t last = n - k + j;
        int64_t row = (int64_t)gb_uniform_below((gb_draw){seed, j, 0, RANDOM_STREAM}, last + 1);
        rows[j] = taken[row / 8] >> row % 8 & 1 ? last : row;
        taken[rows[j] / 8] |= 1 << rows[j] % 8;
    }
    free(taken);
}

static void lower_distances(const gb_array *points, int64_t chosen, double *distances) {
#pragma omp parallel for
    for (int64_t i = 0; i < points->rows; i++) {
        double distance = 0;
        for (int64_t f = 0; f < points->cols; f++) {
            double difference = gb_array_at(points, i, f) - gb_array_at(points, chosen, f);
            distance += difference * difference;
        }
        distances[i] = fmin(distances[i], distance);
    }
}

/* In proportion to the weights, which one thread adds in order. Where they are all zero or
 * overflow, as before the first choice, every row is as likely. */
static int64_t weighted_row(const double *weights, int64_t n, gb_draw draw) {
    double total = 0;
    for (int64_t i = 0; i < n; i++)
        total += weights[i];
    if (total == 0 || isinf(total))
        return (int64_t)gb_uniform_below(draw, n);
    double target = gb_uniform(draw) * total, passed = weights[0];
    int64_t row = 0;
    while (row < n - 1 && passed <= target)
        passed += weights[++row];
    return row;
}

/* k-means++ (Arthur and Vassilvitskii, 2007). */
static gb_status choose_plusplus(const gb_array *points, int64_t k, uint64_t seed, int64_t *rows) {
    if (gb_require_host_memory("init=plusplus", (double)points->rows * sizeof(double)))
        return gb_failure();
    double *distances = gb_new(points->rows, sizeof *distances);
    for (int64_t i = 0; i < points->rows; i++)
        distances[i] = INFINITY;
    for (int64_t j = 0; j < k; j++) {
        if (j > 0)
            lower_distances(points, rows[j - 1], distances);
        rows[j] = weighted_row(distances, points->rows, (gb_draw){seed, j, 0, PLUSPLUS_STREAM});
    }
    free(distances);
    return GB_OK;
}

typedef struct {
    const gb_array *points;
    int64_t row;
} point;

static int compare_points(const void *first, const void *second) {
    const point *a = first, *b = second;
    for (int64_t f = 0; f < a->points->cols; f++) {
        double x = gb_array_at(a->points, a->row, f), y = gb_array_at(b->points, b->row, f);
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* It visits every row once: in order, or from a random one in random strides. */
typedef struct {
    int64_t row, stride;
} walk;

static walk random_walk(int64_t n, uint64_t seed) {
    walk path = {(int64_t)gb_uniform_below((gb_draw){seed, 0, 0, WALK_STREAM}, n),
                 (int64_t)gb_uniform_below((gb_draw){seed, 1, 0, WALK_STREAM}, n)};
    while (common_divisor(n, path.stride) != 1)
        path.stride++;
    return path;
}

static void keep_point(void *key) {
    (void)key;
}

/* Equal centroids would leave all but the first empty. So repeats among the rows are dropped, and
 * the walk's next new points follow the rest. Without enough of those, the first is repeated. */
static void make_distinct(const gb_array *points, walk path, int64_t k, int64_t *rows) {
    point *taken = gb_new(k, sizeof *taken);
    void *tree = NULL;
    int64_t found = 0;
    for (int64_t tried = 0; found < k && tried < k + points->rows; tried++) {
        taken[found] = (point){points, tried < k ? rows[tried] : path.row};
        if (tried >= k)
            path.row = (path.row + path.stride) % points->rows;
        point **known = tsearch(&taken[found], &tree, compare_points);
        found += !known || *known == &taken[found];
    }
    for (int64_t j = 0; j < k; j++)
        rows[j] = taken[j < found ? j : 0].row;
    tdestroy(tree, keep_point);
    free(taken);
}

gb_status kmeans_choose_start(gb_case *problem) {
    const gb_values *params = &problem->params;
    const gb_array *points = &problem->inputs[0].array;
    int64_t k = gb_int(params, "k");
    uint64_t seed = gb_int(params, "seed");
    gb_input *start = &problem->derived[KMEANS_START];
    if (gb_input_new(gb_matrix(points->type, k, points->cols), start))
        return gb_failure();
    int64_t *rows = gb_new(k, sizeof *rows);
    for (int64_t j = 0; j < k; j++)
        rows[j] = j;
    gb_status status = GB_OK;
    if (gb_is(params, "init", "random"))
        choose_random(points->rows, k, seed, rows);
    else if (gb_is(params, "init", "plusplus"))
        status = choose_plusplus(points, k, seed, rows);
    make_distinct(points,
                  gb_is(params, "init", "first") ? (walk){0, 1} : random_walk(points->rows, seed),
                  k, rows);
    for (int64_t j = 0; j < k; j++) {
        gb_array chosen = gb_array_rows(points, rows[j], 1);
        gb_array_pack(&chosen, gb_array_rows(&start->array, j, 1).data);
    }
    free(rows);
    return status;
}

/* ---- The scale ---- */

/* Fits the exact sums of kernels/kmeans/fixed_point.h to the data: the limbs must span every
 * value, and each feature's window of digits should hold nearly all of its values. */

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
    int64_t samples = gb_min(points->rows, SAMPLES);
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
    int64_t least_unit = lowest_normal + gb_max(0, DIGIT_BITS * (digits - 1) - fraction_bits);
    int most_unit = (single ? FLT_MAX_EXP : DBL_MAX_EXP) - fraction_bits - 2;

    range *ranges = find_ranges(points);
    int64_t below = digits - 1, above = 0;
    bool has_outliers = false;
    for (int64_t f = 0; f < points->cols; f++) {
        int64_t unit = 0;
        if (ranges[f].most > 0) {
            int highest = ilogb(ranges[f].most) + 1;
            int64_t lowest = gb_max(ilogb(ranges[f].least), lowest_normal) - fraction_bits;
            unit =
                gb_clamp(window_top(points, f, highest) - (DIGIT_BITS - 1), least_unit, most_unit);
            has_outliers |= highest > unit + DIGIT_BITS - 1;
            below = gb_max(below, gb_ceil_div(unit - lowest, DIGIT_BITS));
            above = gb_max(above, (highest - 1 - unit) / DIGIT_BITS);
        }
        kmeans_set_value(&units->array, f, ldexp(1, (int)unit));
    }
    free(ranges);
    ((int32_t *)limbs->array.data)[0] = (int32_t)(below + 1 + above);
    ((int32_t *)limbs->array.data)[1] = (int32_t)below;
    ((int32_t *)limbs->array.data)[2] = has_outliers;
    return GB_OK;
}
