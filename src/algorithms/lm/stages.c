/* The launches of each stage. They are shaped for the solver's capacity and recorded once: kernels
 * find the loaded graph's sizes on the device. */
#include "algorithms/lm/solver.h"

typedef struct {
    const lm_solver *solver;
    lm_task most;
    gb_program *program;
    gb_list launches; /* gb_planned_launch */
    gb_status status;
} recorder;

static int64_t parts_of(int64_t count, int64_t size) {
    return count > size ? (count + size - 1) / size : 1;
}

/* A CPU starts its threads only for work that pays for waking them. Work is counted in incidences
 * that a product would get through in the same time. */
static gb_planned_launch *add_launch(recorder *self, const char *name, int64_t items, int64_t work,
                                     int span_argument) {
    enum { WORTH_A_GROUP = 4000, GROUPS_PER_THREAD = 8 };
    const lm_solver *solver = self->solver;
    int64_t blocks = parts_of(items, LM_LANES), groups = blocks;
    if (solver->is_serial) {
        int64_t most = GROUPS_PER_THREAD * gb_device_about(solver->device)->compute_units;
        groups = work < 4 * WORTH_A_GROUP ? 1 : work / WORTH_A_GROUP;
        groups = groups < most ? groups : most;
    }
    int64_t each = parts_of(blocks, groups);
    gb_planned_launch *launch = gb_list_add(&self->launches, NULL);
    launch->grid = (gb_grid){parts_of(blocks, each), solver->is_serial ? 1 : LM_LANES};
    launch->args[span_argument] = gb_arg_i64(each * LM_LANES);
    if (!self->status)
        self->status = gb_kernel_find(solver->device, self->program, name, &launch->kernel);
    return launch;
}

static void add_solving(recorder *self, const char *name, int64_t items, int64_t work,
                        int purpose) {
    gb_planned_launch *launch = add_launch(self, name, items, work, LM_BUFFERS);
    for (int i = 0; i < LM_BUFFERS; i++)
        launch->args[i] = gb_arg_buffer(self->solver->buffers[i]);
    launch->args[LM_BUFFERS + 1] = gb_arg_i64(purpose);
}

static void add_indexing(recorder *self, const char *name, int64_t items, int64_t count,
                         int64_t first_option, int64_t second_option) {
    static const int buffers[] = {CONTROL_BUFFER, GRAPH_BUFFER, INDEX_BUFFER, IMAGE_BUFFER};
    gb_planned_launch *launch = add_launch(self, name, items, self->most.incidences / 2, 4);
    for (int i = 0; i < 4; i++)
        launch->args[i] = gb_arg_buffer(self->solver->buffers[buffers[i]]);
    launch->args[5] = gb_arg_i64(count);
    launch->args[6] = gb_arg_i64(first_option);
    launch->args[7] = gb_arg_i64(second_option);
}

static int64_t tellers_of(const lm_solver *solver) {
    int64_t incidences = lm_task_of(solver, solver->options.capacity).incidences;
    return parts_of(incidences, solver->is_serial ? 256 : incidences > 1 << 21 ? 128 : 32);
}

int64_t lm_sort_table_entries(const lm_solver *solver) {
    int64_t entries = 0;
    for (int64_t count = LM_DIGITS * tellers_of(solver); count > 1;
         count = parts_of(count, LM_SCAN_FAN))
        entries += count;
    return entries;
}

static void add_scan(recorder *self, int64_t level, int64_t count) {
    int64_t fans = parts_of(count, LM_SCAN_FAN);
    if (fans > 1) {
        add_indexing(self, "scan_level", fans, count, level, false);
        add_scan(self, level + count, fans);
    }
    add_indexing(self, "scan_level", fans, count, level, true);
}

static void add_index(recorder *self) {
    int64_t tellers = tellers_of(self->solver), passes = 1;
    while ((self->most.vertices - 1) >> (passes * LM_DIGIT_BITS))
        passes++;
    for (int64_t pass = 0; pass < passes; pass++) {
        add_indexing(self, "count_digits", tellers, tellers, pass, passes);
        add_scan(self, 0, LM_DIGITS * tellers);
        add_indexing(self, "move_incidences", tellers, tellers, pass, passes);
    }
    int64_t count = (int64_t)self->most.incidences + self->most.vertices + 1;
    for (int round = 0; round < 2; round++)
        add_indexing(self, "link_index", count, count, round, self->solver->sizes->has_hubs);
}

