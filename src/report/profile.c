/* Datapoints are read once and summed here: the database's views would sort them again for each
 * question. */
#include "report/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "report/keep.h"
#include "stats/median.h"

typedef struct {
    int64_t process, number;
    size_t first, end; /* of its events */
    int64_t span;
} repetition;

typedef struct {
    gb_list events, repetitions, stages;
} timeline;

static int stage_index(timeline *read, const char *name, gb_list *memory) {
    size_t known = read->stages.count, index = gb_text_index(&read->stages, name);
    if (index == known)
        ((const char **)read->stages.items)[index] = gb_keep_text(memory, "%s", name);
    return (int)index;
}

static gb_status read_timeline(const gb_entry *entry, timeline *read, gb_list *memory) {
    gb_rows *rows = gb_store_query(entry->run->selection.store, GB_QUERY_EVENTS, entry->id);
    repetition *last = NULL;
    while (gb_rows_next(rows)) {
        int64_t process = gb_row_integer(rows, "process");
        int64_t number = gb_row_integer(rows, "repetition");
        if (!last || last->process != process || last->number != number)
            last = gb_list_add(
                &read->repetitions,
                &(repetition){.process = process, .number = number, .first = read->events.count});
        const gb_profile_event event = {.iteration = (int)gb_row_integer(rows, "iteration"),
                                        .stage =
                                            stage_index(read, gb_row_text(rows, "stage"), memory),
                                        .queue = (int)gb_row_integer(rows, "queue"),
                                        .start = gb_row_integer(rows, "start_ns"),
                                        .duration = gb_row_integer(rows, "duration_ns")};
        gb_list_add(&read->events, &event);
        last->end = read->events.count;
        last->span = gb_most(last->span, event.start + event.duration);
    }
    return gb_rows_close(rows);
}

static bool is_transfer(const char *stage) {
    return strncmp(stage, "upload", strlen("upload")) == 0 ||
           strncmp(stage, "download", strlen("download")) == 0;
}

/* As for the span, several processes count once each. */
static gb_time kernel_time(const timeline *read) {
    const repetition *all = read->repetitions.items;
    const gb_profile_event *events = read->events.items;
    size_t count = read->repetitions.count, processes = 0;
    int64_t *sums = gb_new(2 * count, sizeof *sums), *medians = sums + count;
    gb_median median = {0};
    for (size_t r = 0, first = 0; r < count; r++) {
        for (size_t i = all[r].first; i < all[r].end; i++)
            if (!is_transfer(((const char **)read->stages.items)[events[i].stage]))
                sums[r] += events[i].duration;
        if (r + 1 < count && all[r + 1].process == all[r].process)
            continue;
        median = gb_median_of(sums + first, r + 1 - first);
        medians[processes++] = median.median;
        first = r + 1;
    }
    if (processes > 1)
        median = gb_median_of(medians, processes);
    free(sums);
    return (gb_time){(double)median.median, (double)median.low, (double)median.high};
}

/* Of each row of a table with a column per repetition. */
static double *medians_of(int64_t *table, size_t rows, size_t repetitions, gb_list *memory) {
    double *medians = gb_keep(memory, gb_new(rows, sizeof *medians));
    for (size_t row = 0; row < rows; row++)
        medians[row] = (double)gb_median_of(table + row * repetitions, repetitions).median;
    free(table);
    return medians;
}

