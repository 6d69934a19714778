#include "measure/cases.h"

#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/params.h"
#include "base/status.h"
#include "base/text.h"
#include "measure/inputs.h"
#include "plan/plan.h"

/* What the file brought must agree with what the user set, and keep to the same limits. */
static gb_status check_values_from_file(gb_ready_case *ready) {
    const gb_planned_case *planned = ready->planned;
    gb_values scratch = planned->params;
    for (int i = 0; i < planned->params.count; i++) {
        const gb_value *asked = &planned->params.items[i], *found = &ready->problem.params.items[i];
        if (asked->given && strcmp(asked->text, found->text) != 0)
            return gb_fail(GB_BAD_INPUT, "%s is set to %s, but the file has %s", asked->name,
                           asked->text, found->text);
        if (gb_assign(&scratch, &planned->algorithm->params[i], found->text))
            return gb_failure();
    }
    return GB_CALLBACK("outline",
                       planned->algorithm->outline(&ready->problem.params, &ready->outline));
}

static gb_status load_input(gb_ready_case *ready) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    const char *path = ready->planned->input;
    if (!path) {
        gb_forget_readings();
        return GB_CALLBACK("outline", algorithm->outline(&ready->problem.params, &ready->outline))
                   ? gb_failure()
                   : GB_CALLBACK("generate", algorithm->generate(&ready->problem, ready->note));
    }
    if (!algorithm->read)
        return gb_fail(GB_BAD_INPUT, "%s takes no input file", algorithm->name);
    if (gb_read_once(ready->planned, &ready->problem, ready->note))
        return gb_failure();
    if (check_values_from_file(ready))
        return gb_fail(GB_BAD_INPUT, "%s: %s", path, gb_error_message());
    return GB_OK;
}

/* A worker holds the outputs that it got and those that it expected. */
static gb_status require_memory(const gb_ready_case *ready) {
    double bytes = (double)ready->outline.scratch_bytes;
    for (const gb_output *output = ready->outline.outputs; output->name; output++)
        bytes += 2 * (double)gb_array_bytes(&output->shape);
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (!ready->problem.inputs[i].is_users_file)
            bytes += (double)ready->problem.inputs[i].mapped_bytes;
    return gb_require_host_memory("checking this case", bytes);
}

gb_digest gb_digest_inputs(gb_digest digest, const gb_input *inputs) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (inputs[i].mapping)
            digest = gb_digest_extend(digest, gb_digest_array(&inputs[i].array).hex);
    return digest;
}

static gb_digest objective_key(const gb_ready_case *ready) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    gb_digest key = gb_digest_extend(ready->input_digest, algorithm->name);
    for (const gb_param *param = algorithm->params; param->name; param++)
        if (!param->is_method)
            key = gb_digest_extend(key, gb_text(&ready->problem.params, param->name));
    return algorithm->objective ? key : (gb_digest){""};
}

gb_status gb_case_make(const gb_planned_case *planned, gb_ready_case *ready) {
    *ready = (gb_ready_case){.planned = planned, .problem.params = planned->params};
    const gb_algorithm *algorithm = planned->algorithm;
    if (load_input(ready) || require_memory(ready))
        return gb_failure();
    return algorithm->derive && !planned->skips_derived
               ? GB_CALLBACK("derive", algorithm->derive(&ready->problem))
               : GB_OK;
}

/* After the making, which gave this status. */
static gb_status identify(gb_ready_case *ready, gb_status status) {
    const gb_planned_case *planned = ready->planned;
    ready->parameters = gb_parameters_json(ready->planned, &ready->problem.params);
    if (status == GB_UNSUPPORTED) {
        ready->obstacle.result = GB_RESULT_UNSUPPORTED;
        gb_copy_text(ready->obstacle.message, sizeof ready->obstacle.message, gb_error_message());
        return GB_OK;
    }
    if (status)
        return status;
    ready->input_digest = gb_digest_inputs((gb_digest){""}, ready->problem.inputs);
    ready->objective_key = objective_key(ready);
    if (*planned->input_digest.hex &&
        !gb_digest_equal(planned->input_digest, ready->input_digest)) {
        ready->obstacle.result = GB_RESULT_UNSUPPORTED;
        gb_append_text(ready->obstacle.message, sizeof ready->obstacle.message,
                       "the input's digest is %s, not %s", ready->input_digest.hex,
                       planned->input_digest.hex);
    }
    return GB_OK;
}

gb_status gb_case_open(const gb_planned_case *planned, gb_ready_case *ready) {
    return identify(ready, gb_case_make(planned, ready));
}

static gb_ready_case *new_second(const gb_ready_case *first) {
    gb_ready_case *second = gb_new(1, sizeof *second);
    *second = (gb_ready_case){.planned = first->planned,
                              .problem.params = first->problem.params,
                              .outline = first->outline};
    return second;
}

