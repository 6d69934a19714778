#include "algorithms/lm/engine.h"

#include <stdlib.h>

/* Long tracks have so many pairs that products with the factors are the cheaper way. */
static bool chooses_forming(lm_window *window) {
    enum { MOST_PAIRS_PER_FACTOR = 16, MOST_PAIRS = 1 << 26 };
    lm_graph *graph = &window->graph;
    if (!window->layout.is_small_schur || window->numbers)
        return false;
    int32_t *degrees = gb_new(window->layout.vertices, sizeof *degrees);
    int64_t pairs = 0;
    for (int64_t i = 0; i < graph->counts.factors; i++)
        pairs += degrees[graph->factors[i].ends[1]]++;
    free(degrees);
    bool forms = pairs <= MOST_PAIRS_PER_FACTOR * graph->counts.factors && pairs <= MOST_PAIRS;
    graph->counts.pairs = forms ? pairs : 0;
    return forms;
}

static gb_status open_solver(lm_engine *engine, bool recomputes) {
    const gb_setup *setup = &engine->setup;
    lm_window *window = &engine->window;
    const lm_layout *layout = &window->layout;
    if (lm_window_open(window, setup->device, setup->problem))
        return gb_failure();
    lm_options options = {.type = &lm_factor_types[layout->problem],
                          .state_bits = layout->state_bits,
                          .jacobian_bits = layout->jacobian_bits,
                          .recomputes = recomputes,
                          .eliminates = layout->eliminates,
                          .forms = chooses_forming(window),
                          .is_direct = layout->is_direct,
                          .first_phase = layout->first_phase,
                          .iterations = layout->iterations,
                          .pcg_iterations = layout->pcg_iterations,
                          .pcg_tolerance = layout->pcg_tolerance,
                          .damping = layout->damping,
                          .least_damping = layout->least_damping,
                          .huber_delta = layout->huber_delta,
                          .has_gpu_shape = gb_is(setup->settings, "shape", "gpu"),
                          .batch = (int)gb_int(setup->settings, "pcg_batch")};
    engine->solver = lm_solver_new(setup->device, &options);
    for (int64_t solve = 0; solve < layout->solves; solve++) {
        lm_window_move(window, solve);
        if (lm_solver_reserve(&engine->solver, &window->graph))
            return gb_failure();
    }
    return lm_solver_open(&engine->solver);
}

static gb_status open_engine(lm_engine *engine, const gb_setup *setup, bool recomputes) {
    engine->setup = *setup;
    if (open_solver(engine, recomputes))
        return gb_failure();
    gb_setting_used(setup, "pcg_batch", engine->solver.options.batch);
    return GB_OK;
}

gb_status lm_open_stored(void *state, const gb_setup *setup) {
    return open_engine(state, setup, false);
}

gb_status lm_open_recomputed(void *state, const gb_setup *setup) {
    return open_engine(state, setup, true);
}

/* A solver is shaped for its graph's edges, and the runner may put another graph in their place. */
static gb_status follow_input(lm_engine *engine) {
    gb_digest edges = gb_digest_array(&engine->setup.problem->inputs[LM_FACTORS].array);
    bool has_changed = *engine->edges.hex && !gb_digest_equal(edges, engine->edges);
    engine->edges = edges;
    if (!has_changed)
        return GB_OK;
    lm_solver_close(&engine->solver);
    return open_solver(engine, engine->solver.options.recomputes);
}

gb_status lm_restart(void *state) {
    lm_engine *engine = state;
    if (follow_input(engine))
        return gb_failure();
    lm_window_restart(&engine->window);
    engine->solve = -1;
    engine->needs_graph = true;
    engine->earlier_accepted_steps = engine->earlier_converged_solves = 0;
    return lm_solver_poison(&engine->solver) ? gb_failure() : gb_finish(engine->solver.device);
}

/* Writes the values of the vertices that are in the graph, by row. */
static gb_status collect(const lm_engine *engine, lm_result result, double *values) {
    const lm_window *window = &engine->window;
    const lm_layout *layout = &window->layout;
    bool is_state = result == BEST_STATES || result == ITERATE_STATES;
    if (lm_solver_fetch(&engine->solver, result))
        return gb_failure();
    for (int64_t row = 0; row < layout->vertices; row++)
        if (lm_vertex_of(window, row) >= 0)
            lm_solver_values(
                &engine->solver, result, lm_vertex_of(window, row),
                values + lm_offset(layout, is_state ? layout->size : layout->dimension, row));
    return GB_OK;
}

