/* The part of a case's graph that one solve sees: the factors whose newest end is in the window,
 * the window's vertices, and, fixed, the older ones that those factors reach. A case without a
 * window has one that covers everything. */
#include "algorithms/lm/engine.h"

#include "algorithms/lm/poses.h"
#include "base/numbers.h"

typedef struct {
    int64_t first, end; /* ranks */
} window;

static window window_of(const lm_layout *layout, int64_t solve) {
    int64_t end = gb_least(layout->window + solve * ((layout->window + 1) / 2), layout->vertices);
    return (window){end - layout->window, end};
}

static const lm_role *roles_of(const lm_engine *engine) {
    return engine->problem->derived[LM_ROLES].array.data;
}

static int64_t row_of(const lm_engine *engine, int64_t rank) {
    return ((const int32_t *)engine->problem->derived[LM_ROWS_BY_RANK].array.data)[rank];
}

static int64_t id_of(const lm_engine *engine, int64_t row) {
    return ((const lm_vertex_row *)engine->problem->inputs[LM_VERTICES].array.data)[row].id;
}

static const lm_factor_row *factor_row(const lm_engine *engine, int64_t factor) {
    return (const lm_factor_row *)engine->problem->inputs[LM_FACTORS].array.data + factor;
}

static bool holds_factor(const lm_engine *engine, window seen, int64_t factor) {
    const int32_t *ends = factor_row(engine, factor)->ends;
    int64_t newest = gb_most(roles_of(engine)[ends[0]].rank, roles_of(engine)[ends[1]].rank);
    return newest >= seen.first && newest < seen.end;
}

static lm_counts mark_wanted_vertices(const lm_engine *engine, window seen) {
    const lm_layout *layout = &engine->layout;
    lm_counts counts = {0};
    for (int64_t rank = 0; rank < layout->vertices; rank++)
        engine->is_wanted[rank] = rank >= seen.first && rank < seen.end;
    for (int64_t factor = 0; factor < layout->factors; factor++) {
        if (!holds_factor(engine, seen, factor))
            continue;
        const lm_factor_row *row = factor_row(engine, factor);
        counts.factors += row->is_active;
        for (int end = 0; end < 2; end++)
            engine->is_wanted[roles_of(engine)[row->ends[end]].rank] = true;
    }
    for (int64_t rank = 0; rank < layout->vertices; rank++)
        counts.vertices[lm_set_of(layout, row_of(engine, rank))] += engine->is_wanted[rank];
    return counts;
}

lm_counts lm_window_capacity(const lm_engine *engine) {
    lm_counts most = {0};
    for (int64_t solve = 0; solve < engine->layout.solves; solve++) {
        lm_counts counts = mark_wanted_vertices(engine, window_of(&engine->layout, solve));
        most.vertices[0] = gb_most(most.vertices[0], counts.vertices[0]);
        most.vertices[1] = gb_most(most.vertices[1], counts.vertices[1]);
        most.factors = gb_most(most.factors, counts.factors);
    }
    return most;
}

static gb_status fit_vertex(lm_engine *engine, window seen, int64_t rank) {
    lm_graph *graph = &engine->graph;
    int64_t row = row_of(engine, rank), id = id_of(engine, row);
    int set = lm_set_of(&engine->layout, row);
    bool is_held = lm_index_of(&graph->vertices[set], id) >= 0;
    if (!engine->is_wanted[rank])
        return is_held ? lm_remove_vertex(graph, id) : GB_OK;
    if (is_held ? lm_replace_vertex(graph, id, lm_state_of(engine, row))
                : lm_add_vertex(graph, set, id, lm_state_of(engine, row)))
        return gb_failure();
    return lm_fix_vertex(graph, id, roles_of(engine)[row].is_fixed || rank < seen.first);
}

static gb_status add_factor(lm_engine *engine, int64_t factor) {
    const lm_factor_row *row = factor_row(engine, factor);
    const double *measurements = engine->problem->inputs[LM_MEASUREMENTS].array.data;
    int64_t ends[2] = {id_of(engine, row->ends[0]), id_of(engine, row->ends[1])};
    if (lm_add_factor(&engine->graph, factor, ends,
                      measurements + factor * engine->layout.measurement_size))
        return gb_failure();
    return lm_switch_factor(&engine->graph, factor, row->is_active);
}

gb_status lm_fit_graph_to_window(lm_engine *engine) {
    window seen = window_of(&engine->layout, engine->solve);
    const gb_list *factors = &engine->graph.factors;
    for (int64_t i = (int64_t)factors->count - 1; i >= 0; i--) {
        int64_t id = ((const lm_factor *)lm_item(factors, i))->id;
        if (!holds_factor(engine, seen, id) && lm_remove_factor(&engine->graph, id))
            return gb_failure();
    }
    mark_wanted_vertices(engine, seen);
    for (int64_t rank = 0; rank < engine->layout.vertices; rank++)
        if (fit_vertex(engine, seen, rank))
            return gb_failure();
    for (int64_t factor = 0; factor < engine->layout.factors; factor++)
        if (holds_factor(engine, seen, factor) && lm_index_of(factors, factor) < 0 &&
            add_factor(engine, factor))
            return gb_failure();
    return GB_OK;
}

static double as_state(const lm_layout *layout, double value) {
    volatile float single = (float)value; /* gcc 12 can lose this rounding in a vector */
    return layout->state_bits == 64 ? value : single;
}

void lm_starting_state(const lm_engine *engine, int64_t row, double *state) {
    const lm_layout *layout = &engine->layout;
    const double *start = engine->problem->inputs[LM_STATES].array.data;
    for (int i = 0; i < layout->size[lm_set_of(layout, row)]; i++)
        state[i] = as_state(layout, start[lm_offset(layout, layout->size, row) + i]);
}

void lm_carry_new_poses(const lm_engine *engine) {
    const lm_layout *layout = &engine->layout;
    int64_t first = window_of(layout, engine->solve).end, anchor = row_of(engine, first - 1);
    double anchor_at_start[LM_LONGEST_STATE], motion[LM_LONGEST_STATE];
    lm_starting_state(engine, anchor, anchor_at_start);
    for (int64_t rank = first; rank < window_of(layout, engine->solve + 1).end; rank++) {
        int64_t row = row_of(engine, rank);
        if (roles_of(engine)[row].is_fixed || !roles_of(engine)[row].is_touched)
            continue;
        double *pose = lm_state_of(engine, row);
        lm_motion_between(layout->problem, anchor_at_start, pose, motion);
        lm_compose(layout->problem, lm_state_of(engine, anchor), motion, pose);
        for (int i = 0; i < layout->size[0]; i++)
            pose[i] = as_state(layout, pose[i]);
    }
}
