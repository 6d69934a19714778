/* Boils an ok result's datapoints, errors and metrics down to a gb_profile. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "results/load.h"
#include "results/study.h"
#include "results/summary.h"
#include "stats/median.h"

typedef struct {
    int process, number;
    size_t first, end; /* of its events */
    int64_t span;
} repetition;

typedef struct {
    GArray *events, *repetitions;
} timeline;

/* Also finds the profile's stages and iterations. */
static void fill_timeline(const gb_measurement_record *measurement, timeline read,
                          gb_profile *profile, GPtrArray *memory) {
    GPtrArray *stages = g_ptr_array_new();
    g_autoptr(GArray) believed = gb_believed_datapoints(measurement);
    const gb_datapoint_record *point = (const gb_datapoint_record *)believed->data;
    repetition *last = NULL;
    for (size_t i = 0; i < believed->len; i++, point++) {
        if (point->iteration < 0)
            continue;
        if (!last || last->process != point->process || last->number != point->repetition)
            last = gb_append(read.repetitions, &(repetition){point->process, point->repetition,
                                                             .first = read.events->len});
        gb_append(read.events,
                  &(gb_profile_event){point->iteration, (int)gb_text_index(stages, point->stage),
                                      point->queue, point->start, point->duration,
                                      point->is_transfer});
        last->end = read.events->len;
        last->span = MAX(last->span, point->start + point->duration);
        profile->iterations = MAX(profile->iterations, point->iteration + 1);
    }
    for (size_t i = 0; i < stages->len; i++)
        stages->pdata[i] = gb_keep(memory, g_strdup(stages->pdata[i]));
    profile->stage_count = (int)stages->len;
    profile->stages = gb_keep(memory, g_ptr_array_free(stages, false));
}

static gb_time kernel_time(const timeline *read, int64_t tick) {
    const repetition *all = (const repetition *)read->repetitions->data;
    const gb_profile_event *events = (const gb_profile_event *)read->events->data;
    g_autofree gb_process_time *sums = gb_new(read->repetitions->len, sizeof *sums);
    for (size_t r = 0; r < read->repetitions->len; r++) {
        sums[r] = (gb_process_time){.process = all[r].process, .tick = tick};
        for (size_t i = all[r].first; i < all[r].end; i++)
            if (!events[i].is_transfer)
                sums[r].time += events[i].duration;
    }
    return gb_median_of_medians(sums, read->repetitions->len);
}

/* Of each row of a table with a column per repetition. */
static double *medians_of(int64_t *table, size_t rows, size_t repetitions, GPtrArray *memory) {
    double *medians = gb_keep(memory, gb_new(rows, sizeof *medians));
    for (size_t row = 0; row < rows; row++)
        medians[row] = (double)gb_median_of(table + row * repetitions, repetitions).median;
    free(table);
    return medians;
}

static void sum_iterations(const timeline *read, gb_profile *profile, GPtrArray *memory) {
    const repetition *all = (const repetition *)read->repetitions->data;
    const gb_profile_event *events = (const gb_profile_event *)read->events->data;
    size_t count = read->repetitions->len, iterations = profile->iterations;
    size_t stages = profile->stage_count;
    int64_t *sums = gb_new(iterations * stages * count, sizeof *sums);
    int64_t *spans = gb_new(iterations * count, sizeof *spans);
    int64_t *ends = gb_new(iterations * count, sizeof *ends);
    for (size_t r = 0; r < count; r++) {
        const gb_profile_event *first = events + all[r].first, *end = events + all[r].end;
        for (const gb_profile_event *event = first; event < end; event++) {
            sums[(event->iteration * stages + event->stage) * count + r] += event->duration;
            int64_t *last = &ends[event->iteration * count + r];
            *last = MAX(*last, event->start + event->duration);
        }
        for (const gb_profile_event *event = first; event < end; event++) {
            size_t cell = event->iteration * count + r;
            spans[cell] = MAX(spans[cell], ends[cell] - event->start);
        }
    }
    profile->stage_times = medians_of(sums, iterations * stages, count, memory);
    profile->spans = medians_of(spans, iterations, count, memory);
    profile->ends = medians_of(ends, iterations, count, memory);
}

