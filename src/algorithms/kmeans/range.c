/* Whether a file's points suit their type. Distances are squares, so they overflow and underflow
 * long before the values do, and the reference would then be as wrong as every variant. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/list.h"
#include "base/numbers.h"
#include "kmeans/digits.h"

typedef struct {
    double diagonal; /* of the box around the points, which holds every centroid too */
    double largest;  /* magnitude */
} extent;

static extent find_extent(const gb_array *points) {
    enum { BAND = 64 }; /* features at a time, so that no thread needs room for them all */
    const float *singles = points->data;
    const double *doubles = points->data;
    extent found = {0};
    for (int64_t first = 0; first < points->cols; first += BAND) {
        int64_t width = gb_least(BAND, points->cols - first);
        double low[BAND], high[BAND];
        for (int64_t f = 0; f < BAND; f++)
            low[f] = high[f] = f < width ? gb_array_at(points, 0, first + f) : 0;
#pragma omp parallel for reduction(min : low) reduction(max : high)
        for (int64_t i = 0; i < points->rows; i++) {
            for (int64_t f = 0; f < width; f++) {
                int64_t at = i * points->row_stride + (first + f) * points->col_stride;
                double x = points->type == GB_F32 ? singles[at] : doubles[at];
                low[f] = x < low[f] ? x : low[f];
                high[f] = x > high[f] ? x : high[f];
            }
        }
        for (int64_t f = 0; f < width; f++) {
            found.diagonal = hypot(found.diagonal, high[f] - low[f]);
            found.largest = fmax(found.largest, fmax(high[f], -low[f]));
        }
    }
    return found;
}

/* The median distance between distinct points of a sample, which no outlier moves. */
static double usual_distance(const gb_array *points, double otherwise) {
    enum { SAMPLES = 256 };
    double distances[SAMPLES];
    int64_t samples = gb_least(points->rows, SAMPLES), count = 0;
    for (int64_t i = 1; i < samples; i++) {
        double distance = 0;
        for (int64_t f = 0; f < points->cols; f++)
            distance =
                hypot(distance, gb_array_at(points, i * points->rows / samples, f) -
                                    gb_array_at(points, (i - 1) * points->rows / samples, f));
        if (distance > 0)
            distances[count++] = distance;
    }
    qsort(distances, count, sizeof *distances, gb_ascending);
    return count ? distances[count / 2] : otherwise;
}

gb_status kmeans_check_range(const gb_array *points, const char *path) {
    bool single = points->type == GB_F32;
    const char *type = gb_type_name(points->type);
    const char *advice = single ? "set type=f64" : "scale the values, since type=f64 is the widest";
    /* In f64 the sums over all points must fit too. Half is kept back for rounding. */
    double most = (single ? FLT_MAX : DBL_MAX / (double)points->rows) / 2;
    extent found = find_extent(points);
    if (found.diagonal > sqrt(most))
        return gb_fail(
            GB_BAD_INPUT,
            "%s: points lie up to %.2g apart, and squared distances would overflow %s; %s", path,
            found.diagonal, type, advice);
    if (found.largest > most / (single ? FLOAT_CHAIN : 1))
        return gb_fail(GB_BAD_INPUT, "%s: values reach %.2g, and their sums would overflow %s; %s",
                       path, found.largest, type, advice);
    /* What underflows is then less than the rounding of a usual distance. */
    double least = single ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON;
    double usual = usual_distance(points, found.diagonal);
    if (usual > 0 && usual < sqrt(least))
        return gb_fail(
            GB_BAD_INPUT,
            "%s: points lie about %.2g apart, and squared distances would underflow %s; %s", path,
            usual, type, advice);
    return GB_OK;
}
