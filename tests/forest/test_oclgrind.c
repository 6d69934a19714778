/* The forest's GPU kernels under Oclgrind, as they are and with a planted fault. */
#include "support/database.h"
#include "support/planting.h"
#include "support/shell.h"
#include "support/test.h"

/* Oclgrind exits with 0 whatever it finds, so the check is that it prints nothing. */
static const char *under_oclgrind(const char *options) {
    return shell(
        0,
        text_of("GPUBENCH_AUDIT=off oclgrind --data-races --uniform-writes --max-errors 3 "
                "--build-options '-cl-opt-disable -Dalways_inline=' \"$gpubench\" run "
                "--device opencl:oclgrind --check-only %s 2>&1 >/dev/null | grep -v '^\\[' || true",
                options));
}

static void no_kernel_has_a_race_or_stray_access(void **state) {
    (void)state;
    assert_string_equal(under_oclgrind("--suite '" KERNEL_PATHS "' --size full --case 'forest/*'"),
                        "");
    assert_string_equal(query("SELECT status FROM latest"), "ok; ok; ok; ok");
}

static void a_wrong_level_names_its_first_tree_and_node(void **state) {
    (void)state;
    plant("faulty", "forest/level.h", "return node.size >= 2",
          "return !(node.path == 3 && tree_of(plan, 0, node) > 1) && node.size >= 2");
    under_oclgrind("--suite forest --size smoke --case '*histogram' --set depth=2 "
                   "--set n=50 --set d=2 --set trees=4 --kernels faulty");
    assert_contains(query("SELECT status, message FROM latest"), "wrong iteration 1: ");
    assert_contains(query("SELECT message FROM latest"), "tree 2, node 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_kernel_has_a_race_or_stray_access),
        cmocka_unit_test(a_wrong_level_names_its_first_tree_and_node),
    };
    if (enter_scratch_folder(NULL))
        return 1;
    return *shell(0, "command -v oclgrind || true") ? cmocka_run_group_tests(tests, NULL, NULL)
                                                    : skip_all("oclgrind is not installed");
}
