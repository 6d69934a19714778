/* The tables that describe k-means to the runner. */
#include "algorithms/kmeans/kmeans.h"

#include <inttypes.h>

#include "algorithms/kmeans/variants.h"
#include "io/file_params.h"
#include "kmeans/digits.h"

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
     .choices = "blobs, uniform, far, tiny, outlier",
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
     .choices = "auto, one_pass, tiled, filtered",                                                 \
     .preset = "auto",                                                                             \
     .help = "how a GPU labels and adds; auto chooses by k and d"},                                \
    {                                                                                              \
        .name = "run_points", .kind = GB_INT, .min = 1, .max = FLOAT_CHAIN, .preset = "128",       \
        .tuning = "32, 64, 256, 512",                                                              \
        .help = "ordered points that an item adds up, when tiled or filtered"                      \
    }

static const gb_param three_stage_settings[] = {SHAPE_SETTINGS, {0}};
static const gb_param resident_settings[] = {METHOD_SETTINGS, SHAPE_SETTINGS, {0}};

static const gb_param buffered_settings[] = {
    {.name = "chunk",
     .kind = GB_BYTES,
     .min = 1,
     .max = (int64_t)1 << 40,
     .preset = "16MiB",
     .help = "bytes of points in one chunk"},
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

gb_type kmeans_type(const gb_values *values) {
    return gb_is(values, "type", "f32") ? GB_F32 : GB_F64;
}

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
        kmeans_check_range(&problem->inputs[0].array, path))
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
    .generate = kmeans_generate,
    .derive = derive,
    .objective = "inertia",
    .list_files = list_files,
};
