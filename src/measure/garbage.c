/* Memory that the repetitions' garbage does not reach, or whose faults it hides. */
#include <malloc.h>

#include "base/numbers.h"
#include "measure/checks.h"

static gb_status survey_local_memory(gb_trial *trial) {
    gb_finding overrun = {0};
    bool can_tell = false;
    if (gb_trial_restart(trial) || gb_device_start_survey(trial->device, &can_tell) ||
        (can_tell &&
         (gb_trial_iterate(trial, 0, 1, NULL) || gb_device_collect(trial->device, NULL) ||
          gb_device_end_survey(trial->device, &overrun))))
        return gb_failure();
    if (*overrun.text)
        gb_declare_wrong(trial, "%s", overrun.text);
    return GB_OK;
}

/* Large blocks come from the system as zeros. With M_PERTURB they are filled with the complement of
 * its low byte, by one thread, so it stays away from the timing, whose pages it would move. */
static gb_status run_on_heap(gb_trial *trial, bool reopens, unsigned char byte, bool *is_right) {
    mallopt(M_PERTURB, gb_is_plugins(trial->job) ? byte ^ 0xff : 0);
    bool failed = (reopens && gb_trial_open(trial)) || gb_trial_restart(trial) ||
                  gb_trial_first_iteration(trial);
    mallopt(M_PERTURB, 0);
    return failed ? gb_failure() : gb_is_first_answer(trial, is_right);
}

/* A flag that is never cleared reads as unset in any garbage, and only its own value shows that. */
static gb_status run_on_leftovers(gb_trial *trial, bool *is_right) {
    gb_status status = GB_OK;
    trial->keeps_scratch = *is_right = true;
    for (int i = 0; i < GB_GARBAGE_PATTERNS && *is_right && !status; i += 2) {
        trial->rounds = (int)gb_round_up(trial->rounds, GB_GARBAGE_PATTERNS) + i; /* no NaNs */
        status = run_on_heap(trial, false, 0, is_right);
    }
    trial->keeps_scratch = false;
    return status;
}

static void declare_uninitialised(gb_trial *trial, const char *what) {
    gb_declare_wrong(trial, "uninitialised memory: the result depends on what %s", what);
}

/* Once it has been right with zeros, a crash is no longer excused. */
gb_status gb_try_other_garbage(gb_trial *trial, bool reopens) {
    bool is_right = false;
    gb_send_phase("trying other garbage");
    if ((!reopens && survey_local_memory(trial)) || run_on_heap(trial, reopens, 0, &is_right))
        return gb_failure();
    if (!is_right)
        return GB_OK;
    gb_be_lenient(trial, false);
    if (!reopens && (run_on_leftovers(trial, &is_right) || !is_right))
        declare_uninitialised(trial, "the call before it left in its scratch buffers");
    else if (gb_is_plugins(trial->job) &&
             (run_on_heap(trial, reopens, GB_FIRST_GARBAGE, &is_right) || !is_right))
        declare_uninitialised(trial, "the host's memory held when `malloc` gave it out");
    gb_be_lenient(trial, true);
    return GB_OK;
}
