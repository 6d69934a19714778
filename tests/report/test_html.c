/* What the report says. test_browser.c sees how it looks. */
#include <string.h>

#include "report/sample_database.h"
#include "results/samples.h"
#include "support/shell.h"
#include "support/test.h"

/* Its markup, without the images. */
static const char *reported(const char *options) {
    return shell(0, text_of("$gpubench report %s --kind time >/dev/null && "
                            "sed 's/base64,[^\"]*//g' results/report.html",
                            options));
}

static void findings_come_first_and_the_replay_last(void **state) {
    (void)state;
    static const char *const parts[] = {
        "<h3>2 results are wrong</h3>",
        "wrong</b> atomic on cuda:0",
        "centroids[1] is 2, not 3",
        "Slower over the history",
        "+25% at run 10",
        "kmeans: <b>fused on H100 80GB HBM3</b>, in 3 of 3 cases",
        "<h2>Agreement</h2>",
        "<img alt=\"Time by variant and device: kmeans: n=1024, k=4\"",
        "<td class=\"fastest\">93.0 µs <small>±6.5%</small>",
        "to 1%</th><th class=\"number\">memory</th>",
        ">node1</td>",
        "NVIDIA H100 80GB HBM3 as <i>cuda:0</i> (580.65)",
        "cache was flushed",
        "3 repetitions in 3 processes",
        "gpubench replay 14 --db results/gpubench.db",
    };
    const char *html = reported("rich"), *rest = html;
    for (size_t i = 0; i < LENGTH(parts); i++) {
        assert_contains(rest, parts[i]);
        rest = strstr(rest, parts[i]);
    }
    assert_null(strstr(html, "1.20 ms"));
    assert_null(strstr(html, "http:"));
    assert_int_equal(count_of(html, " src=\"data:"), count_of(html, " src="));
}

static void a_wrong_result_spoils_its_devices_agreement(void **state) {
    (void)state;
    const char *html = reported("rich");
    assert_int_equal(count_of(html, "✗ 2/3"), 4);
    assert_int_equal(count_of(html, "✓ 3/3"), 6);
    assert_int_equal(count_of(html, "</code> ≈"), 3);
}

static void a_digest_that_changes_between_runs_is_a_disagreement(void **state) {
    (void)state;
    shell(0, "cp results/gpubench.db changed.db");
    ask("changed.db", "UPDATE measurements SET digest = 'abc' WHERE run_id = 10");
    assert_int_equal(count_of(reported("before changed.db:after"), "</code> ✗"), 2);
}

static void regressions_are_against_the_run_before(void **state) {
    (void)state;
    assert_contains(reported("before after"), "<h3>1 result regressed from before to after</h3>");
    assert_contains(reported("after"), "<h3>1 result regressed from run 9 to after</h3>");
    assert_contains(reported("after before"), "<h3>Nothing regressed from after to before</h3>");
    assert_null(strstr(reported("before"), "Slower over the history"));
    assert_contains(reported("ceilings after"), "There is no earlier run to compare with");
    shell(0, "cp results/gpubench.db few.db");
    ask("few.db", "DELETE FROM processes WHERE process > 0; DELETE FROM runs WHERE id < 9");
    assert_contains(reported("few.db:after"), "<h3>No regression is proven from ");
}

static void a_message_does_not_make_a_result_a_peers(void **state) {
    (void)state;
    shell(0, "cp results/gpubench.db message.db");
    ask("message.db", "UPDATE measurements SET message = 'imported from a table'");
    const char *html = reported("after --db message.db");
    assert_contains(html, "exact variants had to match it bit for bit");
    assert_null(strstr(html, "imported from peers"));
}

static void a_result_without_a_solver_is_not_unconverged(void **state) {
    (void)state;
    const char *html = reported("after");
    assert_null(strstr(html, "not converged"));
    assert_contains(html, "First within 1% of the best inertia: fused on cuda:0");
}

