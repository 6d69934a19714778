/* The solver and its graph: on the cpu device, or on an NVIDIA GPU through the backend named. */
#include <string.h>

#include "algorithms/lm/solver.h"
#include "cases.h"
#include "support/devices.h"

static gb_device *device;

static const char *const problems[] = {"cameras=5 points=60 outliers=0.3",
                                       "problem=se3 poses=60 factors=240 outliers=0.5",
                                       "problem=se2 poses=40 outliers=0.5 precision=f32"};

static const double *state_of(const test_case *self, int64_t row) {
    return (double *)self->problem.inputs[LM_STATES].array.data +
           lm_offset(&self->layout, self->layout.size, row);
}

/* Ids are three times the rows, so that others fit between them. */
static void add_vertex(lm_graph *graph, const test_case *self, int64_t row, int64_t id) {
    assert_ok(lm_add_vertex(graph, lm_set_of(&self->layout, row), id, state_of(self, row)));
}

static void add_factor(lm_graph *graph, const test_case *self, int64_t row, int64_t id,
                       int64_t second_offset) {
    const gb_input *inputs = self->problem.inputs;
    const int32_t *ends = ((lm_factor_row *)inputs[LM_FACTORS].array.data)[row].ends;
    assert_ok(lm_add_factor(graph, id, (int64_t[]){3L * ends[0], 3L * ends[1] + second_offset},
                            (double *)inputs[LM_MEASUREMENTS].array.data +
                                row * self->layout.measurement_size));
}

static lm_graph graph_of(const test_case *self, bool backwards) {
    const lm_layout *layout = &self->layout;
    lm_graph graph = lm_graph_new(lm_sizes_of(&lm_factor_types[layout->problem]));
    for (int64_t i = 0; i < layout->vertices; i++) {
        int64_t row = backwards ? layout->vertices - 1 - i : i;
        add_vertex(&graph, self, row, 3 * row);
    }
    for (int64_t i = 0; i < layout->factors; i++) {
        int64_t row = backwards ? layout->factors - 1 - i : i;
        add_factor(&graph, self, row, 3 * row, 0);
    }
    return graph;
}

static lm_solver solver_for(const test_case *self, const lm_graph *graph, int64_t spare) {
    const lm_layout *layout = &self->layout;
    lm_counts counts = lm_counts_of(graph, layout->eliminates);
    lm_options options = {.type = &lm_factor_types[layout->problem],
                          .capacity = {{counts.vertices[0] + spare / 100,
                                        counts.vertices[1] + spare * layout->eliminates},
                                       counts.factors + spare,
                                       counts.pairs + spare * layout->eliminates},
                          .state_bits = layout->state_bits,
                          .jacobian_bits = layout->jacobian_bits,
                          .eliminates = layout->eliminates,
                          .forms = layout->eliminates,
                          .iterations = 100,
                          .pcg_iterations = 500,
                          .pcg_tolerance = 1e-4,
                          .damping = 1e-8};
    lm_solver solver;
    assert_ok(lm_solver_open(&solver, device, &options));
    assert_ok(lm_solver_poison(&solver));
    return solver;
}

static gb_digest digest_of_states(const lm_graph *graph) {
    gb_digest digest = {""};
    for (int set = 0; set < 2; set++)
        for (int64_t i = 0; i < (int64_t)graph->vertices[set].count; i++)
            digest = gb_digest_extend(
                digest, gb_digest_bytes(((lm_vertex *)lm_item(&graph->vertices[set], i))->state,
                                        graph->type->size[set] * sizeof(double))
                            .hex);
    return digest;
}

static gb_digest iterate(lm_solver *solver, lm_graph *graph, int count) {
    for (int i = 0; i < count; i++)
        assert_ok(lm_solver_iterate(solver));
    assert_ok(lm_solver_poll(solver));
    assert_ok(lm_solver_save(solver, graph));
    return digest_of_states(graph);
}

static void a_rejected_step_restores_the_state_bit_for_bit(void **state) {
    (void)state;
    for (size_t p = 0; p < LENGTH(problems); p++) {
        test_case *self = open_case(problems[p], NULL);
        lm_graph graph = graph_of(self, false);
        /* From a shuffled start, steps overshoot. */
        for (int64_t row = 0; row < self->layout.count[0]; row++)
            assert_ok(lm_replace_vertex(&graph, 3 * row,
                                        state_of(self, 7 * row % self->layout.count[0])));
        lm_solver solver = solver_for(self, &graph, 0);
        assert_ok(lm_solver_load(&solver, &graph));
        const lm_status *status = &solver.header->status;
        gb_digest before = iterate(&solver, &graph, 0);
        int rejections = 0;
        while (!status->is_over && (rejections < 2 || !status->is_accepted)) {
            gb_digest after = iterate(&solver, &graph, 1);
            assert_int_equal(gb_digest_equal(before, after), !status->is_accepted);
            rejections += status->trial_cost > status->cost_before;
            before = after;
        }
        if (rejections == 0 || status->accepted_steps == 0)
            fail_msg("%s: %d steps rejected, %d accepted", problems[p], rejections,
                     status->accepted_steps);
        lm_graph_free(&graph);
        free_case(self);
    }
}

static bool has_moved(const lm_graph *graph, const test_case *self, int64_t row, int64_t id) {
    int set = lm_set_of(&self->layout, row);
    const lm_vertex *vertex =
        lm_item(&graph->vertices[set], lm_index_of(&graph->vertices[set], id));
    bool differs = false;
    for (int i = 0; i < self->layout.size[set]; i++) {
        double start = state_of(self, row)[i];
        assert_true(isfinite(vertex->state[i]));
        differs |= vertex->state[i] != (self->layout.state_bits == 64 ? start : (float)start);
    }
    return differs;
}

