/* The tables that describe the forest to the runner. */
#include "algorithms/forest/forest.h"

#include "algorithms/forest/engine.h"
#include "io/file_params.h"

static const gb_param params[] = {
    {.name = "n",
     .kind = GB_INT,
     .min = 1,
     .max = 1 << 30,
     .preset = "2^16",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "number of rows, with the test rows"},
    {.name = "d",
     .kind = GB_INT,
     .min = 1,
     .max = NO_FEATURE,
     .preset = "32",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "number of features"},
    {.name = "classes",
     .kind = GB_INT,
     .min = 1,
     .max = GB_MAX_CLASSES,
     .preset = "8",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "number of classes"},
    {.name = "trees",
     .kind = GB_INT,
     .min = 1,
     .max = 1 << 16,
     .preset = "100",
     .always_named = true,
     .help = "number of trees"},
    {.name = "depth",
     .kind = GB_INT,
     .min = 1,
     .max = MOST_DEPTH,
     .preset = "20",
     .always_named = true,
     .help = "most splits between a root and a leaf"},
    {.name = "split",
     .kind = GB_CHOICE,
     .choices = "histogram, random",
     .preset = "histogram",
     .always_named = true,
     .help = "try the edges of quantile bins, or random thresholds"},
    {.name = "bins",
     .kind = GB_INT,
     .min = 2,
     .max = SLOTS,
     .preset = "256",
     .help = "most bins of a feature, for histogram"},
    {.name = "samples_per_feature",
     .kind = GB_INT,
     .min = 1,
     .max = SLOTS - 1,
     .preset = "8",
     .help = "thresholds that random tries on each feature"},
    {.name = "max_features",
     .kind = GB_INT,
     .max = NO_FEATURE,
     .preset = "0",
     .help = "varying features that a node tries; 0 is the square root of d"},
    {.name = "bootstrap",
     .kind = GB_CHOICE,
     .choices = "true, false",
     .preset = "true",
     .help = "each tree draws its rows with replacement"},
    {.name = "min_leaf",
     .kind = GB_INT,
     .min = 1,
     .max = 1 << 30,
     .preset = "1",
     .help = "least rows in a leaf"},
    {.name = "holdout",
     .kind = GB_INT,
     .max = 1 << 30,
     .preset = "5",
     .help = "every such row is kept back to test on; 0 keeps none"},
    {.name = "type",
     .kind = GB_CHOICE,
     .choices = "f32, f64",
     .preset = "f32",
     .scope = GB_FILE_TYPE,
     .is_optional = true,
     .help = "of features and thresholds; by default a file's own"},
    {.name = "label",
     .kind = GB_TEXT,
     .preset = "last",
     .scope = GB_FILE_ONLY,
     .help =
         "the file's column of classes: first, last, a name or a number; or an array of an .npz"},
    GB_FILE_PARAMS,
    {.name = "seed",
     .kind = GB_INT,
     .max = INT64_MAX,
     .preset = "1",
     .help = "of the generator and of the forest"},
    {0},
};

static const gb_param settings[] = {
    {.name = "device_memory",
     .kind = GB_BYTES,
     .max = (int64_t)1 << 50,
     .preset = "0",
     .help = "most bytes on the device, which sets the batches of trees; 0 chooses"},
    {.name = "shape",
     .kind = GB_CHOICE,
     .choices = "auto, gpu",
     .preset = "auto",
     .help = "gpu runs the GPU's kernels on an OpenCL CPU too"},
    {0},
};

static const gb_variant variants[] = {
    {.name = "levels",
     .promise = GB_EXACT,
     .settings = settings,
     .state_size = sizeof(forest_engine),
     .open = forest_open,
     .restart = forest_restart,
     .iterate = forest_iterate,
     .read = forest_read,
     .help = "grow a level of all trees at a time, from lists of rows sorted by class"},
    {0},
};

gb_type forest_type(const gb_values *values) {
    return gb_is(values, "type", "f32") ? GB_F32 : GB_F64;
}

static gb_status outline(const gb_values *values, gb_outline *result) {
    forest_plan plan = forest_plan_of(values);
    if (plan.holdout == 1)
        return gb_fail(GB_BAD_INPUT, "holdout = 1 leaves no row to train on; 0 trains on all");
    int64_t trees = gb_int(values, "trees"), nodes = forest_most_nodes(&plan);
    gb_type type = forest_type(values);
    gb_array by_node = gb_matrix(GB_I32, trees, nodes);
    gb_array by_share = gb_matrix(GB_I32, trees, forest_most_shares(&plan));
    *result = (gb_outline){
        .iterations = (int)plan.depth,
        .outputs = {[FOREST_FEATURES] = {"features", by_node, .is_state = true},
                    [FOREST_THRESHOLDS] = {"thresholds", gb_matrix(type, trees, nodes),
                                           .is_state = true},
                    [FOREST_SIZES] = {"sizes", by_node, .is_state = true},
                    [FOREST_LEAF_CLASSES] = {"leaf_classes", by_share, .is_final = true},
                    [FOREST_LEAF_COUNTS] = {"leaf_counts", by_share, .is_final = true},
                    [FOREST_PREDICTIONS] = {"predictions", gb_vector(GB_I32, plan.test_rows),
                                            .is_final = true},
                    [FOREST_LEVELS] = {"levels", gb_vector(GB_I64, plan.depth), .is_state = true}},
        .least_bytes = (double)(gb_int(values, "n") * (plan.features + 1) * gb_type_size(type)),
        /* The visits of a row's feature in balanced trees. The real count depends on the data. */
        .operations = (double)(trees * plan.rows * plan.max_features) * log2((double)nodes + 1),
        .scratch_bytes = forest_scratch_bytes(values),
    };
    return GB_OK;
}

static void print_class_names(const gb_case *problem, FILE *file) {
    const gb_array *names = &problem->derived[FOREST_CLASS_NAMES].array;
    fwrite(names->data, 1, gb_array_bytes(names), file);
}

static void list_legends(const gb_case *problem, gb_case_file files[GB_MAX_FILES]) {
    if (problem->derived[FOREST_CLASS_NAMES].mapping)
        files[0] =
            (gb_case_file){.role = "classes", .extension = "txt", .print = print_class_names};
}

const gb_algorithm forest_algorithm = {
    .name = "forest",
    .help = "a random forest classifier, grown level by level",
    .params = params,
    .variants = variants,
    .reference = &forest_reference,
    .outline = outline,
    .read = forest_read_table,
    .generate = forest_generate,
    .list_legends = list_legends,
};
