/* Launches that are recorded once and replayed as one command. */
#include <string.h>

#include "base/host.h"
#include "device/state.h"

struct gb_sequence {
    size_t count;
    gb_planned_launch *launches;
    gb_submission *commands;
    void *recording; /* the backend's, if it records */
};

gb_status gb_sequence_new(gb_device *device, const gb_planned_launch *launches, size_t count,
                          gb_sequence **sequence) {
    if (count == 0)
        return gb_fail(GB_FAILED, "a sequence needs at least one launch");
    gb_sequence *made = *sequence = gb_keep(device->sequences, gb_new(1, sizeof *made));
    made->count = count;
    made->launches = gb_keep(device->sequences, gb_new(count, sizeof *launches));
    made->commands = gb_keep(device->sequences, gb_new(count, sizeof(gb_submission)));
    memcpy(made->launches, launches, count * sizeof *launches);
    for (size_t i = 0; i < count; i++) {
        const gb_planned_launch *launch = &made->launches[i];
        made->commands[i] = (gb_submission){.kind = GB_LAUNCH,
                                            .kernel = launch->kernel,
                                            .grid = launch->grid,
                                            .args = launch->args};
        if (gb_check_launch(device, "of a sequence", &made->commands[i], GB_MAX_ARGS))
            return gb_failure();
    }
    return device->backend->record
               ? device->backend->record(device->state, made->commands, count, &made->recording)
               : GB_OK;
}

/* Only the first launch and the last need events. */
static gb_status submit_each(gb_device *device, const gb_sequence *sequence, gb_pending *pending) {
    for (size_t i = 0; i < sequence->count; i++) {
        gb_submission command = sequence->commands[i];
        command.queue = pending->step.queue;
        void **event = i + 1 == sequence->count ? &pending->event
                       : i == 0                 ? &pending->first_event
                                                : NULL;
        if (device->backend->submit(device->state, &command, event))
            return gb_failure();
    }
    return GB_OK;
}

gb_status gb_replay(gb_device *device, gb_step step, const gb_sequence *sequence) {
    if (gb_check_queue(step))
        return gb_failure();
    device->is_unordered |= step.queue != 0;
    if (device->audit.is_muted)
        return GB_OK;
    gb_note_host_time(device);
    for (size_t i = 0; i < sequence->count; i++) {
        gb_note_command(device, step, &sequence->commands[i]);
        gb_trace_command(device, step, &sequence->commands[i]);
    }
    gb_pending pending = {.step = step, .is_kernel = true};
    gb_submission whole = {.kind = GB_REPLAY, .queue = step.queue, .kernel = sequence->recording};
    if (sequence->recording ? device->backend->submit(device->state, &whole, &pending.event)
                            : submit_each(device, sequence, &pending)) {
        if (pending.first_event)
            device->backend->forget(device->state, pending.first_event);
        return gb_fail(gb_failure(), "stage %s: %s", step.stage, gb_error_message());
    }
    gb_append(device->pending, &pending);
    device->returned = gb_now();
    return GB_OK;
}
