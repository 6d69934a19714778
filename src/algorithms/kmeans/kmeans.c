/* A case of k-means: its points, and its description for the runner. */
#include "algorithms/kmeans/kmeans.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpubench/random.h>

#include "algorithms/kmeans/variants.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "io/read.h"
#include "kmeans/digits.h"

gb_type kmeans_type(const gb_values *values) {
    return gb_is(values, "type", "f32") ? GB_F32 : GB_F64;
}

/* ---- The generator ---- */

/* Seeded points. Stored results name these bytes by digest: a change needs a new version. */

enum { GENERATOR_VERSION = 1 };
enum { CENTRE_STREAM, BLOB_STREAM, NOISE_STREAM, TAIL_STREAM };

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
    int64_t parts = gb_ceil_div(d, 2), block = gb_ceil_div(1024, parts);
#pragma omp parallel
    {
        double *noise = gb_new(2 * parts * block, sizeof *noise);
#pragma omp for
        for (int64_t first = 0; first < points->rows; first += block) {
            int64_t rows = gb_min(block, points->rows - first);
            gb_normal_pairs((gb_draw){seed, first, 0, NOISE_STREAM}, rows, parts, noise);
            for (int64_t i = first; i < first + rows; i++) {
                uint64_t blob = gb_uniform_below((gb_draw){seed, i, 0, BLOB_STREAM}, blobs);
                const double *own = noise + 2 * parts * (i - first);
                for (int64_t f = 0; f < d; f++)
                    kmeans_set_value(points, i * d + f,
                                     (centres[blob * d + f] + own[f]) * scale + offset);
            }
        }
        free(noise);
    }
    free(centres);
}

/* Normal rows, divided by their length, or by a draw that makes them Student's t with 3 degrees. */
static void fill_normal_rows(const gb_array *points, uint64_t seed, bool on_sphere) {
    int64_t d = points->cols;
#pragma omp parallel
    {
        double *row = gb_new(d + 1, sizeof *row);
#pragma omp for
        for (int64_t i = 0; i < points->rows; i++) {
            double tail[4], squares = 0;
            gb_normal_pairs((gb_draw){seed, i, 0, NOISE_STREAM}, 1, gb_ceil_div(d, 2), row);
            gb_normal_pair((gb_draw){seed, i, 0, TAIL_STREAM}, tail);
            gb_normal_pair((gb_draw){seed, i, 1, TAIL_STREAM}, tail + 2);
            for (int64_t f = 0; f < (on_sphere ? d : 3); f++)
                squares += on_sphere ? row[f] * row[f] : tail[f] * tail[f] / 3;
            for (int64_t f = 0; f < d; f++)
                kmeans_set_value(points, i * d + f, squares > 0 ? row[f] / sqrt(squares) : 0);
        }
        free(row);
    }
}

