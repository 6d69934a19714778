#include "measure/worker.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/files.h"
#include "base/host.h"
#include "base/params.h"
#include "base/status.h"
#include "base/text.h"
#include "device/clock.h"
#include "device/loaded.h"
#include "device/machine_code.h"
#include "device/offline.h"
#include "device/sensors.h"
#include "measure/cases.h"
#include "measure/checks.h"
#include "measure/dump.h"
#include "measure/inputs.h"
#include "plan/plan.h"

/* What outlives a job. */
typedef struct {
    const gb_algorithm *const *algorithms; /* the built-in ones */
    gb_device *device;
    bool is_fit;         /* for another job */
    bool is_interpreter; /* then it serves one variant, which cannot disturb another */
} worker;

/* The runner keeps the first verdict that it gets. */
static void send_status(gb_status status) {
    static const gb_result results[] = {
        [GB_OK] = GB_RESULT_OK,
        [GB_BAD_INPUT] = GB_RESULT_CRASHED,
        [GB_UNSUPPORTED] = GB_RESULT_UNSUPPORTED,
        [GB_BUILD_FAILED] = GB_RESULT_BUILD_FAILED,
        [GB_FAILED] = GB_RESULT_CRASHED,
    };
    gb_send_verdict(results[status], status ? gb_error_message() : "");
}

static gb_status list_devices(const gb_job *job) {
    gb_send_phase("listing devices");
    g_autoptr(GArray) devices = GB_ARRAY_OF(gb_device_info);
    gb_status status = gb_device_list(gb_backend_named(job->device.backend), devices);
    for (size_t i = 0; i < devices->len && !status; i++)
        gb_send(GB_SENT_DEVICE, (gb_device_info *)devices->data + i, sizeof(gb_device_info));
    return status;
}

static gb_status send_answers(const gb_job *job, const gb_algorithm *algorithm) {
    g_autofree gb_answers *answers = NULL;
    gb_status status = gb_compute_answers(algorithm, &job->problem, &answers);
    if (!status && answers)
        gb_send(GB_SENT_ANSWERS, answers, gb_answers_size(answers->iterations));
    return status;
}

static void send_facts(const gb_trial *trial, gb_digest digest) {
    const gb_device_totals *totals = gb_device_totals_of(trial->device);
    gb_facts facts = {.digest = digest,
                      .kernel_digest = totals->kernel_digest,
                      .used = gb_settings_used(),
                      .iterations = trial->iterations};
    if (trial->iterations && trial->variant->transfer_bytes)
        facts.transfer_bytes = trial->variant->transfer_bytes(trial->state);
    gb_copy_text(facts.kernel_options, sizeof facts.kernel_options, totals->kernel_options);
    gb_copy_text(facts.libraries, sizeof facts.libraries, totals->libraries);
    gb_send(GB_SENT_FACTS, &facts, sizeof facts);
    g_autofree char *machine_code = gb_machine_code_json(totals->machine_code);
    if (machine_code)
        gb_send_text(GB_SENT_MACHINE_CODE, machine_code);
    for (size_t i = 0; i < totals->replacements->len; i++)
        gb_send_text(GB_SENT_REPLACEMENT, totals->replacements->pdata[i]);
}

/* The reference's own bits have the reference's metrics. */
static gb_status send_metrics(const gb_trial *trial) {
    const gb_answers *answers = trial->answers;
    gb_metric metrics[GB_MAX_METRICS] = {0};
    if (gb_digest_equal(trial->digest, answers->digests[answers->iterations - 1]))
        memcpy(metrics, answers->metrics, sizeof metrics);
    else if (trial->reference->measure &&
             GB_CALLBACK("measure", trial->reference->measure(&trial->job->problem,
                                                              trial->got.arrays, metrics)))
        return gb_failure();
    gb_send_metrics(metrics, GB_NONE);
    return GB_OK;
}

static void send_loaded(const gb_trial *trial) {
    const char *plugins[] = {trial->job->algorithm_plugin, trial->job->variant_plugin};
    GB_EACH (plugin, plugins, G_N_ELEMENTS(plugins)) {
        if (!**plugin || gb_is_suite(*plugin))
            continue;
        gb_note_loaded(trial->device, *plugin);
        gb_note_linked(trial->device, *plugin);
    }
    g_autofree char *json = gb_loaded_json(trial->device);
    if (json)
        gb_send_text(GB_SENT_LOADED, json);
}

