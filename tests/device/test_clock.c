/* Times on the simulated GPU of fakes/gpu_time.c, whose true ones are known. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/clock.h"
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

/* That library is CUPTI too. */
#define RECORDS "GPUBENCH_CUPTI=libcuda.so.1"
#define EVENTS "GPUBENCH_CUPTI=off"

static const char *program_with(int exit_status, const char *variables, const char *arguments) {
    return shell(exit_status,
                 text_of("env -u GPUBENCH_NVRTC CUDA_VISIBLE_DEVICES=0 LD_LIBRARY_PATH='" FAKES
                         "' GPUBENCH_CACHE=cache GPUBENCH_AUDIT=off %s \"$gpubench\" %s",
                         variables, arguments));
}

static void run(int exit_status, const char *variables, const char *parameters) {
    scratch_text("one.ini", text_of("[launches]\n%s\n", parameters));
    program_with(exit_status, variables,
                 "run --suite one.ini --plugin '" LAUNCHES "' --device cuda --repeat 60");
}

static void expect_time(const char *variables, const char *parameters, double truth, double error) {
    run(0, variables, parameters);
    double median = strtod(query("SELECT median_ns FROM latest"), NULL);
    if (!(fabs(median - truth) <= error))
        fail_msg("%s, %s: %.0f ns is not within %.0f of %.0f", variables, parameters, median, error,
                 truth);
}

static const char *latest_clock(void) {
    return query("SELECT timer, tick_ns, round(floor_ns / 100.0), round(overhead_ns / 100.0) FROM "
                 "measurements ORDER BY id DESC LIMIT 1");
}

static void both_timers_give_the_kernels_own_time(void **state) {
    (void)state;
    expect_time(RECORDS, "groups = 100", 1110, 20);
    assert_string_equal(latest_clock(), "cupti 32 10.0 -");
    expect_time(EVENTS, "groups = 100", 1100, 20);
    assert_string_equal(latest_clock(), "events 32 10.0 25.0");
    assert_contains(program_with(3, "", "compare 1 2"),
                    "the timer differs: it was cupti, and is events");
    assert_contains(program_with(0, "", "report --out report.html >/dev/null && cat report.html"),
                    "ticks every 32 ns");
    expect_time(RECORDS, "launches = 20", 39020, 40);
    expect_time(EVENTS, "launches = 20", 39020, 200);
    expect_time(RECORDS, "launches = 20\nnative = 1", 39020, 40);
    expect_time(EVENTS " FAKE_TICK=1024", "groups = 9600", 10600, 200);
}

static void what_records_add_or_miss_is_made_good(void **state) {
    (void)state;
    expect_time(RECORDS, "groups = 100000", 101000, 1100);
    expect_time(RECORDS, "groups = 100000\nnative = 1", 101000, 1100);
    expect_time(RECORDS, "native = 1\nwaits = 1", 103000, 100);
}

static void without_records_the_events_stand_in_and_devices_says_why(void **state) {
    (void)state;
    static const char *const lacks[][2] = {
        {RECORDS " FAKE_FAILURE=cuptiSubscribe=39", "no CUPTI: cuptiSubscribe failed"},
        {RECORDS " CUDA_INJECTION64_PATH=tool.so", "no CUPTI: another tool is attached"},
        {RECORDS " FAKE_BLANK=1", "no CUPTI: its records give an empty kernel 0"},
    };
    for (size_t i = 0; i < LENGTH(lacks); i++) {
        const char *row = strstr(program_with(0, lacks[i][0], "devices --format csv"), "cuda:0");
        assert_contains(row, ",\"events\",32,");
        assert_contains(row, lacks[i][1]);
    }
    run(3, "GPUBENCH_CUPTI=absent.so", "");
    assert_contains(query("SELECT message FROM latest"), "GPUBENCH_CUPTI must name the library");
}

static const char *without_cost(int second_queue) {
    gb_timed_step steps[] = {
        {.interval = {0, 3000}, .is_kernel = true},
        {.interval = {4000, 9000}, .is_transfer = true},
        {.interval = {10000, 20000}, .is_kernel = true, .has_inner_events = true},
        {.interval = {20100, 20900}}};
    steps[1].step.queue = second_queue;
    g_autoptr(GArray) timeline =
        g_array_append_vals(GB_ARRAY_OF(gb_timed_step), steps, LENGTH(steps));
    gb_remove_cost(timeline, (gb_timing_cost){.inside = 2000, .between = 500});
    const char *text = "";
    GB_EACH_IN (const gb_timed_step, step, timeline)
        text = text_of("%s %d-%d", text, (int)step->interval.start, (int)step->interval.end);
    return text;
}

static void only_one_queue_closes_up_and_no_command_vanishes(void **state) {
    (void)state;
    assert_string_equal(without_cost(0), " 0-1000 2000-7000 7500-13000 13000-13101");
    assert_string_equal(without_cost(1), " 0-1000 4000-9000 10000-15500 20100-20201");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_timers_give_the_kernels_own_time),
        cmocka_unit_test(what_records_add_or_miss_is_made_good),
        cmocka_unit_test(without_records_the_events_stand_in_and_devices_says_why),
        cmocka_unit_test(only_one_queue_closes_up_and_no_command_vanishes),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
