/* What one solve sees of a case: its factors, and the states of its vertices. A vertex that is
 * fixed, or that no active factor touches, never moves.
 *
 * A window has N poses, and the edges whose newer end is among them. Older poses that those reach
 * are fixed. It then moves on by N/2, rounded up, and the new poses are placed as they stood to the
 * newest solved pose at the start. The cost is always the whole graph's, so it can rise between
 * solves, and old poses never profit from a later loop closure. */
#include "reference/lm_parts.h"

lm_scope lm_whole_scope(const gb_case *problem) {
    lm_scope scope = {.problem = problem, .layout = lm_layout_of(&problem->params)};
    scope.newest = scope.layout.vertices;
    return scope;
}

lm_scope lm_scope_of_solve(const gb_case *problem, int64_t solve) {
    lm_scope scope = lm_whole_scope(problem);
    int64_t window = scope.layout.window;
    if (solve + 1 < scope.layout.solves)
        scope.newest = window + solve * ((window + 1) / 2);
    scope.oldest = scope.newest - window;
    return scope;
}

bool lm_is_in_scope(const lm_scope *scope, int64_t factor) {
    const lm_factor_row *row = (lm_factor_row *)scope->problem->inputs[LM_FACTORS].array.data;
    const lm_role *roles = scope->problem->derived[LM_ROLES].array.data;
    int a = roles[row[factor].ends[0]].rank, b = roles[row[factor].ends[1]].rank;
    return row[factor].is_active && a < scope->newest && b < scope->newest &&
           (a >= scope->oldest || b >= scope->oldest);
}

bool lm_is_free(const lm_scope *scope, int64_t row) {
    const lm_role *role = (lm_role *)scope->problem->derived[LM_ROLES].array.data + row;
    return !role->is_fixed && role->rank >= scope->oldest;
}

void lm_get_state(const lm_scope *scope, const gb_array *states, int64_t row, double *state) {
    const lm_layout *layout = &scope->layout;
    const double *start = scope->problem->inputs[LM_STATES].array.data;
    int set = lm_set_of(layout, row);
    int64_t first = (row - set * layout->count[0]) * layout->size[set];
    for (int i = 0; i < layout->size[set]; i++)
        state[i] = !states ? lm_rounded(start[lm_offset(layout, layout->size, row) + i],
                                        layout->state_bits)
                   : layout->state_bits == 32 ? ((float *)states[set].data)[first + i]
                                              : ((double *)states[set].data)[first + i];
}

void lm_set_state(const lm_layout *layout, gb_array *states, int64_t row, const double *state) {
    int set = lm_set_of(layout, row);
    int64_t first = (row - set * layout->count[0]) * layout->size[set];
    for (int i = 0; i < layout->size[set]; i++) {
        if (layout->state_bits == 32)
            ((float *)states[set].data)[first + i] = (float)state[i];
        else
            ((double *)states[set].data)[first + i] = state[i];
    }
}

void lm_copy_states(const lm_layout *layout, const gb_array *from, gb_array *to) {
    for (int set = 0; set < layout->sets && from != to; set++)
        gb_array_pack(&from[set], to[set].data);
}
