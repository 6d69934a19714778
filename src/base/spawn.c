#include "base/spawn.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/host.h"

/* Not g_spawn, whose child would die of the signals that nohup and a shell have us ignore. */
gb_status gb_spawn(const char *program, const char *const *words, char *const *variables,
                   gb_wiring wiring, gb_child *self) {
    int ends[2];
    *self = (gb_child){0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return gb_fail(GB_FAILED, "cannot start %s: %s", *words, strerror(errno));
    bool is_named = wiring == GB_IN_LAST_ARGUMENT;
    g_autoptr(GPtrArray) all = gb_new_memory();
    gb_keep_texts(all, words);
    if (is_named)
        gb_keep_text(all, "%d", ends[1]);
    g_ptr_array_add(all, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* Duplicating a descriptor onto itself lets it through exec. */
    posix_spawn_file_actions_adddup2(&actions, ends[1], is_named ? ends[1] : STDIN_FILENO);
    posix_spawn_file_actions_adddup2(
        &actions, wiring == GB_ON_STDIN_AND_STDOUT ? ends[1] : STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, wiring == GB_ON_STDIN_DETACHED ? POSIX_SPAWN_SETSID : 0);
    pid_t id = 0;
    int error = posix_spawnp(&id, program, &actions, &attributes, (char **)all->pdata, variables);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return gb_fail(GB_FAILED, "cannot start %s: %s", *words, strerror(error));
    }
    *self = (gb_child){id, ends[0], fdopen(ends[0], "r")};
    return GB_OK;
}

void gb_child_send(const gb_child *self, const void *bytes, size_t size) {
    for (ssize_t sent = 0; size > 0; bytes = (const char *)bytes + sent, size -= sent)
        if ((sent = TEMP_FAILURE_RETRY(send(self->socket, bytes, size, MSG_NOSIGNAL))) < 0)
            return;
}

bool gb_child_wait(gb_child *self, int64_t deadline, int *ending) {
    bool is_in_time = true;
    *ending = 0;
    if (!self->id)
        return true;
    /* One that is due to be killed must not first act on the end of its input. */
    if (gb_now() < deadline)
        shutdown(self->socket, SHUT_WR);
    while (waitpid(self->id, ending, WNOHANG) == 0 && (is_in_time = gb_now() < deadline))
        poll(NULL, 0, 1);
    if (!is_in_time) {
        kill(self->id, SIGKILL);
        waitpid(self->id, ending, 0);
    }
    fclose(self->replies);
    *self = (gb_child){.socket = -1};
    return is_in_time;
}

void gb_child_kill(gb_child *self) {
    gb_child_wait(self, 0, &(int){0});
}

const char *gb_ending_text(int ending) {
    return WIFSIGNALED(ending)
               ? gb_intern("ended by signal %d (%s)", WTERMSIG(ending), strsignal(WTERMSIG(ending)))
               : gb_intern("exited with status %d", WEXITSTATUS(ending));
}
