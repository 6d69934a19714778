/* Rows, keys, notes and lines, as several kinds of chart have them. */
#include <string.h>

#include "plot/kinds/kinds.h"

enum { MOST_NAMED = 4 };

gb_chart *gb_add_case_chart(const gb_chart_job *job, const gb_study_case *problem) {
    gb_chart *chart = gb_add_chart(job->charts, problem->name, problem->title);
    chart->owner = problem;
    return chart;
}

gb_chart_row *gb_add_device_row(gb_chart *chart, const gb_study_case *problem, size_t index) {
    const gb_entry *entry = &problem->entries[index];
    bool needs_no_heading =
        index == 0 && strcmp(entry->variant_label, entry->record->device->id) == 0;
    if (index == 0 ? !needs_no_heading : entry->variant_index != entry[-1].variant_index)
        gb_add_heading(chart, entry->variant_label);
    gb_chart_row *row = gb_add_row(chart, entry->record->device_label);
    row->short_label = entry->record->device->id;
    return row;
}

const gb_entry *gb_grid_entry(const gb_study_case *problem, size_t index) {
    return &problem->entries[(index + gb_entry_is_reference(problem->entries)) % problem->count];
}

gb_panel *gb_add_entry_panel(gb_chart *chart, const gb_entry *entry) {
    gb_panel *panel = gb_add_panel(chart, entry->label);
    panel->mark = gb_device_style(entry->record->device->id);
    return panel;
}

void gb_add_device_keys(gb_chart *chart, const gb_study *study, const gb_entry *entries,
                        size_t count) {
    for (size_t i = 0; i < study->device_count; i++)
        for (const gb_entry *entry = entries; entry < entries + count; entry++)
            if (!entry->remark && entry->device_index == i)
                gb_add_key(chart, entry->record->device_label,
                           gb_device_style(entry->record->device->id));
}

void gb_add_colour_keys(gb_chart *chart, const gb_study *study, const gb_entry *entries,
                        size_t count) {
    size_t first = chart->legend.count;
    gb_add_device_keys(chart, study, entries, count);
    for (size_t i = first; i < chart->legend.count; i++)
        ((gb_key *)chart->legend.items)[i].style.point = 0;
}

void gb_add_entry_point(gb_chart *chart, gb_panel *panel, const gb_entry *entry, double x,
                        double y) {
    gb_style style = gb_variant_style(entry->variant_index, GB_FAINT_INK);
    style.dash = 0;
    gb_add_key(chart, entry->variant_label, style);
    style.colour = gb_device_style(entry->record->device->id).colour;
    gb_add_datum(gb_add_trace(&panel->traces, GB_AT_POINTS, style, entry->full_name),
                 (gb_datum){.x = x, .y = y});
}

const char *gb_remark_ink(const gb_entry *entry) {
    return gb_entry_has_failed(entry) ? GB_ALARM_INK : GB_FAINT_INK;
}

void gb_note_list(gb_chart *chart, const char *what, const GPtrArray *texts, const char *ink) {
    if (texts->len == 0)
        return;
    GString *note = g_string_new(what);
    for (size_t i = 0; i < texts->len && i < MOST_NAMED; i++)
        g_string_append_printf(note, "%s%s", i ? "; " : ": ", (const char *)texts->pdata[i]);
    if (texts->len > MOST_NAMED)
        g_string_append_printf(note, "; and %u more", texts->len - MOST_NAMED);
    gb_add_note(chart, gb_keep(chart->memory, g_string_free(note, false)), ink);
}

void gb_note_untimed(gb_chart *chart, const gb_entry *entries, size_t count, bool names_cases) {
    g_autoptr(GPtrArray) remarks = g_ptr_array_new();
    for (const gb_entry *first = entries; first < entries + count; first++) {
        size_t known = remarks->len;
        if (!first->remark || gb_text_index(remarks, first->remark) < known)
            continue;
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (const gb_entry *entry = first; entry < entries + count; entry++)
            if (entry->remark && strcmp(entry->remark, first->remark) == 0)
                gb_text_index(names, names_cases && gb_entry_has_failed(entry)
                                         ? gb_keep_text(chart->memory, "%s in %s", entry->label,
                                                        entry->record->problem.name)
                                         : entry->label);
        bool in_some = names_cases && !gb_entry_has_failed(first);
        gb_note_list(
            chart,
            gb_keep_text(chart->memory, "%s%s", first->remark, in_some ? " in some cases" : ""),
            names, gb_remark_ink(first));
    }
}

