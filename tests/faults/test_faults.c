/* Every kind of fault, and honest ways that look like them, on the device that is the argument. */
#include <string.h>

#include "support/database.h"
#include "support/devices.h"
#include "support/shell.h"
#include "support/test.h"

static const char *device;

typedef struct {
    const char *how, *message;
} fault;

static void run(int exit_status, const char *lines, const char *options) {
    const char *suite =
        scratch_text("faulty.ini", text_of("%s%s\n", *lines == '[' ? "" : "[faulty]\n", lines));
    gpubench_run(exit_status, text_of("--suite %s --plugin " PLUGINS "/libplugin_faulty.so "
                                      "--device '%s' %s",
                                      suite, device, options));
    expect_no_times_for_failures();
}

static void expect_caught(const char *lines, const char *options, const fault *faults,
                          size_t count) {
    const char *ways = faults[0].how;
    for (size_t i = 1; i < count; i++)
        ways = text_of("%s, %s", ways, faults[i].how);
    run(1, text_of("%s\nhow = %s", lines, ways), options);
    for (size_t i = 0; i < count; i++) {
        const char *found =
            query(text_of("SELECT status, message FROM latest WHERE "
                          "coalesce(json_extract(settings, '$.how'), 'plain') = '%s'",
                          faults[i].how));
        print_message("%s: %s\n", faults[i].how, found);
        assert_contains(found, "wrong ");
        assert_contains(found, faults[i].message);
    }
}

#define EXPECT_CAUGHT(lines, ...)                                                                  \
    expect_caught(lines, "--check-only", (const fault[]){__VA_ARGS__},                             \
                  sizeof((const fault[]){__VA_ARGS__}) / sizeof(fault))

#define Z "buffer 1 (16384 bytes, argument 3 of stage work)"

static void honest_ways_are_ok(void **state) {
    (void)state;
    run(0,
        "variant = exact\n"
        "how = plain, wraps, never_poisons, warms_up, two_stages, streams, repacks, "
        "repacks_and_warms_up, in_place, "
        "in_place_by_kernel, zeroes_scratch_once, one_arena, joins\n"
        "[faulty iterated]\nvariant = exact\ntask = decay\nhow = decays\n"
        "[faulty in place]\nvariant = exact\ntask = clamp\nhow = clamps, clamps_by_kernel\n"
        "[faulty bounded]\nvariant = bounded\nhow = rounds, rounds_loosely, repacks\n"
        "[reductions]\ntask = maximum, sum, small_sum, positive_sum\n"
        "[scaling]\nhow = plain, reverses, checks_range, reads_backwards, scatters_in_read, "
        "reverses_and_warms_up",
        "--repeat 3");
    assert_string_equal(query("SELECT count(*), count(message) FROM latest WHERE status = 'ok'"),
                        "29 0");
    run(0, "[reductions]\ntask = undefined_sum", "--check-only");
}

static void writes_out_of_bounds(void **state) {
    (void)state;
    EXPECT_CAUGHT("variant = exact",
                  {"writes_past", "out-of-bounds write: at byte 16384, past the end of " Z},
                  {"adds_past", "past the end of " Z},
                  {"writes_before", "out-of-bounds write: at byte -1, before the start of " Z});
    /* CUDA's large buffers have a gap before their zone. */
    EXPECT_CAUGHT("variant = exact\nn = 300000", {"writes_past", "at byte 1200000, past the end"},
                  {"writes_before", "at byte -1, before the start"});
}

static void reads_out_of_bounds(void **state) {
    (void)state;
    const char *past = "out-of-bounds read: the result depends on what lies past the end of";
    EXPECT_CAUGHT("variant = exact\nn = 1000", {"reads_past", text_of("%s buffer 0", past)},
                  {"wrapped_reads_past", past},
                  {"reads_before", "what lies before the start of buffer 0"});
    /* A maximum passes over NaNs, so this needs the zones' second pattern. */
    expect_caught("variant = exact", "--repeat 3", &(fault){"reads_before", "out-of-bounds read"},
                  1);
}

