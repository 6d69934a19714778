/* One variant, open on one device, being checked and timed. */
#ifndef GB_WORKER_TRIAL_H
#define GB_WORKER_TRIAL_H

#include "device/device.h"
#include "runner/worker/reference.h"

typedef struct {
    const gb_job *job;
    const gb_answers *answers;
    const gb_reference *reference;
    const gb_variant *variant;
    gb_outline outline;
    gb_device *device;
    void *state;

    gb_outputs got, expected;
    gb_outputs seen;           /* the part of got that was read last */
    int iterations;            /* that the checking pass took */
    gb_digest digest;          /* of seen */
    gb_digest accepted_digest; /* of the checking pass's final outputs */
    gb_diff_record accepted_diffs[GB_MAX_OUTPUTS];
    size_t commands;              /* that one repetition queues */
    int64_t checking_nanoseconds; /* what its iterations took in the checking pass */
    bool waits_for_host;          /* as seen in the checking pass */
    bool is_wrong;
} gb_trial;

/* The untimed pass, which compares every iteration's outputs. A wrong result is no failure of
 * these calls: they set is_wrong and send the verdict. */
gb_status gb_check_iterations(gb_trial *trial);

/* Checks the final outputs of the timed repetition that has just ended. */
gb_status gb_check_repetition(gb_trial *trial, int repetition);

/* Whether a repetition's commands can be queued behind a blocker. */
bool gb_may_hold(const gb_trial *trial);

/* Warms up, then times and checks repetitions until the rules say to stop, and says why it did. */
gb_status gb_time_repetitions(gb_trial *trial, const char **stop_reason);

#endif
