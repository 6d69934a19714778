#include "measure/checks.h"

#include <glib.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"

enum {
    ATTEMPTS = 5,                  /* another process may take the GPU between two events */
    SLACK_NANOSECONDS = 1500,      /* above the events' jitter */
    LEAST_WORK_NANOSECONDS = 1000, /* on an H100 any launch adds 2,500 to an empty command */
    MOST_ATTEMPTS = 24,
    JOSTLING = 10000,        /* by which a stray can delay our events, as it starts with them */
    LONGEST_TURN = 50000000, /* of other processes on the GPU */
};

typedef struct {
    gb_watch watch;
    int64_t longest; /* command */
    bool was_held;   /* to the end */
} sighting;

static gb_status do_nothing(void *context, void *stream) {
    (void)context, (void)stream;
    return GB_OK;
}

static gb_status queue_work(gb_trial *trial, bool is_control) {
    if (is_control)
        return gb_call(trial->device, (gb_step){.stage = "control"}, do_nothing, NULL);
    return gb_trial_iterate(trial, 0, trial->iterations, NULL);
}

static gb_status watch(gb_trial *trial, bool is_control, sighting *seen) {
    gb_device *device = trial->device;
    bool holds = gb_may_hold(trial);
    *seen = (sighting){0};
    /* The last two events must not be parted by the host, so they are held in any case. */
    if (gb_trial_restart(trial) || (holds && gb_device_hold(device, true)) ||
        gb_device_start_watch(device) || queue_work(trial, is_control) ||
        (!holds && gb_device_hold(device, true)) || gb_device_end_watch(device, &seen->watch))
        return gb_failure();
    seen->was_held = holds && !seen->watch.has_started;
    trial->waits_for_host |= holds && !seen->was_held && !is_control;
    g_autoptr(GArray) timeline = GB_ARRAY_OF(gb_timed_step);
    gb_status status = gb_device_collect(device, timeline);
    GB_EACH_IN (const gb_timed_step, step, timeline)
        seen->longest = gb_max(seen->longest, step->interval.end - step->interval.start);
    return status;
}

/* Whatever else the GPU does can only lengthen a reading, so the least of each decides. Joining our
 * streams takes some 25 us, which hides a shorter stray. That shows as emptiness. */
gb_status gb_check_streams(gb_trial *trial) {
    if (!gb_device_totals_of(trial->device)->native_calls || !gb_device_can_watch(trial->device))
        return GB_OK;
    gb_send_phase("looking for work on other streams");
    bool is_astray = true, is_empty = false;
    int64_t least = INT64_MAX, least_control = INT64_MAX;
    for (int attempt = 0, attempts = 1; attempt < attempts; attempt++) {
        bool could_hold = gb_may_hold(trial);
        sighting control = {0}, seen = {0};
        if (watch(trial, true, &control) || watch(trial, false, &seen))
            return gb_failure();
        /* One that turned out to wait for the device is watched again, as it will be timed. */
        if (could_hold != gb_may_hold(trial)) {
            attempts++;
            continue;
        }
        least = MIN(least, seen.longest);
        least_control = MIN(least_control, control.longest);
        is_astray &= seen.watch.stray_ns > control.watch.stray_ns + SLACK_NANOSECONDS;
        is_empty = seen.was_held && least < least_control + LEAST_WORK_NANOSECONDS;
        bool looks_closely = seen.was_held && trial->is_thorough;
        attempts = is_astray || is_empty                               ? ATTEMPTS
                   : looks_closely && least < least_control + JOSTLING ? MOST_ATTEMPTS
                   : looks_closely && least < LONGEST_TURN             ? ATTEMPTS
                                                                       : 0;
    }
    if (is_astray || is_empty)
        gb_declare_wrong(trial, "stray work: %s, and would not be timed",
                         is_astray ? "work ran on another stream than the one that gb_call gave it"
                                   : "the stream that gb_call gave it stayed empty, so its work "
                                     "ran on another stream or the host");
    return GB_OK;
}

/* ---- Threads ---- */

static const gb_device *watched;
static bool is_diagnosing;
static struct sigaction earlier_action;

/* The process ends here, so it may call what a handler should not. */
static void on_fault(int number, siginfo_t *about, void *context) {
    (void)context;
    gb_finding finding = gb_device_explain_access(watched, about->si_addr);
    if (*finding.text) {
        if (is_diagnosing)
            gb_send_text(GB_SENT_CAUSE, finding.text);
        gb_send_verdict(GB_RESULT_WRONG, finding.text);
        _exit(0);
    }
    sigaction(number, &earlier_action, NULL);
    if (about->si_code <= 0) /* it was sent, and so would not come again by itself */
        raise(number);
}

void gb_explain_faults(const gb_device *device) {
    if (device && !watched)
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
                  &earlier_action);
    else if (!device && watched)
        sigaction(SIGSEGV, &earlier_action, NULL);
    watched = device;
}

int gb_count_threads(void) {
    struct stat tasks = {0};
    stat("/proc/self/task", &tasks);
    return (int)tasks.st_nlink;
}

void gb_defer_threads(bool defers) {
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    if (!tasks || sched_getscheduler(0) != SCHED_OTHER)
        return;
    for (const char *name; (name = g_dir_read_name(tasks));) {
        pid_t thread = (pid_t)strtol(name, NULL, 10);
        if (thread != gettid() &&
            sched_getscheduler(thread) == (defers ? SCHED_OTHER : SCHED_BATCH))
            sched_setscheduler(thread, defers ? SCHED_BATCH : SCHED_OTHER,
                               &(struct sched_param){0});
    }
}

static bool is_another_thread_runnable(void) {
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    int runnable = 0;
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        g_autofree char *path = g_strconcat("/proc/self/task/", name, "/stat", NULL), *text = NULL;
        runnable += g_file_get_contents(path, &text, NULL, NULL) && strstr(text, ") R ");
    }
    return runnable > 1;
}

/* A pool's thread wakes within a millisecond, but may wait for a core, and then only spin. A new
 * one is waited for until it ends. */
void gb_wait_for_stray_threads(gb_device *device, int threads_before) {
    enum { MOST_MILLISECONDS = 50, MOST_FOR_A_CORE = 10 };
    gb_device_seal(device, true);
    int waited = 0;
    do
        poll(NULL, 0, 1);
    while (++waited < MOST_MILLISECONDS &&
           (gb_count_threads() > threads_before ||
            (waited < MOST_FOR_A_CORE && is_another_thread_runnable())));
    gb_device_seal(device, false);
}

void gb_take_faults_as_causes(bool are_causes) {
    is_diagnosing = are_causes;
}
