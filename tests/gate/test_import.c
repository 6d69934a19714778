/* Made-up files in the layouts of Google Benchmark and nvbench. */
#include <string.h>

#include "support.h"

static void import_in_unit(const char *times, double factor, const char *unit) {
    for (int i = 0; i < 3; i++)
        scratch_text(text_of("%d.json", i), benchmark_json(times, factor * (1 + i / 1000.0), unit));
    gpubench(0, "import 0.json 1.json 2.json");
}

static void a_change_of_unit_is_no_change(void **state) {
    (void)state;
    import_in_unit("a=1500", 1, "us");
    import_in_unit("a=1500", 1e-3, "ms");
    assert_string_equal(results(0, "compare 1 2 --strict", "verdict,ratio,promise"),
                        "same 1.0 unchecked");
}

static void fractions_of_a_nanosecond_count(void **state) {
    (void)state;
    import_in_unit("a=1.49 b=0.3", 1, "ns");
    import_in_unit("a=1.5 b=0.4", 1, "ns");
    assert_string_equal(results(1, "compare 1 2", "verdict,ratio"), "slower 1.33; same 1.01");
}

#define ROW(name, rest) "{\"name\": \"" name "\", \"time_unit\": \"us\", " rest "}"
#define AGGREGATE(run, kind, rest)                                                                 \
    ROW(run "_" kind, "\"run_name\": \"" run                                                       \
                      "\", \"run_type\": \"aggregate\", \"aggregate_name\": \"" kind "\", " rest)

static const char google_rows[] =
    "{\"context\": {\"num_cpus\": 2, \"caches\": [{\"size\": 32768}]}, \"benchmarks\": "
    "[\n" ROW("repeated", "\"real_time\": 1, \"rate\": NaN") ",\n" ROW(
        "repeated",
        "\"real"
        "_time"
        "\": "
        "9, "
        "\"rate"
        "\": "
        "-Infin"
        "ity") ",\n" ROW("repeated",
                         "\"real_time\": 2, \"label\": \"\\\"NaN\"") ",\n" AGGREGATE("repeate"
                                                                                     "d",
                                                                                     "mean",
                                                                                     "\"real_"
                                                                                     "time\": "
                                                                                     "4") ","
                                                                                          "\n" AGGREGATE("only", "mean", "\"real_time\": 5") ",\n" AGGREGATE(
                                                                                              "onl"
                                                                                              "y",
                                                                                              "medi"
                                                                                              "an",
                                                                                              "\"re"
                                                                                              "al_"
                                                                                              "time"
                                                                                              "\": "
                                                                                              "6") ",\n" AGGREGATE("only",
                                                                                                                   "cv",
                                                                                                                   "\"real_"
                                                                                                                   "time\": "
                                                                                                                   "0.1") ","
                                                                                                                          "\n" AGGREGATE("growth", "BigO", "\"real_coefficient\": 3") ",\n" ROW("NaN inf", "\"real_time\": 0, \"error_occurred\": true, \"error_message\": \"no file\"") ",\n" ROW(
                                                                                                                              "skipped",
                                                                                                                              "\"real_time\": 0, \"skipped\": true, \"skip_message\": \"no GPU\"") "]}\n";

static void repetitions_aggregates_and_errors_are_read_however_the_file_was_saved(void **state) {
    (void)state;
    scratch_text("clean.json", google_rows);
    shell(0,
          "{ printf '\\357\\273\\277\\r\\n'; sed 's/$/ \\r/' clean.json; } | gzip >saved.json.gz");
    for (int i = 0; i < 2; i++) {
        gpubench(0, i ? "import saved.json.gz" : "import clean.json");
        assert_string_equal(
            query(
                "SELECT case_name, status, median_ns, processes, repetitions, message FROM latest"),
            "repeated ok 2000 1 3 -; only ok 6000 1 1 -; NaN inf crashed - 0 0 no file; skipped "
            "unsupported - 0 0 no GPU");
    }
}

