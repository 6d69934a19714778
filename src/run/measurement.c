#include "run/measurement.h"

#include <omp.h>
#include <stdio.h>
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

GB_PRINTF(2, 3) static void add_note(gb_measurement *measurement, const char *format, ...) {
    g_autofree char *note = GB_FORMATTED(format);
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
        add_note(measurement, "%s", (const char *)payload);
    else if (kind == GB_SENT_REPLACEMENT)
        gb_add_distinct_text(measurement->replacements, payload);
    else if (kind == GB_SENT_MACHINE_CODE)
        record->machine_code = gb_intern("%s", (const char *)payload);
    else if (kind == GB_SENT_LOADED)
        record->loaded = gb_intern("%s", (const char *)payload);
}

/* NULL if both are built in. */
static const char *plugins_json(const char *algorithm, const char *variant) {
    const char *paths[] = {gb_plugin_of(algorithm, NULL), gb_plugin_of(algorithm, variant)};
    json_auto_t *list = json_array();
    for (int i = 0; i < 2; i++)
        if (*paths[i] && (i == 0 || strcmp(paths[0], paths[1]) != 0))
            json_array_append_new(list, json_string(paths[i]));
    return json_array_size(list) ? gb_intern_owned(json_dumps(list, JSON_COMPACT)) : NULL;
}

static void start_record(const gb_measurement_order *order, gb_measurement *measurement) {
    const gb_ready_case *ready = order->ready;
    *measurement =
        (gb_measurement){.verdict = ready->obstacle, .replacements = order->replacements};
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
        .settings = gb_settings_json(order->planned),
        .tuned_settings = gb_tuned_json(order->planned->variant, order->tuned),
        .promise = gb_promise_names[order->planned->variant->promise],
        .message = measurement->verdict.message,
        .digest = measurement->facts.digest.hex,
        .kernel_digest = measurement->facts.kernel_digest.hex,
        .kernel_options = measurement->facts.kernel_options,
        .libraries = measurement->facts.libraries,
        .objective = ready->planned->algorithm->objective,
        .objective_key = ready->objective_key.hex,
        .gate_threshold = order->planned->gate_threshold,
        .is_untimed = ready->planned->is_check_only,
        .plugins = plugins_json(ready->planned->algorithm->name, order->planned->variant->name),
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
    return g_str_equal(stored->problem.name, order->ready->planned->name) &&
           g_str_equal(stored->variant, order->planned->variant->name) &&
           g_str_equal(stored->settings, gb_settings_json(order->planned));
}

void gb_agree_on(gb_measurement_order *order, const gb_measurement_record *record) {
    gb_agreement *agreement = &order->agreement;
    if (!gb_is_ok(record) || order->planned->variant->promise != GB_REPRODUCIBLE ||
        *agreement->digest.hex)
        return;
    gb_copy_text(agreement->digest.hex, sizeof agreement->digest.hex, record->digest);
    agreement->source = gb_join(record->device->id, " with ",
                                g_str_equal(record->settings, "{}") ? "" : record->settings);
}

static void set_path(char path[PATH_MAX], const char *text) {
    gb_copy_text(path, PATH_MAX, text ? text : "");
}

gb_task gb_order_task(const gb_measurement_order *order, gb_job_kind kind) {
    const gb_ready_case *second = order->ready->second;
    gb_task task = {gb_case_job(order->ready, kind), order->ready->answers, order->limits,
                    .pacer = order->pacer};
    gb_job *job = &task.job;
    job->device = *order->device;
    job->settings = gb_settings_with(order->planned, order->tuned);
    job->tuned_kernels = order->tuned_kernels;
    job->rules = order->rules;
    job->rules.is_paced = order->pacer.pace != NULL;
    job->rules.check_only |= kind == GB_JOB_COMPILE;
    if (second)
        job->second = second->problem;
    if (second && second->answers && order->planned->variant->promise != GB_EXACT)
        job->exact_digest = second->answers->digests[0];
    gb_copy_text(job->variant, sizeof job->variant, order->planned->variant->name);
    set_path(job->variant_plugin, gb_plugin_of(job->algorithm, job->variant));
    set_path(job->kernel_folder, order->kernel_folder);
    set_path(job->dump_folder, order->dump_folder);
    set_path(job->repro_folder, order->repro_folder);
    return task;
}

/* Python takes seconds to load its libraries, on one core. A gate's other side does the same. Each
 * worker that compiles here stays, and becomes the process of its number. */
static gb_status start_interpreters(const gb_measurement_order *order, const gb_task *task) {
    enum { MOST = 8, MOST_CASE_BYTES = 512 << 20 };
    const uint64_t bytes_each = UINT64_C(8) << 30;
    int process = task->job.process;
    int count = (int)(MIN(gb_host_free_memory(), order->device->memory_bytes) / bytes_each);
    count = MIN(MIN(count, order->limits.threads / 2),
                order->pacer.pace ? MOST : MIN(MOST, order->processes - process));
    if (process == 0 || count < 2 || gb_case_bytes(order->ready) > MOST_CASE_BYTES ||
        !gb_needs_interpreter(task))
        return GB_OK;
    g_autoptr(GArray) tasks = GB_ARRAY_OF(gb_task);
    for (int i = 0; i < count; i++) {
        gb_task start = gb_order_task(order, GB_JOB_COMPILE);
        start.job.process = process + i;
        gb_append(tasks, &start);
    }
    return gb_run_tasks(tasks, count);
}

