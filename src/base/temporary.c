/* Temporary folders. A killed process cannot tidy up, so each folder has a watchdog: a shell in a
 * session of its own, which removes it when the pipe from this process closes. */
#include <errno.h>
#include <ftw.h>
#include <signal.h>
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

static void leave_session(void *unused) {
    (void)unused;
    setsid();
}

static void watch(const char *path) {
    char *words[] = {"/bin/sh", "-c", (char *)script, (char *)path, NULL};
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
                        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    watchdog added = {.path = path};
    if (g_spawn_async_with_pipes(NULL, words, NULL, flags, leave_session, NULL, &added.process,
                                 &added.pipe, NULL, NULL, NULL))
        gb_list_add(&watchdogs, &added);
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
    *path = g_strdup_printf("%s/gpubench-XXXXXX", root);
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