/* The digest, the dump and the metrics all describe the outputs that were read last. */
static gb_status report_outputs(const gb_trial *trial) {
    gb_send_phase("reporting the outputs");
    for (int i = 0; *trial->job->dump_folder && i < trial->got.count; i++)
        if (gb_dump_array(trial->job->dump_folder, trial->outline.outputs[i].name,
                          &trial->got.arrays[i]))
            return gb_failure();
    send_facts(trial, trial->digest);
    send_loaded(trial);
    return trial->is_wrong ? GB_OK : send_metrics(trial);
}

static gb_status open_trial(gb_trial *trial, gb_process_record *record) {
    const gb_job *job = trial->job;
    const gb_device_totals *totals = gb_device_totals_of(trial->device);
    gb_send_phase("compiling and uploading");
    if ((*job->repro_folder && gb_device_trace(trial->device, job->repro_folder)) ||
        (trial->is_audited && gb_device_audit(trial->device, &job->problem)))
        return gb_failure();
    int64_t start = gb_now();
    gb_status status = gb_trial_open(trial);
    *record = (gb_process_record){.process = job->process,
                                  .median = GB_NONE,
                                  .compile = totals->compile_ns,
                                  .upload = totals->upload_ns,
                                  .setup = gb_now() - start - totals->compile_ns -
                                           totals->upload_ns - totals->audit_ns,
                                  .device_bytes = totals->device_bytes};
    send_facts(trial, (gb_digest){""});
    if (status)
        return status;
    if (*job->tuned_kernels.hex && !gb_digest_equal(job->tuned_kernels, totals->kernel_digest))
        return gb_fail(GB_UNSUPPORTED, "the shape was tuned for other kernels");
    /* Only now, since a compiler that has just been loaded may install a handler of its own. */
    gb_explain_faults(trial->device);
    return GB_OK;
}

typedef enum { BESIDE_OTHERS, ALONE } company;

static void take_turn(const gb_job *job, company next) {
    if (job->takes_turns)
        gb_ask_runner(GB_SENT_TURN, &(bool){next == ALONE}, sizeof(bool));
}

/* What only looks for faults comes after the timing, and so cannot change it. */
static gb_status run_trial(gb_trial *trial) {
    gb_process_record record;
    const char *stop_reason = "check_only";
    if (open_trial(trial, &record))
        return gb_failure();
    take_turn(trial->job, BESIDE_OTHERS);
    if (gb_check_iterations(trial) || (!trial->is_wrong && gb_check_memory(trial)) ||
        (!trial->is_wrong && gb_check_streams(trial)))
        return gb_failure();
    take_turn(trial->job, ALONE);
    if (!trial->is_wrong && !trial->job->rules.check_only &&
        gb_time_repetitions(trial, &record.clock, &stop_reason))
        return gb_failure();
    take_turn(trial->job, BESIDE_OTHERS);
    if (report_outputs(trial))
        return gb_failure();
    gb_copy_text(record.stop_reason, sizeof record.stop_reason, stop_reason ? stop_reason : "");
    record.peak_resident_bytes = gb_peak_resident_bytes();
    gb_send(GB_SENT_PROCESS, &record, sizeof record);
    gb_reuse_large_blocks(gb_input_bytes(&trial->job->problem) + gb_seen_bytes(trial));
    if (!trial->is_wrong &&
        (gb_stress(trial) || (trial->wrong_iterations && report_outputs(trial)) ||
         (!trial->is_wrong && gb_find_shortcuts(trial))))
        return gb_failure();
    return gb_diagnose(trial);
}

/* Launches that are dropped still show the size of each kernel's groups, and PoCL compiles once
 * more at a launch. The variant may read back only zeros, so whatever it makes of those is no
 * fault. */
static gb_status compile_trial(gb_trial *trial) {
    gb_process_record record;
    trial->is_audited = trial->is_thorough = false;
    if (open_trial(trial, &record))
        return gb_failure();
    if (!trial->job->rules.compiles_for && !trial->job->device.is_cpu)
        return GB_OK;
    if (trial->job->rules.compiles_for &&
        gb_device_totals_of(trial->device)->machine_code->len == 0)
        return gb_fail(GB_UNSUPPORTED, "it has no kernels that gpubench compiles");
    gb_be_lenient(trial, true);
    if (!gb_trial_restart(trial))
        gb_trial_iterate(trial, 0, MIN(trial->outline.iterations, 2), NULL);
    gb_be_lenient(trial, false);
    send_facts(trial, (gb_digest){""});
    return GB_OK;
}

