/* The charts of a case's stages. Each stage has one colour in all of them. */
#include <math.h>

#include "plot/plot.h"

/* Mostly Paul Tol's light scheme. The last is for all further stages. */
static const char *const colours[] = {"#77AADD", "#EE8866", "#EEDD88", "#99DDFF", "#FFAABB",
                                      "#44BB99", "#BBCC33", "#9988BB", "#CCCCCC"};

static double stage_time(const gb_profile *profile, int iteration, int stage) {
    return profile->stage_times[iteration * profile->stage_count + stage];
}

/* Of the stages' summed time; NaN if they took none. */
static double share_of(const gb_profile *profile, int stage) {
    double own = 0, all = 0;
    for (int i = 0; i < profile->iterations * profile->stage_count; i++) {
        own += i % profile->stage_count == stage ? profile->stage_times[i] : 0;
        all += profile->stage_times[i];
    }
    return own / all;
}

static bool has_stages(const gb_entry *entry) {
    return !entry->remark && !isnan(share_of(entry->profile, 0));
}

/* That can be seen. */
static bool has_several_stages(const gb_entry *entry) {
    for (int stage = 0; stage < entry->profile->stage_count; stage++)
        if (share_of(entry->profile, stage) > 0.98)
            return false;
    return true;
}

static bool any_stages(const gb_chart *chart, bool (*condition)(const gb_entry *)) {
    GB_EACH_ENTRY (entry, chart)
        if (has_stages(entry) && condition(entry))
            return true;
    return false;
}

/* The stages that have a colour of their own, in the order in which they run. If there are too
 * many, they are those that take the largest share of some entry. */
static GPtrArray *palette_of(const gb_chart *chart) {
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GArray) shares = GB_ARRAY_OF(double);
    GB_EACH_ENTRY (entry, chart) {
        for (int stage = 0; has_stages(entry) && stage < entry->profile->stage_count; stage++) {
            size_t index = gb_text_index(names, entry->profile->stages[stage]);
            g_array_set_size(shares, names->len);
            double *share = &g_array_index(shares, double, index);
            *share = fmax(*share, share_of(entry->profile, stage));
        }
    }
    while (names->len >= G_N_ELEMENTS(colours)) {
        size_t least = 0;
        for (size_t i = 0; i < shares->len; i++)
            least = g_array_index(shares, double, i) <= g_array_index(shares, double, least)
                        ? i
                        : least;
        g_array_remove_index(shares, least);
        g_ptr_array_remove_index(names, least);
    }
    return names;
}

/* Also adds the stage's key to the chart. */
static gb_trace stage_trace(gb_chart *chart, GPtrArray *palette, const gb_entry *entry, int stage) {
    const char *name = entry->profile->stages[stage];
    guint index = palette->len;
    bool is_named = g_ptr_array_find_with_equal_func(palette, name, g_str_equal, &index);
    gb_style style = {.colour = colours[index]};
    gb_add_key(chart, is_named ? name : "other stages", style);
    return (gb_trace){GB_BOXES, style, .name = gb_intern("%s of %s", name, entry->label)};
}

/* ---- Where the time goes: a bar for each variant and device, divided among its stages ---- */

gb_status gb_chart_stages(gb_chart *chart) {
    if (!any_stages(chart, chart->is_asked_for ? has_stages : has_several_stages))
        return GB_OK;
    chart->x = (gb_axis){GB_UNIT_PERCENT, .from_zero = true, .is_tight = true};
    chart->x_label = "share of the stages' summed time";
    g_autoptr(GPtrArray) palette = palette_of(chart);
    GB_EACH_ENTRY (entry, chart) {
        gb_chart_row *row =
            gb_add_entry_row(chart, entry, entry->variant_label, entry->record->device->id);
        if (!entry->remark)
            row->value = has_stages(entry) ? gb_intern("%s", gb_time_text(entry->time.median).text)
                                           : "no stages";
        double start = 0;
        for (int stage = 0; has_stages(entry) && stage < entry->profile->stage_count; stage++) {
            gb_trace part = stage_trace(chart, palette, entry, stage);
            double end = start + 100 * share_of(entry->profile, stage);
            gb_add_mark(chart, row, (gb_mark){start, start, end, part.style, part.name});
            start = end;
        }
    }
    return GB_OK;
}

/* ---- Time per iteration, stacked by stage. Stacks need a linear axis, so each variant and device
 * has a panel, and only those of one device and like times share a scale ---- */

static const gb_style span_style = {GB_INK, .dash = 1};

/* Level bars of one stage say no more than the time does. */
static bool has_telling_iterations(const gb_entry *entry) {
    gb_axis spans = {0};
    GB_EACH (span, entry->profile->spans, entry->profile->iterations)
        gb_axis_include(&spans, *span, *span);
    return entry->profile->iterations > 1 &&
           (has_several_stages(entry) || spans.most > 1.25 * spans.least);
}

