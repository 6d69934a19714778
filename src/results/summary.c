#include "results/records.h"

#include "stats/stats.h"

/* Other tools' times are means, which are kept to the picosecond. */
static double units_per_nanosecond(const gb_measurement_record *measurement) {
    return measurement->origin == GB_ORIGIN_TOOL ? 1000 : 1;
}

/* Repetitions within a process are not independent, so several processes count once each, by their
 * medians. */
typedef struct {
    GArray *medians;
    gb_median median;
} process_medians;

/* Takes a process's times out of the list, and gives their median. */
static int64_t add_process(process_medians *self, GArray *times, int64_t tick) {
    self->median = gb_median_of_readings((int64_t *)times->data, times->len, tick);
    gb_append(self->medians, &self->median.median);
    g_array_set_size(times, 0);
    return self->median.median;
}

static gb_time median_of_medians(const process_medians *self, double units) {
    gb_median all = self->medians->len > 1
                        ? gb_median_of((int64_t *)self->medians->data, self->medians->len)
                        : self->median;
    return (gb_time){(double)all.median / units, (double)all.low / units, (double)all.high / units};
}

static gb_process_record *process_record(gb_measurement_record *measurement, int process) {
    GB_EACH_IN (gb_process_record, each, measurement->processes)
        if (each->process == process)
            return each;
    return gb_append(measurement->processes, &(gb_process_record){.process = process,
                                                                  .compile = GB_NONE,
                                                                  .setup = GB_NONE,
                                                                  .upload = GB_NONE,
                                                                  .device_bytes = GB_NONE,
                                                                  .peak_resident_bytes = GB_NONE});
}

/* Lists the believed spans of one process, or else all those by the host's clock, and says which.
 */
