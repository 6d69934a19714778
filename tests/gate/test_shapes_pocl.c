/* Tuned shapes of a plug-in's real kernel, from the command line. */
#include "support.h"
#include "support/devices.h"
#include "support/planting.h"

#define PLUGIN " --plugin '" SAXPY "' "
#define SELECTION " --suite saxpy.ini --device opencl:pocl --repeat 1 --no-flush" PLUGIN

#define TUNED "{\"each\":4} {\"each\":4} 1"
#define UNTUNED "- {\"each\":1} 0"

static const char *shape_of(const char *arguments) {
    gpubench(0, arguments);
    return query("SELECT tuned_settings, launch_shape, kernel_options LIKE '%EACH=4%' FROM latest");
}

static void every_declared_value_is_tried(void **state) {
    (void)state;
    scratch_text("saxpy.ini", "[saxpy]\nn = 5000\n");
    assert_contains(gpubench(0, "list --parameters" PLUGIN), "4, 16");
    assert_contains(gpubench(0, "tune --processes 2 --format json" SELECTION), "\"tried\": 3");
    assert_string_equal(query("SELECT count(*) FROM tunings; SELECT count(*) FROM runs"), "1; 0");
    gpubench(2, "tune --check-only" SELECTION);
    gpubench(2, "tune --list" SELECTION);

    /* The winner is up to this machine's clock, so the tests that follow get a known one. */
    gpubench_run(0, "--set each=4" SELECTION);
    query("UPDATE tunings SET (tuned_settings, kernel_digest) = (SELECT settings, kernel_digest"
          " FROM latest)");
}

static void a_replay_takes_the_shape_of_its_run(void **state) {
    (void)state;
    assert_string_equal(shape_of("run --label tuned" SELECTION), TUNED);
    assert_string_equal(shape_of("run --untuned" SELECTION), UNTUNED);
    assert_string_equal(shape_of("replay latest" PLUGIN), UNTUNED);
    assert_string_equal(shape_of("replay tuned" PLUGIN), TUNED);
    assert_contains(gpubench(0, "replay tuned --untuned" PLUGIN), "the launch shape was");
}

static void a_changed_kernel_loses_its_shape(void **state) {
    (void)state;
    plant("mine", "portable.h", "#define ITEM ", "#define  ITEM ");
    assert_string_equal(shape_of("run --kernels mine" SELECTION), UNTUNED);
    assert_contains(shell_errors(), "tuned for another driver, thread count or code: 1");
}

int main(void) {
    if (!program_finds_pocl())
        return skip_all(NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_declared_value_is_tried),
        cmocka_unit_test(a_replay_takes_the_shape_of_its_run),
        cmocka_unit_test(a_changed_kernel_loses_its_shape),
    };
    return cmocka_run_group_tests(tests, start_afresh, NULL);
}
