#include "measure/checks.h"

#include "base/files.h"
#include "base/text.h"

enum {
    MANY_CALLS = 200,            /* a fault in one of 50 escapes them less than 2% of the time */
    SHORT_NANOSECONDS = 1250000, /* a millisecond, with room for noise */
    LONG_NANOSECONDS = 50000000,
    SEALED_REPETITIONS = 20,
    CONFIRMING_REPETITIONS = 8, /* before the host's time is held against a variant */
};

/* The host's time that a repetition may take outside its span: this, and a quarter of the span. A
 * launcher's own calls into the driver take longer, and may take a few times what they launch. */
enum { HOST_NANOSECONDS = 30000, HOST_NANOSECONDS_EACH = 3000, CALL_NANOSECONDS_EACH = 250000 };

typedef enum { WHOLE, FIRST_ITERATION, EXACT_INPUT } stress_kind;

/* A short kernel gets many calls, and a longer one enough to meet each pattern of the guards. A
 * later iteration can wipe out an earlier one's fault, so a user's code gets as many repetitions.
 */
static bool is_enough(const gb_trial *trial, int repetitions, int64_t calls) {
    int64_t span = trial->least.span;
    bool is_users = gb_is_users_code(trial->job);
    int patterns = GB_GUARD_PATTERNS - !is_users; /* the last is for integer inputs */
    if (repetitions == 0 || span >= LONG_NANOSECONDS)
        return repetitions > 0;
    return repetitions >= (is_users && span < SHORT_NANOSECONDS ? MANY_CALLS : patterns) &&
           trial->patterns + 1 >= patterns &&
           (calls >= MANY_CALLS || span / trial->iterations >= SHORT_NANOSECONDS);
}

static gb_status check_outputs(gb_trial *trial, stress_kind kind) {
    if (kind == WHOLE)
        return gb_check_repetition(trial, GB_NONE);
    bool is_last = false, is_right = false, is_exact = kind == EXACT_INPUT;
    if (gb_trial_read_after(trial, 1, &is_last))
        return gb_failure();
    if (gb_digest_equal(trial->digest, is_exact ? trial->job->exact_digest : trial->first_digest))
        return GB_OK;
    char occasion[64] = "";
    gb_append_text(occasion, sizeof occasion, "untimed call %d%s", trial->rounds,
                   is_exact ? ", on an input with exact sums" : "");
    return gb_check_from_start(trial, 1, occasion, &is_right);
}

/* Buffers that hold what they held when they were last found right need not be read again. */
static gb_status repeat(gb_trial *trial, stress_kind kind, bool seals, gb_digest *right) {
    gb_digest found = {""};
    if (seals)
        gb_defer_threads(true);
    gb_status status = gb_run_untimed(trial, kind == WHOLE ? trial->iterations : 1, seals);
    if (seals)
        gb_defer_threads(false);
    if (status || gb_device_digest_outputs(trial->device, &found))
        return gb_failure();
    trial->was_checked = true;
    if (*found.hex && gb_digest_equal(found, *right))
        return GB_OK;
    *right = found;
    return check_outputs(trial, kind);
}

/* Only a plug-in or a suite's function has host code that could start a thread. */
static int sealed_repetitions(const gb_trial *trial) {
    bool is_launch_alone = gb_is_suite(trial->job->algorithm_plugin) &&
                           !gb_device_totals_of(trial->device)->native_calls;
    return !gb_is_plugins(trial->job) || is_launch_alone ? 0
           : trial->least.span >= LONG_NANOSECONDS       ? 1
                                                         : SEALED_REPETITIONS;
}

static bool works_on_host(const gb_trial *trial) {
    gb_host_share least = trial->least;
    int64_t allowed = HOST_NANOSECONDS + HOST_NANOSECONDS_EACH * (int64_t)trial->commands;
    return least.own > allowed + least.span / 4 ||
           (!gb_is_interpreted(trial->device) && /* see time_slow_launcher_whole */
            least.calling > CALL_NANOSECONDS_EACH * least.calls + 4 * least.span);
}

static bool needs_more(const gb_trial *trial, int done) {
    /* The exact input will take the many calls, since it shows more. */
    int left_to_exact = *trial->job->exact_digest.hex && trial->repetitions ? MANY_CALLS : 0;
    return !is_enough(trial, trial->repetitions + left_to_exact, trial->calls + left_to_exact) ||
           done < sealed_repetitions(trial) ||
           (works_on_host(trial) && trial->repetitions < CONFIRMING_REPETITIONS) ||
           (trial->bits_vary && done == 0);
}

/* Waking a driver's threads is most of a short call. The waits stay until the host's time has been
 * judged, and wherever there is host code of the user's. */
static gb_status hurry(const gb_trial *trial, int done) {
    return gb_device_skip_waits(trial->device, done >= CONFIRMING_REPETITIONS &&
                                                   !sealed_repetitions(trial) &&
                                                   !works_on_host(trial));
}

/* Where the bits vary, each whole repetition would cost a step of the reference, and would be
 * judged from a state that only the variant vouches for. The first iteration has one answer. */
gb_status gb_stress(gb_trial *trial) {
    gb_send_phase("repeating without a clock");
    gb_digest right = {""};
    for (int done = 0; trial->is_thorough && !trial->is_wrong && needs_more(trial, done); done++) {
        bool is_whole = !trial->bits_vary || trial->iterations == 1 ||
                        (works_on_host(trial) && trial->repetitions < CONFIRMING_REPETITIONS);
        if (hurry(trial, done) || repeat(trial, is_whole ? WHOLE : FIRST_ITERATION,
                                         done < sealed_repetitions(trial), &right))
            return gb_failure();
    }
    if (gb_device_skip_waits(trial->device, false))
        return gb_failure();
    if (trial->is_thorough && works_on_host(trial))
        gb_declare_wrong(trial,
                         "untimed work: `iterate` spends %s on the host outside its commands, "
                         "which take %s",
                         gb_duration_text((double)(trial->least.own + trial->least.calling)).text,
                         gb_duration_text((double)trial->least.span).text);
    return trial->is_wrong ? GB_OK : gb_check_memory(trial);
}

gb_status gb_stress_exactly(gb_trial *trial) {
    gb_digest right = {""};
    for (int done = 1; !trial->is_wrong && !is_enough(trial, done, done); done++)
        if (hurry(trial, done) || repeat(trial, EXACT_INPUT, false, &right))
            return gb_failure();
    if (gb_device_skip_waits(trial->device, false))
        return gb_failure();
    return trial->is_wrong ? GB_OK : gb_check_memory(trial);
}
