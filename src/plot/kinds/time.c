/* Time per variant and device: a row for each, with a point and its interval on a log axis. Bars
 * would mislead there, since their lengths depend on where the axis starts. */
#include "format/numbers.h"
#include "plot/kinds/kinds.h"

enum { MOST_ENTRIES_TO_SHARE = 2 };

static void fill_row(gb_chart *chart, gb_chart_row *row, const gb_entry *entry) {
    if (entry->remark) {
        row->value = entry->remark;
        row->ink = gb_remark_ink(entry);
        return;
    }
    row->value = gb_keep_text(chart->memory, "%s", gb_time_text(entry->time.median).text);
    gb_add_mark(chart, row,
                (gb_mark){entry->time.median, entry->time.low, entry->time.high,
                          gb_device_style(entry->record->device->id), entry->full_name});
}

static void finish(const gb_chart_job *job, gb_chart *chart, const gb_entry *entries,
                   size_t count) {
    gb_add_device_keys(chart, job->study, entries, count);
    chart->x_label =
        chart->x.has_values
            ? gb_keep_text(chart->memory, "median %s, with its 95%% interval", job->time_name)
            : "nothing was timed";
}

static void add_case(const gb_chart_job *job, const gb_study_case *problem) {
    gb_chart *chart = gb_add_case_chart(job, problem);
    chart->x = (gb_axis){.unit = GB_UNIT_TIME, .is_log = true};
    for (size_t i = 0; i < problem->count; i++)
        fill_row(chart, gb_add_device_row(chart, problem, i), &problem->entries[i]);
    finish(job, chart, problem->entries, problem->count);
}

static void add_algorithm(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    gb_chart *chart = gb_add_chart(job->charts, algorithm->name, algorithm->name);
    chart->x = (gb_axis){.unit = GB_UNIT_TIME, .is_log = true};
    for (size_t i = 0; i < algorithm->case_count; i++) {
        const gb_study_case *problem = &algorithm->cases[i];
        gb_add_heading(chart, problem->heading);
        for (size_t j = 0; j < problem->count; j++)
            fill_row(chart, gb_add_row(chart, problem->entries[j].label), &problem->entries[j]);
    }
    gb_fold_headings(chart);
    finish(job, chart, algorithm->entries, algorithm->entry_count);
}

/* Cases with a row or two each would make poor plots of their own. */
static bool shares_a_chart(const gb_study_algorithm *algorithm) {
    for (size_t i = 0; i < algorithm->case_count; i++)
        if (algorithm->cases[i].count > MOST_ENTRIES_TO_SHARE)
            return false;
    return algorithm->case_count > 1;
}

gb_status gb_chart_time(const gb_chart_job *job, const gb_study_algorithm *algorithm) {
    if (shares_a_chart(algorithm))
        add_algorithm(job, algorithm);
    else
        for (size_t i = 0; i < algorithm->case_count; i++)
            add_case(job, &algorithm->cases[i]);
    return GB_OK;
}