static int compare_spans(const void *a, const void *b) {
    int64_t left = ((const repetition *)a)->span, right = ((const repetition *)b)->span;
    return (left > right) - (left < right);
}

static void keep_typical_events(timeline *read, gb_profile *profile, GPtrArray *memory) {
    qsort(read->repetitions->data, read->repetitions->len, sizeof(repetition), compare_spans);
    const repetition *typical =
        &g_array_index(read->repetitions, repetition, read->repetitions->len / 2);
    gb_profile_event *kept =
        gb_keep(memory, g_new(gb_profile_event, typical->end - typical->first));
    GB_EACH (event, (gb_profile_event *)read->events->data + typical->first,
             typical->end - typical->first)
        if (event->iteration == profile->iterations / 2)
            kept[profile->event_count++] = *event;
    profile->events = kept;
}

static void find_times(const gb_measurement_record *measurement, gb_profile *profile,
                       GPtrArray *memory) {
    g_autoptr(GArray) events = GB_ARRAY_OF(gb_profile_event), repetitions = GB_ARRAY_OF(repetition);
    timeline read = {events, repetitions};
    fill_timeline(measurement, read, profile, memory);
    if (read.events->len) {
        profile->kernel_time = kernel_time(&read, measurement->clock.tick);
        sum_iterations(&read, profile, memory);
        keep_typical_events(&read, profile, memory);
    }
}

static void find_objective(const gb_measurement_record *measurement, gb_profile *profile,
                           GPtrArray *memory) {
    GB_EACH_IN (const gb_metric_record, metric, measurement->metrics) {
        if (metric->iteration < 0 || metric->iteration >= profile->iterations ||
            strcmp(metric->name, measurement->objective) != 0)
            continue;
        if (!profile->objective) {
            profile->objective = gb_keep(memory, gb_new(profile->iterations, sizeof(double)));
            for (int j = 0; j < profile->iterations; j++)
                profile->objective[j] = NAN;
        }
        profile->objective[metric->iteration] = metric->value;
    }
}

/* Each process has a checking pass of its own, and the largest error counts. */
static void find_errors(const GArray *diffs, gb_profile *profile, GPtrArray *memory) {
    gb_profile_error *errors = gb_keep(memory, g_new(gb_profile_error, diffs->len));
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GB_EACH_IN (const gb_diff_record, diff, diffs) {
        if (diff->repetition != GB_NONE || diff->iteration < 0)
            continue;
        char *key = g_strdup_printf("%d %s", diff->iteration, diff->output);
        gb_profile_error *error = g_hash_table_lookup(known, key);
        if (!error) {
            error = &errors[profile->error_count++];
            *error =
                (gb_profile_error){.iteration = diff->iteration, .largest = {NAN, NAN, NAN, NAN}};
            g_strlcpy(error->output, diff->output, sizeof error->output);
        }
        g_hash_table_insert(known, key, error);
        const double values[GB_ERROR_KINDS] = {[GB_ERROR_RELATIVE] = diff->max_relative,
                                               [GB_ERROR_ABSOLUTE] = diff->max_absolute,
                                               [GB_ERROR_ULPS] = diff->max_ulps,
                                               [GB_ERROR_BOUND] = diff->bound_share};
        for (int kind = 0; kind < GB_ERROR_KINDS; kind++)
            error->largest[kind] = fmax(error->largest[kind], values[kind]);
    }
    profile->errors = errors;
}

gb_status gb_load_profile(gb_store *store, const gb_measurement_record *measurement,
                          GPtrArray *memory, gb_profile *profile) {
    gb_measurement_record details = {
        .id = measurement->id, .result = measurement->result, .objective = measurement->objective};
    gb_status status =
        gb_load_details(store, &details,
                        GB_WITH_TIMES | GB_WITH_DIFFS | (*details.objective ? GB_WITH_METRICS : 0));
    if (!status) {
        find_times(&details, profile, memory);
        find_objective(&details, profile, memory);
        find_errors(details.diffs, profile, memory);
    }
    gb_free_details(&details);
    return status;
}
