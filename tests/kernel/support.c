#include "support.h"

#include <stdlib.h>
#include <string.h>

#include <glib.h>

/* Debian's NumPy is for the system's interpreter, which need not be the first on the path. */
bool find_numpy(void) {
    assert_int_equal(enter_scratch_folder(NULL), 0);
    g_autofree char *found = g_strdup(
        shell(0, "for each in \"$GPUBENCH_PYTHON\" /usr/bin/python3 python3; do "
                 "\"$each\" -c 'import numpy' && printf %s \"$each\" && break; done; true"));
    return *found && !setenv("GPUBENCH_PYTHON", found, 1);
}

const char *run_suite(int exit_status, const char *text, const char *options) {
    scratch_text("k.ini", text);
    gpubench_run(exit_status, text_of("--suite k.ini --repeat 1 --no-flush %s", options));
    return exit_status == 2 ? shell_errors() : query("SELECT status FROM latest");
}

const char *messages(void) {
    return query("SELECT message FROM latest");
}

void expect_examples_to_run(const char *device) {
    static const char *const examples[][2] = {{"sgemm", "--set n=43 --set TS=8"},
                                              {"softmax", "--set rows=3 --set cols=1003"},
                                              {"stencil", "--set n=11"},
                                              {"histogram", "--set n=20000"}};
    for (size_t i = 0; i < LENGTH(examples); i++) {
        const char *suite = text_of(EXAMPLES "/%s/%s.ini", examples[i][0], examples[i][0]);
        assert_in_range(strtol(shell(0, text_of("wc -l <'%s'", suite)), NULL, 10), 1, 15);
        gpubench_run(0, text_of("--suite '%s' --device %s --repeat 1 --no-flush %s", suite, device,
                                examples[i][1]));
        assert_string_equal(query("SELECT status, median_ns > 0 FROM latest"), "ok 1");
    }
}
