/* One case, variant and device over the runs of a database. */
#include <inttypes.h>
#include <math.h>

#include "format/format.h"
#include "gate/gate.h"

enum { RECENT_RUNS = 30 };

static void keep_last(GArray *rows, size_t most) {
    if (rows->len > most)
        g_array_remove_range(rows, 0, rows->len - most);
}

/* The caller frees them. */
static double *medians_of(const GArray *rows) {
    double *medians = gb_new(rows->len, sizeof *medians);
    for (size_t i = 0; i < rows->len; i++)
        medians[i] = gb_measurement_at(rows, i)->median;
    return medians;
}

bool gb_timer_changes_at(const gb_history *history, size_t index) {
    return index > 0 && !gb_are_timed_alike(gb_measurement_at(history->rows, index - 1),
                                            gb_measurement_at(history->rows, index));
}

static void find_changes(gb_history *history, const double *medians, size_t first, size_t end) {
    size_t known = history->changes->len;
    history->ends_apart =
        gb_find_changes((gb_times){medians + first, end - first}, history->threshold,
                        history->changes, history->fitted + first);
    gb_change *changes = (gb_change *)history->changes->data;
    for (size_t i = known; i < history->changes->len; i++) {
        changes[i].first += first;
        changes[i].last += first;
    }
}

gb_status gb_read_history(gb_store *store, int64_t measurement_id, size_t most, double threshold,
                          gb_history *history) {
    *history = (gb_history){.changes = GB_ARRAY_OF(gb_change)};
    if (gb_load_history(store, measurement_id, &history->rows))
        return gb_failure();
    keep_last(history->rows, most);
    size_t count = history->rows->len;
    double own = count ? gb_measurement_at(history->rows, count - 1)->gate_threshold : NAN;
    g_autofree double *medians = medians_of(history->rows);
    history->fitted = gb_new(count, sizeof *history->fitted);
    history->threshold = (isnan(own) ? threshold : own) / 100;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || gb_timer_changes_at(history, end)) {
            find_changes(history, medians, first, end);
            first = end;
        }
    }
    return GB_OK;
}

void gb_history_free(gb_history *history) {
    g_clear_pointer(&history->rows, g_array_unref);
    free(history->fitted);
    g_clear_pointer(&history->changes, g_array_unref);
}

static bool precedes(const gb_measurement_record *row, const gb_pair *pair) {
    return row->run_id <= pair->old->run_id && gb_are_timed_alike(row, pair->old) &&
           !g_str_equal(row->run->uuid, pair->new->run->uuid);
}

/* Neither the candidate nor those that were refused before it may widen its allowance. Where the
 * baseline's label has enough runs of its own, the others are taken for such candidates. */
gb_status gb_find_spread_between_runs(gb_store *store, gb_pair *pair) {
    g_autoptr(GArray) all = NULL, rows = GB_ARRAY_OF(gb_measurement_record);
    gb_status status = gb_load_history(store, pair->old->id, &all);
    const char *label = pair->old->run->label;
    size_t labelled = 0;
    GB_EACH_RESULT (row, all)
        labelled += precedes(row, pair) && g_str_equal(row->run->label, label);
    GB_EACH_RESULT (row, all)
        if (precedes(row, pair) &&
            (labelled < GB_LEAST_HISTORY || g_str_equal(row->run->label, label)))
            gb_append(rows, row);
    keep_last(rows, RECENT_RUNS);
    g_autofree double *medians = medians_of(rows);
    double within = 0;
    GB_EACH_RESULT (row, rows)
        if (pair->times[GB_BASELINE].count > 1)
            within += gb_spread_of(pair->times[GB_BASELINE]).variance / row->process_count /
                      (double)rows->len;
    pair->rules.between_runs = gb_spread_beyond((gb_times){medians, rows->len}, within);
    return status;
}

/* ---- The command ---- */

/* The one that ends at this run. A slope is longer than a step, so there is at most one. */
static const gb_change *change_at(const gb_history *history, size_t index) {
    GB_EACH_IN (const gb_change, change, history->changes)
        if (change->last == index)
            return change;
    return NULL;
}

static const gb_measurement_record *start_of(const gb_history *history, const gb_change *change) {
    return gb_measurement_at(history->rows, change->first - (change->first == change->last));
}

static const char *describe(const gb_history *history, const gb_change *change) {
    double runs = (double)(change->last - change->first);
    const gb_measurement_record *start = start_of(history, change);
    const char *text = runs == 0 ? gb_intern("a step of %s", gb_percent_text(change->ratio).text)
                                 : gb_intern("a creep of %s a run since run %" PRId64 ", %s in all",
                                             gb_percent_text(pow(change->ratio, 1 / runs)).text,
                                             start->run_id, gb_percent_text(change->ratio).text);
    g_auto(GStrv) differences =
        gb_differences(start, gb_measurement_at(history->rows, change->last), GB_ASPECTS_OF_CODE);
    for (char **each = differences; *each; each++)
        text = gb_join(text, "\n", *each);
    return text;
}

/* Another timer neither makes a slowdown nor forgives one. */
static bool ends_slower_than_its_best(const gb_history *history) {
    double over_best = 1;
    for (size_t i = 1; i < history->rows->len; i++)
        if (!gb_timer_changes_at(history, i))
            over_best = fmax(1, over_best * history->fitted[i] / history->fitted[i - 1]);
    return over_best > 1 + history->threshold;
}

