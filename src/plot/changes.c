/* What changed: against an earlier run, as `compare` finds it, and over the runs of a database, as
 * `history` does. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "plot/plot.h"

enum { MOST_RUNS_IN_A_HISTORY = 200, SHORT_COMMIT = 7, MOST_CHANGES_NAMED = 3 };

/* ---- Two runs ---- */

static const gb_study_run *named_before(const gb_study *study, const gb_study_run *run) {
    const gb_study_run *latest = NULL;
    GB_EACH_ENTRY (entry, study)
        GB_EACH (other, entry->problem->entries, entry->run == run ? entry->problem->count : 0)
            if (other->run < run && (!latest || other->run > latest))
                latest = other->run;
    return latest;
}

static void clear_change(void *change) {
    gb_comparison_free(&((gb_run_change *)change)->comparison);
}

static gb_status add_change(gb_plots *plots, const gb_study_run *run) {
    const gb_study *study = &plots->study;
    const gb_study_run *named = named_before(study, run);
    gb_stored_run baseline = named ? named->stored : (gb_stored_run){run->stored.store, GB_NONE};
    if (study->run_count == 1 && gb_find_previous_run(run->stored, &baseline.id))
        return gb_failure();
    if (baseline.id == GB_NONE)
        return GB_OK;
    gb_run_change *change = gb_append(
        plots->changes,
        &(gb_run_change){
            run, named ? named->name : gb_intern("run %" PRId64, baseline.id),
            .pairs = gb_keep(study->memory, gb_new(study->entry_count, sizeof(gb_pair *)))});
    const gb_comparison_rules rules = {.selector = study->selector,
                                       .threshold = GB_DEFAULT_THRESHOLD};
    if (gb_compare(baseline, run->stored, &rules, &change->comparison))
        return gb_failure();
    GB_EACH_IN (const gb_pair, pair, change->comparison.pairs)
        GB_EACH (entry, study->entries, pair->old && pair->new ? study->entry_count : 0)
            if (entry->run == run && entry->record->id == pair->new->id)
                change->pairs[entry - study->entries] = pair;
    return GB_OK;
}

gb_status gb_compare_runs(gb_plots *plots) {
    if (plots->changes)
        return GB_OK;
    plots->changes = GB_OWNING_ARRAY_OF(gb_run_change, clear_change);
    GB_EACH (run, plots->study.runs, plots->study.run_count)
        if (add_change(plots, run))
            return gb_failure();
    return GB_OK;
}

static void add_pair(gb_chart *chart, const gb_entry *entry, const gb_pair *pair) {
    gb_ratio ratio = pair->ratio;
    gb_chart_row *row = gb_add_row(chart, entry->problem->heading, entry->runless_label);
    row->value = gb_entry_has_failed(entry) ? entry->remark : gb_outcome_name(ratio.outcome);
    row->ink = ratio.outcome == GB_SLOWER || gb_entry_has_failed(entry) ? GB_ALARM_INK
               : ratio.outcome == GB_FASTER                             ? GB_INK
                                                                        : GB_FAINT_INK;
    chart->is_dull &= ratio.outcome != GB_SLOWER && ratio.outcome != GB_FASTER;
    if (!pair->is_timed || !isfinite(ratio.ratio))
        return;
    row->value = gb_intern("%s (%s)", row->value, gb_change_text(ratio.ratio).text);
    if (!isfinite(ratio.low) || !isfinite(ratio.high)) {
        ratio.low = ratio.high = ratio.ratio;
        gb_add_note(chart, "A point without an interval needs more processes.", NULL);
    }
    gb_append(row->marks, &(gb_mark){ratio.ratio, ratio.low, ratio.high, gb_entry_style(entry),
                                     entry->full_name});
    /* Two processes a side can give an interval that would flatten all the others. */
    gb_axis_include(&chart->x, fmax(ratio.low, ratio.ratio / 3), fmin(ratio.high, ratio.ratio * 3));
    if (ratio.low < chart->x.least || ratio.high > chart->x.most)
        gb_add_note(chart, "An interval without a cap goes on beyond the axis.", NULL);
}

gb_status gb_chart_compare(gb_chart *like) {
    if (gb_compare_runs(like->plots))
        return gb_failure();
    like->x = (gb_axis){GB_UNIT_CHANGE, .is_log = true};
    like->x_label = "change in time, with its interval";
    like->rule = 1;
    like->band_high = 1 + GB_DEFAULT_THRESHOLD / 100;
    like->band_low = 1 / like->band_high;
    like->is_dull = like->study->run_count == 1;
    gb_axis_include(&like->x, like->band_low, like->band_high);
    GB_EACH_IN (const gb_run_change, change, like->plots->changes) {
        gb_chart *chart = gb_add_chart(like->plots->charts, like);
        chart->title =
            gb_intern("%s: %s against %s", like->title, change->run->name, change->baseline_name);
        GB_EACH_ENTRY (entry, chart) {
            const gb_pair *pair = change->pairs[entry - like->study->entries];
            if (pair && pair->ratio.outcome != GB_CHECKED)
                add_pair(chart, entry, pair);
        }
        if (chart->x.most > 8 * chart->x.least) {
            chart->x.unit = GB_UNIT_RATIO;
            chart->x_label = "new time over old, with its interval";
        }
        gb_add_device_keys(chart);
        gb_add_key(chart, gb_intern("within %g%%", GB_DEFAULT_THRESHOLD),
                   (gb_style){.colour = GB_BAND_COLOUR});
    }
    return GB_OK;
}

/* ---- A history: a panel for each variant and device, with its levels and changes ---- */

