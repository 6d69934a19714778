/* Where the time goes: a bar for each variant and device, divided among its stages. */
#include "format/numbers.h"
#include "report/charts/palette.h"

static bool has_several_stages(const gb_entry *entry) {
    return entry->profile->stage_count > 1;
}

static void fill_row(gb_chart *chart, gb_chart_row *row, const gb_palette *colours,
                     const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    row->value = entry->remark ? entry->remark : "no stages";
    row->ink = gb_remark_ink(entry);
    if (!gb_has_stages(entry))
        return;
    row->ink = NULL;
    row->value = gb_keep_text(&chart->memory, "%s", gb_time_text(entry->time.median).text);
    double start = 0, total = gb_all_stages_total(profile);
    for (int stage = 0; stage < profile->stage_count; stage++) {
        double end = start + 100 * gb_stage_total(profile, stage) / total;
        gb_add_mark(chart, row,
                    (gb_mark){start, start, end,
                              gb_palette_style(chart, colours, profile->stages[stage]),
                              gb_keep_text(&chart->memory, "%s of %s", profile->stages[stage],
                                           entry->label)});
        start = end;
    }
}

gb_status gb_chart_stages(const gb_chart_job *job) {
    for (const gb_study_case *problem = job->study->cases;
         problem < job->study->cases + job->study->case_count; problem++) {
        if (!gb_any_stages(problem, job->is_asked_for ? gb_has_stages : has_several_stages))
            continue;
        gb_chart *chart = gb_add_case_chart(job, "stages", problem);
        chart->x = (gb_axis){.unit = GB_UNIT_PERCENT, .from_zero = true, .is_tight = true};
        chart->x_label = "share of the stages' summed time";
        gb_palette colours = gb_palette_of(problem);
        for (size_t i = 0; i < problem->count; i++)
            fill_row(chart, gb_add_device_row(chart, problem, i), &colours, &problem->entries[i]);
    }
    return GB_OK;
}
