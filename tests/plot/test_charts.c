/* What each kind of plot draws, by its data file and its texts. */
#include <string.h>

#include "report/sample_database.h"
#include "results/samples.h"
#include "support/shell.h"
#include "support/test.h"

/* The data and the images of these plots alone. */
static const char *plotted(const char *options) {
    const char *files =
        shell(0, text_of("rm -rf out && $gpubench plot --out out %s >/dev/null && "
                         "cat out/*.dat && sed -n 's/.*<text>\\(.*\\)<.text>/<\\1>/p' out/*.svg",
                         options));
    assert_string_equal(shell_errors(), "");
    return files;
}

static void without_options_it_picks_what_suits_the_run(void **state) {
    (void)state;
    const char *kinds = "| sed -n 's/.*\\.\\(.*\\)\\.svg/\\1/p' | uniq | xargs";
    assert_string_equal(
        shell(0, text_of("$gpubench plot rich %s", kinds)),
        "fastest speedup scaling-n roofline time stages iterations timeline convergence "
        "error tradeoff history\n");
    assert_string_equal(shell(0, text_of("$gpubench plot imported %s", kinds)), "time\n");
    assert_contains(shell(0, "$gpubench plot before after"), "/kmeans.compare.svg");
}

static void a_wrong_result_is_named_in_every_kind_and_never_drawn(void **state) {
    (void)state;
    static const char *const kinds[] = {"time",     "speedup",     "stages", "iterations",
                                        "timeline", "convergence", "error",  "tradeoff",
                                        "roofline", "history"};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const char *files = plotted(text_of("rich --case '*=4096/*' --kind %s", kinds[i]));
        assert_contains(files, i == 0 || i == 2 ? "<wrong>" : "<wrong: atomic on cuda:0>");
        assert_null(strstr(files, WRONG_MEDIAN));
        assert_string_equal(
            shell(0, "sed -n '/atomic.cuda:0/p; /atomic on cuda:0/{n;n;p}' out/*.dat"), "");
    }
    const char *files = plotted("rich --kind scaling --device cpu");
    assert_contains(files, "\n1024 3487500 3262500 3712500\n4096 13950000 13050000 14850000\n<");
    assert_contains(files, "<wrong: fused on cpu at n=2¹⁴>");
}

static void speedup_is_over_the_chosen_baseline(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "<4000×>"},
        {"--baseline cpu", "<150×>"},
        {"--baseline cpu:0", "<150×>"},
        {"--baseline opencl:nvidia", "<1.50×>"},
        {"--baseline three_stage", "<3.00×>"},
        {"--baseline buffered@opencl:1", "<3.00×>"},
    };
    const char *one = "rich --kind speedup --case '*=4096/*' --variant fused --device cuda";
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_contains(plotted(text_of("%s %s", one, cases[i][0])), cases[i][1]);

    const char *files = plotted("rich --kind speedup --case '*=4096/*' --baseline atomic");
    assert_contains(files, "/fused/cpu\n");
    assert_null(strstr(files, "/cuda:0\n"));
    assert_contains(files, "no baseline: atomic on cuda:0 (wrong) in n=4096, k=4");
}

static void kernel_time_leaves_out_the_transfers(void **state) {
    (void)state;
    const char *files = plotted("before --kind time --time kernel");
    assert_contains(files, text_of("\n%d ", 115 * 481));
    assert_contains(files, text_of(" %d %d # ", 105 * 481, 125 * 481));
    assert_contains(files, "<median kernel time,");
    assert_contains(plotted("imported --time kernel"), "<no kernel times>");
}

static void stages_stack_and_lie_on_their_queues(void **state) {
    (void)state;
    const char *files = plotted("after --kind iterations");
    assert_contains(files, "upload of fused on cuda:0\n# left right bottom top\n-0.4 0.4 0 4800\n");
    assert_contains(files,
                    "assign of fused on cuda:0\n# left right bottom top\n-0.4 0.4 4800 9000\n");
    assert_contains(files, "span of fused on cuda:0\n# x y\n-0.5 6600\n0.5 6600\n0.5 7200\n");
    files = plotted("after --kind timeline");
    assert_contains(files, "\n0 2400 0.6 1.4\n2400 4800 0.6 1.4\n");
    assert_contains(files, "\n2400 9600 -0.4 0.4\n");
}

static void convergence_is_against_the_end_of_each_iteration(void **state) {
    (void)state;
    assert_contains(plotted("after --kind convergence"), "\n6600 900\n13800 300\n21600 150\n");
}

/* 0 and 1 start as the centroids. Then the clusters are {0} and {1, 8, 9}, and {0, 1} and {8, 9}.
 */
