/* Queueing commands, ordering them, and collecting their times. */
#include <inttypes.h>

#include "base/host.h"
#include "base/text.h"
#include "device/machine_code.h"
#include "device/state.h"

gb_status gb_check_queue(gb_step step) {
    if (step.queue < 0 || step.queue >= GB_QUEUES)
        return gb_fail(GB_FAILED, "stage %s: there is no queue %d", step.stage, step.queue);
    return GB_OK;
}

/* Between commands that run at once the device's clock goes on, and shows the host's time. */
void gb_note_host_time(gb_device *device) {
    gb_phase phase = device->audit.phase;
    if (phase == GB_IN_READ ||
        (phase == GB_IN_ITERATE && (device->is_held || !device->pending->len)))
        device->totals.unseen_host_ns += gb_now() - device->returned;
}

static gb_status back_to_host(gb_device *device, gb_status status) {
    device->returned = gb_now();
    return status;
}

gb_status gb_device_submit(gb_device *device, gb_step step, gb_submission command) {
    if (gb_check_queue(step))
        return gb_failure();
    if (command.buffer && command.bytes > command.buffer->bytes)
        return gb_fail(GB_FAILED, "stage %s: %zu bytes do not fit a buffer of %zu", step.stage,
                       command.bytes, command.buffer->bytes);
    command.queue = step.queue;
    device->is_unordered |= step.queue || command.kind == GB_CALL;
    if (device->audit.is_muted) {
        if (command.kind == GB_CALL && device->audit.captures)
            device->audit.left_a_fork |= device->backend->call_in_vain(device->state, &command);
        return GB_OK;
    }
    gb_note_host_time(device);
    gb_note_command(device, step, &command);
    gb_trace_command(device, step, &command);
    gb_pending pending = {.step = step,
                          .is_kernel = !command.buffer,
                          .is_transfer = command.kind == GB_UPLOAD || command.kind == GB_DOWNLOAD};
    gb_grid grid[3];
    gb_grid_of(&command, grid);
    device->totals.most_groups =
        MAX(device->totals.most_groups, grid[0].groups * grid[1].groups * grid[2].groups);
    int64_t start = command.kind == GB_CALL && device->is_held ? gb_now() : 0;
    if (device->backend->submit(device->state, &command, &pending.event))
        return gb_fail(gb_failure(), "stage %s: %s", step.stage, gb_error_message());
    device->totals.unseen_calls_ns += start ? gb_now() - start : 0;
    gb_append(device->pending, &pending);
    return back_to_host(device, GB_OK);
}

size_t gb_local_bytes(const gb_submission *launch) {
    size_t bytes = 0;
    for (const gb_arg *arg = launch->args; arg->kind != GB_ARG_END; arg++)
        bytes += arg->kind == GB_ARG_LOCAL ? arg->value.integer : 0;
    return bytes;
}

gb_arg gb_arg_scalar(gb_type type, double value) {
    static const gb_arg_kind by_size[] = {
        [1] = GB_ARG_I8, [2] = GB_ARG_I16, [4] = GB_ARG_I32, [8] = GB_ARG_I64};
    gb_arg arg = {.kind = type == GB_F64   ? GB_ARG_F64
                          : type == GB_F32 ? GB_ARG_F32
                                           : by_size[gb_type_size(type)]};
    /* Every supported host is little-endian, so a narrower integer is the low bytes of this. */
    if (value < 0 && !gb_type_precision(type))
        type = GB_I64;
    gb_array_set(&(gb_array){.type = type, .data = &arg.value}, 0, 0, value);
    return arg;
}

static gb_status fail_grid(const gb_device *device, const char *stage, const gb_grid *grid,
                           int dimensions) {
    char groups[80] = "", items[48] = "";
    for (int i = 0; i < dimensions; i++) {
        gb_append_text(groups, sizeof groups, "%s%" PRId64, i ? " x " : "", grid[i].groups);
        gb_append_text(items, sizeof items, "%s%d", i ? " x " : "", grid[i].group_size);
    }
    return gb_fail(GB_UNSUPPORTED, "stage %s: %s cannot launch %s groups of %s", stage,
                   device->info.id, groups, items);
}

