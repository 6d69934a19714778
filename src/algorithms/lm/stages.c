/* The launches of each stage. They are shaped for the solver's capacity and recorded once: kernels
 * find the loaded graph's sizes on the device. */
#include "algorithms/lm/solver.h"
#include "base/numbers.h"

typedef struct {
    const lm_solver *solver;
    lm_task most;
    gb_program *program;
    GArray *launches; /* gb_planned_launch */
    bool sorts_pairs;
    gb_status status;
} recorder;

/* Never none, since a launch needs a group. */
static int64_t groups_for(int64_t count, int64_t size) {
    return gb_max(gb_ceil_div(count, size), 1);
}

/* A CPU starts its threads only for work that pays for waking them. Work is counted in incidences
 * that a product would get through in the same time. */
static gb_planned_launch *add_launch(recorder *self, const char *name, int64_t items, int64_t work,
                                     int span_argument) {
    enum { WORTH_A_GROUP = 4000, GROUPS_PER_THREAD = 8 };
    const lm_solver *solver = self->solver;
    int64_t blocks = groups_for(items, LM_LANES), groups = blocks;
    if (solver->is_serial) {
        int64_t most = GROUPS_PER_THREAD * gb_device_about(solver->device)->compute_units;
        int64_t least = (solver->options.is_direct ? 12 : 4) * WORTH_A_GROUP;
        groups = work < least ? 1 : gb_min(work / WORTH_A_GROUP, most);
    }
    int64_t each = groups_for(blocks, groups);
    gb_planned_launch *launch = gb_append(self->launches, NULL);
    launch->grid = (gb_grid){groups_for(blocks, each), solver->is_serial ? 1 : LM_LANES};
    launch->args[span_argument] = gb_arg_i64(each * LM_LANES);
    if (!self->status)
        self->status = gb_kernel_find(solver->device, self->program, name, &launch->kernel);
    return launch;
}

static gb_planned_launch *add_solving(recorder *self, const char *name, int64_t items, int64_t work,
                                      int purpose) {
    gb_planned_launch *launch = add_launch(self, name, items, work, SOLVER_BUFFERS);
    for (int i = 0; i < SOLVER_BUFFERS; i++)
        launch->args[i] = gb_arg_buffer(self->solver->buffers[i]);
    launch->args[SOLVER_BUFFERS + 1] = gb_arg_i64(purpose);
    return launch;
}

/* The arguments after INDEX_ARGUMENTS are two options, and whether the pairs are meant. */
static gb_planned_launch *add_indexing(recorder *self, const char *name, int64_t items,
                                       int64_t count, int64_t first_option, int64_t second_option) {
    const int buffers[] = {CONTROL_BUFFER, self->sorts_pairs ? PAIR_LIST_BUFFER : GRAPH_BUFFER,
                           self->sorts_pairs ? PAIR_INDEX_BUFFER : INDEX_BUFFER, IMAGE_BUFFER};
    gb_planned_launch *launch = add_launch(self, name, items, self->most.incidences / 2, 4);
    for (int i = 0; i < 4; i++)
        launch->args[i] = gb_arg_buffer(self->solver->buffers[buffers[i]]);
    launch->args[5] = gb_arg_i64(count);
    launch->args[6] = gb_arg_i64(first_option);
    launch->args[7] = gb_arg_i64(second_option);
    launch->args[8] = gb_arg_i64(self->sorts_pairs);
    return launch;
}

static void add_unpacking(recorder *self) {
    const int buffers[] = {CONTROL_BUFFER, FACTOR_STAGING,     ROLE_STAGING, STATE_STAGING,
                           GRAPH_BUFFER,   MEASUREMENT_BUFFER, STATE_BUFFER};
    const lm_task *most = &self->most;
    int64_t items =
        gb_max(most->factors, lm_values_before(self->solver, most, STATE_ARRAY, most->vertices));
    gb_planned_launch *launch = add_launch(self, "unpack", items, most->incidences, 7);
    for (int i = 0; i < 7; i++)
        launch->args[i] = gb_arg_buffer(self->solver->buffers[buffers[i]]);
}

static void add_scan(recorder *self, int64_t row_length) {
    bool has_group_per_row = !self->solver->is_serial && row_length > 4;
    add_indexing(self, "scan_rows", has_group_per_row ? LM_DIGITS * LM_LANES : LM_DIGITS,
                 row_length, has_group_per_row, 0);
}

