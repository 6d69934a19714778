/* The charts of a case's stages. Each stage has one colour in all of them. */
#include <math.h>
#include <string.h>

#include "format/numbers.h"
#include "plot/kinds/kinds.h"

enum { NAMED_STAGES = GB_STAGE_COLOURS - 1 };

/* The stages that have a colour of their own, in the order in which they run. */
typedef struct {
    const char *names[NAMED_STAGES];
    size_t count;
} palette;

static double stage_total(const gb_profile *profile, int stage) {
    double total = 0;
    for (int i = 0; i < profile->iterations; i++)
        total += profile->stage_times[i * profile->stage_count + stage];
    return total;
}

static double all_stages_total(const gb_profile *profile) {
    double total = 0;
    for (int stage = 0; stage < profile->stage_count; stage++)
        total += stage_total(profile, stage);
    return total;
}

static bool has_stages(const gb_entry *entry) {
    return !entry->remark && all_stages_total(entry->profile) > 0;
}

/* If there are too many, those that take the largest share of some entry. */
static palette palette_of(const gb_study_case *problem) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GArray) shares = GB_ARRAY_OF(double);
    GB_EACH (entry, problem->entries, problem->count) {
        const gb_profile *profile = entry->profile;
        for (int stage = 0; has_stages(entry) && stage < profile->stage_count; stage++) {
            size_t index = gb_text_index(names, profile->stages[stage]);
            g_array_set_size(shares, names->len);
            double *share = &g_array_index(shares, double, index);
            *share = fmax(*share, stage_total(profile, stage) / all_stages_total(profile));
        }
    }
    palette colours = {0};
    const double *share = (double *)shares->data;
    for (size_t i = 0; i < shares->len; i++) {
        size_t larger = 0;
        for (size_t j = 0; j < shares->len; j++)
            larger += share[j] > share[i] || (share[j] == share[i] && j < i);
        if (larger < NAMED_STAGES)
            colours.names[colours.count++] = names->pdata[i];
    }
    return colours;
}

/* Also adds the stage's key to the chart. */
static gb_style palette_style(gb_chart *chart, const palette *colours, const char *stage) {
    size_t index = 0;
    while (index < colours->count && strcmp(colours->names[index], stage) != 0)
        index++;
    gb_add_key(chart, index < colours->count ? stage : "other stages", gb_stage_style(index));
    return gb_stage_style(index);
}

static bool any_stages(const gb_study_case *problem, bool (*condition)(const gb_entry *)) {
    for (size_t i = 0; i < problem->count; i++)
        if (has_stages(&problem->entries[i]) && condition(&problem->entries[i]))
            return true;
    return false;
}

/* Where the time goes: a bar for each variant and device, divided among its stages. */

/* That can be seen. */
static bool has_several_stages(const gb_entry *entry) {
    for (int stage = 0; stage < entry->profile->stage_count; stage++)
        if (stage_total(entry->profile, stage) > 0.98 * all_stages_total(entry->profile))
            return false;
    return true;
}

static void fill_row(gb_chart *chart, gb_chart_row *row, const palette *colours,
                     const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    row->value = entry->remark ? entry->remark : "no stages";
    row->ink = gb_remark_ink(entry);
    if (!has_stages(entry))
        return;
    row->ink = NULL;
    row->value = gb_keep_text(chart->memory, "%s", gb_time_text(entry->time.median).text);
    double start = 0, total = all_stages_total(profile);
    for (int stage = 0; stage < profile->stage_count; stage++) {
        double end = start + 100 * stage_total(profile, stage) / total;
        gb_add_mark(chart, row,
                    (gb_mark){start, start, end,
                              palette_style(chart, colours, profile->stages[stage]),
                              gb_keep_text(chart->memory, "%s of %s", profile->stages[stage],
                                           entry->label)});
        start = end;
    }
}

gb_status gb_chart_stages(const gb_chart_job *job, const gb_study_case *problem) {
    if (!any_stages(problem, job->is_asked_for ? has_stages : has_several_stages))
        return GB_OK;
    gb_chart *chart = GB_ADD_CHART(job, .owner = problem,
                                   .x = {GB_UNIT_PERCENT, .from_zero = true, .is_tight = true},
                                   .x_label = "share of the stages' summed time");
    palette colours = palette_of(problem);
    for (size_t i = 0; i < problem->count; i++)
        fill_row(chart, gb_add_device_row(chart, problem, i), &colours, &problem->entries[i]);
    return GB_OK;
}

/* Time per iteration, stacked by stage. Stacks need a linear axis, so each variant and device has
 * a panel, and only those of one device share a scale. */

static gb_axis range_of_spans(const gb_profile *profile) {
    gb_axis range = {0};
    for (int i = 0; i < profile->iterations; i++)
        gb_axis_include(&range, profile->spans[i]);
    return range;
}

/* Level bars of one stage say no more than the time does. */
static bool has_telling_iterations(const gb_entry *entry) {
    gb_axis spans = range_of_spans(entry->profile);
    return entry->profile->iterations > 1 &&
           (has_several_stages(entry) || spans.most > 1.25 * spans.least);
}

static double tallest_stack(const gb_profile *profile) {
    double tallest = range_of_spans(profile).most;
    for (int i = 0; i < profile->iterations; i++) {
        double height = 0;
        for (int stage = 0; stage < profile->stage_count; stage++)
            height += profile->stage_times[i * profile->stage_count + stage];
        tallest = fmax(tallest, height);
    }
    return tallest;
}