static void add_stack(gb_chart *chart, GPtrArray *palette, const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    double half_width = profile->iterations > 30 ? 0.5 : 0.4;
    g_autofree double *heights = gb_new(profile->iterations, sizeof *heights);
    for (int stage = 0; stage < profile->stage_count; stage++) {
        gb_trace boxes = stage_trace(chart, palette, entry, stage);
        for (int i = 0; i < profile->iterations; i++) {
            double bottom = heights[i], top = heights[i] += stage_time(profile, i, stage);
            if (top > bottom)
                gb_draw(panel->traces, boxes,
                        (gb_datum){i, top, i - half_width, i + half_width, bottom, .top = top});
        }
    }
    gb_trace spans = {GB_POINTS, span_style, .name = gb_intern("span of %s", entry->label)};
    for (int i = 0; i < profile->iterations; i++) {
        gb_draw(panel->traces, spans, (gb_datum){i - 0.5, .y = profile->spans[i]});
        gb_draw(panel->traces, spans, (gb_datum){i + 0.5, .y = profile->spans[i]});
    }
    /* Beside one that is ten times as tall, a stack would show nothing. */
    double least = entry->time.median;
    GB_EACH_ENTRY (other, chart)
        if (other->device_index == entry->device_index && has_stages(other))
            least = fmin(least, other->time.median);
    panel->y.group = entry->device_index +
                     chart->study->device_count * (size_t)log10(entry->time.median / least);
}

gb_status gb_chart_iterations(gb_chart *chart) {
    if (!any_stages(chart, chart->is_asked_for ? has_stages : has_telling_iterations))
        return GB_OK;
    chart->x = (gb_axis){GB_UNIT_WHOLE, .is_tight = true};
    chart->y = (gb_axis){GB_UNIT_TIME, .from_zero = true};
    chart->panel_width = 15;
    chart->panel_height = 14;
    chart->x_label = "iteration";
    chart->y_label = "median time";
    g_autoptr(GPtrArray) palette = palette_of(chart);
    for (size_t i = 0; i < chart->entry_count; i++)
        if (has_stages(gb_grid_entry(chart, i)))
            add_stack(chart, palette, gb_grid_entry(chart, i));
    gb_add_key(chart, "first event to last", span_style);
    return GB_OK;
}

/* ---- One iteration as it ran, with a lane for each queue ---- */

enum { MOST_EVENTS = 120 };

static bool uses_queues(const gb_entry *entry) {
    GB_EACH (event, entry->profile->events, entry->profile->event_count)
        if (event->queue != entry->profile->events->queue)
            return true;
    return false;
}

static void add_lanes(gb_chart *chart, GPtrArray *palette, const gb_entry *entry) {
    const gb_profile *profile = entry->profile;
    size_t count = MIN(profile->event_count, MOST_EVENTS);
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    panel->title = gb_intern("%s, iteration %d", entry->label, profile->events->iteration);
    if (count < profile->event_count)
        panel->title =
            gb_intern("%s: the first %zu of %zu events", panel->title, count, profile->event_count);
    int64_t origin = profile->events->start;
    g_autoptr(GPtrArray) queues = g_ptr_array_new();
    GB_EACH (event, profile->events, count) {
        origin = MIN(origin, event->start);
        while ((int)queues->len <= MAX(event->queue, 0))
            gb_text_index(queues, gb_intern("%u", queues->len));
    }
    panel->y = gb_axis_of_texts(chart, queues);
    panel->x.group = panel->y.group = chart->panels->len;
    GB_EACH (event, profile->events, count) {
        gb_trace boxes = stage_trace(chart, palette, entry, event->stage);
        double left = (double)(event->start - origin), lane = MAX(event->queue, 0);
        boxes.kind = GB_FRAMED_BOXES;
        gb_draw(panel->traces, boxes,
                (gb_datum){left, lane, left, left + (double)event->duration, lane - 0.4,
                           .top = lane + 0.4});
    }
}

/* Where some entries use several queues, the others would only take room. */
gb_status gb_chart_timeline(gb_chart *chart) {
    bool any_uses_queues = any_stages(chart, uses_queues);
    if (!any_uses_queues && !chart->is_asked_for)
        return GB_OK;
    chart->x = (gb_axis){GB_UNIT_TIME, .from_zero = true, .is_tight = true};
    chart->panel_width = 1000;
    chart->panel_height = 6;
    chart->x_label = "time from the iteration's start, in the median repetition";
    chart->y_label = "queue";
    g_autoptr(GPtrArray) palette = palette_of(chart);
    GB_EACH_ENTRY (entry, chart)
        if (has_stages(entry) && entry->profile->event_count &&
            uses_queues(entry) == any_uses_queues)
            add_lanes(chart, palette, entry);
    return GB_OK;
}
