/* The tables that describe Levenberg-Marquardt to the runner. */
#include "algorithms/lm/lm.h"

#include <inttypes.h>
#include <stdlib.h>

#include "algorithms/lm/engine.h"

enum { MOST_ITERATIONS = 1000000 }; /* of all the solves of a window together */

static const gb_param params[] = {
    {.name = "problem",
     .kind = GB_CHOICE,
     .choices = "bal, se2, se3, circle",
     .preset = "bal",
     .scope = GB_FROM_INPUT,
     .always_named = true,
     .help = "bundle adjustment, a pose graph in the plane or in space, or points on a circle"},
    {.name = "cameras",
     .kind = GB_INT,
     .min = 1,
     .max = LM_MOST_CAMERAS,
     .preset = "16",
     .scope = GB_FROM_INPUT,
     .help = "number of cameras, for bal"},
    {.name = "points",
     .kind = GB_INT,
     .min = 1,
     .max = LM_MOST_VERTICES,
     .preset = "1000",
     .scope = GB_FROM_INPUT,
     .help = "number of points, for bal and circle"},
    {.name = "poses",
     .kind = GB_INT,
     .min = 1,
     .max = LM_MOST_VERTICES,
     .preset = "500",
     .scope = GB_FROM_INPUT,
     .help = "number of poses, for se2 and se3"},
    {.name = "landmarks",
     .kind = GB_INT,
     .max = LM_MOST_VERTICES,
     .preset = "0",
     .scope = GB_FILE_ONLY,
     .is_optional = true,
     .help = "number of landmarks, which the file of an se2 graph brings"},
    {.name = "factors",
     .kind = GB_INT,
     .max = LM_MOST_FACTORS,
     .preset = "0",
     .scope = GB_FROM_INPUT,
     .help = "number of observations or edges; 0 gives 4 a point or 2 a pose"},
    {.name = "outliers",
     .kind = GB_REAL,
     .max = 1,
     .preset = "0",
     .scope = GB_GENERATED_ONLY,
     .help = "the share of observations or loop closures with 50 times the noise"},
    {.name = "iterations",
     .is_method = true,
     .kind = GB_INT,
     .min = 1,
     .max = 10000,
     .preset = "100",
     .help = "the most that one solve takes"},
    {.name = "solver",
     .is_method = true,
     .kind = GB_CHOICE,
     .choices = "auto, cholesky, pcg, schur, implicit_schur",
     .preset = "auto",
     .help = "auto is schur for bal, cholesky for a pose graph whose factor fits, and else pcg"},
    {.name = "start",
     .is_method = true,
     .kind = GB_CHOICE,
     .choices = "auto, rotations, undamped, damped",
     .is_optional = true,
     .preset = "auto",
     .help = "the first phase of a solve; auto is rotations with cholesky, and else damped"},
    {.name = "pcg_iterations",
     .is_method = true,
     .kind = GB_INT,
     .min = 1,
     .max = 1000000,
     .preset = "5000",
     .help = "the most PCG steps in one iteration"},
    {.name = "pcg_tolerance",
     .is_method = true,
     .kind = GB_TEXT,
     .preset = "auto",
     .help = "PCG stops at this scaled |r| / |b|; auto is from 0.001 to 0.1, by solver"},
    {.name = "precision",
     .is_method = true,
     .kind = GB_CHOICE,
     .choices = "f64, f32, f64+f32, f64+bf16, f32+bf16",
     .preset = "f64",
     .always_named = true,
     .help = "of the states, then of the Jacobians"},
    {.name = "damping",
     .is_method = true,
     .kind = GB_REAL,
     .preset = "1e-4",
     .help = "mu at the first damped step"},
    {.name = "loss",
     .kind = GB_CHOICE,
     .choices = "none, huber",
     .preset = "none",
     .help = "huber grows only linearly beyond huber_delta"},
    {.name = "huber_delta", .kind = GB_REAL, .preset = "1", .help = "where Huber's loss bends"},
    {.name = "fixed",
     .kind = GB_TEXT,
     .preset = "auto",
     .help = "ids of vertices that never move, such as 0+7+20-29; or none"},
    {.name = "window",
     .kind = GB_INT,
     .max = LM_MOST_VERTICES,
     .preset = "0",
     .help = "solve a pose graph this many poses at a time; 0 solves it whole"},
    {.name = "seed", .kind = GB_INT, .max = INT64_MAX, .preset = "1", .help = "of the generator"},
    {0},
};

static const gb_param settings[] = {
    {.name = "shape",
     .kind = GB_CHOICE,
     .choices = "auto, gpu",
     .preset = "auto",
     .help = "gpu runs the GPU's kernels on an OpenCL CPU too"},
    {.name = "pcg_batch",
     .kind = GB_INT,
     .max = 256,
     .preset = "0",
     .tuning = "2, 4, 8, 16, 32",
     .help = "PCG steps that are queued before the host looks at the residual; 0 chooses"},
    {0},
};

