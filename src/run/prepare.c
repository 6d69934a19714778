#include "run/prepare.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "reference_digest.h"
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

/* ---- The reference's answers ---- */

gb_job gb_case_job(const gb_ready_case *ready, gb_job_kind kind) {
    gb_job job = {.kind = kind, .problem = ready->problem};
    gb_copy_text(job.algorithm, sizeof job.algorithm, ready->planned->algorithm->name);
    gb_copy_text(job.algorithm_plugin, sizeof job.algorithm_plugin,
                 gb_plugin_of(job.algorithm, NULL));
    return job;
}

static void receive_answers(void *context, gb_message_kind kind, const void *payload, size_t size) {
    gb_ready_case *ready = context;
    if (kind == GB_SENT_ANSWERS && !ready->answers)
        ready->answers = memcpy(gb_new(size, 1), payload, size);
}

/* Nothing of this machine is in the key, so the cache can be copied to another with the program. */
static gb_digest answers_key(const gb_ready_case *ready) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    gb_digest plugin = gb_plugin_digest(algorithm->name);
    g_autofree char *identity = g_strdup_printf(
        "%s %d %s %zu %s", algorithm->name, algorithm->reference->version,
        *plugin.hex ? plugin.hex : GB_REFERENCE_DIGEST, gb_answers_size(1), ready->parameters);
    return gb_digest_inputs(gb_digest_extend(ready->input_digest, identity),
                            ready->problem.derived);
}

/* Unless the cache has them. */
static void add_task(gb_ready_case *ready, gb_process_limits limits, GArray *tasks) {
    size_t size = 0;
    if (ready->obstacle.result != GB_RESULT_OK || ready->answers ||
        (ready->answers = (gb_answers *)gb_cache_get("reference", answers_key(ready), &size)))
        return;
    gb_append(tasks, &(gb_task){gb_case_job(ready, GB_JOB_ANSWERS), .limits = limits,
                                .receive = receive_answers, .context = ready});
}

static void add_tasks(gb_ready_case *ready, gb_process_limits limits, GArray *tasks) {
    gb_ready_case *second = ready->second;
    add_task(ready, limits, tasks);
    if (!second || !gb_wants_exact_input(ready->planned))
        return;
    if (!second->parameters) {
        second->parameters = gb_parameters_json(second->planned, &second->problem.params);
        second->input_digest = gb_digest_inputs((gb_digest){""}, second->problem.inputs);
    }
    add_task(second, limits, tasks);
}

/* False if there are none. */
static bool keep_answers(const gb_task *task) {
    gb_ready_case *ready = task->context;
    if (task->verdict.result != GB_RESULT_OK)
        g_clear_pointer(&ready->answers, free);
    if (ready->answers)
        gb_cache_put("reference", answers_key(ready), ready->answers,
                     gb_answers_size(ready->answers->iterations));
    return ready->answers;
}

gb_status gb_case_find_answers(gb_ready_case *ready, gb_process_limits limits) {
    g_autoptr(GArray) tasks = GB_ARRAY_OF(gb_task);
    add_tasks(ready, limits, tasks);
    if (gb_run_tasks(tasks, 1))
        return gb_failure();
    GB_EACH_IN (const gb_task, task, tasks) {
        gb_verdict *obstacle = &((gb_ready_case *)task->context)->obstacle;
        if (keep_answers(task))
            continue;
        obstacle->result = task->verdict.result;
        gb_append_text(obstacle->message, sizeof obstacle->message,
                       "the reference gave no answer: %s", task->verdict.message);
    }
    return GB_OK;
}

void gb_try_for_answers(const GPtrArray *cases, gb_process_limits limits, int width) {
    g_autoptr(GArray) tasks = GB_ARRAY_OF(gb_task);
    for (size_t i = 0; i < cases->len; i++)
        add_tasks(cases->pdata[i], limits, tasks);
    gb_run_tasks(tasks, width);
    GB_EACH_IN (const gb_task, task, tasks)
        keep_answers(task);
}
