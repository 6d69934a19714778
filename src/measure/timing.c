/* The timing protocol, which docs/measuring.md describes. */
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/host.h"
#include "base/numbers.h"
#include "base/text.h"
#include "device/clock.h"
#include "device/sensors.h"
#include "measure/checks.h"
#include "stats/stats.h"

enum {
    LEAST_REPETITIONS = 3,
    LEAST_FOR_PRECISION = 10,
    MOST_REPETITIONS = 1000,
    MOST_DATAPOINTS = 100000,
    LONG_NANOSECONDS = 50000000, /* for longer work the checking pass was warm-up enough */
    JITTER_NANOSECONDS = 3000,   /* of waking a thread */
};

/* Of the measured rate. Stores that stay in the cache, or a narrower type, can reach twice that. */
static const double most_of_bandwidth = 3;

/* Of the median, for half the width of its interval. */
static const double precision = 0.005, usable = 0.05, usable_if_short = 0.2;

typedef struct {
    int iterations;
    bool flushes, seals, is_held;
    GArray *timeline;                  /* gb_timed_step */
    size_t *iteration_ends;            /* how many commands had been queued by then */
    int64_t host_span, processor_time; /* the second of all threads */
    gb_time_source source;
    gb_timing_cost cost; /* that is taken out of the timeline */
} repetition;

static int64_t span_of(const GArray *timeline) {
    int64_t span = 0;
    for (size_t i = 0; i < timeline->len; i++)
        span = gb_max(span, g_array_index(timeline, gb_timed_step, i).interval.end);
    return span;
}

/* The least of all repetitions counts, since other processes can only add to a time. The spans are
 * those of plain events, as are the times that they are held against. */
static void note_repetition(gb_trial *trial, const repetition *timed,
                            const gb_device_totals *before) {
    const gb_device_totals *after = gb_device_totals_of(trial->device);
    gb_host_share now = {.span = span_of(timed->timeline),
                         .own = after->unseen_host_ns - before->unseen_host_ns,
                         .calling = after->unseen_calls_ns - before->unseen_calls_ns,
                         .calls = after->native_calls - before->native_calls};
    trial->calls += timed->iterations;
    gb_host_share *least = &trial->least;
    if (trial->repetitions++ == 0)
        *least = now;
    else if (timed->iterations == trial->iterations && timed->source == GB_BY_EVENTS &&
             timed->timeline->len)
        *least = (gb_host_share){gb_min(least->span, now.span), gb_min(least->own, now.own),
                                 gb_min(least->calling, now.calling), now.calls};
}

static gb_status run_restarted(gb_trial *trial, repetition *timed) {
    gb_device *device = trial->device;
    if (timed->flushes && gb_device_flush_cache(device))
        return gb_failure();
    gb_device_totals before = *gb_device_totals_of(device);
    int threads = timed->seals ? gb_count_threads() : 0;
    /* A device that runs C has no queue to hold. */
    timed->is_held = gb_may_hold(trial) && !trial->job->device.runs_c;
    int64_t used = gb_read_clock(CLOCK_PROCESS_CPUTIME_ID), start = gb_now();
    if (gb_device_time_by(device, timed->source) ||
        (timed->is_held && gb_device_hold(device, true)) ||
        gb_trial_iterate(trial, 0, timed->iterations, timed->iteration_ends) ||
        gb_device_hold(device, false) || gb_finish(device))
        return gb_failure();
    timed->host_span = gb_now() - start;
    timed->processor_time = gb_read_clock(CLOCK_PROCESS_CPUTIME_ID) - used;
    if (timed->seals)
        gb_wait_for_stray_threads(device, threads);
    g_array_set_size(timed->timeline, 0);
    if (gb_device_collect(device, timed->timeline))
        return gb_failure();
    note_repetition(trial, timed, &before);
    gb_remove_cost(timed->timeline, timed->cost);
    return GB_OK;
}

static gb_status run_repetition(gb_trial *trial, repetition *timed) {
    return gb_trial_restart(trial) ? gb_failure() : run_restarted(trial, timed);
}

gb_status gb_run_untimed(gb_trial *trial, int iterations, bool seals) {
    g_autoptr(GArray) timeline = GB_ARRAY_OF(gb_timed_step);
    return run_repetition(
        trial, &(repetition){.iterations = iterations, .seals = seals, .timeline = timeline});
}

