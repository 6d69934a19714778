/* The solver on graphs of plain arrays: on the cpu device, or on an NVIDIA GPU through the backend
 * named. */
#include <stdlib.h>
#include <string.h>

#include "algorithms/lm/solver.h"
#include "cases.h"
#include "support/devices.h"

static gb_device *device;

static const char *const problems[] = {
    "cameras=5 points=60 outliers=0.3 solver=implicit_schur",
    "problem=se3 poses=60 factors=240 outliers=0.5",
    "problem=se2 poses=40 outliers=0.5 precision=f32 solver=pcg"};

static lm_graph graph_of(const test_case *self) {
    return lm_graph_of(&self->problem, &self->layout);
}

static double *state_of(const test_case *self, int64_t row) {
    return (double *)self->problem.inputs[LM_STATES].array.data +
           lm_offset(&self->layout, self->layout.size, row);
}

/* It has room for the other graph too. */
static lm_solver solver_for(const test_case *self, const test_case *other) {
    const lm_layout *layout = &self->layout;
    lm_options options = {.type = &lm_factor_types[layout->problem],
                          .state_bits = layout->state_bits,
                          .jacobian_bits = layout->jacobian_bits,
                          .eliminates = layout->eliminates,
                          .is_direct = layout->is_direct,
                          .first_phase = layout->is_direct ? LM_UNDAMPED : LM_DAMPED,
                          .iterations = 100,
                          .pcg_iterations = 500,
                          .pcg_tolerance = 1e-4,
                          .damping = 1e-8,
                          .least_damping = layout->least_damping};
    lm_solver solver = lm_solver_new(device, &options);
    lm_graph graphs[] = {graph_of(self), graph_of(other)};
    for (int i = 0; i < 2; i++)
        assert_ok(lm_solver_reserve(&solver, &graphs[i]));
    assert_ok(lm_solver_open(&solver));
    assert_ok(lm_solver_poison(&solver));
    assert_ok(gb_finish(device));
    return solver;
}

static void load(lm_solver *solver, const test_case *self) {
    lm_graph graph = graph_of(self);
    assert_ok(lm_solver_load(solver, &graph));
}

/* Gives the digest of the best states. */
static gb_digest iterate(lm_solver *solver, int count) {
    for (int i = 0; i < count; i++)
        assert_ok(lm_solver_iterate(solver));
    assert_ok(lm_solver_poll(solver));
    assert_ok(lm_solver_fetch(solver, BEST_STATES));
    gb_digest digest = {""};
    for (int vertex = 0; vertex < solver->task.vertices; vertex++) {
        double state[LM_LONGEST_STATE] = {0};
        lm_solver_values(solver, BEST_STATES, vertex, state);
        digest = gb_digest_extend(digest, gb_digest_bytes(state, sizeof state).hex);
    }
    return digest;
}

static void a_step_that_is_no_better_leaves_the_best_state_bit_for_bit(void **state) {
    (void)state;
    for (size_t p = 0; p < LENGTH(problems); p++) {
        test_case *self = open_case(problems[p], NULL), *tidy = open_case(problems[p], NULL);
        /* From a shuffled start, steps overshoot. */
        for (int64_t row = 0; row < self->layout.count[0]; row++)
            memcpy(state_of(self, row), state_of(tidy, 7 * row % self->layout.count[0]),
                   self->layout.size[0] * sizeof(double));
        lm_solver solver = solver_for(self, self);
        load(&solver, self);
        const lm_status *status = &solver.header->status;
        gb_digest before = iterate(&solver, 0);
        int rejections = 0;
        while (!status->is_over && (rejections < 2 || !status->is_accepted)) {
            gb_digest after = iterate(&solver, 1);
            assert_int_equal(gb_digest_equal(before, after), !status->is_accepted);
            rejections += status->trial_cost > status->cost_before;
            before = after;
        }
        if (rejections == 0 || status->accepted_steps == 0)
            fail_msg("%s: %d steps rejected, %d accepted", problems[p], rejections,
                     status->accepted_steps);
        lm_solver_close(&solver);
        free_case(tidy);
        free_case(self);
    }
}

