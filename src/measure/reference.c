#include "measure/reference.h"

#include <stdlib.h>

#include "base/status.h"
#include "base/text.h"
#include "measure/send.h"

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
