/* Two runs compared: for each algorithm, a row per result with the ratio, interval and verdict that
 * `compare` gives. */
#include <math.h>
#include <string.h>

#include "format/numbers.h"
#include "plot/changes.h"
#include "plot/kinds/kinds.h"

static void add_pair(gb_chart *chart, const gb_entry *entry, const gb_pair *pair) {
    gb_ratio ratio = pair->ratio;
    gb_chart_row *row = gb_add_row(chart, entry->runless_label);
    row->value = gb_entry_has_failed(entry) ? gb_result_name(entry->record->result)
                                            : gb_outcome_name(ratio.outcome);
    row->ink = ratio.outcome == GB_SLOWER || gb_entry_has_failed(entry) ? GB_ALARM_INK
               : ratio.outcome == GB_FASTER                             ? GB_INK
                                                                        : GB_FAINT_INK;
    if (!pair->is_timed || !isfinite(ratio.ratio))
        return;
    row->value = gb_keep_text(chart->memory, "%s %s", gb_change_text(ratio.ratio).text, row->value);
    bool has_interval = isfinite(ratio.low) && isfinite(ratio.high);
    gb_mark mark = {ratio.ratio, has_interval ? ratio.low : ratio.ratio,
                    has_interval ? ratio.high : ratio.ratio, gb_entry_style(entry),
                    entry->full_name};
    gb_append(row->marks, &mark);
    /* Two processes a side can give an interval that would flatten all the others. */
    gb_axis_include(&chart->x, fmax(mark.low, mark.value / 3));
    gb_axis_include(&chart->x, fmin(mark.high, mark.value * 3));
}

static void note_intervals(gb_chart *chart) {
    bool any_long = false, any_absent = false;
    GB_EACH_IN (const gb_chart_row, row, chart->rows) {
        const gb_mark *mark = (const gb_mark *)row->marks->data;
        any_long |= mark && (mark->low < chart->x.least || mark->high > chart->x.most);
        any_absent |= mark && mark->low == mark->high;
    }
    if (any_long)
        gb_add_note(chart, "An interval without a cap goes on beyond the axis.", GB_FAINT_INK);
    if (any_absent)
        gb_add_note(chart, "An interval needs several processes a side.", GB_FAINT_INK);
}

static void add_algorithm(const gb_chart_job *job, const gb_run_change *change,
                          const gb_study_algorithm *algorithm) {
    gb_chart *chart =
        GB_ADD_CHART(job, .subject = algorithm->name, .x = {GB_UNIT_CHANGE, .is_log = true},
                     .rule = 1, .x_label = "change in time, with its interval");
    chart->title = gb_keep_text(chart->memory, "%s: %s against %s", algorithm->name,
                                change->run->name, change->baseline_name);
    chart->band_high = 1 + GB_DEFAULT_THRESHOLD / 100;
    chart->band_low = 1 / chart->band_high;
    gb_axis_include(&chart->x, chart->band_low);
    gb_axis_include(&chart->x, chart->band_high);
    bool has_changed = false;
    const gb_study_case *headed = NULL;
    GB_EACH (entry, algorithm->entries, algorithm->entry_count) {
        const gb_pair *pair = change->pairs[entry - job->study->entries];
        if (!pair)
            continue;
        if (entry->problem != headed)
            gb_add_heading(chart, entry->problem->heading);
        headed = entry->problem;
        add_pair(chart, entry, pair);
        has_changed |= pair->ratio.outcome == GB_SLOWER || pair->ratio.outcome == GB_FASTER;
    }
    if (chart->x.most > 8 * chart->x.least) {
        chart->x.unit = GB_UNIT_RATIO;
        chart->x_label = "new time over old, with its interval";
    }
    gb_fold_headings(chart);
    note_intervals(chart);
    gb_add_device_keys(chart, job->study, algorithm->entries, algorithm->entry_count);
    gb_add_key(chart, gb_keep_text(chart->memory, "within %g%%", GB_DEFAULT_THRESHOLD),
               (gb_style){.colour = GB_BAND_COLOUR});
    if (!job->is_asked_for && job->study->run_count == 1 && !has_changed)
        g_ptr_array_remove(job->charts, chart);
}

gb_status gb_chart_compare(const gb_chart_job *job) {
    g_autoptr(GArray) changes = NULL;
    if (gb_compare_runs(job->study, &changes))
        return gb_failure();
    GB_EACH_IN (const gb_run_change, change, changes)
        GB_EACH (algorithm, job->study->algorithms, job->study->algorithm_count)
            add_algorithm(job, change, algorithm);
    return GB_OK;
}

/* A case over the runs of its database: a panel for each variant and device, with the levels and
 * changes that `history` finds. */

enum { MOST_CHANGES_NAMED = 3 };

static const gb_style level_style = {GB_FAINT_INK, .dash = 1};
static const gb_style timer_style = {GB_FAINT_INK, .dash = 2};
static const gb_style step_style = {GB_ALARM_INK, .dash = 2};

