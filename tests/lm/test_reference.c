/* The reference, against values worked out on paper and against differences. */
#include <string.h>

#include <gpubench/elementary.h>
#include <gpubench/random.h>

#include "cases.h"
#include "reference/lm_parts.h"

static void expect_two_ulp(double x, double got, long double truth) {
    double size = fabs((double)truth);
    if (!(fabsl(got - truth) <= 2 * (nextafter(size, INFINITY) - size)))
        fail_msg("at %a, %a is not %La", x, got, truth);
}

static void sine_and_cosine_are_within_two_ulp_of_the_c_librarys(void **state) {
    (void)state;
    assert_true(gb_sin(0) == 0 && gb_cos(0) == 1);
    for (int i = 0; i < 200000; i++) {
        double x = ldexp(2 * gb_uniform((gb_draw){.index = i}) - 1, 30 - i % 61);
        if (i % 4 == 0)
            x = round(x) * M_PI_2; /* where the reduction cancels */
        expect_two_ulp(x, gb_sin(x), sinl(x));
        expect_two_ulp(x, gb_cos(x), cosl(x));
    }
}

static void expect_start(const char *params, const char *text, double cost, double mse) {
    test_case *self = open_case(params, text);
    assert_near(metric_of(self, "initial_cost"), cost, 1e-9);
    assert_near(metric_of(self, "mse"), mse, 1e-9);
    free_case(self);
}

static void costs_are_those_worked_out_on_paper(void **state) {
    (void)state;
    /* A quarter turn about z takes (1, 2, 3) to (-2, 1, 3), so P = (-2, 1, -2), p = (-1, 0.5), the
     * distortion is 1 + 0.4 * 1.25 + 0.32 * 1.5625 = 2, and r = (-20, 10) - (-23, 6) = (3, 4). */
    const char *bal = "1 1 1\n0 0 -23 6\n0 0 1.5707963267948966 0 0 -5 10 0.4 0.32\n1 2 3\n";
    expect_start("", bal, 12.5, 25);
    expect_start("loss=huber huber_delta=2", bal, (2 * 2 * 5 - 4) / 2.0, 25);
    expect_start("loss=huber huber_delta=6", bal, 12.5, 25);
    /* The second pose is 2 ahead of the first, so r = (1, -1, 0.5) once the angle is wrapped. */
    expect_start("",
                 "VERTEX_SE2 0 1 1 1.5707963267948966\nVERTEX_SE2 1 1 3 -4.21238898038469\n"
                 "EDGE_SE2 0 1 1 1 0  4 1 0 3 0 8\n",
                 3.5, 4 - 2 + 3 + 2);
    /* r = (1, 2, 3, 0, 0.6, 0) after the sign is changed, and W joins its first and fifth value. */
    expect_start("",
                 "VERTEX_SE3:QUAT 0 0 0 0 0 0 0 1\nVERTEX_SE3:QUAT 1 1 2 3 0 -0.6 0 -0.8\n"
                 "EDGE_SE3:QUAT 0 1 0 0 0 0 0 0 1  1 0 0 0 0.5 0 1 0 0 0 0 1 0 0 0 1 0 0 1 0 1\n",
                 7.48, 14 + 0.36 + 0.6);
}

static void an_inactive_factor_adds_nothing_to_the_cost(void **state) {
    (void)state;
    test_case *self = open_case("problem=circle points=5", NULL);
    const double *x = self->problem.inputs[LM_STATES].array.data;
    double cost = 0;
    for (int64_t i = 0; i < 5; i++)
        cost += (i != 1) * pow(x[2 * i] * x[2 * i] + x[2 * i + 1] * x[2 * i + 1] - 16, 2) / 2;
    assert_near(metric_of(self, "cost"), cost, 1e-12);
    assert_near(metric_of(self, "mse"), 2 * cost / 4, 1e-12);
    free_case(self);
}

