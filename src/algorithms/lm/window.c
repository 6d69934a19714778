#include "algorithms/lm/window.h"

#include <string.h>

#include "algorithms/lm/poses.h"
#include "base/numbers.h"

typedef struct {
    int64_t first, end;
} ranks;

static ranks ranks_of(const lm_layout *layout, int64_t solve) {
    int64_t end = gb_min(layout->window + solve * ((layout->window + 1) / 2), layout->vertices);
    return (ranks){end - layout->window, end};
}

static bool is_whole(const lm_window *window) {
    const lm_factor_row *factors = window->graph.factors;
    int32_t are_active = 1;
#pragma omp parallel for reduction(& : are_active) if (window->layout.factors > 1 << 20)
    for (int64_t i = 0; i < window->layout.factors; i++)
        are_active &= factors[i].is_active;
    return are_active && window->layout.solves == 1;
}

gb_status lm_window_open(lm_window *window, gb_device *device, const gb_case *problem) {
    const lm_layout *layout = &window->layout;
    *window = (lm_window){.problem = problem, .layout = lm_layout_of(&problem->params)};
    window->graph = lm_graph_of(problem, layout);
    if (gb_host_new(device, layout->states * sizeof(double), (void **)&window->states))
        return gb_failure();
    if (is_whole(window))
        return GB_OK;
    if (gb_host_new(device, layout->vertices * sizeof(int32_t), (void **)&window->numbers) ||
        gb_host_new(device, layout->states * sizeof(double), (void **)&window->held_states) ||
        gb_host_new(device, layout->vertices * sizeof(lm_role), (void **)&window->roles) ||
        gb_host_new(device, layout->factors * sizeof(lm_factor_row), (void **)&window->factors))
        return gb_failure();
    return gb_host_new(device, layout->factors * layout->measurement_size * sizeof(double),
                       (void **)&window->measurements);
}

static double as_state(const lm_layout *layout, double value) {
    volatile float single = (float)value; /* gcc 12 can lose this rounding in a vector */
    return layout->state_bits == 64 ? value : single;
}

static void starting_state(const lm_window *window, int64_t row, double *state) {
    const lm_layout *layout = &window->layout;
    const double *start = window->problem->inputs[LM_STATES].array.data;
    for (int i = 0; i < layout->size[lm_set_of(layout, row)]; i++)
        state[i] = as_state(layout, start[lm_offset(layout, layout->size, row) + i]);
}

void lm_window_restart(const lm_window *window) {
    for (int64_t row = 0; row < window->layout.vertices; row++)
        starting_state(window, row, lm_state_of(window, row));
}

/* Their ends are still rows, whose numbers become 0. */
static int64_t gather_factors(const lm_window *window, const lm_graph *all, ranks seen) {
    int64_t count = 0, length = window->layout.measurement_size;
    for (int64_t factor = 0; factor < all->counts.factors; factor++) {
        const int32_t *ends = all->factors[factor].ends;
        int64_t newest = gb_max(all->roles[ends[0]].rank, all->roles[ends[1]].rank);
        if (!all->factors[factor].is_active || newest < seen.first || newest >= seen.end)
            continue;
        window->numbers[ends[0]] = window->numbers[ends[1]] = 0;
        window->factors[count] = all->factors[factor];
        memcpy(window->measurements + count++ * length, all->measurements + factor * length,
               length * sizeof(double));
    }
    return count;
}

void lm_window_move(lm_window *window, int64_t solve) {
    if (!window->numbers)
        return;
    const lm_layout *layout = &window->layout;
    lm_graph all = lm_graph_of(window->problem, layout);
    ranks seen = ranks_of(layout, solve);
    for (int64_t row = 0; row < layout->vertices; row++)
        window->numbers[row] =
            all.roles[row].rank >= seen.first && all.roles[row].rank < seen.end ? 0 : -1;
    lm_counts counts = {.factors = gather_factors(window, &all, seen)};
    double *next = window->held_states;
    for (int32_t row = 0, vertex = 0; row < layout->vertices; row++) {
        if (window->numbers[row] < 0)
            continue;
        int set = lm_set_of(layout, row);
        counts.vertices[set]++;
        window->roles[vertex].is_fixed =
            all.roles[row].is_fixed || all.roles[row].rank < seen.first;
        window->numbers[row] = vertex++;
        next = mempcpy(next, lm_state_of(window, row), layout->size[set] * sizeof *next);
    }
    for (int64_t factor = 0; factor < counts.factors; factor++)
        for (int end = 0; end < 2; end++)
            window->factors[factor].ends[end] = window->numbers[window->factors[factor].ends[end]];
    window->graph = (lm_graph){counts, window->held_states, window->roles, window->factors,
                               window->measurements};
}

void lm_carry_new_poses(const lm_window *window, int64_t solve) {
    const lm_layout *layout = &window->layout;
    const lm_role *roles = window->problem->derived[LM_ROLES].array.data;
    const int32_t *rows = window->problem->derived[LM_ROWS_BY_RANK].array.data;
    int64_t first = ranks_of(layout, solve).end, anchor = rows[first - 1];
    double anchor_at_start[LM_LONGEST_STATE], motion[LM_LONGEST_STATE];
    starting_state(window, anchor, anchor_at_start);
    for (int64_t rank = first; rank < ranks_of(layout, solve + 1).end; rank++) {
        if (roles[rows[rank]].is_fixed || !roles[rows[rank]].is_touched)
            continue;
        double *pose = lm_state_of(window, rows[rank]);
        lm_motion_between(layout->problem, anchor_at_start, pose, motion);
        lm_compose(layout->problem, lm_state_of(window, anchor), motion, pose);
        for (int i = 0; i < layout->size[0]; i++)
            pose[i] = as_state(layout, pose[i]);
    }
}