static bool level_breaks_at(const gb_history *history, size_t index) {
    GB_EACH_IN (const gb_change, change, history->changes)
        if (change->first == index && change->last == index)
            return true;
    return gb_timer_changes_at(history, index);
}

static void add_levels(gb_chart *chart, gb_panel *panel, const gb_history *history) {
    size_t count = history->rows->len;
    GArray *levels = gb_add_trace(chart, panel, GB_AS_GUIDE, level_style, "level");
    for (size_t i = 0; i < count; i++) {
        double x = (double)i, y = history->fitted[i];
        if (level_breaks_at(history, i))
            gb_append(levels, &(gb_datum){.y = NAN});
        gb_append(levels,
                  &(gb_datum){.x = i && !level_breaks_at(history, i) ? x : x - 0.5, .y = y});
        if (i + 1 == count || level_breaks_at(history, i + 1))
            gb_append(levels, &(gb_datum){.x = x + 0.5, .y = y});
        /* A scale of a tenth at least keeps noise from looking like change. */
        gb_axis_include(&panel->y, 0.95 * y);
        gb_axis_include(&panel->y, 1.05 * y);
    }
    gb_add_key(chart, "fitted level", level_style);
    for (size_t i = 0; i < count; i++) {
        if (!level_breaks_at(history, i))
            continue;
        bool is_timer = gb_timer_changes_at(history, i);
        const char *name = is_timer ? "another timer" : "change point";
        gb_style style = is_timer ? timer_style : step_style;
        GArray *step = gb_add_trace(chart, panel, GB_AS_GUIDE, style, name);
        gb_append(step, &(gb_datum){.x = (double)i - 0.5, .y = -1000 * history->fitted[i]});
        gb_append(step, &(gb_datum){.x = (double)i - 0.5, .y = 1000 * history->fitted[i]});
        gb_add_key(chart, name, style);
    }
}

static const char *changes_text(const gb_history *history, GPtrArray *memory) {
    size_t count = history->changes->len;
    size_t first = count > MOST_CHANGES_NAMED ? count - MOST_CHANGES_NAMED : 0;
    const char *text = first ? gb_keep_text(memory, "%zu changes, then ", first) : "";
    for (size_t i = first; i < count; i++)
        text = gb_keep_text(
            memory, "%s%s%s", text, i > first ? "; " : "",
            gb_history_change_text(history, (gb_change *)history->changes->data + i, memory));
    return count                                   ? text
           : history->rows->len < GB_LEAST_HISTORY ? "too few runs to tell"
                                                   : "no change found";
}

static void add_series(gb_chart *chart, const gb_entry *entry, const gb_history *history) {
    size_t count = history->rows->len;
    bool by_commit = gb_history_has_commits(history);
    const char *place = by_commit ? "commit" : "run";
    chart->x_label =
        !chart->x_label || strcmp(chart->x_label, place) == 0 ? place : "run or commit";
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    panel->title = entry->runless_label;
    panel->subtitle = changes_text(history, chart->memory);
    add_levels(chart, panel, history);
    gb_tic *tics = gb_keep(chart->memory, gb_new(count, sizeof *tics));
    panel->x = (gb_axis){.is_tight = true, .tics = tics, .tic_count = count};
    gb_axis_include(&panel->x, -0.5);
    gb_axis_include(&panel->x, (double)count - 0.5);
    GArray *times = gb_add_trace(chart, panel, GB_Y_INTERVALS, panel->mark, panel->title);
    for (size_t i = 0; i < count; i++) {
        const gb_measurement_record *row = gb_measurement_at(history->rows, i);
        double median = row->median;
        tics[i].value = (double)i;
        gb_copy_text(tics[i].text, sizeof tics->text, gb_history_place(history, i, by_commit).text);
        gb_append(times,
                  &(gb_datum){.x = (double)i,
                              .y = median,
                              .bottom = fmin(median, row->median_low),
                              .top = fmax(median, row->median_high),
                              .name = gb_keep_text(chart->memory, "run %s",
                                                   gb_history_place(history, i, false).text)});
    }
}

gb_status gb_chart_history(const gb_chart_job *job, const gb_study_case *problem) {
    gb_chart *chart = GB_ADD_CHART(job, .owner = problem, .y.unit = GB_UNIT_TIME, .has_own_x = true,
                                   .has_own_y = true, .panel_width = 20, .panel_height = 14,
                                   .y_label = "median time");
    int least_runs = job->is_asked_for ? 2 : GB_LEAST_HISTORY;
    gb_status status = GB_OK;
    for (size_t i = 0; i < problem->count && !status; i++) {
        const gb_entry *entry = gb_grid_entry(problem, i);
        if (entry->record->figures.runs_of_variant < least_runs || !gb_is_newest(entry))
            continue;
        gb_history history;
        status = gb_entry_history(entry, &history);
        if (!status && (int)history.rows->len >= least_runs)
            add_series(chart, entry, &history);
        gb_history_free(&history);
    }
    gb_note_untimed(chart, problem->entries, problem->count, false);
    return status;
}
