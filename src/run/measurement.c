#include "run/measurement.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "plan/plan.h"
#include "results/records.h"
#include "run/lock.h"

static const char *resource_name(gb_resource resource) {
    static const char *const names[] = {[GB_BANDWIDTH] = "memory",
                                        [GB_TRANSFER] = "transfer",
                                        [GB_FLOPS_32] = "f32",
                                        [GB_FLOPS_64] = "f64"};
    return names[resource];
}

static void add_note(gb_measurement *measurement, const char *note) {
    gb_append_text(measurement->notes, sizeof measurement->notes, "%s%s",
                   *measurement->notes ? "; " : "", note);
}

static void receive(void *context, gb_message_kind kind, const void *payload, size_t size) {
    gb_measurement *measurement = context;
    gb_measurement_record *record = &measurement->record;
    GArray *list = kind == GB_SENT_PROCESS      ? record->processes
                   : kind == GB_SENT_REPETITION ? record->repetitions
                   : kind == GB_SENT_DATAPOINT  ? record->datapoints
                   : kind == GB_SENT_DIFF       ? record->diffs
                   : kind == GB_SENT_METRIC     ? record->metrics
                                                : NULL;
    if (list && size == g_array_get_element_size(list))
        gb_append(list, payload);
    else if (kind == GB_SENT_FACTS && size == sizeof measurement->facts)
        memcpy(&measurement->facts, payload, size);
    else if (kind == GB_SENT_NOTE)
        add_note(measurement, payload);
    else if (kind == GB_SENT_REPLACEMENT)
        gb_add_distinct_text(measurement->replacements, payload);
    else if (kind == GB_SENT_MACHINE_CODE) {
        free(measurement->machine_code);
        record->machine_code = measurement->machine_code = g_strdup(payload);
    }
}

static int answer(void *context, const void *payload, size_t size) {
    gb_pacer pacer = ((gb_measurement *)context)->pacer;
    return pacer.pace && size == sizeof(gb_pause) && pacer.pace(pacer.context, payload);
}

static void mark_start(gb_measurement *measurement) {
    const gb_measurement_record *record = &measurement->record;
    measurement->mark =
        (gb_process_mark){record->processes->len, record->repetitions->len, record->datapoints->len,
                          record->diffs->len, strlen(measurement->notes)};
}

static void restart(void *context) {
    gb_measurement *measurement = context;
    gb_measurement_record *record = &measurement->record;
    g_array_set_size(record->processes, measurement->mark.processes);
    g_array_set_size(record->repetitions, measurement->mark.repetitions);
    g_array_set_size(record->datapoints, measurement->mark.datapoints);
    g_array_set_size(record->diffs, measurement->mark.diffs);
    g_array_set_size(record->metrics, 0);
    measurement->notes[measurement->mark.notes] = '\0';
    measurement->facts = (gb_facts){0};
}

/* NULL if both are built in. */
static char *plugins_json(const char *algorithm, const char *variant) {
    const char *paths[] = {gb_plugin_of(algorithm, NULL), gb_plugin_of(algorithm, variant)};
    json_t *list = json_array();
    for (int i = 0; i < 2; i++)
        if (*paths[i] && (i == 0 || strcmp(paths[0], paths[1]) != 0))
            json_array_append_new(list, json_string(paths[i]));
    char *text = json_array_size(list) ? json_dumps(list, JSON_COMPACT) : NULL;
    json_decref(list);
    return text;
}

