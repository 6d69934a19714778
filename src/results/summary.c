#include "results/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "base/text.h"
#include "stats/median.h"

/* Other tools' times are means, which are kept to the picosecond. */
static double units_per_nanosecond(const gb_measurement_record *measurement) {
    return measurement->origin == GB_ORIGIN_TOOL ? 1000 : 1;
}

gb_time gb_median_of_medians(const gb_process_time *times, size_t count) {
    int64_t *values = gb_new(count, sizeof *values), *medians = gb_new(count, sizeof *medians);
    size_t processes = 0;
    gb_median median = {0};
    for (size_t i = 0, first = 0; i < count; i++) {
        values[i] = times[i].time;
        if (i + 1 < count && times[i + 1].process == times[i].process)
            continue;
        median = gb_median_of_readings(values + first, i + 1 - first, times[i].tick);
        medians[processes++] = median.median;
        first = i + 1;
    }
    if (processes > 1)
        median = gb_median_of(medians, processes);
    free(medians);
    free(values);
    return (gb_time){(double)median.median, (double)median.low, (double)median.high};
}

static gb_time median_from(const gb_measurement_record *measurement, const GArray *times,
                           size_t first) {
    gb_time time = gb_median_of_medians((gb_process_time *)times->data + first, times->len - first);
    double units = units_per_nanosecond(measurement);
    return (gb_time){time.median / units, time.low / units, time.high / units};
}

static gb_process_record *process_record(gb_measurement_record *measurement, int process) {
    gb_process_record *all = (gb_process_record *)measurement->processes->data;
    for (size_t i = 0; i < measurement->processes->len; i++)
        if (all[i].process == process)
            return &all[i];
    return gb_append(measurement->processes, &(gb_process_record){.process = process,
                                                                  .compile = GB_NONE,
                                                                  .setup = GB_NONE,
                                                                  .upload = GB_NONE,
                                                                  .device_bytes = GB_NONE,
                                                                  .peak_resident_bytes = GB_NONE});
}

/* Adds the believed spans of one process, or else all those by the host's clock, and says which. */
static bool add_spans(const gb_repetition_record *first, const gb_repetition_record *end,
                      double units, int64_t tick, GArray *times) {
    size_t before = times->len;
    for (const gb_repetition_record *each = first; each < end; each++)
        if (each->believed)
            gb_append(times, &(gb_process_time){each->process, llround(each->span * units), tick});
    if (times->len > before)
        return false;
    for (const gb_repetition_record *each = first; each < end; each++)
        gb_append(times, &(gb_process_time){each->process, each->host_span, 0});
    return true;
}

static void join_clock(gb_clock *joined, gb_clock added, bool is_first) {
    if (is_first)
        *joined = added;
    *joined = (gb_clock){joined->timer == added.timer ? added.timer : GB_TIMER_MIXED,
                         MAX(joined->tick, added.tick), MAX(joined->floor, added.floor),
                         MAX(joined->overhead, added.overhead)};
}

bool gb_summarise(gb_measurement_record *measurement) {
    if (measurement->result != GB_RESULT_OK) {
        g_array_set_size(measurement->repetitions, 0);
        g_array_set_size(measurement->datapoints, 0);
        g_array_set_size(measurement->metrics, 0);
    }
    if (measurement->repetitions->len == 0)
        return false;
    const gb_repetition_record *all = (const gb_repetition_record *)measurement->repetitions->data;
    const gb_repetition_record *last = all + measurement->repetitions->len;
    g_autoptr(GArray) times = GB_ARRAY_OF(gb_process_time);
    bool is_by_host = false;
    for (const gb_repetition_record *first = all, *end = all; first < last; first = end) {
        while (end < last && end->process == first->process)
            end++;
        size_t before = times->len;
        gb_process_record *process = process_record(measurement, first->process);
        if (add_spans(first, end, units_per_nanosecond(measurement), process->clock.tick, times)) {
            is_by_host = true;
            process->clock = (gb_clock){.timer = GB_TIMER_HOST};
        }
        join_clock(&measurement->clock, process->clock, first == all);
        process->median = median_from(measurement, times, before).median;
    }
    gb_time time = median_from(measurement, times, 0);
    measurement->median = time.median;
    measurement->median_low = time.low;
    measurement->median_high = time.high;
    return is_by_host;
}

void gb_add_span(gb_measurement_record *measurement, int process, double span) {
    const gb_repetition_record *all = (const gb_repetition_record *)measurement->repetitions->data;
    size_t count = measurement->repetitions->len;
    bool follows = count && all[count - 1].process == process;
    double units = units_per_nanosecond(measurement);
    gb_append(measurement->repetitions,
              &(gb_repetition_record){.process = process,
                                      .repetition = follows ? all[count - 1].repetition + 1 : 0,
                                      .span = fmax(round(span * units), 1) / units,
                                      .host_span = GB_NONE,
                                      .believed = true,
                                      .clock_mhz = GB_NONE,
                                      .memory_clock_mhz = GB_NONE,
                                      .celsius = GB_NONE,
                                      .held = GB_NONE});
}

gb_time gb_time_of(const gb_measurement_record *measurement) {
    gb_time time = {measurement->median, measurement->median_low, measurement->median_high};
    if (!(time.low > 0 && time.high > 0))
        time.low = time.high = time.median;
    return time;
}