static void import_nvbench(int device, const char *gpu, const char *seconds,
                           const char *items_per_second) {
    for (int i = 0; i < 3; i++)
        scratch_text(text_of("%d.json", i),
                     text_of("{\"meta\": {\"argv\": [\"./bench\", \"%d\"]}, \"devices\": [{\"id\": "
                             "%d, \"name\": \"%s\", \"number_of_sms\": 132}],"
                             "\"benchmarks\": [{\"name\": \"copy\", \"states\": [{\"name\": "
                             "\"Device=%d T=F32\", \"device\": %d, \"summaries\": ["
                             "{\"tag\": \"nv/batch/time/gpu/mean\", \"data\": [{\"name\": "
                             "\"value\", \"value\": \"9\"}]},"
                             "{\"tag\": \"nv/cold/time/gpu/mean\", \"data\": [{\"name\": "
                             "\"value\", \"value\": \"%s\"}]},"
                             "{\"tag\": \"nv/cold/bw/item_rate\", \"data\": [{\"name\": \"value\", "
                             "\"value\": \"%s\"}]}]}]}]}",
                             i, device, gpu, device, device, seconds, items_per_second));
    gpubench(0, "import 0.json 1.json 2.json");
}

static void nvbench_s_results_are_gated_by_hardware_and_work(void **state) {
    (void)state;
    import_nvbench(0, "H100", "0.001", "1e9");
    assert_string_equal(query("SELECT case_name, variant, device, median_ns FROM latest"),
                        "copy/T=F32 cold cuda:0 1000000");
    import_nvbench(3, "H100", "0.001", "1e9");
    assert_string_equal(results(0, "gate --baseline 1", "verdict"), "same");
    import_nvbench(0, "H100", "0.002", "5e8");
    assert_string_equal(results(1, "compare 1 3", "verdict,command"),
                        "slower ./bench --benchmark copy");
    import_nvbench(0, "H100", "0.002", "1e9");
    assert_string_equal(results(3, "compare 1 4", "verdict"), "incomparable");
    import_nvbench(0, "A100", "0.001", "1e9");
    assert_string_equal(results(3, "compare 1 5", "verdict"), "incomparable");
}

static void a_time_that_is_no_number_fails_without_being_printed(void **state) {
    (void)state;
    import_nvbench(0, "H100", "0.001", "1e9");
    import_nvbench(0, "H100", "-nan", "-nan");
    static const char *const formats[] = {"table", "json", "csv", "markdown", "junit"};
    for (size_t i = 0; i < LENGTH(formats); i++) {
        const char *printed = gpubench(1, text_of("compare 1 2 --format %s", formats[i]));
        assert_contains(printed, "every sample was throttled");
        assert_null(strcasestr(printed, "nan"));
    }
}

static void a_bad_file_is_named_and_nothing_is_stored(void **state) {
    (void)state;
    const char *good = benchmark_json("a=1", 1, "us");
    const char *const faults[][2] = {
        {"{\"benchmarks\": [\n{\"name\": \"a\",\n", "bad.json:3: this is not valid JSON"},
        {"[1]", "neither Google Benchmark nor nvbench"},
        {"{\"benchmarks\": []}", "holds no result"},
        {"{\"benchmarks\": [7]}", "a benchmark has no name"},
        {"{\"benchmarks\": [{\"name\": \"a\", \"states\": {}}]}", "from before 1.0"},
        {benchmark_json("a=1", 1, "min"), "a has the time_unit \"min\""},
        {"{\"benchmarks\": [" ROW("a", "\"real_time\": 1") "]}", "other hardware"},
        {"{\"benchmarks\": [" ROW("b", "\"family_index\": 0") "," ROW("b",
                                                                      "\"family_index\": 1") "]}",
         "two benchmarks are called b"},
        {good, "must not count twice"},
    };
    scratch_text("good.json", good);
    for (size_t i = 0; i < LENGTH(faults); i++) {
        scratch_text("bad.json", faults[i][0]);
        gpubench(2, "import good.json bad.json");
        assert_contains(shell_errors(), faults[i][1]);
    }
    shell(1, "test -e results");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_change_of_unit_is_no_change, start_afresh),
        cmocka_unit_test_setup(fractions_of_a_nanosecond_count, start_afresh),
        cmocka_unit_test_setup(
            repetitions_aggregates_and_errors_are_read_however_the_file_was_saved, start_afresh),
        cmocka_unit_test_setup(nvbench_s_results_are_gated_by_hardware_and_work, start_afresh),
        cmocka_unit_test_setup(a_time_that_is_no_number_fails_without_being_printed, start_afresh),
        cmocka_unit_test_setup(a_bad_file_is_named_and_nothing_is_stored, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
