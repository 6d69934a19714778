/* Files that ask for too much, given to the program under a cap on its memory. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "io/input.h"
#include "support/shell.h"
#include "support/test.h"

#ifdef __SANITIZE_ADDRESS__
#define CAP "" /* the sanitizer reserves terabytes of addresses */
#else
#define CAP "ulimit -v 1000000; "
#endif

#define RUN(suite) "run --device cpu --suite " suite " --input "
#define TWO_TO_THE_60 "1152921504606846976"

static void expect_refusal(const char *arguments, const char *message) {
    shell(2, text_of(CAP "$gpubench %s", arguments));
    assert_contains(shell_errors(), message);
}

static void a_header_of_too_many_rows_is_refused(void **state) {
    (void)state;
    static const char npy[] =
        "\x93NUMPY\1\0\x4f\0{'descr': '<f4', 'fortran_order': False, 'shape': (" TWO_TO_THE_60
        ", 2), }\n";
    scratch_bytes("rows.npy", npy, sizeof npy);
    scratch_bytes("rows.bin", (uint64_t[]){2, 0, UINT64_C(1) << 60}, 3 * sizeof(uint64_t));
    scratch_text("rows.mtx", "%%MatrixMarket matrix array real general\n" TWO_TO_THE_60 " 2\n");
    shell(0, "gzip -k rows.npy");
    static const char *const names[] = {"rows.npy", "rows.npy.gz", "rows.bin", "rows.mtx"};
    for (size_t i = 0; i < LENGTH(names); i++)
        expect_refusal(text_of(RUN("reduce") "%s", names[i]),
                       "claims " TWO_TO_THE_60 " rows; the limit is 2^40");
    scratch_text("rows.bal", "1 1 " TWO_TO_THE_60 "\n");
    expect_refusal(RUN("lm") "rows.bal", "must be from 1 to 268435456");
}

static void a_sweep_of_a_billion_cases_is_refused(void **state) {
    (void)state;
    char list[4000] = "1";
    for (int i = 2; i <= 1000; i++)
        gb_append_text(list, sizeof list, ",%d", i);
    scratch_text("sweep.ini", text_of("[kmeans]\nn = %s\nd = %s\nk = %s\n", list, list, list));
    expect_refusal("run --suite sweep.ini", "sweep.ini:3: the sweep grows past the limit of 10000");
    expect_refusal(text_of("run --suite kmeans --set n=%s --set d=%s --set k=%s", list, list, list),
                   "the sweep grows past the limit of 10000");
}

static void no_reader_passes_over_lines_without_end(void **state) {
    (void)state;
    char *text = gb_new(GB_MAX_SKIPPED_LINES + 3, 1);
    memset(text, '\n', GB_MAX_SKIPPED_LINES + 2);
    scratch_text("blank", text);
    free(text);
    shell(0, "gzip blank && cp blank.gz blank.mtx.gz");
    static const char *const commands[] = {RUN("reduce") "blank.gz", RUN("reduce") "blank.mtx.gz",
                                           RUN("lm") "blank.gz", "import blank.gz"};
    for (size_t i = 0; i < LENGTH(commands); i++)
        expect_refusal(commands[i], "more than the limit of 1048576 lines in a row hold no values");
    expect_refusal("list --suite blank.gz", "larger than the limit of 1 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_header_of_too_many_rows_is_refused),
        cmocka_unit_test(a_sweep_of_a_billion_cases_is_refused),
        cmocka_unit_test(no_reader_passes_over_lines_without_end),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