static bool has_moved(const lm_solver *solver, const test_case *self, int64_t row) {
    double state[LM_LONGEST_STATE];
    lm_solver_values(solver, BEST_STATES, row, state);
    bool differs = false;
    for (int i = 0; i < self->layout.size[lm_set_of(&self->layout, row)]; i++) {
        double start = state_of(self, row)[i];
        assert_true(isfinite(state[i]));
        differs |= state[i] != (self->layout.state_bits == 64 ? start : (float)start);
    }
    return differs;
}

static void fixed_and_untouched_vertices_never_move(void **state) {
    (void)state;
    for (size_t p = 0; p < LENGTH(problems); p++) {
        test_case *self = open_case(text_of("%s fixed=20", problems[p]), NULL);
        /* The last vertex's factors go to the one before it. */
        lm_factor_row *factors = self->problem.inputs[LM_FACTORS].array.data;
        int64_t last = self->layout.vertices - 1;
        for (int64_t i = 0; i < self->layout.factors; i++)
            factors[i].ends[1] -= factors[i].ends[1] == last;
        lm_solver solver = solver_for(self, self);
        load(&solver, self);
        iterate(&solver, 30);
        for (int64_t row = 0; row <= last; row++)
            assert_int_equal(has_moved(&solver, self, row), row != 20 && row != last);
        lm_solver_close(&solver);
        free_case(self);
    }
}

static void a_solve_does_not_depend_on_the_graph_before_it(void **state) {
    (void)state;
    for (size_t p = 0; p < LENGTH(problems); p++) {
        test_case *self = open_case(problems[p], NULL);
        test_case *larger =
            open_case(text_of("%s cameras=7 points=150 poses=150 factors=600", problems[p]), NULL);
        lm_solver used = solver_for(self, larger), unused = solver_for(self, self);
        load(&used, larger);
        iterate(&used, 3);
        load(&used, self);
        load(&unused, self);
        assert_string_equal(iterate(&used, 12).hex, iterate(&unused, 12).hex);
        assert_true(used.header->status.accepted_steps > 0);
        lm_graph graph = graph_of(larger);
        assert_fails(lm_solver_load(&unused, &graph), GB_BAD_INPUT, "capacity");
        lm_solver_close(&used);
        lm_solver_close(&unused);
        free_case(larger);
        free_case(self);
    }
}

/* The second is a corridor: its factors past the chain are the rungs of a ladder. */
static void long_thin_graphs_have_little_fill_and_few_levels(void **state) {
    (void)state;
    enum { POSES = 20000 };
    for (int rungs = 0; rungs < POSES / 2; rungs += POSES / 2 - 1) {
        test_case *self =
            open_case(text_of("problem=se2 poses=%d factors=%d", POSES, POSES - 1 + rungs), NULL);
        lm_factor_row *factors = self->problem.inputs[LM_FACTORS].array.data;
        for (int i = 0; i < rungs; i++)
            factors[POSES - 1 + i] = (lm_factor_row){{i, POSES - 1 - i}, true};
        lm_graph graph = graph_of(self);
        lm_schedule schedule;
        assert_ok(lm_schedule_of(&graph, (lm_cholesky_shape){.block_side = 3}, &schedule));
        assert_in_range(schedule.groups[0]->len, 2, 20);
        assert_true(schedule.entries < 100 * POSES);
        lm_schedule_free(&schedule);
        free_case(self);
    }
}

int main(int argc, char **argv) {
    gb_device_info info;
    if (argc > 1 ? !find_nvidia(argv[1], &info) : !find_cpu(GB_ISA_PLAIN, &info))
        return skip_all("this machine has no NVIDIA GPU");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_that_is_no_better_leaves_the_best_state_bit_for_bit),
        cmocka_unit_test(fixed_and_untouched_vertices_never_move),
        cmocka_unit_test(a_solve_does_not_depend_on_the_graph_before_it),
        cmocka_unit_test(long_thin_graphs_have_little_fill_and_few_levels),
    };
    device = open_device(&info);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gb_device_close(device);
    return failures;
}