static gb_repetition_record send_repetition(const gb_trial *trial, const repetition *timed,
                                            int number, gb_sensor_reading sensors) {
    gb_repetition_record record = {.process = trial->job->process,
                                   .repetition = number,
                                   .span = (double)span_of(timed->timeline),
                                   .host_span = timed->host_span,
                                   .believed = timed->timeline->len > 0,
                                   .throttled = sensors.throttled,
                                   .clock_mhz = sensors.clock_mhz,
                                   .memory_clock_mhz = sensors.memory_clock_mhz,
                                   .celsius = sensors.celsius,
                                   .held = timed->is_held};
    const gb_timed_step *steps = (const gb_timed_step *)timed->timeline->data;
    int iteration = 0;
    for (size_t i = 0; i < timed->timeline->len; i++) {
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
                                     .duration = interval.end - interval.start,
                                     .is_transfer = steps[i].is_transfer};
        gb_copy_text(point.stage, sizeof point.stage, steps[i].step.stage);
        gb_send(GB_SENT_DATAPOINT, &point, sizeof point);
        record.believed &= point.duration > 0 && interval.end <= timed->host_span;
    }
    gb_send(GB_SENT_REPETITION, &record, sizeof record);
    return record;
}

const char *gb_reason_to_stop(const gb_job *job, gb_timed_so_far done) {
    const gb_timing_rules *rules = &job->rules;
    if (rules->repetitions)
        return done.repetitions == rules->repetitions ? "count" : NULL;
    if (done.repetitions < LEAST_REPETITIONS)
        return NULL;
    if (done.spans->len >= LEAST_FOR_PRECISION) {
        gb_median span =
            gb_median_of_readings((int64_t *)done.spans->data, done.spans->len, done.tick);
        double half_width = (double)(span.high - span.low) / 2;
        double error = half_width / (double)span.median;
        if (error <= precision)
            return "precise";
        /* A CPU's processes differ by more than the rest of the budget could take off the error. */
        if (rules->gives_up && job->device.is_cpu && done.seconds < rules->budget &&
            error <= (half_width < JITTER_NANOSECONDS ? usable_if_short : usable) &&
            error * sqrt(done.seconds / rules->budget) > precision)
            return "noisy";
    }
    if (done.seconds >= rules->budget)
        return "budget";
    return done.repetitions == MOST_REPETITIONS || done.datapoints >= MOST_DATAPOINTS ? "count"
                                                                                      : NULL;
}

static gb_status time_kernels(gb_trial *trial, repetition timed, gb_time_source source,
                              int64_t *busy, int64_t *kernels) {
    timed.source = source;
    if (source == GB_BY_EVENTS)
        timed.cost = gb_clock_of(trial->device).of_events;
    if (run_repetition(trial, &timed))
        return gb_failure();
    *busy = *kernels = 0;
    GB_EACH_IN (const gb_timed_step, step, timed.timeline) {
        *busy += step->is_kernel ? step->interval.end - step->interval.start : 0;
        *kernels += step->is_kernel;
    }
    return GB_OK;
}

/* Records have two faults that events lack, so some repetitions are timed in both ways. They add
 * code to each group of a kernel, which slows one of many short groups by up to 7%; and they do not
 * show a stream that waits for the host. Only what they are sure to add is taken off, since a guess
 * would carry these few repetitions' noise into all of the process's times. */
