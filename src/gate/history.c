#include "gate/history.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "format/numbers.h"
#include "results/records.h"

enum { RECENT_RUNS = 30 };

static void keep_last(GArray *rows, size_t most) {
    if (most && rows->len > most)
        g_array_remove_range(rows, 0, rows->len - most);
}

/* The caller frees them. */
static double *medians_of(const GArray *rows) {
    double *medians = g_new0(double, rows->len + 1);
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
    double *medians = medians_of(history->rows);
    history->fitted = gb_new(count, sizeof *history->fitted);
    history->threshold = (isnan(own) ? threshold : own) / 100;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || gb_timer_changes_at(history, end)) {
            find_changes(history, medians, first, end);
            first = end;
        }
    }
    g_free(medians);
    return GB_OK;
}

void gb_history_free(gb_history *history) {
    g_clear_pointer(&history->rows, g_array_unref);
    free(history->fitted);
    g_clear_pointer(&history->changes, g_array_unref);
}

static bool precedes(const gb_measurement_record *row, const gb_measurement_record *baseline,
                     const gb_run_record *candidate) {
    return row->run_id <= baseline->run_id && gb_are_timed_alike(row, baseline) &&
           !g_str_equal(row->run->uuid, candidate->uuid);
}

/* Neither the candidate nor those that were refused before it may widen its allowance. Where the
 * baseline's label has enough runs of its own, the others are taken for such candidates. */
static void keep_precedents(GArray *rows, const gb_measurement_record *baseline,
                            const gb_run_record *candidate) {
    const char *label = baseline->run->label;
    gb_measurement_record *all = (gb_measurement_record *)rows->data;
    size_t labelled = 0, kept = 0;
    for (size_t i = 0; i < rows->len; i++)
        labelled += precedes(&all[i], baseline, candidate) && g_str_equal(all[i].run->label, label);
    for (size_t i = 0; i < rows->len; i++)
        if (precedes(&all[i], baseline, candidate) &&
            (labelled < GB_LEAST_HISTORY || g_str_equal(all[i].run->label, label)))
            all[kept++] = all[i];
    g_array_set_size(rows, kept);
}

gb_status gb_find_spread_between_runs(gb_store *store, const gb_measurement_record *baseline,
                                      gb_times processes, const gb_run_record *candidate,
                                      gb_spread *spread) {
    g_autoptr(GArray) rows = NULL;
    gb_status status = gb_load_history(store, baseline->id, &rows);
    keep_precedents(rows, baseline, candidate);
    keep_last(rows, RECENT_RUNS);
    double *medians = medians_of(rows), within = 0;
    for (size_t i = 0; i < rows->len && processes.count > 1; i++)
        within += gb_spread_of(processes).variance / gb_measurement_at(rows, i)->process_count /
                  (double)rows->len;
    *spread = gb_spread_beyond((gb_times){medians, rows->len}, within);
    g_free(medians);
    return status;
}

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
    {.key = "timer"},
    {0},
};

static int64_t run_at(const gb_history *history, size_t index) {
    return gb_measurement_at(history->rows, index)->run_id;
}

/* The one that ends at this run. A slope is longer than a step, so there is at most one. */
static const gb_change *change_at(const gb_history *history, size_t index) {
    const gb_change *changes = (const gb_change *)history->changes->data;
    for (size_t i = 0; i < history->changes->len; i++)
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
    g_auto(GStrv) differences =
        gb_differences(gb_measurement_at(history->rows, start_of(change)),
                       gb_measurement_at(history->rows, change->last), GB_ASPECTS_OF_CODE);
    for (char **each = differences; *each; each++)
        gb_append_text(text, size, "\n%s", *each);
}

static bool is_apart(const gb_history *history, size_t index) {
    return history->ends_apart && index + 1 == history->rows->len;
}

/* Another timer neither makes a slowdown nor forgives one. */
static bool ends_slower_than_its_best(const gb_history *history, size_t count) {
    double over_best = 1;
    for (size_t i = 1; i < count; i++)
        if (!gb_timer_changes_at(history, i))
            over_best = fmax(1, over_best * history->fitted[i] / history->fitted[i - 1]);
    return over_best > 1 + history->threshold;
}

static size_t first_timed_alike(const gb_history *history, size_t index) {
    while (index > 0 && !gb_timer_changes_at(history, index))
        index--;
    return index;
}