static void add_stack(gb_chart *chart, const palette *colours, const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    GB_EACH (other, entry->problem->entries, entry->problem->count)
        if (other->device_index == entry->device_index && has_stages(other))
            gb_axis_include(&panel->y, tallest_stack(other->profile));
    double half_width = profile->iterations > 30 ? 0.5 : 0.4;
    double *heights = gb_keep(chart->memory, gb_new(profile->iterations, sizeof *heights));
    for (int stage = 0; stage < profile->stage_count; stage++) {
        const char *name = profile->stages[stage];
        GArray *trace = gb_add_trace(chart, panel, GB_IN_BOXES, palette_style(chart, colours, name),
                                     gb_keep_text(chart->memory, "%s of %s", name, entry->label));
        for (int i = 0; i < profile->iterations; i++) {
            double top = heights[i] + profile->stage_times[i * profile->stage_count + stage];
            if (top > heights[i])
                gb_append(trace, &(gb_datum){.left = i - half_width,
                                             .right = i + half_width,
                                             .bottom = heights[i],
                                             .top = top});
            heights[i] = top;
        }
    }
    GArray *spans = gb_add_trace(chart, panel, GB_AT_POINTS, (gb_style){GB_INK, .dash = 1},
                                 gb_keep_text(chart->memory, "span of %s", entry->label));
    for (int i = 0; i < profile->iterations; i++) {
        gb_append(spans, &(gb_datum){.x = i - 0.5, .y = profile->spans[i]});
        gb_append(spans, &(gb_datum){.x = i + 0.5, .y = profile->spans[i]});
    }
}

gb_status gb_chart_iterations(const gb_chart_job *job, const gb_study_case *problem) {
    if (!any_stages(problem, job->is_asked_for ? has_stages : has_telling_iterations))
        return GB_OK;
    gb_chart *chart =
        GB_ADD_CHART(job, .owner = problem, .x = {GB_UNIT_WHOLE, .is_tight = true},
                     .y = {GB_UNIT_TIME, .from_zero = true}, .has_own_y = true, .panel_width = 15,
                     .panel_height = 14, .x_label = "iteration", .y_label = "median time");
    palette colours = palette_of(problem);
    for (size_t i = 0; i < problem->count; i++)
        if (has_stages(gb_grid_entry(problem, i)))
            add_stack(chart, &colours, gb_grid_entry(problem, i));
    gb_add_key(chart, "first event to last", (gb_style){GB_INK, .dash = 1});
    gb_note_untimed(chart, problem->entries, problem->count, false);
    return GB_OK;
}

/* One iteration as it ran, with a lane for each queue. */

enum { MOST_EVENTS = 120 };

static bool uses_queues(const gb_entry *entry) {
    for (size_t i = 0; i < entry->profile->event_count; i++)
        if (entry->profile->events[i].queue != entry->profile->events->queue)
            return true;
    return false;
}

static void set_queue_axis(gb_chart *chart, gb_panel *panel, int queues) {
    gb_tic *tics = gb_keep(chart->memory, gb_new(queues, sizeof *tics));
    for (int i = 0; i < queues; i++) {
        tics[i].value = i;
        gb_append_text(tics[i].text, sizeof tics->text, "%d", i);
    }
    panel->y = (gb_axis){.is_tight = true, .tics = tics, .tic_count = queues};
    gb_axis_include(&panel->y, -0.6);
    gb_axis_include(&panel->y, queues - 0.4);
}

static void add_lanes(gb_chart *chart, const palette *colours, const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    size_t count = profile->event_count < MOST_EVENTS ? profile->event_count : MOST_EVENTS;
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    panel->title =
        gb_keep_text(chart->memory, "%s, iteration %d", entry->label, profile->events->iteration);
    if (count < profile->event_count)
        panel->title = gb_keep_text(chart->memory, "%s: the first %zu of %zu events", panel->title,
                                    count, profile->event_count);
    int64_t origin = profile->events->start;
    int queues = 1;
    GB_EACH (event, profile->events, count) {
        origin = event->start < origin ? event->start : origin;
        queues = event->queue >= queues ? event->queue + 1 : queues;
    }
    set_queue_axis(chart, panel, queues);
    for (int stage = 0; stage < profile->stage_count; stage++) {
        GArray *trace = NULL;
        GB_EACH (event, profile->events, count) {
            const char *name = profile->stages[stage];
            if (event->stage != stage)
                continue;
            if (!trace)
                trace = gb_add_trace(chart, panel, GB_IN_FRAMED_BOXES,
                                     palette_style(chart, colours, name),
                                     gb_keep_text(chart->memory, "%s of %s", name, entry->label));
            double left = (double)(event->start - origin), lane = fmax(event->queue, 0);
            gb_append(trace, &(gb_datum){.left = left,
                                         .right = left + (double)event->duration,
                                         .bottom = lane - 0.4,
                                         .top = lane + 0.4});
        }
    }
}

/* Where some entries use several queues, the others would only take room. */
gb_status gb_chart_timeline(const gb_chart_job *job, const gb_study_case *problem) {
    if (!any_stages(problem, job->is_asked_for ? has_stages : uses_queues))
        return GB_OK;
    bool any_uses_queues = any_stages(problem, uses_queues);
    gb_chart *chart = GB_ADD_CHART(
        job, .owner = problem, .x = {GB_UNIT_TIME, .from_zero = true, .is_tight = true},
        .has_own_x = true, .has_own_y = true, .panel_width = 1000, .panel_height = 6,
        .y_label = "queue", .x_label = "time from the iteration's start, in the median repetition");
    palette colours = palette_of(problem);
    GB_EACH (entry, problem->entries, problem->count)
        if (has_stages(entry) && entry->profile->event_count &&
            (uses_queues(entry) || !any_uses_queues))
            add_lanes(chart, &colours, entry);
    gb_note_untimed(chart, problem->entries, problem->count, false);
    return GB_OK;
}
