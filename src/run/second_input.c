#include "run/second_input.h"

#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/params.h"

bool gb_wants_exact_input(const gb_planned_case *planned) {
    const gb_planned_variant *variants = planned->variants.items;
    for (size_t i = 0; i < planned->variants.count && planned->algorithm->generate_exact; i++)
        if (variants[i].variant->promise != GB_EXACT)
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
static bool make_second(const gb_ready_case *first, gb_ready_case *second) {
    const gb_algorithm *algorithm = first->planned->algorithm;
    gb_case *problem = &second->problem;
    int64_t seed = gb_int(&problem->params, "seed");
    bool is_least = seed <= gb_param_named(algorithm->params, "seed")->min;
    gb_set_int(&problem->params, "seed", is_least ? seed + 1 : seed - 1);
    if (gb_wants_exact_input(first->planned) ? algorithm->generate_exact(problem)
                                             : algorithm->generate(problem, second->note))
        return false;
    problem->params = first->problem.params;
    return lay_out_all_like(first->problem.inputs, problem->inputs) &&
           has_other_values(first->problem.inputs, problem->inputs) &&
           !(algorithm->derive && algorithm->derive(problem)) &&
           lay_out_all_like(first->problem.derived, problem->derived);
}

void gb_case_open_second(gb_ready_case *ready) {
    if (ready->obstacle.result != GB_RESULT_OK || !ready->problem.inputs[0].mapping ||
        gb_case_bytes(ready) > gb_host_memory() / 4)
        return;
    gb_ready_case *second = gb_new(1, sizeof *second);
    *second = (gb_ready_case){.planned = ready->planned,
                              .problem.params = ready->problem.params,
                              .outline = ready->outline};
    if (make_second(ready, second)) {
        ready->second = second;
        return;
    }
    gb_case_close(second);
    free(second);
}
