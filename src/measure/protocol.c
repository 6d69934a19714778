#include "measure/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* ---- Passing a job ---- */

enum { INPUTS = 4 * GB_MAX_INPUTS };

/* It has a descriptor if it has a mapping. */
static gb_input *input_of(gb_job *job, int index) {
    gb_input *const groups[] = {job->problem.inputs, job->problem.derived, job->second.inputs,
                                job->second.derived};
    return &groups[index / GB_MAX_INPUTS][index % GB_MAX_INPUTS];
}

gb_status gb_send_job(int channel, gb_job *job, const gb_answers *answers) {
    int file = memfd_create("gpubench-job", MFD_CLOEXEC);
    int descriptors[1 + INPUTS] = {file}, count = 1;
    for (int i = 0; i < INPUTS; i++)
        if (input_of(job, i)->mapping)
            descriptors[count++] = input_of(job, i)->descriptor;
    size_t bytes = count * sizeof(int);
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)] = {0};
    struct cmsghdr *header = (struct cmsghdr *)control;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), descriptors, bytes);
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(bytes)};
    size_t answers_size = answers ? gb_answers_size(answers->iterations) : 0;
    bool is_sent = write(file, job, sizeof *job) == (ssize_t)sizeof *job &&
                   (!answers || write(file, answers, answers_size) == (ssize_t)answers_size) &&
                   (sendmsg(channel, &message, MSG_NOSIGNAL) == 1 || errno == EPIPE);
    gb_status status =
        is_sent ? GB_OK : gb_fail(GB_FAILED, "cannot pass a job on: %s", strerror(errno));
    close(file);
    return status;
}

GMappedFile *gb_receive_job(int channel) {
    int descriptors[1 + INPUTS];
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC)) <= 0 ||
        message.msg_flags & MSG_CTRUNC || message.msg_controllen == 0)
        return NULL;
    memcpy(descriptors, CMSG_DATA((struct cmsghdr *)control), sizeof descriptors);
    GMappedFile *file = g_mapped_file_new_from_fd(descriptors[0], true, NULL);
    close(descriptors[0]);
    for (int i = 0, next = 1; file && i < INPUTS; i++) {
        gb_input *input = input_of(gb_job_in(file), i);
        input->descriptor = input->mapping ? descriptors[next++] : -1;
    }
    return file;
}

void gb_free_job(GMappedFile *file) {
    for (int i = 0; i < INPUTS; i++) {
        const gb_input *input = input_of(gb_job_in(file), i);
        if (input->mapping)
            close(input->descriptor);
    }
    g_mapped_file_unref(file);
}

/* ---- A worker's end of its socket ---- */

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

gb_status gb_send_back(gb_job *job) {
    return gb_send_job(fileno(to_runner), job, NULL);
}

void gb_send(gb_message_kind kind, const void *payload, size_t size) {
    gb_message_header header = {.kind = kind, .size = (uint32_t)size};
    fwrite(&header, sizeof header, 1, to_runner);
    fwrite(payload, 1, size, to_runner);
}

void gb_send_text(gb_message_kind kind, const char *text) {
    gb_send(kind, text, strlen(text));
    /* The runner may have ended before this process asked to end with it. */
    if (fflush(to_runner))
        _exit(EXIT_FAILURE);
}

void gb_send_metrics(const gb_metric *metrics, int iteration) {
    for (int i = 0; i < GB_MAX_METRICS && *metrics[i].name; i++) {
        gb_metric_record record = {.iteration = iteration, .value = metrics[i].value};
        gb_copy_text(record.name, sizeof record.name, metrics[i].name);
        gb_send(GB_SENT_METRIC, &record, sizeof record);
    }
}

void gb_send_phase(const char *format, ...) {
    g_autofree char *phase = GB_FORMATTED(format);
    gb_send_text(GB_SENT_PHASE, phase);
}

void gb_send_verdict(gb_result result, const char *message) {
    gb_verdict verdict = {.result = result};
    gb_copy_text(verdict.message, sizeof verdict.message, message);
    gb_send(GB_SENT_VERDICT, &verdict, sizeof verdict);
    fflush(to_runner);
}

void gb_send_note(const char *format, ...) {
    g_autofree char *note = GB_FORMATTED(format);
    gb_send_text(GB_SENT_NOTE, note);
}

void gb_send_leniency(unsigned seconds) {
    bool is_lenient = seconds > 0;
    gb_send(GB_SENT_LENIENCY, &is_lenient, sizeof is_lenient);
    fflush(to_runner);
    alarm(seconds);
}

bool gb_ask_runner(gb_message_kind kind, const void *payload, size_t size) {
    bool goes_on = false;
    gb_send(kind, payload, size);
    if (fflush(to_runner) ||
        TEMP_FAILURE_RETRY(recv(fileno(to_runner), &goes_on, sizeof goes_on, 0)) <= 0)
        _exit(EXIT_FAILURE);
    return goes_on;
}
