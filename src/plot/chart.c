#include "plot/chart.h"

#include <string.h>

void gb_free_traces(gb_list *traces) {
    for (size_t i = 0; i < traces->count; i++)
        gb_list_free(&((gb_trace *)traces->items)[i].data);
    gb_list_free(traces);
}

static void free_chart(void *item) {
    gb_chart *chart = item;
    for (size_t i = 0; i < chart->panels.count; i++)
        gb_free_traces(&((gb_panel *)chart->panels.items)[i].traces);
    for (size_t i = 0; i < chart->rows.count; i++)
        gb_list_free(&((gb_chart_row *)chart->rows.items)[i].marks);
    gb_list_free(&chart->panels);
    gb_list_free(&chart->rows);
    gb_list_free(&chart->legend);
    gb_list_free(&chart->notes);
    g_ptr_array_unref(chart->memory);
    g_free(chart);
}

GPtrArray *gb_new_charts(void) {
    return g_ptr_array_new_with_free_func(free_chart);
}

gb_chart *gb_add_chart(GPtrArray *charts, const char *subject, const char *title) {
    gb_chart *chart = g_new(gb_chart, 1);
    *chart = (gb_chart){.subject = subject,
                        .title = title,
                        .shares_x = true,
                        .shares_y = true,
                        .panel_width = 17,
                        .panel_height = 22,
                        .panels = {.item_size = sizeof(gb_panel)},
                        .rows = {.item_size = sizeof(gb_chart_row)},
                        .legend = {.item_size = sizeof(gb_key)},
                        .notes = {.item_size = sizeof(gb_note)},
                        .memory = gb_new_memory()};
    g_ptr_array_add(charts, chart);
    return chart;
}

gb_panel *gb_add_panel(gb_chart *chart, const char *title) {
    return gb_list_add(&chart->panels, &(gb_panel){.title = title,
                                                   .x = chart->x,
                                                   .y = chart->y,
                                                   .traces = {.item_size = sizeof(gb_trace)}});
}

gb_trace *gb_add_trace(gb_list *traces, gb_trace_kind kind, gb_style style, const char *name) {
    return gb_list_add(traces, &(gb_trace){kind, style, name, {.item_size = sizeof(gb_datum)}});
}

bool gb_is_boxes(gb_trace_kind kind) {
    return kind == GB_IN_BOXES || kind == GB_IN_FRAMED_BOXES;
}

void gb_add_datum(gb_trace *trace, gb_datum datum) {
    gb_list_add(&trace->data, &datum);
}

void gb_add_heading(gb_chart *chart, const char *label) {
    gb_add_row(chart, label)->is_heading = true;
}

gb_chart_row *gb_add_row(gb_chart *chart, const char *label) {
    return gb_list_add(&chart->rows,
                       &(gb_chart_row){.label = label, .marks = {.item_size = sizeof(gb_mark)}});
}

void gb_add_mark(gb_chart *chart, gb_chart_row *row, gb_mark mark) {
    gb_list_add(&row->marks, &mark);
    gb_axis_include(&chart->x, mark.low);
    gb_axis_include(&chart->x, mark.high);
}

void gb_fold_headings(gb_chart *chart) {
    gb_chart_row *rows = chart->rows.items;
    size_t count = chart->rows.count;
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
    chart->rows.count = count / 2 + 1;
}

void gb_add_key(gb_chart *chart, const char *text, gb_style style) {
    for (size_t i = 0; i < chart->legend.count; i++)
        if (strcmp(((gb_key *)chart->legend.items)[i].text, text) == 0)
            return;
    gb_list_add(&chart->legend, &(gb_key){text, style});
}

void gb_add_note(gb_chart *chart, const char *text, const char *ink) {
    gb_list_add(&chart->notes, &(gb_note){text, ink});
}
