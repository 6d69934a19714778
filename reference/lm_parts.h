/* What the files of the Levenberg-Marquardt reference share. */
#ifndef REFERENCE_LM_PARTS_H
#define REFERENCE_LM_PARTS_H

#include <math.h>

#include "reference/lm.h"

enum { LM_MOST_COLUMNS = 12 }; /* of a factor */

/* bf16 has 8 significant bits, and is reached through f32. */
static inline double lm_rounded(double value, int bits) {
    volatile float single = (float)value; /* gcc 12 can lose this rounding in a vector */
    if (bits > 16)
        return bits == 64 ? value : single;
    int exponent = 0;
    double fraction = frexp((double)single, &exponent);
    return ldexp(nearbyint(fraction * 256), exponent - 8);
}

/* ---- lm_models.c ---- */

/* The columns are those of the first end, then those of the second. A prior has no a. */
void lm_differentiate(const lm_layout *layout, const double *a, const double *b,
                      const double *measured, double *residual, double jacobian[][LM_MOST_COLUMNS]);
void lm_update(const lm_layout *layout, int set, const double *step, double *state);

/* Rotations relaxed to a linear problem. A pose's unknowns are its cosine and sine, or two rows of
 * its rotation matrix. The residual is taken where those of each free end are zero. */
void lm_relax(const lm_layout *layout, const double *a, const double *b, const bool is_free[2],
              const double *measured, double *residual, double jacobian[][LM_MOST_COLUMNS]);

/* Gives a pose the rotation that is nearest to such unknowns, if they name one. */
void lm_turn(const lm_layout *layout, const double *unknowns, double *pose);

/* Moves a pose by the rigid motion that took `from` to `to`. */
void lm_carry(const lm_layout *layout, const double *from, const double *to, double *pose);

/* ---- lm_scope.c ---- */

/* The factors of one solve, whose newest end has a rank from oldest to below newest. */
typedef struct {
    const gb_case *problem;
    lm_layout layout;
    int64_t oldest, newest;
} lm_scope;

lm_scope lm_whole_scope(const gb_case *problem);
lm_scope lm_scope_of_solve(const gb_case *problem, int64_t solve);
bool lm_is_in_scope(const lm_scope *scope, int64_t factor);

bool lm_is_free(const lm_scope *scope, int64_t row);

/* `states` has an array for each set, or is NULL for the start. */
void lm_get_state(const lm_scope *scope, const gb_array *states, int64_t row, double *state);
void lm_set_state(const lm_layout *layout, gb_array *states, int64_t row, const double *state);
void lm_copy_states(const lm_layout *layout, const gb_array *from, gb_array *to);

/* Where among the outputs the states lie that the next step starts from. */
static inline int lm_iterate_at(const lm_layout *layout) {
    return layout->is_pose_graph ? LM_ITERATE : LM_FIRST_STATES;
}

/* ---- lm_factors.c ---- */

/* A value, and how far rounding may take another computation of it. */
typedef struct {
    double value, bound;
} lm_bounded;

typedef struct {
    lm_bounded cost;
    double mse;
} lm_costs;

typedef struct {
    lm_bounded gradient[LM_MOST_COLUMNS];
    bool has_tie; /* another computation may round the Jacobian the other way */
} lm_factor_terms;

/* Each state may be off by `slack` of itself. */
lm_costs lm_total_costs(const lm_scope *scope, const gb_array *states, double slack);

/* The Jacobian is whitened, weighted and rounded as variants keep it, and has dense rows. */
lm_costs lm_linearize_factors(const lm_scope *scope, const gb_array *states, lm_phase phase,
                              double *jacobians, lm_factor_terms *terms);

/* ---- lm_system.c ---- */

/* (H + mu D) h = -g, unscaled, in the scratch. Vertices that do not move have zeros throughout. */
typedef struct {
    lm_scope scope;
    lm_phase phase;
    lm_bounded best_cost;
    int width; /* of a factor's Jacobian */
    bool *moves;
    int64_t *starts, *incidences; /* by vertex: 2 * factor + end */
    double *jacobians, *images;
    lm_factor_terms *terms;
    double *gradient, *gradient_bound, *scales, *damping;
    double *roots; /* by vertex: the Cholesky factor of its damped block */
    double *step, *work[6];
} lm_system;

lm_system lm_system_at(const lm_scope *scope, const gb_array *outputs);

/* Row i of the Jacobian by one end. */
const double *lm_jacobian_row(const lm_system *system, int64_t incidence, int i);
void lm_multiply(const lm_system *system, const double *x, double *product);

/* The most that an error of `unit` in each Jacobian's entries could add to that product. */
void lm_product_bound(const lm_system *system, const double *x, double unit, double *bound);

/* Solves in place with the blocks of one set. */
void lm_solve_blocks(const lm_system *system, int set, double *x);

/* ---- lm_solve.c ---- */

/* Of the scaled values of the columns that PCG solves for, or of those that it leaves. */
double lm_solved_norm(const lm_system *system, const double *x);
double lm_eliminated_norm(const lm_system *system, const double *x);

/* Turns a right-hand side into the Schur complement's, if the solver eliminates. */
void lm_reduce(const lm_system *system, double *x);

/* Fills the system's step, and the two fields of PCG. */
void lm_solve(const lm_system *system, double *progress);
lm_bounded lm_predicted_gain(const lm_system *system, double unit);

/* Fills the system's step by a sparse factorisation. */
gb_status lm_solve_directly(const lm_system *system);

/* ---- lm_iteration.c ---- */

/* Starts the next solve if the last is over, and gives the scope of this iteration. */
lm_scope lm_begin_iteration(const gb_case *problem, double *progress);

/* The iterate with the step applied. It takes the place of the system's work vectors. */
void lm_apply_step(const lm_system *system, const gb_array *outputs, gb_array trial[2]);

/* Sets the states and the iterate as the decision in the progress says. */
void lm_keep_or_restore(const lm_layout *layout, const gb_array *trial, gb_array *outputs);

/* Works out the other fields from the two costs and the predicted gain. */
void lm_decide(const lm_layout *layout, double *progress);

/* Places the poses that the next solve adds, as they stood to this one's newest at the start. */
void lm_place_new_poses(const lm_scope *scope, int64_t solve, gb_array *states);

/* ---- lm_follow.c ---- */

gb_status lm_follow(const gb_case *problem, gb_array *outputs, gb_review *review);

#endif
