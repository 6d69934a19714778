#include "plot/chart.h"

#include <stdlib.h>
#include <string.h>

enum { PLUS = 1, CROSS, SQUARE = 5, CIRCLE = 7, TRIANGLE = 9, NABLA = 11, DIAMOND = 13 };
enum { PENTAGON = 15, HOLLOW = -1, DASH_TYPES = 5 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart, then some of Paul Tol's. */
gb_style gb_entry_style(const gb_entry *entry) {
    static const struct {
        const char *backend;
        gb_style styles[4];
    } backends[] = {
        {"reference", {{"#000000", SQUARE, 0}}},
        {"cpu", {{"#E69F00", DIAMOND, 0}}},
        {"opencl",
         {{"#CC79A7", NABLA, 0},
          {"#0072B2", TRIANGLE, 0},
          {"#56B4E9", NABLA + HOLLOW, 0},
          {"#332288", TRIANGLE + HOLLOW, 0}}},
        {"cuda",
         {{"#009E73", CIRCLE, 0},
          {"#D55E00", PENTAGON, 0},
          {"#999933", CIRCLE + HOLLOW, 0},
          {"#882255", PENTAGON + HOLLOW, 0}}},
    };
    const char *device = entry->record->device->id;
    size_t length = strcspn(device, ":");
    size_t index = device[length] ? strtoul(device + length + 1, NULL, 10) % 4 : 0;
    GB_EACH (each, backends, G_N_ELEMENTS(backends))
        if (strlen(each->backend) == length && g_str_has_prefix(device, each->backend) &&
            each->styles[index].colour)
            return each->styles[index];
    return (gb_style){"#777777", SQUARE + HOLLOW, 0};
}

gb_style gb_variant_style(int variant_index, const char *colour) {
    static const int points[] = {
        SQUARE, CIRCLE, TRIANGLE + HOLLOW, DIAMOND,  CROSS,           CIRCLE + HOLLOW,
        NABLA,  PLUS,   SQUARE + HOLLOW,   TRIANGLE, DIAMOND + HOLLOW};
    return (gb_style){colour, points[variant_index % (sizeof points / sizeof *points)],
                      (variant_index ? variant_index - 1 : 0) % DASH_TYPES + 1};
}

gb_style gb_variant_colour(int variant_index) {
    static const char *const colours[] = {"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                                          "#E69F00", "#56B4E9", "#332288", "#999933"};
    gb_style style =
        gb_variant_style(variant_index + 1, colours[variant_index % G_N_ELEMENTS(colours)]);
    style.dash = 0;
    return style;
}

/* Mostly Paul Tol's light scheme. */
gb_style gb_stage_style(size_t index) {
    static const char *const colours[GB_STAGE_COLOURS] = {"#77AADD", "#EE8866", "#EEDD88",
                                                          "#99DDFF", "#FFAABB", "#44BB99",
                                                          "#BBCC33", "#9988BB", "#CCCCCC"};
    return (gb_style){.colour = colours[index < GB_STAGE_COLOURS ? index : GB_STAGE_COLOURS - 1]};
}

static void free_chart(void *chart) {
    g_ptr_array_unref(((gb_chart *)chart)->arrays);
    g_free(chart);
}

GPtrArray *gb_new_charts(void) {
    return g_ptr_array_new_with_free_func(free_chart);
}

GArray *gb_chart_array(const gb_chart *chart, size_t item_size) {
    return gb_keep(chart->arrays, g_array_new(false, true, item_size));
}

gb_chart *gb_add_chart(GPtrArray *charts, const gb_study *study, gb_chart start) {
    gb_chart *chart = gb_keep(charts, g_new(gb_chart, 1));
    *chart = start;
    if (start.owner) {
        chart->subject = start.owner->name;
        chart->title = start.owner->title;
    }
    chart->panel_width = start.panel_width ? start.panel_width : 17;
    chart->panel_height = start.panel_height ? start.panel_height : 22;
    chart->memory = study->memory;
    chart->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    chart->panels = gb_chart_array(chart, sizeof(gb_panel));
    chart->rows = gb_chart_array(chart, sizeof(gb_chart_row));
    chart->legend = gb_chart_array(chart, sizeof(gb_key));
    chart->notes = gb_chart_array(chart, sizeof(gb_note));
    return chart;
}

gb_panel *gb_add_panel(gb_chart *chart, const char *title) {
    GArray *traces = gb_chart_array(chart, sizeof(gb_trace));
    return gb_append(chart->panels, &(gb_panel){title, .x = chart->x, .y = chart->y, traces});
}

GArray *gb_add_trace(const gb_chart *chart, gb_panel *panel, gb_trace_kind kind, gb_style style,
                     const char *name) {
    GArray *data = gb_chart_array(chart, sizeof(gb_datum));
    gb_append(panel->traces, &(gb_trace){kind, style, name, data});
    return data;
}

void gb_add_heading(gb_chart *chart, const char *label) {
    gb_add_row(chart, label)->is_heading = true;
}

gb_chart_row *gb_add_row(gb_chart *chart, const char *label) {
    return gb_append(chart->rows,
                     &(gb_chart_row){label, .marks = gb_chart_array(chart, sizeof(gb_mark))});
}

void gb_add_mark(gb_chart *chart, gb_chart_row *row, gb_mark mark) {
    gb_append(row->marks, &mark);
    gb_axis_include(&chart->x, mark.low);
    gb_axis_include(&chart->x, mark.high);
}

void gb_fold_headings(gb_chart *chart) {
    gb_chart_row *rows = (gb_chart_row *)chart->rows->data;
    size_t count = chart->rows->len;
    if (count < 4 || count % 2)
        return;
    const char *shared = rows[1].label;
    for (size_t i = 0; i < count; i += 2)
        if (!rows[i].is_heading || rows[i + 1].is_heading || strcmp(rows[i + 1].label, shared) != 0)
            return;
    for (size_t i = 0; i < count; i += 2) {
        rows[i + 1].label = rows[i].label;
        rows[i / 2 + 1] = rows[i + 1];
    }
    rows[0].label = shared;
    g_array_set_size(chart->rows, count / 2 + 1);
}

void gb_add_key(gb_chart *chart, const char *text, gb_style style) {
    GB_EACH_IN (const gb_key, key, chart->legend)
        if (strcmp(key->text, text) == 0)
            return;
    gb_append(chart->legend, &(gb_key){text, style});
}

void gb_add_note(gb_chart *chart, const char *text, const char *ink) {
    gb_append(chart->notes, &(gb_note){text, ink});
}