enum { MOST_LINES_IN_A_PANEL = 6 };

gb_chart_line *gb_find_line(gb_list *lines, const char *variant, const gb_entry *entry) {
    gb_chart_line *line = lines->items;
    for (size_t i = 0; i < lines->count; i++, line++)
        if (strcmp(line->variant, variant) == 0 && line->entry->device_index == entry->device_index)
            return line;
    return gb_list_add(lines, &(gb_chart_line){variant, entry, {.item_size = sizeof(gb_datum)}});
}

static void add_trace(gb_chart *chart, gb_panel *panel, const gb_chart_line *line,
                      gb_trace_kind kind, gb_style style) {
    const char *name =
        gb_keep_text(chart->memory, "%s on %s", line->variant, line->entry->record->device->id);
    gb_trace *trace = gb_add_trace(&panel->traces, kind, style, name);
    for (size_t i = 0; i < line->data.count; i++)
        gb_add_datum(trace, ((const gb_datum *)line->data.items)[i]);
}

/* The reference stands in every panel. */
static void add_variant_panel(gb_chart *chart, const gb_study *study, const gb_list *lines,
                              const char *variant, gb_trace_kind kind) {
    gb_panel *panel = gb_add_panel(chart, variant);
    const gb_chart_line *all = lines->items;
    for (size_t i = 0; i < study->device_count; i++) {
        for (const gb_chart_line *line = all; line < all + lines->count; line++) {
            if (line->entry->device_index != i ||
                (strcmp(line->variant, variant) != 0 && !gb_entry_is_reference(line->entry)))
                continue;
            gb_style style = gb_device_style(line->entry->record->device->id);
            style.dash = 1;
            add_trace(chart, panel, line, kind, style);
            gb_add_key(chart, line->entry->record->device_label, style);
        }
    }
}

static bool have_one_device(const gb_list *lines) {
    const gb_chart_line *all = lines->items;
    for (size_t i = 1; i < lines->count; i++)
        if (strcmp(all[i].entry->record->device_label, all->entry->record->device_label) != 0)
            return false;
    return lines->count > 0;
}

static void add_shared_panel(gb_chart *chart, const gb_list *lines, GPtrArray *variants,
                             gb_trace_kind kind) {
    const gb_chart_line *line = lines->items;
    bool names_device = have_one_device(lines);
    gb_panel *panel = gb_add_panel(chart, names_device ? line->entry->record->device_label : NULL);
    for (size_t i = 0; i < lines->count; i++, line++) {
        bool is_reference = gb_entry_is_reference(line->entry);
        gb_style style =
            gb_variant_style(is_reference ? 0 : (int)gb_text_index(variants, line->variant) + 1,
                             gb_device_style(line->entry->record->device->id).colour);
        add_trace(chart, panel, line, kind, style);
        gb_add_key(chart,
                   is_reference || names_device
                       ? line->variant
                       : gb_keep_text(chart->memory, "%s on %s", line->variant,
                                      line->entry->record->device_label),
                   style);
    }
}

void gb_add_lines(gb_chart *chart, const gb_study *study, gb_list *lines, gb_trace_kind kind) {
    gb_chart_line *all = lines->items;
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    for (size_t i = 0; i < lines->count; i++)
        if (!gb_entry_is_reference(all[i].entry))
            gb_text_index(variants, all[i].variant);
    if (variants->len == 1 || (variants->len && lines->count > MOST_LINES_IN_A_PANEL))
        for (size_t i = 0; i < variants->len; i++)
            add_variant_panel(chart, study, lines, variants->pdata[i], kind);
    else
        add_shared_panel(chart, lines, variants, kind);
    for (size_t i = 0; i < lines->count; i++)
        gb_list_free(&all[i].data);
    gb_list_free(lines);
}