static void a_real_run_of_k_means_converges(void **state) {
    (void)state;
    scratch_text("points.csv", "0\n1\n8\n9\n");
    shell(0, "PATH=$PWD/nowhere $gpubench run --db real.db --suite kmeans --input points.csv"
             " --set k=2 --set iterations=2 --device reference --repeat 1 --no-flush");
    plotted("real.db:1 --kind convergence");
    assert_string_equal(shell(0, "awk '/^[0-9]/ { print $2 }' out/*.dat"), "38\n1\n");
}

static void zero_errors_have_a_place_on_the_log_axis(void **state) {
    (void)state;
    const char *files = plotted("rich --kind error --error ulps --case '*=4096/*'");
    assert_contains(files, "centroids of atomic on opencl:0\n# x y\n0 0\n1 2\n2 4\n");
    assert_contains(files, "<largest error (ulps)>");
    assert_contains(plotted("after --kind error"), "\n8 0\n9 0\n");
    assert_contains(plotted("rich --kind tradeoff --case '*=4096/*'"),
                    "/atomic/cpu\n# x y\n55800000 9e-07\n");
}

static void the_roofs_are_the_measured_ceilings(void **state) {
    (void)state;
    const char *files = plotted("rich --kind roofline");
    assert_contains(files, "\n20 60000\n");
    assert_contains(files, "n=4096/k=4/fused/cuda:0\n# x y\n4 176.172043011\n");
    assert_contains(files, "<ceilings not measured: reference; cpu; opencl:0; opencl:1>");
}

static void changes_are_those_of_compare_and_history(void **state) {
    (void)state;
    assert_contains(plotted("before after --kind compare"), "<slower (+25%)>");
    assert_contains(plotted("after before --kind compare"), "<faster (−20%)>");
    assert_contains(plotted("after --kind compare"), "<kmeans: after against run 9>");
    const char *files = plotted("after --kind history");
    assert_contains(files, "<+25% at run 10>");
    assert_contains(files, "\n8 93000 87000 99000 # run 10\n");
}

static void what_cannot_be_drawn_is_explained(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"rich --kind rofline", "did you mean \"roofline\""},
        {"rich --variant fussed", "run 14: unknown variant \"fussed\""},
        {"rich --x nn", "did you mean \"n\""},
        {"rich --x k", "differ in one parameter"},
        {"rich --baseline fussed", "did you mean \"fused\""},
        {"rich --baseline fused@cuda:1", "did you mean \"fused@cuda:0\""},
        {"rich --value GB", "the choices are time, GB/s"},
        {"rich --value GB/s --kind stages", "goes with time"},
        {"rich --x n --y k", "two parameters or settings"},
        {"rich --time kernels", "did you mean \"kernel\""},
        {"rich --kind roofline --device cpu", "run --suite ceilings"},
        {"ceilings --kind compare", "two runs that share"},
        {"imported --kind timeline", "datapoints"},
        {"rich --size 1mm", "from 2.5in to 40in"},
        {"rich --size colum", "did you mean \"column\""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_string_equal(shell(2, text_of("$gpubench plot %s", cases[i][0])), "");
        assert_contains(shell_errors(), cases[i][1]);
    }
}

static void a_label_with_a_colon_names_no_file(void **state) {
    (void)state;
    shell(0, "cp results/gpubench.db colon.sqlite");
    ask("colon.sqlite", "UPDATE runs SET label = 'try:2' WHERE label = 'rich'");
    assert_contains(plotted("try:2 --db colon.sqlite --kind speedup"), "<up to 4000×>");
    assert_contains(plotted("colon.sqlite:try:2 --db none.db --kind speedup"), "<up to 4000×>");
}

static void awkward_text_stays_text_in_every_kind(void **state) {
    (void)state;
    const char *files = plotted("awkward");
    assert_contains(files, "<`touch ran`%d>");
    assert_contains(files, "<&lt;script>alert(1)&lt;/script>>");
    assert_string_equal(shell(0, "xmllint --noout out/*.svg && find . -name ran"), "");
    assert_contains(plotted("imported"), "<gbench (unchecked)>\n<1>\n<0.350 ns>\n<2>\n<2.20 µs>");
}

static void a_swept_setting_is_named_coloured_and_can_be_the_baseline(void **state) {
    (void)state;
    make_sweep_database("sweep.db", 2);
    static const char *const kinds[] = {"time", "scaling --x n"};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const char *files = plotted(text_of("--db sweep.db --kind %s", kinds[i]));
        for (int ts = 8; ts <= 32; ts *= 2)
            assert_contains(files, text_of("<tiled ts=%d>", ts));
        assert_string_equal(
            shell(0, "grep -ohE '#(0072B2|D55E00|009E73)' out/*.gp | sort -u | wc -l"), "3\n");
    }
    assert_contains(shell(0, "$gpubench show --db sweep.db"), " tiled ts=16 ");
    assert_contains(plotted("--db sweep.db --kind speedup --baseline ts=8"), "<4.00×>");
    assert_contains(plotted("--db sweep.db --kind speedup --baseline 'tiled TS=16@cuda'"),
                    "<0.50×>");
    shell(2, "$gpubench plot --db sweep.db --baseline 'tiled ts=17'");
    assert_contains(shell_errors(), "did you mean \"tiled ts=16\"");

    plotted("--db sweep.db --kind time");
    assert_string_equal(shell(0, "grep -h 'set xtics' out/*.gp | sort -u | wc -l"), "1\n");
}