gb_status gb_entry_history(const gb_entry *entry, int least_runs, gb_history *history) {
    GB_EACH (other, entry->problem->entries, entry->problem->count)
        if (other->run > entry->run && g_str_equal(other->full_name, entry->full_name))
            return GB_OK;
    if (entry->record->figures.runs_of_variant < least_runs)
        return GB_OK;
    return gb_read_history(entry->run->stored.store, entry->record->id, MOST_RUNS_IN_A_HISTORY,
                           GB_DEFAULT_THRESHOLD, history);
}

/* Whether each run has a commit of its own, which then names it better than its id. */
static bool has_commits(const gb_history *history) {
    const char *previous = "";
    GB_EACH_IN (const gb_measurement_record, row, history->rows) {
        const char *commit = row->run->working_commit;
        if (strspn(commit, "0123456789abcdef") < SHORT_COMMIT ||
            strncmp(commit, previous, SHORT_COMMIT) == 0)
            return false;
        previous = commit;
    }
    return true;
}

static const char *place_of(const gb_history *history, size_t index) {
    const gb_measurement_record *row = gb_measurement_at(history->rows, index);
    return has_commits(history) ? gb_intern("%.*s", SHORT_COMMIT, row->run->working_commit)
                                : gb_intern("%" PRId64, row->run_id);
}

const char *gb_history_change_text(const gb_history *history, const gb_change *change) {
    bool is_step = change->first == change->last;
    return gb_intern("%s %s %s%s", gb_change_text(change->ratio).text, is_step ? "at" : "from",
                     has_commits(history) ? "" : "run ",
                     gb_join(place_of(history, change->first), " to ",
                             is_step ? "" : place_of(history, change->last)));
}

static const char *changes_text(const gb_history *history) {
    size_t count = history->changes->len, first = count - MIN(count, MOST_CHANGES_NAMED);
    if (count == 0)
        return history->rows->len < GB_LEAST_HISTORY ? "too few runs to tell" : "no change found";
    const char *text = "";
    GB_EACH (change, (gb_change *)history->changes->data + first, count - first)
        text = gb_join(text, "; ", gb_history_change_text(history, change));
    return first ? gb_intern("%zu changes, then %s", first, text) : text;
}

static bool level_breaks_at(const gb_history *history, size_t index) {
    GB_EACH_IN (const gb_change, change, history->changes)
        if (change->first == index && change->last == index)
            return true;
    return gb_timer_changes_at(history, index);
}

static void add_level(gb_chart *chart, gb_panel *panel, const gb_history *history, size_t index) {
    static const gb_trace level = {GB_GUIDE, {GB_FAINT_INK, .dash = 1}, .name = "fitted level"},
                          timer = {GB_GUIDE, {GB_FAINT_INK, .dash = 2}, .name = "another timer"},
                          step = {GB_GUIDE, {GB_ALARM_INK, .dash = 2}, .name = "change point"};
    double x = (double)index, y = history->fitted[index];
    bool breaks = level_breaks_at(history, index);
    gb_add_key(chart, level.name, level.style);
    if (breaks) {
        gb_trace upright = gb_timer_changes_at(history, index) ? timer : step;
        gb_draw(panel->traces, level, (gb_datum){.y = NAN});
        gb_draw(panel->traces, upright, (gb_datum){.y = NAN});
        gb_draw(panel->traces, upright, (gb_datum){x - 0.5, .y = -1000 * y});
        gb_draw(panel->traces, upright, (gb_datum){x - 0.5, .y = 1000 * y});
        gb_add_key(chart, upright.name, upright.style);
    }
    gb_draw(panel->traces, level, (gb_datum){index && !breaks ? x : x - 0.5, .y = y});
    if (index + 1 == history->rows->len || level_breaks_at(history, index + 1))
        gb_draw(panel->traces, level, (gb_datum){x + 0.5, .y = y});
    /* A scale of a tenth at least keeps noise from looking like change. */
    gb_axis_include(&panel->y, 0.95 * y, 1.05 * y);
}

static void add_series(gb_chart *chart, const gb_entry *entry, const gb_history *history) {
    const char *place = has_commits(history) ? "commit" : "run";
    chart->x_label =
        !chart->x_label || g_str_equal(chart->x_label, place) ? place : "run or commit";
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    panel->title = entry->runless_label;
    panel->subtitle = changes_text(history);
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (size_t i = 0; i < history->rows->len; i++) {
        const gb_measurement_record *row = gb_measurement_at(history->rows, i);
        add_level(chart, panel, history, i);
        g_ptr_array_add(places, (char *)place_of(history, i));
        gb_draw(panel->traces, (gb_trace){GB_Y_INTERVALS, panel->mark, .name = panel->title},
                (gb_datum){(double)i, row->median, .bottom = fmin(row->median, row->median_low),
                           .top = fmax(row->median, row->median_high),
                           .name = gb_intern("run %" PRId64, row->run_id)});
    }
    panel->x = gb_axis_of_texts(chart, places);
    panel->x.group = panel->y.group = chart->panels->len;
}

gb_status gb_chart_history(gb_chart *chart) {
    chart->y.unit = GB_UNIT_TIME;
    chart->y_label = "median time";
    chart->panel_width = 20;
    chart->panel_height = 14;
    int least_runs = chart->is_asked_for ? 2 : GB_LEAST_HISTORY;
    for (size_t i = 0; i < chart->entry_count; i++) {
        g_auto(gb_history) history = {0};
        if (gb_entry_history(gb_grid_entry(chart, i), least_runs, &history))
            return gb_failure();
        if (history.rows && (int)history.rows->len >= least_runs)
            add_series(chart, gb_grid_entry(chart, i), &history);
    }
    return GB_OK;
}
