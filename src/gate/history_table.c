#include "gate/history_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "compare/explain.h"
#include "compare/history.h"
#include "gate/print.h"
#include "report/stored.h"

static const gb_column run_columns[] = {
    {.heading = "case", .place = GB_ABOVE_ROWS},
    {.key = "run", .heading = "run"},
    {.key = "started", .heading = "started"},
    {.key = "label", .heading = "label", .hides_if_empty = true},
    {.heading = "commit", .hides_if_empty = true},
    {.heading = "median"},
    {.heading = "since the first"},
    {.key = "change", .heading = "change", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {.key = "case"},
    {.key = "variant"},
    {.key = "settings"},
    {.key = "device"},
    {.key = "hardware"},
    {.key = "promise"},
    {.key = "commit"},
    {.key = "median_ns"},
    {.key = "fitted_ns"},
    {.key = "change_kind"},
    {.key = "change_ratio"},
    {.key = "change_from_run"},
    {0},
};

static int64_t run_at(const gb_history *history, size_t index) {
    return gb_fetched_integer(json_array_get(history->rows, index), "run_id");
}

/* The one that ends at this run. A slope is longer than a step, so there is at most one. */
static const gb_change *change_at(const gb_history *history, size_t index) {
    const gb_change *changes = history->changes.items;
    for (size_t i = 0; i < history->changes.count; i++)
        if (changes[i].last == index)
            return &changes[i];
    return NULL;
}

static size_t start_of(const gb_change *change) {
    return change->first - (change->first == change->last);
}

static void describe(const gb_history *history, const gb_change *change, char *text, size_t size) {
    double runs = (double)(change->last - change->first);
    if (runs == 0)
        gb_append_text(text, size, "a step of %s", gb_percent_text(change->ratio).text);
    else
        gb_append_text(text, size, "a creep of %s a run since run %" PRId64 ", %s in all",
                       gb_percent_text(pow(change->ratio, 1 / runs)).text,
                       run_at(history, change->first), gb_percent_text(change->ratio).text);
    const json_t *old = json_array_get(history->rows, start_of(change));
    const json_t *new = json_array_get(history->rows, change->last);
    for (const gb_aspect *aspect = NULL; (aspect = gb_next_difference(old, new, aspect));) {
        char *difference = gb_difference_text(old, new, aspect);
        gb_append_text(text, size, "\n%s", difference);
        free(difference);
    }
}

static bool is_apart(const gb_history *history, size_t index) {
    return history->ends_apart && index + 1 == json_array_size(history->rows);
}

static bool ends_slower_than_its_best(const gb_history *history, size_t count) {
    bool is_slower = false;
    for (size_t i = 0; i < count; i++)
        is_slower |= history->fitted[count - 1] > history->fitted[i] * (1 + history->threshold);
    return is_slower;
}

static void add_run(gb_table *table, const gb_history *history, size_t index, const char *title) {
    const json_t *row = json_array_get(history->rows, index);
    const gb_change *change = change_at(history, index);
    char description[2048] = "", commit[13];
    if (change)
        describe(history, change, description, sizeof description);
    if (is_apart(history, index))
        gb_append_text(description, sizeof description,
                       "%sthis run stands apart; the next will tell whether it was disturbed",
                       change ? "\n" : "");
    gb_copy_text(commit, sizeof commit, gb_fetched_text(row, "working_commit"));
    double median = gb_fetched_real(row, "median_ns");
    gb_short_text time = gb_duration_text(median),
                  since = gb_percent_text(
                      median / gb_fetched_real(json_array_get(history->rows, 0), "median_ns"));
    const gb_cell cells[] = {
        gb_text_cell(title),
        gb_integer_cell(run_at(history, index)),
        gb_text_cell(gb_fetched_text(row, "started")),
        gb_text_cell(gb_fetched_text(row, "label")),
        gb_text_cell(commit),
        gb_text_cell(time.text),
        gb_text_cell(since.text),
        gb_text_cell(description),
        gb_text_cell(gb_fetched_text(row, "name")),
        gb_text_cell(gb_fetched_text(row, "variant")),
        gb_json_cell(gb_fetched_text(row, "settings")),
        gb_text_cell(gb_fetched_text(row, "device")),
        gb_text_cell(gb_fetched_text(row, "hardware")),
        gb_text_cell(gb_fetched_text(row, "promise")),
        gb_text_cell(gb_fetched_text(row, "working_commit")),
        gb_real_cell(median, 0),
        gb_real_cell(history->fitted[index], 0),
        gb_text_cell(!change                         ? NULL
                     : change->first == change->last ? "step"
                                                     : "creep"),
        gb_real_cell(change ? change->ratio : NAN, 0),
        change ? gb_integer_cell(run_at(history, start_of(change))) : gb_null_cell(),
    };
    _Static_assert(sizeof cells / sizeof *cells + 1 == sizeof run_columns / sizeof *run_columns,
                   "a cell for each column");
    gb_table_add_row(table, cells);
}

static gb_status add_series(gb_store *store, const gb_history_request *request,
                            const json_t *newest, gb_table *table, gb_history_tally *tally) {
    gb_history history;
    gb_status status = gb_read_history(store, gb_fetched_integer(newest, "id"), request->last,
                                       request->threshold, &history);
    char *label = gb_measured_label(newest);
    char *title = gb_format("%s, %s on %s (%s)%s", gb_fetched_text(newest, "name"), label,
                            gb_fetched_text(newest, "device"), gb_fetched_text(newest, "hardware"),
                            gb_fetched_is(newest, "promise", GB_UNCHECKED) ? ", unchecked"
                            : gb_fetched_integer(newest, "flushes_cache")  ? ""
                                                                           : ", warm cache");
    size_t count = status ? 0 : json_array_size(history.rows);
    for (size_t i = 0; i < count; i++)
        if (!request->changes_only || change_at(&history, i) || is_apart(&history, i))
            add_run(table, &history, i, title);
    tally->slower += ends_slower_than_its_best(&history, count);
    tally->too_short += count < GB_LEAST_HISTORY;
    free(title);
    free(label);
    gb_history_free(&history);
    return status;
}

/* A case that is no longer run must not fail a job for ever. */
static void drop_retired(json_t *series, size_t last) {
    int64_t newest = 0;
    for (size_t i = 0; i < json_array_size(series); i++)
        newest = gb_most(newest, gb_fetched_integer(json_array_get(series, i), "run_id"));
    for (size_t i = json_array_size(series); i-- > 0;)
        if (gb_fetched_integer(json_array_get(series, i), "run_id") <= newest - (int64_t)last)
            json_array_remove(series, i);
}

gb_status gb_print_histories(gb_store *store, const gb_history_request *request,
                             gb_table_format format, FILE *out, gb_history_tally *tally) {
    json_t *series = NULL;
    gb_table table = gb_table_new("results", run_columns);
    gb_status status = gb_find_series(store, &request->filters, &series);
    drop_retired(series, request->last);
    if (!status && json_array_size(series) == 0)
        status = gb_fail(GB_BAD_INPUT,
                         "no timed result matches; \"gpubench show\" lists those of a run");
    *tally = (gb_history_tally){0};
    for (size_t i = 0; i < json_array_size(series) && !status; i++)
        status = add_series(store, request, json_array_get(series, i), &table, tally);
    if (!status)
        gb_table_print(&table, format, out);
    gb_table_free(&table);
    json_decref(series);
    return status;
}
