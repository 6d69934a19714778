#include "algorithms/reduce/variants.h"

#include <string.h>

#include "algorithms/reduce/bounds.h"
#include "base/numbers.h"
#include "reduce/cpu/kernels.h"

enum { CPU_FINISH_SPAN = 1024 };

#define BUILDS_FOR(isa)                                                                            \
    {                                                                                              \
        [GB_F32] = {reduce_##isa##_32, reduce_##isa##_32_ROUNDED},                                 \
        [GB_F64] = {reduce_##isa##_64, reduce_##isa##_64_ROUNDED},                                 \
        [GB_I32] = {reduce_##isa##_32_INTEGER},                                                    \
    }

static const gb_cpu_kernel *const cpu_builds[][GB_I32 + 1][2] = {
    [GB_ISA_PLAIN] = BUILDS_FOR(plain),
#ifdef __x86_64__
    [GB_ISA_AVX2] = BUILDS_FOR(avx2),
    [GB_ISA_AVX512] = BUILDS_FOR(avx512),
#endif
};

static gb_status require_features(const gb_device_info *info, gb_type type) {
    const char *missing = !info->has_f64                              ? "doubles"
                          : !info->has_atomics64                      ? "64-bit atomics"
                          : type == GB_F32 && !info->keeps_subnormals ? "subnormal numbers"
                                                                      : NULL;
    return missing ? gb_fail(GB_UNSUPPORTED, "needs %s, which %s lacks", missing, info->id) : GB_OK;
}

/* The layouts count on a unit holding 1,024 items. NVIDIA's OpenCL would take more registers. */
static const char *limit_registers(const reduce_state *self) {
    const gb_device_info *info = gb_device_about(self->device);
    const reduce_teams *teams = &self->shape.teams;
    bool is_needed = info->compute_capability && strcmp(info->backend, "opencl") == 0;
    return is_needed && teams->item_sums * teams->item_batch <= BATCH ? "-cl-nv-maxrregcount=64"
                                                                      : NULL;
}

static gb_status build(reduce_state *self, bool rounds) {
    const reduce_task *task = &self->task;
    const reduce_shape *shape = &self->shape;
    gb_define defines[] = {
        {"REAL_BITS", 8 * (int64_t)gb_type_size(task->type)},
        {"INTEGER", task->type == GB_I32},
        {"ROUNDED", rounds},
        {"GROUP_SIZE", shape->group_size},
        /* Only teams.cl is specialised further: for the others the list ends here. */
        {shape->teams.down ? "DOWN" : NULL, shape->teams.down},
        {"VECTOR", shape->teams.vector},
        {"ITEM_SUMS", shape->teams.item_sums},
        {"ITEM_BATCH", shape->teams.item_batch},
        {"ONE_STEP", shape->teams.steps == 1},
        {"HAS_PARTS", shape->parts > 1},
        {"CAPABILITY", gb_device_about(self->device)->compute_capability},
        {"OP", task->op},
        {"NO_DIAG", task->no_diag},
        {0},
    };
    gb_isa isa = gb_device_about(self->device)->isa;
    gb_source source = {.file = shape->file,
                        .defines = defines,
                        .cpu_kernels = cpu_builds[isa][task->type][rounds],
                        .options = limit_registers(self)};
    gb_program *program = NULL;
    if (gb_program_build(self->device, &source, &program) ||
        gb_kernel_find(self->device, program, shape->kernel, &self->add))
        return gb_failure();
    /* A GPU finishes in the same launch. */
    bool finishes = shape->parts > 1 && !shape->for_gpu;
    return finishes ? gb_kernel_find(self->device, program, "finish", &self->finish) : GB_OK;
}

static size_t mail_bytes(const reduce_state *self, bool is_error_free) {
    const reduce_shape *shape = &self->shape;
    if (!shape->for_gpu || shape->parts == 1)
        return sizeof(int64_t);
    int64_t words = mail_words(shape->parts, (int)reduce_sums_in_tile(self->task.op, shape),
                               LETTER_WORDS_OF(8 * gb_type_size(self->task.type), is_error_free));
    return shape->row_tiles * shape->col_tiles / shape->parts * words * sizeof(int64_t);
}

static gb_status allocate_zeros(gb_device *device, size_t bytes, gb_buffer **buffer) {
    if (gb_buffer_new(device, bytes, buffer))
        return gb_failure();
    return gb_fill(device, (gb_step){.stage = "clear"}, *buffer, 0);
}

static gb_status allocate(reduce_state *self, bool rounds) {
    gb_device *device = self->device;
    const gb_array *columns = &self->problem->inputs[0].array;
    bool is_integer = columns->type == GB_I32, in_place = !self->shape.for_gpu;
    size_t element_bytes = gb_type_size(columns->type), matrix_bytes = gb_array_bytes(columns);
    size_t sum_bytes = self->task.sums * (is_integer ? sizeof(int64_t) : element_bytes);
    size_t limb_bytes = (self->shape.parts > 1 ? self->task.sums : 1) * sizeof(int64_t) *
                        LIMBS_OF(8 * element_bytes, is_integer);
    size_t mail = mail_bytes(self, !rounds && !is_integer);
    size_t total = (in_place ? 0 : matrix_bytes) + sum_bytes + limb_bytes + mail;
    if (gb_require_memory(device, (double)total, (double)matrix_bytes) ||
        (in_place ? gb_buffer_wrap(device, columns->data, matrix_bytes, &self->matrix)
                  : gb_buffer_from(device, columns, &self->matrix)) ||
        gb_buffer_new(device, sum_bytes, &self->sums) ||
        allocate_zeros(device, limb_bytes, &self->limbs))
        return gb_failure();
    return self->shape.teams.down ? allocate_zeros(device, mail, &self->mail) : GB_OK;
}

typedef reduce_shape shape_rule(const gb_setup *setup, const reduce_task *task);

static gb_status open_with(reduce_state *self, const gb_setup *setup, shape_rule *choose_shape,
                           bool is_exact) {
    self->device = setup->device;
    self->problem = setup->problem;
    if (reduce_task_of(&setup->problem->params, &self->task) ||
        require_features(gb_device_about(self->device), self->task.type))
        return gb_failure();
    self->shape = choose_shape(setup, &self->task);
    bool rounds = !is_exact && self->task.type != GB_I32;
    if ((rounds && reduce_require_range(self->problem, self->shape.depth)) || build(self, rounds))
        return gb_failure();
    return allocate(self, rounds);
}

gb_status reduce_open_exact(void *state, const gb_setup *setup) {
    return open_with(state, setup, reduce_tiled_shape, true);
}

gb_status reduce_open_tree(void *state, const gb_setup *setup) {
    return open_with(state, setup, reduce_tiled_shape, false);
}

gb_status reduce_open_naive(void *state, const gb_setup *setup) {
    return open_with(state, setup, reduce_naive_shape, false);
}

gb_status reduce_restart(void *state) {
    reduce_state *self = state;
    return gb_poison(self->device, self->sums);
}

static gb_status finish(reduce_state *self) {
    int64_t count = self->task.sums, span = CPU_FINISH_SPAN;
    const gb_arg args[] = {
        gb_arg_buffer(self->limbs),
        gb_arg_buffer(self->sums),
        gb_arg_i64(count),
        gb_arg_i64(span),
        {0},
    };
    return gb_launch(self->device, (gb_step){.stage = "finish"}, self->finish,
                     (gb_grid){gb_ceil_div(count, span), 1}, args);
}

gb_status reduce_iterate(void *state, int iteration) {
    (void)iteration;
    reduce_state *self = state;
    const reduce_shape *shape = &self->shape;
    const gb_arg args[] = {
        gb_arg_buffer(self->matrix),
        gb_arg_buffer(self->limbs),
        gb_arg_buffer(self->sums),
        gb_arg_i64(shape->origin),
        gb_arg_i64(shape->rows),
        gb_arg_i64(shape->cols),
        gb_arg_i64(shape->pitch),
        gb_arg_i64(shape->tile_rows),
        gb_arg_i64(shape->tile_cols),
        gb_arg_i64(shape->row_tiles),
        gb_arg_i64(shape->parts > 1 ? self->task.sums : 0),
        gb_arg_i64(self->task.op),
        gb_arg_i64(self->task.no_diag),
        /* For all but teams.cl the list ends here. */
        self->mail ? gb_arg_buffer(self->mail) : (gb_arg){0},
        gb_arg_i64(shape->parts),
        {0},
    };
    gb_grid grid = {shape->row_tiles * shape->col_tiles, shape->group_size};
    if (gb_launch(self->device, (gb_step){.stage = "add"}, self->add, grid, args))
        return gb_failure();
    return self->finish ? finish(self) : GB_OK;
}

gb_status reduce_read_sums(void *state, gb_array *outputs) {
    reduce_state *self = state;
    return outputs->data ? gb_read(self->device, self->sums, outputs->data, gb_array_bytes(outputs))
                         : GB_OK;
}

void reduce_bounds(void *state, const gb_array *expected, int output, double *allowed) {
    (void)expected, (void)output;
    const reduce_state *self = state;
    reduce_fill_bounds(self->problem, self->shape.depth, allowed);
}
