#include "runner/run.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "runner/devices.h"
#include "runner/environment.h"
#include "runner/kernel_files.h"
#include "runner/measurement.h"
#include "runner/plugins.h"
#include "runner/progress.h"
#include "runner/rehearsal.h"
#include "runner/vocabulary.h"

/* "all" times the reference where a repetition has at most this many operations and bytes. */
static const double reference_work = 2e9;

/* Waiting for the answers is no fault of any variant, so a short --timeout does not apply. */
static const double least_answer_seconds = 3600;

static const gb_variant plain = {.name = GB_REFERENCE_VARIANT, .promise = GB_EXACT};

typedef struct {
    const gb_run_request *request;
    gb_run *run;
    gb_list cases, devices;
    gb_digest selection; /* of all the shards */
    size_t case_number, measurement_number;
} runner;

static bool is_reference(const gb_chosen_device *device) {
    return strcmp(device->info.backend, "reference") == 0;
}

static bool runs_on(const gb_variant *variant, const gb_chosen_device *device) {
    return is_reference(device)
               ? variant == &plain
               : variant != &plain && gb_list_allows(variant->backends, device->info.backend);
}

static void announce(const gb_measurement_record *record) {
    bool is_ok = record->result == GB_RESULT_OK;
    char *outcome = gb_format(
        "%s%s%s", gb_result_name(record->result), !is_ok || record->median != GB_NONE ? ", " : "",
        !is_ok                      ? record->message
        : record->median != GB_NONE ? gb_duration_text((double)record->median).text
                                    : "");
    gb_progress_outcome(outcome, !is_ok);
    free(outcome);
}

static char *folder_in(const char *parent, const runner *self, const gb_measurement_order *order) {
    if (!parent)
        return NULL;
    return gb_format("%s/run%" PRId64 "-%zu-%s-%s", parent, self->run->id, self->measurement_number,
                     order->planned->variant->name, order->device->backend);
}

/* The first device that a reproducible variant passes on sets the digest for the others. */
static gb_status measure_and_store(runner *self, gb_measurement_order *order) {
    self->measurement_number++;
    gb_progress_task("[%zu/%zu] %s on %s, %s", self->case_number, self->cases.count,
                     order->planned->variant->name, order->device->id, order->ready->planned->name);
    char *dump = folder_in(self->request->dump_folder, self, order);
    char *repro = folder_in(self->request->repro_folder, self, order);
    order->dump_folder = dump;
    order->repro_folder = repro;
    gb_measurement measurement;
    gb_status status = gb_measure(order, &measurement);
    if (!status)
        status = gb_store_add_measurement(self->run->store, self->run->id, &measurement.record);
    if (!status) {
        self->run->counts[measurement.record.result]++;
        announce(&measurement.record);
    }
    if (order->planned->variant->promise == GB_REPRODUCIBLE && !order->agreed_device &&
        measurement.record.result == GB_RESULT_OK) {
        order->agreed_digest = measurement.facts.digest;
        order->agreed_device = order->device->id;
    }
    gb_measurement_free(&measurement);
    free(repro);
    free(dump);
    return status;
}

static gb_status measure_variant(runner *self, const gb_ready_case *ready,
                                 const gb_planned_variant *planned) {
    const gb_run_request *request = self->request;
    gb_measurement_order order = {.ready = ready,
                                  .planned = planned,
                                  .rules = request->rules,
                                  .limits = request->limits,
                                  .processes = request->processes,
                                  .kernel_folder = request->kernel_folder};
    double work =
        ready->outline.operations + ready->outline.least_bytes + ready->outline.reference_effort;
    /* The reference of a ceiling only checks: it does not do the probe's work. */
    bool is_worth_timing = work > 0 && work <= reference_work && !ready->outline.ceiling;
    for (size_t i = 0; i < self->devices.count; i++) {
        const gb_chosen_device *device = (gb_chosen_device *)self->devices.items + i;
        if (!runs_on(planned->variant, device) ||
            (*planned->device && strcmp(planned->device, device->info.id) != 0))
            continue;
        if (is_reference(device) && !device->is_named && !is_worth_timing &&
            ready->planned->variants.count)
            continue;
        order.device = &device->info;
        if (measure_and_store(self, &order))
            return gb_failure();
    }
    return GB_OK;
}

