#include "algorithms/lm/cholesky.h"

#include "base/numbers.h"
#include "cholesky/cpu/kernels.h"

lm_cholesky lm_cholesky_new(gb_device *device, int block_side, bool is_serial) {
    return (lm_cholesky){
        .device = device,
        .shape = {block_side, is_serial ? gb_device_about(device)->compute_units : 0},
        .groups = {GB_ARRAY_OF(int64_t), GB_ARRAY_OF(int64_t)}};
}

static gb_status analyse(lm_cholesky *self, const lm_graph *graph, int64_t *bytes) {
    const lm_schedule *schedule = &self->schedule;
    lm_schedule_free(&self->schedule);
    if (lm_schedule_of(graph, self->shape, &self->schedule))
        return gb_failure();
    bytes[PLAN_BUFFER] = schedule->plan_bytes;
    bytes[PANEL_BUFFER] = schedule->panel_doubles * (int64_t)sizeof(double);
    bytes[UPDATE_BUFFER] = (schedule->update_doubles + 1) * (int64_t)sizeof(double);
    return GB_OK;
}

gb_status lm_cholesky_reserve(lm_cholesky *self, const lm_graph *graph) {
    int64_t bytes[CHOLESKY_BUFFERS] = {0};
    if (analyse(self, graph, bytes))
        return gb_failure();
    for (int i = 0; i < CHOLESKY_BUFFERS; i++)
        self->bytes[i] = gb_max(self->bytes[i], bytes[i]);
    for (int pass = 0; pass < 2; pass++) {
        GArray *most = self->groups[pass], *wanted = self->schedule.groups[pass];
        g_array_set_size(most, MAX(most->len, wanted->len));
        for (size_t i = 0; i < wanted->len; i++) {
            int64_t *groups = &g_array_index(most, int64_t, i);
            *groups = gb_max(*groups, g_array_index(wanted, int64_t, i));
        }
    }
    return GB_OK;
}

static const gb_cpu_kernel *cpu_kernels(gb_isa isa, int block_side) {
#ifdef __x86_64__
    if (isa == GB_ISA_AVX512)
        return block_side == 3 ? cholesky_avx512_3 : cholesky_avx512_6;
    if (isa == GB_ISA_AVX2)
        return block_side == 3 ? cholesky_avx2_3 : cholesky_avx2_6;
#endif
    (void)isa;
    return block_side == 3 ? cholesky_plain_3 : cholesky_plain_6;
}

static int group_size(const lm_cholesky *self) {
    return self->shape.threads ? 1 : CHOLESKY_GROUP;
}

static gb_status record(lm_cholesky *self, gb_program *program, const gb_buffer *system, int pass) {
    gb_kernel *kernel = NULL;
    if (gb_kernel_find(self->device, program, pass ? "substitute_fronts" : "factor_fronts",
                       &kernel))
        return gb_failure();
    g_autoptr(GArray) launches = GB_ARRAY_OF(gb_planned_launch);
    for (size_t i = 0; i < self->groups[pass]->len; i++) {
        int64_t groups = ((int64_t *)self->groups[pass]->data)[i];
        gb_append(launches, &(gb_planned_launch){kernel,
                                                 {groups, group_size(self)},
                                                 {gb_arg_buffer(self->buffers[PLAN_BUFFER]),
                                                  gb_arg_buffer(system),
                                                  gb_arg_buffer(self->buffers[PANEL_BUFFER]),
                                                  gb_arg_buffer(self->buffers[UPDATE_BUFFER]),
                                                  gb_arg_i64((int64_t)i), gb_arg_i64(groups)}});
    }
    return gb_sequence_new(self->device, (gb_planned_launch *)launches->data, launches->len,
                           &self->sequences[pass]);
}

gb_status lm_cholesky_open(lm_cholesky *self, const gb_buffer *system) {
    for (int i = 0; i < CHOLESKY_BUFFERS; i++)
        if (gb_buffer_new(self->device, self->bytes[i], &self->buffers[i]))
            return gb_failure();
    const gb_define defines[] = {
        {"GROUP_SIZE", group_size(self)}, {"SIDE", self->shape.block_side}, {0}};
    gb_source source = {
        .file = "cholesky/cholesky.cl",
        .defines = defines,
        .cpu_kernels = cpu_kernels(gb_device_about(self->device)->isa, self->shape.block_side)};
    gb_program *program = NULL;
    if (gb_program_build(self->device, &source, &program) || record(self, program, system, 0))
        return gb_failure();
    return record(self, program, system, 1);
}

gb_status lm_cholesky_poison(const lm_cholesky *self) {
    for (int i = 0; i < CHOLESKY_BUFFERS; i++)
        if (gb_poison(self->device, self->buffers[i]))
            return gb_failure();
    return GB_OK;
}

void lm_cholesky_close(lm_cholesky *self) {
    lm_schedule_free(&self->schedule);
    for (int pass = 0; pass < 2; pass++)
        g_clear_pointer(&self->groups[pass], g_array_unref);
}

gb_status lm_cholesky_load(lm_cholesky *self, const lm_graph *graph) {
    int64_t bytes[CHOLESKY_BUFFERS] = {0};
    if (analyse(self, graph, bytes))
        return gb_failure();
    bool fits = self->schedule.groups[0]->len <= self->groups[0]->len &&
                self->schedule.groups[1]->len <= self->groups[1]->len;
    for (int i = 0; i < CHOLESKY_BUFFERS; i++)
        fits &= bytes[i] <= self->bytes[i];
    if (!fits)
        return gb_fail(GB_BAD_INPUT, "the graph's factor is larger than its solver's capacity");
    return gb_upload(self->device, (gb_step){.stage = "load"}, self->buffers[PLAN_BUFFER],
                     self->schedule.plan, bytes[PLAN_BUFFER]);
}

gb_status lm_cholesky_solve(const lm_cholesky *self) {
    if (gb_replay(self->device, (gb_step){.stage = "factor"}, self->sequences[0]))
        return gb_failure();
    return gb_replay(self->device, (gb_step){.stage = "substitute"}, self->sequences[1]);
}