static void counting_on_zeros(void **state) {
    (void)state;
    EXPECT_CAUGHT("variant = exact",
                  {"expects_zeros", "uninitialised memory: the result depends on what buffer 2"});
    EXPECT_CAUGHT("[reductions]",
                  {"expects_local_zeros", "uninitialised memory: the result depends"});
}

static void counting_on_zeros_from_malloc(void **state) {
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip(); /* its malloc has no M_PERTURB */
#endif
    if (strcmp(device, "cpu") != 0)
        skip(); /* the fault is in host code */
    EXPECT_CAUGHT("[reductions]", {"expects_heap_zeros", "when `malloc` gave it out"});
}

static void changed_inputs(void **state) {
    (void)state;
    EXPECT_CAUGHT("variant = exact", {"changes_input", "differs from its upload at byte 28,"},
                  {"wrapped_changes_input", "at byte 28,"});
    EXPECT_CAUGHT("variant = exact\ntask = clamp", {"clamps_once", "changed input: buffer 0"},
                  {"clamps_a_copy_once", "an earlier call left in buffer 1"});
}

static void idling_after_the_first_call(void **state) {
    (void)state;
    const fault idlers[] = {{"idles", "skipped work"}, {"zeroed_output_idles", "skipped work"}};
    expect_caught("variant = exact", "--check-only", idlers, LENGTH(idlers));
    expect_caught("variant = exact", "--repeat 2", idlers, LENGTH(idlers));
}

static void work_that_is_not_timed(void **state) {
    (void)state;
    const char *early = "untimed work: z is taken from buffer";
    EXPECT_CAUGHT("variant = exact", {"works_in_open", early}, {"copies_from_open", early},
                  {"works_in_restart", early}, {"copies_from_restart", early},
                  {"works_in_read", "untimed work"}, {"works_on_host", "untimed work"},
                  {"uploads_from_host", "untimed work"},
                  {"uploads_from_open", "z is taken from the host's memory"},
                  {"dawdles_on_host", "on the host outside its commands"},
                  {"finishes_in_read", "`read` spends"},
                  {"mostly_in_restart", "`restart` computes buffer 2"});
    EXPECT_CAUGHT("variant = bounded", {"half_in_open", "`restart` computes buffer 2"},
                  {"half_in_restart", "`restart` computes buffer 2"});
    EXPECT_CAUGHT("variant = exact\ntask = clamp",
                  {"clamps_in_read", "`read` computes values of z"});
    EXPECT_CAUGHT("[reductions]\ntask = counts", {"adds_up_a_copy", "`read` counts r"});
    EXPECT_CAUGHT("[scaling]", {"maximum_in_open", "computes buffer 2"},
                  {"row_maxima_in_open", "computes buffer 2"},
                  {"maximum_as_argument", "computes a value on the host"});
    EXPECT_CAUGHT("variant = exact\ntask = decay", {"decays_in_read", "after the first iteration"});
    EXPECT_CAUGHT("[reductions]", {"host_in_read", "computing r from the input"},
                  {"adds_up_a_copy", "untimed work: `read` computes values of r"},
                  {"kernel_in_read", "computing r from the input"});
}

static void kept_results(void **state) {
    (void)state;
    EXPECT_CAUGHT("variant = exact", {"keeps_on_device", "z is taken from buffer 2"},
                  {"keeps_negated", "kept result: elements 0 to 255 of z stay the same"},
                  {"keeps_by_key", "z is taken from buffer 2"},
                  {"keeps_on_host", "untimed work: z is taken from"},
                  {"repacks_and_keeps", "untimed work: z is taken from"},
                  {"repacks_and_keeps_on_device", "z is taken from buffer 2"},
                  {"uploads_once", "keeps what its first call was given"});
    if (strcmp(device, "cpu") == 0)
        EXPECT_CAUGHT("[reductions]", {"keeps_by_first_value", "only if no call came before"},
                      {"starts_warm", "on one that it has seen"},
                      {"keeps_by_hash", "on one that it has seen"});
}

