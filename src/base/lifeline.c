#include "base/lifeline.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

int gb_run_on_lifeline(const char *command) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return -1;
    fcntl(ends[0], F_SETFD, 0);
    char *line = g_strdup_printf("export GPUBENCH_LIFELINE=%d; %s", ends[0], command);
    int ending = system(line);
    free(line);
    close(ends[0]);
    close(ends[1]);
    return ending;
}

/* Nothing is ever written, so SIGIO comes only when the other end closes, and it is fatal. */
bool gb_hold_lifeline(void) {
    const char *number = getenv("GPUBENCH_LIFELINE");
    struct pollfd line = {.fd = number ? (int)strtol(number, NULL, 10) : -1};
    struct stat file;
    if (line.fd <= STDERR_FILENO || fstat(line.fd, &file) || !S_ISFIFO(file.st_mode))
        return false;
    fcntl(line.fd, F_SETOWN, getpid());
    fcntl(line.fd, F_SETFL, O_ASYNC);
    if (poll(&line, 1, 0) > 0)
        raise(SIGIO);
    return true;
}