gb_status gb_check_launch(const gb_device *device, const char *stage, const gb_submission *launch,
                          int most_args) {
    const gb_device_info *info = &device->info;
    gb_grid grid[3];
    int dimensions = gb_grid_of(launch, grid);
    double items = 1;
    for (int i = 0; i < dimensions; i++) {
        items *= grid[i].group_size;
        if (grid[i].groups < 1 || grid[i].groups > INT32_MAX || grid[i].group_size < 1 ||
            items > info->max_group_size)
            return fail_grid(device, stage, grid, dimensions);
    }
    for (int i = 0; launch->args[i].kind != GB_ARG_END; i++)
        if (i == most_args)
            return gb_fail(GB_FAILED, "stage %s: more than %d arguments", stage, most_args);
    size_t local = gb_local_bytes(launch);
    if (local > MAX(info->most_local_bytes, info->local_memory_bytes))
        return gb_fail(GB_UNSUPPORTED, "stage %s: needs %s of local memory, and %s has %s", stage,
                       gb_bytes_text((double)local).text, info->id,
                       gb_bytes_text((double)info->most_local_bytes).text);
    GB_EACH_IN (gb_machine_code, code, device->totals.machine_code) {
        if (code->kernel != launch->kernel)
            continue;
        code->group_size = MAX(code->group_size, (int)items);
        code->dynamic_bytes = MAX(code->dynamic_bytes, (int)local);
    }
    return GB_OK;
}

gb_status gb_launch_3d(gb_device *device, gb_step step, gb_kernel *kernel, const gb_grid grid[3],
                       const gb_arg *args) {
    gb_submission launch = {.kind = GB_LAUNCH,
                            .kernel = kernel,
                            .grid = grid[0],
                            .higher = {grid[1], grid[2]},
                            .args = args};
    return gb_check_launch(device, step.stage, &launch, GB_MAX_DIRECT_ARGS)
               ? gb_failure()
               : gb_device_submit(device, step, launch);
}

gb_status gb_launch(gb_device *device, gb_step step, gb_kernel *kernel, gb_grid grid,
                    const gb_arg *args) {
    return gb_launch_3d(device, step, kernel, (gb_grid[3]){grid}, args);
}

bool gb_kernel_parameters(const gb_device *device, gb_kernel *kernel, GArray *parameters) {
    return device->backend->parameters && device->backend->parameters(kernel, parameters);
}

gb_status gb_upload(gb_device *device, gb_step step, gb_buffer *buffer, const void *host,
                    size_t bytes) {
    return gb_device_submit(
        device, step,
        (gb_submission){.kind = GB_UPLOAD, .buffer = buffer, .host = (void *)host, .bytes = bytes});
}

gb_status gb_download(gb_device *device, gb_step step, const gb_buffer *buffer, void *host,
                      size_t bytes) {
    return gb_device_submit(
        device, step,
        (gb_submission){.kind = GB_DOWNLOAD, .buffer = buffer, .host = host, .bytes = bytes});
}

gb_status gb_fill(gb_device *device, gb_step step, gb_buffer *buffer, unsigned char byte) {
    return gb_device_submit(
        device, step,
        (gb_submission){.kind = GB_FILL, .buffer = buffer, .bytes = buffer->bytes, .byte = byte});
}

gb_status gb_call(gb_device *device, gb_step step, gb_native_function *function, void *context) {
    device->totals.native_calls++;
    return gb_device_submit(
        device, step, (gb_submission){.kind = GB_CALL, .function = function, .host = context});
}

gb_status gb_poison(gb_device *device, gb_buffer *buffer) {
    return gb_fill(device, (gb_step){.stage = "poison"}, buffer, 0xff);
}

gb_status gb_read(gb_device *device, const gb_buffer *buffer, void *host, size_t bytes) {
    if (gb_finish(device) || gb_download(device, (gb_step){.stage = "read"}, buffer, host, bytes))
        return gb_failure();
    return gb_finish(device);
}

gb_event gb_last_event(const gb_device *device) {
    return device->collected + (gb_event)device->pending->len;
}

/* NULL for an event that is known to be over. */
static void *native_event(const gb_device *device, gb_event event) {
    if (event <= device->collected || !device->backend->finish)
        return NULL;
    return g_array_index(device->pending, gb_pending, event - device->collected - 1).event;
}

gb_status gb_queue_wait(gb_device *device, int queue, gb_event event) {
    void *native = native_event(device, event);
    gb_note_host_time(device);
    return back_to_host(device,
                        native ? device->backend->queue_wait(device->state, queue, native) : GB_OK);
}

/* A loop that waits for a muted device to do something would never end. */
static gb_status begin_wait(gb_device *device) {
    enum { MOST_MUTED_WAITS = 100 };
    device->totals.host_waits++;
    gb_note_host_time(device);
    bool is_endless = device->audit.is_muted && device->audit.muted_waits++ >= MOST_MUTED_WAITS;
    return is_endless ? gb_fail(GB_FAILED, "the device is muted") : GB_OK;
}