/* The run begins only once its first input has been accepted, so bad input leaves no trace. */
static gb_status begin(runner *self) {
    const gb_run_request *request = self->request;
    gb_run *run = self->run;
    if (run->store)
        return GB_OK;
    if ((request->dump_folder && gb_make_folders(request->dump_folder)) ||
        gb_store_open(request->database, GB_STORE_WRITE, &run->store))
        return gb_failure();
    gb_status status = gb_begin_run(request, self->selection.hex, run->store, &run->id);
    if (status) {
        gb_store_close(run->store);
        run->store = NULL;
    }
    return status;
}

static gb_status measure_case(runner *self, gb_ready_case *ready) {
    static const gb_planned_variant reference = {.variant = &plain};
    const gb_planned_case *planned = ready->planned;
    if (planned->input && *ready->note)
        gb_progress_notice("%s: %s", planned->input, ready->note);
    gb_process_limits patient = self->request->limits;
    patient.timeout =
        patient.timeout > least_answer_seconds ? patient.timeout : least_answer_seconds;
    if (begin(self) || gb_case_find_answers(ready, patient) ||
        (!planned->skips_reference && measure_variant(self, ready, &reference)))
        return gb_failure();
    for (size_t i = 0; i < planned->variants.count; i++)
        if (measure_variant(self, ready, (gb_planned_variant *)planned->variants.items + i))
            return gb_failure();
    return GB_OK;
}

static gb_status run_case(runner *self, const gb_planned_case *planned) {
    gb_progress_task("[%zu/%zu] %s", ++self->case_number, self->cases.count, planned->name);
    gb_progress_phase(planned->input ? "reading the input" : "generating the input");
    gb_ready_case *ready = gb_new(1, sizeof *ready);
    gb_verdict rehearsed;
    gb_status status = gb_rehearse_case(planned, self->request->limits, &rehearsed);
    int results = gb_divert_output();
    if (!status && rehearsed.result == GB_RESULT_OK)
        status = gb_case_open(planned, ready);
    else
        gb_case_block(planned, &rehearsed, ready);
    gb_restore_output(results);
    if (!status)
        status = measure_case(self, ready);
    gb_case_close(ready);
    free(ready);
    return status;
}

static bool runs_anything(const runner *self, const gb_chosen_device *device) {
    for (size_t i = 0; i < self->cases.count; i++) {
        const gb_list *variants = &((gb_planned_case *)self->cases.items)[i].variants;
        for (size_t j = 0; j < variants->count; j++)
            if (runs_on(((gb_planned_variant *)variants->items)[j].variant, device))
                return true;
    }
    return is_reference(device);
}

static gb_status check_something_runs(const runner *self) {
    for (size_t i = 0; i < self->devices.count; i++)
        if (runs_anything(self, (gb_chosen_device *)self->devices.items + i))
            return GB_OK;
    const char *variants = self->request->choice.variants;
    return gb_fail(GB_BAD_INPUT, "none of the variants (%s) runs on %s",
                   variants ? variants : "all", self->request->devices);
}

/* A shard that gets no case is stored all the same, so that nobody misses it. */
static gb_status narrow_to_shard(runner *self) {
    gb_digest cases = gb_keep_shard(self->request->shard, &self->cases);
    self->selection = gb_digest_extend(cases, self->request->devices);
    self->run->is_empty_shard = self->cases.count == 0;
    return self->run->is_empty_shard ? begin(self) : GB_OK;
}

gb_status gb_execute(const gb_run_request *request, gb_run *run) {
    runner self = {.request = request,
                   .run = run,
                   .cases = {.item_size = sizeof(gb_planned_case)},
                   .devices = {.item_size = sizeof(gb_chosen_device)}};
    *run = (gb_run){0};
    if (request->cases)
        self.cases = *request->cases;
    omp_set_num_threads(request->limits.threads);
    gb_status status = GB_OK;
    if (gb_check_kernel_folder(request->kernel_folder, gb_has_plugins()) ||
        (!request->cases && gb_plan(request->algorithms, &request->choice, &self.cases)) ||
        gb_choose_devices(request->devices, request->limits.threads, &self.devices) ||
        check_something_runs(&self))
        status = gb_failure();
    if (!status && request->shard.count && !request->cases)
        status = narrow_to_shard(&self);
    for (size_t i = 0; i < self.cases.count && !status; i++)
        status = run_case(&self, (gb_planned_case *)self.cases.items + i);
    gb_progress_clear();
    gb_list_free(&self.devices);
    if (!request->cases)
        gb_plan_free(&self.cases);
    return status;
}
