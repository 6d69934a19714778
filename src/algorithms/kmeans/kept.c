/* The frame comes from a sample. It changes how many points stay in doubt, and never a label. */
#include "algorithms/kmeans/kept.h"

#include <math.h>
#include <stdlib.h>

#include <gpubench/algorithm.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "kmeans/cpu/kernels.h"

enum { THIRD = 512, SAMPLES = 3 * THIRD };

static double sampled(const gb_array *points, int64_t sample, int64_t feature) {
    return gb_array_at(points, sample * points->rows / SAMPLES, feature);
}

/* Margins grow with the centroids' distance from it, and on unclustered points they gather at the
 * mean. The median of three means is not carried off by one far point. */
static void find_centre(const gb_array *points, double *centre) {
    double(*means)[3] = gb_new(points->cols, sizeof *means);
    for (int i = 0; i < SAMPLES; i++)
        for (int64_t f = 0; f < points->cols; f++)
            means[f][i % 3] += sampled(points, i, f) / THIRD;
    for (int64_t f = 0; f < points->cols; f++) {
        qsort(means[f], 3, sizeof(double), gb_ascending);
        centre[f] = means[f][1];
    }
    free(means);
}

/* A longer reach leaves fewer points beyond it, but more within the margin, which also grows with
 * the features. */
static double reach_of(double *squares, int64_t features) {
    const double headroom = 1.2, beyond = (double)(features + 192) / (1 << 15);
    qsort(squares, SAMPLES, sizeof *squares, gb_ascending);
    return headroom * squares[(int)((SAMPLES - 1) * (1 - beyond))];
}

static void find_reaches(const gb_array *points, const double *centre, gb_array *frame) {
    double lengths[SAMPLES] = {0}, features[SAMPLES] = {0};
    for (int i = 0; i < SAMPLES; i++) {
        for (int64_t f = 0; f < points->cols; f++) {
            double offset = sampled(points, i, f) - centre[f];
            lengths[i] += offset * offset;
            features[i] = fmax(features[i], offset * offset);
        }
    }
    kmeans_set_value(frame, KMEANS_KEPT_LENGTH, reach_of(lengths, points->cols));
    kmeans_set_value(frame, KMEANS_KEPT_FEATURE, reach_of(features, points->cols));
    kmeans_set_value(frame, KMEANS_KEPT_USUAL, features[SAMPLES * 19 / 20]);
}

bool kmeans_can_keep(const gb_device *device, const gb_array *points, size_t bytes, double others) {
    double total = others + (double)gb_array_bytes(points) + 2 * (double)bytes;
    return bytes && !gb_require_memory(device, total, (double)bytes);
}

gb_status kmeans_open_kept(gb_device *device, const gb_array *points, size_t bytes,
                           kmeans_kept *kept) {
    double *centre = gb_new(points->cols, sizeof *centre);
    find_centre(points, centre);
    gb_array frame = gb_vector(points->type, KMEANS_KEPT_CENTRE + points->cols);
    frame.data = gb_new(gb_array_bytes(&frame), 1);
    find_reaches(points, centre, &frame);
    for (int64_t f = 0; f < points->cols; f++)
        kmeans_set_value(&frame, KMEANS_KEPT_CENTRE + f, centre[f]);
    gb_status status = gb_buffer_from(device, &frame, &kept->frame);
    free(frame.data);
    free(centre);
    return status ? status : gb_buffer_new(device, bytes, &kept->tiles);
}