static void imported_results_claim_no_check(void **state) {
    (void)state;
    const char *html = reported("imported");
    assert_contains(html, "<h3>Nothing was checked</h3>");
    assert_contains(html, "<dd>gbench (unchecked) on imported,");
    assert_null(strstr(html, "was checked against"));
    assert_null(strstr(html, "gpubench replay"));
}

static void awkward_text_stays_text(void **state) {
    (void)state;
    const char *html = reported("awkward latest --title '</title><script>'");
    assert_null(strstr(html, "<script"));
    assert_null(strpbrk(html, "\x1b\xff"));
    assert_contains(html, "<title>&lt;/title&gt;&lt;script&gt;</title>");
    assert_contains(html, "=a&quot;1&#39;`touch ran`&#10;`x`%s@b\\n_{c}|&lt;b&gt;&amp;#x");
    assert_contains(html, "Unfinished, so results may be missing: awkward.");
}

static void without_gnuplot_all_else_is_written(void **state) {
    (void)state;
    shell(3, "mkdir temporary; TMPDIR=$PWD/temporary PATH=$PWD/nowhere $gpubench report rich --out "
             "bare.html");
    assert_contains(shell_errors(), "bare.html has no plots");
    assert_contains(shell_errors(), "apt-get install gnuplot-nox");
    assert_contains(shell(0, "rmdir temporary && cat bare.html"), "<h2>Replay</h2>");
}

static void a_winner_is_named_only_where_the_intervals_say_so(void **state) {
    (void)state;
    make_sweep_database("sweep.db", 2);
    const char *html = reported("--db sweep.db");
    assert_contains(html, "<b>tiled ts=32 on H100 80GB HBM3</b>, in 1 of 2 cases");
    assert_contains(html, "1.02× as long, but the intervals show no winner");
    assert_contains(html, "inertia: too close to tell");
    assert_null(strstr(html, "<b>tiled ts=16"));
    assert_int_equal(count_of(html, "<td class=\"fastest\">"), 1);
    assert_contains(shell(0, "$gpubench report --db sweep.db --kind fastest && sed "
                             "'/<h2>Agreement/q' results/report.html"),
                    "<img alt=\"What is fastest: The fastest in each case\"");
}

static void one_gpu_through_two_apis_is_not_its_own_rival(void **state) {
    (void)state;
    shell(0, "cp results/gpubench.db tie.db");
    const char *tie =
        "UPDATE measurements SET median_ns = 93001, median_low_ns = 90000, median_high_ns = 96000 "
        "WHERE median_ns > 0 AND variant = 'fused' AND device = '%s'";
    const char *options = "rich --db tie.db --case '*=4096/*'";
    ask("tie.db", text_of(tie, "opencl:1"));
    const char *html = reported(options);
    assert_contains(html, "<li>kmeans: <b>fused on H100 80GB HBM3</b></li>");
    assert_int_equal(count_of(html, "<td class=\"fastest\">"), 2);
    ask("tie.db", text_of(tie, "cpu"));
    assert_contains(reported(options), "<li>kmeans: the intervals show no winner</li>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_gpu_through_two_apis_is_not_its_own_rival),
        cmocka_unit_test(a_winner_is_named_only_where_the_intervals_say_so),
        cmocka_unit_test(findings_come_first_and_the_replay_last),
        cmocka_unit_test(a_wrong_result_spoils_its_devices_agreement),
        cmocka_unit_test(a_digest_that_changes_between_runs_is_a_disagreement),
        cmocka_unit_test(regressions_are_against_the_run_before),
        cmocka_unit_test(a_message_does_not_make_a_result_a_peers),
        cmocka_unit_test(a_result_without_a_solver_is_not_unconverged),
        cmocka_unit_test(imported_results_claim_no_check),
        cmocka_unit_test(awkward_text_stays_text),
        cmocka_unit_test(without_gnuplot_all_else_is_written),
    };
    return cmocka_run_group_tests(tests, make_rich_database, NULL);
}
