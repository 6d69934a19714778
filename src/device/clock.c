#include "device/clock.h"

#include <math.h>

#include "base/text.h"
#include "device/state.h"
#include "stats/stats.h"

/* Commands are timed alone, and in trains: one with events, many without, and a few more with.
 * Events cost least among the last eight of a queue. That cost is the one to take off, since a time
 * must not come out too short. */
enum { ALONE = 48, TRAINS = 5, UNTIMED = 32, TIMED = 7 };

/* An empty kernel that reads longer has waited for something. */
enum { LONGEST_RECORD = 100000 };

/* Each in nanoseconds, as the clock reads it. */
typedef struct {
    int64_t tick;
    int64_t duration;       /* of a command alone */
    int64_t period;         /* from one start to the next */
    int64_t untimed_period; /* the same without events */
} readings;

/* A CPU's driver would take a second to compile a kernel. */
static gb_status make_empty_command(gb_device *device, gb_submission *command) {
    static const gb_arg args[] = {{.kind = GB_ARG_I64}, {0}};
    if (device->info.is_cpu) {
        gb_buffer *byte = NULL;
        gb_status status = gb_device_allocate(device, (gb_buffer){.bytes = 1}, false, &byte);
        *command = (gb_submission){.kind = GB_FILL, .buffer = byte, .bytes = 1};
        return status;
    }
    *command = (gb_submission){.kind = GB_LAUNCH, .grid = {1, 1}, .args = args};
    return gb_find_own_kernel(device, "clock.cl", "nothing", &command->kernel);
}

static gb_status run_empty(gb_device *device, const gb_submission *empty, gb_time_source source,
                           bool is_train, GArray *timeline) {
    bool failed = gb_device_time_by(device, source) || gb_device_hold(device, true);
    for (int i = 0; i <= (is_train ? UNTIMED + TIMED : 0) && !failed; i++)
        failed = i == 0 || i > UNTIMED
                     ? gb_device_submit(device, (gb_step){.stage = "clock"}, *empty)
                     : device->backend->submit(device->state, empty, NULL);
    return gb_device_hold(device, false) || failed || gb_device_collect(device, timeline)
               ? gb_failure()
               : GB_OK;
}

static readings readings_of(const GArray *timeline) {
    const gb_timed_step *steps = (const gb_timed_step *)timeline->data;
    int64_t values[ALONE + TRAINS * (1 + TIMED)], period = INT64_MAX, gap = INT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = steps[i].interval.end;
    for (const gb_timed_step *train = steps + ALONE; train < steps + timeline->len;
         train += 1 + TIMED) {
        gap = MIN(gap, train[1].interval.start);
        period = MIN(period, (train[TIMED].interval.start - train[1].interval.start) / (TIMED - 1));
    }
    int64_t tick = gb_tick_of(values, G_N_ELEMENTS(values));
    return (readings){tick, gb_median_of_readings(values, ALONE, tick).median, period,
                      (gap - period) / UNTIMED};
}

/* The first train only warms up. */
static gb_status read_clock(gb_device *device, const gb_submission *empty, gb_time_source source,
                            readings *read) {
    g_autoptr(GArray) timeline = GB_ARRAY_OF(gb_timed_step);
    gb_status status = run_empty(device, empty, source, true, NULL);
    for (int i = 0; i < ALONE + TRAINS && !status; i++)
        status = run_empty(device, empty, source, i >= ALONE, timeline);
    if (!status)
        *read = readings_of(timeline);
    return status;
}

/* An empty kernel's own time is some part of the period at which such kernels follow each other.
 * Half of it is the guess that can be least wrong. */
static gb_status measure_events(gb_device *device, const gb_submission *empty,
                                gb_device_clock *found) {
    readings read = {0};
    if (read_clock(device, empty, GB_BY_EVENTS, &read))
        return gb_failure();
    gb_timer timer = device->info.runs_c               ? GB_TIMER_HOST
                     : device->info.compute_capability ? GB_TIMER_EVENTS
                                                       : GB_TIMER_OPENCL;
    if (timer == GB_TIMER_EVENTS) {
        int64_t inside = MAX(0, read.duration - MAX(0, read.untimed_period) / 2);
        found->of_events = (gb_timing_cost){
            .inside = inside, .between = MAX(0, read.period - read.untimed_period) - inside};
    }
    found->clock = (gb_clock){timer, read.tick, read.duration - found->of_events.inside,
                              found->of_events.inside};
    return GB_OK;
}

static gb_status measure_records(gb_device *device, const gb_submission *empty,
                                 gb_device_clock *found) {
    readings read = {0};
    if (read_clock(device, empty, GB_BY_RECORDS, &read))
        return gb_failure();
    if (read.duration <= 0 || read.duration > LONGEST_RECORD)
        return gb_fail(GB_UNSUPPORTED, "its records give an empty kernel %s",
                       gb_duration_text((double)read.duration).text);
    found->clock = (gb_clock){GB_TIMER_CUPTI, read.tick, read.duration, 0};
    return GB_OK;
}

gb_status gb_measure_clock(gb_device *device) {
    if (device->clock.clock.timer)
        return GB_OK;
    gb_device_clock found = {0};
    gb_submission empty;
    if (make_empty_command(device, &empty) || measure_events(device, &empty, &found))
        return gb_failure();
    if (device->backend->time_by && measure_records(device, &empty, &found)) {
        if (gb_failure() != GB_UNSUPPORTED)
            return gb_failure();
        gb_append_text(found.note, sizeof found.note, "no CUPTI: %s", gb_error_message());
    }
    device->clock = found;
    return gb_device_time_by(device, GB_BY_EVENTS);
}

gb_device_clock gb_clock_of(const gb_device *device) {
    return device->clock;
}

/* On one queue, all that follows a command would have come that much earlier. On several, the next
 * may have been waiting for something else. A transfer's events are the copy engine's own. */
void gb_remove_cost(GArray *timeline, gb_timing_cost cost) {
    gb_timed_step *steps = (gb_timed_step *)timeline->data;
    bool is_one_queue = true;
    GB_EACH (step, steps, timeline->len)
        is_one_queue &= step->step.queue == steps->step.queue;
    int64_t earlier = 0, latest_end = 0;
    GB_EACH (step, steps, timeline->len) {
        int64_t duration = step->interval.end - step->interval.start, removed = 0;
        if (!step->is_transfer && duration > 0) {
            earlier +=
                step == steps ? 0 : MIN(MAX(0, step->interval.start - latest_end), cost.between);
            removed = cost.inside + (step->has_inner_events ? cost.inside + cost.between : 0) +
                      (step->is_kernel ? llround(cost.share * (double)duration) : 0);
            /* No reading is all cost. */
            removed = MIN(removed, duration - 1 - duration / 8);
        }
        latest_end = step->interval.end;
        step->interval.start -= is_one_queue ? earlier : 0;
        step->interval.end = step->interval.start + duration - removed;
        earlier += removed;
    }
}
