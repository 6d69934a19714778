#include <stdlib.h>

#include "base/alloc.h"
#include "stats/stats.h"
#include "support/test.h"

static void the_median_is_the_middle_of_the_sorted_values(void **state) {
    (void)state;
    assert_int_equal(gb_median_of((int64_t[]){7}, 1).median, 7);
    assert_int_equal(gb_median_of((int64_t[]){900, 1, 5}, 3).median, 5);
    assert_int_equal(gb_median_of((int64_t[]){900, 2, 1, 6}, 4).median, 4);
    assert_int_equal(gb_median_of((int64_t[]){1LL << 40, 1, 1LL << 33}, 3).median, 1LL << 33);
}

/* The low rank is the largest r with P(Binomial(count, 1/2) < r) <= 0.025, from exact fractions.
 * Past a count of 1074 the first term underflows a double. */
static void the_interval_has_the_ranks_of_the_sign_test(void **state) {
    (void)state;
    static const int64_t ranks[][2] = {{1, 1},  {2, 1},    {5, 1},      {6, 1},
                                       {8, 1},  {9, 2},    {11, 2},     {12, 3},
                                       {20, 6}, {100, 40}, {1000, 469}, {5000, 2431}};
    for (size_t i = 0; i < LENGTH(ranks); i++) {
        int64_t count = ranks[i][0], *values = gb_new(count, sizeof *values);
        for (int64_t j = 0; j < count; j++)
            values[j] = count - j;
        gb_median median = gb_median_of(values, count);
        free(values);
        assert_int_equal(median.low, ranks[i][1]);
        assert_int_equal(median.high, count + 1 - ranks[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_is_the_middle_of_the_sorted_values),
        cmocka_unit_test(the_interval_has_the_ranks_of_the_sign_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