const gb_repetition_record *gb_repetition_of(const gb_measurement_record *measurement,
                                             const gb_datapoint_record *point, size_t *near) {
    const gb_repetition_record *all = (const gb_repetition_record *)measurement->repetitions->data;
    size_t count = measurement->repetitions->len;
    for (size_t tried = 0; tried < count; tried++, *near = (*near + 1) % count)
        if (all[*near].process == point->process && all[*near].repetition == point->repetition)
            return &all[*near];
    return NULL;
}

GArray *gb_believed_datapoints(const gb_measurement_record *measurement) {
    GArray *believed = GB_ARRAY_OF(gb_datapoint_record);
    const gb_datapoint_record *points = (const gb_datapoint_record *)measurement->datapoints->data;
    size_t near = 0;
    for (size_t i = 0; i < measurement->datapoints->len; i++) {
        const gb_repetition_record *repetition = gb_repetition_of(measurement, &points[i], &near);
        if (measurement->result == GB_RESULT_OK && repetition && repetition->believed)
            gb_append(believed, &points[i]);
    }
    return believed;
}

/* The events of one part that make one value: at first, a single datapoint. */
typedef struct {
    int part, process, repetition, iteration;
    int64_t start, end, sum;
    int events;
    int64_t value;
} sample;

static sample *add_sample(GArray *samples, const gb_datapoint_record *point, int part,
                          int iteration) {
    return gb_append(samples,
                     &(sample){part, point->process, point->repetition, iteration, point->start,
                               point->start + point->duration, point->duration, .events = 1});
}

static int compare_places(const void *first, const void *second) {
    const sample *a = first, *b = second;
    return a->part != b->part               ? a->part - b->part
           : a->process != b->process       ? a->process - b->process
           : a->repetition != b->repetition ? a->repetition - b->repetition
                                            : a->iteration - b->iteration;
}

static int compare_values(const void *first, const void *second) {
    const sample *a = first, *b = second;
    return (a->value > b->value) - (a->value < b->value);
}

/* Makes one of those that have the same place. Its value is their span, or their sum. */
static void join_samples(GArray *samples, bool is_sum) {
    if (samples->len == 0)
        return;
    sample *all = (sample *)samples->data, *joined = all;
    qsort(all, samples->len, sizeof *all, compare_places);
    for (size_t i = 1; i < samples->len; i++) {
        if (compare_places(joined, &all[i]) != 0) {
            *++joined = all[i];
            continue;
        }
        joined->start = MIN(joined->start, all[i].start);
        joined->end = MAX(joined->end, all[i].end);
        joined->sum += all[i].sum;
        joined->events++;
    }
    g_array_set_size(samples, joined + 1 - all);
    for (size_t i = 0; i < samples->len; i++)
        all[i].value = is_sum ? all[i].sum : all[i].end - all[i].start;
}

/* Half a nanosecond rounds up, as in the database's views. */
static gb_part_time time_of_part(sample *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_values);
    const sample *middle = &samples[(count - 1) / 2];
    return (gb_part_time){.median = (middle->value + samples[count / 2].value + 1) / 2,
                          .min = samples[0].value,
                          .max = samples[count - 1].value,
                          .events = middle->events,
                          .samples = (int)count};
}

GArray *gb_part_times(const gb_measurement_record *measurement, gb_parts parts) {
    g_autoptr(GArray) believed = gb_believed_datapoints(measurement), samples = GB_ARRAY_OF(sample);
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    bool is_of_stages = parts != GB_EACH_ITERATION;
    GB_EACH_IN (const gb_datapoint_record, point, believed)
        if (is_of_stages || point->iteration != GB_NONE)
            add_sample(samples, point,
                       is_of_stages ? (int)gb_text_index(stages, point->stage) : point->iteration,
                       parts == GB_STAGE_PER_REPETITION ? 0 : point->iteration);
    join_samples(samples, is_of_stages);

    GArray *times = GB_ARRAY_OF(gb_part_time);
    sample *all = (sample *)samples->data;
    for (size_t first = 0, end = 0; first < samples->len; first = end) {
        int part = all[first].part;
        while (end < samples->len && all[end].part == part)
            end++;
        gb_part_time time = time_of_part(all + first, end - first);
        time.iteration = is_of_stages ? GB_NONE : part;
        gb_copy_text(time.stage, sizeof time.stage, is_of_stages ? stages->pdata[part] : "");
        gb_append(times, &time);
    }
    return times;
}

/* Iterations without a command were run by the one before, and share its span. */
static double median_span(GArray *samples) {
    join_samples(samples, false);
    sample *all = (sample *)samples->data;
    for (size_t i = 1; i < samples->len; i++)
        if (all[i].process == all[i - 1].process && all[i].repetition == all[i - 1].repetition)
            all[i - 1].value /= all[i].iteration - all[i - 1].iteration;
    return samples->len ? (double)time_of_part(all, samples->len).median : NAN;
}

double gb_iteration_time(const gb_measurement_record *measurement) {
    g_autoptr(GArray) believed = gb_believed_datapoints(measurement), samples = GB_ARRAY_OF(sample);
    GB_EACH_IN (const gb_datapoint_record, point, believed)
        if (point->iteration != GB_NONE)
            add_sample(samples, point, 0, point->iteration);
    return median_span(samples);
}

double gb_time_until(const gb_measurement_record *measurement, int iteration) {
    g_autoptr(GArray) believed = gb_believed_datapoints(measurement), samples = GB_ARRAY_OF(sample);
    GB_EACH_IN (const gb_datapoint_record, point, believed)
        if (point->iteration != GB_NONE && point->iteration <= iteration)
            add_sample(samples, point, 0, 0)->start = 0;
    return median_span(samples);
}
