#include "measure/jobs.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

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
