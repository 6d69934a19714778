#include "algorithms/lm/engine.h"

#include <stdlib.h>

#include "base/host.h"

/* Long tracks have so many pairs that products with the factors are the cheaper way. */
static void choose_forming(const lm_engine *engine, lm_options *options) {
    enum { MOST_PAIRS_PER_FACTOR = 16, MOST_PAIRS = 1 << 26 };
    const lm_layout *layout = &engine->layout;
    const lm_factor_row *factors = engine->problem->inputs[LM_FACTORS].array.data;
    if (!layout->is_small_schur)
        return;
    int32_t *degrees = gb_new(layout->vertices, sizeof *degrees);
    int64_t pairs = 0;
    for (int64_t i = 0; i < layout->factors; i++)
        pairs += degrees[factors[i].ends[1]]++;
    free(degrees);
    options->forms = pairs <= MOST_PAIRS_PER_FACTOR * layout->factors && pairs <= MOST_PAIRS;
    options->capacity.pairs = options->forms ? pairs : 0;
}

static gb_status open_engine(lm_engine *engine, const gb_setup *setup, bool recomputes) {
    const lm_layout *layout = &engine->layout;
    engine->problem = setup->problem;
    engine->layout = lm_layout_of(&setup->problem->params);
    const lm_factor_type *type = &lm_factor_types[layout->problem];
    engine->graph = lm_graph_new(lm_sizes_of(type));
    if (gb_host_new(setup->device, layout->states * sizeof(double), (void **)&engine->states) ||
        gb_host_new(setup->device, layout->vertices, (void **)&engine->is_wanted))
        return gb_failure();
    lm_options options = {.type = type,
                          .capacity = lm_window_capacity(engine),
                          .state_bits = layout->state_bits,
                          .jacobian_bits = layout->jacobian_bits,
                          .recomputes = recomputes,
                          .eliminates = layout->eliminates,
                          .iterations = layout->iterations,
                          .pcg_iterations = layout->pcg_iterations,
                          .pcg_tolerance = layout->pcg_tolerance,
                          .damping = layout->damping,
                          .huber_delta = layout->huber_delta,
                          .has_gpu_shape = gb_is(setup->settings, "shape", "gpu"),
                          .batch = (int)gb_int(setup->settings, "pcg_batch")};
    choose_forming(engine, &options);
    /* Its lists grow by doubling. */
    double graph_bytes = 2.0 * (double)(options.capacity.factors * engine->graph.factors.item_size +
                                        layout->vertices * engine->graph.vertices[0].item_size);
    if (gb_require_host_memory("the graph", graph_bytes) ||
        lm_solver_open(&engine->solver, setup->device, &options))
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

static gb_status begin_solve(lm_engine *engine, int64_t solve) {
    engine->solve = solve;
    engine->has_slid = false;
    return lm_fit_graph_to_window(engine) ? gb_failure()
                                          : lm_solver_load(&engine->solver, &engine->graph);
}

gb_status lm_restart(void *state) {
    lm_engine *engine = state;
    for (int64_t row = 0; row < engine->layout.vertices; row++)
        lm_starting_state(engine, row, lm_state_of(engine, row));
    engine->earlier_accepted_steps = 0;
    return lm_solver_poison(&engine->solver) ? gb_failure() : begin_solve(engine, 0);
}

/* Its index within its set of the graph, or -1 outside the window. */
static int64_t index_of_row(const lm_engine *engine, int64_t row) {
    const lm_vertex_row *rows = engine->problem->inputs[LM_VERTICES].array.data;
    return lm_index_of(&engine->graph.vertices[lm_set_of(&engine->layout, row)], rows[row].id);
}

static gb_status collect_states(lm_engine *engine) {
    if (lm_solver_save(&engine->solver, &engine->graph))
        return gb_failure();
    for (int64_t row = 0; row < engine->layout.vertices; row++) {
        int set = lm_set_of(&engine->layout, row);
        int64_t index = index_of_row(engine, row);
        if (index >= 0)
            memcpy(lm_state_of(engine, row),
                   ((lm_vertex *)lm_item(&engine->graph.vertices[set], index))->state,
                   engine->layout.size[set] * sizeof(double));
    }
    return GB_OK;
}

gb_status lm_iterate(void *state, int iteration) {
    (void)iteration;
    lm_engine *engine = state;
    const lm_status *status = &engine->solver.header->status;
    if (engine->has_slid) {
        engine->earlier_accepted_steps += status->accepted_steps;
        if (begin_solve(engine, engine->solve + 1))
            return gb_failure();
    }
    bool may_slide = engine->solve + 1 < engine->layout.solves;
    if (lm_solver_iterate(&engine->solver) || (may_slide && lm_solver_poll(&engine->solver)))
        return gb_failure();
    engine->has_slid = may_slide && status->is_over;
    if (!engine->has_slid)
        return GB_OK;
    if (collect_states(engine))
        return gb_failure();
    lm_carry_new_poses(engine);
    return GB_OK;
}

static gb_status read_columns(const lm_engine *engine, bool is_step, double *values) {
    const lm_layout *layout = &engine->layout;
    if (lm_solver_fetch(&engine->solver, is_step))
        return gb_failure();
    memset(values, 0, layout->columns * sizeof *values);
    for (int64_t row = 0; row < layout->vertices; row++) {
        int64_t index = index_of_row(engine, row);
        if (index >= 0)
            lm_solver_columns(&engine->solver, is_step, lm_set_of(layout, row), index,
                              values + lm_offset(layout, layout->dimension, row));
    }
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
}

gb_status lm_read_outputs(void *state, gb_array *outputs) {
    lm_engine *engine = state;
    const lm_layout *layout = &engine->layout;
    if (lm_solver_poll(&engine->solver) || (!engine->has_slid && collect_states(engine)) ||
        read_columns(engine, false, outputs[LM_GRADIENT].data) ||
        read_columns(engine, true, outputs[LM_STEP].data))
        return gb_failure();
    write_progress(engine, outputs[LM_PROGRESS].data);
    for (int set = 0; set < layout->sets; set++) {
        const double *from = lm_state_of(engine, set * layout->count[0]);
        void *to = outputs[LM_FIRST_STATES + set].data;
        for (int64_t i = 0; i < layout->count[set] * layout->size[set]; i++) {
            if (layout->state_bits == 64)
                ((double *)to)[i] = from[i];
            else
                ((float *)to)[i] = (float)from[i];
        }
    }
    return GB_OK;
}

void lm_describe(void *state, gb_metric *metrics) {
    metrics[0] = (gb_metric){"device_bytes", (double)((lm_engine *)state)->solver.device_bytes};
}

void lm_close(void *state) {
    lm_graph_free(&((lm_engine *)state)->graph);
}