static void start_record(const gb_measurement_order *order, gb_measurement *measurement) {
    const gb_ready_case *ready = order->ready;
    *measurement = (gb_measurement){
        .verdict = ready->obstacle,
        .replacements = order->replacements,
        .pacer = order->pacer,
        .settings = gb_settings_json(order->planned),
        .tuned_settings = gb_tuned_json(order->planned->variant, order->tuned),
        .plugins = plugins_json(ready->planned->algorithm->name, order->planned->variant->name)};
    measurement->record = (gb_measurement_record){
        .problem = {.algorithm = ready->planned->algorithm->name,
                    .name = ready->planned->name,
                    .parameters = ready->parameters,
                    .input_digest = ready->input_digest.hex,
                    .seed = gb_int(&ready->problem.params, "seed")},
        .device = order->device,
        .input_path = ready->planned->input,
        .input_note = ready->note,
        .variant = order->planned->variant->name,
        .settings = measurement->settings,
        .tuned_settings = measurement->tuned_settings,
        .promise = gb_promise_name(order->planned->variant->promise),
        .message = measurement->verdict.message,
        .digest = measurement->facts.digest.hex,
        .kernel_digest = measurement->facts.kernel_digest.hex,
        .kernel_options = measurement->facts.kernel_options,
        .libraries = measurement->facts.libraries,
        .objective = ready->planned->algorithm->objective,
        .objective_key = ready->objective_key.hex,
        .gate_threshold = order->planned->gate_threshold,
        .is_untimed = ready->planned->is_check_only,
        .plugins = measurement->plugins,
        .median = GB_NONE,
        .median_low = GB_NONE,
        .median_high = GB_NONE,
        .least_bytes = ready->outline.least_bytes,
        .operations = ready->outline.operations,
        .arithmetic = resource_name(ready->outline.arithmetic),
        .ceiling_of = strcmp(order->device->backend, "reference") == 0
                          ? NULL
                          : resource_name(ready->outline.ceiling),
    };
    gb_start_details(&measurement->record);
}

static void hold_to_agreement(gb_measurement *measurement, gb_digest agreed, const char *who) {
    gb_verdict *verdict = &measurement->verdict;
    if (verdict->result != GB_RESULT_OK || !*agreed.hex ||
        gb_digest_equal(agreed, measurement->facts.digest))
        return;
    verdict->result = GB_RESULT_WRONG;
    snprintf(verdict->message, sizeof verdict->message,
             "promised the same bits everywhere, but %s gave the digest %s", who, agreed.hex);
}

bool gb_is_record_of(const gb_measurement_record *stored, const gb_measurement_order *order) {
    if (strcmp(stored->problem.name, order->ready->planned->name) != 0 ||
        strcmp(stored->variant, order->planned->variant->name) != 0)
        return false;
    g_autofree char *settings = gb_settings_json(order->planned);
    return strcmp(stored->settings, settings) == 0;
}

void gb_agree_on(gb_measurement_order *order, const char *digest) {
    gb_agreement *agreement = &order->agreement;
    if (order->planned->variant->promise != GB_REPRODUCIBLE || *agreement->digest.hex)
        return;
    gb_copy_text(agreement->digest.hex, sizeof agreement->digest.hex, digest);
    char *settings = gb_settings_json(order->planned);
    bool has_settings = strcmp(settings, "{}") != 0;
    gb_append_text(agreement->source, sizeof agreement->source, "%s%s%s", order->device->id,
                   has_settings ? " with " : "", has_settings ? settings : "");
    free(settings);
}

/* Python takes seconds to load its libraries, on one core. A gate's other side does the same. */
static gb_status start_interpreters(const gb_measurement_order *order, const gb_job *job) {
    enum { MOST = 8, MOST_CASE_BYTES = 512 << 20 };
    const uint64_t bytes_each = UINT64_C(8) << 30;
    int count = (int)(MIN(gb_host_free_memory(), order->device->memory_bytes) / bytes_each);
    count = MIN(MIN(count, order->limits.threads / 2),
                job->rules.is_paced ? MOST : MIN(MOST, order->processes - job->process));
    if (job->process == 0 || count < 2 || gb_case_bytes(order->ready) > MOST_CASE_BYTES ||
        !gb_needs_interpreter(job, order->limits.threads))
        return GB_OK;
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(free);
    for (int i = 0; i < count; i++) {
        gb_task *task = gb_new(1, sizeof *task);
        *task = (gb_task){.job = *job, .limits = order->limits};
        task->job.kind = GB_JOB_COMPILE;
        task->job.rules.check_only = true;
        task->job.process += i;
        g_ptr_array_add(tasks, task);
    }
    return gb_run_side_by_side(tasks, count);
}

static gb_status run_process(const gb_measurement_order *order, gb_job *job,
                             gb_measurement *measurement) {
    char *cache = NULL;
    if (order->rules.recompiles && gb_temporary_folder(&cache))
        return gb_failure();
    gb_copy_text(job->cache_folder, sizeof job->cache_folder, cache ? cache : "");
    /* The runner's own threads spin for a while after their work. */
    omp_pause_resource_all(omp_pause_soft);
    bool is_timed = !order->rules.check_only;
    gb_device_lock lock = gb_lock_device(order->device, is_timed, order->limits.timeout);
    gb_receiver receiver = {receive, measurement, restart, answer};
    gb_status status = start_interpreters(order, job)
                           ? gb_failure()
                           : gb_run_job(job, order->ready->answers, order->limits, receiver,
                                        &measurement->verdict);
    measurement->record.is_disturbed |= gb_unlock_device(lock) && is_timed;
    gb_remove_folder(cache);
    return status;
}