static void expect_differences(const lm_layout *layout, double ends[2][LM_LONGEST_STATE],
                               const double *measured) {
    double residual[LM_MOST_RESIDUALS], jacobian[LM_MOST_RESIDUALS][LM_MOST_COLUMNS];
    lm_differentiate(layout, ends[0], ends[1], measured, residual, jacobian);
    for (int column = 0; column < layout->dimension[0] + (layout->ends - 1) * layout->dimension[1];
         column++) {
        int end = column >= layout->dimension[0];
        double sides[2][LM_MOST_RESIDUALS];
        for (int side = 0; side < 2; side++) {
            double moved[2][LM_LONGEST_STATE], step[LM_LONGEST_STATE] = {0};
            memcpy(moved, ends, sizeof moved);
            step[column - end * layout->dimension[0]] = side ? 1e-6 : -1e-6;
            lm_update(layout, end, step, moved[end]);
            lm_residual(layout, moved[0], moved[1], measured, sides[side]);
        }
        for (int i = 0; i < layout->residuals; i++)
            assert_near(jacobian[i][column], (sides[1][i] - sides[0][i]) / 2e-6, 1e-6);
    }
}

static void dual_numbers_agree_with_central_differences(void **state) {
    (void)state;
    static const char *const problems[] = {"bal", "se2", "se3", "circle"};
    for (size_t p = 0; p < LENGTH(problems); p++) {
        test_case *self = open_case(text_of("problem=%s points=20 poses=20", problems[p]), NULL);
        const gb_input *inputs = self->problem.inputs;
        lm_scope scope = lm_whole_scope(&self->problem);
        for (int64_t f = 0; f < self->layout.factors; f++) {
            double ends[2][LM_LONGEST_STATE] = {{0}};
            for (int end = 0; end < 2; end++)
                lm_get_state(&scope, NULL,
                             ((lm_factor_row *)inputs[LM_FACTORS].array.data)[f].ends[end],
                             ends[end]);
            /* Rotations on both sides of the switch to a series. */
            for (int i = 0; p == LM_BAL && i < 3; i++)
                ends[0][i] = ldexp(ends[0][i], -(int)(f % 16)) * (f % 16 < 15);
            expect_differences(&self->layout, ends,
                               (double *)inputs[LM_MEASUREMENTS].array.data +
                                   f * self->layout.measurement_size);
        }
        free_case(self);
    }
}

/* At the best fit, twice the cost is chi-squared, with a degree of freedom for each residual less
 * the columns that are not gauge. */
static void the_best_fit_leaves_just_the_noise(void **state) {
    (void)state;
    static const struct {
        const char *params;
        double freedom;
    } cases[] = {{"cameras=6 points=150", 1200 - 54 - 450 + 7},
                 {"cameras=6 points=150 solver=pcg", 1200 - 54 - 450 + 7},
                 {"problem=se2 poses=100", 600 - 297},
                 {"problem=se2 poses=100 window=40", 600 - 297},
                 {"problem=se3 poses=50", 600 - 294}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        test_case *self = open_case(cases[i].params, NULL);
        assert_in_range(solve_case(self), 3, 40);
        assert_true(metric_of(self, "initial_cost") > 3 * cases[i].freedom);
        assert_near(2 * metric_of(self, "cost"), cases[i].freedom, 4 * sqrt(2 * cases[i].freedom));
        free_case(self);
    }
}

static void bf16_rounds_to_nearest_even(void **state) {
    (void)state;
    assert_true(lm_rounded(257, 16) == 256 && lm_rounded(259, 16) == 260);
    assert_true(lm_rounded(-257.001, 16) == -258 && lm_rounded(0.1, 32) == 0.1F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sine_and_cosine_are_within_two_ulp_of_the_c_librarys),
        cmocka_unit_test(costs_are_those_worked_out_on_paper),
        cmocka_unit_test(an_inactive_factor_adds_nothing_to_the_cost),
        cmocka_unit_test(dual_numbers_agree_with_central_differences),
        cmocka_unit_test(the_best_fit_leaves_just_the_noise),
        cmocka_unit_test(bf16_rounds_to_nearest_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