static void add_merging(recorder *self, int purpose) {
    const lm_task *most = &self->most;
    int width = self->solver->sizes->dimension[0];
    width += purpose == LM_FOR_PCG ? 0 : lm_triangle(width);
    if (self->solver->sizes->has_hubs)
        add_solving(self, "merge_runs", (int64_t)most->first_vertices * width * LM_STRANDS,
                    (int64_t)most->runs * width / 8, purpose);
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
    switch (stage) {
    case SETUP_STAGE:
        add_solving(self, "prepare", most->first_vertices, 4 * (int64_t)most->first_vertices, 0);
        add_solving(self, "sum_costs", most->factors, heavy, 0);
        add_solving(self, "judge", 1, 0, LM_FOR_START);
        break;
    case LINEARIZE_STAGE:
        add_solving(self, "linearize", runs, heavy, 0);
        add_merging(self, LM_FOR_LINEARIZING);
        break;
    case PRECONDITION_STAGE:
        if (eliminates) {
            add_solving(self, "condense", seconds, heavy, 0);
            add_solving(self, "reduce_runs", most->runs, heavy, 0);
            add_merging(self, LM_FOR_REDUCING);
        }
        add_solving(self, "begin", solved, 8 * solved, 0);
        add_solving(self, "spread", solved_runs, light, LM_FOR_PCG);
        break;
    case PCG_STAGE:
        if (eliminates)
            add_solving(self, "eliminate", seconds, light, LM_FOR_PCG);
        if (self->solver->sizes->has_hubs)
            add_solving(self, "gather_runs", most->runs, light, 0);
        add_merging(self, LM_FOR_PCG);
        add_solving(self, "multiply", solved, eliminates ? solved : light, 0);
        add_solving(self, "descend", solved, 2 * solved, 0);
        add_solving(self, "spread", solved_runs, light, LM_FOR_PCG);
        break;
    default:
        if (eliminates) {
            add_solving(self, "spread", solved_runs, light, LM_FOR_STEP);
            add_solving(self, "eliminate", seconds, light, LM_FOR_STEP);
        }
        add_solving(self, "move", most->vertices, 4 * (int64_t)most->vertices, 0);
        add_solving(self, "prepare", most->first_vertices, 4 * (int64_t)most->first_vertices, 0);
        add_solving(self, "sum_costs", most->factors, heavy, 0);
        add_solving(self, "judge", 1, 0, LM_FOR_STEP);
        add_solving(self, "restore", most->vertices, most->vertices, 0);
        add_solving(self, "prepare", most->first_vertices, 4 * (int64_t)most->first_vertices, 0);
    }
}

static gb_status build(recorder *self, bool is_solver) {
    const lm_solver *solver = self->solver;
    const lm_options *options = &solver->options;
    const gb_define defines[] = {
        {"GROUP_SIZE", solver->is_serial ? 1 : LM_LANES},
        {is_solver ? options->type->define : NULL, 1},
        {"REAL_BITS", options->state_bits},
        {"JACOBIAN_BITS", options->jacobian_bits},
        {"RECOMPUTES", options->recomputes},
        {0},
    };
    gb_source source = {.file = is_solver ? "lm/solver.cl" : "lm/index.cl",
                        .defines = defines,
                        .cpu_kernels = solver->sizes->kernels};
    return gb_program_build(solver->device, &source, &self->program);
}

static gb_status record(recorder *self, gb_sequence **stages) {
    const lm_options *options = &self->solver->options;
    if (build(self, false))
        return gb_failure();
    add_index(self);
    if (self->status || build(self, true))
        return gb_failure();
    int batch = options->batch ? options->batch : options->eliminates ? 4 : 16;
    for (int stage = 0; stage < LM_STAGES; stage++) {
        for (int i = 0; i < (stage == PCG_STAGE ? batch : 1); i++)
            add_stage(self, stage);
        if (self->status || gb_sequence_new(self->solver->device, self->launches.items,
                                            self->launches.count, &stages[stage]))
            return gb_failure();
        self->launches.count = 0;
    }
    return GB_OK;
}

gb_status lm_record_stages(lm_solver *solver) {
    recorder self = {.solver = solver,
                     .most = lm_task_of(solver, solver->options.capacity),
                     .launches = {.item_size = sizeof(gb_planned_launch)}};
    gb_status status = record(&self, solver->stages);
    gb_list_free(&self.launches);
    return status;
}
