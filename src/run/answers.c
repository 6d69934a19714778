#include "run/prepare.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "plan/plan.h"
#include "reference_digest.h"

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
