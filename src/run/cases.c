#include "run/cases.h"

#include <stdlib.h>
#include <string.h>

#include "base/cache.h"
#include "base/callback.h"
#include "base/host.h"
#include "base/params.h"
#include "base/text.h"
#include "plan/plugins.h"
#include "reference_digest.h"
#include "run/readings.h"
#include "run/second_input.h"
#include "run/settings.h"

/* What the file brought must agree with what the user set, and keep to the same limits. */
static gb_status check_values_from_file(gb_ready_case *ready) {
    const gb_planned_case *planned = ready->planned;
    gb_values scratch = planned->params;
    for (int i = 0; i < planned->params.count; i++) {
        const gb_value *asked = &planned->params.items[i], *found = &ready->problem.params.items[i];
        if (asked->given && strcmp(asked->text, found->text) != 0)
            return gb_fail(GB_BAD_INPUT, "%s is set to %s, but the file has %s", asked->name,
                           asked->text, found->text);
        if (gb_assign(&scratch, &planned->algorithm->params[i], found->text))
            return gb_failure();
    }
    return GB_CALLBACK("outline",
                       planned->algorithm->outline(&ready->problem.params, &ready->outline));
}

static gb_status load_input(gb_ready_case *ready) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    const char *path = ready->planned->input;
    if (!path) {
        gb_forget_readings();
        return GB_CALLBACK("outline", algorithm->outline(&ready->problem.params, &ready->outline))
                   ? gb_failure()
                   : GB_CALLBACK("generate", algorithm->generate(&ready->problem, ready->note));
    }
    if (!algorithm->read)
        return gb_fail(GB_BAD_INPUT, "%s takes no input file", algorithm->name);
    if (gb_read_once(ready->planned, &ready->problem, ready->note))
        return gb_failure();
    if (check_values_from_file(ready))
        return gb_fail(GB_BAD_INPUT, "%s: %s", path, gb_error_message());
    return GB_OK;
}

/* A worker holds the outputs that it got and those that it expected. */
static gb_status require_memory(const gb_ready_case *ready) {
    double bytes = (double)ready->outline.scratch_bytes;
    for (const gb_output *output = ready->outline.outputs; output->name; output++)
        bytes += 2 * (double)gb_array_bytes(&output->shape);
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (!ready->problem.inputs[i].is_users_file)
            bytes += (double)ready->problem.inputs[i].mapped_bytes;
    return gb_require_host_memory("checking this case", bytes);
}

static gb_digest digest_inputs(gb_digest digest, const gb_input *inputs) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (inputs[i].mapping)
            digest = gb_digest_extend(digest, gb_digest_array(&inputs[i].array).hex);
    return digest;
}

static gb_digest objective_key(const gb_ready_case *ready) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    gb_digest key = gb_digest_extend(ready->input_digest, algorithm->name);
    for (const gb_param *param = algorithm->params; param->name; param++)
        if (!param->is_method)
            key = gb_digest_extend(key, gb_text(&ready->problem.params, param->name));
    return algorithm->objective ? key : (gb_digest){""};
}

gb_status gb_case_open(const gb_planned_case *planned, gb_ready_case *ready) {
    *ready = (gb_ready_case){.planned = planned, .problem.params = planned->params};
    const gb_algorithm *algorithm = planned->algorithm;
    gb_status status = GB_OK;
    if (load_input(ready) || require_memory(ready) ||
        (algorithm->derive && GB_CALLBACK("derive", algorithm->derive(&ready->problem))))
        status = gb_failure();
    ready->parameters = gb_parameters_json(ready->planned, &ready->problem.params);
    if (status == GB_UNSUPPORTED) {
        ready->obstacle.result = GB_RESULT_UNSUPPORTED;
        gb_copy_text(ready->obstacle.message, sizeof ready->obstacle.message, gb_error_message());
        return GB_OK;
    }
    if (status)
        return status;
    ready->input_digest = digest_inputs((gb_digest){""}, ready->problem.inputs);
    ready->objective_key = objective_key(ready);
    if (*planned->input_digest.hex &&
        !gb_digest_equal(planned->input_digest, ready->input_digest)) {
        ready->obstacle.result = GB_RESULT_UNSUPPORTED;
        gb_append_text(ready->obstacle.message, sizeof ready->obstacle.message,
                       "the input's digest is %s, not %s", ready->input_digest.hex,
                       planned->input_digest.hex);
    }
    return GB_OK;
}

void gb_case_block(const gb_planned_case *planned, const gb_verdict *obstacle,
                   gb_ready_case *ready) {
    *ready = (gb_ready_case){
        .planned = planned, .problem.params = planned->params, .obstacle = *obstacle};
    ready->parameters = gb_parameters_json(ready->planned, &ready->problem.params);
}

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
    g_autofree char *identity = gb_format(
        "%s %d %s %zu %s", algorithm->name, algorithm->reference->version,
        *plugin.hex ? plugin.hex : GB_REFERENCE_DIGEST, gb_answers_size(1), ready->parameters);
    return digest_inputs(gb_digest_extend(ready->input_digest, identity), ready->problem.derived);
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
    if (gb_run_job(&job, NULL, limits, (gb_receiver){receive_answers, ready}, &verdict))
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
    second->input_digest = digest_inputs((gb_digest){""}, second->problem.inputs);
    return find_answers(second, limits);
}

size_t gb_case_bytes(const gb_ready_case *ready) {
    size_t bytes = 0;
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        bytes += ready->problem.inputs[i].mapped_bytes + ready->problem.derived[i].mapped_bytes;
    return bytes;
}

void gb_case_close(gb_ready_case *ready) {
    if (ready->second)
        gb_case_close(ready->second);
    free(ready->second);
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        gb_input_free(&ready->problem.inputs[i]);
        gb_input_free(&ready->problem.derived[i]);
    }
    free(ready->parameters);
    free(ready->answers);
}
