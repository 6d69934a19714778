#include "measure/send.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static FILE *to_runner;

gb_status gb_connect(int channel) {
    struct stat file;
    if (fstat(channel, &file) || !S_ISSOCK(file.st_mode))
        return gb_fail(GB_BAD_INPUT, "a worker is started by `gpubench run`, not by hand");
    /* PoCL starts a linker, which must not keep the socket open after a crash. */
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    to_runner = fdopen(channel, "wb");
    return GB_OK;
}

GMappedFile *gb_next_job(void) {
    fflush(to_runner);
    return gb_receive_job(fileno(to_runner));
}

gb_status gb_send_input(gb_job *job, const char *note) {
    gb_send(GB_SENT_INPUT, note, strlen(note));
    fflush(to_runner);
    return gb_send_job(fileno(to_runner), job, NULL);
}

void gb_send(gb_message_kind kind, const void *payload, size_t size) {
    gb_message_header header = {.kind = kind, .size = (uint32_t)size};
    fwrite(&header, sizeof header, 1, to_runner);
    fwrite(payload, 1, size, to_runner);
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
    if (fflush(to_runner))
        _exit(EXIT_FAILURE);
}

void gb_send_verdict(gb_result result, const char *message) {
    gb_verdict verdict = {.result = result};
    gb_copy_text(verdict.message, sizeof verdict.message, message);
    gb_send(GB_SENT_VERDICT, &verdict, sizeof verdict);
    fflush(to_runner);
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
    fflush(to_runner);
}

void gb_send_leniency(unsigned seconds) {
    bool is_lenient = seconds > 0;
    gb_send(GB_SENT_LENIENCY, &is_lenient, sizeof is_lenient);
    fflush(to_runner);
    alarm(seconds);
}

int gb_ask_runner(const void *payload, size_t size) {
    int answer = 0;
    gb_send(GB_SENT_QUESTION, payload, size);
    if (fflush(to_runner) ||
        TEMP_FAILURE_RETRY(recv(fileno(to_runner), &answer, sizeof answer, MSG_WAITALL)) <= 0)
        _exit(EXIT_FAILURE);
    return answer;
}
