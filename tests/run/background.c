#include "background.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* After this long, SIGALRM ends the test. */
enum { PATIENCE_SECONDS = 120 };

pid_t start_gpubench(const char *arguments) {
    const char *command = text_of("exec \"$gpubench\" %s >/dev/null 2>log", arguments);
    scratch_text("log", "");
    /* Orphans then become this process's children. */
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpgid(0, 0);
        signal(SIGINT, SIG_DFL);
        execlp("sh", "sh", "-c", command, NULL);
        _exit(EXIT_FAILURE);
    }
    return child;
}

pid_t start_hanging(const char *command, const char *options) {
    rmdir("hanging"); /* both sides of an earlier gate may have made it */
    setenv("COUNTDOWN_FAULT", "hangs_from_4", 1);
    pid_t child = start_gpubench(text_of("%s " SWEEP "%s", command, options));
    unsetenv("COUNTDOWN_FAULT");
    alarm(PATIENCE_SECONDS);
    while (rmdir("hanging"))
        usleep(10000);
    alarm(0);
    return child;
}

int wait_for_all(pid_t child) {
    int status = -1;
    alarm(PATIENCE_SECONDS);
    assert_int_equal(waitpid(child, &status, 0), child);
    while (wait(NULL) > 0)
        continue;
    alarm(0);
    return status;
}

void expect_sound_database(void) {
    gpubench(0, "runs");
    assert_string_equal(query("PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
}
