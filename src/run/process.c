#include "run/process.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/host.h"
#include "base/numbers.h"
#include "base/spawn.h"
#include "kernel/python.h"
#include "run/progress.h"

enum { LARGEST_MESSAGE = 16 << 20, MOST_IDLE = 12, LEAVING_SECONDS = 60 };

typedef struct {
    gb_child child;
    gb_digest role; /* of the jobs that it takes */
    int process;
    bool is_used; /* by an earlier job */
} worker;

/* A task that is running. */
typedef struct {
    gb_task *task;
    worker worker;
    int64_t deadline;
    int64_t waits_since; /* for its turn; else 0 */
    bool wants_to_be_alone;
    bool has_verdict, has_passed_a_check, is_lenient, is_ready;
    char phase[128];
} attempt;

/* Longest waiting first. */
static GQueue idle = G_QUEUE_INIT;
static bool has_left_badly;

/* ---- Starting ---- */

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

static bool is_for_python(const gb_job *job) {
    return gb_is_for_variant(job) && job->process != GB_HELPER && !job->rules.compiles_for &&
           gb_is_hosted(&job->problem.params, &job->settings);
}

/* Where there is no Python, the plain worker gives that as the variant's result. */
static gb_status spawn(const gb_job *job, int threads, gb_child *started) {
    static const char *const plain[] = {"gpubench", "worker", NULL};
    g_auto(GStrv) hosted = NULL, variables = worker_environment(job, threads);
    bool is_hosted = is_for_python(job) && !gb_hosted_command(&hosted);
    return gb_spawn(is_hosted ? *hosted : "/proc/self/exe",
                    is_hosted ? (const char *const *)hosted : plain, variables, GB_IN_LAST_ARGUMENT,
                    started);
}

/* ---- Listening ---- */

static int milliseconds_until(int64_t deadline) {
    return (int)gb_clamp(gb_ceil_div(deadline - gb_now(), 1000000), 0, INT_MAX);
}

/* False at the end of the stream or of the time. */
static bool read_fully(const attempt *self, void *bytes, size_t size) {
    while (size > 0) {
        int left = milliseconds_until(self->deadline);
        struct pollfd waiting = {.fd = self->worker.child.socket, .events = POLLIN};
        int ready = left ? poll(&waiting, 1, left) : 0;
        ssize_t got = ready > 0 ? read(waiting.fd, bytes, size) : ready;
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        bytes = (char *)bytes + got;
        size -= got;
    }
    return true;
}

static void pass_on(const gb_task *task, gb_message_kind kind, const void *payload, size_t size) {
    if (task->receive)
        task->receive(task->context, kind, payload, size);
}

/* The time that it has waited does not count against its timeout. */
static void reply(attempt *self, bool goes_on) {
    self->deadline += gb_now() - self->waits_since;
    self->waits_since = 0;
    gb_child_send(&self->worker.child, &goes_on, sizeof goes_on);
}

static void end_pause(attempt *self, const void *pause, size_t size) {
    gb_pacer pacer = self->task->pacer;
    self->waits_since = gb_now();
    reply(self, pacer.pace && size == sizeof(gb_pause) && pacer.pace(pacer.context, pause));
}

static void take_input(const attempt *self, const char *note) {
    GMappedFile *file = gb_receive_job(self->worker.child.socket);
    if (!file)
        return;
    pass_on(self->task, GB_SENT_INPUT, gb_job_in(file), sizeof(gb_job));
    pass_on(self->task, GB_SENT_NOTE, note, strlen(note));
    gb_free_job(file);
}

static void take_message(attempt *self, gb_message_header header, const char *payload) {
    gb_verdict *verdict = &self->task->verdict;
    switch (header.kind) {
    case GB_SENT_PHASE:
        gb_copy_text(self->phase, sizeof self->phase, payload);
        gb_progress_phase(self->phase);
        break;
    case GB_SENT_LENIENCY:
        self->is_lenient = *payload;
        break;
    case GB_SENT_CAUSE: {
        g_autofree char *both = g_strdup_printf("%s; %s", payload, verdict->message);
        gb_copy_text(verdict->message, sizeof verdict->message, both);
        break;
    }
    case GB_SENT_VERDICT:
        if (!self->has_verdict && header.size == sizeof *verdict) {
            memcpy(verdict, payload, sizeof *verdict);
            self->has_verdict = true;
        }
        break;
    case GB_SENT_PAUSE:
        end_pause(self, payload, header.size);
        break;
    case GB_SENT_TURN:
        self->waits_since = gb_now();
        self->wants_to_be_alone = *payload;
        break;
    case GB_SENT_INPUT:
        take_input(self, payload);
        break;
    case GB_SENT_SHORTAGE:
        self->task->was_crowded =
            idle.length || self->worker.is_used || self->task->job.takes_turns;
        break;
    case GB_SENT_READY:
        self->is_ready = self->has_verdict;
        break;
    default:
        self->has_passed_a_check |= header.kind == GB_SENT_DIFF && !self->has_verdict;
        pass_on(self->task, header.kind, payload, header.size);
    }
}

