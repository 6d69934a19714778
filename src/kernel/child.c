/* A process that answers requests on its standard input, which is a socket. A reply starts with a
 * line: an empty one before the results, or else a message with tabs in place of its line ends. */
#include <errno.h>
#include <sys/socket.h>

#include "kernel/python.h"

enum { LONGEST_WAIT = 3600 }; /* seconds */

const char *gb_own_program = "/proc/self/exe";

static gb_status explain_silence(gb_child *self, const char *who) {
    bool is_late = ferror(self->replies) && errno == EAGAIN;
    int ending = 0;
    gb_child_wait(self, is_late ? 0 : INT64_MAX, &ending);
    return is_late ? gb_fail(GB_BAD_INPUT, "%s gave no answer in %d s", who, LONGEST_WAIT)
                   : gb_fail(GB_BAD_INPUT, "%s %s", who, gb_ending_text(ending));
}

gb_status gb_child_await(gb_child *self, const char *who) {
    g_autofree char *line = NULL;
    size_t room = 0;
    struct timeval patience = {.tv_sec = LONGEST_WAIT};
    setsockopt(self->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (getline(&line, &room, self->replies) < 1)
        return explain_silence(self, who);
    if (*line == '\n')
        return GB_OK;
    gb_child_kill(self);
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
