/* The first centroids: k distinct points, chosen on the host, so that every device starts alike. */
#include <math.h>
#include <search.h>
#include <stdlib.h>

#include <gpubench/random.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/host.h"
#include "base/list.h"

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
