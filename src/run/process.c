#include "run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/host.h"
#include "base/numbers.h"
#include "base/text.h"
#include "run/progress.h"

enum { LARGEST_MESSAGE = 16 << 20 };

typedef struct {
    pid_t id;
    int channel;
    int64_t deadline;
    bool timed_out, has_verdict, is_lenient;
    char phase[128];
} worker;

/* libgomp and PoCL read these as they load, so they must be set from outside. */
static char **worker_environment(const gb_job *job, int threads) {
    g_autofree char *count = g_strdup_printf("%d", threads);
    const char *const own[][2] = {
        {"OMP_NUM_THREADS", count},
        {"POCL_MAX_PTHREAD_COUNT", count},
        {"POCL_CPU_MAX_CU_COUNT", count},
        /* Spinning threads can turn microseconds into milliseconds on shared cores. */
        {"OMP_WAIT_POLICY", "passive"},
        {"POCL_SIGFPE_HANDLER", "0"},
    };
    /* OpenMP's binding would pin every thread of an OpenCL driver to the first core. */
    static const char *const binding[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"};
    char **variables = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        variables = g_environ_setenv(variables, own[i][0], own[i][1], true);
    if (strcmp(job->device.backend, "opencl") == 0)
        for (size_t i = 0; i < G_N_ELEMENTS(binding); i++)
            variables = g_environ_unsetenv(variables, binding[i]);
    return variables;
}

/* Duplicating a descriptor onto itself lets it through exec. */
static void pass_inputs(posix_spawn_file_actions_t *actions, const gb_input *inputs) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (inputs[i].mapping)
            posix_spawn_file_actions_adddup2(actions, inputs[i].descriptor, inputs[i].descriptor);
}

/* GLib 2.66 cannot choose the descriptors that a child inherits. */
static int spawn(const gb_job *job, int job_file, int threads, pid_t *id) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, job_file, job_file);
    posix_spawn_file_actions_adddup2(&actions, job->channel, job->channel);
    pass_inputs(&actions, job->problem.inputs);
    pass_inputs(&actions, job->problem.derived);
    pass_inputs(&actions, job->second.inputs);
    pass_inputs(&actions, job->second.derived);
    /* A kernel's printf must not land in the results. */
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    char descriptor[16];
    snprintf(descriptor, sizeof descriptor, "%d", job_file);
    char *arguments[] = {"gpubench", "worker", descriptor, NULL};
    g_auto(GStrv) variables = worker_environment(job, threads);
    int error = posix_spawn(id, "/proc/self/exe", &actions, NULL, arguments, variables);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static gb_status start(gb_job *job, const gb_answers *answers, int threads, worker *started) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return gb_fail(GB_FAILED, "cannot start a worker: %s", strerror(errno));
    job->channel = ends[1];
    int job_file = memfd_create("gpubench-job", MFD_CLOEXEC);
    size_t answers_size = answers ? gb_answers_size(answers->iterations) : 0;
    bool is_written = job_file >= 0 && write(job_file, job, sizeof *job) == (ssize_t)sizeof *job &&
                      (!answers || write(job_file, answers, answers_size) == (ssize_t)answers_size);
    int error = is_written ? spawn(job, job_file, threads, &started->id) : errno;
    close(job_file);
    close(ends[1]);
    started->channel = ends[0];
    if (is_written && !error)
        return GB_OK;
    close(ends[0]);
    return gb_fail(GB_FAILED, "cannot start a worker: %s", strerror(error));
}

static int milliseconds_left(const worker *self) {
    return (int)gb_clamp(gb_ceil_div(self->deadline - gb_now(), 1000000), 0, INT_MAX);
}

/* False at the end of the pipe or of the time. */
static bool read_fully(worker *self, void *bytes, size_t size) {
    while (size > 0) {
        int left = milliseconds_left(self);
        struct pollfd waiting = {.fd = self->channel, .events = POLLIN};
        int ready = left ? poll(&waiting, 1, left) : 0;
        ssize_t got = ready > 0 ? read(self->channel, bytes, size) : ready;
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        bytes = (char *)bytes + got;
        size -= got;
    }
    return true;
}

static void listen_to(worker *self, gb_receiver receiver, gb_verdict *verdict) {
    gb_message_header header = {0};
    while (read_fully(self, &header, sizeof header) && header.size <= LARGEST_MESSAGE) {
        g_autofree char *payload = gb_new(header.size + 1, 1);
        if (!read_fully(self, payload, header.size))
            return;
        if (header.kind == GB_SENT_PHASE) {
            gb_copy_text(self->phase, sizeof self->phase, payload);
            gb_progress_phase(self->phase);
        } else if (header.kind == GB_SENT_LENIENCY) {
            self->is_lenient = *payload;
        } else if (header.kind == GB_SENT_CAUSE) {
            g_autofree char *both = g_strdup_printf("%s; %s", payload, verdict->message);
            gb_copy_text(verdict->message, sizeof verdict->message, both);
        } else if (header.kind != GB_SENT_VERDICT) {
            receiver.receive(receiver.context, header.kind, payload, header.size);
        } else if (!self->has_verdict) {
            memcpy(verdict, payload, sizeof *verdict);
            self->has_verdict = true;
        }
    }
}

/* A driver can hang on its way out too, so the deadline holds here as well. */
static int wait_for_exit(worker *self) {
    int status = 0;
    while (waitpid(self->id, &status, WNOHANG) == 0) {
        if (milliseconds_left(self) == 0) {
            self->timed_out = true;
            kill(self->id, SIGKILL);
            waitpid(self->id, &status, 0);
            break;
        }
        poll(NULL, 0, 1);
    }
    return status;
}

static void explain_end(const worker *self, int status, double timeout, gb_verdict *verdict) {
    char *message = verdict->message;
    size_t size = sizeof verdict->message;
    verdict->result = self->timed_out ? GB_RESULT_TIMEOUT : GB_RESULT_CRASHED;
    if (self->timed_out)
        snprintf(message, size, "stopped after %g s, while %s", timeout, self->phase);
    else if (WIFSIGNALED(status))
        snprintf(message, size, "ended by signal %d (%s), while %s", WTERMSIG(status),
                 strsignal(WTERMSIG(status)), self->phase);
    else
        snprintf(message, size, "exited with status %d, while %s", WEXITSTATUS(status),
                 self->phase);
}

gb_status gb_run_job(gb_job *job, const gb_answers *answers, gb_process_limits limits,
                     gb_receiver receiver, gb_verdict *verdict) {
    worker self = {.deadline = gb_now() + (int64_t)(limits.timeout * 1e9), .phase = "starting"};
    if (start(job, answers, limits.threads, &self))
        return gb_failure();
    listen_to(&self, receiver, verdict);
    int status = wait_for_exit(&self);
    close(self.channel);
    /* A fault that the worker named says more than how it ended afterwards. */
    if (self.has_verdict && (verdict->result != GB_RESULT_OK || status == 0))
        return GB_OK;
    explain_end(&self, status, limits.timeout, verdict);
    if (self.is_lenient) {
        g_autofree char *note = g_strdup_printf("the search for shortcuts %s", verdict->message);
        receiver.receive(receiver.context, GB_SENT_NOTE, note, strlen(note));
        *verdict = (gb_verdict){GB_RESULT_OK, ""};
    }
    return GB_OK;
}
