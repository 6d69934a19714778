/* The reference as a variant, so that it is checked and timed like any other. */
#include <string.h>

#include "measure/reference.h"
#include "plan/plan.h"

static const gb_algorithm *timed_algorithm;

typedef struct {
    gb_setup setup;
    gb_kernel *kernel;
    gb_outputs outputs;
    gb_status status; /* of the latest step, since a kernel returns none */
} timed_reference;

static void run_step(const gb_cpu_call *call) {
    timed_reference *self = (timed_reference *)call->constants;
    self->status = timed_algorithm->reference->step(self->setup.problem, self->outputs.arrays);
}

static gb_status open_reference(void *state, const gb_setup *setup) {
    static const gb_cpu_kernel kernels[] = {{"step", run_step}, {0}};
    timed_reference *self = state;
    self->setup = *setup;
    gb_outline outline;
    gb_program *program = NULL;
    gb_source source = {.cpu_kernels = kernels, .cpu_constants = self};
    if (timed_algorithm->outline(&setup->problem->params, &outline) ||
        gb_outputs_new(&outline, &self->outputs) ||
        gb_program_build(setup->device, &source, &program))
        return gb_failure();
    return gb_kernel_find(setup->device, program, "step", &self->kernel);
}

static gb_status restart_reference(void *state) {
    timed_reference *self = state;
    for (int i = 0; i < self->outputs.count; i++)
        memset(self->outputs.arrays[i].data, 0xff, gb_array_bytes(&self->outputs.arrays[i]));
    timed_algorithm->reference->start(self->setup.problem, self->outputs.arrays);
    return GB_OK;
}

static gb_status iterate_reference(void *state, int iteration) {
    (void)iteration;
    timed_reference *self = state;
    if (gb_launch(self->setup.device, (gb_step){.stage = "reference"}, self->kernel,
                  (gb_grid){1, 1}, (gb_arg[]){{0}}))
        return gb_failure();
    return self->status;
}

static gb_status read_reference(void *state, gb_array *outputs) {
    const timed_reference *self = state;
    for (int i = 0; i < self->outputs.count; i++)
        if (outputs[i].data)
            gb_array_pack(&self->outputs.arrays[i], outputs[i].data);
    return GB_OK;
}

static void close_reference(void *state) {
    gb_outputs_free(&((timed_reference *)state)->outputs);
}

const gb_variant *gb_reference_variant(const gb_algorithm *algorithm) {
    static gb_variant variant = {.name = GB_REFERENCE_VARIANT,
                                 .state_size = sizeof(timed_reference),
                                 .open = open_reference,
                                 .restart = restart_reference,
                                 .iterate = iterate_reference,
                                 .read = read_reference,
                                 .close = close_reference};
    variant.promise = gb_planned_reference(algorithm)->variant->promise;
    timed_algorithm = algorithm;
    return &variant;
}
