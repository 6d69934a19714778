/* What a run says on stderr, on a terminal and elsewhere. */
#include <string.h>

#include "support/shell.h"
#include "support/test.h"

#define OK_AND_UNSUPPORTED                                                                         \
    "--suite kmeans --size smoke --case '*/d=4/*' --device cpu --variant fused --check-only "      \
    "--set n=2^40,100"
#define ERASE "\033[K"

static const char *on_terminal(unsigned short width, const char *redirection) {
    return shell_on_terminal(
        0, width, text_of("\"$gpubench\" run " OK_AND_UNSUPPORTED " 2>$terminal %s", redirection));
}

static void a_terminal_gets_one_changing_line_and_keeps_only_failures(void **state) {
    (void)state;
    const char *text = on_terminal(120, "");
    assert_contains(text, "\r[2/2] fused on cpu, kmeans/n=100/");
    assert_contains(text, ": checking iteration 2" ERASE);
    assert_contains(text, ": unsupported, ");
    assert_int_equal(count_of(text, "\n"), 1);
    assert_string_equal(strrchr(text, '\r'), "\r" ERASE);
}

static void the_changing_line_never_wraps(void **state) {
    (void)state;
    static const unsigned short widths[] = {60, 20};
    for (size_t i = 0; i < LENGTH(widths); i++) {
        const char *text = on_terminal(widths[i], "");
        assert_contains(text, "checking");
        for (const char *line = text; (line = strchr(line, '\r')); line++)
            if (line[1] != '\n')
                assert_in_range(strcspn(line + 1, "\033"), 0, widths[i] - 1);
    }
}

static void the_table_fits_the_terminal_and_each_result_is_there_once(void **state) {
    (void)state;
    const char *text = on_terminal(50, ">&2");
    assert_int_equal(count_of(text, "unsupported"), 1);
    assert_contains(text, "A wider terminal");
    for (const char *line = strstr(text, "  variant"); *line; line += strcspn(line, "\n") + 1)
        assert_in_range(strcspn(line, "\r"), 0, 50);
}

static void a_log_gets_a_plain_line_for_each_measurement(void **state) {
    (void)state;
    gpubench_run(0, OK_AND_UNSUPPORTED);
    assert_int_equal(count_of(shell_errors(), "\n"), 2);
    assert_contains(shell_errors(),
                    "\n[2/2] fused on cpu, kmeans/n=100/d=4/k=5/iterations=3/type=f32: ok\n");
    assert_null(strpbrk(shell_errors(), "\r\033"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_fits_the_terminal_and_each_result_is_there_once),
        cmocka_unit_test(a_terminal_gets_one_changing_line_and_keeps_only_failures),
        cmocka_unit_test(the_changing_line_never_wraps),
        cmocka_unit_test(a_log_gets_a_plain_line_for_each_measurement),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
