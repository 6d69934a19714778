/* The bounds of tree and naive: wide enough for the worst order, and tight enough to matter. */
#include <math.h>

#include "checking.h"

static gb_device_info cpu;

/* After the first, each is half an ulp of it, and so is lost when it is added alone. */
static double lost_halves(place at) {
    return at.row == 0 && at.col == 0 ? 1 : 0x1p-24;
}

static void the_worst_chain_nearly_reaches_the_bound(void **state) {
    (void)state;
    trial wanted = {.params = "rows=1000 cols=1", .rule = lost_halves, .variant = "naive"};
    outcome naive = check_trial(&cpu, wanted);
    assert_true(naive.first_sum == 1);
    assert_true(naive.first_bound < 1.01 * 999 * 0x1p-24);
}

static void a_dropped_element_exceeds_the_bound_of_tree(void **state) {
    (void)state;
    const double mean_element = 0.5;
    static const char *const ops[] = {"sum", "sum_symmetric", "colwise", "rowwise"};
    for (size_t i = 0; i < LENGTH(ops); i++) {
        trial wanted = {.params = text_of("rows=100 cols=100 op=%s", ops[i]), .variant = "tree"};
        double bound = check_trial(&cpu, wanted).first_bound;
        assert_true(bound > 0 && bound < mean_element);
    }
}

static void cancelling_data_is_ill_conditioned(void **state) {
    (void)state;
    trial wanted = {.params = "rows=90 cols=90 data=cancelling"};
    double exact = check_trial(&cpu, wanted).first_sum;
    wanted.variant = "naive";
    assert_true(exact > 1000 && exact < 4500);
    assert_true(fabs(check_trial(&cpu, wanted).first_sum - exact) > exact);
}

int main(void) {
    find_cpu(GB_ISA_AVX512, &cpu);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worst_chain_nearly_reaches_the_bound),
        cmocka_unit_test(a_dropped_element_exceeds_the_bound_of_tree),
        cmocka_unit_test(cancelling_data_is_ill_conditioned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
