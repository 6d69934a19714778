#include "report/plot/gnuplot.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

enum { MOST_SCRIPTS = 256 };

static gb_status run(const char *folder, char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    /* Our scripts are UTF-8, and in another locale gnuplot warns that it cannot convert them. */
    setenv("LC_ALL", "C.UTF-8", 1);
    pid_t child = 0;
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOENT)
        return gb_fail(GB_UNSUPPORTED, "plots need gnuplot, which is not on the PATH; on Debian or "
                                       "Ubuntu: sudo apt-get install gnuplot-nox");
    if (error)
        return gb_fail(GB_FAILED, "cannot start gnuplot: %s", strerror(error));
    int outcome = 0;
    if (waitpid(child, &outcome, 0) < 0)
        return gb_fail(GB_FAILED, "cannot wait for gnuplot: %s", strerror(errno));
    if (!WIFEXITED(outcome) || WEXITSTATUS(outcome))
        return gb_fail(GB_FAILED, "gnuplot could not draw the plots in %s", folder);
    return GB_OK;
}

gb_status gb_run_gnuplot(const char *folder, const gb_list *names, bool share_starts) {
    size_t batch = share_starts ? MOST_SCRIPTS : 1;
    gb_status status = GB_OK;
    for (size_t first = 0; first < names->count && !status; first += batch) {
        /* The user's ~/.gnuplot would make the image differ from machine to machine. */
        char *arguments[MOST_SCRIPTS + 3] = {"gnuplot", "--default-settings"};
        char **scripts = arguments + 2;
        for (size_t i = 0; i < batch && first + i < names->count; i++)
            scripts[i] = gb_format("%s.gp", ((char **)names->items)[first + i]);
        status = run(folder, arguments);
        for (; *scripts; scripts++)
            free(*scripts);
    }
    return status;
}
