/* Checks that could not fail: loose bounds of our own, stale answers, and kernels that never ran.
 */
#include "support/database.h"
#include "support/devices.h"
#include "support/planting.h"
#include "support/shell.h"
#include "support/test.h"

#define FAULTY " --suite faulty.ini --device cpu --check-only --plugin ./mine.so"
#define SUM "--suite sum.ini --check-only "

static int write_suites(void **state) {
    scratch_text("faulty.ini", "[faulty]\nvariant = exact\n");
    scratch_text("sum.ini", "[reduce]\nrows = 4096\ncols = 4096\n");
    return enter_scratch_folder(state);
}

static const char *outcome(void) {
    return query("SELECT status, message FROM latest");
}

static void a_sum_that_reads_nothing_or_drops_a_value_is_wrong(void **state) {
    (void)state;
    const char *line = "int weight = weight_at(j, row, col)";
    plant("nothing", "reduce/naive.h", line, text_of("%s * 0", line));
    plant("all_but_one", "reduce/naive.h", line, text_of("%s * (row != 9 || col != 5)", line));
    const char *const folders[] = {"nothing", "all_but_one"};
    for (size_t i = 0; i < LENGTH(folders); i++) {
        gpubench_run(1,
                     text_of(SUM "--variant naive --device opencl:pocl --kernels %s", folders[i]));
        assert_contains(outcome(), "wrong on a second input, whose sums are exact");
    }
}

static void a_sum_under_a_bound_that_passes_zeros_says_what_decided(void **state) {
    (void)state;
    gpubench_run(0, SUM "--variant exact,tree --device cpu --set data=cancelling --set rows=600");
    assert_string_equal(outcome(),
                        "ok -; ok the bound on sums would pass zeros, so an exact input decided");
}

/* The second input has a value too small for the sums that the first one's need. So long a
 * repetition is not run often enough to use up the guards' patterns. */
static void a_slow_variant_is_not_blamed_for_an_input_that_it_was_not_opened_on(void **state) {
    (void)state;
    scratch_text("slow.ini", "[kmeans]\nn = 16384\nd = 16\nk = 16\niterations = 1000\n");
    gpubench_run(0, "--suite slow.ini --variant fused --device cpu --check-only");
    assert_string_equal(query("SELECT status FROM latest"), "ok");
}

static void an_edited_reference_is_not_held_to_its_old_answers(void **state) {
    (void)state;
    shell(0, "cp " PLUGINS "/libplugin_faulty.so mine.so");
    gpubench_run(0, FAULTY);
    shell(0, "cp " PLUGINS "/libplugin_edited.so mine.so");
    gpubench_run(1, FAULTY);
    assert_contains(outcome(), "wrong iteration 0: z[0] is");
}

static void a_kernel_file_that_nothing_used_is_an_error(void **state) {
    (void)state;
    const char *small = SUM "--variant naive --set rows=8 --set cols=8";
    shell(0, "\"$gpubench\" kernels --out all");
    gpubench_run(0, text_of("%s --kernels all --device opencl:pocl", small));
    gpubench_run(2, text_of("%s --kernels all --device cpu", small));
    assert_contains(shell_errors(), "nothing in this run uses");

    shell(0, "sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' all/reduce/naive.h"); /* as Windows saves */
    gpubench_run(0, text_of("%s --kernels all --device opencl:pocl", small));

    shell(0, "cp all/reduce/naive.h all/naive.h");
    gpubench_run(2, text_of("%s --kernels all --device opencl:pocl", small));
    assert_contains(shell_errors(), "--kernels all: nothing in this run uses naive.h");

    shell(0, "rm all/naive.h && echo >>all/kmeans/fused.cl");
    gpubench_run(2, text_of("%s --kernels all --device opencl:pocl", small));
    assert_contains(shell_errors(), "nothing in this run uses kmeans/fused.cl");
}

int main(void) {
    if (!program_finds_pocl())
        return skip_all(NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sum_that_reads_nothing_or_drops_a_value_is_wrong),
        cmocka_unit_test(a_sum_under_a_bound_that_passes_zeros_says_what_decided),
        cmocka_unit_test(a_slow_variant_is_not_blamed_for_an_input_that_it_was_not_opened_on),
        cmocka_unit_test(an_edited_reference_is_not_held_to_its_old_answers),
        cmocka_unit_test(a_kernel_file_that_nothing_used_is_an_error),
    };
    return cmocka_run_group_tests(tests, write_suites, NULL);
}