static bool is_uncompared(const gb_measurement_order *order, const gb_measurement *measurement) {
    const gb_answers *answers = order->ready->answers;
    return answers && order->planned->variant->promise == GB_REPRODUCIBLE &&
           order->processes == 1 && !*order->agreement.digest.hex &&
           !gb_digest_equal(measurement->facts.digest, answers->digests[answers->iterations - 1]);
}

static void conclude(const gb_measurement_order *order, gb_measurement *measurement) {
    gb_measurement_record *record = &measurement->record;
    gb_process_record *processes = (gb_process_record *)record->processes->data;
    if (record->result == GB_RESULT_WRONG && record->processes->len)
        gb_copy_text(processes[record->processes->len - 1].stop_reason,
                     sizeof processes->stop_reason, "wrong");
    if (gb_summarise(record))
        add_note(measurement,
                 "the device's events could not be believed, so the time is the host's");
    if (record->result != GB_RESULT_OK)
        return;
    record->is_uncompared = is_uncompared(order, measurement);
    record->message = measurement->notes;
}

static void add_second_input(const gb_measurement_order *order, gb_job *job) {
    const gb_ready_case *second = order->ready->second;
    if (second)
        job->second = second->problem;
    if (second && second->answers && order->planned->variant->promise != GB_EXACT)
        job->exact_digest = second->answers->digests[0];
}

gb_job gb_order_job(const gb_measurement_order *order, gb_job_kind kind) {
    gb_job job = gb_case_job(order->ready, kind);
    job.device = *order->device;
    job.settings = gb_settings_with(order->planned, order->tuned);
    job.tuned_kernels = order->tuned_kernels;
    job.rules = order->rules;
    job.process = order->first_process;
    job.rules.is_paced = order->pacer.pace != NULL;
    add_second_input(order, &job);
    gb_copy_text(job.variant, sizeof job.variant, order->planned->variant->name);
    gb_copy_text(job.variant_plugin, sizeof job.variant_plugin,
                 gb_plugin_of(job.algorithm, job.variant));
    if (order->kernel_folder)
        gb_copy_text(job.kernel_folder, sizeof job.kernel_folder, order->kernel_folder);
    if (order->dump_folder)
        gb_copy_text(job.dump_folder, sizeof job.dump_folder, order->dump_folder);
    if (order->repro_folder)
        gb_copy_text(job.repro_folder, sizeof job.repro_folder, order->repro_folder);
    return job;
}

gb_status gb_measure(const gb_measurement_order *order, gb_measurement *measurement) {
    start_record(order, measurement);
    gb_job job = gb_order_job(order, GB_JOB_MEASURE);
    gb_measurement_record *record = &measurement->record;
    gb_verdict *verdict = &measurement->verdict;
    for (int end = job.process + order->processes;
         job.process < end && verdict->result == GB_RESULT_OK; job.process++) {
        gb_digest earlier = measurement->facts.digest;
        mark_start(measurement);
        /* The metrics, like the digest and the dump, are the last process's. */
        g_array_set_size(record->metrics, 0);
        if (run_process(order, &job, measurement))
            return gb_failure();
        if (order->planned->variant->promise == GB_REPRODUCIBLE)
            hold_to_agreement(measurement, earlier, "an earlier process");
    }
    hold_to_agreement(measurement, order->agreement.digest, order->agreement.source);

    if (record->processes->len)
        record->launch_shape = measurement->launch_shape =
            gb_launch_shape_json(order->planned->variant, &job.settings, &measurement->facts.used);
    record->result = verdict->result;
    record->iterations = measurement->facts.iterations;
    record->transfer_bytes = measurement->facts.transfer_bytes;
    record->dump = *measurement->facts.digest.hex ? order->dump_folder : NULL;
    conclude(order, measurement);
    return GB_OK;
}

void gb_measurement_free(gb_measurement *measurement) {
    gb_free_details(&measurement->record);
    free(measurement->machine_code);
    free(measurement->plugins);
    free(measurement->launch_shape);
    free(measurement->tuned_settings);
    free(measurement->settings);
}
