#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/sample_database.h"
#include "results/samples.h"
#include "results/store.h"
#include "support/shell.h"
#include "support/test.h"

static json_t *parse(const char *text) {
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(root);
    return root;
}

static json_t *field(json_t *root, const char *table, size_t row, const char *key) {
    json_t *value = json_object_get(json_array_get(json_object_get(root, table), row), key);
    assert_non_null(value);
    return value;
}

static void the_results_of_run_keep_their_contract(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("results/gpubench.db");
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_ok(gb_print_results((gb_stored_run){store, 1}, GB_FORMAT_JSON, out));
    fclose(out);
    gb_store_close(store);
    json_t *root = parse(text);
    free(text);
    assert_int_equal(json_integer_value(json_object_get(root, "run")), 1);
    static const char *const texts[][2] = {
        {"algorithm", "kmeans"},
        {"case", SAMPLE_CASE},
        {"variant", "fused"},
        {"device", "cuda:0"},
        {"status", "ok"},
        {"promise", "exact"},
        {"digest", "0123456789abcdef0123456789abcdef"},
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_string_equal(json_string_value(field(root, "results", 4, texts[i][0])), texts[i][1]);
    assert_int_equal(json_integer_value(field(root, "results", 4, "iterations")), 10);
    assert_int_equal(json_integer_value(field(root, "results", 4, "median_ns")), 93000);
    assert_true(json_is_null(field(root, "results", 4, "dump")));
    json_t *inertia = json_object_get(field(root, "results", 4, "metrics"), "inertia");
    assert_true(json_real_value(inertia) == 3503578.0 / 3);

    assert_string_equal(json_string_value(field(root, "results", 19, "status")), "wrong");
    static const char *const absent[] = {"median_ns",    "median_low_ns", "median_high_ns",
                                         "iteration_ns", "gb_per_s",      "digest"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        assert_true(json_is_null(field(root, "results", 19, absent[i])));
    assert_true(json_is_object(field(root, "results", 19, "metrics")));
    json_decref(root);
}

static void the_table_groups_rows_and_explains_failures(void **state) {
    (void)state;
    const char *table = shell(0, "$gpubench show full | tr -s ' '");
    assert_contains(table, "\nhost node1\n");
    assert_contains(table, "\ncuda:0 NVIDIA H100 80GB HBM3 ");
    assert_int_equal(count_of(table, SAMPLE_CASE), 1);
    assert_contains(table, " buffered chunk=65536 cuda:0 H100 80GB HBM3 ok exact 186 us ±6.5% "
                           "18.6 us 1 MiB 902 01234567 inertia=1167859.33\n"
                           " 1 of 4 repetitions not believed\n");
    assert_contains(table, " atomic cpu Xeon Platinum crashed exact 1 MiB\n"
                           " kernel.cl:3: error: expected ';'\n int x\n ^\n");
}

static void filters_choose_results(void **state) {
    (void)state;
    static const struct {
        const char *options;
        size_t count;
    } cases[] = {
        {"--device all", 20},           {"--device opencl", 8},
        {"--device opencl:0", 4},       {"--device opencl:pocl,cpu", 8},
        {"--variant fused,atomic", 10}, {"--case '*/k=4/*' --variant fused --device cuda:h100", 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *command = g_strdup_printf("$gpubench show 1 --format json %s", cases[i].options);
        json_t *root = parse(shell(0, command));
        assert_int_equal(json_array_size(json_object_get(root, "results")), cases[i].count);
        json_decref(root);
        free(command);
    }
}

static void a_wrong_result_shows_diffs_and_no_times(void **state) {
    (void)state;
    /* Of the two results, the one on cuda:0 is wrong. */
    json_t *root = parse(shell(0, "$gpubench show 1 --variant atomic --device cuda,opencl:1 "
                                  "--iterations --stages --diffs --metrics --workers "
                                  "--repetitions --datapoints --format json"));
    static const struct {
        const char *name;
        size_t rows;
    } timed[] = {
        {"iterations", 10}, {"stages", 2}, {"workers", 1}, {"repetitions", 4}, {"datapoints", 120}};
    for (size_t i = 0; i < sizeof timed / sizeof *timed; i++) {
        assert_int_equal(json_array_size(json_object_get(root, timed[i].name)), timed[i].rows);
        assert_string_equal(json_string_value(field(root, timed[i].name, 0, "device")), "opencl:1");
    }
    assert_int_equal(json_integer_value(field(root, "iterations", 2, "median_ns")), 13 * 3600);
    assert_string_equal(json_string_value(field(root, "stages", 0, "stage")), "upload");
    assert_true(json_real_value(field(root, "metrics", 0, "value")) == 2e6);
    assert_int_equal(json_integer_value(field(root, "diffs", 2, "first_mismatch")), 5);
    assert_true(json_is_null(field(root, "diffs", 2, "max_ulps")));
    json_decref(root);
}

static void awkward_text_survives(void **state) {
    (void)state;
    json_t *root = parse(shell(0, "$gpubench show 2 --format json"));
    assert_memory_equal(json_string_value(field(root, "results", 1, "message")), AWKWARD_TEXT,
                        strlen(AWKWARD_TEXT) - 1);
    assert_true(json_is_null(json_object_get(field(root, "results", 0, "metrics"), "not\uFFFD")));
    json_decref(root);
    assert_null(strchr(shell(0, "$gpubench show 2 && $gpubench runs"), '\x1b'));
}

static void runs_marks_the_unfinished(void **state) {
    (void)state;
    json_t *root = parse(shell(0, "$gpubench runs --format json"));
    assert_string_equal(json_string_value(field(root, "runs", 0, "label")), "full");
    assert_int_equal(json_integer_value(field(root, "runs", 0, "failed")), 4);
    assert_string_equal(json_string_value(field(root, "runs", 2, "state")), "unfinished");
    json_decref(root);
    assert_contains(shell(0, "$gpubench show"), "unfinished");
}

/* A command stays on one line, so that it can be copied. */
static void a_gate_fits_the_terminal_and_names_a_swept_default(void **state) {
    (void)state;
    make_sweep_database("two.db", 1);
    make_sweep_database("two.db", 1);
    const char *text = shell_on_terminal(
        3, 60, "$gpubench compare 1 2 --db two.db --threshold 0 --strict >$terminal");
    assert_contains(text, " tiled ts=16 ");
    assert_contains(text, "The gate could not decide");
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1)
        if (line != strstr(text, "To decide:\r\n\r\n") + strlen("To decide:\r\n\r\n"))
            assert_in_range(strcspn(line, "\r"), 0, 60);
    assert_contains(shell(0, "$gpubench history --db two.db"), "tiled ts=16 on cuda:0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gate_fits_the_terminal_and_names_a_swept_default),
        cmocka_unit_test(the_results_of_run_keep_their_contract),
        cmocka_unit_test(the_table_groups_rows_and_explains_failures),
        cmocka_unit_test(filters_choose_results),
        cmocka_unit_test(a_wrong_result_shows_diffs_and_no_times),
        cmocka_unit_test(awkward_text_survives),
        cmocka_unit_test(runs_marks_the_unfinished),
    };
    return cmocka_run_group_tests(tests, make_sample_database, NULL);
}
