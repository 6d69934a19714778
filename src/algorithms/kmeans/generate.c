/* Seeded points. Stored results name these bytes by digest: a change needs a new version. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpubench/random.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/list.h"

enum { GENERATOR_VERSION = 1 };
enum { CENTRE_STREAM, BLOB_STREAM, NOISE_STREAM };

static double coordinate(uint64_t seed, uint64_t row, int64_t feature) {
    return 20 * gb_uniform((gb_draw){seed, row, (uint32_t)feature, CENTRE_STREAM}) - 10;
}

static void fill_uniform(const gb_array *points, uint64_t seed) {
#pragma omp parallel for
    for (int64_t i = 0; i < points->rows; i++)
        for (int64_t f = 0; f < points->cols; f++)
            kmeans_set_value(points, i * points->cols + f, coordinate(seed, i, f));
}

/* Centres are uniform in [-10, 10] and the deviation is 1, before scale and offset. */
static void fill_blobs(const gb_array *points, uint64_t seed, int64_t blobs, double scale,
                       double offset) {
    int64_t d = points->cols;
    double *centres = gb_new(blobs * d, sizeof *centres);
    for (int64_t i = 0; i < blobs * d; i++)
        centres[i] = coordinate(seed, i / d, i % d);
#pragma omp parallel for
    for (int64_t i = 0; i < points->rows; i++) {
        uint64_t blob = gb_uniform_below((gb_draw){seed, i, 0, BLOB_STREAM}, blobs);
        double noise[2] = {0};
        for (int64_t f = 0; f < d; f++) {
            if (f % 2 == 0)
                gb_normal_pair((gb_draw){seed, i, (uint32_t)(f / 2), NOISE_STREAM}, noise);
            kmeans_set_value(points, i * d + f,
                             (centres[blob * d + f] + noise[f % 2]) * scale + offset);
        }
    }
    free(centres);
}

gb_status kmeans_generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    const gb_values *params = &problem->params;
    int64_t n = gb_int(params, "n"), d = gb_int(params, "d"), k = gb_int(params, "k");
    uint64_t seed = gb_int(params, "seed");
    if (gb_input_new(gb_matrix(kmeans_type(params), n, d), &problem->inputs[0]))
        return gb_failure();
    const gb_array *points = &problem->inputs[0].array;
    if (gb_is(params, "data", "uniform")) {
        fill_uniform(points, seed);
    } else if (gb_is(params, "data", "outlier")) {
        fill_blobs(points, seed, k, 0.01, 1);
        kmeans_set_value(points, n / 2 * d, 1e9);
    } else {
        fill_blobs(points, seed, k, gb_is(params, "data", "tiny") ? 1e-20 : 1,
                   gb_is(params, "data", "far") ? 1e6 : 0);
    }
    snprintf(note, GB_NOTE_SIZE,
             "%" PRId64 " x %" PRId64 " %s, generator version %d, seed %" PRIu64, n, d,
             gb_text(params, "data"), GENERATOR_VERSION, seed);
    return GB_OK;
}
