#include "support/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

static char *output, *errors;

int enter_scratch_folder(void **state) {
    (void)state;
    return chdir(scratch_path("")) || setenv("gpubench", PROGRAM, 1);
}

const char *shell(int exit_status, const char *command) {
    char *const arguments[] = {"sh", "-c", (char *)text_of("{ %s; } >stdout 2>stderr", command),
                               NULL};
    pid_t child = 0;
    int outcome = -1;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &outcome, 0), child);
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

const char *shell_on_terminal(int exit_status, unsigned short width, const char *command) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_col = width}), 0);
    assert_null(
        strchr(shell(exit_status, text_of("terminal=%s; %s", ptsname(terminal), command)), '\r'));
    static char text[8192];
    size_t size = 0;
    for (ssize_t got = 0; (got = read(terminal, text + size, sizeof text - 1 - size)) > 0;)
        size += got;
    text[size] = '\0';
    close(terminal);
    return text;
}

const char *gpubench_run(int exit_status, const char *options) {
    return shell(exit_status, text_of("\"$gpubench\" run %s", options));
}

bool program_finds_pocl(void) {
    assert_int_equal(enter_scratch_folder(NULL), 0);
    return strstr(shell(0, "\"$gpubench\" devices --format json"), "\"PoCL\"");
}
