/* Rows, keys, notes and lines, as several kinds of chart have them. */
#include <string.h>

#include "plot/kinds/kinds.h"

enum { MOST_NAMED = 4 };

bool gb_is_charted(const gb_study_case *problem) {
    GB_EACH (entry, problem->entries, problem->count)
        if (!gb_is_only_checked(entry))
            return true;
    return false;
}

gb_axis gb_value_axis(const gb_study *study) {
    gb_quantity quantity = study->quantity;
    if (quantity == GB_SHOW_CEILING)
        return (gb_axis){GB_UNIT_PERCENT, .from_zero = true};
    if (quantity == GB_SHOW_TIME)
        return (gb_axis){GB_UNIT_TIME, .is_log = true};
    return (gb_axis){.is_log = study->device_count > 1, .from_zero = study->device_count == 1};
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
    panel->mark = gb_entry_style(entry);
    return panel;
}

void gb_add_device_keys(gb_chart *chart, const gb_study *study, const gb_entry *entries,
                        size_t count) {
    for (size_t i = 0; i < study->device_count; i++)
        GB_EACH (entry, entries, count)
            if (!entry->remark && entry->device_index == i)
                gb_add_key(chart, entry->record->device_label, gb_entry_style(entry));
}

void gb_add_colour_keys(gb_chart *chart, const gb_study *study, const gb_entry *entries,
                        size_t count) {
    size_t first = chart->legend->len;
    gb_add_device_keys(chart, study, entries, count);
    for (size_t i = first; i < chart->legend->len; i++)
        g_array_index(chart->legend, gb_key, i).style.point = 0;
}

void gb_add_entry_point(gb_chart *chart, gb_panel *panel, const gb_entry *entry, double x,
                        double y) {
    gb_style style = gb_variant_style(entry->variant_index, GB_FAINT_INK);
    style.dash = 0;
    gb_add_key(chart, entry->variant_label, style);
    style.colour = gb_entry_style(entry).colour;
    gb_append(gb_add_trace(chart, panel, GB_AT_POINTS, style, entry->full_name),
              &(gb_datum){.x = x, .y = y});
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
    GB_EACH (first, entries, count) {
        size_t known = remarks->len;
        if (!first->remark || gb_is_only_checked(first) ||
            gb_text_index(remarks, first->remark) < known)
            continue;
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (const gb_entry *entry = first; entry < entries + count; entry++)
            if (entry->remark && !gb_is_only_checked(entry) &&
                strcmp(entry->remark, first->remark) == 0)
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

gb_chart_line *gb_find_line(gb_chart *chart, GArray *lines, const char *variant,
                            const gb_entry *entry) {
    GB_EACH_IN (gb_chart_line, line, lines)
        if (strcmp(line->variant, variant) == 0 && line->entry->device_index == entry->device_index)
            return line;
    return gb_append(lines,
                     &(gb_chart_line){variant, entry, gb_chart_array(chart, sizeof(gb_datum))});
}

static void add_trace(gb_chart *chart, gb_panel *panel, const gb_chart_line *line,
                      gb_trace_kind kind, gb_style style) {
    const char *name =
        gb_keep_text(chart->memory, "%s on %s", line->variant, line->entry->record->device->id);
    gb_append(panel->traces, &(gb_trace){kind, style, name, line->data});
}

/* The reference stands in every panel. */
static void add_variant_panel(gb_chart *chart, const gb_study *study, const GArray *lines,
                              const char *variant, gb_trace_kind kind) {
    gb_panel *panel = gb_add_panel(chart, variant);
    for (size_t i = 0; i < study->device_count; i++) {
        GB_EACH_IN (const gb_chart_line, line, lines) {
            if (line->entry->device_index != i ||
                (strcmp(line->variant, variant) != 0 && !gb_entry_is_reference(line->entry)))
                continue;
            gb_style style = gb_entry_style(line->entry);
            style.dash = 1;
            add_trace(chart, panel, line, kind, style);
            gb_add_key(chart, line->entry->record->device_label, style);
        }
    }
}

/* The label of the one device that all the lines have, or NULL. */
static const char *only_device(const GArray *lines) {
    const char *label = NULL;
    GB_EACH_IN (const gb_chart_line, line, lines) {
        if (label && strcmp(line->entry->record->device_label, label) != 0)
            return NULL;
        label = line->entry->record->device_label;
    }
    return label;
}

static void add_shared_panel(gb_chart *chart, const GArray *lines, GPtrArray *variants,
                             gb_trace_kind kind) {
    gb_panel *panel = gb_add_panel(chart, only_device(lines));
    GB_EACH_IN (const gb_chart_line, line, lines) {
        bool is_reference = gb_entry_is_reference(line->entry);
        gb_style style =
            gb_variant_style(is_reference ? 0 : (int)gb_text_index(variants, line->variant) + 1,
                             gb_entry_style(line->entry).colour);
        if (panel->title && !is_reference)
            style.colour = gb_variant_colour((int)gb_text_index(variants, line->variant)).colour;
        add_trace(chart, panel, line, kind, style);
        gb_add_key(chart,
                   is_reference || panel->title
                       ? line->variant
                       : gb_keep_text(chart->memory, "%s on %s", line->variant,
                                      line->entry->record->device_label),
                   style);
    }
}

void gb_add_lines(gb_chart *chart, const gb_study *study, const GArray *lines, gb_trace_kind kind) {
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    GB_EACH_IN (const gb_chart_line, line, lines)
        if (!gb_entry_is_reference(line->entry))
            gb_text_index(variants, line->variant);
    if (variants->len == 1 || (variants->len && lines->len > MOST_LINES_IN_A_PANEL))
        for (size_t i = 0; i < variants->len; i++)
            add_variant_panel(chart, study, lines, variants->pdata[i], kind);
    else
        add_shared_panel(chart, lines, variants, kind);
}
