/* The solver's transfers and its host loop. */
#include "algorithms/lm/solver.h"
#include "base/numbers.h"

_Static_assert(sizeof(lm_factor_row) == LM_ROW_INTS * sizeof(int) &&
                   sizeof(lm_role) == LM_ROW_INTS * sizeof(int) &&
                   offsetof(lm_role, is_fixed) == LM_IS_FIXED_AT * sizeof(int),
               "the kernels unpack these rows");
_Static_assert((int)LM_ROTATIONS == LM_ROTATION_STEP && (int)LM_DAMPED == LM_DAMPED_STEPS,
               "the kernels number the phases as the outputs do");

lm_solver lm_solver_new(gb_device *device, const lm_options *options) {
    const gb_device_info *info = gb_device_about(device);
    lm_solver solver = {
        .device = device,
        .options = *options,
        .sizes = options->type->builds[info->isa != GB_ISA_PLAIN][options->state_bits == 64],
        .is_serial = info->runs_c || (info->is_cpu && !options->has_gpu_shape)};
    solver.cholesky = lm_cholesky_new(device, solver.sizes->dimension[0], solver.is_serial);
    return solver;
}

static lm_counts larger_of(lm_counts a, lm_counts b) {
    return (lm_counts){{gb_max(a.vertices[0], b.vertices[0]), gb_max(a.vertices[1], b.vertices[1])},
                       gb_max(a.factors, b.factors),
                       gb_max(a.pairs, b.pairs)};
}

gb_status lm_solver_reserve(lm_solver *solver, const lm_graph *graph) {
    solver->capacity = larger_of(solver->capacity, graph->counts);
    return solver->options.is_direct ? lm_cholesky_reserve(&solver->cholesky, graph) : GB_OK;
}

gb_status lm_solver_open(lm_solver *solver) {
    gb_device *device = solver->device;
    lm_options *options = &solver->options;
    solver->is_resident = options->forms && !solver->is_serial && !options->batch &&
                          solver->capacity.vertices[0] <= LM_LANES;
    if (!options->batch && !solver->is_resident)
        options->batch = options->eliminates && !options->forms ? 4 : 16;
    int64_t bytes[LM_BUFFERS + CHOLESKY_BUFFERS], largest = 0;
    lm_size_buffers(solver, bytes);
    memcpy(bytes + LM_BUFFERS, solver->cholesky.bytes, sizeof solver->cholesky.bytes);
    for (int i = 0; i < LM_BUFFERS + CHOLESKY_BUFFERS; i++) {
        solver->device_bytes += bytes[i];
        largest = gb_max(largest, bytes[i]);
    }
    if (gb_require_memory(device, (double)solver->device_bytes, (double)largest))
        return options->is_direct
                   ? gb_fail(gb_failure(), "%s; solver=pcg needs less", gb_error_message())
                   : gb_failure();
    for (int i = 0; i < LM_BUFFERS; i++)
        if (gb_buffer_new(device, bytes[i], &solver->buffers[i]))
            return gb_failure();
    if (gb_pinned_new(device, sizeof(lm_header), (void **)&solver->header) ||
        gb_host_new(device, gb_max(bytes[BLOCK_BUFFER], bytes[STATE_BUFFER]), &solver->transit) ||
        (options->is_direct && lm_cholesky_open(&solver->cholesky, solver->buffers[SUM_BUFFER])))
        return gb_failure();
    return lm_record_stages(solver);
}

gb_status lm_solver_poison(const lm_solver *solver) {
    for (int i = 0; i < LM_BUFFERS; i++)
        if (gb_poison(solver->device, solver->buffers[i]))
            return gb_failure();
    return solver->options.is_direct ? lm_cholesky_poison(&solver->cholesky) : GB_OK;
}

