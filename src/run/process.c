#include "run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/host.h"
#include "base/numbers.h"
#include "base/text.h"
#include "kernel/python.h"
#include "run/progress.h"

enum { LARGEST_MESSAGE = 16 << 20, MOST_IDLE = 12, LEAVING_SECONDS = 60, HELPER = INT_MAX };

typedef struct {
    pid_t id;
    int channel;
    gb_digest role; /* of the jobs that it takes */
    int process;    /* HELPER if it only compiles */
    bool is_used;   /* by an earlier job */
} worker;

/* One job in one worker. */
typedef struct {
    worker worker;
    gb_receiver receiver;
    gb_verdict *verdict;
    double timeout;
    int lane;
    int64_t deadline;
    bool has_verdict, has_passed_a_check, is_short, is_lenient, is_ready;
    bool is_excused; /* it ended while it was lenient */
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

/* One that compiles for a later process stays, and becomes that process. */
static bool is_for_helper(const gb_job *job) {
    return job->kind == GB_JOB_COMPILE && job->process == 0;
}

static bool is_for_python(const gb_job *job) {
    return (job->kind == GB_JOB_MEASURE || job->process > 0) && !job->rules.compiles_for &&
           gb_is_hosted(&job->problem.params, &job->settings);
}

/* Where there is no Python, the plain worker gives that as the variant's result. */
static GPtrArray *worker_command(const gb_job *job, int socket, const char **program) {
    static char *const plain[] = {"gpubench", "worker", NULL};
    g_auto(GStrv) hosted = NULL;
    bool is_hosted = is_for_python(job) && !gb_hosted_command(&hosted);
    GPtrArray *words = gb_new_memory();
    for (char *const *word = is_hosted ? hosted : plain; *word; word++)
        gb_keep_text(words, "%s", *word);
    gb_keep_text(words, "%d", socket);
    g_ptr_array_add(words, NULL);
    *program = is_hosted ? words->pdata[0] : "/proc/self/exe";
    return words;
}

/* Not g_spawn, whose child would die of the signals that nohup and a shell have us ignore. */
static gb_status spawn(const gb_job *job, int threads, worker *started) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return gb_fail(GB_FAILED, "cannot start a worker: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* Duplicating a descriptor onto itself lets it through exec. */
    posix_spawn_file_actions_adddup2(&actions, ends[1], ends[1]);
    /* A kernel's printf must not land in the results. */
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const char *program = NULL;
    g_autoptr(GPtrArray) words = worker_command(job, ends[1], &program);
    g_auto(GStrv) variables = worker_environment(job, threads);
    int error =
        posix_spawnp(&started->id, program, &actions, NULL, (char **)words->pdata, variables);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    started->channel = ends[0];
    if (!error)
        return GB_OK;
    close(ends[0]);
    return gb_fail(GB_FAILED, "cannot start a worker: %s", strerror(error));
}

/* ---- Listening ---- */

static int milliseconds_until(int64_t deadline) {
    return (int)gb_clamp(gb_ceil_div(deadline - gb_now(), 1000000), 0, INT_MAX);
}

/* False at the end of the stream or of the time. */
static bool read_fully(const attempt *self, void *bytes, size_t size) {
    while (size > 0) {
        int left = milliseconds_until(self->deadline);
        struct pollfd waiting = {.fd = self->worker.channel, .events = POLLIN};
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

static void pass_on(gb_receiver receiver, gb_message_kind kind, const void *payload, size_t size) {
    if (receiver.receive)
        receiver.receive(receiver.context, kind, payload, size);
}

static void answer(attempt *self, const char *question, size_t size) {
    gb_receiver receiver = self->receiver;
    int64_t asked = gb_now();
    int reply = receiver.answer ? receiver.answer(receiver.context, question, size) : 0;
    self->deadline += gb_now() - asked;
    send(self->worker.channel, &reply, sizeof reply, MSG_NOSIGNAL);
}

static void take_input(const attempt *self, const char *note) {
    GMappedFile *file = gb_receive_job(self->worker.channel);
    if (!file)
        return;
    pass_on(self->receiver, GB_SENT_INPUT, gb_job_in(file), sizeof(gb_job));
    pass_on(self->receiver, GB_SENT_NOTE, note, strlen(note));
    gb_free_job(file);
}

static void take_message(attempt *self, gb_message_header header, const char *payload) {
    gb_verdict *verdict = self->verdict;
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
    case GB_SENT_QUESTION:
        answer(self, payload, header.size);
        break;
    case GB_SENT_INPUT:
        take_input(self, payload);
        break;
    case GB_SENT_SHORTAGE:
        self->is_short = true;
        break;
    case GB_SENT_READY:
        self->is_ready = self->has_verdict;
        break;
    default:
        self->has_passed_a_check |= header.kind == GB_SENT_DIFF && !self->has_verdict;
        pass_on(self->receiver, header.kind, payload, header.size);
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

/* A driver can hang on its way out too. False if the worker had to be killed. */
static bool wait_for_exit(worker leaving, int64_t deadline, int *status) {
    bool is_in_time = true;
    shutdown(leaving.channel, SHUT_WR);
    while (is_in_time && waitpid(leaving.id, status, WNOHANG) == 0) {
        is_in_time = milliseconds_until(deadline) > 0;
        poll(NULL, 0, 1);
    }
    if (!is_in_time) {
        kill(leaving.id, SIGKILL);
        waitpid(leaving.id, status, 0);
    }
    close(leaving.channel);
    return is_in_time;
}

static char *describe_exit(int status) {
    return WIFSIGNALED(status) ? g_strdup_printf("ended by signal %d (%s)", WTERMSIG(status),
                                                 strsignal(WTERMSIG(status)))
                               : g_strdup_printf("exited with status %d", WEXITSTATUS(status));
}

static worker take_idle(GList *link) {
    g_autofree worker *taken = link->data;
    g_queue_delete_link(&idle, link);
    return *taken;
}

static int process_of(const GList *link) {
    return ((const worker *)link->data)->process;
}

static void dismiss(worker leaving) {
    int status = 0;
    wait_for_exit(leaving, gb_now() + LEAVING_SECONDS * INT64_C(1000000000), &status);
    if (status == 0 || leaving.process == HELPER)
        return;
    g_autofree char *ending = describe_exit(status);
    gb_progress_notice("a worker %s after its last measurement", ending);
    has_left_badly = true;
}

/* A GPU's driver takes a while to leave, so they all begin before any is waited for. */
static void give_notice(int first_process, int last_process) {
    for (const GList *link = idle.head; link; link = link->next) {
        worker *waiting = link->data;
        if (waiting->process < first_process || waiting->process > last_process)
            continue;
        shutdown(waiting->channel, SHUT_WR);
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

bool gb_dismiss_workers(void) {
    return gb_dismiss_workers_until(HELPER);
}

/* Every measurement goes through its processes in order, so the first are the ones to keep. */
static void keep(worker done) {
    done.is_used = true;
    g_queue_push_tail(&idle, memcpy(gb_new(1, sizeof done), &done, sizeof done));
    GList *least_needed = idle.head;
    if (!least_needed || idle.length <= MOST_IDLE || done.process == HELPER)
        return;
    for (GList *link = idle.head; link; link = link->next)
        least_needed = process_of(link) > process_of(least_needed) ? link : least_needed;
    dismiss(take_idle(least_needed));
}

/* A fault that the worker named says more than how it ended afterwards. */
static void conclude(attempt *self) {
    gb_verdict *verdict = self->verdict;
    if (self->is_ready) {
        keep(self->worker);
        return;
    }
    int status = 0;
    bool is_in_time = wait_for_exit(self->worker, self->deadline, &status);
    if (self->has_verdict && (verdict->result != GB_RESULT_OK || status == 0))
        return;
    self->is_excused = self->is_lenient;
    g_autofree char *ending =
        is_in_time ? describe_exit(status) : g_strdup_printf("stopped after %g s", self->timeout);
    *verdict = (gb_verdict){is_in_time ? GB_RESULT_CRASHED : GB_RESULT_TIMEOUT, ""};
    gb_append_text(verdict->message, sizeof verdict->message, "%s, while %s", ending, self->phase);
}

/* ---- A job ---- */

static worker worker_for(const gb_job *job, int threads) {
    int process = is_for_helper(job) ? HELPER : job->process;
    bool is_python = is_for_python(job);
    g_autofree char *role = g_strdup_printf(
        "%s %d %d %s\n%s\n%s %s", job->device.id, threads, process, job->algorithm_plugin,
        job->variant_plugin, is_python ? job->algorithm : "", is_python ? job->variant : "");
    return (worker){.role = gb_digest_bytes(role, strlen(role)), .process = process};
}

static GList *find_idle(worker wanted) {
    GList *link = idle.head;
    while (link && !gb_digest_equal(((worker *)link->data)->role, wanted.role))
        link = link->next;
    return link;
}

bool gb_needs_interpreter(const gb_job *job, int threads) {
    return is_for_python(job) && gb_shares_worker(job) && !find_idle(worker_for(job, threads));
}

static gb_status hire(const gb_job *job, int threads, bool may_be_used, worker *hired) {
    *hired = worker_for(job, threads);
    GList *waiting = may_be_used ? find_idle(*hired) : NULL;
    if (!waiting)
        return spawn(job, threads, hired);
    *hired = take_idle(waiting);
    return GB_OK;
}

static gb_status begin(gb_job *job, const gb_answers *answers, int threads, bool may_be_used,
                       attempt *self) {
    self->deadline = gb_now() + (int64_t)(self->timeout * 1e9);
    gb_copy_text(self->phase, sizeof self->phase, "starting");
    if (hire(job, threads, may_be_used && gb_shares_worker(job), &self->worker))
        return gb_failure();
    if (!gb_send_job(self->worker.channel, job, answers))
        return GB_OK;
    dismiss(self->worker);
    return gb_failure();
}

static gb_status try_job(gb_job *job, const gb_answers *answers, int threads, bool may_be_used,
                         attempt *self) {
    if (begin(job, answers, threads, may_be_used, self))
        return gb_failure();
    while (hear(self))
        continue;
    conclude(self);
    return GB_OK;
}

/* Whether an earlier job may be to blame. A variant that was right at first and then wrong has a
 * fault of its own, which may be too rare to be seen twice. */
static bool may_be_inherited(const attempt *self) {
    gb_result result = self->verdict->result;
    return self->worker.is_used && (result == GB_RESULT_CRASHED || result == GB_RESULT_TIMEOUT ||
                                    (result == GB_RESULT_WRONG && !self->has_passed_a_check));
}

static void note(gb_receiver receiver, const char *before, const gb_verdict *verdict) {
    g_autofree char *text = g_strdup_printf("%s %.300s", before, verdict->message);
    pass_on(receiver, GB_SENT_NOTE, text, strlen(text));
}

gb_status gb_run_job(gb_job *job, const gb_answers *answers, gb_process_limits limits,
                     gb_receiver receiver, gb_verdict *verdict) {
    const attempt fresh = {.receiver = receiver, .verdict = verdict, .timeout = limits.timeout};
    attempt self = fresh;
    if (try_job(job, answers, limits.threads, true, &self))
        return gb_failure();
    bool is_crowded = self.is_short && (idle.length || self.worker.is_used);
    if (is_crowded || may_be_inherited(&self)) {
        gb_verdict first = *verdict;
        if (is_crowded)
            dismiss_all(0, HELPER);
        if (receiver.restart)
            receiver.restart(receiver.context);
        self = fresh;
        if (try_job(job, answers, limits.threads, false, &self))
            return gb_failure();
        if (!is_crowded && verdict->result == GB_RESULT_OK)
            note(receiver, "it passed in a new worker, and failed after other cases:", &first);
    }
    if (self.is_excused) {
        note(receiver, "the search for shortcuts", verdict);
        *verdict = (gb_verdict){GB_RESULT_OK, ""};
    }
    return GB_OK;
}

/* ---- Several jobs ---- */

/* Until one of them has something to say, or is out of time. */
static void hear_some(GArray *running) {
    g_autofree struct pollfd *channels = gb_new(running->len, sizeof *channels);
    attempt *attempts = (attempt *)running->data;
    int64_t deadline = INT64_MAX;
    for (size_t i = 0; i < running->len; i++) {
        channels[i] = (struct pollfd){.fd = attempts[i].worker.channel, .events = POLLIN};
        deadline = gb_min(deadline, attempts[i].deadline);
    }
    poll(channels, running->len, milliseconds_until(deadline));
    for (size_t i = running->len; i-- > 0;) {
        bool is_due = channels[i].revents || milliseconds_until(attempts[i].deadline) == 0;
        if (is_due && !hear(&attempts[i])) {
            conclude(&attempts[i]);
            g_array_remove_index(running, i);
        }
    }
}

static bool is_lane_taken(const GArray *running, int lane) {
    GB_EACH_IN (attempt, each, running)
        if (lane && each->lane == lane)
            return true;
    return false;
}

/* The first whose lane is free, or NULL. */
static gb_task *take_next(GPtrArray *waiting, const GArray *running) {
    for (unsigned i = 0; i < waiting->len; i++)
        if (!is_lane_taken(running, ((gb_task *)waiting->pdata[i])->lane))
            return g_ptr_array_remove_index(waiting, i);
    return NULL;
}

gb_status gb_run_side_by_side(GPtrArray *tasks, int width) {
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GArray) running = GB_ARRAY_OF(attempt);
    g_ptr_array_extend(waiting, tasks, NULL, NULL);
    gb_status status = GB_OK;
    while (running->len || (waiting->len && !status)) {
        gb_task *task =
            !status && running->len < (size_t)width ? take_next(waiting, running) : NULL;
        if (!task) {
            give_notice(HELPER, HELPER);
            hear_some(running);
            continue;
        }
        attempt next = {.receiver = task->receiver,
                        .verdict = &task->verdict,
                        .timeout = task->limits.timeout,
                        .lane = task->lane};
        status = begin(&task->job, NULL, task->limits.threads, true, &next);
        if (!status)
            gb_append(running, &next);
    }
    dismiss_all(HELPER, HELPER);
    return status;
}
