/* The timing protocol, on the toy's clock. */
#include "measure/trial.h"
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"
#include "toy.h"

#define OF_LATEST " JOIN latest USING (measurement_id) "

static const char *summary(gb_timing_rules rules, const char *pace) {
    gb_run_request request = toy_request();
    request.rules = rules;
    run_toy(request, text_of("variant = exact\npace = %s", pace));
    return query("SELECT stop_reason, repetitions, median_low_ns, median_ns, median_high_ns "
                 "FROM latest");
}

static void a_span_covers_the_iterations_and_nothing_else(void **state) {
    (void)state;
    assert_string_equal(summary((gb_timing_rules){.repetitions = 2}, "steady"),
                        "count 2 3000 3000 3000");
    assert_string_equal(query("SELECT repetition, iteration, stage, start_ns, duration_ns FROM "
                              "datapoints" OF_LATEST "ORDER BY sequence"),
                        "0 0 work 0 1000; 0 1 work 1000 1000; 0 2 work 2000 1000; "
                        "1 0 work 0 1000; 1 1 work 1000 1000; 1 2 work 2000 1000");
}

static void the_checking_pass_and_the_warm_up_are_not_timed(void **state) {
    (void)state;
    assert_string_equal(summary((gb_timing_rules){.repetitions = 3}, "slowing"),
                        "count 3 9000 12000 15000");
}

static void each_reason_to_stop_is_recorded(void **state) {
    (void)state;
    assert_string_equal(summary((gb_timing_rules){.budget = 1}, "steady"),
                        "precise 10 3000 3000 3000");
    assert_string_equal(summary((gb_timing_rules){.budget = 1e-9}, "steady"),
                        "budget 3 3000 3000 3000");
    assert_string_equal(summary((gb_timing_rules){.budget = 70e-6}, "slowing"),
                        "budget 5 9000 15000 21000");
    assert_string_equal(summary((gb_timing_rules){.budget = 1}, "alternating"),
                        "count 1000 3000 4500 6000");
    assert_string_equal(summary((gb_timing_rules){.check_only = true}, "steady"),
                        "check_only 0 - - -");
}

/* After ten spans, of which half lie so far below the middle and half so far above it. */
static const char *reason_after(const gb_job *job, int64_t middle, int64_t off, double seconds) {
    g_autoptr(GArray) spans = GB_ARRAY_OF(int64_t);
    for (int i = 0; i < 10; i++)
        gb_append(spans, &(int64_t){i % 2 ? middle + off : middle - off});
    const char *reason = gb_reason_to_stop(job, (gb_timed_so_far){10, 10, spans, 1, seconds});
    return reason ? reason : "goes on";
}

static void a_cpu_gives_up_on_precision_but_not_on_a_usable_interval(void **state) {
    (void)state;
    gb_job job = {.rules = {.budget = 0.3, .gives_up = true}, .device.is_cpu = true};
    assert_string_equal(reason_after(&job, 1000000, 4000, 0.05), "precise");
    assert_string_equal(reason_after(&job, 1000000, 10000, 0.05), "goes on"); /* to be precise */
    assert_string_equal(reason_after(&job, 1000000, 48000, 0.05), "noisy");
    assert_string_equal(reason_after(&job, 1000000, 52000, 0.05), "goes on");
    assert_string_equal(reason_after(&job, 1000000, 48000, 0.3), "budget");
    assert_string_equal(reason_after(&job, 16000, 2900, 0.05), "noisy");
    assert_string_equal(reason_after(&job, 16000, 3100, 0.05), "goes on");
    assert_string_equal(reason_after(&job, 4000, 900, 0.05), "goes on");
    job.device.is_cpu = false;
    assert_string_equal(reason_after(&job, 1000000, 48000, 0.05), "goes on");
    job.device.is_cpu = true;
    job.rules.gives_up = false;
    assert_string_equal(reason_after(&job, 1000000, 48000, 0.05), "goes on");
}

static void events_of_no_length_are_kept_but_not_believed(void **state) {
    (void)state;
    assert_string_equal(summary((gb_timing_rules){.repetitions = 3}, "unseen_once"),
                        "count 2 3000 3000 3000");
    assert_string_equal(query("SELECT believed FROM repetitions" OF_LATEST), "1; 0; 1");
    assert_string_equal(summary((gb_timing_rules){.repetitions = 3}, "unseen"),
                        "count 0 15000 15000 15000");
    assert_contains(query("SELECT message FROM latest"), "the time is the host's");
}

static void each_process_counts_once(void **state) {
    (void)state;
    gb_run_request request = toy_request();
    request.processes = 3;
    run_toy(request, "variant = exact\npace = by_process");
    assert_string_equal(query("SELECT processes, repetitions FROM latest"), "3 9");
    assert_string_equal(
        query("SELECT median_low_ns || '; ' || median_ns || '; ' || "
              "median_high_ns FROM latest"),
        query("SELECT DISTINCT p.median_ns FROM processes p" OF_LATEST "ORDER BY 1"));
    assert_string_equal(query("SELECT name, value FROM metrics" OF_LATEST), "value 1.75");
}

int main(int argc, char **argv) {
    serve_if_worker(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_span_covers_the_iterations_and_nothing_else),
        cmocka_unit_test(the_checking_pass_and_the_warm_up_are_not_timed),
        cmocka_unit_test(each_reason_to_stop_is_recorded),
        cmocka_unit_test(a_cpu_gives_up_on_precision_but_not_on_a_usable_interval),
        cmocka_unit_test(events_of_no_length_are_kept_but_not_believed),
        cmocka_unit_test(each_process_counts_once),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
