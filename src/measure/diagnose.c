#include "measure/checks.h"

#include "base/host.h"

static const int64_t most_nanoseconds = 2000000000;

/* Twice, so that buffers which swap their roles are back where they were. */
static gb_status run_again(gb_trial *trial, gb_suspects zeroed, gb_digest *digest) {
    bool is_last = false;
    if (gb_device_zero_suspects(trial->device, zeroed) ||
        gb_run_untimed(trial, trial->wrong_iterations, false) ||
        gb_run_untimed(trial, trial->wrong_iterations, false) ||
        gb_trial_read_after(trial, trial->wrong_iterations, &is_last))
        return gb_failure();
    *digest = trial->digest;
    return GB_OK;
}

/* Whether it alone changes the outputs, in a way that is no mere scatter. */
static gb_status try_suspect(gb_trial *trial, gb_suspects zeroed, gb_digest usual, bool *matters) {
    gb_suspects without = {zeroed.all, GB_NO_SUSPECT};
    gb_digest changed = usual, again = usual, unchanged = usual;
    if (run_again(trial, zeroed, &changed) ||
        (!gb_digest_equal(changed, usual) &&
         (run_again(trial, without, &unchanged) || run_again(trial, zeroed, &again))))
        return gb_failure();
    *matters = !gb_digest_equal(changed, usual) && gb_digest_equal(changed, again) &&
               gb_digest_equal(unchanged, usual);
    return GB_OK;
}

/* One NaN can hide another, so each is also tried as the only garbage. */
static gb_status find_suspect(gb_trial *trial, const gb_digest usual[2], gb_finding *cause) {
    int64_t deadline = gb_now() + most_nanoseconds;
    int count = gb_device_suspects(trial->device);
    bool matters = false;
    for (int i = 0; i < 2 * count && !matters && gb_now() < deadline; i++) {
        gb_suspects zeroed = {.all = i >= count, .but = i % count};
        *cause = gb_device_accuse(trial->device, zeroed.but);
        if (*cause->text && try_suspect(trial, zeroed, usual[zeroed.all], &matters))
            return gb_failure();
    }
    if (!matters)
        *cause = (gb_finding){.text = "out-of-bounds read or uninitialised memory: the result "
                                      "depends on garbage around or in its buffers"};
    return GB_OK;
}

static bool is_known_right(const gb_trial *trial, gb_digest digest) {
    return trial->is_on_second_input ? gb_digest_equal(digest, trial->job->exact_digest)
                                     : gb_digest_equal(digest, trial->first_digest) ||
                                           gb_digest_equal(digest, trial->accepted_digest);
}

static gb_status blame_stray_threads(gb_trial *trial) {
    enum { TRIES = 4 };
    gb_status status = GB_OK;
    gb_take_faults_as_causes(true);
    for (int i = 0; i < TRIES && !status; i++)
        status = gb_run_untimed(trial, trial->wrong_iterations, true);
    gb_take_faults_as_causes(false);
    return status;
}

static gb_status find_cause(gb_trial *trial, gb_finding *cause) {
    const gb_suspects none = {false, GB_NO_SUSPECT}, all = {true, GB_NO_SUSPECT};
    bool is_late = trial->repetitions > 0;
    gb_digest usual, again, among_zeros;
    if (gb_inspect_memory(trial, cause))
        return gb_failure();
    if (*cause->text || trial->checking_nanoseconds > most_nanoseconds)
        return GB_OK;
    if ((gb_is_plugins(trial->job) && trial->job->device.runs_c && blame_stray_threads(trial)) ||
        run_again(trial, none, &usual) || run_again(trial, none, &again) ||
        run_again(trial, all, &among_zeros))
        return gb_failure();
    if (is_late && (is_known_right(trial, usual) || is_known_right(trial, again))) {
        *cause = (gb_finding){.text = "rare fault: other calls are right"};
        return GB_OK;
    }
    if (gb_digest_equal(usual, again) && !gb_digest_equal(usual, among_zeros) &&
        find_suspect(trial, (gb_digest[]){usual, among_zeros}, cause))
        return gb_failure();
    /* Garbage that shows in an output was simply not overwritten. */
    bool is_explained =
        *cause->text && (!cause->is_in_output || is_known_right(trial, among_zeros));
    if (is_late && !trial->is_on_second_input && !is_explained)
        *cause = (gb_finding){.text = "skipped work: it was right at first, and later calls do "
                                      "less or count on what an earlier one left"};
    return GB_OK;
}

/* The verdict has been sent, so a failure here costs only the cause. */
gb_status gb_diagnose(gb_trial *trial) {
    if (!trial->wrong_iterations || !trial->is_audited)
        return GB_OK;
    gb_send_phase("looking for the cause");
    gb_be_lenient(trial, true);
    gb_finding cause = {0};
    if (!find_cause(trial, &cause) && *cause.text)
        gb_send_text(GB_SENT_CAUSE, cause.text);
    return GB_OK;
}