static gb_status begin_solve(lm_engine *engine) {
    const lm_status *status = &engine->solver.header->status;
    if (++engine->solve > 0) {
        engine->earlier_accepted_steps += status->accepted_steps;
        engine->earlier_converged_solves += status->has_converged;
    }
    engine->needs_graph = false;
    lm_window_move(&engine->window, engine->solve);
    return lm_solver_load(&engine->solver, &engine->window.graph);
}

gb_status lm_iterate(void *state, int iteration) {
    (void)iteration;
    lm_engine *engine = state;
    if ((engine->needs_graph && begin_solve(engine)) || lm_solver_iterate(&engine->solver))
        return gb_failure();
    if (engine->solve + 1 == engine->window.layout.solves)
        return GB_OK;
    if (lm_solver_poll(&engine->solver))
        return gb_failure();
    engine->needs_graph = engine->solver.header->status.is_over;
    if (!engine->needs_graph)
        return GB_OK;
    if (collect(engine, BEST_STATES, engine->window.states))
        return gb_failure();
    lm_carry_new_poses(&engine->window, engine->solve);
    return GB_OK;
}

static void write_progress(const lm_engine *engine, double *progress) {
    const lm_status *status = &engine->solver.header->status;
    const lm_pcg *pcg = &engine->solver.header->pcg;
    progress[LM_COST_AFTER] = status->cost;
    progress[LM_COST_BEFORE] = status->cost_before;
    progress[LM_TRIAL_COST] = status->trial_cost;
    progress[LM_PREDICTED_GAIN] = status->predicted;
    progress[LM_DAMPING] = status->damping;
    progress[LM_GROWTH] = status->growth;
    progress[LM_IS_ACCEPTED] = status->is_accepted;
    progress[LM_ACCEPTED_STEPS] = (double)(engine->earlier_accepted_steps + status->accepted_steps);
    progress[LM_PCG_STEPS] = pcg->steps;
    progress[LM_PCG_RESIDUAL] = pcg->first_square ? sqrt(pcg->square / pcg->first_square) : 0;
    progress[LM_SOLVE] = (double)engine->solve;
    progress[LM_SOLVE_ITERATIONS] = status->iterations;
    progress[LM_SOLVE_IS_OVER] = status->is_over;
    progress[LM_PHASE] = status->phase;
    progress[LM_UPHILL_STEPS] = status->uphill_steps;
    progress[LM_CONVERGED_SOLVES] =
        (double)(engine->earlier_converged_solves + status->has_converged);
}

static gb_status read_states(const lm_engine *engine, lm_result result, gb_array *states) {
    const lm_layout *layout = &engine->window.layout;
    if (!engine->needs_graph && collect(engine, result, engine->window.states))
        return gb_failure();
    for (int set = 0; set < layout->sets; set++) {
        const double *from = lm_state_of(&engine->window, set * layout->count[0]);
        for (int64_t i = 0; i < layout->count[set] * layout->size[set]; i++) {
            if (layout->state_bits == 64)
                ((double *)states[set].data)[i] = from[i];
            else
                ((float *)states[set].data)[i] = (float)from[i];
        }
    }
    return GB_OK;
}

static gb_status read_columns(const lm_engine *engine, lm_result result, gb_array *columns) {
    return collect(engine, result, memset(columns->data, 0, gb_array_bytes(columns)));
}

gb_status lm_read_outputs(void *state, gb_array *outputs) {
    const lm_engine *engine = state;
    if (lm_solver_poll(&engine->solver) ||
        (engine->window.layout.is_pose_graph &&
         read_states(engine, ITERATE_STATES, &outputs[LM_ITERATE])) ||
        read_states(engine, BEST_STATES, &outputs[LM_FIRST_STATES]) ||
        read_columns(engine, LAST_GRADIENT, &outputs[LM_GRADIENT]) ||
        read_columns(engine, LAST_STEP, &outputs[LM_STEP]))
        return gb_failure();
    write_progress(engine, outputs[LM_PROGRESS].data);
    lm_write_ids(engine->window.problem, outputs);
    return GB_OK;
}

void lm_describe(void *state, gb_metric *metrics) {
    const lm_solver *solver = &((lm_engine *)state)->solver;
    metrics[0] = (gb_metric){"device_bytes", (double)solver->device_bytes};
    if (solver->options.is_direct) {
        metrics[1] = (gb_metric){"factor_entries", solver->cholesky.schedule.entries};
        metrics[2] = (gb_metric){"factor_products", solver->cholesky.schedule.products};
    }
}

void lm_close(void *state) {
    lm_solver_close(&((lm_engine *)state)->solver);
}
