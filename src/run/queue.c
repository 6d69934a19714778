#include "run/queue.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "device/offline.h"
#include "kernel/algorithm.h"
#include "measure/cases.h"
#include "measure/worker.h"
#include "plan/plan.h"
#include "run/kernel_files.h"
#include "run/lock.h"
#include "run/prepare.h"
#include "run/progress.h"

/* Waiting for the answers is no fault of any variant, so a short --timeout does not apply. */
static const double least_answer_seconds = 3600;

static bool is_reference(const gb_chosen_device *device) {
    return strcmp(device->info.backend, "reference") == 0;
}

bool gb_runs_on(const gb_planned_variant *planned, const gb_chosen_device *device) {
    if (*planned->device && strcmp(planned->device, device->info.id) != 0)
        return false;
    bool is_plain = strcmp(planned->variant->name, GB_REFERENCE_VARIANT) == 0;
    return is_reference(device)
               ? is_plain
               : !is_plain && gb_list_allows(planned->variant->backends, device->info.backend);
}

static bool runs_anything(const gb_case_queue *self, const gb_chosen_device *device) {
    GB_EACH_IN (const gb_planned_case, planned, self->cases) {
        if (is_reference(device) && !planned->skips_reference)
            return true;
        GB_EACH_IN (const gb_planned_variant, variant, planned->variants)
            if (gb_runs_on(variant, device))
                return true;
    }
    return false;
}

static gb_status fail_idle(const gb_case_queue *self, const char *devices) {
    const char *variants = self->request->choice.variants;
    return gb_fail(GB_BAD_INPUT, "none of the variants (%s) runs on %s",
                   variants ? variants : "all",
                   g_str_equal(devices, "all") ? "a device here" : devices);
}

static gb_status check_something_runs(const gb_case_queue *self) {
    GB_EACH_IN (const gb_chosen_device, device, self->devices)
        if (runs_anything(self, device))
            return GB_OK;
    return fail_idle(self, self->request->devices);
}

static bool runs_somewhere(const gb_planned_variant *planned, const void *context) {
    const GArray *devices = context;
    GB_EACH_IN (const gb_chosen_device, device, devices)
        if (gb_runs_on(planned, device))
            return true;
    return false;
}

/* What the user named must not drop out unseen because something else runs. */
static gb_status check_each_name_runs(const gb_case_queue *self) {
    const gb_run_request *request = self->request;
    GB_EACH_IN (const gb_chosen_device, device, self->devices)
        if (device->is_named && !request->choice.lacks_plugin && !runs_anything(self, device))
            return fail_idle(self, device->info.id);
    g_autofree char *unused =
        gb_find_unused_variant(&request->choice, self->cases, runs_somewhere, self->devices);
    return unused ? gb_fail(GB_BAD_INPUT, "--variant: \"%s\" does not run on %s", unused,
                            request->devices)
                  : GB_OK;
}

/* A driver that has gone must not take a user's variant out of a gate. */
static gb_status check_users_variants_run(const gb_case_queue *self) {
    const gb_run_request *request = self->request;
    const char *idle = "";
    GB_EACH_IN (const gb_planned_case, planned, self->cases) {
        const char *algorithm = planned->algorithm->name;
        GB_EACH_IN (const gb_planned_variant, each, planned->variants) {
            const char *name = each->variant->name;
            if ((*gb_plugin_of(algorithm, NULL) || *gb_plugin_of(algorithm, name)) &&
                !runs_somewhere(each, self->devices) && !gb_list_allows(idle, name))
                idle = gb_join(idle, ",", name);
        }
    }
    if (!*idle || request->rules.compiles_for || !g_str_equal(request->devices, "all"))
        return GB_OK;
    if (request->side)
        return gb_fail(GB_FAILED,
                       "no device here runs %s; to gate the rest, give --device or --variant",
                       idle);
    gb_progress_notice("no device here runs %s", idle);
    return GB_OK;
}

/* A part of a selection need not use every file. A gate says so when it asks for one case again. */
gb_status gb_case_queue_check_kernels(const gb_case_queue *self) {
    const gb_run_request *request = self->request;
    if (request->has_stored_kernels || request->shard.count > 1 || getenv(GB_PARTIAL_RUN))
        return GB_OK;
    return gb_check_kernels_used(request->kernel_folder, self->replacements);
}

bool gb_case_queue_compiles(const gb_case_queue *self) {
    GB_EACH_IN (const gb_chosen_device, device, self->devices)
        if (!device->info.runs_c)
            return true;
    return false;
}

static gb_status choose_devices(gb_case_queue *self) {
    const gb_run_request *request = self->request;
    if (!request->rules.compiles_for)
        return gb_choose_devices(request->devices, request->limits.threads, self->devices);
    gb_chosen_device *only = gb_append(self->devices, NULL);
    return gb_describe_offline(request->rules.compiles_for, &only->info);
}

/* Of all the shards. */
static gb_digest digest_of_selection(const gb_case_queue *self) {
    gb_digest digest = {""};
    GB_EACH_IN (const gb_planned_case, planned, self->cases) {
        digest = gb_digest_extend(digest, planned->name);
        GB_EACH_IN (const gb_planned_variant, variant, planned->variants)
            digest = gb_digest_extend(gb_digest_extend(digest, variant->variant->name),
                                      gb_settings_json(variant));
    }
    return gb_digest_extend(digest, self->request->devices);
}