static void sum_iterations(const timeline *read, gb_profile *profile, gb_list *memory) {
    const repetition *all = read->repetitions.items;
    const gb_profile_event *events = read->events.items;
    size_t count = read->repetitions.count, iterations = profile->iterations;
    size_t stages = profile->stage_count;
    int64_t *sums = gb_new(iterations * stages * count, sizeof *sums);
    int64_t *spans = gb_new(iterations * count, sizeof *spans);
    int64_t *ends = gb_new(iterations * count, sizeof *ends);
    for (size_t r = 0; r < count; r++) {
        const gb_profile_event *first = events + all[r].first, *end = events + all[r].end;
        for (const gb_profile_event *event = first; event < end; event++) {
            sums[(event->iteration * stages + event->stage) * count + r] += event->duration;
            int64_t *last = &ends[event->iteration * count + r];
            *last = gb_most(*last, event->start + event->duration);
        }
        for (const gb_profile_event *event = first; event < end; event++) {
            size_t cell = event->iteration * count + r;
            spans[cell] = gb_most(spans[cell], ends[cell] - event->start);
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

static void keep_typical_events(timeline *read, gb_profile *profile, gb_list *memory) {
    qsort(read->repetitions.items, read->repetitions.count, sizeof(repetition), compare_spans);
    const repetition *typical = (repetition *)read->repetitions.items + read->repetitions.count / 2;
    const gb_profile_event *events = read->events.items;
    gb_list kept = {.item_size = sizeof *events};
    for (size_t i = typical->first; i < typical->end; i++)
        if (events[i].iteration == profile->iterations / 2)
            gb_list_add(&kept, &events[i]);
    profile->events = gb_keep(memory, kept.items);
    profile->event_count = kept.count;
}

static gb_status read_times(const gb_entry *entry, gb_profile *profile, gb_list *memory) {
    timeline read = {.events = {.item_size = sizeof(gb_profile_event)},
                     .repetitions = {.item_size = sizeof(repetition)},
                     .stages = gb_new_memory()};
    gb_status status = read_timeline(entry, &read, memory);
    profile->stages = gb_keep(memory, read.stages.items);
    profile->stage_count = (int)read.stages.count;
    const gb_profile_event *events = read.events.items;
    for (size_t i = 0; i < read.events.count; i++)
        if (events[i].iteration >= profile->iterations)
            profile->iterations = events[i].iteration + 1;
    if (read.events.count) {
        profile->kernel_time = kernel_time(&read);
        sum_iterations(&read, profile, memory);
        keep_typical_events(&read, profile, memory);
    }
    gb_list_free(&read.repetitions);
    gb_list_free(&read.events);
    return status;
}

static gb_status read_objective(const gb_entry *entry, gb_profile *profile, gb_list *memory) {
    if (!*entry->objective || !profile->iterations)
        return GB_OK;
    gb_rows *rows = gb_store_query(entry->run->selection.store, GB_QUERY_METRICS, entry->id);
    while (gb_rows_next(rows)) {
        int64_t iteration = gb_row_integer(rows, "iteration");
        if (iteration < 0 || iteration >= profile->iterations ||
            strcmp(gb_row_text(rows, "name"), entry->objective) != 0)
            continue;
        if (!profile->objective) {
            profile->objective = gb_keep(memory, gb_new(profile->iterations, sizeof(double)));
            for (int i = 0; i < profile->iterations; i++)
                profile->objective[i] = NAN;
        }
        profile->objective[iteration] = gb_row_real(rows, "value");
    }
    return gb_rows_close(rows);
}

static gb_status read_errors(const gb_entry *entry, gb_profile *profile, gb_list *memory) {
    gb_list errors = {.item_size = sizeof(gb_profile_error)};
    gb_rows *rows = gb_store_query(entry->run->selection.store, GB_QUERY_ERRORS, entry->id);
    while (gb_rows_next(rows)) {
        gb_profile_error *error = gb_list_add(&errors, NULL);
        gb_copy_text(error->output, sizeof error->output, gb_row_text(rows, "output"));
        error->iteration = (int)gb_row_integer(rows, "iteration");
        error->largest[GB_ERROR_RELATIVE] = gb_row_real(rows, "relative");
        error->largest[GB_ERROR_ABSOLUTE] = gb_row_real(rows, "absolute");
        error->largest[GB_ERROR_ULPS] = gb_row_real(rows, "ulps");
        error->largest[GB_ERROR_BOUND] = gb_row_real(rows, "bound_share");
    }
    profile->errors = gb_keep(memory, errors.items);
    profile->error_count = errors.count;
    return gb_rows_close(rows);
}

gb_status gb_study_read_profiles(gb_study *study) {
    gb_list *memory = &study->memory;
    for (size_t i = 0; i < study->entry_count; i++) {
        gb_entry *entry = &study->entries[i];
        gb_profile *profile = entry->profile = gb_keep(memory, gb_new(1, sizeof *profile));
        if (gb_entry_is_ok(entry) &&
            (read_times(entry, profile, memory) || read_objective(entry, profile, memory) ||
             read_errors(entry, profile, memory)))
            return gb_failure();
    }
    return GB_OK;
}

void gb_study_use_kernel_times(gb_study *study) {
    for (size_t i = 0; i < study->entry_count; i++) {
        gb_entry *entry = &study->entries[i];
        entry->time = entry->profile->kernel_time;
        if (!entry->remark && entry->time.low <= 0)
            entry->remark = "no kernel times";
    }
}