bool gb_is_audit_off(void) {
    return strcmp(gb_variable_or("GPUBENCH_AUDIT", ""), "off") == 0;
}

static gb_status find_variant(const gb_job *job, const gb_algorithm *algorithm, gb_trial *trial) {
    bool is_reference = strcmp(job->variant, GB_REFERENCE_VARIANT) == 0;
    bool is_waived = gb_is_audit_off();
    if (is_waived && job->process == 0)
        gb_send_note("only its outputs were checked, as GPUBENCH_AUDIT is off");
    trial->is_audited = !is_reference && !is_waived;
    trial->is_thorough = trial->is_audited && job->process == 0;
    trial->variant = is_reference ? gb_reference_variant(algorithm) : algorithm->variants;
    while (trial->variant->name && strcmp(trial->variant->name, job->variant) != 0)
        trial->variant++;
    return trial->variant->name
               ? GB_OK
               : gb_fail(GB_FAILED, "the worker does not know the variant %s", job->variant);
}

static gb_status load_plugins(const gb_job *job, const gb_algorithm *const **algorithms) {
    const char *plugins[3] = {0};
    size_t count = 0;
    if (*job->algorithm_plugin)
        plugins[count++] = job->algorithm_plugin;
    if (*job->variant_plugin && strcmp(job->variant_plugin, job->algorithm_plugin) != 0)
        plugins[count] = job->variant_plugin;
    gb_send_phase("loading plug-ins");
    return gb_load_plugins(plugins, algorithms);
}

/* NULL after a failure. */
static const gb_algorithm *find_algorithm(const worker *self, const gb_job *job) {
    const gb_algorithm *const *each = self->algorithms;
    if (load_plugins(job, &each))
        return NULL;
    while (*each && strcmp((*each)->name, job->algorithm) != 0)
        each++;
    if (!*each)
        gb_fail(GB_FAILED, "the worker does not know the algorithm %s", job->algorithm);
    return *each;
}

static gb_status measure_variant(worker *self, const gb_job *job, const gb_algorithm *algorithm) {
    gb_trial trial = {.job = job,
                      .answers = (const gb_answers *)(job + 1),
                      .reference = algorithm->reference,
                      .device = self->device,
                      .started = gb_now()};
    const gb_device_totals *totals = gb_device_totals_of(self->device);
    gb_status status = GB_OK;
    if (find_variant(job, algorithm, &trial) ||
        algorithm->outline(&job->problem.params, &trial.outline) || gb_judge_by_metric(&trial) ||
        gb_outputs_new(&trial.outline, &trial.got) ||
        gb_outputs_new(&trial.outline, &trial.expected) || gb_repro_case(&trial) ||
        (job->kind == GB_JOB_COMPILE || job->rules.compiles_for ? compile_trial(&trial)
                                                                : run_trial(&trial)))
        status = gb_failure();
    if (status && totals->was_refused_memory)
        gb_send(GB_SENT_SHORTAGE, "", 0);
    /* A device that has failed may not close either, so the cause goes first. */
    if (status)
        send_status(status);
    self->is_interpreter = gb_is_interpreted(self->device);
    self->is_fit = gb_shares_worker(job) && !trial.is_wrong && !totals->was_refused_memory &&
                   (!status || status == GB_UNSUPPORTED || status == GB_BUILD_FAILED) &&
                   (self->is_interpreter || !gb_device_was_shared(self->device));
    gb_send_phase("closing the device");
    gb_explain_faults(NULL);
    gb_trial_close(&trial);
    self->is_fit &= !gb_device_unpin(self->device);
    self->is_fit &= !gb_device_renew(self->device);
    gb_free_review(&trial);
    gb_end_judging();
    free(trial.sketches);
    gb_outputs_free(&trial.expected);
    gb_outputs_free(&trial.got);
    return status;
}