static void the_fastest_stand_over_their_leads(void **state) {
    (void)state;
    make_sweep_database("leads.db", 2);
    const char *files = plotted("--db leads.db --kind fastest");
    assert_contains(files, "<kmeans: no clear winner>\n<tiled ts=16 ≈ tiled ts=32>\n<n=1024>\n");
    assert_contains(files, "<kmeans: tiled ts=32 on H100 80GB HBM3>\n<2.00× over tiled "
                           "ts=16>\n<n=2048>\n<77.5 µs>\n<4.00× over tiled ts=8>");
    make_sweep_database("tally.db", 13);
    assert_contains(plotted("--db tally.db --kind fastest"),
                    "<tiled ts=32 on H100 80GB HBM3>\n<2.00× in 12 cases>");
}

static void results_without_a_time_take_no_room_on_an_axis(void **state) {
    (void)state;
    make_sweep_database("ends.db", 5);
    assert_string_equal(
        ask("ends.db", "UPDATE measurements SET median_ns = NULL, median_low_ns = NULL, "
                       "median_high_ns = NULL, iteration_ns = NULL, untimed = case_id < 5, status "
                       "= iif(case_id < 5, 'ok', 'timeout') WHERE case_id IN (1, 3, 5)"),
        "");
    assert_contains(plotted("--db ends.db --kind scaling --x n"), "<timeout: ");
    const char *tics = shell(0, "grep 'set xtics' out/*.gp");
    assert_contains(tics, "(\"2048\" 2048, \"2¹³\" 8192)");
    assert_string_equal(shell(0, "grep -A1 ^2048 out/*.dat | grep -c ^8192"), "3\n");
}

static void rates_are_an_axis_and_two_sweeps_a_heat_map(void **state) {
    (void)state;
    make_sweep_database("grid.db", 2);
    const char *files = plotted("--db grid.db --kind time --value GFLOP/s");
    assert_contains(files, "<median GFLOP/s, with its 95% interval>");
    assert_contains(files, "<106>"); /* 4000 x 2048 operations in 77.5 us */
    files = plotted("--db grid.db --kind heatmap --x ts --y n --value GB/s --size column");
    assert_contains(files, "\n1.5 2.5 0.5 1.5 # 26.4\n");
    assert_contains(files, "<26.4>");
    assert_contains(files, "<median GB/s, from 3.30 to 26.4; darker is faster>");
    assert_contains(plotted("rich --kind time --value ceiling"), "<no ceiling>");
}

static void many_cases_leave_a_handful_of_plots(void **state) {
    (void)state;
    make_sweep_database("many.db", 4);
    assert_string_equal(
        shell(0, "$gpubench plot --db many.db | grep -o '[^/]*svg$' | xargs"),
        "kmeans.fastest.svg kmeans_k=4.scaling-n.svg kmeans.heatmap.svg kmeans.time.svg\n");
    assert_contains(shell_errors(), "--kind all");
    assert_contains(shell(0, "$gpubench plot --db many.db --kind all"), "=8192_k=4.stages.svg");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_swept_setting_is_named_coloured_and_can_be_the_baseline),
        cmocka_unit_test(the_fastest_stand_over_their_leads),
        cmocka_unit_test(results_without_a_time_take_no_room_on_an_axis),
        cmocka_unit_test(rates_are_an_axis_and_two_sweeps_a_heat_map),
        cmocka_unit_test(many_cases_leave_a_handful_of_plots),
        cmocka_unit_test(without_options_it_picks_what_suits_the_run),
        cmocka_unit_test(a_wrong_result_is_named_in_every_kind_and_never_drawn),
        cmocka_unit_test(speedup_is_over_the_chosen_baseline),
        cmocka_unit_test(kernel_time_leaves_out_the_transfers),
        cmocka_unit_test(stages_stack_and_lie_on_their_queues),
        cmocka_unit_test(convergence_is_against_the_end_of_each_iteration),
        cmocka_unit_test(a_real_run_of_k_means_converges),
        cmocka_unit_test(zero_errors_have_a_place_on_the_log_axis),
        cmocka_unit_test(the_roofs_are_the_measured_ceilings),
        cmocka_unit_test(changes_are_those_of_compare_and_history),
        cmocka_unit_test(what_cannot_be_drawn_is_explained),
        cmocka_unit_test(a_label_with_a_colon_names_no_file),
        cmocka_unit_test(awkward_text_stays_text_in_every_kind),
    };
    return cmocka_run_group_tests(tests, make_rich_database, NULL);
}