static bool list_spans(const gb_repetition_record *first, size_t count, double units,
                       GArray *times) {
    GB_EACH (each, first, count)
        if (each->believed)
            gb_append(times, &(int64_t){llround(each->span * units)});
    if (times->len)
        return false;
    GB_EACH (each, first, count)
        gb_append(times, &each->host_span);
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
    g_autoptr(GArray) times = GB_ARRAY_OF(int64_t), medians = GB_ARRAY_OF(int64_t);
    process_medians processes = {.medians = medians};
    double units = units_per_nanosecond(measurement);
    bool is_by_host = false;
    for (const gb_repetition_record *first = all, *end = all; first < last; first = end) {
        while (end < last && end->process == first->process)
            end++;
        gb_process_record *process = process_record(measurement, first->process);
        if (list_spans(first, end - first, units, times)) {
            is_by_host = true;
            process->clock = (gb_clock){.timer = GB_TIMER_HOST};
        }
        join_clock(&measurement->clock, process->clock, first == all);
        process->median = (double)add_process(&processes, times, process->clock.tick) / units;
    }
    gb_time time = median_of_medians(&processes, units);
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

bool gb_is_believed(const gb_measurement_record *measurement, const gb_datapoint_record *point,
                    size_t *near) {
    const gb_repetition_record *all = (const gb_repetition_record *)measurement->repetitions->data;
    size_t count = measurement->repetitions->len;
    for (size_t tried = 0; tried < count; tried++, *near = (*near + 1) % count)
        if (all[*near].process == point->process && all[*near].repetition == point->repetition)
            return all[*near].believed;
    return false;
}

/* ---- The parts of a repetition ---- */

/* The events of one part that make one value: at first, a single datapoint. */
typedef struct {
    int part_iteration, part_stage, process, repetition, iteration; /* in the order of sorting */
    int64_t start, end, sum;
    int events;
    int64_t value;
} sample;

/* How datapoints become samples. */
typedef struct {
    bool by_iteration, by_stage; /* what makes a part */
    bool joins_iterations;       /* of a repetition, into one sample */
    bool skips_transfers;        /* in the sums */
    enum { SPAN, SUM, END } value;
} grouping;

static int compare_places(const void *first, const void *second) {
    const sample *a = first, *b = second;
    return a->part_iteration != b->part_iteration ? a->part_iteration - b->part_iteration
           : a->part_stage != b->part_stage       ? a->part_stage - b->part_stage
           : a->process != b->process             ? a->process - b->process
           : a->repetition != b->repetition       ? a->repetition - b->repetition
                                                  : a->iteration - b->iteration;
}

static int compare_values(const void *first, const void *second) {
    const sample *a = first, *b = second;
    return (a->value > b->value) - (a->value < b->value);
}

/* Makes one of neighbours that have the same place. */
static void add_sample(GArray *samples, const sample *added) {
    sample *last = samples->len ? &g_array_index(samples, sample, samples->len - 1) : NULL;
    if (!last || compare_places(last, added) != 0) {
        gb_append(samples, added);
        return;
    }
    last->start = MIN(last->start, added->start);
    last->end = MAX(last->end, added->end);
    last->sum += added->sum;
    last->events += added->events;
}

/* Only the parts that are stages alone have the work outside the iterations. The list gets their
 * names, and may otherwise be NULL. */
static GArray *samples_of(const gb_measurement_record *measurement, grouping how,
                          GPtrArray *stages) {
    g_autoptr(GArray) scattered = GB_ARRAY_OF(sample);
    size_t near = 0;
    GB_EACH_IN (const gb_datapoint_record, point, measurement->datapoints) {
        if (!gb_is_ok(measurement) || !gb_is_believed(measurement, point, &near) ||
            (point->iteration < 0 && (how.by_iteration || !how.by_stage)))
            continue;
        bool counts = !how.skips_transfers || !point->is_transfer;
        add_sample(scattered,
                   &(sample){how.by_iteration ? point->iteration : GB_NONE,
                             how.by_stage ? (int)gb_text_index(stages, point->stage) : GB_NONE,
                             point->process, point->repetition,
                             how.joins_iterations ? 0 : point->iteration, point->start,
                             point->start + point->duration, counts ? point->duration : 0,
                             .events = 1});
    }
    g_array_sort(scattered, compare_places);
    GArray *samples = GB_ARRAY_OF(sample);
    GB_EACH_IN (const sample, each, scattered)
        add_sample(samples, each);
    GB_EACH_IN (sample, each, samples)
        each->value = how.value == SPAN  ? each->end - each->start
                      : how.value == END ? each->end
                                         : each->sum;
    return samples;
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

static GArray *part_times(const gb_measurement_record *measurement, gb_parts parts,
                          GPtrArray *stages) {
    static const grouping groupings[] = {
        [GB_EACH_ITERATION] = {.by_iteration = true, .value = SPAN},
        [GB_STAGE_PER_ITERATION] = {.by_stage = true, .value = SUM},
        [GB_STAGE_PER_REPETITION] = {.by_stage = true, .joins_iterations = true, .value = SUM},
        [GB_STAGE_OF_ITERATION] = {.by_iteration = true, .by_stage = true, .value = SUM},
        [GB_END_OF_ITERATION] = {.by_iteration = true, .value = END}};
    g_autoptr(GArray) samples = samples_of(measurement, groupings[parts], stages);
    GArray *times = GB_ARRAY_OF(gb_part_time);
    sample *first = (sample *)samples->data;
    for (size_t left = samples->len, count = 0; left; first += count, left -= count) {
        for (count = 1; count < left && first[count].part_iteration == first->part_iteration &&
                        first[count].part_stage == first->part_stage;)
            count++;
        gb_part_time time = time_of_part(first, count);
        time.iteration = first->part_iteration;
        gb_copy_text(time.stage, sizeof time.stage,
                     first->part_stage < 0 ? "" : stages->pdata[first->part_stage]);
        gb_append(times, &time);
    }
    return times;
}

GArray *gb_part_times(const gb_measurement_record *measurement, gb_parts parts) {
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    return part_times(measurement, parts, stages);
}

/* Iterations without a command were run by the one before, and share its span. */
double gb_iteration_time(const gb_measurement_record *measurement) {
    g_autoptr(GArray) samples = samples_of(measurement, (grouping){.value = SPAN}, NULL);
    sample *all = (sample *)samples->data;
    for (size_t i = 1; i < samples->len; i++)
        if (all[i].process == all[i - 1].process && all[i].repetition == all[i - 1].repetition)
            all[i - 1].value /= all[i].iteration - all[i - 1].iteration;
    return samples->len ? (double)time_of_part(all, samples->len).median : NAN;
}

/* ---- Profiles ---- */

static gb_time kernel_time(const gb_measurement_record *measurement, const GArray *repetitions) {
    g_autoptr(GArray) times = GB_ARRAY_OF(int64_t), medians = GB_ARRAY_OF(int64_t);
    process_medians processes = {.medians = medians};
    const sample *last = &g_array_index(repetitions, sample, repetitions->len - 1);
    GB_EACH_IN (const sample, each, repetitions) {
        gb_append(times, &each->sum);
        if (each == last || each[1].process != each->process)
            add_process(&processes, times, measurement->clock.tick);
    }
    return median_of_medians(&processes, 1);
}

/* A row for each iteration, and a column for each stage if there are any. */
static double *table_of(const GArray *times, int iterations, GPtrArray *stages, GPtrArray *memory) {
    size_t width = stages ? stages->len : 1;
    double *table = gb_keep(memory, gb_new(iterations * width, sizeof *table));
    GB_EACH_IN (const gb_part_time, time, times)
        table[time->iteration * width + (stages ? gb_text_index(stages, time->stage) : 0)] =
            (double)time->median;
    return table;
}

static void keep_events(const gb_measurement_record *measurement, const sample *repetition,
                        GPtrArray *stages, GPtrArray *memory, gb_profile *profile) {
    gb_profile_event *kept = gb_keep(memory, g_new(gb_profile_event, repetition->events));
    GB_EACH_IN (const gb_datapoint_record, point, measurement->datapoints)
        if (point->process == repetition->process && point->repetition == repetition->repetition &&
            point->iteration == profile->iterations / 2)
            kept[profile->event_count++] =
                (gb_profile_event){point->iteration, (int)gb_text_index(stages, point->stage),
                                   point->queue,     point->start,
                                   point->duration,  point->is_transfer};
    profile->events = kept;
}

void gb_profile_times(const gb_measurement_record *measurement, GPtrArray *memory,
                      gb_profile *profile) {
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    g_autoptr(GArray) sums = part_times(measurement, GB_STAGE_OF_ITERATION, stages);
    if (sums->len == 0)
        return;
    g_autoptr(GArray) spans = gb_part_times(measurement, GB_EACH_ITERATION),
                      ends = gb_part_times(measurement, GB_END_OF_ITERATION);
    int count = profile->iterations =
        g_array_index(sums, gb_part_time, sums->len - 1).iteration + 1;
    profile->stage_times = table_of(sums, count, stages, memory);
    profile->spans = table_of(spans, count, NULL, memory);
    profile->ends = table_of(ends, count, NULL, memory);
    profile->stage_count = (int)stages->len;
    profile->stages = gb_keep(memory, g_new(const char *, stages->len));
    for (size_t i = 0; i < stages->len; i++)
        profile->stages[i] = gb_intern("%s", (char *)stages->pdata[i]);

    g_autoptr(GArray) whole = samples_of(
        measurement, (grouping){.joins_iterations = true, .skips_transfers = true, .value = END},
        NULL);
    profile->kernel_time = kernel_time(measurement, whole);
    g_array_sort(whole, compare_values);
    keep_events(measurement, &g_array_index(whole, sample, whole->len / 2), stages, memory,
                profile);

    GB_EACH_IN (const gb_metric_record, metric, measurement->metrics) {
        if (metric->iteration < 0 || metric->iteration >= count ||
            strcmp(metric->name, measurement->objective) != 0)
            continue;
        if (!profile->objective) {
            profile->objective = gb_keep(memory, g_new(double, count));
            GB_EACH (value, profile->objective, count)
                *value = NAN;
        }
        profile->objective[metric->iteration] = metric->value;
    }
}