static void add_index(recorder *self, bool of_pairs) {
    lm_task most = of_pairs ? lm_pair_task(&self->most) : self->most;
    int64_t sorters = lm_sorting_items(self->solver, most.incidences), passes = 1;
    while ((most.vertices - 1) >> (passes * LM_DIGIT_BITS))
        passes++;
    self->sorts_pairs = of_pairs;
    for (int64_t pass = 0; pass < passes; pass++) {
        add_indexing(self, "count_digits", sorters, sorters, pass, passes);
        add_scan(self, sorters);
        add_indexing(self, "move_incidences", sorters, sorters, pass, passes);
    }
    int64_t count = (int64_t)most.incidences + most.vertices + 1;
    for (int round = 0; round < 2; round++)
        add_indexing(self, "link_index", count, count, round,
                     of_pairs || self->solver->sizes->is_high_degree);
    self->sorts_pairs = false;
}

static void add_pair_index(recorder *self) {
    int64_t row_length = groups_for(self->most.vertices - self->most.first_vertices, LM_DIGITS);
    for (int round = 0; round < 3; round++) {
        int64_t count = round < 2 ? LM_DIGITS * row_length : self->most.pairs;
        gb_planned_launch *launch = add_indexing(self, "list_pairs", count, count, round, 0);
        launch->args[7] = gb_arg_buffer(self->solver->buffers[PAIR_LIST_BUFFER]);
        launch->args[8] = gb_arg_buffer(self->solver->buffers[PAIR_INDEX_BUFFER]);
        if (round == 0)
            add_scan(self, row_length);
        if (round == 1)
            add_index(self, true);
    }
}

static void add_forming(recorder *self) {
    int64_t side = self->solver->sizes->dimension[0], columns = side * self->most.first_vertices;
    int64_t runs = lm_pair_task(&self->most).runs, work = 8 * (int64_t)self->most.pairs;
    add_solving(self, "sum_pairs", self->solver->is_serial ? runs : runs * side, work, 0);
    add_solving(self, "form_matrix", columns * columns, work / 8, 0);
}

static void add_merging(recorder *self, int purpose) {
    const lm_task *most = &self->most;
    int width = self->solver->sizes->dimension[0];
    width += purpose == LM_FOR_PCG ? 0 : lm_triangle(width);
    bool multiplies = most->forms && purpose == LM_FOR_PCG;
    int64_t terms = multiplies ? (int64_t)most->first_vertices * width : most->runs;
    if (self->solver->sizes->is_high_degree || multiplies)
        add_solving(self, "merge_runs", (int64_t)most->first_vertices * width * LM_ACCUMULATORS,
                    (multiplies ? terms : width) * terms / 8, purpose);
}

/* Its groups wait for each other, and two fit any GPU's compute unit. */
static void add_resident(recorder *self) {
    int64_t rows = (int64_t)self->most.first_vertices * self->solver->sizes->dimension[0];
    int64_t most = 2 * (int64_t)gb_device_about(self->solver->device)->compute_units;
    int64_t groups = gb_min(groups_for(rows, LM_ABREAST), most);
    add_solving(self, "solve_formed", groups * LM_LANES, 0, 0)->args[SOLVER_BUFFERS] =
        gb_arg_i64(groups);
}

