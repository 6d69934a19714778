#include "report/shell.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "store/samples.h"
#include "support/test.h"

static char *output, *errors;

int make_sample_database(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("results/gpubench.db");
    add_full_run(store, "full");
    add_awkward_run(store);
    gb_measurement_record record = sample_measurement("fused", &sample_devices[1], 2, 100);
    record.median = record.median_low = record.median_high = GB_NONE;
    record.repetitions.count = record.datapoints.count = 0;
    add_sample(store, begin_sample_run(store, NULL), &record);
    gb_store_close(store);
    return chdir(scratch_path("")) || unsetenv("GPUBENCH_DB") || setenv("gpubench", PROGRAM, 1);
}

const char *shell(int exit_status, const char *command) {
    char *line = gb_format("{ %s; } >stdout 2>stderr", command);
    char *const arguments[] = {"sh", "-c", line, NULL};
    pid_t child = 0;
    int outcome = -1;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &outcome, 0), child);
    free(line);
    free(output);
    free(errors);
    output = contents_of("stdout", NULL);
    errors = contents_of("stderr", NULL);
    if (!WIFEXITED(outcome) || WEXITSTATUS(outcome) != exit_status)
        fail_msg("%s: exit status %d, not %d\n%s", command, WEXITSTATUS(outcome), exit_status,
                 errors);
    return output;
}

const char *shell_errors(void) {
    return errors;
}

int count_of(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}
