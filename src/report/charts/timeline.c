/* One iteration as it ran, with a lane for each queue. */
#include <math.h>

#include "report/charts/palette.h"

enum { MOST_EVENTS = 120 };

static bool uses_queues(const gb_entry *entry) {
    for (size_t i = 0; i < entry->profile->event_count; i++)
        if (entry->profile->events[i].queue != entry->profile->events->queue)
            return true;
    return false;
}

static void set_queue_axis(gb_chart *chart, gb_panel *panel, int queues) {
    gb_tic *tics = gb_keep(&chart->memory, gb_new(queues, sizeof *tics));
    for (int i = 0; i < queues; i++) {
        tics[i].value = i;
        gb_append_text(tics[i].text, sizeof tics->text, "%d", i);
    }
    panel->y = (gb_axis){.is_tight = true, .tics = tics, .tic_count = queues};
    gb_axis_include(&panel->y, -0.6);
    gb_axis_include(&panel->y, queues - 0.4);
}

static void add_lanes(gb_chart *chart, const gb_palette *colours, const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    size_t count = profile->event_count < MOST_EVENTS ? profile->event_count : MOST_EVENTS;
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    panel->title =
        gb_keep_text(&chart->memory, "%s, iteration %d", entry->label, profile->events->iteration);
    if (count < profile->event_count)
        panel->title = gb_keep_text(&chart->memory, "%s: the first %zu of %zu events", panel->title,
                                    count, profile->event_count);
    int64_t origin = profile->events->start;
    int queues = 1;
    for (const gb_profile_event *event = profile->events; event < profile->events + count;
         event++) {
        origin = event->start < origin ? event->start : origin;
        queues = event->queue >= queues ? event->queue + 1 : queues;
    }
    set_queue_axis(chart, panel, queues);
    for (int stage = 0; stage < profile->stage_count; stage++) {
        gb_trace *trace = NULL;
        for (const gb_profile_event *event = profile->events; event < profile->events + count;
             event++) {
            const char *name = profile->stages[stage];
            if (event->stage != stage)
                continue;
            if (!trace)
                trace = gb_add_trace(&panel->traces, GB_IN_FRAMED_BOXES,
                                     gb_palette_style(chart, colours, name),
                                     gb_keep_text(&chart->memory, "%s of %s", name, entry->label));
            double left = (double)(event->start - origin), lane = fmax(event->queue, 0);
            gb_add_datum(trace, (gb_datum){.left = left,
                                           .right = left + (double)event->duration,
                                           .bottom = lane - 0.4,
                                           .top = lane + 0.4});
        }
    }
}

/* Where some entries use several queues, the others would only take room. */
gb_status gb_chart_timeline(const gb_chart_job *job) {
    for (const gb_study_case *problem = job->study->cases;
         problem < job->study->cases + job->study->case_count; problem++) {
        if (!gb_any_stages(problem, job->is_asked_for ? gb_has_stages : uses_queues))
            continue;
        bool any_uses_queues = gb_any_stages(problem, uses_queues);
        gb_chart *chart = gb_add_case_chart(job, "timeline", problem);
        chart->x = (gb_axis){.unit = GB_UNIT_TIME, .from_zero = true, .is_tight = true};
        chart->shares_x = chart->shares_y = false;
        chart->panel_width = 1000;
        chart->panel_height = 6;
        chart->x_label = "time from the iteration's start, in the median repetition";
        chart->y_label = "queue";
        gb_palette colours = gb_palette_of(problem);
        for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
             entry++)
            if (gb_has_stages(entry) && entry->profile->event_count &&
                (uses_queues(entry) || !any_uses_queues))
                add_lanes(chart, &colours, entry);
        gb_note_untimed(chart, problem->entries, problem->count, false);
    }
    return GB_OK;
}