static gb_status hold_records_to_events(gb_trial *trial, repetition *timed, gb_clock *clock) {
    enum { LEAST_PAIRS = 6, MOST_PAIRS = 24, PATIENCE = 15000000, COPY_NANOSECONDS = 15000 };
    int least = trial->checking_nanoseconds < LONG_NANOSECONDS ? LEAST_PAIRS : 2, pairs = 0;
    int64_t by_events[MOST_PAIRS], by_records[MOST_PAIRS], kernels = 0, start = gb_now();
    int64_t added = 0, calls = trial->calls;
    int repetitions = trial->repetitions;
    gb_median events = {0}, records = {0};
    for (bool is_known = false; !is_known;) {
        if (time_kernels(trial, *timed, GB_BY_EVENTS, &by_events[pairs], &kernels) ||
            time_kernels(trial, *timed, GB_BY_RECORDS, &by_records[pairs], &kernels))
            return gb_failure();
        events = gb_median_of(by_events, ++pairs);
        records = gb_median_of(by_records, pairs);
        /* What was taken off the events may be out by an empty kernel's time. */
        double likely = (double)(records.median - events.median - kernels * clock->floor);
        double error =
            hypot((double)(records.median - records.low), (double)(events.high - events.median));
        added = llround(likely - error);
        is_known = pairs >= least && (likely <= 0 || error <= precision * (double)records.median ||
                                      pairs == MOST_PAIRS || gb_now() - start > PATIENCE);
    }
    /* Nobody has looked at their outputs, so they are not among the checked ones. */
    trial->calls = calls;
    trial->repetitions = repetitions;
    /* A stream that Python has not joined is in the records alone, and must stay in the time. */
    if (gb_is_interpreted(trial->device) &&
        records.low - events.median > records.low / 10 + (kernels + 1) * clock->floor)
        added = 0;
    if (by_events[0] > by_records[0] + by_records[0] / 10 + kernels * COPY_NANOSECONDS) {
        timed->source = GB_BY_RECORDS_AND_MARKS;
    } else if (added > 0 && kernels) {
        timed->cost.share = (double)added / (double)records.median;
        clock->overhead = added / kernels;
    }
    return GB_OK;
}

/* Python may honestly take far longer to launch kernels than they run. Beyond some point that is
 * no longer a launch's latency, which a hold is meant to hide. */
static gb_status time_slow_launcher_whole(gb_trial *trial, repetition *timed) {
    enum { TRIES = 4, LAUNCHING_NANOSECONDS = 2000000 };
    for (int i = 0; i < TRIES && gb_may_hold(trial); i++) {
        if (run_repetition(trial, timed))
            return gb_failure();
        if (trial->least.calling <= LAUNCHING_NANOSECONDS + 4 * trial->least.span)
            return GB_OK;
    }
    trial->waits_for_host = true;
    if (trial->job->process == 0)
        gb_send_note("its time includes the host's, as it waits for the GPU or is slow to launch");
    return GB_OK;
}

/* Warms up too. */
static gb_status choose_timing(gb_trial *trial, repetition *timed, gb_clock *clock) {
    gb_device_clock found = gb_clock_of(trial->device);
    *clock = found.clock;
    if ((timed->flushes && gb_device_prepare_flush(trial->device)) ||
        (trial->checking_nanoseconds < LONG_NANOSECONDS &&
         gb_run_untimed(trial, trial->iterations, false)))
        return gb_failure();
    if (gb_is_interpreted(trial->device) && !trial->job->device.runs_c &&
        time_slow_launcher_whole(trial, timed))
        return gb_failure();
    /* Without a hold, what a native call does on the host is part of its time. */
    bool has_host_time = gb_device_totals_of(trial->device)->native_calls && !gb_may_hold(trial);
    if (clock->timer == GB_TIMER_CUPTI)
        timed->source = has_host_time ? GB_BY_RECORDS_AND_MARKS : GB_BY_RECORDS;
    else
        timed->cost = found.of_events;
    return GB_OK;
}

static bool are_records_in_doubt(const gb_trial *trial, const repetition *timed) {
    enum { MANY_GROUPS_A_UNIT = 32 };
    const gb_device_totals *totals = gb_device_totals_of(trial->device);
    return timed->source == GB_BY_RECORDS &&
           (totals->native_calls ||
            totals->most_groups > (int64_t)MANY_GROUPS_A_UNIT * trial->job->device.compute_units);
}

/* Linux may leave new threads on one core for a tenth of a second, which is all that a short
 * measurement sees, and the flush would then miss another core's cache. They are only moved, and
 * not bound. */
static void spread_threads(void) {
    cpu_set_t taken;
    CPU_ZERO(&taken);
#pragma omp parallel
#pragma omp critical
    {
        cpu_set_t own, untaken;
        if (CPU_ISSET(sched_getcpu(), &taken) && sched_getaffinity(0, sizeof own, &own) == 0) {
            CPU_XOR(&untaken, &own, &taken);
            CPU_AND(&untaken, &untaken, &own);
            if (sched_setaffinity(0, sizeof untaken, &untaken) == 0)
                sched_setaffinity(0, sizeof own, &own);
        }
        CPU_SET(sched_getcpu(), &taken);
    }
}

