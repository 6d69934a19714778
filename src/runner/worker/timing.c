/* The timing protocol, which docs/measuring.md describes. */
#include <stdlib.h>
#include <string.h>

#include "analysis/median.h"
#include "base/host.h"
#include "base/numbers.h"
#include "base/text.h"
#include "device/sensors.h"
#include "runner/worker/send.h"
#include "runner/worker/trial.h"

enum {
    LEAST_REPETITIONS = 3,
    LEAST_FOR_PRECISION = 10,
    MOST_REPETITIONS = 1000,
    MOST_DATAPOINTS = 100000,
    MOST_HELD_COMMANDS = 256,    /* a driver's queue is finite, and a full one blocks the host */
    LONG_NANOSECONDS = 50000000, /* for longer work the checking pass was warm-up enough */
};

/* Of the median, for half the width of its interval. */
static const double precision = 0.005;

typedef struct {
    gb_list timeline;       /* gb_timed_step */
    size_t *iteration_ends; /* how many commands had been queued by then */
    int64_t host_span;
} repetition;

bool gb_may_hold(const gb_trial *trial) {
    return !trial->variant->waits_for_host && !trial->waits_for_host &&
           trial->commands <= MOST_HELD_COMMANDS;
}

static gb_status queue_iterations(gb_trial *trial, repetition *timed) {
    for (int i = 0; i < trial->iterations; i++) {
        if (trial->variant->iterate(trial->state, i))
            return gb_failure();
        timed->iteration_ends[i] = gb_device_pending(trial->device);
    }
    return GB_OK;
}

static gb_status run_repetition(gb_trial *trial, repetition *timed) {
    gb_device *device = trial->device;
    if (trial->variant->restart(trial->state) || gb_finish(device) ||
        (trial->job->rules.flushes_cache && gb_device_flush_cache(device)) ||
        gb_device_collect(device, NULL))
        return gb_failure();
    bool holds = gb_may_hold(trial);
    int64_t start = gb_now();
    if ((holds && gb_device_hold(device, true)) || queue_iterations(trial, timed) ||
        gb_device_hold(device, false) || gb_finish(device))
        return gb_failure();
    timed->host_span = gb_now() - start;
    timed->timeline.count = 0;
    return gb_device_collect(device, &timed->timeline);
}

static gb_repetition_record send_repetition(const gb_trial *trial, const repetition *timed,
                                            int number, gb_sensor_reading sensors) {
    gb_repetition_record record = {.process = trial->job->process,
                                   .repetition = number,
                                   .host_span = timed->host_span,
                                   .believed = timed->timeline.count > 0,
                                   .throttled = sensors.throttled,
                                   .clock_mhz = sensors.clock_mhz,
                                   .memory_clock_mhz = sensors.memory_clock_mhz,
                                   .celsius = sensors.celsius};
    const gb_timed_step *steps = timed->timeline.items;
    int iteration = 0;
    for (size_t i = 0; i < timed->timeline.count; i++) {
        while (i >= timed->iteration_ends[iteration])
            iteration++;
        gb_interval interval = steps[i].interval;
        gb_datapoint_record point = {.process = record.process,
                                     .repetition = number,
                                     .iteration = iteration,
                                     .queue = steps[i].step.queue,
                                     .chunk =
                                         steps[i].step.has_chunk ? steps[i].step.chunk : GB_NONE,
                                     .start = interval.start,
                                     .duration = interval.end - interval.start};
        gb_copy_text(point.stage, sizeof point.stage, steps[i].step.stage);
        gb_send(GB_SENT_DATAPOINT, &point, sizeof point);
        record.span = gb_most(record.span, interval.end);
        record.believed &= point.duration > 0 && interval.end <= timed->host_span;
    }
    gb_send(GB_SENT_REPETITION, &record, sizeof record);
    return record;
}

/* NULL to go on. The spans are the believed ones. */
static const char *reason_to_stop(const gb_trial *trial, int done, gb_list *spans, double seconds) {
    const gb_timing_rules *rules = &trial->job->rules;
    if (rules->repetitions)
        return done == rules->repetitions ? "count" : NULL;
    if (done < LEAST_REPETITIONS)
        return NULL;
    if (spans->count >= LEAST_FOR_PRECISION) {
        gb_median so_far = gb_median_of(spans->items, spans->count);
        if ((double)(so_far.high - so_far.low) <= 2 * precision * (double)so_far.median)
            return "precise";
    }
    if (seconds >= rules->budget)
        return "budget";
    return done == MOST_REPETITIONS || done * trial->commands >= MOST_DATAPOINTS ? "count" : NULL;
}

static gb_status repeat(gb_trial *trial, repetition *timed, gb_list *spans, const char **reason) {
    void *sensors = gb_sensors_open(trial->job->device.uuid);
    gb_send_phase("warming up");
    if (trial->checking_nanoseconds < LONG_NANOSECONDS && run_repetition(trial, timed))
        return gb_failure();
    int64_t start = gb_now();
    for (int number = 0; !*reason && !trial->is_wrong; number++) {
        gb_send_phase("timing repetition %d", number);
        if (run_repetition(trial, timed))
            return gb_failure();
        gb_repetition_record record =
            send_repetition(trial, timed, number, gb_sensors_read(sensors));
        if (record.believed)
            gb_list_add(spans, &record.span);
        if (gb_check_repetition(trial, number))
            return gb_failure();
        *reason = reason_to_stop(trial, number + 1, spans, (double)(gb_now() - start) / 1e9);
    }
    return GB_OK;
}

gb_status gb_time_repetitions(gb_trial *trial, const char **stop_reason) {
    repetition timed = {.timeline = {.item_size = sizeof(gb_timed_step)},
                        .iteration_ends = gb_new(trial->iterations, sizeof(size_t))};
    gb_list spans = {.item_size = sizeof(int64_t)};
    *stop_reason = NULL;
    gb_status status = repeat(trial, &timed, &spans, stop_reason);
    gb_list_free(&spans);
    gb_list_free(&timed.timeline);
    free(timed.iteration_ends);
    return status;
}
