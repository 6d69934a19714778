/* Temporary folders. A killed process cannot tidy up, so each folder has a watchdog: a shell in a
 * session of its own, which removes it when the pipe from this process closes. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"

typedef struct {
    const char *path;
    pid_t process;
    int pipe;
} watchdog;

static gb_list watchdogs = {.item_size = sizeof(watchdog)};

/* A worker that is still dying may write there once more. */
static const char script[] =
    "read -r _; command -p rm -rf -- \"$0\"; command -p sleep 1; command -p rm -rf -- \"$0\"";

static void watch(const char *path) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    watchdog added = {.path = path, .pipe = ends[1]};
    char *const words[] = {"sh", "-c", (char *)script, (char *)path, NULL};
    if (posix_spawn(&added.process, "/bin/sh", &actions, &attributes, words, environ) == 0)
        gb_list_add(&watchdogs, &added);
    else
        close(ends[1]);
    close(ends[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

static void stop_watching(const char *path) {
    watchdog *all = watchdogs.items;
    for (size_t i = 0; i < watchdogs.count; i++) {
        if (all[i].path != path)
            continue;
        kill(all[i].process, SIGKILL);
        waitpid(all[i].process, NULL, 0);
        close(all[i].pipe);
        all[i] = all[--watchdogs.count];
    }
}

gb_status gb_temporary_folder(char **path) {
    const char *root = gb_variable_or("TMPDIR", "/tmp");
    *path = gb_format("%s/gpubench-XXXXXX", root);
    if (mkdtemp(*path)) {
        watch(*path);
        return GB_OK;
    }
    gb_fail(GB_FAILED, "cannot make a folder in %s: %s", root, strerror(errno));
    free(*path);
    *path = NULL;
    return GB_FAILED;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

void gb_remove_folder(char *path) {
    if (path)
        nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    stop_watching(path);
    free(path);
}
