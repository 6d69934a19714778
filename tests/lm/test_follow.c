/* The check of an iteration must pass a right one, and fail each of the faults that solvers have.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "measure/reference.h"

/* What following `got` from the start of the case objects to: words, then outputs. */
static const char *faults(const char *params, const test_case *got, gb_promise promise) {
    test_case *expected = open_case(params, NULL);
    gb_review review = {.promise = promise, .got = got->outputs.arrays};
    for (int i = 0; i < got->outputs.count; i++)
        review.allowed[i] = gb_new(gb_array_bytes(&review.got[i]), 2);
    assert_ok(lm_reference.follow(&expected->problem, expected->outputs.arrays, &review));
    const char *found = text_of("%s", review.objection);
    for (int i = 0; i < got->outputs.count; i++) {
        gb_diff_record diff;
        gb_diff_arrays(&review.got[i], &expected->outputs.arrays[i], review.allowed[i], &diff);
        if (diff.mismatches)
            found =
                text_of("%s %s[%d]", found, got->outline.outputs[i].name, (int)diff.first_mismatch);
        free(review.allowed[i]);
    }
    free_case(expected);
    return found;
}

static test_case *stepped(test_case *self) {
    assert_ok(lm_reference.step(&self->problem, self->outputs.arrays));
    return self;
}

static double *values_of(const test_case *self, int output) {
    return self->outputs.arrays[output].data;
}

static const char *const scene = "cameras=6 points=300 fixed=1";

static void a_small_error_in_any_output_is_found(void **state) {
    (void)state;
    static const struct {
        int output, index;
        double error;
        const char *complaint;
    } planted[] = {
        {LM_PROGRESS, LM_COST_BEFORE, 1e-9, "progress[1]"},
        {LM_PROGRESS, LM_TRIAL_COST, 1e-9, "progress["},
        {LM_PROGRESS, LM_PREDICTED_GAIN, 1e-8, "progress[3]"},
        {LM_PROGRESS, LM_DAMPING, 1e-12, "progress[4]"},
        {LM_PROGRESS, LM_IS_ACCEPTED, -1, "progress[6]"},
        {LM_PROGRESS, LM_PCG_RESIDUAL, -1e-3, "progress[9]"},
        {LM_GRADIENT, 2, 1e-8, "gradient[2]"},
        {LM_GRADIENT, 99, NAN, "gradient[99]"},
        {LM_STEP, 99, 1e-4, "eliminated equations"},
        {LM_STEP, 0, NAN, "step[0]"},
        {LM_SECOND_STATES, 7, 1e-14, "points[7]"},
        {LM_FIRST_STATES, 10, 3e-16, "cameras[10]"}, /* the fixed one */
    };
    test_case *got = stepped(open_case(scene, NULL));
    assert_string_equal(faults(scene, got, GB_REPRODUCIBLE), "");
    for (size_t i = 0; i < LENGTH(planted); i++) {
        double *value = values_of(got, planted[i].output) + planted[i].index, right = *value;
        *value *= 1 + planted[i].error;
        assert_contains(faults(scene, got, GB_REPRODUCIBLE), planted[i].complaint);
        *value = right;
    }
    free_case(got);
}

static void a_solver_that_does_other_work_is_found(void **state) {
    (void)state;
    static const char *const precisions[] = {"f64", "f32", "f32+bf16"};
    static const char *const shortcuts[][2] = {{"pcg_tolerance=0.1", "above its tolerance"},
                                               {"pcg_iterations=2", "above its tolerance"},
                                               {"damping=1e-3", "progress["},
                                               {"loss=huber huber_delta=30", "gradient["}};
    for (size_t p = 0; p < LENGTH(precisions); p++) {
        const char *params = text_of("%s precision=%s", scene, precisions[p]);
        for (size_t i = 0; i < LENGTH(shortcuts); i++) {
            test_case *got = stepped(open_case(text_of("%s %s", params, shortcuts[i][0]), NULL));
            assert_contains(faults(params, got, GB_REPRODUCIBLE), shortcuts[i][1]);
            free_case(got);
        }
        test_case *forgetful = open_case(params, NULL);
        ((lm_factor_row *)forgetful->problem.inputs[LM_FACTORS].array.data)[77].is_active = false;
        const char *found = faults(params, stepped(forgetful), GB_REPRODUCIBLE);
        assert_contains(found, "gradient[");
        assert_contains(found, "eliminated equations");
        free_case(forgetful);
    }
}

static void each_phase_of_a_direct_solve_is_checked(void **state) {
    (void)state;
    static const char *const graphs[] = {"problem=se2 poses=30", "problem=se3 poses=30",
                                         "problem=se2 poses=30 start=undamped"};
    for (size_t g = 0; g < LENGTH(graphs); g++) {
        test_case *got = stepped(open_case(graphs[g], NULL));
        assert_string_equal(faults(graphs[g], got, GB_REPRODUCIBLE), "");
        const struct {
            int output, index;
            const char *complaint;
        } planted[] = {{LM_STEP, 12, "in the equations"},
                       {LM_ITERATE, 2 * got->layout.size[0] - 1, "iterate["},
                       {LM_FIRST_STATES, 8, "poses[8]"},
                       {LM_PROGRESS, LM_PHASE, "progress[13]"}};
        for (size_t i = 0; i < LENGTH(planted); i++) {
            double *value = values_of(got, planted[i].output) + planted[i].index, right = *value;
            *value += 1e-8;
            assert_contains(faults(graphs[g], got, GB_REPRODUCIBLE), planted[i].complaint);
            *value = right;
        }
        free_case(got);
    }
}

static void a_peer_must_state_its_cost_and_lower_it(void **state) {
    (void)state;
    test_case *got = stepped(open_case(text_of("%s damping=1", scene), NULL));
    assert_string_equal(faults(scene, got, GB_TOLERANCE), "");
    values_of(got, LM_PROGRESS)[LM_COST_AFTER] *= 1 - 1e-9;
    assert_string_equal(faults(scene, got, GB_TOLERANCE), " progress[0]");
    values_of(got, LM_FIRST_STATES)[12] += 5;
    const char *found = faults(scene, got, GB_TOLERANCE);
    assert_contains(found, "the cost rose");
    assert_contains(found, "cameras[12]");
    free_case(got);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_error_in_any_output_is_found),
        cmocka_unit_test(a_solver_that_does_other_work_is_found),
        cmocka_unit_test(each_phase_of_a_direct_solve_is_checked),
        cmocka_unit_test(a_peer_must_state_its_cost_and_lower_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
