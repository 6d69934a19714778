/* Time per iteration, stacked by stage. Stacks need a linear axis, so each variant and device has
 * a panel with its own scale. */
#include "report/charts/palette.h"

static bool has_several_iterations(const gb_entry *entry) {
    return entry->profile->iterations > 1;
}

static void add_stack(gb_chart *chart, const gb_palette *colours, const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    double half_width = profile->iterations > 30 ? 0.5 : 0.4;
    double *heights = gb_keep(&chart->memory, gb_new(profile->iterations, sizeof *heights));
    for (int stage = 0; stage < profile->stage_count; stage++) {
        const char *name = profile->stages[stage];
        gb_trace *trace =
            gb_add_trace(&panel->traces, GB_IN_BOXES, gb_palette_style(chart, colours, name),
                         gb_keep_text(&chart->memory, "%s of %s", name, entry->label));
        for (int i = 0; i < profile->iterations; i++) {
            double top = heights[i] + profile->stage_times[i * profile->stage_count + stage];
            if (top > heights[i])
                gb_add_datum(trace, (gb_datum){.left = i - half_width,
                                               .right = i + half_width,
                                               .bottom = heights[i],
                                               .top = top});
            heights[i] = top;
        }
    }
    gb_trace *spans = gb_add_trace(&panel->traces, GB_AT_POINTS, (gb_style){GB_INK, .dash = 1},
                                   gb_keep_text(&chart->memory, "span of %s", entry->label));
    for (int i = 0; i < profile->iterations; i++) {
        gb_add_datum(spans, (gb_datum){.x = i - 0.5, .y = profile->spans[i]});
        gb_add_datum(spans, (gb_datum){.x = i + 0.5, .y = profile->spans[i]});
    }
}

gb_status gb_chart_iterations(const gb_chart_job *job) {
    for (const gb_study_case *problem = job->study->cases;
         problem < job->study->cases + job->study->case_count; problem++) {
        if (!gb_any_stages(problem, job->is_asked_for ? gb_has_stages : has_several_iterations))
            continue;
        gb_chart *chart = gb_add_case_chart(job, "iterations", problem);
        chart->x = (gb_axis){.unit = GB_UNIT_WHOLE, .is_tight = true};
        chart->y = (gb_axis){.unit = GB_UNIT_TIME, .from_zero = true};
        chart->shares_y = false;
        chart->panel_width = 15;
        chart->panel_height = 14;
        chart->x_label = "iteration";
        chart->y_label = "median time";
        gb_palette colours = gb_palette_of(problem);
        for (size_t i = 0; i < problem->count; i++)
            if (gb_has_stages(gb_grid_entry(problem, i)))
                add_stack(chart, &colours, gb_grid_entry(problem, i));
        gb_add_key(chart, "first event to last", (gb_style){GB_INK, .dash = 1});
        gb_note_untimed(chart, problem->entries, problem->count, false);
    }
    return GB_OK;
}
