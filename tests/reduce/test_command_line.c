/* Sums as a user asks for them: worked examples, the shipped suite, and messages. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static int write_examples(void **state) {
    scratch_text("P.csv", "1,2,3\n11,12,13\n");
    scratch_text("Q.csv", "1,2,3\n11,12,13\n21,22,23\n");
    scratch_text("S.csv", "1,2,3\n2,1,13\n3,13,1\n");
    return enter_scratch_folder(state);
}

/* The runner holds every variant to the reference, whose dump is read here. */
static void expect_sums(const char *options, int count, const char *sums) {
    gpubench_run(0, text_of("--suite reduce --check-only --device reference,cpu --dump out "
                            "--set type=i32 --input %s",
                            options));
    assert_string_equal(query("SELECT status, count(*) FROM latest GROUP BY 1"), "ok 4");
    assert_string_equal(shell(0, text_of("for f in $(find out -name sums.npy); do tail -c %d $f | "
                                         "od -An -td8 -w64; done | sort -u | xargs; rm -r out",
                                         8 * count)),
                        text_of("%s\n", sums));
}

static void the_worked_examples_hold(void **state) {
    (void)state;
    static const struct {
        const char *options;
        int count;
        const char *sums, *without_diagonal;
    } examples[] = {
        {"P.csv", 1, "42", "29"},
        {"S.csv --set op=sum_symmetric", 1, "39", "36"},
        {"S.csv --set block=1:1:2:2", 1, "28", "26"},
        {"Q.csv --set block=0:1:2:2", 1, "30", "15"},
        {"Q.csv --set op=colwise", 3, "33 36 39", "32 24 16"},
        {"P.csv --set op=rowwise", 2, "6 36", "5 24"},
        {"Q.csv --set op=sum_symmetric", 1, "72", "36"},
    };
    for (size_t i = 0; i < LENGTH(examples); i++) {
        expect_sums(examples[i].options, examples[i].count, examples[i].sums);
        expect_sums(text_of("%s --set no_diag=true", examples[i].options), examples[i].count,
                    examples[i].without_diagonal);
    }
}

static void the_smoke_cases_pass(void **state) {
    (void)state;
    gpubench_run(0, "--suite reduce --size smoke --device cpu --repeat 1");
    assert_string_equal(query("SELECT DISTINCT variant, status FROM latest"),
                        "exact ok; tree ok; naive ok");
}

static void mistakes_are_named(void **state) {
    (void)state;
    scratch_text("cut.mtx", "%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n");
    scratch_text("halves.csv", "1,2\n3,4.5\n");
    static const char *const mistakes[][2] = {
        {"Q.csv --set block=2:0:2:2", "outside the 3 x 3 matrix, whose last row is 2"},
        {"P.csv --set block=0:3:1:1", "outside the 2 x 3 matrix, whose last column is 2"},
        {"P.csv --set block=1:0:9223372036854775807:1", "outside the 2 x 3 matrix"},
        {"P.csv --set block=99999999999999999999:0:1:1", "outside the 2 x 3 matrix"},
        {"P.csv --set block=0:0:0:2", "block 0:0:0:2 is empty"},
        {"P.csv --set block=-1:0:1:1", "block must be row:col:rows:cols"},
        {"P.csv --set block=0:0:1", "block must be row:col:rows:cols"},
        {"P.csv --set op=sum_symmetric", "needs a square matrix, and this one is 2 x 3"},
        {"Q.csv --set op=sum_symmetric --set block=0:0:3:2", "needs a square block"},
        {"cut.mtx", "truncated: it has 3 of its 4 entries"},
        {"halves.csv --set type=i32", "\"4.5\", which is not a whole number"},
    };
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        gpubench_run(2, text_of("--suite reduce --device cpu --input %s", mistakes[i][0]));
        assert_contains(shell_errors(), mistakes[i][1]);
    }
}

static void only_exact_takes_sums_that_overflow_on_the_way(void **state) {
    (void)state;
    scratch_text("huge.csv", "3e38,3e38,-3e38\n");
    gpubench_run(0, "--suite reduce --device cpu --check-only --input huge.csv --set type=f32");
    assert_string_equal(query("SELECT variant, status FROM latest"),
                        "exact ok; tree unsupported; naive unsupported");
    assert_contains(query("SELECT message FROM latest"), "could overflow f32");
}

/* The runner's guard zones watch the GPU's slow path, which no generated values reach. */
static void tiles_in_doubt_stay_within_their_buffers(void **state) {
    (void)state;
    if (!*shell(0, "\"$gpubench\" devices | grep PoCL || true"))
        skip();
    shell(0, "{ seq 999; echo inf; } > endless.csv");
    gpubench_run(
        0, "--suite reduce --device opencl:pocl --check-only --input endless.csv --variant exact "
           "--set op=sum --set shape=gpu --set group_size=32 --set tile=1");
    assert_string_equal(query("SELECT status, kernel_options LIKE '%HAS_PARTS=1%' FROM latest"),
                        "ok 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_examples_hold),
        cmocka_unit_test(the_smoke_cases_pass),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(only_exact_takes_sums_that_overflow_on_the_way),
        cmocka_unit_test(tiles_in_doubt_stay_within_their_buffers),
    };
    return cmocka_run_group_tests(tests, write_examples, NULL);
}
