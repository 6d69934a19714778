#include "run/prepare.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "plan/plan.h"
#include "run/progress.h"

static const double longest_load = 60; /* seconds */

int gb_divert_output(void) {
    fflush(stdout);
    int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return saved;
}

void gb_restore_output(int saved) {
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
}

/* Loads it after the sound ones, and only then counts it among them. */
static gb_status try_loading(const char *path, const gb_verdict *verdict, GPtrArray *sound,
                             const gb_algorithm *const *algorithms) {
    if (verdict->result != GB_RESULT_OK)
        return gb_fail(GB_FAILED, "plug-in %s: %s", path, verdict->message);
    g_ptr_array_insert(sound, (int)sound->len - 1, (char *)path);
    gb_status status = gb_load_plugins((const char *const *)sound->pdata, &algorithms);
    if (status)
        g_ptr_array_remove_index(sound, sound->len - 2);
    return status;
}

static gb_status load_sound(const char *const *paths, gb_process_limits limits,
                            const gb_algorithm *const **algorithms, gb_status *trouble) {
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    g_ptr_array_add(sound, NULL);
    for (; paths && *paths; paths++) {
        gb_task task = {.job.kind = GB_JOB_LOAD, .limits = limits};
        gb_copy_text(task.job.algorithm_plugin, sizeof task.job.algorithm_plugin, *paths);
        if (gb_run_task(&task))
            return gb_failure();
        if (try_loading(*paths, &task.verdict, sound, *algorithms)) {
            gb_progress_notice("%s", gb_error_message());
            *trouble = *trouble ? *trouble : gb_failure();
        }
    }
    return gb_load_plugins((const char *const *)sound->pdata, algorithms);
}

gb_status gb_load_sound_plugins(const char *const *paths, gb_process_limits limits,
                                const gb_algorithm *const **algorithms, gb_status *trouble) {
    for (const char *const *path = paths; path && *path; path++)
        if (access(*path, R_OK))
            return gb_fail(GB_BAD_INPUT, "plug-in %s: %s", *path, strerror(errno));
    limits.timeout = fmin(limits.timeout, longest_load);
    gb_status fault = GB_OK;
    int results = gb_divert_output();
    gb_status status = load_sound(paths, limits, algorithms, trouble ? trouble : &fault);
    gb_restore_output(results);
    return !status && fault ? gb_fail(fault, "this command needs all its plug-ins") : status;
}

static void receive_input(void *context, gb_message_kind kind, const void *payload, size_t size) {
    gb_ready_case *ready = context;
    if (kind == GB_SENT_NOTE)
        gb_copy_text(ready->note, sizeof ready->note, payload);
    if (kind != GB_SENT_INPUT || size != sizeof(gb_job))
        return;
    int results = gb_divert_output();
    if (gb_case_adopt(ready->planned, payload, ready))
        gb_case_close(ready);
    gb_restore_output(results);
}

gb_task *gb_input_task(const gb_planned_case *planned, gb_process_limits limits,
                       gb_ready_case *ready, GArray *tasks) {
    *ready = (gb_ready_case){.planned = planned, .problem.params = planned->params};
    /* A pipe can be read only once, and the runner may have to try again for the message. */
    if (!*gb_plugin_of(planned->algorithm->name, NULL) ||
        (planned->input && !gb_is_regular_file(planned->input)))
        return NULL;
    gb_task *task = gb_append(tasks, &(gb_task){gb_case_job(ready, GB_JOB_INPUT), .limits = limits,
                                                .receive = receive_input, .context = ready});
    task->job.skips_derived = planned->skips_derived;
    task->job.wants_exact_input = gb_wants_exact_input(planned);
    gb_copy_text(task->job.input, sizeof task->job.input, planned->input ? planned->input : "");
    return task;
}
