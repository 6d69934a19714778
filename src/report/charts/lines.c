/* A line for each variant and device. */
#include <string.h>

#include "report/charts/kinds.h"

enum { MOST_LINES_IN_A_PANEL = 6 };

gb_line *gb_find_line(gb_list *lines, const char *variant, const gb_entry *entry) {
    gb_line *line = lines->items;
    for (size_t i = 0; i < lines->count; i++, line++)
        if (strcmp(line->variant, variant) == 0 && strcmp(line->entry->device, entry->device) == 0)
            return line;
    return gb_list_add(lines, &(gb_line){variant, entry, {.item_size = sizeof(gb_datum)}});
}

static void add_trace(gb_chart *chart, gb_panel *panel, const gb_line *line, gb_trace_kind kind,
                      gb_style style) {
    const char *name = gb_keep_text(&chart->memory, "%s on %s", line->variant, line->entry->device);
    gb_trace *trace = gb_add_trace(&panel->traces, kind, style, name);
    for (size_t i = 0; i < line->data.count; i++)
        gb_add_datum(trace, ((const gb_datum *)line->data.items)[i]);
}

/* The reference stands in every panel. */
static void add_variant_panel(gb_chart *chart, const gb_study *study, const gb_list *lines,
                              const char *variant, gb_trace_kind kind) {
    gb_panel *panel = gb_add_panel(chart, variant);
    const gb_line *all = lines->items;
    for (size_t i = 0; i < study->device_count; i++) {
        for (const gb_line *line = all; line < all + lines->count; line++) {
            if (strcmp(line->entry->device, study->devices[i]->device) != 0 ||
                (strcmp(line->variant, variant) != 0 && !gb_entry_is_reference(line->entry)))
                continue;
            gb_style style = gb_device_style(line->entry->device);
            style.dash = 1;
            add_trace(chart, panel, line, kind, style);
            gb_add_key(chart, line->entry->device_label, style);
        }
    }
}

static bool have_one_device(const gb_list *lines) {
    const gb_line *all = lines->items;
    for (size_t i = 1; i < lines->count; i++)
        if (strcmp(all[i].entry->device_label, all->entry->device_label) != 0)
            return false;
    return lines->count > 0;
}

static void add_shared_panel(gb_chart *chart, const gb_list *lines, gb_list *variants,
                             gb_trace_kind kind) {
    const gb_line *line = lines->items;
    bool names_device = have_one_device(lines);
    gb_panel *panel = gb_add_panel(chart, names_device ? line->entry->device_label : NULL);
    for (size_t i = 0; i < lines->count; i++, line++) {
        bool is_reference = gb_entry_is_reference(line->entry);
        gb_style style =
            gb_variant_style(is_reference ? 0 : (int)gb_text_index(variants, line->variant) + 1,
                             gb_device_style(line->entry->device).colour);
        add_trace(chart, panel, line, kind, style);
        gb_add_key(chart,
                   is_reference || names_device
                       ? line->variant
                       : gb_keep_text(&chart->memory, "%s on %s", line->variant,
                                      line->entry->device_label),
                   style);
    }
}

void gb_add_lines(gb_chart *chart, const gb_study *study, gb_list *lines, gb_trace_kind kind) {
    gb_line *all = lines->items;
    gb_list variants = gb_new_memory();
    for (size_t i = 0; i < lines->count; i++)
        if (!gb_entry_is_reference(all[i].entry))
            gb_text_index(&variants, all[i].variant);
    if (variants.count == 1 || (variants.count && lines->count > MOST_LINES_IN_A_PANEL))
        for (size_t i = 0; i < variants.count; i++)
            add_variant_panel(chart, study, lines, ((const char **)variants.items)[i], kind);
    else
        add_shared_panel(chart, lines, &variants, kind);
    for (size_t i = 0; i < lines->count; i++)
        gb_list_free(&all[i].data);
    gb_list_free(lines);
    gb_list_free(&variants);
}