/* False once the job is over. */
static bool hear(attempt *self) {
    gb_message_header header = {0};
    if (!read_fully(self, &header, sizeof header) || header.size > LARGEST_MESSAGE)
        return false;
    g_autofree char *payload = gb_new(header.size + 1, 1);
    if (!read_fully(self, payload, header.size))
        return false;
    take_message(self, header, payload);
    return !self->is_ready;
}

/* ---- Ending ---- */

static worker take_idle(GList *link) {
    g_autofree worker *taken = link->data;
    g_queue_delete_link(&idle, link);
    return *taken;
}

static int process_of(const GList *link) {
    return ((const worker *)link->data)->process;
}

/* A driver can hang on its way out too. */
static void dismiss(worker leaving) {
    int status = 0;
    gb_child_wait(&leaving.child, gb_now() + LEAVING_SECONDS * INT64_C(1000000000), &status);
    if (status == 0 || leaving.process == GB_HELPER)
        return;
    gb_progress_notice("a worker %s after its last measurement", gb_ending_text(status));
    has_left_badly = true;
}

/* A GPU's driver takes a while to leave, so they all begin before any is waited for. */
static void give_notice(int first_process, int last_process) {
    for (const GList *link = idle.head; link; link = link->next) {
        worker *waiting = link->data;
        if (waiting->process < first_process || waiting->process > last_process)
            continue;
        shutdown(waiting->child.socket, SHUT_WR);
        waiting->role = (gb_digest){""};
    }
}

static void dismiss_all(int first_process, int last_process) {
    give_notice(first_process, last_process);
    for (GList *link = idle.head, *next = NULL; link; link = next) {
        next = link->next;
        if (process_of(link) >= first_process && process_of(link) <= last_process)
            dismiss(take_idle(link));
    }
}

bool gb_dismiss_workers_until(int process) {
    dismiss_all(0, process);
    bool is_well = !has_left_badly;
    has_left_badly = false;
    return is_well;
}

void gb_make_room(void) {
    dismiss_all(0, GB_HELPER);
}

bool gb_dismiss_workers(void) {
    return gb_dismiss_workers_until(GB_HELPER);
}

/* Every measurement goes through its processes in order, so the first are the ones to keep. */
static void keep(worker done) {
    done.is_used = true;
    g_queue_push_tail(&idle, memcpy(gb_new(1, sizeof done), &done, sizeof done));
    GList *least_needed = idle.head;
    if (!least_needed || idle.length <= MOST_IDLE || done.process == GB_HELPER)
        return;
    for (GList *link = idle.head; link; link = link->next)
        least_needed = process_of(link) > process_of(least_needed) ? link : least_needed;
    dismiss(take_idle(least_needed));
}

/* A fault that the worker named says more than how it ended afterwards. */
static void conclude(attempt *self) {
    gb_verdict *verdict = &self->task->verdict;
    if (self->is_ready) {
        keep(self->worker);
        return;
    }
    int status = 0;
    bool is_in_time = gb_child_wait(&self->worker.child, self->deadline, &status);
    if (self->has_verdict && (verdict->result != GB_RESULT_OK || status == 0))
        return;
    self->task->is_excused = self->is_lenient;
    const char *ending = is_in_time ? gb_ending_text(status)
                                    : gb_intern("stopped after %g s", self->task->limits.timeout);
    *verdict = (gb_verdict){is_in_time ? GB_RESULT_CRASHED : GB_RESULT_TIMEOUT, ""};
    gb_append_text(verdict->message, sizeof verdict->message, "%s, while %s", ending, self->phase);
}

/* A variant that was right at first and then wrong has a fault of its own, which may be too rare to
 * be seen twice. */
static bool may_be_inherited(const attempt *self) {
    gb_result result = self->task->verdict.result;
    return self->worker.is_used && (result == GB_RESULT_CRASHED || result == GB_RESULT_TIMEOUT ||
                                    (result == GB_RESULT_WRONG && !self->has_passed_a_check));
}

