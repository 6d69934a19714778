#include "measure/send.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static FILE *pipe_to_runner;

void gb_send_open(int channel) {
    /* PoCL starts a linker, which must not keep the pipe open after a crash. */
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    pipe_to_runner = fdopen(channel, "wb");
}

void gb_send(gb_message_kind kind, const void *payload, size_t size) {
    gb_message_header header = {.kind = kind, .size = (uint32_t)size};
    fwrite(&header, sizeof header, 1, pipe_to_runner);
    fwrite(payload, 1, size, pipe_to_runner);
}

void gb_send_metrics(const gb_metric *metrics, int iteration) {
    for (int i = 0; i < GB_MAX_METRICS && *metrics[i].name; i++) {
        gb_metric_record record = {.iteration = iteration, .value = metrics[i].value};
        gb_copy_text(record.name, sizeof record.name, metrics[i].name);
        gb_send(GB_SENT_METRIC, &record, sizeof record);
    }
}

void gb_send_phase(const char *format, ...) {
    char phase[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phase, sizeof phase, format, arguments);
    va_end(arguments);
    gb_send(GB_SENT_PHASE, phase, strlen(phase));
    /* The runner may have ended before this process asked to end with it. */
    if (fflush(pipe_to_runner))
        _exit(EXIT_FAILURE);
}

void gb_send_verdict(gb_result result, const char *message) {
    gb_verdict verdict = {.result = result};
    gb_copy_text(verdict.message, sizeof verdict.message, message);
    gb_send(GB_SENT_VERDICT, &verdict, sizeof verdict);
    fflush(pipe_to_runner);
}

void gb_send_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    gb_send(GB_SENT_NOTE, note, strlen(note));
    free(note);
}

void gb_send_cause(const char *cause) {
    gb_send(GB_SENT_CAUSE, cause, strlen(cause));
    fflush(pipe_to_runner);
}

void gb_send_leniency(unsigned seconds) {
    bool is_lenient = seconds > 0;
    gb_send(GB_SENT_LENIENCY, &is_lenient, sizeof is_lenient);
    fflush(pipe_to_runner);
    alarm(seconds);
}
