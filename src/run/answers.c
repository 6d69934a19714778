#include "run/answers.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "plan/plugins.h"
#include "plan/settings.h"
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

static gb_status find_answers(gb_ready_case *ready, gb_process_limits limits) {
    if (ready->obstacle.result != GB_RESULT_OK)
        return GB_OK;
    gb_digest key = answers_key(ready);
    size_t size = 0;
    ready->answers = (gb_answers *)gb_cache_get("reference", key, &size);
    if (ready->answers)
        return GB_OK;
    gb_job job = gb_case_job(ready, GB_JOB_ANSWERS);
    gb_verdict verdict;
    if (gb_run_job(&job, NULL, limits, (gb_receiver){.receive = receive_answers, .context = ready},
                   &verdict))
        return gb_failure();
    ready->obstacle.result = verdict.result;
    if (verdict.result == GB_RESULT_OK && ready->answers)
        gb_cache_put("reference", key, ready->answers, gb_answers_size(ready->answers->iterations));
    else
        gb_append_text(ready->obstacle.message, sizeof ready->obstacle.message,
                       "the reference gave no answer: %s", verdict.message);
    return GB_OK;
}

gb_status gb_case_find_answers(gb_ready_case *ready, gb_process_limits limits) {
    gb_ready_case *second = ready->second;
    if (find_answers(ready, limits))
        return gb_failure();
    if (!second || !gb_wants_exact_input(ready->planned))
        return GB_OK;
    second->parameters = gb_parameters_json(second->planned, &second->problem.params);
    second->input_digest = gb_digest_inputs((gb_digest){""}, second->problem.inputs);
    return find_answers(second, limits);
}
