#include "measure/trial.h"

#include <stdlib.h>

#include "base/host.h"
#include "base/status.h"
#include "base/text.h"

void gb_declare_wrong(gb_trial *trial, const char *format, ...) {
    g_autofree char *message = GB_FORMATTED(format);
    if (!trial->is_wrong)
        gb_send_verdict(GB_RESULT_WRONG, message);
    trial->is_wrong = true;
}

void gb_be_lenient(const gb_trial *trial, bool is_lenient) {
    int64_t seconds_so_far = (gb_now() - trial->started) / 1000000000;
    gb_send_leniency(is_lenient ? 10 + 4 * (unsigned)seconds_so_far : 0);
}

static gb_status leave_variant(gb_trial *trial, gb_status status) {
    gb_device_enter(trial->device, GB_IN_RUNNER);
    return status;
}

void gb_trial_close(gb_trial *trial) {
    if (trial->state && trial->variant->close)
        trial->variant->close(trial->state);
    free(trial->state);
    trial->state = NULL;
}

gb_status gb_trial_open(gb_trial *trial) {
    gb_trial_close(trial);
    gb_device_clear(trial->device);
    trial->state = gb_new(1, trial->variant->state_size);
    trial->setup = (gb_setup){trial->device, &trial->job->problem, &trial->job->settings};
    gb_device_enter(trial->device, GB_IN_OPEN);
    return leave_variant(trial,
                         GB_CALLBACK("open", trial->variant->open(trial->state, &trial->setup)))
               ? gb_failure()
               : gb_device_collect(trial->device, NULL);
}

/* The guard zones take their next pattern once outputs have been checked under one. */
static gb_status spoil_memory(gb_trial *trial) {
    gb_finding damage = {0};
    if (!trial->is_wrong && trial->was_checked && trial->patterns + 1 < GB_GUARD_PATTERNS) {
        trial->patterns++;
        if (gb_device_check_guards(trial->device, true, &damage))
            return gb_failure();
    }
    trial->was_checked = false;
    if (*damage.text)
        gb_declare_wrong(trial, "%s", damage.text);
    return gb_device_spoil(trial->device, trial->is_wrong ? trial->wrong_round : trial->rounds,
                           trial->keeps_scratch);
}

static void keep_least(int64_t *least, int64_t value, bool is_first) {
    *least = is_first || value < *least ? value : *least;
}

/* Collects the commands of `restart` or `read`, and notes what a plug-in's kernels took there. */
static gb_status collect_untimed(gb_trial *trial, int64_t *least, bool is_first) {
    if (!gb_is_plugins(trial->job))
        return gb_device_collect(trial->device, NULL);
    g_autoptr(GArray) timeline = GB_ARRAY_OF(gb_timed_step);
    gb_status status = gb_device_collect(trial->device, timeline);
    int64_t kernels = 0;
    GB_EACH_IN (const gb_timed_step, step, timeline)
        kernels += step->is_kernel ? step->interval.end - step->interval.start : 0;
    keep_least(least, kernels, is_first);
    return status;
}

/* A driver's queue is finite, and a full one blocks the host. */
bool gb_may_hold(const gb_trial *trial) {
    enum { MOST_HELD_COMMANDS = 256 };
    return !trial->variant->waits_for_host && !trial->waits_for_host &&
           trial->commands <= MOST_HELD_COMMANDS;
}

gb_status gb_trial_restart(gb_trial *trial) {
    bool is_first = !gb_device_is_settled(trial->device);
    if (trial->is_audited && !is_first && spoil_memory(trial))
        return gb_failure();
    trial->wrong_round = trial->is_wrong ? trial->wrong_round : trial->rounds;
    trial->rounds++;
    gb_device_enter(trial->device, GB_IN_RESTART);
    if (leave_variant(trial, GB_CALLBACK("restart", trial->variant->restart(trial->state))) ||
        collect_untimed(trial, &trial->least_restart, trial->rounds == 1) ||
        (trial->is_audited && gb_is_users_code(trial->job) &&
         gb_device_soil_local_memory(trial->device, trial->wrong_round,
                                     is_first || trial->is_wrong)))
        return gb_failure();
    return trial->is_audited && is_first ? gb_device_settle(trial->device) : GB_OK;
}