gb_status gb_case_adopt(const gb_planned_case *planned, const gb_job *made, gb_ready_case *ready) {
    *ready = (gb_ready_case){.planned = planned, .problem.params = made->problem.params};
    if (GB_CALLBACK("outline",
                    planned->algorithm->outline(&ready->problem.params, &ready->outline)) ||
        gb_share_inputs(&made->problem, &ready->problem))
        return gb_failure();
    if (made->second.inputs[0].mapping)
        ready->second = new_second(ready);
    return ready->second && gb_share_inputs(&made->second, &ready->second->problem)
               ? gb_failure()
               : identify(ready, GB_OK);
}

void gb_case_block(gb_ready_case *ready, const gb_verdict *obstacle) {
    gb_case_close(ready);
    ready->problem.params = ready->planned->params;
    ready->obstacle = *obstacle;
    ready->parameters = gb_parameters_json(ready->planned, &ready->problem.params);
}

size_t gb_case_bytes(const gb_ready_case *ready) {
    size_t bytes = 0;
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        bytes += ready->problem.inputs[i].mapped_bytes + ready->problem.derived[i].mapped_bytes;
    return bytes;
}

void gb_case_close(gb_ready_case *ready) {
    gb_case_free(ready->second);
    gb_free_inputs(&ready->problem);
    free(ready->parameters);
    free(ready->answers);
    *ready = (gb_ready_case){.planned = ready->planned};
}

void gb_case_free(gb_ready_case *ready) {
    if (ready)
        gb_case_close(ready);
    free(ready);
}

/* ---- The second input ---- */

bool gb_wants_exact_input(const gb_planned_case *planned) {
    GB_EACH_IN (const gb_planned_variant, each, planned->variants)
        if (planned->algorithm->generate_exact && each->variant->promise != GB_EXACT)
            return true;
    return false;
}

static size_t offset_of(const gb_input *input) {
    return (uintptr_t)input->array.data - (uintptr_t)input->mapping;
}

/* A file may have a header, or lie column by column. */
static bool lay_out_like(const gb_input *model, gb_input *input) {
    const gb_array *to = &model->array, from = input->array;
    if (!model->mapping != !input->mapping || to->type != from.type || to->rows != from.rows ||
        to->cols != from.cols)
        return false;
    if (model->mapped_bytes == input->mapped_bytes && offset_of(model) == offset_of(input) &&
        to->row_stride == from.row_stride && to->col_stride == from.col_stride)
        return true;
    gb_input laid;
    if (gb_input_new(gb_vector(GB_U8, (int64_t)model->mapped_bytes), &laid))
        return false;
    laid.array = *to;
    laid.array.data = (char *)laid.mapping + offset_of(model);
    size_t size = gb_type_size(to->type);
#pragma omp parallel for
    for (int64_t row = 0; row < to->rows; row++)
        for (int64_t col = 0; col < to->cols; col++)
            memcpy((char *)laid.array.data + (row * to->row_stride + col * to->col_stride) * size,
                   (char *)from.data + (row * from.row_stride + col * from.col_stride) * size,
                   size);
    gb_input_free(input);
    *input = laid;
    return true;
}

static bool lay_out_all_like(const gb_input *models, gb_input *inputs) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (!lay_out_like(&models[i], &inputs[i]))
            return false;
    return true;
}

static bool has_other_values(const gb_input *first, const gb_input *second) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (first[i].mapping &&
            memcmp(first[i].mapping, second[i].mapping, first[i].mapped_bytes) != 0)
            return true;
    return false;
}

/* Only the generator gets the other seed, since the variant keeps the parameters that it has. */
static bool make_second(const gb_ready_case *first, bool is_exact, gb_ready_case *second) {
    const gb_algorithm *algorithm = first->planned->algorithm;
    gb_case *problem = &second->problem;
    int64_t seed = gb_int(&problem->params, "seed");
    bool is_least = seed <= gb_param_named(algorithm->params, "seed")->min;
    gb_set_int(&problem->params, "seed", is_least ? seed + 1 : seed - 1);
    if (is_exact                   ? algorithm->generate_exact(problem)
        : algorithm->generate_rare ? algorithm->generate_rare(problem)
                                   : algorithm->generate(problem, second->note))
        return false;
    problem->params = first->problem.params;
    return lay_out_all_like(first->problem.inputs, problem->inputs) &&
           has_other_values(first->problem.inputs, problem->inputs) &&
           !(algorithm->derive && algorithm->derive(problem)) &&
           lay_out_all_like(first->problem.derived, problem->derived);
}

void gb_case_open_second(gb_ready_case *ready, bool is_exact) {
    if (ready->obstacle.result != GB_RESULT_OK || !ready->problem.inputs[0].mapping ||
        gb_case_bytes(ready) > gb_host_memory() / 4)
        return;
    g_autoptr(gb_ready_case) second = new_second(ready);
    if (make_second(ready, is_exact, second))
        ready->second = g_steal_pointer(&second);
}
