/* One variant, open on one device, being checked and timed. A wrong result is no failure of these
 * calls: they set is_wrong and send the verdict. */
#ifndef GB_MEASURE_TRIAL_H
#define GB_MEASURE_TRIAL_H

#include "device/audit.h"
#include "device/device.h"
#include "measure/sketch.h"

/* The worst that a bound lets pass. */
typedef enum {
    GB_TIGHT,
    GB_PASSES_MANY_ZEROS,
    GB_PASSES_DROPPED_TILE,
    GB_PASSES_ZEROS
} gb_looseness;

/* A repetition's span, and the host's time outside it: in `iterate`, and in native calls. */
typedef struct {
    int64_t span, own, calling, calls;
} gb_host_share;

typedef struct {
    const gb_job *job;
    const gb_answers *answers;
    const gb_reference *reference;
    const gb_variant *variant;
    gb_outline outline;
    gb_device *device;
    gb_setup setup;
    void *state;
    int64_t started;

    gb_outputs got, expected;
    gb_outputs seen;                        /* the part of got that was read last */
    gb_review review;                       /* of seen against expected */
    gb_looseness looseness[GB_MAX_OUTPUTS]; /* of each one's bound */
    double cancellation[GB_MAX_OUTPUTS];    /* how much smaller it is than its terms suggest */
    bool is_coarse[GB_MAX_OUTPUTS];         /* its bound passes a small part of a dropped tile */
    gb_digest digest;                       /* of seen */
    bool expects_first; /* expected and the review are the first iteration's, on this input */

    /* What the checking pass found. */
    gb_digest first_digest, accepted_digest; /* of its first outputs, and of its final ones */
    gb_digest accepted_buffers; /* of what those final ones are read from, where it is known */
    int iterations;
    gb_diff_record accepted_diffs[GB_MAX_OUTPUTS];
    size_t commands; /* that one repetition queues */
    int64_t checking_nanoseconds;
    gb_sketch *sketches; /* of the first iteration and of the last, if it is thorough */

    /* The repetitions after it. */
    int64_t calls;                             /* of `iterate` */
    int64_t least_restart, least_read_kernels; /* what a plug-in's kernels take there */
    int64_t least_read;                        /* what the host spends in `read`, transfers apart */
    size_t downloaded;                         /* by the latest `read` */
    gb_host_share least;
    int repetitions;

    int patterns;         /* of the guard zones, that outputs have been checked under */
    int rounds;           /* restarts so far */
    int wrong_round;      /* whose garbage the search for a cause puts back */
    int wrong_iterations; /* how many led to a mismatch; 0 if the fault is another */

    bool is_audited;    /* all but the reference itself is */
    bool is_thorough;   /* a measurement's first process also runs the untimed checks */
    bool was_checked;   /* since the latest restart */
    bool keeps_scratch; /* a restart puts no garbage there */
    bool waits_for_host, bits_vary, is_on_second_input, is_wrong;
} gb_trial;

/* ---- trial.c: calling the variant ---- */

/* Closes it first, if it is open. */
gb_status gb_trial_open(gb_trial *trial);
void gb_trial_close(gb_trial *trial);

/* Whether a repetition's commands can be queued behind a blocker. */
bool gb_may_hold(const gb_trial *trial);

/* Leaves the device idle, with garbage wherever the variant has no right to expect anything. */
gb_status gb_trial_restart(gb_trial *trial);
gb_status gb_trial_iterate(gb_trial *trial, int first, int end, size_t *iteration_ends);
gb_status gb_trial_read(gb_trial *trial, bool are_final);
gb_status gb_trial_read_after(gb_trial *trial, int iterations, bool *is_last);
gb_status gb_trial_first_iteration(gb_trial *trial); /* after a restart: runs it, and reads */

size_t gb_seen_bytes(const gb_trial *trial);

/* A `read` that downloads more than it gives may follow indices, and cannot be shown garbage. */
static inline bool gb_may_read_garbage(const gb_trial *trial) {
    return trial->downloaded <= gb_seen_bytes(trial);
}

/* As gb_send_leniency describes it. */
void gb_be_lenient(const gb_trial *trial, bool is_lenient);

/* The first verdict stands. */
void gb_declare_wrong(gb_trial *trial, const char *format, ...) GB_PRINTF(2, 3);

/* Looks at the guard zones, the inputs and the cache's policy. */
gb_status gb_inspect_memory(gb_trial *trial, gb_finding *finding);

/* ---- check.c: comparing with the reference ---- */

/* The untimed pass, which compares every iteration's outputs. */
gb_status gb_check_iterations(gb_trial *trial);

/* Checks the final outputs of the repetition that has just ended. An untimed one is GB_NONE. */
gb_status gb_check_repetition(gb_trial *trial, int repetition);

/* Whether the outputs that were read last are right after so many iterations, on the present input.
 * If not and there is an occasion to name, the result is wrong. */
gb_status gb_check_from_start(gb_trial *trial, int iterations, const char *occasion,
                              bool *is_right);

/* The same after one iteration on the first input, whose digest may be known. */
gb_status gb_is_first_answer(gb_trial *trial, bool *is_right);

/* As gb_inspect_memory, but what it finds makes the result wrong. */
gb_status gb_check_memory(gb_trial *trial);

void gb_free_review(gb_trial *trial);

/* ---- timing.c ---- */

typedef struct {
    int repetitions;
    size_t datapoints;
    GArray *spans; /* int64_t: the believed ones */
    int64_t tick;
    double seconds;
} gb_timed_so_far;

/* NULL to go on. */
const char *gb_reason_to_stop(const gb_job *job, gb_timed_so_far done);

/* Warms up, then times and checks repetitions until the rules say to stop, and says why it did. */
gb_status gb_time_repetitions(gb_trial *trial, gb_clock *clock, const char **stop_reason);

/* Runs so many iterations from the start, as a timed repetition would but for the flush. */
gb_status gb_run_untimed(gb_trial *trial, int iterations, bool seals);

/* ---- by_metric.c ----
 * Where rounding or its own random choices send a library another way than the reference, it is
 * held to one of the reference's metrics. */

/* If the trial's variant has a metric, its outline and reference are replaced, by one that follows
 * the variant. One trial at a time can have that. */
gb_status gb_judge_by_metric(gb_trial *trial);

/* Call it after a failure too. */
void gb_end_judging(void);

/* ---- repro.c ----
 * The data of a bug report, in the job's repro_folder. Without one, these do nothing. */

/* A description, the inputs and the reference's final outputs. They come first, since the device
 * may crash. */
gb_status gb_repro_case(gb_trial *trial);

/* The outputs that have just been compared, beside what was expected of them. */
void gb_repro_mismatch(const gb_trial *trial);

#endif
