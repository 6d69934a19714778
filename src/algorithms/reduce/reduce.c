/* The tables that describe matrix sums to the runner. */
#include "algorithms/reduce/variants.h"
#include "io/file_params.h"

static const gb_param params[] = {
    {.name = "op",
     .kind = GB_CHOICE,
     .choices = "sum, sum_symmetric, colwise, rowwise",
     .preset = "sum",
     .always_named = true,
     .help = "one sum, one from the upper triangle, one per column, or one per row"},
    {.name = "rows",
     .kind = GB_INT,
     .min = 1,
     .max = (int64_t)1 << 40,
     .preset = "2048",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "of the whole matrix"},
    {.name = "cols",
     .kind = GB_INT,
     .min = 1,
     .max = (int64_t)1 << 40,
     .preset = "2048",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "of the whole matrix"},
    {.name = "type",
     .kind = GB_CHOICE,
     .choices = "f32, f64, i32",
     .preset = "f32",
     .scope = GB_FILE_TYPE,
     .always_named = true,
     .help = "of the elements, by default a file's own; sums of i32 are int64"},
    {.name = "no_diag",
     .kind = GB_CHOICE,
     .choices = "false, true",
     .preset = "false",
     .help = "leave out the diagonal"},
    {.name = "block",
     .kind = GB_TEXT,
     .preset = "",
     .help = "row:col:rows:cols of a part to sum, which has a diagonal of its own"},
    {.name = "data",
     .kind = GB_CHOICE,
     .choices = "uniform, normal, cancelling, wide_range",
     .preset = "uniform",
     .scope = GB_GENERATED_ONLY,
     .help = "what the generator makes"},
    GB_FILE_PARAMS,
    {.name = "seed", .kind = GB_INT, .max = INT64_MAX, .preset = "1", .help = "of the generator"},
    {0},
};

/* A CPU's kernels heed only tile. */
static const gb_param tile_settings[] = {
    {.name = "shape",
     .kind = GB_CHOICE,
     .choices = "auto, gpu",
     .preset = "auto",
     .help = "gpu runs the GPU's kernels on an OpenCL CPU too"},
    {.name = "tile",
     .kind = GB_INT,
     .max = 1 << 24,
     .preset = "0",
     .help = "about how many elements one group takes; 0 chooses",
     .tuning = "2^14, 2^15, 2^16, 2^17, 2^18, 2^20"},
    {.name = "group_size",
     .kind = GB_CHOICE,
     .choices = "auto, 32, 64, 128, 256, 512",
     .preset = "auto",
     .help = "items in a GPU's group",
     .tuning = "64, 128, 256, 512"},
    {.name = "down",
     .kind = GB_CHOICE,
     .choices = "auto, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512",
     .preset = "auto",
     .help = "how many of those items lie along a column",
     .tuning = "1, 4, 16, 32, 64, 128, 256"},
    {0},
};

#define SHARED_FUNCTIONS                                                                           \
    .state_size = sizeof(reduce_state), .restart = reduce_restart, .iterate = reduce_iterate,      \
    .read = reduce_read_sums

static const gb_variant variants[] = {
    {.name = "exact",
     .promise = GB_EXACT,
     .settings = tile_settings,
     .open = reduce_open_exact,
     SHARED_FUNCTIONS,
     .help = "the correctly rounded sum, by error-free addition"},
    {.name = "tree",
     .promise = GB_TOLERANCE,
     .settings = tile_settings,
     .open = reduce_open_tree,
     .bounds = reduce_bounds,
     SHARED_FUNCTIONS,
     .help = "the same pass with ordinary floating-point addition"},
    {.name = "naive",
     .promise = GB_TOLERANCE,
     .open = reduce_open_naive,
     .bounds = reduce_bounds,
     SHARED_FUNCTIONS,
     .help = "one group for a matrix, and one item for a row or column"},
    {0},
};

/* The case keeps a row for each column of the matrix. */
static gb_status list_files(const gb_case *problem, gb_case_file files[GB_MAX_FILES]) {
    const gb_array *columns = &problem->inputs[0].array;
    files[0] = (gb_case_file){.role = "input",
                              .array = {.type = columns->type,
                                        .rows = columns->cols,
                                        .cols = columns->rows,
                                        .row_stride = 1,
                                        .col_stride = columns->cols,
                                        .data = columns->data}};
    return GB_OK;
}

const gb_algorithm reduce_algorithm = {
    .name = "reduce",
    .help = "sums of a matrix, its rows or its columns, correctly rounded",
    .params = params,
    .variants = variants,
    .reference = &reduce_reference,
    .outline = reduce_outline,
    .read = reduce_read,
    .generate = reduce_generate,
    .generate_exact = reduce_generate_exact,
    .derive = reduce_derive,
    .list_files = list_files,
};
