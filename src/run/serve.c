#include "run/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/host.h"
#include "base/status.h"

/* ---- The line to the gate ---- */

static FILE *requests;
static int replies = -1;

/* The gate may die while a worker hangs, and nothing reads the line then. */
static void *end_with_gate(void *unused) {
    struct pollfd line = {.fd = fileno(requests), .events = POLLRDHUP};
    while (poll(&line, 1, -1) < 0)
        continue;
    _exit(GB_EXIT_FAILED);
    return unused;
}

GB_PRINTF(1, 2) static void say(const char *format, ...) {
    g_autofree char *words = GB_FORMATTED(format);
    dprintf(replies, GB_SIDE_MARK "%s\n", words);
}

typedef struct {
    char text[64];
} request;

static request next_request(void) {
    request next = {""};
    if (!fgets(next.text, sizeof next.text, requests))
        _exit(GB_EXIT_FAILED);
    g_strchomp(next.text);
    return next;
}

gb_status gb_become_side(void) {
    requests = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "r");
    replies = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (!requests || replies < 0 || !freopen("/dev/null", "r", stdin) ||
        !freopen("/dev/null", "w", stdout))
        return gb_fail(GB_FAILED, "cannot talk to the gate: %s", strerror(errno));
    say("hello %d", GB_SIDE_PROTOCOL);
    g_thread_unref(g_thread_new("lifeline", end_with_gate, NULL));
    return GB_OK;
}

/* ---- What has been checked ---- */

/* One result of the checked run. */
typedef struct {
    size_t place; /* of its case */
    const gb_planned_variant *planned;
    const gb_device_info *device;
} result;

struct gb_server {
    gb_case_queue *queue;
    gb_shapes *shapes;
    GArray *results;
    gb_ready_case **kept; /* for each case; NULL where it must be made again */
    size_t kept_count, kept_bytes;
    size_t place;
    int process; /* the number of those that are timed now */
    gb_stored_run timed;
};

gb_server *gb_server_new(gb_case_queue *queue, gb_shapes *shapes) {
    gb_server *self = gb_new(1, sizeof *self);
    *self = (gb_server){queue, shapes, GB_ARRAY_OF(result),
                        .kept = gb_new(queue->cases->len, sizeof(gb_ready_case *)), .process = 1};
    return self;
}

void gb_server_free(gb_server *self) {
    if (!self)
        return;
    GB_EACH (each, self->kept, self->queue->cases->len)
        gb_case_free(*each);
    g_array_unref(self->results);
    free(self->kept);
    free(self);
}

void gb_server_begin_case(gb_server *self, size_t place) {
    if (!self)
        return;
    self->place = place;
    say("checking %zu %u", place + 1, self->queue->cases->len);
}

void gb_server_add_result(gb_server *self, const gb_measurement_order *order) {
    if (self)
        gb_append(self->results, &(result){self->place, order->planned, order->device});
}

/* Each case holds a few descriptors, of which a process may have only 1,024. */
void gb_server_end_case(gb_server *self, gb_ready_case *ready) {
    enum { MOST_KEPT = 100, SHARE_OF_MEMORY = 8 };
    if (!self || self->kept_count == MOST_KEPT ||
        self->kept_bytes + gb_case_bytes(ready) > gb_host_memory() / SHARE_OF_MEMORY) {
        gb_case_free(ready);
        return;
    }
    gb_case_free(g_steal_pointer(&ready->second));
    self->kept[self->place] = ready;
    self->kept_count++;
    self->kept_bytes += gb_case_bytes(ready);
}

/* ---- Timing ---- */

typedef struct {
    bool has_begun;      /* the gate has been told that a process is ready */
    bool is_over;        /* that process; any further one only confirms how it ended */
    int repetitions;     /* so far; once it is over, those that are still to be done again */
    bool is_out_of_step; /* the gate asked for what was not due */
} pacing;

/* A process that waits must not spin, and nor may a thread of its libraries. */
static bool pace(void *context, const gb_pause *pause) {
    pacing *self = context;
    self->is_over |= self->has_begun && pause->is_first;
    self->has_begun = true;
    if (self->is_over)
        return pause->is_timed || self->repetitions-- > 0;
    kill(pause->process, SIGSTOP);
    if (pause->is_timed)
        say("time %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, pause->span, pause->host_span,
            pause->processor_time, pause->tick);
    else
        say("ready %" PRId64, pause->compile);
    request next = next_request();
    kill(pause->process, SIGCONT);
    bool goes_on = g_str_equal(next.text, pause->is_timed ? "check" : "repeat");
    self->is_out_of_step |= !goes_on && !g_str_equal(next.text, "close");
    self->repetitions += goes_on && !pause->is_timed;
    return goes_on;
}

static gb_status time_result(gb_server *self, const result *wanted, const gb_ready_case *ready) {
    pacing turns = {0};
    gb_measurement_order order = gb_case_queue_order(self->queue, ready);
    order.planned = wanted->planned;
    order.device = wanted->device;
    order.first_process = self->process;
    order.pacer = (gb_pacer){pace, &turns};
    gb_measurement measurement;
    gb_status status = gb_measure_tuned(self->shapes, &order, &measurement);
    gb_result outcome = measurement.record.result;
    /* The gate may try again, with the other side out of the way. */
    if (!status && outcome != GB_RESULT_UNSUPPORTED)
        status = gb_store_add_measurement(self->timed.store, self->timed.id, &measurement.record);
    gb_free_details(&measurement.record);
    if (turns.is_out_of_step)
        return gb_fail(GB_FAILED, "the gate is out of step with its side");
    if (!status)
        say("closed %d", outcome);
    return status;
}

/* A CPU works on the input where it lies, and one side's pages may be the faster. Such a bias would
 * not average out unless each process gets new ones. */
static gb_status open_result(gb_server *self, const result *wanted) {
    if (self->kept[wanted->place] && !wanted->device->is_cpu)
        return time_result(self, wanted, self->kept[wanted->place]);
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    return gb_case_queue_load(self->queue, wanted->place, ready) ||
                   gb_case_queue_answer(self->queue, ready)
               ? gb_failure()
               : time_result(self, wanted, ready);
}

static gb_status answer(gb_server *self, const GArray *rows, request next) {
    if (g_str_equal(next.text, "renew")) {
        if (!gb_dismiss_workers_until(self->process++))
            return gb_fail(GB_FAILED, "a worker ended badly");
        say("ready 0");
        return GB_OK;
    }
    int64_t id = g_str_has_prefix(next.text, "open ") ? strtoll(next.text + 5, NULL, 10) : GB_NONE;
    for (size_t i = 0; i < rows->len; i++)
        if (gb_measurement_at(rows, i)->id == id)
            return open_result(self, &g_array_index(self->results, result, i));
    return gb_fail(GB_FAILED, "the gate asked for \"%s\", which this side cannot do", next.text);
}

gb_status gb_serve(gb_server *self, gb_stored_run checked) {
    /* The gate locks each device for both its sides. */
    setenv("GPUBENCH_LOCK", "none", 1);
    self->queue->was_checked = true;
    self->timed.store = checked.store;
    gb_run_record record;
    g_autoptr(GArray) rows = NULL;
    bool failed = gb_load_run(checked, &record) || gb_load_stored(checked, &rows) ||
                  gb_store_begin_run(checked.store, &record, &self->timed.id);
    if (!failed)
        say("checked");
    for (request next; !failed && !g_str_equal((next = next_request()).text, "end");)
        failed = answer(self, rows, next);
    return failed ? gb_failure() : GB_OK;
}