gb_status gb_host_wait(gb_device *device, gb_event event) {
    void *native = native_event(device, event);
    if (begin_wait(device))
        return gb_failure();
    return back_to_host(device, native ? device->backend->host_wait(device->state, native) : GB_OK);
}

gb_status gb_device_skip_waits(gb_device *device, bool skips) {
    bool is_ending = device->skips_waits && !skips;
    device->skips_waits = skips && !device->is_unordered;
    return is_ending ? gb_drain(device) : GB_OK;
}

gb_status gb_finish(gb_device *device) {
    bool is_needed = !device->skips_waits;
    GB_EACH_IN (const gb_pending, command, device->pending)
        is_needed |= command->is_transfer;
    if (!is_needed)
        return back_to_host(device, GB_OK);
    return begin_wait(device) ? gb_failure() : back_to_host(device, gb_drain(device));
}

gb_status gb_device_hold(gb_device *device, bool held) {
    device->is_held = held && device->backend->hold;
    return device->backend->hold ? device->backend->hold(device->state, held) : GB_OK;
}

gb_status gb_device_time_by(gb_device *device, gb_time_source source) {
    return device->backend->time_by ? device->backend->time_by(device->state, source) : GB_OK;
}

void gb_device_enter(gb_device *device, gb_phase phase) {
    /* What the host does after the last command is in no span. */
    if (device->audit.phase == GB_IN_ITERATE || device->audit.phase == GB_IN_READ)
        device->totals.unseen_host_ns += gb_now() - device->returned;
    for (size_t i = 0; i < device->buffers->len && phase == GB_IN_RESTART; i++)
        gb_allocation_at(device, i)->is_restored = false;
    device->audit.phase = phase;
    back_to_host(device, GB_OK);
}

bool gb_device_can_watch(const gb_device *device) {
    return device->backend->can_watch && device->backend->can_watch();
}

gb_status gb_device_start_watch(gb_device *device) {
    return device->backend->start_watch(device->state);
}

gb_status gb_device_end_watch(gb_device *device, gb_watch *seen) {
    return device->backend->end_watch(device->state, seen);
}

size_t gb_device_pending(const gb_device *device) {
    return device->pending->len;
}

static gb_status interval_of(gb_device *device, const gb_pending *origin, const gb_pending *command,
                             gb_interval *interval) {
    void *zero = origin->first_event ? origin->first_event : origin->event;
    gb_interval first = {0};
    if (device->backend->interval(device->state, zero, command->event, interval) ||
        (command->first_event &&
         device->backend->interval(device->state, zero, command->first_event, &first)))
        return gb_failure();
    if (command->first_event)
        interval->start = first.start;
    return GB_OK;
}

static gb_status append_times(gb_device *device, GArray *timeline) {
    const gb_pending *pending = (const gb_pending *)device->pending->data;
    size_t first = timeline->len;
    int64_t earliest = 0;
    for (size_t i = 0; i < device->pending->len; i++) {
        gb_timed_step *timed =
            gb_append(timeline, &(gb_timed_step){.step = pending[i].step,
                                                 .is_kernel = pending[i].is_kernel,
                                                 .is_transfer = pending[i].is_transfer,
                                                 .has_inner_events = pending[i].first_event});
        if (interval_of(device, &pending[0], &pending[i], &timed->interval))
            return gb_failure();
        earliest = timed->interval.start < earliest ? timed->interval.start : earliest;
    }
    /* A command on another queue may start before the one that was queued first. */
    for (size_t i = first; i < timeline->len; i++) {
        gb_interval *interval = &g_array_index(timeline, gb_timed_step, i).interval;
        interval->start -= earliest;
        interval->end -= earliest;
    }
    return GB_OK;
}

gb_status gb_device_collect(gb_device *device, GArray *timeline) {
    gb_status status = gb_finish(device);
    if (!status && timeline && !device->skips_waits)
        status = append_times(device, timeline);
    GB_EACH_IN (const gb_pending, command, device->pending) {
        device->backend->forget(device->state, command->event);
        if (command->first_event)
            device->backend->forget(device->state, command->first_event);
    }
    device->collected = gb_last_event(device);
    g_array_set_size(device->pending, 0);
    gb_device_time_by(device, GB_BY_EVENTS);
    return status;
}
