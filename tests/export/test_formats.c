#include <string.h>

#include <jansson.h>

#include "report/sample_database.h"
#include "results/samples.h"
#include "support/shell.h"
#include "support/test.h"

#define COMPARE_PY "/usr/share/benchmark/compare.py"

static const char *const formats[] = {"json",  "csv",    "csv --datapoints", "markdown", "latex",
                                      "junit", "gbench", "github",           "bencher"};

static const char *exported(const char *run, const char *format) {
    return shell(0, text_of("$gpubench export %s --format %s", run, format));
}

static json_t *parsed(const char *run, const char *format) {
    json_t *root = json_loads(exported(run, format), JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(root);
    return root;
}

static void strict_parsers_read_them(void **state) {
    (void)state;
    static const char *const runs[] = {"rich", "imported", "awkward", "latest"};
    static const char *const json_formats[] = {"json", "gbench", "github", "bencher"};
    for (size_t i = 0; i < LENGTH(runs); i++) {
        for (size_t j = 0; j < LENGTH(json_formats); j++)
            json_decref(parsed(runs[i], json_formats[j]));
        shell(0,
              text_of("$gpubench export %s --format junit --out a/b.xml && xmllint --noout a/b.xml",
                      runs[i]));
    }
}

static void none_holds_a_wrong_time_or_a_non_number(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(formats); i++) {
        assert_null(strstr(exported("rich", formats[i]), WRONG_MEDIAN));
        exported("awkward --out file", formats[i]);
        shell(1, "grep -iwE 'nan|inf|infinity' file");
    }
    assert_contains(exported("rich", "markdown"),
                    "|  | atomic |  | 55.8 ms ±6.5% | 248 ms ±6.5% | 558 µs ±6.5% | wrong |\n");
    assert_contains(exported("rich", "latex"), "\\%} & wrong \\\\\n");
    const char *junit = exported("rich", "junit");
    /* The schema allows a count of skipped tests on a suite, but not on the root. */
    assert_contains(junit, "tests=\"27\" failures=\"2\" errors=\"0\">\n  <testsuite ");
    assert_contains(junit, " skipped=\"0\">\n    <testcase ");
    assert_contains(junit, "/atomic/cuda:0\">\n      <failure message=\"wrong\">iteration 3");
    assert_null(strstr(exported("rich --variant atomic", "csv --datapoints"), "cuda:0"));
}

static void trackers_get_times_and_the_user_hears_of_the_rest(void **state) {
    (void)state;
    json_t *root = parsed("rich", "bencher");
    assert_contains(shell_errors(), "left out, wrong: kmeans/n=4096/k=4/atomic/cuda:0\n");
    assert_int_equal(json_object_size(root), 25);
    double value = 0, low = 0, high = 0;
    assert_int_equal(json_unpack(root, "{s{s{sfsfsf!}}}", "kmeans/n=4096/k=4/fused/cuda:0",
                                 "latency", "value", &value, "lower_value", &low, "upper_value",
                                 &high),
                     0);
    assert_true(value == 93000 && low == 87000 && high == 99000);
    json_decref(root);

    root = parsed("after", "github");
    const char *name = NULL, *unit = NULL;
    assert_int_equal(
        json_unpack(root, "[{sssssF}!]", "name", &name, "unit", &unit, "value", &value), 0);
    assert_string_equal(name, "kmeans/n=4096/k=4/fused/cuda:0");
    assert_true(strcmp(unit, "ns") == 0 && value == 93000);
    json_decref(root);

    shell(2, "$gpubench export rich --format github --variant atomic --device cuda");
    assert_contains(shell_errors(), "no result has one");
}

static void gbench_has_a_row_per_process(void **state) {
    (void)state;
    ask("results/gpubench.db", "UPDATE devices SET cache_bytes = 4096 WHERE backend = 'cuda'");
    json_t *root = parsed("rich", "gbench");
    int size = 0;
    assert_int_equal(json_unpack(root, "{s{s[{si}!]}}", "context", "caches", "size", &size), 0);
    assert_int_equal(size, 4096);
    assert_int_equal(json_array_size(json_object_get(root, "benchmarks")), 3 * 25);
    assert_int_equal(json_array_size(json_object_get(root, "untimed")), 2);
    json_decref(root);
}

static void google_benchmarks_own_tool_compares_two(void **state) {
    (void)state;
    if (!*shell(0, "ls " COMPARE_PY " || true"))
        skip();
    exported("before --out before.json", "gbench");
    exported("rich --out after.json", "gbench");
    const char *table = shell(0, "/usr/bin/python3 -B " COMPARE_PY
                                 " --no-color benchmarks before.json after.json | tr -s ' '");
    assert_contains(table, "\nkmeans/n=4096/k=4/fused/cuda:0 +0.2474 +0.2474 74555 93000 ");
    assert_contains(table, "Repetitions: 3 vs 3");
}

static void columns_do_not_depend_on_what_ran(void **state) {
    (void)state;
    assert_string_equal(shell(0, "for more in '' --datapoints; do for run in 1 rich imported; do "
                                 "$gpubench export $run --format csv $more | head -1; done; done |"
                                 " uniq | wc -l"),
                        "2\n");
    assert_int_equal(count_of(exported("after", "csv --datapoints"), "\n"), 1 + 4 * 10 * 3);
}

