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

static gb_time median_from(const gb_measurement_record *measurement, const gb_list *times,
                           size_t first) {
    gb_time time =
        gb_median_of_medians((gb_process_time *)times->items + first, times->count - first);
    double units = units_per_nanosecond(measurement);
    return (gb_time){time.median / units, time.low / units, time.high / units};
}

static gb_process_record *process_record(gb_measurement_record *measurement, int process) {
    gb_process_record *all = measurement->processes.items;
    for (size_t i = 0; i < measurement->processes.count; i++)
        if (all[i].process == process)
            return &all[i];
    return gb_list_add(&measurement->processes,
                       &(gb_process_record){.process = process,
                                            .compile = GB_NONE,
                                            .setup = GB_NONE,
                                            .upload = GB_NONE,
                                            .device_bytes = GB_NONE,
                                            .peak_resident_bytes = GB_NONE});
}

/* Adds the believed spans of one process, or else all those by the host's clock, and says which. */
static bool add_spans(const gb_repetition_record *first, const gb_repetition_record *end,
                      double units, int64_t tick, gb_list *times) {
    size_t before = times->count;
    for (const gb_repetition_record *each = first; each < end; each++)
        if (each->believed)
            gb_list_add(times,
                        &(gb_process_time){each->process, llround(each->span * units), tick});
    if (times->count > before)
        return false;
    for (const gb_repetition_record *each = first; each < end; each++)
        gb_list_add(times, &(gb_process_time){each->process, each->host_span, 0});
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
    if (measurement->result != GB_RESULT_OK)
        measurement->repetitions.count = measurement->datapoints.count =
            measurement->metrics.count = 0;
    if (measurement->repetitions.count == 0)
        return false;
    const gb_repetition_record *all = measurement->repetitions.items;
    const gb_repetition_record *last = all + measurement->repetitions.count;
    gb_list times = {.item_size = sizeof(gb_process_time)};
    bool is_by_host = false;
    for (const gb_repetition_record *first = all, *end = all; first < last; first = end) {
        while (end < last && end->process == first->process)
            end++;
        size_t before = times.count;
        gb_process_record *process = process_record(measurement, first->process);
        if (add_spans(first, end, units_per_nanosecond(measurement), process->clock.tick, &times)) {
            is_by_host = true;
            process->clock = (gb_clock){.timer = GB_TIMER_HOST};
        }
        join_clock(&measurement->clock, process->clock, first == all);
        process->median = median_from(measurement, &times, before).median;
    }
    gb_time time = median_from(measurement, &times, 0);
    measurement->median = time.median;
    measurement->median_low = time.low;
    measurement->median_high = time.high;
    gb_list_free(&times);
    return is_by_host;
}

