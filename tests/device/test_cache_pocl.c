/* PoCL's own cache, which aborts the process if it finds a damaged file. */
#include <stdlib.h>

#include "support/shell.h"
#include "support/test.h"

#define COMPILED "find cache \\( -name program.bc -o -name '*.so' \\)"

static void run_one_case(void) {
    gpubench_run(0, "--suite one.ini --device opencl:pocl --check-only");
}

static void damaged_files_are_made_again_and_sound_ones_are_kept(void **state) {
    (void)state;
    scratch_text("one.ini", "[ceilings]\nprobe = read\nn = 1024\n");
    setenv("GPUBENCH_CACHE", scratch_path("cache"), 1);
    run_one_case();
    const char *before = text_of("%s", shell(0, COMPILED " -printf '%p %T@\\n' | sort"));
    assert_contains(before, "program.bc");
    assert_contains(before, ".so");
    run_one_case();
    assert_string_equal(shell(0, COMPILED " -printf '%p %T@\\n' | sort"), before);
    /* As after a power cut, before they were sealed. */
    shell(0, "find cache -name '*.so' -exec truncate -s 100 {} + -o -name '*.so.seal' -delete");
    /* While the cache is held, they may be another run's work in progress. */
    shell(0, "flock --shared cache/opencl/*/lock \"$gpubench\" devices");
    assert_contains(shell(0, COMPILED), ".so");
    run_one_case();
    shell(0, "find cache/opencl -type f -exec sh -c 'echo damaged >$0' {} \\;");
    run_one_case();
}

int main(void) {
    if (!program_finds_pocl())
        return skip_all("PoCL is not installed");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_files_are_made_again_and_sound_ones_are_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
