/* The solver's transfers and its host loop. */
#include "algorithms/lm/solver.h"
#include "base/numbers.h"

gb_status lm_solver_open(lm_solver *solver, gb_device *device, const lm_options *options) {
    const gb_device_info *info = gb_device_about(device);
    *solver = (lm_solver){
        .device = device,
        .options = *options,
        .sizes = options->type->builds[info->isa != GB_ISA_PLAIN][options->state_bits == 64],
        .is_serial = info->runs_c || (info->is_cpu && !options->has_gpu_shape)};
    solver->is_resident = options->forms && !solver->is_serial && !options->batch &&
                          options->capacity.vertices[0] <= LM_LANES;
    if (!options->batch && !solver->is_resident)
        solver->options.batch = options->eliminates && !options->forms ? 4 : 16;
    int64_t bytes[LM_BUFFERS], largest = 0;
    lm_size_buffers(solver, bytes);
    for (int i = 0; i < LM_BUFFERS; i++) {
        solver->device_bytes += bytes[i];
        largest = gb_most(largest, bytes[i]);
    }
    if (gb_require_memory(device, (double)solver->device_bytes, (double)largest))
        return gb_failure();
    for (int i = 0; i < LM_BUFFERS; i++)
        if (gb_buffer_new(device, bytes[i], &solver->buffers[i]))
            return gb_failure();
    if (gb_pinned_new(device, sizeof(lm_header), (void **)&solver->header) ||
        gb_host_new(device, bytes[GRAPH_BUFFER], &solver->packed_graph) ||
        gb_host_new(device, bytes[MEASUREMENT_BUFFER], &solver->packed_measurements) ||
        gb_host_new(device, bytes[BLOCK_BUFFER], &solver->transit))
        return gb_failure();
    return lm_record_stages(solver);
}

gb_status lm_solver_poison(const lm_solver *solver) {
    for (int i = 0; i < LM_BUFFERS; i++)
        if (gb_poison(solver->device, solver->buffers[i]))
            return gb_failure();
    return GB_OK;
}

static size_t state_bytes(const lm_solver *solver) {
    return lm_values_before(solver, &solver->task, STATE_ARRAY, solver->task.vertices) *
           solver->options.state_bits / 8;
}

static double real_in_transit(const lm_solver *solver, size_t index) {
    return solver->options.state_bits == 64 ? ((double *)solver->transit)[index]
                                            : ((float *)solver->transit)[index];
}

static void pack_vertices(const lm_solver *solver, const lm_graph *graph) {
    int *is_fixed = (int *)solver->packed_graph + solver->task.incidences;
    size_t next = 0;
    for (int set = 0; set < 2; set++) {
        for (int64_t i = 0; i < (int64_t)graph->vertices[set].count; i++) {
            const lm_vertex *vertex = lm_item(&graph->vertices[set], i);
            *is_fixed++ = vertex->is_fixed;
            for (int j = 0; j < solver->sizes->size[set]; j++, next++) {
                if (solver->options.state_bits == 64)
                    ((double *)solver->transit)[next] = vertex->state[j];
                else
                    ((float *)solver->transit)[next] = (float)vertex->state[j];
            }
        }
    }
}

static void pack_factors(const lm_solver *solver, const lm_graph *graph) {
    const lm_cpu_build *sizes = solver->sizes;
    int *ends = solver->packed_graph, length = lm_measurement_size(sizes);
    double *measurement = solver->packed_measurements;
    for (int64_t i = 0; i < (int64_t)graph->factors.count; i++) {
        const lm_factor *factor = lm_item(&graph->factors, i);
        if (!factor->is_active)
            continue;
        for (int end = 0; end < sizes->ends; end++) {
            int set = end % sizes->sets;
            *ends++ = set * solver->task.first_vertices +
                      (int)lm_index_of(&graph->vertices[set], factor->ends[end]);
        }
        memcpy(measurement, factor->measurement, length * sizeof *measurement);
        measurement += length;
    }
}

static gb_status upload(const lm_solver *solver, int buffer, const void *host, size_t bytes) {
    gb_step step = {.stage = "load"};
    return bytes ? gb_upload(solver->device, step, solver->buffers[buffer], host, bytes) : GB_OK;
}

static gb_status download(const lm_solver *solver, const char *stage, int buffer, void *host,
                          size_t bytes) {
    gb_device *device = solver->device;
    if (gb_download(device, (gb_step){.stage = stage}, solver->buffers[buffer], host, bytes))
        return gb_failure();
    return gb_host_wait(device, gb_last_event(device));
}