#define ENGINE_VARIANT                                                                             \
    .promise = GB_REPRODUCIBLE, .waits_for_host = true, .settings = settings,                      \
    .state_size = sizeof(lm_engine), .restart = lm_restart, .iterate = lm_iterate,                 \
    .read = lm_read_outputs, .close = lm_close, .describe = lm_describe

static const gb_variant variants[] = {
    {.name = "stored",
     ENGINE_VARIANT,
     .open = lm_open_stored,
     .help = "keeps the Jacobians from one linearisation to the next"},
    {.name = "recomputed",
     ENGINE_VARIANT,
     .open = lm_open_recomputed,
     .help = "evaluates a Jacobian each time that it is used, to save memory"},
    {0},
};

static gb_status check_tolerance(const gb_values *values) {
    const char *text = gb_text(values, "pcg_tolerance");
    char *end = NULL;
    double tolerance = strtod(text, &end);
    if (gb_is(values, "pcg_tolerance", "auto") ||
        (end > text && !*end && tolerance >= 0 && tolerance < 1))
        return GB_OK;
    return gb_fail(GB_BAD_INPUT,
                   "pcg_tolerance must be auto or a number from 0 to below 1, not \"%s\"", text);
}

static gb_status check_params(const gb_values *values, const lm_layout *layout) {
    const char *problem = gb_text(values, "problem");
    double damping = gb_real(values, "damping");
    if (!(damping >= 1e-16 && damping <= 1e16))
        return gb_fail(GB_BAD_INPUT, "damping must be from 1e-16 to 1e16, not %g", damping);
    if (!(gb_real(values, "huber_delta") > 0))
        return gb_fail(GB_BAD_INPUT, "huber_delta must be above 0");
    if (strstr(gb_text(values, "solver"), "schur") && layout->sets < 2)
        return gb_fail(GB_BAD_INPUT, "%s needs points to eliminate, and %s has none",
                       gb_text(values, "solver"), problem);
    const char *for_poses = gb_int(values, "window")              ? "window"
                            : gb_is(values, "solver", "cholesky") ? "cholesky"
                            : layout->first_phase != LM_DAMPED    ? "start"
                                                                  : NULL;
    if (for_poses && !layout->is_pose_graph)
        return gb_fail(GB_BAD_INPUT, "%s applies to se2 and se3, not to %s", for_poses, problem);
    if (layout->solves * layout->iterations > MOST_ITERATIONS)
        return gb_fail(GB_BAD_INPUT,
                       "%" PRId64 " solves of %d iterations pass the limit of %d; widen the window "
                       "or lower iterations",
                       layout->solves, layout->iterations, MOST_ITERATIONS);
    return check_tolerance(values);
}

static gb_status outline(const gb_values *values, gb_outline *result) {
    static const char *const state_names[][2] = {[LM_BAL] = {"cameras", "points"},
                                                 [LM_SE2] = {"poses"},
                                                 [LM_SE3] = {"poses"},
                                                 [LM_CIRCLE] = {"points"}};
    lm_layout layout = lm_layout_of(values);
    if (check_params(values, &layout))
        return gb_failure();
    *result = (gb_outline){
        .iterations = (int)(layout.solves * layout.iterations),
        .outputs = {[LM_PROGRESS] = {"progress", gb_vector(GB_F64, LM_PROGRESS_FIELDS),
                                     .is_state = true},
                    [LM_GRADIENT] = {.name = "gradient",
                                     .shape = gb_vector(GB_F64, layout.columns)},
                    [LM_STEP] = {.name = "step", .shape = gb_vector(GB_F64, layout.columns)}},
        /* The number of PCG steps is not known beforehand, so no share of a ceiling is claimed.
         */
        .reference_effort = 1e4 * (double)layout.factors * layout.iterations,
        .scratch_bytes = lm_scratch_bytes(&layout),
    };
    for (int set = 0; set < layout.sets; set++)
        result->outputs[LM_FIRST_STATES + set] =
            (gb_output){state_names[layout.problem][set],
                        gb_matrix(layout.state_bits == 64 ? GB_F64 : GB_F32, layout.count[set],
                                  layout.size[set]),
                        .is_state = true};
    if (layout.is_pose_graph) {
        result->outputs[LM_ITERATE] =
            (gb_output){"iterate", result->outputs[LM_FIRST_STATES].shape, .is_state = true};
        result->outputs[LM_IDS] =
            (gb_output){"ids", gb_vector(GB_I64, layout.vertices), .is_final = true};
    }
    return GB_OK;
}

const gb_algorithm lm_algorithm = {
    .name = "lm",
    .help = "Levenberg-Marquardt on bundle adjustment and pose graphs",
    .params = params,
    .variants = variants,
    .reference = &lm_reference,
    .outline = outline,
    .read = lm_read,
    .generate = lm_generate,
    .derive = lm_derive,
    .objective = "cost",
    .list_files = lm_list_files,
};
