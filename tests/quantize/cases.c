#include "cases.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "measure/reference.h"
#include "support/values.h"

solved_case *solve_case(const char *params, const float *values, size_t count) {
    solved_case *solved = gb_new(1, sizeof *solved);
    gb_case *problem = &solved->problem;
    solved->name = values ? text_of("%s n=%zu", params, count) : params;
    problem->params = values_from(quantize_algorithm.params, solved->name);
    char note[GB_NOTE_SIZE];
    assert_ok(values ? gb_input_new(gb_vector(GB_F32, (int64_t)count), &problem->inputs[0])
                     : quantize_generate(problem, note));
    if (values)
        memcpy(problem->inputs[0].array.data, values, count * sizeof *values);
    assert_ok(quantize_algorithm.outline(&problem->params, &solved->outline));
    assert_ok(gb_outputs_new(&solved->outline, &solved->answer));
    quantize_reference.start(problem, solved->answer.arrays);
    do {
        assert_true(solved->iterations++ < solved->outline.iterations);
        assert_ok(quantize_reference.step(problem, solved->answer.arrays));
    } while (!quantize_reference.is_finished(problem, solved->answer.arrays));
    return solved;
}

void free_case(solved_case *solved) {
    gb_outputs_free(&solved->answer);
    gb_input_free(&solved->problem.inputs[0]);
    free(solved);
}

double answer_at(const solved_case *solved, int output, int64_t index) {
    return gb_array_at(&solved->answer.arrays[output], index, 0);
}

double metric_of(const solved_case *solved, const char *name) {
    gb_metric metrics[GB_MAX_METRICS] = {0};
    assert_ok(quantize_reference.measure(&solved->problem, solved->answer.arrays, metrics));
    for (const gb_metric *metric = metrics; *metric->name; metric++)
        if (strcmp(metric->name, name) == 0)
            return metric->value;
    return NAN;
}

static void expect_answer(const solved_case *solved, const gb_outputs *got, const char *who) {
    for (int i = got->count - 1; i >= 0; i--) {
        gb_diff_record diff;
        gb_diff_arrays(&got->arrays[i], &solved->answer.arrays[i], NULL, &diff);
        int64_t at = diff.first_mismatch;
        if (diff.mismatches)
            fail_msg("%s, %s: %s[%" PRId64 "] is %a, not %a", who, solved->name,
                     solved->outline.outputs[i].name, at, gb_array_at(&got->arrays[i], at, 0),
                     answer_at(solved, i, at));
    }
}

void check_variant(const solved_case *solved, gb_device *device, const char *name,
                   const char *settings) {
    const gb_variant *variant = quantize_algorithm.variants;
    while (strcmp(variant->name, name) != 0)
        variant++;
    gb_values chosen = values_from(variant->settings, settings);
    gb_setup setup = {device, &solved->problem, &chosen};
    void *state = gb_new(1, variant->state_size);
    gb_outputs got;
    assert_ok(gb_outputs_new(&solved->outline, &got));
    assert_ok(variant->open(state, &setup));
    assert_ok(variant->restart(state));
    for (int i = 0; i < solved->iterations; i++)
        assert_ok(variant->iterate(state, i));
    assert_ok(variant->read(state, got.arrays));
    expect_answer(solved, &got, text_of("%s [%s]", name, settings));
    gb_outputs_free(&got);
    assert_ok(gb_device_collect(device, NULL));
    free(state);
}
