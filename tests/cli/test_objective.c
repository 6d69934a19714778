#include <string.h>

#include "gate/support.h"

static void a_solver_that_stops_short_never_reaches_the_best_cost(void **state) {
    (void)state;
    scratch_text("lm.ini",
                 "[lm]\nproblem = se2\nposes = 40\nstart = damped\ndamping = 100\nvariant = "
                 "stored\niterations = 1, 50\nseed = 1, 2\n");
    gpubench_run(0, "--suite lm.ini --device cpu --repeat 1 --no-flush");
    assert_string_equal(
        query("SELECT count(DISTINCT best), group_concat(iteration NOT NULL) FROM objective_times"),
        "2 0,0,1,1");
    assert_int_equal(count_of(shell(0, "$gpubench show"), "not converged"), 2);
    assert_contains(shell(0, "$gpubench report --out page.html && cat page.html"),
                    "but not converged");
}

static void stopping_short_passes_no_gate(void **state) {
    (void)state;
    scratch_text("lm.ini", "[lm]\nproblem = se2\nposes = 40\nvariant = stored\n");
    for (int run = 0; run < 2; run++) {
        gpubench_run(0, "--suite lm.ini --device cpu --repeat 1 --no-flush --processes 3");
        set_times(1e6);
    }
    assert_null(strstr(shell(0, "$gpubench compare 1 2"), "converged"));

    query("UPDATE metrics SET value = 0 WHERE name = 'converged'"
          " AND measurement_id IN (SELECT id FROM measurements WHERE run_id = 2)");
    assert_contains(shell(3, "$gpubench compare 1 2"), "incomparable");
    assert_contains(shell(3, "$gpubench compare 1 2"), "the candidate has not converged");
    assert_null(strstr(shell(0, "$gpubench compare 2 1"), "incomparable"));
    assert_contains(shell(0, "$gpubench compare 2 1"), "the baseline has not converged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(stopping_short_passes_no_gate, start_afresh),
        cmocka_unit_test_setup(a_solver_that_stops_short_never_reaches_the_best_cost, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