/* Whether a gate wants it to go on. */
static bool wait_for_turn(const gb_trial *trial, gb_pause pause) {
    /* It is about to be stopped. A group with a stopped member gets SIGHUP when its shell exits. */
    setpgid(0, 0);
    pause.process = getpid();
    pause.compile = gb_device_totals_of(trial->device)->compile_ns;
    return gb_ask_runner(GB_SENT_PAUSE, &pause, sizeof pause);
}

static gb_status repeat(gb_trial *trial, repetition *timed, GArray *spans, gb_clock *clock,
                        const char **reason) {
    void *sensors = gb_sensors_open(trial->job->device.uuid);
    gb_send_phase("warming up");
    if (choose_timing(trial, timed, clock))
        return gb_failure();
    bool is_paced = trial->job->rules.is_paced;
    int64_t start = 0;
    for (int number = 0; !*reason && !trial->is_wrong; number++) {
        gb_send_phase("timing repetition %d", number);
        if (gb_trial_restart(trial))
            return gb_failure();
        if (is_paced && !wait_for_turn(trial, (gb_pause){.is_first = number == 0}))
            break;
        if (!is_paced && trial->job->device.is_cpu)
            spread_threads();
        /* Only now is a gate's other side off the device. */
        if (number == 0 && are_records_in_doubt(trial, timed) &&
            (hold_records_to_events(trial, timed, clock) || gb_trial_restart(trial)))
            return gb_failure();
        start = number == 0 ? gb_now() : start;
        /* The gate's other side has had the cache since. */
        bool warms_up = is_paced && !timed->flushes;
        if (run_restarted(trial, timed) || (warms_up && run_repetition(trial, timed)))
            return gb_failure();
        gb_repetition_record record =
            send_repetition(trial, timed, number, gb_sensors_read(sensors));
        gb_pause pause = {.is_timed = true,
                          .span = record.believed ? (int64_t)record.span : 0,
                          .host_span = record.host_span,
                          .tick = clock->tick,
                          .processor_time = timed->processor_time};
        if (record.believed)
            gb_append(spans, &pause.span);
        if (is_paced)
            *reason = wait_for_turn(trial, pause) ? NULL : "gate";
        if (gb_check_repetition(trial, number))
            return gb_failure();
        gb_timed_so_far done = {number + 1, (number + 1) * trial->commands, spans, clock->tick,
                                (double)(gb_now() - start) / 1e9};
        if (!is_paced)
            *reason = gb_reason_to_stop(trial->job, done);
    }
    *reason = is_paced ? "gate" : *reason;
    return GB_OK;
}

/* Later iterations may find their data in the cache, so only one's bytes count. */
static gb_status check_speed(gb_trial *trial, GArray *spans) {
    if (!spans->len || !trial->job->rules.flushes_cache)
        return GB_OK;
    double span = (double)gb_median_of((int64_t *)spans->data, spans->len).median;
    double bytes = trial->outline.least_bytes / trial->outline.iterations;
    double bandwidth = 0;
    if (gb_device_bandwidth(trial->device, bytes / span / most_of_bandwidth, &bandwidth))
        return gb_failure();
    if (bandwidth > 0 && bytes / span > most_of_bandwidth * bandwidth)
        gb_declare_wrong(trial,
                         "impossible speed: %s in %s from a cold cache is %.0f GB/s, and this "
                         "device's memory gave %.0f; it skips work, or least_bytes is too large",
                         gb_bytes_text(bytes).text, gb_duration_text(span).text, bytes / span,
                         bandwidth);
    return GB_OK;
}

gb_status gb_time_repetitions(gb_trial *trial, gb_clock *clock, const char **stop_reason) {
    repetition timed = {.iterations = trial->iterations,
                        .flushes = trial->job->rules.flushes_cache,
                        .timeline = GB_ARRAY_OF(gb_timed_step),
                        .iteration_ends = gb_new(trial->iterations, sizeof(size_t))};
    g_autoptr(GArray) spans = GB_ARRAY_OF(int64_t);
    *stop_reason = NULL;
    gb_status status = repeat(trial, &timed, spans, clock, stop_reason);
    if (!status && trial->is_audited)
        status = check_speed(trial, spans);
    g_array_unref(timed.timeline);
    free(timed.iteration_ends);
    return status;
}