static gb_status open_device(worker *self, const gb_job *job) {
    const gb_backend *backend =
        job->rules.compiles_for ? &gb_offline_backend : gb_backend_named(job->device.backend);
    gb_send_phase("opening the device");
    if (!self->device && gb_device_open(backend, &job->device, NULL, &self->device)) {
        gb_send(GB_SENT_SHORTAGE, "", 0);
        return gb_failure();
    }
    if (job->rules.check_only)
        return GB_OK;
    gb_send_phase("measuring the clock");
    gb_sensors_open(job->device.uuid); /* which starts a thread the first time */
    return gb_measure_clock(self->device);
}

static gb_status send_clock(worker *self, const gb_job *job) {
    if (open_device(self, job))
        return gb_failure();
    gb_device_clock clock = gb_clock_of(self->device);
    gb_send(GB_SENT_CLOCK, &clock, sizeof clock);
    return GB_OK;
}

/* The device comes first, so that what its driver does to the process is not laid to a plug-in. */
static gb_status measure(worker *self, gb_job *job) {
    take_turn(job, ALONE); /* since the clock and the upload are measured */
    if (open_device(self, job))
        return gb_failure();
    gb_device_replace_kernels(self->device, *job->kernel_folder ? job->kernel_folder : NULL);
    gb_process_state before = gb_clean_process();
    const gb_algorithm *algorithm = find_algorithm(self, job);
    if (!algorithm || gb_map_case(&job->problem))
        return gb_failure();
    gb_status status = measure_variant(self, job, algorithm);
    gb_unmap_case(&job->problem);
    self->is_fit = self->is_fit && gb_remove_leftovers(before, self->is_interpreter);
    return status;
}

/* A parameter that is declared wrongly aborts. */
static gb_status read_presets(const gb_algorithm *const *algorithms) {
    for (; *algorithms; algorithms++) {
        gb_preset_values((*algorithms)->params);
        for (const gb_variant *variant = (*algorithms)->variants; variant->name; variant++)
            gb_preset_values(variant->settings);
    }
    return GB_OK;
}

/* The runner meets any orderly failure itself. */
static gb_status make_input(gb_job *job, const gb_algorithm *algorithm) {
    gb_send_phase("making the input");
    gb_planned_case planned = {.algorithm = algorithm,
                               .params = job->problem.params,
                               .input = *job->input ? job->input : NULL,
                               .skips_derived = job->skips_derived};
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    if (gb_case_make(&planned, ready))
        return GB_OK;
    if (!job->skips_second_input && !job->skips_derived)
        gb_case_open_second(ready, job->wants_exact_input);
    gb_job made = {.problem = ready->problem};
    if (ready->second)
        made.second = ready->second->problem;
    gb_send_text(GB_SENT_INPUT, ready->note);
    return gb_send_back(&made);
}

static gb_status do_job(worker *self, gb_job *job) {
    if (job->kind == GB_JOB_LIST)
        return list_devices(job);
    if (job->kind == GB_JOB_CLOCK)
        return send_clock(self, job);
    if (gb_is_for_variant(job))
        return measure(self, job);
    if (job->kind == GB_JOB_LOAD) {
        load_plugins(job, &self->algorithms);
        return read_presets(self->algorithms);
    }
    const gb_algorithm *algorithm = find_algorithm(self, job);
    if (!algorithm)
        return gb_failure();
    if (job->kind == GB_JOB_INPUT)
        return make_input(job, algorithm);
    return gb_map_case(&job->problem) ? gb_failure() : send_answers(job, algorithm);
}

gb_status gb_work(const gb_algorithm *const *algorithms, const char *argument) {
    /* No worker outlives its runner, however that ends. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (gb_connect(argument ? (int)strtol(argument, NULL, 10) : -1))
        return gb_failure();
    worker self = {.algorithms = algorithms, .is_fit = true};
    for (GMappedFile *file; self.is_fit && (file = gb_next_job());) {
        gb_job *job = gb_job_in(file);
        gb_ration_host_memory(job->most_bytes);
        if (*job->cache_folder) {
            setenv("GPUBENCH_CACHE", job->cache_folder, 1);
            setenv("CUDA_CACHE_DISABLE", "1", 1);
        }
        self.is_fit = false;
        send_status(do_job(&self, job));
        gb_free_job(file);
        if (self.is_fit)
            gb_send(GB_SENT_READY, "", 0);
    }
    gb_device_close(self.device);
    return GB_OK;
}