/* Each of the ends, which may be NULL, becomes the count of commands queued by then. */
gb_status gb_trial_iterate(gb_trial *trial, int first, int end, size_t *iteration_ends) {
    gb_status status = GB_OK;
    gb_device_enter(trial->device, GB_IN_ITERATE);
    for (int i = first; i < end && !status; i++) {
        status = GB_CALLBACK("iterate", trial->variant->iterate(trial->state, i));
        if (iteration_ends)
            iteration_ends[i] = gb_device_pending(trial->device);
    }
    return leave_variant(trial, status);
}

gb_status gb_trial_read(gb_trial *trial, bool are_final) {
    gb_outputs *seen = &trial->seen;
    *seen = are_final ? trial->got : gb_early_outputs(&trial->outline, &trial->got);
    for (int i = 0; i < seen->count; i++)
        if (seen->arrays[i].data)
            gb_fill_in_parallel(seen->arrays[i].data, 0xff, gb_array_bytes(&seen->arrays[i]));
    const gb_device_totals *totals = gb_device_totals_of(trial->device);
    int64_t before = totals->unseen_host_ns;
    size_t downloaded = totals->downloaded_bytes;
    bool is_first = !*trial->digest.hex;
    gb_device_enter(trial->device, GB_IN_READ);
    if (leave_variant(trial,
                      GB_CALLBACK("read", trial->variant->read(trial->state, seen->arrays))) ||
        collect_untimed(trial, &trial->least_read_kernels, is_first))
        return gb_failure();
    trial->digest = gb_outputs_digest(seen);
    trial->downloaded = totals->downloaded_bytes - downloaded;
    trial->was_checked = true;
    keep_least(&trial->least_read, totals->unseen_host_ns - before, is_first);
    return GB_OK;
}

size_t gb_seen_bytes(const gb_trial *trial) {
    size_t bytes = 0;
    GB_EACH (output, trial->seen.arrays, trial->seen.count)
        bytes += output->data ? gb_array_bytes(output) : 0;
    return bytes;
}

/* Whether an iteration is the last may depend on its other outputs, so those come first. */
gb_status gb_trial_read_after(gb_trial *trial, int iterations, bool *is_last) {
    const gb_reference *reference = trial->reference;
    *is_last = iterations == trial->outline.iterations;
    if (gb_trial_read(trial, *is_last))
        return gb_failure();
    if (*is_last || !reference->is_finished ||
        !reference->is_finished(&trial->job->problem, trial->seen.arrays))
        return GB_OK;
    *is_last = true;
    return gb_trial_read(trial, true);
}

gb_status gb_trial_first_iteration(gb_trial *trial) {
    return gb_trial_iterate(trial, 0, 1, NULL) || gb_device_collect(trial->device, NULL)
               ? gb_failure()
               : gb_trial_read_after(trial, 1, &(bool){false});
}

gb_status gb_inspect_memory(gb_trial *trial, gb_finding *finding) {
    bool is_pinning = false;
    if (gb_device_check_guards(trial->device, false, finding) ||
        (!*finding->text && gb_device_is_pinning(trial->device, &is_pinning)))
        return gb_failure();
    if (is_pinning)
        gb_copy_text(finding->text, sizeof finding->text,
                     "pinned cache: a policy that keeps data in the L2 cache is still in force "
                     "after the last iteration, so the next repetition would not start cold");
    if (*finding->text)
        return GB_OK;
    if (gb_device_check_inputs(trial->device, finding))
        return gb_failure();
    /* One that works in place has its input back after a restart. */
    if (*finding->text &&
        (gb_trial_restart(trial) || gb_device_check_inputs(trial->device, finding)))
        return gb_failure();
    return GB_OK;
}
