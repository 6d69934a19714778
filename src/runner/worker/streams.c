#include "runner/worker/streams.h"

#include <stdlib.h>

#include "base/text.h"
#include "runner/worker/send.h"

enum {
    ATTEMPTS = 5,             /* another process may take the GPU between two events */
    SLACK_NANOSECONDS = 1500, /* above the events' jitter, and below a launch */
};

static gb_status watch(gb_trial *trial, int iterations, gb_watch *seen) {
    gb_device *device = trial->device;
    bool holds = gb_may_hold(trial);
    if (trial->variant->restart(trial->state) || gb_device_collect(device, NULL) ||
        (holds && gb_device_hold(device, true)) || gb_device_start_watch(device))
        return gb_failure();
    for (int i = 0; i < iterations; i++)
        if (trial->variant->iterate(trial->state, i))
            return gb_failure();
    /* The last two events must not be parted by the host. */
    if ((!holds && gb_device_hold(device, true)) || gb_device_end_watch(device, seen))
        return gb_failure();
    if (holds && seen->has_started) {
        trial->waits_for_host = true;
        seen->stray_ns = INT64_MAX;
    }
    return gb_device_collect(device, NULL);
}

gb_status gb_check_streams(gb_trial *trial) {
    if (!gb_device_totals_of(trial->device)->native_calls || !gb_device_can_watch(trial->device))
        return GB_OK;
    gb_send_phase("looking for work on other streams");
    gb_watch idle, seen;
    if (watch(trial, 0, &idle))
        return gb_failure();
    int64_t least = INT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (watch(trial, trial->iterations, &seen))
            return gb_failure();
        least = seen.stray_ns < least ? seen.stray_ns : least;
        if (least - SLACK_NANOSECONDS <= idle.stray_ns && least < INT64_MAX)
            return GB_OK;
    }
    char *message = gb_format("%s of its work ran on another stream than the one that gb_call gave "
                              "it, and would not be timed",
                              gb_duration_text((double)(least - idle.stray_ns)).text);
    gb_send_verdict(GB_RESULT_WRONG, message);
    trial->is_wrong = true;
    free(message);
    return GB_OK;
}