gb_status gb_case_queue_open(const gb_run_request *request, gb_case_queue *self) {
    *self = (gb_case_queue){.request = request,
                            .cases = request->cases ? g_array_ref(request->cases) : gb_new_cases(),
                            .devices = GB_ARRAY_OF(gb_chosen_device),
                            .replacements = gb_new_memory()};
    omp_set_num_threads(request->limits.threads);
    if (gb_check_kernel_folder(request->kernel_folder, gb_has_plugins()) ||
        (!request->cases && gb_plan(request->algorithms, &request->choice, self->cases)) ||
        choose_devices(self) || check_something_runs(self) ||
        (!request->cases && (check_each_name_runs(self) || check_users_variants_run(self))) ||
        (!gb_case_queue_compiles(self) && gb_case_queue_check_kernels(self)))
        return gb_failure();
    GB_EACH_IN (gb_planned_case, planned, self->cases)
        planned->skips_derived = request->rules.compiles_for && gb_described(planned->algorithm);
    self->selection = request->cases ? (gb_digest){""} : digest_of_selection(self);
    /* The cases are dealt out in turn, since a sweep's neighbours cost about the same. */
    for (int i = (int)self->cases->len; request->shard.count && i-- > 0;)
        if (i % request->shard.count + 1 != request->shard.number)
            g_array_remove_index(self->cases, i);
    return GB_OK;
}

int gb_case_queue_close(gb_case_queue *self, const size_t counts[GB_RESULTS], gb_status status) {
    int of_results = self->cases->len ? gb_exit_status_for(counts) : GB_EXIT_OK;
    /* A worker may fail on its way out, where no measurement can be blamed. */
    bool has_lost_worker = !gb_dismiss_workers();
    gb_progress_clear();
    g_array_unref(self->devices);
    g_ptr_array_unref(self->replacements);
    g_array_unref(self->cases);
    if (of_results == GB_EXIT_WRONG || !(status || has_lost_worker))
        return of_results;
    return status == GB_BAD_INPUT ? GB_EXIT_USAGE : GB_EXIT_FAILED;
}

/* Making it takes as long as the first did. Our own kernels are the same code at any size, so small
 * inputs are enough to show that they take no shortcut. */
static bool wants_second_input(const gb_case_queue *self, const gb_ready_case *ready) {
    const size_t small_bytes = 32 << 20;
    if (self->was_checked || self->request->rules.compiles_for)
        return false;
    return gb_wants_exact_input(ready->planned) ||
           (!gb_is_audit_off() && (gb_case_bytes(ready) <= small_bytes || gb_has_plugins() ||
                                   self->request->kernel_folder));
}

/* The runner's threads spin as they wait for each other, which takes long on shared cores. */
static bool is_tiny(const gb_planned_case *planned) {
    gb_outline outline;
    return !planned->input && !planned->algorithm->outline(&planned->params, &outline) &&
           outline.least_bytes > 0 && outline.least_bytes < 1 << 20;
}

gb_status gb_case_queue_make(const gb_case_queue *self, const gb_planned_case *planned,
                             gb_ready_case *ready) {
    g_autoptr(GArray) tasks = GB_ARRAY_OF(gb_task);
    gb_task *task = gb_input_task(planned, self->request->limits, ready, tasks);
    if (task)
        task->job.skips_second_input = self->was_checked;
    if (gb_run_tasks(tasks, 1))
        return gb_failure();
    if (task && task->verdict.result != GB_RESULT_OK)
        gb_case_block(ready, &task->verdict);
    if (ready->parameters)
        return GB_OK;
    int results = gb_divert_output();
    omp_set_num_threads(is_tiny(planned) ? 1 : self->request->limits.threads);
    gb_status status = gb_case_open(planned, ready);
    if (!status && wants_second_input(self, ready))
        gb_case_open_second(ready, gb_wants_exact_input(planned));
    omp_set_num_threads(self->request->limits.threads);
    gb_restore_output(results);
    return status;
}

gb_status gb_case_queue_load(const gb_case_queue *self, size_t place, gb_ready_case *ready) {
    const gb_planned_case *planned = (gb_planned_case *)self->cases->data + place;
    gb_process_limits limits = self->request->limits;
    gb_progress_task("[%zu/%u] %s", place + 1, self->cases->len, planned->name);
    /* A pipe may keep its reader waiting, which must not keep other runs waiting. */
    bool is_piped = planned->input && !gb_is_regular_file(planned->input);
    gb_device_lock lock = is_piped ? GB_NO_LOCK : gb_lock_device(NULL, false, limits.timeout);
    gb_progress_phase(planned->input ? "reading the input" : "generating the input");
    gb_status status = gb_case_queue_make(self, planned, ready);
    gb_unlock_device(lock);
    if (!status && planned->input && *ready->note)
        gb_progress_notice("%s: %s", planned->input, ready->note);
    return status;
}

gb_status gb_case_queue_answer(const gb_case_queue *self, gb_ready_case *ready) {
    if (self->request->rules.compiles_for)
        return GB_OK;
    gb_process_limits limits = self->request->limits;
    gb_device_lock lock = gb_lock_device(NULL, false, limits.timeout);
    limits.timeout = fmax(limits.timeout, least_answer_seconds);
    gb_status status = gb_case_find_answers(ready, limits);
    gb_unlock_device(lock);
    return status;
}

gb_measurement_order gb_case_queue_order(gb_case_queue *self, const gb_ready_case *ready) {
    const gb_run_request *request = self->request;
    gb_timing_rules rules = request->rules;
    rules.check_only |= request->side && !self->was_checked;
    rules.check_only |= ready->planned->is_check_only;
    return (gb_measurement_order){.ready = ready,
                                  .rules = rules,
                                  .limits = request->limits,
                                  .processes = request->side ? 1 : request->processes,
                                  .kernel_folder = request->kernel_folder,
                                  .replacements = self->replacements};
}