void gb_add_span(gb_measurement_record *measurement, int process, double span) {
    const gb_repetition_record *all = measurement->repetitions.items;
    size_t count = measurement->repetitions.count;
    bool follows = count && all[count - 1].process == process;
    double units = units_per_nanosecond(measurement);
    gb_list_add(&measurement->repetitions,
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
    const gb_repetition_record *all = measurement->repetitions.items;
    size_t count = measurement->repetitions.count;
    for (size_t tried = 0; tried < count; tried++, *near = (*near + 1) % count)
        if (all[*near].process == point->process && all[*near].repetition == point->repetition)
            return &all[*near];
    return NULL;
}

gb_list gb_believed_datapoints(const gb_measurement_record *measurement) {
    gb_list believed = {.item_size = sizeof(gb_datapoint_record)};
    const gb_datapoint_record *points = measurement->datapoints.items;
    size_t near = 0;
    for (size_t i = 0; i < measurement->datapoints.count; i++) {
        const gb_repetition_record *repetition = gb_repetition_of(measurement, &points[i], &near);
        if (measurement->result == GB_RESULT_OK && repetition && repetition->believed)
            gb_list_add(&believed, &points[i]);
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

static sample *add_sample(gb_list *samples, const gb_datapoint_record *point, int part,
                          int iteration) {
    return gb_list_add(samples,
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
static void join_samples(gb_list *samples, bool is_sum) {
    if (samples->count == 0)
        return;
    sample *all = samples->items, *joined = all;
    qsort(all, samples->count, sizeof *all, compare_places);
    for (size_t i = 1; i < samples->count; i++) {
        if (compare_places(joined, &all[i]) != 0) {
            *++joined = all[i];
            continue;
        }
        joined->start = MIN(joined->start, all[i].start);
        joined->end = MAX(joined->end, all[i].end);
        joined->sum += all[i].sum;
        joined->events++;
    }
    samples->count = joined + 1 - all;
    for (size_t i = 0; i < samples->count; i++)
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

static int stage_index(GPtrArray *stages, const char *stage) {
    unsigned index = stages->len;
    if (!g_ptr_array_find_with_equal_func(stages, stage, g_str_equal, &index))
        g_ptr_array_add(stages, (char *)stage);
    return (int)index;
}

gb_list gb_part_times(const gb_measurement_record *measurement, gb_parts parts) {
    gb_list believed = gb_believed_datapoints(measurement), samples = {.item_size = sizeof(sample)};
    GPtrArray *stages = g_ptr_array_new();
    bool is_of_stages = parts != GB_EACH_ITERATION;
    const gb_datapoint_record *point = believed.items;
    for (size_t i = 0; i < believed.count; i++, point++)
        if (is_of_stages || point->iteration != GB_NONE)
            add_sample(&samples, point,
                       is_of_stages ? stage_index(stages, point->stage) : point->iteration,
                       parts == GB_STAGE_PER_REPETITION ? 0 : point->iteration);
    join_samples(&samples, is_of_stages);

    gb_list times = {.item_size = sizeof(gb_part_time)};
    sample *all = samples.items;
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        int part = all[first].part;
        while (end < samples.count && all[end].part == part)
            end++;
        gb_part_time time = time_of_part(all + first, end - first);
        time.iteration = is_of_stages ? GB_NONE : part;
        gb_copy_text(time.stage, sizeof time.stage, is_of_stages ? stages->pdata[part] : "");
        gb_list_add(&times, &time);
    }
    g_ptr_array_unref(stages);
    gb_list_free(&samples);
    gb_list_free(&believed);
    return times;
}

/* Frees them. Iterations without a command were run by the one before, and share its span. */
static double median_span(gb_list *samples) {
    join_samples(samples, false);
    sample *all = samples->items;
    for (size_t i = 1; i < samples->count; i++)
        if (all[i].process == all[i - 1].process && all[i].repetition == all[i - 1].repetition)
            all[i - 1].value /= all[i].iteration - all[i - 1].iteration;
    double median =
        samples->count ? (double)time_of_part(samples->items, samples->count).median : NAN;
    gb_list_free(samples);
    return median;
}

double gb_iteration_time(const gb_measurement_record *measurement) {
    gb_list believed = gb_believed_datapoints(measurement), samples = {.item_size = sizeof(sample)};
    const gb_datapoint_record *point = believed.items;
    for (size_t i = 0; i < believed.count; i++, point++)
        if (point->iteration != GB_NONE)
            add_sample(&samples, point, 0, point->iteration);
    gb_list_free(&believed);
    return median_span(&samples);
}

double gb_time_until(const gb_measurement_record *measurement, int iteration) {
    gb_list believed = gb_believed_datapoints(measurement), samples = {.item_size = sizeof(sample)};
    const gb_datapoint_record *point = believed.items;
    for (size_t i = 0; i < believed.count; i++, point++)
        if (point->iteration != GB_NONE && point->iteration <= iteration)
            add_sample(&samples, point, 0, 0)->start = 0;
    gb_list_free(&believed);
    return median_span(&samples);
}