static void fixed_and_inactive_vertices_never_move(void **state) {
    (void)state;
    for (size_t p = 0; p < LENGTH(problems); p++) {
        test_case *self = open_case(problems[p], NULL);
        lm_graph graph = graph_of(self, false);
        const int32_t *ends = ((lm_factor_row *)self->problem.inputs[LM_FACTORS].array.data)->ends;
        int64_t last = self->layout.vertices - 1;
        assert_ok(lm_fix_vertex(&graph, 3 * 2, true));
        assert_ok(lm_fix_vertex(&graph, 3 * last, true));
        /* One vertex has no factor, and another has only one that is switched off. */
        add_vertex(&graph, self, 1, 3 * 1 + 2);
        add_vertex(&graph, self, ends[1], 3L * ends[1] + 1);
        add_factor(&graph, self, 0, 1, 1);
        assert_ok(lm_switch_factor(&graph, 1, false));
        lm_solver solver = solver_for(self, &graph, 0);
        assert_ok(lm_solver_load(&solver, &graph));
        iterate(&solver, &graph, 12);
        for (int64_t row = 0; row <= last; row++)
            assert_int_equal(has_moved(&graph, self, row, 3 * row), row != 2 && row != last);
        assert_false(has_moved(&graph, self, 1, 3 * 1 + 2));
        assert_false(has_moved(&graph, self, ends[1], 3L * ends[1] + 1));
        lm_graph_free(&graph);
        free_case(self);
    }
}

static void an_edited_graph_solves_like_the_same_graph_built_afresh(void **state) {
    (void)state;
    for (size_t p = 0; p < LENGTH(problems); p++) {
        test_case *self = open_case(problems[p], NULL);
        const int32_t *ends = ((lm_factor_row *)self->problem.inputs[LM_FACTORS].array.data)->ends;
        lm_graph edited = graph_of(self, true), fresh = graph_of(self, false);
        add_vertex(&edited, self, ends[1], 3L * ends[1] + 1);
        add_factor(&edited, self, 0, 1, 1);
        add_factor(&edited, self, 5, 2, 0);
        add_factor(&edited, self, 6, 4, 0);
        assert_ok(lm_remove_factor(&edited, 3 * 9));
        assert_ok(lm_fix_vertex(&edited, 3 * 4, true));
        lm_solver used = solver_for(self, &edited, 300), unused = solver_for(self, &fresh, 0);
        assert_ok(lm_solver_load(&used, &edited));
        iterate(&used, &edited, 8);

        assert_ok(lm_remove_vertex(&edited, 3L * ends[1] + 1));
        assert_ok(lm_remove_factor(&edited, 2));
        assert_ok(lm_switch_factor(&edited, 4, false));
        add_factor(&edited, self, 9, 3 * 9, 0);
        assert_ok(lm_fix_vertex(&edited, 3 * 4, false));
        for (int64_t row = 0; row < self->layout.vertices; row++)
            assert_ok(lm_replace_vertex(&edited, 3 * row, state_of(self, row)));
        assert_ok(lm_solver_load(&used, &edited));
        assert_ok(lm_solver_load(&unused, &fresh));
        assert_string_equal(iterate(&used, &edited, 12).hex, iterate(&unused, &fresh, 12).hex);
        assert_true(used.header->status.accepted_steps > 0);
        lm_graph_free(&edited);
        lm_graph_free(&fresh);
        free_case(self);
    }
}

static void wrong_edits_are_refused(void **state) {
    (void)state;
    test_case *self = open_case("problem=se2 poses=4", NULL);
    lm_graph graph = graph_of(self, false);
    lm_solver solver = solver_for(self, &graph, 0);
    const double zeros[9] = {0}, indefinite[9] = {[3] = -1};
    assert_fails(lm_add_vertex(&graph, 0, 3, zeros), GB_BAD_INPUT, "already has a vertex 3");
    assert_fails(lm_replace_vertex(&graph, 4, zeros), GB_BAD_INPUT, "no vertex 4");
    assert_fails(lm_remove_factor(&graph, 1), GB_BAD_INPUT, "no factor 1");
    assert_fails(lm_add_factor(&graph, 1, (int64_t[]){0, 1}, zeros), GB_BAD_INPUT, "no vertex 1");
    assert_fails(lm_add_factor(&graph, 1, (int64_t[]){0, 3}, indefinite), GB_BAD_INPUT, "definite");
    assert_ok(lm_add_factor(&graph, 1, (int64_t[]){0, 3}, zeros));
    assert_fails(lm_solver_load(&solver, &graph), GB_BAD_INPUT, "capacity");
    lm_graph_free(&graph);
    free_case(self);
}

int main(int argc, char **argv) {
    gb_device_info info;
    if (argc > 1 ? !find_nvidia(argv[1], &info) : !find_cpu(GB_ISA_PLAIN, &info))
        return skip_all("this machine has no NVIDIA GPU");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rejected_step_restores_the_state_bit_for_bit),
        cmocka_unit_test(fixed_and_inactive_vertices_never_move),
        cmocka_unit_test(an_edited_graph_solves_like_the_same_graph_built_afresh),
        cmocka_unit_test(wrong_edits_are_refused),
    };
    device = open_device(&info);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gb_device_close(device);
    return failures;
}