/* ---- Running tasks ---- */

static gb_digest role_of(const gb_task *task) {
    const gb_job *job = &task->job;
    bool is_python = is_for_python(job);
    g_autofree char *role =
        g_strdup_printf("%s %d %d %s\n%s\n%s %s", job->device.id, task->limits.threads,
                        job->process, job->algorithm_plugin, job->variant_plugin,
                        is_python ? job->algorithm : "", is_python ? job->variant : "");
    return gb_digest_bytes(role, strlen(role));
}

static GList *find_idle(gb_digest role) {
    GList *link = idle.head;
    while (link && !gb_digest_equal(((worker *)link->data)->role, role))
        link = link->next;
    return link;
}

bool gb_needs_interpreter(const gb_task *task) {
    return is_for_python(&task->job) && gb_shares_worker(&task->job) && !find_idle(role_of(task));
}

static gb_status begin(gb_task *task, GArray *running) {
    attempt self = {task,
                    {.role = role_of(task), .process = task->job.process},
                    gb_now() + (int64_t)(task->limits.timeout * 1e9),
                    .phase = "starting"};
    bool may_be_used = !task->needs_new_worker && gb_shares_worker(&task->job);
    GList *waiting = may_be_used ? find_idle(self.worker.role) : NULL;
    task->was_crowded = task->is_excused = false;
    if (waiting)
        self.worker = take_idle(waiting);
    else if (spawn(&task->job, task->limits.threads, &self.worker.child))
        return gb_failure();
    if (gb_send_job(self.worker.child.socket, &task->job, task->answers)) {
        dismiss(self.worker);
        return gb_failure();
    }
    gb_append(running, &self);
    return GB_OK;
}

/* Once all wait, the first that wants to be alone goes on, or else they all do. */
static void give_turns(GArray *running) {
    attempt *alone = NULL;
    GB_EACH_IN (attempt, each, running) {
        if (!each->waits_since)
            return;
        alone = !alone && each->wants_to_be_alone ? each : alone;
    }
    GB_EACH_IN (attempt, each, running)
        if (!alone || each == alone)
            reply(each, true);
}

static int64_t deadline_of(const attempt *self) {
    return self->waits_since ? INT64_MAX : self->deadline;
}

/* Until one of them has something to say, or is out of time. */
static void hear_some(GArray *running) {
    g_autofree struct pollfd *channels = gb_new(running->len, sizeof *channels);
    attempt *attempts = (attempt *)running->data;
    int64_t deadline = INT64_MAX;
    for (size_t i = 0; i < running->len; i++) {
        channels[i] = (struct pollfd){.fd = attempts[i].worker.child.socket, .events = POLLIN};
        deadline = gb_min(deadline, deadline_of(&attempts[i]));
    }
    poll(channels, running->len, milliseconds_until(deadline));
    for (size_t i = running->len; i-- > 0;) {
        bool is_due = channels[i].revents || gb_now() >= deadline_of(&attempts[i]);
        if (is_due && !hear(&attempts[i])) {
            conclude(&attempts[i]);
            attempts[i].task->may_be_inherited = may_be_inherited(&attempts[i]);
            g_array_remove_index(running, i);
        }
    }
}

static bool may_begin(const gb_task *task, const GArray *running) {
    int alike = 0, needed = 0;
    GB_EACH_IN (const attempt, each, running) {
        alike += each->worker.process == task->job.process &&
                 g_str_equal(each->task->job.device.id, task->job.device.id);
        needed += !each->task->is_spare;
    }
    return (!task->most_alike || alike < task->most_alike) && (needed || !task->is_spare);
}

static gb_status run_all(gb_task *tasks, size_t count, int width) {
    g_autofree bool *has_begun = gb_new(count, sizeof *has_begun);
    g_autoptr(GArray) running = GB_ARRAY_OF(attempt);
    gb_status status = GB_OK;
    for (;;) {
        for (size_t i = 0; i < count && running->len < (size_t)width && !status; i++)
            if (!has_begun[i] && (has_begun[i] = may_begin(&tasks[i], running)))
                status = begin(&tasks[i], running);
        if (running->len == 0)
            break;
        give_notice(GB_HELPER, GB_HELPER);
        give_turns(running);
        hear_some(running);
    }
    dismiss_all(GB_HELPER, GB_HELPER);
    return status;
}

gb_status gb_run_tasks(GArray *tasks, int width) {
    return run_all((gb_task *)tasks->data, tasks->len, width);
}

gb_status gb_run_task(gb_task *task) {
    return run_all(task, 1, 1);
}