/* The first is the earliest that was timed alike. Says whether there was anything to note. */
static bool add_run(gb_table *table, const gb_history *history, size_t first, size_t index,
                    const char *title) {
    const gb_measurement_record *row = gb_measurement_at(history->rows, index);
    const gb_change *change = change_at(history, index);
    const char *notes = change ? describe(history, change) : "";
    const char *kind = !change ? NULL : change->first == change->last ? "step" : "creep";
    if (gb_timer_changes_at(history, index)) {
        kind = "timer";
        notes = gb_intern("the timer was %s, and is %s; earlier times are not compared with these",
                          gb_timer_names[row[-1].clock.timer], gb_timer_names[row->clock.timer]);
    }
    if (history->ends_apart && index + 1 == history->rows->len)
        notes = gb_join(notes, "\n",
                        "this run stands apart; the next will tell whether it was disturbed");
    gb_short_text since =
        gb_percent_text(row->median / gb_measurement_at(history->rows, first)->median);
    GB_ADD_ROW(table, GB_SHOWN("case", gb_text_cell(title), .place = GB_ABOVE_ROWS),
               {"run", "run", .cell = gb_integer_cell(row->run_id)},
               {"started", "started", .cell = gb_text_cell(row->run->started)},
               {"label", "label", gb_text_cell(row->run->label), .hides_if_empty = true},
               GB_SHOWN("commit", gb_text_cell(gb_intern("%.12s", row->run->working_commit))),
               GB_SHOWN("median", gb_real_duration_cell(row->median)),
               GB_SHOWN("since the first", gb_text_cell(since.text)),
               {"change", "change", gb_text_cell(notes), .place = GB_BELOW_ROW},
               {"case", .cell = gb_text_cell(row->problem.name)},
               {"variant", .cell = gb_text_cell(row->variant)},
               {"settings", .cell = gb_json_cell(row->settings)},
               {"device", .cell = gb_text_cell(row->device->id)},
               {"hardware", .cell = gb_text_cell(row->hardware)},
               {"promise", .cell = gb_text_cell(row->promise)},
               {"commit", .cell = gb_text_cell(row->run->working_commit)},
               {"median_ns", .cell = gb_real_cell(row->median, 0)},
               {"fitted_ns", .cell = gb_real_cell(history->fitted[index], 0)},
               {"change_kind", .cell = gb_text_cell(kind)},
               {"change_ratio", .cell = gb_real_cell(change ? change->ratio : NAN, 0)},
               {"change_from_run", .cell = change
                                               ? gb_integer_cell(start_of(history, change)->run_id)
                                               : gb_null_cell()},
               {"timer", .cell = gb_text_cell(gb_timer_names[row->clock.timer])});
    return *notes;
}

/* Gives the number of runs that were timed as the last was. */
static size_t add_series(gb_table *table, const gb_history *history,
                         const gb_measurement_record *newest, bool changes_only) {
    const char *title = gb_intern("%s (%s)%s", gb_result_title(newest), newest->hardware,
                                  newest->origin == GB_ORIGIN_TOOL ? ", unchecked"
                                  : newest->run->flushes_cache     ? ""
                                                                   : ", warm cache");
    size_t first = 0;
    for (size_t i = 0; i < history->rows->len; i++) {
        first = gb_timer_changes_at(history, i) ? i : first;
        if (!add_run(table, history, first, i, title) && changes_only)
            gb_table_truncate(table, table->row_count - 1);
    }
    return history->rows->len - first;
}

gb_status gb_print_histories(const char *database, const gb_history_request *request,
                             bool *is_slower) {
    g_autoptr(gb_store) store = NULL;
    g_autoptr(GArray) series = NULL;
    if (gb_store_open(database, GB_STORE_READ, &store) || gb_load_series(store, &series) ||
        gb_select(&request->selector, series))
        return gb_failure();
    if (series->len == 0)
        return gb_fail(GB_BAD_INPUT,
                       "no timed result matches; \"gpubench show\" lists those of a run");
    g_auto(gb_table) table = {.name = "results"};
    size_t slower = 0, too_short = 0;
    int64_t latest = 0;
    GB_EACH_RESULT (newest, series)
        latest = MAX(latest, newest->run_id);
    GB_EACH_RESULT (newest, series) {
        /* A case that is no longer run must not fail a job for ever. */
        if (newest->run_id <= latest - (int64_t)request->last)
            continue;
        g_auto(gb_history) history = {0};
        if (gb_read_history(store, newest->id, request->last, request->threshold, &history))
            return gb_failure();
        too_short += add_series(&table, &history, newest, request->changes_only) < GB_LEAST_HISTORY;
        slower += ends_slower_than_its_best(&history);
    }
    gb_table_print(&table, request->format, stdout);
    if (too_short)
        fprintf(stderr,
                "gpubench: cases with fewer than four runs, too few to find a change in: %zu\n",
                too_short);
    if (slower)
        fprintf(stderr, "gpubench: cases that end slower than their best: %zu\n", slower);
    *is_slower = slower;
    return GB_OK;
}
