/* The OpenBLAS peer, and with it the plumbing that cuBLAS shares. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static void run_peer(const char *suite) {
    scratch_text("peer.ini", suite);
    gpubench_run(0,
                 "--plugin " PEER " --suite peer.ini --device cpu --variant openblas --repeat 2");
}

static void every_operation_on_a_block_keeps_its_bound(void **state) {
    (void)state;
    run_peer("[reduce]\nrows = 70\ncols = 90\ntype = f32, f64\nblock = 3:20:61:61\n"
             "op = sum, sum_symmetric, colwise, rowwise\n"
             "[reduce]\nrows = 70\ncols = 9\nop = sum, colwise, rowwise\n");
    assert_string_equal(query("SELECT status, count(*) FROM latest GROUP BY 1"), "ok 11");
}

static void it_says_what_it_cannot_do(void **state) {
    (void)state;
    run_peer("[reduce]\nrows = 5\ncols = 5\ntype = f32, i32\n"
             "[reduce]\nrows = 5\ncols = 5\nno_diag = true\n");
    assert_string_equal(query("SELECT status, message FROM latest"),
                        "ok -; unsupported OpenBLAS has no integer sums; "
                        "unsupported OpenBLAS cannot leave out a diagonal");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_on_a_block_keeps_its_bound),
        cmocka_unit_test(it_says_what_it_cannot_do),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
