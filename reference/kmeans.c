/* Lloyd's iteration, as docs/algorithms.md defines it. Threads and vector lanes only ever take
 * independent items: points, centroids or features. */
#include "reference/kmeans.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/host.h"
#include "base/numbers.h"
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

enum { LANES = 32 };

/* Of so many neighbouring points. */
typedef struct {
    int32_t labels[LANES];
    double distances[LANES];
} choices;

/* `columns` holds the points feature by feature. */
#define DEFINE_NEAREST(name, fused_multiply_add)                                                   \
    WITH_HARDWARE_FMA static void name(const gb_array *columns, const gb_array *centroids,         \
                                       choices *nearest) {                                         \
        typedef __typeof__(fused_multiply_add(0, 0, 0)) real;                                      \
        const real *x = columns->data, *c = centroids->data;                                       \
        real least[LANES] = {0};                                                                   \
        int32_t labels[LANES] = {0};                                                               \
        for (int32_t j = 0; j < centroids->rows; j++) {                                            \
            real distances[LANES] = {0};                                                           \
            for (int64_t f = 0; f < centroids->cols; f++) {                                        \
                real centre = c[j * centroids->row_stride + f * centroids->col_stride];            \
                _Pragma("omp simd") for (int i = 0; i < LANES; i++) {                              \
                    real difference = x[f * LANES + i] - centre;                                   \
                    distances[i] = fused_multiply_add(difference, difference, distances[i]);       \
                }                                                                                  \
            }                                                                                      \
            _Pragma("omp simd") for (int i = 0; i < LANES; i++) {                                  \
                bool is_nearer = (j == 0) | (distances[i] < least[i]);                             \
                labels[i] = is_nearer ? j : labels[i];                                             \
                least[i] = is_nearer ? distances[i] : least[i];                                    \
            }                                                                                      \
        }                                                                                          \
        for (int i = 0; i < LANES; i++) {                                                          \
            nearest->labels[i] = labels[i];                                                        \
            nearest->distances[i] = least[i];                                                      \
        }                                                                                          \
    }

DEFINE_NEAREST(nearest_f32, fmaf)
DEFINE_NEAREST(nearest_f64, fma)

/* Either result may be NULL. */
static void assign(const gb_array *points, const gb_array *centroids, int32_t *labels,
                   exact_sum *inertia) {
#pragma omp parallel
    {
        gb_array columns = gb_matrix(points->type, points->cols, LANES);
        columns.data = gb_new(gb_array_bytes(&columns), 1);
        exact_sum own = {0};
#pragma omp for
        for (int64_t first = 0; first < points->rows; first += LANES) {
            int64_t count = gb_min(LANES, points->rows - first);
            for (int64_t i = 0; i < count; i++)
                for (int64_t f = 0; f < points->cols; f++)
                    set_value(&columns, f, i, value_at(points, first + i, f));
            choices nearest;
            (points->type == GB_F32 ? nearest_f32 : nearest_f64)(&columns, centroids, &nearest);
            if (labels)
                memcpy(labels + first, nearest.labels, count * sizeof *labels);
            for (int64_t i = 0; i < count && inertia; i++)
                exact_sum_add(&own, nearest.distances[i]);
        }
#pragma omp critical
        if (inertia)
            exact_sum_merge(inertia, &own);
        free(columns.data);
    }
}

/* A thread takes a band of neighbouring features, so that it has a use for the lines that it reads.
 */
static int64_t band_of(const gb_array *centroids) {
    enum { MOST_SUMS = 16384 };
    int64_t bands = gb_round_up(gb_ceil_div(centroids->cols, 16), omp_get_max_threads());
    return gb_clamp(MOST_SUMS / centroids->rows, 1, gb_ceil_div(centroids->cols, bands));
}

static void move_centroids(const gb_array *points, const int32_t *labels, const int64_t *masses,
                           gb_array *centroids) {
    int64_t band = band_of(centroids);
#pragma omp parallel for
    for (int64_t first = 0; first < points->cols; first += band) {
        int64_t width = gb_min(band, points->cols - first);
        exact_sum *sums = gb_new(centroids->rows * width, sizeof *sums);
        for (int64_t i = 0; i < points->rows; i++)
            for (int64_t f = 0; f < width; f++)
                exact_sum_add(&sums[labels[i] * width + f], value_at(points, i, first + f));
        for (int64_t j = 0; j < centroids->rows; j++)
            for (int64_t f = 0; f < width && masses[j]; f++)
                set_value(centroids, j, first + f,
                          exact_sum_f64(&sums[j * width + f]) / (double)masses[j]);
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
    if (gb_require_host_memory("the reference", threads *
                                                    (double)(centroids->rows * band_of(centroids)) *
                                                    sizeof(exact_sum)))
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