static gb_status generate_points(gb_case *problem, char note[GB_NOTE_SIZE]) {
    const gb_values *params = &problem->params;
    int64_t n = gb_int(params, "n"), d = gb_int(params, "d"), k = gb_int(params, "k");
    uint64_t seed = gb_int(params, "seed");
    if (gb_input_new(gb_matrix(kmeans_type(params), n, d), &problem->inputs[0]))
        return gb_failure();
    const gb_array *points = &problem->inputs[0].array;
    if (gb_is(params, "data", "uniform")) {
        fill_uniform(points, seed);
    } else if (gb_is(params, "data", "sphere") || gb_is(params, "data", "heavy_tailed")) {
        fill_normal_rows(points, seed, gb_is(params, "data", "sphere"));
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

/* ---- A file's points ---- */

/* Whether a file's points suit their type. Distances are squares, so they overflow and underflow
 * long before the values do, and the reference would then be as wrong as every variant. */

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
        int64_t width = gb_min(BAND, points->cols - first);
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
    int64_t samples = gb_min(points->rows, SAMPLES), count = 0;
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

static gb_status check_range(const gb_array *points, const char *path) {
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

/* ---- The description ---- */

static const gb_param params[] = {
    {.name = "n",
     .kind = GB_INT,
     .min = 1,
     .max = (int64_t)1 << 40,
     .preset = "2^20",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "number of points"},
    {.name = "d",
     .kind = GB_INT,
     .min = 1,
     .max = 1 << 24,
     .preset = "4",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "number of features"},
    {.name = "k",
     .kind = GB_INT,
     .min = 1,
     .max = 1 << 24,
     .preset = "8",
     .always_named = true,
     .help = "number of clusters"},
    {.name = "iterations",
     .kind = GB_INT,
     .min = 1,
     .max = 10000,
     .preset = "20",
     .always_named = true,
     .help = "exactly this many run"},
    {.name = "type",
     .kind = GB_CHOICE,
     .choices = "f32, f64",
     .preset = "f32",
     .scope = GB_FILE_TYPE,
     .always_named = true,
     .help = "of points and centroids; by default a file's own"},
    {.name = "init",
     .kind = GB_CHOICE,
     .choices = "first, random, plusplus",
     .preset = "first",
     .help = "which points are the first centroids"},
    {.name = "data",
     .kind = GB_CHOICE,
     .choices = "blobs, uniform, sphere, heavy_tailed, far, tiny, outlier",
     .preset = "blobs",
     .scope = GB_GENERATED_ONLY,
     .help = "what the generator makes"},
    GB_FILE_PARAMS,
    {.name = "seed",
     .kind = GB_INT,
     .max = INT64_MAX,
     .preset = "1",
     .help = "of the generator and of init"},
    {0},
};

/* The cpu device has one shape, and heeds only group_points. */
#define SHAPE_SETTINGS                                                                             \
    {.name = "shape",                                                                              \
     .kind = GB_CHOICE,                                                                            \
     .choices = "auto, gpu",                                                                       \
     .preset = "auto",                                                                             \
     .help = "gpu runs the GPU's kernels and transfers on an OpenCL CPU too"},                     \
        {.name = "group_size",                                                                     \
         .kind = GB_CHOICE,                                                                        \
         .choices = "auto, 32, 64, 128, 256, 512",                                                 \
         .preset = "auto",                                                                         \
         .tuning = "64, 128, 256, 512",                                                            \
         .help = "items in a GPU's group"},                                                        \
        {.name = "item_points",                                                                    \
         .kind = GB_CHOICE,                                                                        \
         .choices = "auto, 1, 2, 4, 8",                                                            \
         .preset = "auto",                                                                         \
         .tuning = "1, 2, 4, 8",                                                                   \
         .help = "points that a GPU's item labels at once"},                                       \
        {.name = "replicas",                                                                       \
         .kind = GB_CHOICE,                                                                        \
         .choices = "auto, 1, 2, 4, 8, 16, 32",                                                    \
         .preset = "auto",                                                                         \
         .tuning = "4, 8, 16, 32",                                                                 \
         .help = "most copies of a GPU group's table"},                                            \
    {                                                                                              \
        .name = "group_points", .kind = GB_INT, .max = 1 << 30, .preset = "0",                     \
        .tuning = "2^11, 2^13, 2^15, 2^17", .help = "points that one group takes; 0 chooses"       \
    }

#define METHOD_SETTINGS                                                                            \
    {.name = "method",                                                                             \
     .kind = GB_CHOICE,                                                                            \
     .choices = "auto, one_pass, tiled, filtered, sliced",                                         \
     .preset = "auto",                                                                             \
     .help = "how a GPU labels and adds; auto chooses by n, d and k"},                             \
    {                                                                                              \
        .name = "run_points", .kind = GB_INT, .min = 1, .max = FLOAT_CHAIN, .preset = "128",       \
        .tuning = "32, 64, 256, 512",                                                              \
        .help = "ordered points that an item adds up, where k is large"                            \
    }

static const gb_param three_stage_settings[] = {SHAPE_SETTINGS, {0}};
static const gb_param resident_settings[] = {METHOD_SETTINGS, SHAPE_SETTINGS, {0}};

static const gb_param pruned_settings[] = {
    {.name = "prune",
     .kind = GB_CHOICE,
     .choices = "auto, always",
     .preset = "auto",
     .help = "auto keeps no bounds where they would cost more than they save"},
    METHOD_SETTINGS,
    SHAPE_SETTINGS,
    {0},
};

static const gb_param buffered_settings[] = {
    {.name = "chunk",
     .kind = GB_BYTES,
     .max = (int64_t)1 << 40,
     .preset = "0",
     .help = "bytes of points in one chunk; 0 chooses 16MiB, or less to keep a ring in cache"},
    {.name = "device_memory",
     .kind = GB_BYTES,
     .max = (int64_t)1 << 50,
     .preset = "0",
     .help = "most bytes in the pool of chunks; 0 chooses"},
    {.name = "staging",
     .kind = GB_CHOICE,
     .choices = "auto, ring",
     .preset = "auto",
     .help = "ring copies each chunk to pinned memory on every use, as auto does for huge inputs"},
    METHOD_SETTINGS,
    SHAPE_SETTINGS,
    {0},
};

static const gb_variant variants[] = {
    {.name = "fused",
     .promise = GB_EXACT,
     .settings = resident_settings,
     .state_size = sizeof(kmeans_resident),
     .open = kmeans_open_fused,
     .restart = kmeans_resident_restart,
     .iterate = kmeans_resident_iterate,
     .read = kmeans_resident_read,
     .describe = kmeans_describe,
     .help = "label and accumulate in one pass over the points"},
    {.name = "pruned",
     .promise = GB_EXACT,
     .settings = pruned_settings,
     .state_size = sizeof(kmeans_pruned),
     .open = kmeans_open_pruned,
     .restart = kmeans_pruned_restart,
     .iterate = kmeans_pruned_iterate,
     .read = kmeans_pruned_read,
     .describe = kmeans_pruned_describe,
     .help = "fused, but skipping the points whose label cannot change"},
    {.name = "buffered",
     .promise = GB_EXACT,
     .settings = buffered_settings,
     .waits_for_host = true,
     .state_size = sizeof(kmeans_buffered),
     .open = kmeans_open_buffered,
     .restart = kmeans_buffered_restart,
     .iterate = kmeans_buffered_iterate,
     .read = kmeans_buffered_read,
     .transfer_bytes = kmeans_buffered_transfer_bytes,
     .describe = kmeans_describe,
     .help = "the fused pass over chunks streamed through a pool"},
    {.name = "three_stage",
     .promise = GB_EXACT,
     .settings = three_stage_settings,
     .state_size = sizeof(kmeans_resident),
     .open = kmeans_open_three_stage,
     .restart = kmeans_resident_restart,
     .iterate = kmeans_resident_iterate,
     .read = kmeans_resident_read,
     .help = "label, count and sum in separate kernels"},
    {.name = "atomic",
     .promise = GB_TOLERANCE,
     .settings = resident_settings,
     .state_size = sizeof(kmeans_resident),
     .open = kmeans_open_atomic,
     .restart = kmeans_resident_restart,
     .iterate = kmeans_resident_iterate,
     .read = kmeans_resident_read,
     .read_previous = kmeans_resident_read_previous,
     .bounds = kmeans_atomic_bounds,
     .describe = kmeans_describe,
     .help = "floating-point sums per group, merged by atomics"},
    {0},
};

static gb_status outline(const gb_values *values, gb_outline *result) {
    int64_t n = gb_int(values, "n"), d = gb_int(values, "d"), k = gb_int(values, "k");
    if (k > n)
        return gb_fail(GB_BAD_INPUT, "k = %" PRId64 " is more than the n = %" PRId64 " points", k,
                       n);
    gb_type type = kmeans_type(values);
    int iterations = (int)gb_int(values, "iterations");
    double visits = (double)iterations * (double)n;
    *result = (gb_outline){
        .iterations = iterations,
        .outputs = {[KMEANS_CENTROIDS] = {"centroids", gb_matrix(type, k, d), .is_state = true},
                    [KMEANS_LABELS] = {.name = "labels", .shape = gb_vector(GB_I32, n)},
                    [KMEANS_MASSES] = {.name = "masses", .shape = gb_vector(GB_I64, k)}},
        .least_bytes = visits * (double)(d * gb_type_size(type) + kmeans_label_bytes(k)),
        /* A multiplication and an addition per feature of each distance, which even a matrix
         * product needs, and an addition per feature of the sum. */
        .operations = visits * (double)d * (2 * (double)k + 1),
        .arithmetic = type == GB_F32 ? GB_FLOPS_32 : GB_FLOPS_64,
    };
    return GB_OK;
}

static gb_status read_points(gb_case *problem, const char *path, char note[GB_NOTE_SIZE]) {
    gb_read_request request = gb_file_request(&problem->params, path);
    request.finite_only = true;
    if (gb_input_read(&request, &problem->inputs[0], note) ||
        check_range(&problem->inputs[0].array, path))
        return gb_failure();
    gb_set_int(&problem->params, "n", problem->inputs[0].array.rows);
    gb_set_int(&problem->params, "d", problem->inputs[0].array.cols);
    return GB_OK;
}

static gb_status derive(gb_case *problem) {
    return kmeans_choose_start(problem) ? gb_failure() : kmeans_choose_scale(problem);
}

static gb_status list_files(const gb_case *problem, gb_case_file files[GB_MAX_FILES]) {
    files[0] = (gb_case_file){.role = "input", .array = problem->inputs[0].array};
    files[1] = (gb_case_file){.role = "start", .array = problem->derived[KMEANS_START].array};
    return GB_OK;
}

const gb_algorithm kmeans_algorithm = {
    .name = "kmeans",
    .help = "Lloyd's k-means with exact sums",
    .params = params,
    .variants = variants,
    .reference = &kmeans_reference,
    .outline = outline,
    .read = read_points,
    .generate = generate_points,
    .derive = derive,
    .objective = "inertia",
    .list_files = list_files,
};
