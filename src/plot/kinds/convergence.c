/* An algorithm's objective after each iteration, against the time at which that iteration ends. */
#include "plot/kinds/kinds.h"

static void add_line(gb_list *lines, const gb_entry *entry, gb_axis *values) {
    const gb_profile *profile = entry->profile;
    gb_chart_line *line = gb_find_line(lines, entry->variant_label, entry);
    for (int i = 0; i < profile->iterations; i++) {
        if (profile->ends[i] <= 0)
            continue;
        gb_list_add(&line->data, &(gb_datum){.x = profile->ends[i], .y = profile->objective[i]});
        gb_axis_include(values, profile->objective[i]);
    }
}

gb_status gb_chart_convergence(const gb_chart_job *job, const gb_study_case *problem) {
    gb_list lines = {.item_size = sizeof(gb_chart_line)};
    gb_axis values = {0};
    const char *objective = NULL;
    for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
         entry++) {
        if (entry->remark || !entry->profile->objective ||
            (entry->profile->iterations == 1 && !job->is_asked_for))
            continue;
        add_line(&lines, entry, &values);
        objective = entry->record->objective;
    }
    if (!objective)
        return GB_OK;
    gb_chart *chart = gb_add_case_chart(job, problem);
    chart->x = (gb_axis){.unit = GB_UNIT_TIME, .is_log = true};
    chart->y = (gb_axis){.is_log = values.least >= 0 && values.most > 10 * values.least};
    chart->panel_height = 18;
    chart->x_label = "time at the end of each iteration";
    chart->y_label = objective;
    gb_add_lines(chart, job->study, &lines, GB_AT_POINTS);
    gb_note_untimed(chart, problem->entries, problem->count, false);
    return GB_OK;
}