static void add_run(gb_table *table, const gb_history *history, size_t index, const char *title) {
    const gb_measurement_record *row = gb_measurement_at(history->rows, index);
    const gb_change *change = change_at(history, index);
    char description[2048] = "", commit[13];
    if (change)
        describe(history, change, description, sizeof description);
    bool has_new_timer = gb_timer_changes_at(history, index);
    if (has_new_timer)
        gb_append_text(description, sizeof description,
                       "the timer was %s, and is %s; earlier times are not compared with these",
                       gb_timer_names[row[-1].clock.timer], gb_timer_names[row->clock.timer]);
    if (is_apart(history, index))
        gb_append_text(description, sizeof description,
                       "%sthis run stands apart; the next will tell whether it was disturbed",
                       change ? "\n" : "");
    gb_copy_text(commit, sizeof commit, row->run->working_commit);
    double median = row->median;
    gb_short_text time = gb_duration_text(median),
                  since = gb_percent_text(
                      median /
                      gb_measurement_at(history->rows, first_timed_alike(history, index))->median);
    const gb_cell cells[] = {
        gb_text_cell(title),
        gb_integer_cell(run_at(history, index)),
        gb_text_cell(row->run->started),
        gb_text_cell(row->run->label),
        gb_text_cell(commit),
        gb_text_cell(time.text),
        gb_text_cell(since.text),
        gb_text_cell(description),
        gb_text_cell(row->problem.name),
        gb_text_cell(row->variant),
        gb_json_cell(row->settings),
        gb_text_cell(row->device->id),
        gb_text_cell(row->hardware),
        gb_text_cell(row->promise),
        gb_text_cell(row->run->working_commit),
        gb_real_cell(median, 0),
        gb_real_cell(history->fitted[index], 0),
        gb_text_cell(has_new_timer                   ? "timer"
                     : !change                       ? NULL
                     : change->first == change->last ? "step"
                                                     : "creep"),
        gb_real_cell(change ? change->ratio : NAN, 0),
        change ? gb_integer_cell(run_at(history, start_of(change))) : gb_null_cell(),
        gb_text_cell(gb_timer_names[row->clock.timer]),
    };
    _Static_assert(sizeof cells / sizeof *cells + 1 == sizeof run_columns / sizeof *run_columns,
                   "a cell for each column");
    gb_table_add_row(table, cells);
}

typedef struct {
    const gb_history_request *request;
    gb_store *store;
    gb_table table;
    size_t slower, too_short; /* series */
} listing;

static gb_status add_series(listing *self, const gb_measurement_record *newest) {
    const gb_history_request *request = self->request;
    gb_history history;
    gb_status status =
        gb_read_history(self->store, newest->id, request->last, request->threshold, &history);
    g_autofree char *title =
        g_strdup_printf("%s, %s on %s (%s)%s", newest->problem.name, newest->variant_label,
                        newest->device->id, newest->hardware,
                        newest->origin == GB_ORIGIN_TOOL ? ", unchecked"
                        : newest->run->flushes_cache     ? ""
                                                         : ", warm cache");
    size_t count = history.rows->len;
    for (size_t i = 0; i < count; i++)
        if (!request->changes_only || change_at(&history, i) || is_apart(&history, i) ||
            gb_timer_changes_at(&history, i))
            add_run(&self->table, &history, i, title);
    self->slower += ends_slower_than_its_best(&history, count);
    self->too_short +=
        count - first_timed_alike(&history, count ? count - 1 : 0) < GB_LEAST_HISTORY;
    gb_history_free(&history);
    return status;
}

/* Without the cases that are no longer run, which must not fail a job for ever. */
static gb_status add_all_series(listing *self, const GArray *series) {
    if (series->len == 0)
        return gb_fail(GB_BAD_INPUT,
                       "no timed result matches; \"gpubench show\" lists those of a run");
    const gb_measurement_record *newest = (const gb_measurement_record *)series->data;
    int64_t latest = 0;
    for (size_t i = 0; i < series->len; i++)
        latest = MAX(latest, newest[i].run_id);
    for (size_t i = 0; i < series->len; i++)
        if (newest[i].run_id > latest - (int64_t)self->request->last &&
            add_series(self, &newest[i]))
            return gb_failure();
    return GB_OK;
}

gb_status gb_print_histories(const char *database, const gb_history_request *request,
                             bool *is_slower) {
    listing self = {request, .table = gb_table_new("results", run_columns)};
    g_autoptr(GArray) series = NULL;
    gb_status status = GB_OK;
    if (gb_store_open(database, GB_STORE_READ, &self.store) ||
        gb_load_series(self.store, &series) || gb_select(&request->selector, series) ||
        add_all_series(&self, series))
        status = gb_failure();
    else
        gb_table_print(&self.table, request->format, stdout);
    if (self.too_short)
        fprintf(stderr,
                "gpubench: cases with fewer than four runs, too few to find a change in: %zu\n",
                self.too_short);
    if (self.slower)
        fprintf(stderr, "gpubench: cases that end slower than their best: %zu\n", self.slower);
    *is_slower = self.slower;
    gb_table_free(&self.table);
    gb_store_close(self.store);
    return status;
}