/* Keeps what the latest process has sent, or takes it back. */
static void settle_details(gb_measurement *measurement, bool keeps) {
    gb_measurement_record *record = &measurement->record;
    GArray *lists[] = {record->processes, record->repetitions, record->datapoints, record->diffs};
    size_t *length = measurement->lengths;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++, length++) {
        *length = keeps ? lists[i]->len : *length;
        g_array_set_size(lists[i], *length);
    }
    *length = keeps ? strlen(measurement->notes) : *length;
    measurement->notes[*length] = '\0';
    /* The metrics, like the digest and the dump, are the last process's. */
    g_array_set_size(record->metrics, 0);
}

/* A failure that other jobs may have caused is void, and a new worker takes the task again. */
static gb_status take_verdict(gb_task task) {
    gb_measurement *measurement = task.context;
    gb_verdict first = task.verdict;
    bool was_crowded = task.was_crowded;
    if (was_crowded)
        gb_make_room();
    if (was_crowded || task.may_be_inherited) {
        settle_details(measurement, false);
        measurement->facts = (gb_facts){0};
        task.needs_new_worker = true;
        if (gb_run_task(&task))
            return gb_failure();
        if (!was_crowded && task.verdict.result == GB_RESULT_OK)
            add_note(measurement, "it passed in a new worker, and failed after other cases: %.300s",
                     first.message);
    }
    if (task.is_excused)
        add_note(measurement, "the search for shortcuts %.300s", task.verdict.message);
    else
        measurement->verdict = task.verdict;
    return GB_OK;
}

/* One process of each order. The tasks' contexts are their measurements. */
static gb_status run_processes(const gb_measurement_order *order, GArray *tasks) {
    const gb_device_info *cpu = NULL, *gpu = NULL;
    GB_EACH_IN (const gb_task, task, tasks) {
        *(task->job.device.is_cpu ? &cpu : &gpu) = &task->job.device;
        settle_details(task->context, true);
    }
    gb_task *first = (gb_task *)tasks->data;
    char *cache = NULL;
    if (order->rules.recompiles && gb_temporary_folder(&cache))
        return gb_failure();
    set_path(first->job.cache_folder, cache);
    /* The runner's own threads spin for a while after their work. */
    omp_pause_resource_all(omp_pause_soft);
    bool is_timed = !order->rules.check_only;
    gb_device_lock cores = cpu ? gb_lock_device(cpu, is_timed, order->limits.timeout) : GB_NO_LOCK;
    gb_device_lock card = gpu ? gb_lock_device(gpu, is_timed, order->limits.timeout) : GB_NO_LOCK;
    bool failed = start_interpreters(order, first) || gb_run_tasks(tasks, (int)tasks->len);
    GB_EACH_IN (const gb_task, task, tasks)
        failed = failed || take_verdict(*task);
    bool disturbed_card = gb_unlock_device(card), disturbed_cores = gb_unlock_device(cores);
    GB_EACH_IN (const gb_task, task, tasks)
        ((gb_measurement *)task->context)->record.is_disturbed |=
            is_timed && (task->job.device.is_cpu ? disturbed_cores : disturbed_card);
    gb_status status = failed ? gb_failure() : GB_OK;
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
    gb_values settings = gb_settings_with(order->planned, order->tuned);
    hold_to_agreement(measurement, order->agreement.digest, order->agreement.source);
    if (record->processes->len)
        record->launch_shape =
            gb_launch_shape_json(order->planned->variant, &settings, &measurement->facts.used);
    record->result = measurement->verdict.result;
    record->iterations = measurement->facts.iterations;
    record->transfer_bytes = measurement->facts.transfer_bytes;
    record->dump = *measurement->facts.digest.hex ? order->dump_folder : NULL;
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

gb_status gb_measure(const gb_measurement_order *orders, size_t count,
                     gb_measurement *measurements) {
    g_autoptr(GArray) tasks = GB_ARRAY_OF(gb_task);
    for (size_t i = 0; i < count; i++) {
        gb_task task = gb_order_task(&orders[i], GB_JOB_MEASURE);
        task.job.takes_turns = count > 1;
        task.receive = receive;
        task.context = &measurements[i];
        start_record(&orders[i], &measurements[i]);
        gb_append(tasks, &task);
    }
    /* Only an order that is alone has several. */
    for (int i = 0; i < orders->processes && measurements->verdict.result == GB_RESULT_OK; i++) {
        gb_digest earlier = measurements->facts.digest;
        g_array_index(tasks, gb_task, 0).job.process = orders->first_process + i;
        if (run_processes(orders, tasks))
            return gb_failure();
        if (orders->planned->variant->promise == GB_REPRODUCIBLE)
            hold_to_agreement(measurements, earlier, "an earlier process");
    }
    for (size_t i = 0; i < count; i++)
        conclude(&orders[i], &measurements[i]);
    return GB_OK;
}

/* The checks of users' code read the host's clock, which needs quiet; those of ours take the least
 * of all repetitions, the timed ones among them. A race needs cores to show, all the workers'
 * memory is in use at once, and a run can lock only one GPU. */
bool gb_may_take_turns(const gb_measurement_order *order, const GArray *orders) {
    enum { LEAST_THREADS = 8, MOST_BYTES = 64 << 20 };
    const gb_ready_case *ready = order->ready;
    GB_EACH_IN (const gb_measurement_order, other, orders)
        if (!other->device->is_cpu && !order->device->is_cpu &&
            !(*other->device->uuid && g_str_equal(other->device->uuid, order->device->uuid)))
            return false;
    gb_task task = gb_order_task(order, GB_JOB_MEASURE);
    return !gb_is_users_code(&task.job) && order->limits.threads >= LEAST_THREADS &&
           ready->obstacle.result == GB_RESULT_OK && gb_case_bytes(ready) <= MOST_BYTES &&
           ready->outline.least_bytes <= (double)MOST_BYTES * ready->outline.iterations &&
           !order->rules.check_only && !order->rules.recompiles && order->processes == 1 &&
           order->planned->variant->promise != GB_REPRODUCIBLE;
}
