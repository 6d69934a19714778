/* The first centroids: k of the points, chosen on the host, so that every device starts alike. */
#include <math.h>
#include <stdlib.h>

#include <gpubench/random.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/host.h"
#include "base/list.h"

/* Apart from the generator's streams. */
enum { RANDOM_STREAM = 16, PLUSPLUS_STREAM };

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
    for (int64_t j = 0; j < k; j++) {
        gb_array point = gb_array_rows(points, rows[j], 1);
        gb_array_pack(&point, gb_array_rows(&start->array, j, 1).data);
    }
    free(rows);
    return status;
}
