/* A process that answers requests on its standard input, which is a socket. A reply starts with a
 * line: an empty one before the results, or else a message with tabs in place of its line ends. */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/python.h"

enum { LONGEST_WAIT = 3600 }; /* seconds */

const char *gb_own_program = "/proc/self/exe";

static void follow_parent(void *unused) {
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

gb_status gb_child_start(gb_child *self, const char *const *words) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return gb_fail(GB_FAILED, "cannot start %s: %s", *words, strerror(errno));
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = LONGEST_WAIT},
               sizeof(struct timeval));
    g_autoptr(GError) error = NULL;
    *self = (gb_child){.socket = ends[0]};
    /* What it prints must not land in the results. */
    g_spawn_async_with_fds(NULL, (char **)words, NULL,
                           G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, follow_parent, NULL,
                           &self->id, ends[1], STDERR_FILENO, STDERR_FILENO, &error);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return gb_fail(GB_BAD_INPUT, "%s", error->message);
    }
    self->replies = fdopen(ends[0], "r");
    return GB_OK;
}

static int reap(gb_child *self, bool kills) {
    int ending = 0;
    fclose(self->replies);
    if (kills)
        kill(self->id, SIGKILL);
    waitpid(self->id, &ending, 0);
    self->id = 0;
    return ending;
}

void gb_child_end(gb_child *self) {
    if (self->id)
        reap(self, true);
}

void gb_child_send(const gb_child *self, const void *bytes, size_t size) {
    while (size > 0) {
        ssize_t sent = send(self->socket, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        bytes = (const char *)bytes + MAX(sent, 0);
        size -= MAX(sent, 0);
    }
}

static gb_status explain_silence(gb_child *self, const char *who) {
    bool is_late = ferror(self->replies) && errno == EAGAIN;
    int ending = reap(self, is_late);
    if (is_late)
        return gb_fail(GB_BAD_INPUT, "%s gave no answer in %d s", who, LONGEST_WAIT);
    return WIFSIGNALED(ending)
               ? gb_fail(GB_BAD_INPUT, "%s ended by signal %d (%s)", who, WTERMSIG(ending),
                         strsignal(WTERMSIG(ending)))
               : gb_fail(GB_BAD_INPUT, "%s exited with status %d", who, WEXITSTATUS(ending));
}

gb_status gb_child_await(gb_child *self, const char *who) {
    g_autofree char *line = NULL;
    size_t room = 0;
    if (getline(&line, &room, self->replies) < 1)
        return explain_silence(self, who);
    if (*line == '\n')
        return GB_OK;
    gb_child_end(self);
    return gb_refuse(who, "%s", g_strchomp(g_strdelimit(line, "\t", '\n')));
}

gb_status gb_child_receive(gb_child *self, const char *who, void *bytes, size_t size) {
    return fread(bytes, 1, size, self->replies) == size ? GB_OK : explain_silence(self, who);
}

gb_status gb_child_call(gb_child *self, const gb_code *code, const gb_tensors *tensors) {
    const char *who = gb_join(code->name, ":", code->entry);
    gb_child_send(self, "\n", 1);
    GB_EACH (input, tensors->inputs, tensors->input_count)
        gb_child_send(self, input->array.data, gb_array_bytes(&input->array));
    if (gb_child_await(self, who))
        return gb_failure();
    GB_EACH (output, tensors->outputs, tensors->output_count)
        if (gb_child_receive(self, who, output->array.data, gb_array_bytes(&output->array)))
            return gb_failure();
    return GB_OK;
}