static void add_stage(recorder *self, int stage) {
    const lm_options *options = &self->solver->options;
    const lm_task *most = &self->most;
    bool eliminates = options->eliminates;
    int64_t seconds = most->vertices - most->first_vertices, runs = most->runs + seconds;
    int64_t solved = eliminates ? most->first_vertices : most->vertices;
    int64_t solved_runs = eliminates ? most->runs : runs;
    int64_t heavy = 8 * (int64_t)most->incidences;
    int64_t light = options->recomputes ? heavy : most->incidences;
    int64_t spread = most->forms ? solved * self->solver->sizes->dimension[0] : solved_runs;
    int64_t prepared =
        gb_max(most->first_vertices, self->solver->sizes->derived ? most->factors : 0);
    switch (stage) {
    case SETUP_STAGE:
        add_solving(self, "prepare", prepared, 4 * prepared, 0);
        add_solving(self, "sum_costs", most->factors, heavy, 0);
        add_solving(self, "judge", 1, 0, LM_FOR_START);
        break;
    case UNPACK_STAGE:
        add_unpacking(self);
        break;
    case LINEARIZE_STAGE:
        add_solving(self, "linearize", runs, heavy, 0);
        add_merging(self, LM_FOR_LINEARIZING);
        break;
    case PRECONDITION_STAGE:
        if (options->is_direct) {
            add_solving(self, "form_system", most->vertices + most->incidences, heavy / 2, 0);
            break;
        }
        if (eliminates) {
            add_solving(self, "condense", seconds, heavy, 0);
            add_solving(self, "reduce_runs", most->runs, heavy, 0);
            add_merging(self, LM_FOR_REDUCING);
        }
        if (most->forms)
            add_forming(self);
        add_solving(self, "begin", solved, 8 * solved, 0);
        if (!self->solver->is_resident)
            add_solving(self, "spread", spread, most->forms ? 0 : light, LM_FOR_PCG);
        break;
    case PCG_STAGE:
        if (self->solver->is_resident) {
            add_resident(self);
            break;
        }
        if (eliminates && !most->forms)
            add_solving(self, "eliminate", seconds, light, LM_FOR_PCG);
        if (self->solver->sizes->is_high_degree && !most->forms)
            add_solving(self, "gather_runs", most->runs, light, 0);
        add_merging(self, LM_FOR_PCG);
        add_solving(self, "multiply", solved, eliminates ? solved : light, 0);
        add_solving(self, "descend", solved, 2 * solved, 0);
        add_solving(self, "spread", spread, most->forms ? 0 : light, LM_FOR_PCG);
        break;
    default:
        if (eliminates) {
            add_solving(self, "spread", solved_runs, light, LM_FOR_STEP);
            add_solving(self, "eliminate", seconds, light, LM_FOR_STEP);
        }
        add_solving(self, "move", most->vertices, 8 * (int64_t)most->vertices, 0);
        add_solving(self, "sum_costs", most->factors, heavy, 0);
        add_solving(self, "judge", 1, 0, LM_FOR_STEP);
        add_solving(self, "restore", most->vertices, most->vertices, 0);
    }
}

typedef enum { INDEX_PROGRAM, SOLVER_PROGRAM, RESIDENT_PROGRAM } program_kind;

/* Each gets only the defines that it needs, so that more cases share it in the cache. */
static gb_status build(recorder *self, program_kind kind) {
    static const char *const files[] = {"lm/index.cl", "lm/solver.cl", "lm/resident.cl"};
    const lm_solver *solver = self->solver;
    const lm_options *options = &solver->options;
    const gb_define defines[] = {
        {"GROUP_SIZE", solver->is_serial ? 1 : LM_LANES},
        {kind == INDEX_PROGRAM ? NULL : options->type->define, 1},
        {"REAL_BITS", options->state_bits},
        kind == SOLVER_PROGRAM ? (gb_define){"JACOBIAN_BITS", options->jacobian_bits}
                               : (gb_define){"FIRST_VERTICES", self->most.first_vertices},
        {kind == SOLVER_PROGRAM ? "RECOMPUTES" : NULL, options->recomputes},
        {0},
    };
    gb_source source = {
        .file = files[kind], .defines = defines, .cpu_kernels = solver->sizes->kernels};
    return gb_program_build(solver->device, &source, &self->program);
}

static gb_status record_stage(recorder *self, int stage, int times, gb_sequence **stages) {
    for (int i = 0; i < times; i++)
        add_stage(self, stage);
    if (self->status ||
        gb_sequence_new(self->solver->device, (gb_planned_launch *)self->launches->data,
                        self->launches->len, &stages[stage]))
        return gb_failure();
    g_array_set_size(self->launches, 0);
    return GB_OK;
}

static gb_status record(recorder *self, gb_sequence **stages) {
    const lm_options *options = &self->solver->options;
    if (build(self, INDEX_PROGRAM))
        return gb_failure();
    add_index(self, false);
    if (options->forms)
        add_pair_index(self);
    if (self->status || build(self, SOLVER_PROGRAM))
        return gb_failure();
    for (int stage = 0; stage < LM_STAGES; stage++)
        if (stage != PCG_STAGE && record_stage(self, stage, 1, stages))
            return gb_failure();
    if (options->is_direct)
        return GB_OK;
    if (self->solver->is_resident)
        return build(self, RESIDENT_PROGRAM) ? gb_failure()
                                             : record_stage(self, PCG_STAGE, 1, stages);
    return record_stage(self, PCG_STAGE, options->batch, stages);
}

gb_status lm_record_stages(lm_solver *solver) {
    g_autoptr(GArray) launches = GB_ARRAY_OF(gb_planned_launch);
    recorder self = {solver, lm_task_of(solver, solver->capacity), .launches = launches};
    return record(&self, solver->stages);
}
