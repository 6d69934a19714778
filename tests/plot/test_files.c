#include <string.h>

#include "report/sample_database.h"
#include "results/samples.h"
#include "support/shell.h"
#include "support/test.h"

#define STEM "kmeans_n=1048576_d=4_k=4_iterations=10_type=f32"

static void ok_results_are_drawn_and_the_rest_named(void **state) {
    (void)state;
    const char *paths = shell(0, "$gpubench plot full --kind time");
    assert_contains(paths, "results/plots/" STEM ".time.svg\n");
    assert_int_equal(count_of(paths, "\n"), 3);
    assert_string_equal(shell_errors(), "");

    const char *data = shell(0, "cat results/plots/*.time.dat");
    assert_int_equal(count_of(data, " # " SAMPLE_CASE), 15);
    assert_contains(data, " 87000 99000 # " SAMPLE_CASE "/fused/cuda:0\n");
    assert_null(strstr(data, "atomic/cuda:0"));
    const char *image = shell(0, "cat results/plots/*.time.svg");
    static const char *const texts[] = {">wrong<", ">build_failed<", ">three_stage<", ">93.0 µs<",
                                        ">100 ms<"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_contains(image, texts[i]);
}

static void script_and_data_redraw_the_image_elsewhere(void **state) {
    (void)state;
    shell(0, "$gpubench plot full --out 'a `b` \"c\"' && mv a\\ * first && mkdir second");
    shell(0,
          "cp first/*.gp first/*.dat second && cd second && for f in *.gp; do gnuplot -d $f; done");
    assert_string_equal(shell(0, "diff -r first second"), "");
}

static void a_device_keeps_its_colour(void **state) {
    (void)state;
    static const char *const colours[][2] = {{"reference", "#000000\n"},
                                             {"cpu", "#E69F00\n"},
                                             {"opencl:0", "#CC79A7\n"},
                                             {"opencl:1", "#0072B2\n"},
                                             {"cuda", "#009E73\n"}};
    for (size_t i = 0; i < LENGTH(colours); i++)
        assert_string_equal(
            shell(0, text_of("$gpubench plot full --kind error,tradeoff --device %s --out %zu |"
                             " grep gp$ | xargs grep -h 'data index' | grep -o '#......' | uniq",
                             colours[i][0], i)),
            colours[i][1]);
}

static void awkward_text_is_drawn_and_never_run(void **state) {
    (void)state;
    const char *paths = shell(0, "$gpubench plot 2 --out awkward");
    assert_int_equal(count_of(paths, "/"), count_of(paths, "\n"));
    assert_null(strpbrk(paths, " `\"'<|&"));
    assert_string_equal(shell_errors(), "");
    assert_string_equal(shell(0, "find . -name ran"), "");
    const char *images = shell(0, "cat awkward/*.svg");
    assert_contains(images, "=a\"1'`touch ran`\\n`x`%s@b\\n_{c}|&lt;b>&amp;");
    assert_null(strpbrk(images, "\x1b\xff"));
    assert_null(strstr(images, "&#x"));
}

static void runs_share_a_plot(void **state) {
    (void)state;
    shell(0, "$gpubench plot full latest --out both");
    const char *image = shell(0, "cat both/*.time.svg");
    assert_contains(image, ">fused (full)<");
    assert_contains(image, ">fused (run 3)<");
}

static void an_untimed_case_is_only_named(void **state) {
    (void)state;
    assert_int_equal(count_of(shell(0, "$gpubench plot --out untimed"), ".svg"), 1);
    assert_string_equal(shell_errors(), "");
    assert_contains(shell(0, "cat untimed/*.svg"), "ok, not timed");
}

static void cases_never_share_files(void **state) {
    (void)state;
    char long_name[400] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    const char *const cases[][2] = {{"a/b", "1"}, {"a_b", "1"}, {"a/b", "2"}, {long_name, "1"}};
    gb_store *store = open_scratch_store("names.db");
    int64_t run_id = begin_sample_run(store, NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gb_measurement_record record = sample_measurement("fused", &sample_devices[1], 1, 100);
        record.problem.name = cases[i][0];
        record.problem.input_digest = cases[i][1];
        add_sample(store, run_id, &record);
    }
    begin_sample_run(store, NULL);
    gb_store_close(store);
    shell(0, "$gpubench plot names.db:1 --kind stages --out names");
    assert_int_equal(count_of(shell(0, "ls names"), ".svg"), 4);
    shell(2, "$gpubench plot names.db:2");
    assert_contains(shell_errors(), "no results to plot");
}

static void a_long_plot_goes_on_in_further_files(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("many.db");
    int64_t run_id = begin_sample_run(store, NULL);
    for (int i = 1; i <= 90; i++) {
        gb_measurement_record record = sample_measurement("buffered", &sample_devices[1], 1, i);
        record.settings = text_of("{\"chunk\":%d}", i);
        add_sample(store, run_id, &record);
    }
    gb_store_close(store);
    const char *paths =
        shell(0, "$gpubench plot many.db:1 --kind time,timeline --x chunk --out many");
    assert_contains(paths, STEM ".time.2.svg");
    assert_contains(paths, STEM ".timeline.2.svg");
    assert_int_equal(count_of(shell(0, "cat many/*.time.*dat"), "/buffered/chunk="), 90);
    assert_int_equal(count_of(shell(0, "cat many/*.timeline.*dat"), "assign of"), 90);
    assert_contains(shell(0, "cat many/*.scaling-chunk.dat"), "\n49 539 490 588\n50 550 500 600\n");
}

static void other_formats_and_sizes(void **state) {
    (void)state;
    shell(0, "for image in png pdf; do $gpubench plot full --image $image --out other --kind "
             "time,stages --size column; done");
    assert_int_equal(count_of(shell(0, "head -qc 4 other/*.png"), "PNG"), 2);
    assert_string_equal(shell(0, "head -qc 4 other/*.pdf"), "%PDF%PDF");
    shell(0, "$gpubench plot full --kind time --size 127mm --title '' --out other");
    const char *image = shell(0, "cat other/*.svg");
    assert_contains(image, " width=\"480\" ");
    assert_null(strstr(image, "kmeans"));
}

static void without_gnuplot_it_says_what_to_install(void **state) {
    (void)state;
    shell(3, "PATH=$PWD/nowhere $gpubench plot full --out missing");
    assert_contains(shell_errors(), "apt-get install gnuplot-nox");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ok_results_are_drawn_and_the_rest_named),
        cmocka_unit_test(script_and_data_redraw_the_image_elsewhere),
        cmocka_unit_test(a_device_keeps_its_colour),
        cmocka_unit_test(awkward_text_is_drawn_and_never_run),
        cmocka_unit_test(runs_share_a_plot),
        cmocka_unit_test(an_untimed_case_is_only_named),
        cmocka_unit_test(cases_never_share_files),
        cmocka_unit_test(a_long_plot_goes_on_in_further_files),
        cmocka_unit_test(other_formats_and_sizes),
        cmocka_unit_test(without_gnuplot_it_says_what_to_install),
    };
    return cmocka_run_group_tests(tests, make_sample_database, NULL);
}
