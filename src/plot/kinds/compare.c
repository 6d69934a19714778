/* Two runs compared: for each algorithm, a row per result with the ratio, interval and verdict that
 * `compare` gives. */
#include <math.h>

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
                    has_interval ? ratio.high : ratio.ratio,
                    gb_device_style(entry->record->device->id), entry->full_name};
    gb_list_add(&row->marks, &mark);
    /* Two processes a side can give an interval that would flatten all the others. */
    gb_axis_include(&chart->x, fmax(mark.low, mark.value / 3));
    gb_axis_include(&chart->x, fmin(mark.high, mark.value * 3));
}

static void note_intervals(gb_chart *chart) {
    bool any_long = false, any_absent = false;
    const gb_chart_row *row = chart->rows.items;
    for (size_t i = 0; i < chart->rows.count; i++, row++) {
        const gb_mark *mark = row->marks.items;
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
    gb_chart *chart = gb_add_chart(job->charts, algorithm->name, NULL);
    chart->title = gb_keep_text(chart->memory, "%s: %s against %s", algorithm->name,
                                change->run->name, change->baseline_name);
    chart->x_label = "change in time, with its interval";
    chart->x = (gb_axis){.unit = GB_UNIT_CHANGE, .is_log = true};
    chart->rule = 1;
    chart->band_high = 1 + GB_DEFAULT_THRESHOLD / 100;
    chart->band_low = 1 / chart->band_high;
    gb_axis_include(&chart->x, chart->band_low);
    gb_axis_include(&chart->x, chart->band_high);
    bool has_changed = false;
    const gb_study_case *headed = NULL;
    for (const gb_entry *entry = algorithm->entries;
         entry < algorithm->entries + algorithm->entry_count; entry++) {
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
    gb_list changes;
    gb_status status = gb_compare_runs(job->study, &changes);
    for (size_t i = 0; i < changes.count && !status; i++)
        for (size_t j = 0; j < job->study->algorithm_count; j++)
            add_algorithm(job, (gb_run_change *)changes.items + i, &job->study->algorithms[j]);
    gb_free_run_changes(&changes);
    return status;
}
