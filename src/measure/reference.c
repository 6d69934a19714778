#include "measure/reference.h"

#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/text.h"
#include "plan/plan.h"

static gb_status allocate(const char *name, gb_array shape, gb_array *array) {
    *array = shape;
    array->data = calloc(gb_array_bytes(array) + 1, 1);
    if (!array->data)
        return gb_fail(GB_UNSUPPORTED, "needs %s of host memory for %s",
                       gb_bytes_text((double)gb_array_bytes(array)).text, name);
    return GB_OK;
}

gb_status gb_outputs_new(const gb_outline *outline, gb_outputs *outputs) {
    *outputs = (gb_outputs){0};
    for (const gb_output *output = outline->outputs; output->name; output++)
        if (allocate(output->name, output->shape, &outputs->arrays[outputs->count++]))
            return gb_failure();
    return allocate("the reference", gb_vector(GB_U8, (int64_t)outline->scratch_bytes),
                    &outputs->arrays[GB_SCRATCH]);
}

void gb_outputs_free(gb_outputs *outputs) {
    for (int i = 0; i <= GB_SCRATCH; i++)
        free(outputs->arrays[i].data);
}

gb_outputs gb_early_outputs(const gb_outline *outline, const gb_outputs *outputs) {
    gb_outputs view = *outputs;
    for (int i = 0; i < view.count; i++)
        if (outline->outputs[i].is_final)
            view.arrays[i].data = NULL;
    return view;
}

gb_digest gb_outputs_digest(const gb_outputs *outputs) {
    gb_digest digest = {""};
    for (int i = 0; i < outputs->count; i++)
        if (outputs->arrays[i].data)
            digest = gb_digest_extend(digest, gb_digest_array(&outputs->arrays[i]).hex);
    return digest;
}

gb_status gb_run_reference(const gb_reference *reference, const gb_case *problem,
                           const gb_outline *outline, gb_outputs *outputs, gb_answers *answers) {
    gb_outputs early = gb_early_outputs(outline, outputs);
    reference->start(problem, outputs->arrays);
    bool is_last = false;
    for (int i = 0; !is_last; i++) {
        if (answers)
            gb_send_phase("computing the reference's iteration %d", i);
        if (GB_CALLBACK("step", reference->step(problem, outputs->arrays)))
            return gb_failure();
        is_last = i + 1 >= outline->iterations ||
                  (reference->is_finished && reference->is_finished(problem, early.arrays));
        if (answers)
            answers->digests[answers->iterations++] = gb_outputs_digest(is_last ? outputs : &early);
    }
    if (!answers || !reference->measure)
        return GB_OK;
    return GB_CALLBACK("measure", reference->measure(problem, outputs->arrays, answers->metrics));
}

gb_status gb_compute_answers(const gb_algorithm *algorithm, const gb_case *problem,
                             gb_answers **answers) {
    gb_outline outline;
    if (algorithm->outline(&problem->params, &outline))
        return gb_failure();
    *answers = gb_new(gb_answers_size(outline.iterations), 1);
    /* A reference that follows the variant has no use for a run of its own. Its one answer is a
     * digest that nothing matches. */
    if (algorithm->reference->follow) {
        (*answers)->iterations = 1;
        return GB_OK;
    }

    gb_outputs outputs;
    gb_status status = gb_outputs_new(&outline, &outputs);
    if (!status)
        status = gb_run_reference(algorithm->reference, problem, &outline, &outputs, *answers);
    gb_outputs_free(&outputs);
    return status;
}

/* The reference as a variant, so that it is checked and timed like any other. */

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