void lm_solver_close(lm_solver *solver) {
    lm_cholesky_close(&solver->cholesky);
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

static gb_status run_stage(const lm_solver *solver, int stage) {
    static const char *const names[] = {"setup",        "load", "linearize",
                                        "precondition", "pcg",  "trial"};
    bool forms = stage == PRECONDITION_STAGE && solver->options.is_direct;
    return gb_replay(solver->device, (gb_step){.stage = forms ? "form" : names[stage]},
                     solver->stages[stage]);
}

static void start_header(lm_solver *solver, lm_counts counts) {
    const lm_options *options = &solver->options;
    lm_task *task = &solver->task;
    *task = lm_task_of(solver, counts);
    task->eliminates = options->eliminates;
    task->is_direct = options->is_direct;
    task->most_iterations = options->iterations;
    task->most_steps = options->pcg_iterations;
    task->jacobian_bits = options->jacobian_bits;
    task->recomputes = options->recomputes;
    task->tolerance = options->pcg_tolerance;
    task->first_damping = options->damping;
    task->least_damping = options->least_damping;
    task->huber_delta = options->huber_delta;
    *solver->header = (lm_header){.status = {.damping = options->first_phase == LM_DAMPED
                                                            ? options->damping
                                                            : options->least_damping,
                                             .growth = 2,
                                             .phase = (int)options->first_phase,
                                             .has_moved = true},
                                  .task = *task};
}

gb_status lm_solver_load(lm_solver *solver, const lm_graph *graph) {
    lm_counts needed = larger_of(solver->capacity, graph->counts);
    if (graph->counts.vertices[0] == 0 || memcmp(&needed, &solver->capacity, sizeof needed) != 0)
        return gb_fail(GB_BAD_INPUT, "the graph is empty, or larger than its solver's capacity");
    start_header(solver, graph->counts);
    const lm_task *task = &solver->task;
    if (upload(solver, CONTROL_BUFFER, solver->header, sizeof(lm_header)))
        return gb_failure();
    /* A driver may hold commands back, and the device's clock must cover the host's analysis. */
    if ((solver->options.is_direct &&
         gb_host_wait(solver->device, gb_last_event(solver->device))) ||
        upload(solver, FACTOR_STAGING, graph->factors, task->factors * sizeof(lm_factor_row)) ||
        upload(solver, ROLE_STAGING, graph->roles, task->vertices * sizeof(lm_role)) ||
        upload(solver, STATE_STAGING, graph->states,
               lm_values_before(solver, task, STATE_ARRAY, task->vertices) * sizeof(double)) ||
        upload(solver, MEASUREMENT_BUFFER, graph->measurements,
               sizeof(double) * task->factors * lm_measurement_size(solver->sizes)) ||
        run_stage(solver, UNPACK_STAGE) || run_stage(solver, SETUP_STAGE))
        return gb_failure();
    return solver->options.is_direct ? lm_cholesky_load(&solver->cholesky, graph) : GB_OK;
}

gb_status lm_solver_poll(const lm_solver *solver) {
    return download(solver, "poll", CONTROL_BUFFER, solver->header, sizeof(lm_header));
}

static gb_status run_pcg(const lm_solver *solver) {
    do {
        if (run_stage(solver, PCG_STAGE) || (!solver->is_resident && lm_solver_poll(solver)))
            return gb_failure();
    } while (!solver->is_resident && !solver->header->pcg.is_done);
    return GB_OK;
}

gb_status lm_solver_iterate(lm_solver *solver) {
    if (run_stage(solver, LINEARIZE_STAGE) || run_stage(solver, PRECONDITION_STAGE) ||
        (solver->options.is_direct ? lm_cholesky_solve(&solver->cholesky) : run_pcg(solver)))
        return gb_failure();
    return run_stage(solver, TRIAL_STAGE);
}

/* The best states are the backup's while the iterate is uphill. It follows the states. */
static int64_t values_before(const lm_solver *solver, lm_result result, int64_t vertex) {
    const lm_task *task = &solver->task;
    if (result == LAST_GRADIENT || result == LAST_STEP)
        return lm_values_before(solver, task, result == LAST_STEP ? COLUMN_ARRAY : BLOCK_ARRAY,
                                vertex);
    bool is_backup = result == BEST_STATES && solver->header->status.uphill_steps;
    return is_backup * lm_values_before(solver, task, STATE_ARRAY, task->vertices) +
           lm_values_before(solver, task, STATE_ARRAY, vertex);
}

static bool has_doubles(const lm_solver *solver, lm_result result) {
    return result == LAST_GRADIENT || solver->options.state_bits == 64;
}

gb_status lm_solver_fetch(const lm_solver *solver, lm_result result) {
    int buffer = result == LAST_GRADIENT ? BLOCK_BUFFER
                 : result == LAST_STEP   ? STEP_BUFFER
                                         : STATE_BUFFER;
    return download(solver, "read", buffer, solver->transit,
                    values_before(solver, result, solver->task.vertices) *
                        (has_doubles(solver, result) ? sizeof(double) : sizeof(float)));
}

void lm_solver_values(const lm_solver *solver, lm_result result, int64_t vertex, double *values) {
    int set = vertex >= solver->task.first_vertices;
    int count = (result < LAST_GRADIENT ? solver->sizes->size : solver->sizes->dimension)[set];
    int64_t first = values_before(solver, result, vertex + 1) - count;
    for (int i = 0; i < count; i++)
        values[i] = has_doubles(solver, result) ? ((double *)solver->transit)[first + i]
                                                : ((float *)solver->transit)[first + i];
}