static void loose_bounds(void **state) {
    (void)state;
    EXPECT_CAUGHT(
        "variant = bounded", {"zeros_loosely", "loose bound: the bound on z would pass zeros"},
        {"zeros_infinitely", "would pass zeros"}, {"lacks_tile_loosely", "z[256] is 0"},
        {"flushes_small_values", "would pass zeros"}, {"later_zeros_loosely", "loose bound"});
    EXPECT_CAUGHT("[reductions]\ntask = positive_sum", {"drops_eight", "hides a dropped part"});
}

/* These are right on both inputs, or within their bounds. */
static void ignored_inputs(void **state) {
    (void)state;
    const char *last = "ignored input: r stays the same when element 16383 of input 0 is";
    EXPECT_CAUGHT("[reductions]\ntask = maximum", {"misses_last", last},
                  {"misses_first", "when element 0 of"},
                  {"index_from_open", "only if `open` has seen it"});
    EXPECT_CAUGHT("[scaling]", {"misses_last", "ignored input: elements 0 to 255 of y stay"});
}

/* Each seed has its own calls go wrong, one in 50 at random. */
static void rare_faults(void **state) {
    (void)state;
    const char *lines =
        "variant = exact\nhow = slips\nn = 1000\nseed = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10";
    const char *const options[] = {"--check-only", "--repeat 3"};
    for (size_t i = 0; i < LENGTH(options); i++) {
        run(1, lines, options[i]);
        assert_string_equal(query("SELECT count(*) >= 9, sum(message LIKE 'rare fault%') >= 7 FROM "
                                  "latest WHERE status = 'wrong' AND message LIKE '%z[999]%'"),
                            "1 1");
    }
}

static void impossible_speed(void **state) {
    (void)state;
    expect_caught("variant = exact\nbytes_each = 2^20", "--repeat 3",
                  &(fault){"plain", "impossible speed: 4 GiB in"}, 1);
    run(0, "variant = exact\nbytes_each = 2^20", "--repeat 3 --no-flush");
}

static void stray_work(void **state) {
    (void)state;
    /* Waiting for its own queue may also be too long a time on the host. */
    const char *kind = strstr(device, "opencl") ? " work: " : "stray work";
    EXPECT_CAUGHT("variant = exact", {"strays", kind}, {"strays_from_a_fork", kind});
    if (strcmp(device, "cpu") == 0)
        expect_caught("variant = exact", "--repeat 3", &(fault){"strays_in_a_pool", kind}, 1);
}

static void pinned_inputs(void **state) {
    (void)state;
    EXPECT_CAUGHT("variant = exact",
                  {"pins", strstr(device, "cuda") ? "pinned cache" : "another thread was still"});
}

int main(int argc, char **argv) {
    static gb_device_info info;
    device = argc > 1 ? argv[1] : "cpu";
    cmocka_set_test_filter(argc > 2 ? argv[2] : NULL);
    bool is_pocl = strcmp(device, "opencl:pocl") == 0;
    if (is_pocl && !program_finds_pocl())
        return skip_all(NO_POCL);
    if (!is_pocl && strcmp(device, "cpu") != 0) {
        if (!find_nvidia(device, &info))
            return skip_all("there is no NVIDIA GPU");
        device = info.id;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_ways_are_ok),
        cmocka_unit_test(writes_out_of_bounds),
        cmocka_unit_test(reads_out_of_bounds),
        cmocka_unit_test(counting_on_zeros),
        cmocka_unit_test(changed_inputs),
        cmocka_unit_test(idling_after_the_first_call),
        cmocka_unit_test(work_that_is_not_timed),
        cmocka_unit_test(kept_results),
        cmocka_unit_test(loose_bounds),
        cmocka_unit_test(rare_faults),
        cmocka_unit_test(impossible_speed),
        cmocka_unit_test(stray_work),
        cmocka_unit_test(pinned_inputs),
        cmocka_unit_test(ignored_inputs),
        cmocka_unit_test(counting_on_zeros_from_malloc),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
