/* Rows: a label, marks along one axis, and a value. The y axis counts lines of text downwards. */
#include <math.h>
#include <string.h>

#include "report/plot/layout.h"

enum { MOST_ROWS = 80 };

/* In lines. Points of one row stand a little above each other, so that none hides another. */
#define POINT_PITCH 0.3
#define ROW_PADDING 0.12

typedef struct {
    gb_figure *figure;
    const gb_chart_row *rows;
    size_t count;
    bool is_narrow, has_short_labels;
    double label_left, label_width;
    gb_box axes;
    gb_list traces;
} table;

static const char *label_of(const table *laid, const gb_chart_row *row) {
    return laid->is_narrow && row->short_label ? row->short_label : row->label;
}

/* A figure ends before a heading where it can. */
static size_t rows_that_fit(const gb_chart_row *rows, size_t count) {
    if (count <= MOST_ROWS)
        return count;
    for (size_t end = MOST_ROWS; end > 1; end--)
        if (rows[end].is_heading)
            return end;
    return MOST_ROWS;
}

static void place_columns(table *laid) {
    const gb_page *page = laid->figure->page;
    double em = page->font, margin = gb_page_margin(page), value_width = 0;
    laid->label_left = margin;
    for (const gb_chart_row *row = laid->rows; row < laid->rows + laid->count; row++) {
        laid->has_short_labels |= row->short_label != NULL;
        if (row->is_heading)
            laid->label_left = margin + (laid->is_narrow ? 0.4 : 1) * em;
        else
            laid->label_width = fmax(laid->label_width, gb_text_pixels(label_of(laid, row), em));
        if (row->value)
            value_width = fmax(value_width, gb_text_pixels(row->value, em));
    }
    laid->label_width = fmin(laid->label_width, 0.36 * page->width);
    laid->axes.left = laid->label_left + fmax(laid->label_width + 0.6 * em, GB_TIC_OVERHANG * em);
    laid->axes.right = page->width - margin - fmax(value_width + 0.8 * em, GB_TIC_OVERHANG * em);
}

static gb_trace *trace_for(table *laid, gb_style style) {
    gb_trace *trace = laid->traces.items;
    for (size_t i = 0; i < laid->traces.count; i++, trace++)
        if (strcmp(trace->style.colour, style.colour) == 0 && trace->style.point == style.point)
            return trace;
    return gb_add_trace(&laid->traces, style.point ? GB_X_INTERVALS : GB_IN_BOXES, style,
                        style.colour);
}

static double spread_of(const gb_chart_row *row) {
    const gb_mark *marks = row->marks.items;
    return row->marks.count && marks->style.point ? POINT_PITCH * (double)(row->marks.count - 1)
                                                  : 0;
}

static void add_marks(table *laid, const gb_chart_row *row, double middle) {
    const gb_mark *mark = row->marks.items;
    for (size_t i = 0; i < row->marks.count; i++, mark++) {
        double y = middle - spread_of(row) / 2 + (mark->style.point ? POINT_PITCH * (double)i : 0);
        gb_add_datum(trace_for(laid, mark->style), (gb_datum){mark->value, y, mark->low, mark->high,
                                                              y + 0.38, y - 0.38, mark->name});
    }
}

static void place_heading(table *laid, const gb_chart_row *row) {
    gb_figure *figure = laid->figure;
    double margin = gb_page_margin(figure->page), inset = 0.3 * figure->page->font;
    gb_box band = {margin, figure->bottom, figure->page->width - margin, 0};
    band.bottom = band.top + gb_figure_text(figure, row->label, band.left + inset, band.top,
                                            band.right - band.left - 2 * inset, (gb_lettering){0});
    gb_figure_fill(figure, band, "#eeeeee");
    figure->bottom = band.bottom;
}

static void place_row(table *laid, const gb_chart_row *row) {
    gb_figure *figure = laid->figure;
    const gb_page *page = figure->page;
    double line = gb_line_height(page), right = page->width - gb_page_margin(page);
    double text_height = gb_text_height(page, label_of(laid, row), laid->label_width, false);
    double height = fmax(text_height, (1 + spread_of(row)) * line) + ROW_PADDING * line;
    double middle = figure->bottom + height / 2;
    if (row > laid->rows && !row[-1].is_heading && spread_of(row) + spread_of(row - 1) > 0)
        gb_figure_line(figure, (gb_box){laid->label_left, figure->bottom, right, figure->bottom},
                       (gb_style){"#e4e4e4", .dash = 1});
    if (row->marks.count == 1 && ((gb_mark *)row->marks.items)->style.point)
        gb_figure_line(figure, (gb_box){laid->axes.left, middle, laid->axes.right, middle},
                       (gb_style){"#f0f0f0", .dash = 1});
    gb_figure_text(figure, label_of(laid, row), laid->label_left, middle - text_height / 2,
                   laid->label_width, (gb_lettering){0});
    gb_figure_text(figure, row->value, right - 0.3 * page->font, middle - line / 2, page->width,
                   (gb_lettering){.alignment = GB_RIGHT, .ink = row->ink});
    add_marks(laid, row, round(100 * (middle - laid->axes.top) / line) / 100);
    figure->bottom += height;
}

static void draw_references(gb_figure *figure, const gb_chart *chart) {
    if (chart->band_high > 0)
        fprintf(figure->script,
                "set object rectangle from first %g, graph 0 to first %g, graph 1 behind "
                "fillcolor \"" GB_BAND_COLOUR "\" fillstyle solid noborder\n",
                chart->band_low, chart->band_high);
    if (chart->rule > 0)
        fprintf(figure->script,
                "set arrow from first %g, graph 0 to first %g, graph 1 nohead back "
                "linecolor \"" GB_FAINT_INK "\"\n",
                chart->rule, chart->rule);
}

size_t gb_lay_out_rows(gb_figure *figure, const gb_chart *chart, size_t first) {
    const gb_page *page = figure->page;
    const gb_chart_row *rows = (const gb_chart_row *)chart->rows.items + first;
    table laid = {.figure = figure,
                  .rows = rows,
                  .count = rows_that_fit(rows, chart->rows.count - first),
                  .is_narrow = gb_page_is_narrow(page),
                  .traces = {.item_size = sizeof(gb_trace)}};
    place_columns(&laid);
    if (laid.is_narrow || !laid.has_short_labels || !chart->x.is_log)
        gb_lay_out_legend(figure, chart);
    laid.axes.top = figure->bottom;
    for (size_t i = 0; i < laid.count; i++)
        (rows[i].is_heading ? place_heading : place_row)(&laid, &rows[i]);
    laid.axes.bottom = figure->bottom += 0.2 * page->font;
    figure->bottom += chart->x.has_values ? 1.7 * page->font : 0.4 * page->font;
    gb_lay_out_footer(figure, chart, laid.axes.left, laid.axes.right);

    gb_scale x = gb_fit_axis(&chart->x, laid.axes.right - laid.axes.left, page->font, true);
    gb_scale y = {.start = (laid.axes.bottom - laid.axes.top) / gb_line_height(page)};
    gb_figure_place_axes(figure, laid.axes);
    gb_figure_scale(figure, 'x', &x, true);
    gb_figure_scale(figure, 'y', &y, false);
    fputs("set border 1\n", figure->script);
    if (chart->x.has_values)
        draw_references(figure, chart);
    gb_figure_plot(figure, &laid.traces, 0);
    gb_free_traces(&laid.traces);
    return first + laid.count < chart->rows.count ? first + laid.count : 0;
}