gb_status lm_solver_load(lm_solver *solver, const lm_graph *graph) {
    const lm_options *options = &solver->options;
    lm_counts counts = lm_counts_of(graph, options->forms);
    if (counts.vertices[0] == 0 || counts.vertices[0] > options->capacity.vertices[0] ||
        counts.vertices[1] > options->capacity.vertices[1] ||
        counts.factors > options->capacity.factors || counts.pairs > options->capacity.pairs)
        return gb_fail(GB_BAD_INPUT, "the graph is empty, or larger than its solver's capacity");
    /* An earlier load may still be reading the host's memory. */
    if (gb_finish(solver->device))
        return gb_failure();
    lm_task *task = &solver->task;
    *task = lm_task_of(solver, counts);
    task->eliminates = options->eliminates;
    task->most_iterations = options->iterations;
    task->most_steps = options->pcg_iterations;
    task->jacobian_bits = options->jacobian_bits;
    task->recomputes = options->recomputes;
    task->tolerance = options->pcg_tolerance;
    task->huber_delta = options->huber_delta;
    *solver->header = (lm_header){
        .status = {.damping = options->damping, .growth = 2, .is_accepted = true}, .task = *task};
    solver->needs_setup = true;
    pack_vertices(solver, graph);
    pack_factors(solver, graph);
    if (upload(solver, CONTROL_BUFFER, solver->header, sizeof(lm_header)) ||
        upload(solver, GRAPH_BUFFER, solver->packed_graph,
               ((size_t)task->incidences + task->vertices) * sizeof(int)) ||
        upload(solver, MEASUREMENT_BUFFER, solver->packed_measurements,
               sizeof(double) * task->factors * lm_measurement_size(solver->sizes)))
        return gb_failure();
    return upload(solver, STATE_BUFFER, solver->transit, state_bytes(solver));
}

gb_status lm_solver_poll(const lm_solver *solver) {
    return download(solver, "poll", CONTROL_BUFFER, solver->header, sizeof(lm_header));
}

static gb_status run_stage(const lm_solver *solver, int stage) {
    static const char *const names[] = {"setup", "linearize", "precondition", "pcg", "trial"};
    return gb_replay(solver->device, (gb_step){.stage = names[stage]}, solver->stages[stage]);
}

gb_status lm_solver_iterate(lm_solver *solver) {
    if ((solver->needs_setup && run_stage(solver, SETUP_STAGE)) ||
        run_stage(solver, LINEARIZE_STAGE) || run_stage(solver, PRECONDITION_STAGE))
        return gb_failure();
    solver->needs_setup = false;
    do {
        if (run_stage(solver, PCG_STAGE) || (!solver->is_resident && lm_solver_poll(solver)))
            return gb_failure();
    } while (!solver->is_resident && !solver->header->pcg.is_done);
    return run_stage(solver, TRIAL_STAGE);
}

gb_status lm_solver_save(const lm_solver *solver, lm_graph *graph) {
    if (download(solver, "save", STATE_BUFFER, solver->transit, state_bytes(solver)))
        return gb_failure();
    size_t next = 0;
    for (int set = 0; set < 2; set++) {
        for (int64_t i = 0; i < (int64_t)graph->vertices[set].count; i++) {
            lm_vertex *vertex = lm_item(&graph->vertices[set], i);
            for (int j = 0; j < solver->sizes->size[set]; j++)
                vertex->state[j] = real_in_transit(solver, next++);
        }
    }
    return GB_OK;
}

static size_t columns_before(const lm_solver *solver, bool is_step, int64_t vertex) {
    return lm_values_before(solver, &solver->task, is_step ? COLUMN_ARRAY : BLOCK_ARRAY, vertex);
}

gb_status lm_solver_fetch(const lm_solver *solver, bool is_step) {
    size_t value_bytes = is_step ? (size_t)solver->options.state_bits / 8 : sizeof(double);
    return download(solver, "read", is_step ? STEP_BUFFER : BLOCK_BUFFER, solver->transit,
                    columns_before(solver, is_step, solver->task.vertices) * value_bytes);
}

void lm_solver_columns(const lm_solver *solver, bool is_step, int set, int64_t index,
                       double *values) {
    size_t first = columns_before(solver, is_step, set * solver->task.first_vertices + index);
    int dimension = solver->sizes->dimension[set];
    for (int j = 0; j < dimension; j++)
        values[j] = is_step ? real_in_transit(solver, first + j)
                            : ((double *)solver->transit)[first + lm_triangle(dimension) + j];
}
