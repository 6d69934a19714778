#include "cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/values.h"

test_case *open_case(const char *params, const char *text) {
    test_case *self = gb_new(1, sizeof *self);
    gb_case *problem = &self->problem;
    problem->params = values_from(lm_algorithm.params, params);
    char note[GB_NOTE_SIZE];
    assert_ok(text ? lm_read(problem, scratch_text("graph.txt", text), note)
                   : lm_generate(problem, note));
    assert_ok(lm_derive(problem));
    assert_ok(lm_algorithm.outline(&problem->params, &self->outline));
    assert_ok(gb_outputs_new(&self->outline, &self->outputs));
    self->layout = lm_layout_of(&problem->params);
    lm_reference.start(problem, self->outputs.arrays);
    return self;
}

void free_case(test_case *self) {
    gb_outputs_free(&self->outputs);
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        gb_input_free(&self->problem.inputs[i]);
        gb_input_free(&self->problem.derived[i]);
    }
    free(self);
}

int solve_case(test_case *self) {
    int iterations = 0;
    do {
        assert_true(iterations++ < self->outline.iterations);
        assert_ok(lm_reference.step(&self->problem, self->outputs.arrays));
    } while (!lm_reference.is_finished(&self->problem, self->outputs.arrays));
    return iterations;
}

double metric_of(const test_case *self, const char *name) {
    gb_metric metrics[GB_MAX_METRICS] = {0};
    assert_ok(lm_reference.measure(&self->problem, self->outputs.arrays, metrics));
    for (const gb_metric *metric = metrics; *metric->name; metric++)
        if (strcmp(metric->name, name) == 0)
            return metric->value;
    return NAN;
}

void check_near(double got, double expected, double allowed, const char *file, int line) {
    if (fabs(got - expected) <= allowed)
        return;
    print_error("%.17g is not within %g of %.17g\n", got, allowed, expected);
    _fail(file, line);
}
