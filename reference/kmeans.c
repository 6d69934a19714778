/* Lloyd's iteration, as docs/kmeans.md defines it. Threads and vector lanes only ever take
 * independent items: points, centroids or features. */
#include "reference/kmeans.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/host.h"
#include "reference/exact_sum.h"
#include "reference/fma.h"

/* Every point's values pass through double, which holds both types exactly. */
static double value_at(const gb_array *array, int64_t row, int64_t col) {
    int64_t index = row * array->row_stride + col * array->col_stride;
    return array->type == GB_F32 ? ((const float *)array->data)[index]
                                 : ((const double *)array->data)[index];
}

static void set_value(gb_array *dense, int64_t row, int64_t col, double value) {
    if (dense->type == GB_F32)
        ((float *)dense->data)[row * dense->cols + col] = (float)value;
    else
        ((double *)dense->data)[row * dense->cols + col] = value;
}

typedef struct {
    int32_t label;
    double distance;
} choice;

/* `columns` holds the centroids feature by feature, and `distances` has room for one per centroid.
 */
#define DEFINE_NEAREST(name, fused_multiply_add)                                                   \
    WITH_HARDWARE_FMA static choice name(const gb_array *points, int64_t i,                        \
                                         const gb_array *columns, void *room) {                    \
        typedef __typeof__(fused_multiply_add(0, 0, 0)) real;                                      \
        real *restrict distances = room;                                                           \
        int64_t k = columns->cols;                                                                 \
        memset(distances, 0, k * sizeof(real));                                                    \
        for (int64_t f = 0; f < points->cols; f++) {                                               \
            real x = (real)value_at(points, i, f);                                                 \
            const real *c = (const real *)columns->data + f * k;                                   \
            for (int64_t j = 0; j < k; j++)                                                        \
                distances[j] = fused_multiply_add(x - c[j], x - c[j], distances[j]);               \
        }                                                                                          \
        choice nearest = {0, distances[0]};                                                        \
        for (int32_t j = 1; j < k; j++)                                                            \
            if (distances[j] < nearest.distance)                                                   \
                nearest = (choice){j, distances[j]};                                               \
        return nearest;                                                                            \
    }

DEFINE_NEAREST(nearest_f32, fmaf)
DEFINE_NEAREST(nearest_f64, fma)

/* Either result may be NULL. */
static void assign(const gb_array *points, const gb_array *centroids, int32_t *labels,
                   exact_sum *inertia) {
    gb_array columns = gb_matrix(points->type, centroids->cols, centroids->rows);
    columns.data = gb_new(gb_array_bytes(&columns), 1);
    for (int64_t j = 0; j < centroids->rows; j++)
        for (int64_t f = 0; f < centroids->cols; f++)
            set_value(&columns, f, j, value_at(centroids, j, f));
#pragma omp parallel
    {
        void *room = gb_new(centroids->rows, sizeof(double));
        exact_sum own = {0};
#pragma omp for
        for (int64_t i = 0; i < points->rows; i++) {
            choice nearest = points->type == GB_F32 ? nearest_f32(points, i, &columns, room)
                                                    : nearest_f64(points, i, &columns, room);
            if (labels)
                labels[i] = nearest.label;
            if (inertia)
                exact_sum_add(&own, nearest.distance);
        }
#pragma omp critical
        if (inertia)
            exact_sum_merge(inertia, &own);
        free(room);
    }
    free(columns.data);
}

static void move_centroids(const gb_array *points, const int32_t *labels, const int64_t *masses,
                           gb_array *centroids) {
#pragma omp parallel for
    for (int64_t f = 0; f < points->cols; f++) {
        exact_sum *sums = gb_new(centroids->rows, sizeof *sums);
        for (int64_t i = 0; i < points->rows; i++)
            exact_sum_add(&sums[labels[i]], value_at(points, i, f));
        for (int64_t j = 0; j < centroids->rows; j++)
            if (masses[j])
                set_value(centroids, j, f, exact_sum_f64(&sums[j]) / (double)masses[j]);
        free(sums);
    }
}

static void start(const gb_case *problem, gb_array *outputs) {
    gb_array_pack(&problem->derived[0].array, outputs[KMEANS_CENTROIDS].data);
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    const gb_array *points = &problem->inputs[0].array;
    gb_array *centroids = &outputs[KMEANS_CENTROIDS];
    int32_t *labels = outputs[KMEANS_LABELS].data;
    int64_t *masses = outputs[KMEANS_MASSES].data;
    double threads = fmin(omp_get_max_threads(), (double)points->cols);
    if (gb_require_host_memory("the reference",
                               threads * (double)centroids->rows * sizeof(exact_sum)))
        return gb_failure();
    assign(points, centroids, labels, NULL);
    memset(masses, 0, centroids->rows * sizeof *masses);
    for (int64_t i = 0; i < points->rows; i++)
        masses[labels[i]]++;
    move_centroids(points, labels, masses, centroids);
    return GB_OK;
}

static gb_status measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    exact_sum inertia = {0};
    assign(&problem->inputs[0].array, &outputs[KMEANS_CENTROIDS], NULL, &inertia);
    metrics[0] = (gb_metric){"inertia", exact_sum_f64(&inertia)};
    return GB_OK;
}

/* With the labels that the iteration gave: to label again would cost k times as much. Blocks of a
 * fixed size keep the sum the same for any number of threads. */
static void observe(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    enum { BLOCK = 1024 };
    const gb_array *points = &problem->inputs[0].array, *centroids = &outputs[KMEANS_CENTROIDS];
    const int32_t *labels = outputs[KMEANS_LABELS].data;
    exact_sum inertia = {0};
#pragma omp parallel for
    for (int64_t first = 0; first < points->rows; first += BLOCK) {
        double block = 0;
        for (int64_t i = first; i < first + BLOCK && i < points->rows; i++) {
            /* A wrong result's labels may be anything. */
            if (labels[i] < 0 || labels[i] >= centroids->rows)
                continue;
            double distance = 0;
            for (int64_t f = 0; f < points->cols; f++) {
                double difference = value_at(points, i, f) - value_at(centroids, labels[i], f);
                distance += difference * difference;
            }
            block += distance;
        }
#pragma omp critical
        exact_sum_add(&inertia, block);
    }
    metrics[0] = (gb_metric){"inertia", exact_sum_f64(&inertia)};
}

const gb_reference kmeans_reference = {.version = 1,
                                       .redefined_in = "0.2.0",
                                       .redefinition = "it starts from distinct points",
                                       .start = start,
                                       .step = step,
                                       .measure = measure,
                                       .observe = observe};
