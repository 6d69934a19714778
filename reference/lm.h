/* Levenberg-Marquardt: the layout of its inputs and outputs, and its reference. */
#ifndef REFERENCE_LM_H
#define REFERENCE_LM_H

#include <gpubench/algorithm.h>

typedef enum { LM_BAL, LM_SE2, LM_SE3, LM_CIRCLE, LM_PROBLEMS } lm_problem;

/* Vertices are rows in the file's order: those of the first set, then those of the second. A
 * landmark is a pose whose rotation no factor weighs, and landmarks follow the other poses. */
enum {
    LM_STATES,       /* f64, one vertex after the other */
    LM_VERTICES,     /* an lm_vertex_row for each */
    LM_FACTORS,      /* an lm_factor_row for each */
    LM_MEASUREMENTS, /* f64: a row for each factor, ending with W's upper triangle if it has one */
};

typedef struct {
    int64_t id, is_fixed; /* as the file says */
} lm_vertex_row;

typedef struct {
    int32_t ends[2], is_active; /* a factor with one end, such as a prior, has it twice */
} lm_factor_row;

/* The derived inputs. */
enum { LM_ROLES, LM_ROWS_BY_RANK };

typedef struct {
    int32_t rank;       /* among the ids */
    int32_t is_fixed;   /* by the file, the parameter or the default */
    int32_t is_touched; /* by an active factor */
} lm_role;

/* The outputs. The gradient and the step have a value for each column of each vertex. */
enum { LM_PROGRESS, LM_GRADIENT, LM_STEP, LM_FIRST_STATES, LM_SECOND_STATES };

/* A pose graph's states are the best so far. Its next step starts from the iterate. */
enum { LM_ITERATE = LM_FIRST_STATES + 1, LM_IDS };

/* The phases of a solve, in their order. */
typedef enum { LM_ROTATIONS, LM_POSITIONS, LM_UNDAMPED, LM_DAMPED } lm_phase;

/* The fields of LM_PROGRESS. There is one solve for each place of the window. */
enum {
    LM_COST_AFTER,
    LM_COST_BEFORE,
    LM_TRIAL_COST,
    LM_PREDICTED_GAIN,
    LM_DAMPING, /* this, the growth and the phase are for the next iteration */
    LM_GROWTH,
    LM_IS_ACCEPTED,
    LM_ACCEPTED_STEPS,
    LM_PCG_STEPS,
    LM_PCG_RESIDUAL,
    LM_SOLVE,
    LM_SOLVE_ITERATIONS,
    LM_SOLVE_IS_OVER,
    LM_PHASE,
    LM_UPHILL_STEPS, /* from the best states to the iterate */
    LM_CONVERGED_SOLVES,
    LM_PROGRESS_FIELDS
};

enum { LM_LONGEST_STATE = 9, LM_MOST_RESIDUALS = 6, LM_LONGEST_MEASUREMENT = 28 };

/* The parameters, with their defaults worked out. */
typedef struct {
    lm_problem problem;
    int sets, ends, residuals, measured, measurement_size;
    int size[2], dimension[2];
    int64_t count[2], vertices, factors, states, columns;
    int64_t landmarks; /* among the first set */
    int state_bits, jacobian_bits;
    bool is_pose_graph, is_direct, eliminates;
    lm_phase first_phase;
    bool is_small_schur; /* small enough to form, which makes PCG steps cheap */
    int iterations, pcg_iterations;
    double pcg_tolerance, damping, least_damping;
    double huber_delta;     /* 0 for no loss */
    int64_t window, solves; /* without a window: all the vertices, and 1 */
} lm_layout;

lm_layout lm_layout_of(const gb_values *params);

/* Only its sizes and precisions. A reader asks for no more, so that a sweep of the solver's
 * parameters reads its file once. */
lm_layout lm_shape_of(const gb_values *params);

static inline int lm_set_of(const lm_layout *layout, int64_t row) {
    return row >= layout->count[0];
}

static inline int64_t lm_offset(const lm_layout *layout, const int sizes[2], int64_t row) {
    int64_t second = row > layout->count[0] ? row - layout->count[0] : 0;
    return (row - second) * sizes[0] + second * sizes[1];
}

static inline bool lm_is_prior(const lm_layout *layout, const lm_factor_row *factor) {
    return layout->is_pose_graph && factor->ends[0] == factor->ends[1];
}

/* Fills a pose graph's output of ids, if it is wanted. */
void lm_write_ids(const gb_case *problem, gb_array *outputs);

/* A factor's residual, for generators. */
void lm_residual(const lm_layout *layout, const double *a, const double *b, const double *measured,
                 double *residual);

/* The most that a whitened residual or derivative may be when squared. It leaves room in the
 * narrowest type for sums of their products. */
static inline double lm_largest_square(const lm_layout *layout) {
    return layout->jacobian_bits == 64 ? 1e130 : 1e30;
}

/* The first factor that is not finite at the start, or passes that limit, or -1. */
int64_t lm_first_broken_factor(const gb_case *problem);

size_t lm_scratch_bytes(const lm_layout *layout);

extern const gb_reference lm_reference;

#endif