static void the_time_to_the_objective_is_a_column(void **state) {
    (void)state;
    json_t *root = parsed("after", "json");
    json_t *result = json_array_get(json_object_get(root, "results"), 0);
    assert_int_equal(json_integer_value(json_object_get(result, "objective_iteration")), 5);
    assert_int_equal(json_integer_value(json_object_get(result, "objective_ns")), 81 * 600);
    json_decref(root);
    assert_contains(shell(0, "$gpubench show after | tr -s ' '"), " 9.3 us 48.6 us 1 MiB ");
}

static void imported_results_are_marked_everywhere_and_keep_their_fractions(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(formats); i++) {
        const char *text = exported("imported", formats[i]);
        if (strstr(formats[i], "datapoints"))
            continue;
        assert_true(count_of(text, "unchecked") >= 2);
        assert_true(strstr(text, "0.35") || strstr(text, "0.3499") ||
                    strstr(text, "0.00000000035"));
    }
    assert_contains(shell(0, "$gpubench show imported --workers"), "(unchecked)");
}

static void awkward_text_stays_text(void **state) {
    (void)state;
    const char *text = exported("awkward", "latex");
    assert_contains(text, "=a\\texttt{\\char34}1\\textquotesingle{}\\textasciigrave{}touch ran"
                          "\\textasciigrave{}\\textbackslash{}n\\textasciigrave{}x"
                          "\\textasciigrave{}\\%s@b\\textbackslash{}n\\_\\{c\\}\\textbar{}"
                          "\\textless{}b\\textgreater{}\\&\\#x\\textbackslash{}x1b? & ");
    text = exported("awkward", "markdown");
    assert_contains(text, "| cuda:0 =&lt;script>\\_\\`x\\` |\n");
    assert_null(strstr(text, "<script"));
    assert_int_equal(count_of(text, "|") - count_of(text, "\\|"), 4 * (2 + 6));
    text = exported("awkward", "csv");
    assert_contains(text, ",\"'=<script>_`x`\",");
    assert_null(strstr(text, ",\"="));
    assert_string_equal(shell(0, "$gpubench export awkward --format junit |"
                                 " xmllint --xpath 'substring(//failure, 1, 20)' -"),
                        "=a\"1'`touch ran`\n`x`\n");
}

static void a_comma_decimal_locale_changes_no_file(void **state) {
    (void)state;
    shell(0, "mkdir locales && localedef -i de_DE -f ISO-8859-1 locales/de_DE");
    const char *german = "export LOCPATH=$PWD/locales LC_ALL=de_DE";
    assert_string_equal(shell(0, text_of("%s; env printf %%.1f 2", german)), "2,0");
    for (int pass = 0; pass < 2; pass++) {
        const char *setting = pass ? german : "export LC_ALL=C";
        for (size_t i = 0; i < LENGTH(formats); i++)
            shell(0, text_of("%s; $gpubench export after --format %s --out pass%d/%zu", setting,
                             formats[i], pass, i));
        shell(0, text_of("%s; $gpubench plot after --kind compare,roofline --out pass%d && "
                         "$gpubench report after --kind time --out pass%d/report.html",
                         setting, pass, pass));
    }
    assert_string_equal(shell(0, "diff -r pass0 pass1"), "");
}

static void tables_give_rates_and_only_a_clear_winner_is_bold(void **state) {
    (void)state;
    make_sweep_database("sweep.db", 2);
    const char *text = exported("--db sweep.db", "markdown");
    assert_contains(text, "| tiled ts=16 | 155 µs ±6.5% |");
    assert_contains(text, "| tiled ts=32 | **77.5 µs** ±6.5% |");
    assert_int_equal(count_of(text, "**"), 2);
    assert_contains(exported("--db sweep.db --value GB/s", "markdown"), "| **26.4** ±6.9% |");
    text = exported("--db sweep.db --value GFLOP/s", "latex");
    assert_contains(text, "kmeans, GFLOP/s & cuda:0");
    assert_contains(text, "{\\bfseries\\boldmath 106}");
    assert_int_equal(count_of(text, "bfseries"), 1);
    assert_contains(exported("rich --value ceiling", "latex"), " 1.47\\%}");
    shell(2, "$gpubench export --value GB/s");
    assert_contains(shell_errors(), "goes with markdown or latex");
}

static void bad_usage_is_refused(void **state) {
    (void)state;
    shell(2, "$gpubench export --format jnuit");
    assert_contains(shell_errors(), "did you mean \"junit\"");
    shell(2, "$gpubench export --format latex --datapoints");
    assert_contains(shell_errors(), "goes with csv or json");
    shell(3, "$gpubench export rich >/dev/full");
    assert_contains(shell_errors(), "cannot write the output");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_give_rates_and_only_a_clear_winner_is_bold),
        cmocka_unit_test(strict_parsers_read_them),
        cmocka_unit_test(none_holds_a_wrong_time_or_a_non_number),
        cmocka_unit_test(trackers_get_times_and_the_user_hears_of_the_rest),
        cmocka_unit_test(gbench_has_a_row_per_process),
        cmocka_unit_test(google_benchmarks_own_tool_compares_two),
        cmocka_unit_test(columns_do_not_depend_on_what_ran),
        cmocka_unit_test(the_time_to_the_objective_is_a_column),
        cmocka_unit_test(imported_results_are_marked_everywhere_and_keep_their_fractions),
        cmocka_unit_test(awkward_text_stays_text),
        cmocka_unit_test(a_comma_decimal_locale_changes_no_file),
        cmocka_unit_test(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, make_rich_database, NULL);
}
