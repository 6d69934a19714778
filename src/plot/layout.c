/* Places a chart on a figure. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/escape.h"
#include "plot/figure.h"

/* Each part of a chart starts at the figure's bottom, and moves that down. */

static double sample_width(const gb_page *page, gb_style style) {
    return page->font * (!style.dash ? 0.9 : style.dash == 1 ? 1.8 : 2.8);
}

static void draw_sample(gb_figure *figure, gb_style style, double x, double y) {
    double width = sample_width(figure->page, style);
    if (style.dash)
        gb_figure_line(figure, (gb_box){x, y, x + width, y}, style);
    if (style.point)
        gb_figure_point(figure, x + width / 2, y, style);
    if (!style.dash && !style.point)
        gb_figure_fill(figure, (gb_box){x, y - width / 2, x + width, y + width / 2}, style.colour);
}

static void lay_out_legend(gb_figure *figure, const gb_chart *chart) {
    const gb_page *page = figure->page;
    double margin = gb_page_margin(page), right = page->width - margin, x = margin, height = 0;
    GB_EACH_IN (const gb_key, key, chart->legend) {
        double indent = sample_width(page, key->style) + 0.4 * page->font;
        double width = indent + gb_text_pixels(key->text, page->font);
        /* Keys for shapes do not share a line with keys for colours. */
        bool turns_to_shapes =
            x > margin && key->style.point && !key[-1].style.point && !key[-1].style.dash;
        if (x > margin && (x + width > right || turns_to_shapes)) {
            figure->bottom += height;
            x = margin;
        }
        draw_sample(figure, key->style, x, figure->bottom + gb_line_height(page) / 2);
        height = gb_figure_text(figure, key->text, x + indent, figure->bottom, right - x - indent,
                                (gb_lettering){0});
        x += width + page->font;
    }
    figure->bottom += height + (chart->legend->len ? 0.4 * page->font : 0);
}

/* The axis's label is centred on it, as far as the page allows. */
static void lay_out_footer(gb_figure *figure, const gb_chart *chart, double left, double right) {
    const gb_page *page = figure->page;
    double margin = gb_page_margin(page), width = page->width - 2 * margin;
    double half = fmin(gb_text_pixels(chart->x_label, page->font), width) / 2;
    double centre = fmax(margin + half, fmin((left + right) / 2, page->width - margin - half));
    figure->bottom += gb_figure_text(figure, chart->x_label, centre, figure->bottom, width,
                                     (gb_lettering){.alignment = GB_CENTRE});
    figure->bottom += chart->notes->len ? 0.4 * page->font : 0;
    GB_EACH_IN (const gb_note, note, chart->notes)
        figure->bottom += gb_figure_text(figure, note->text, margin, figure->bottom, width,
                                         (gb_lettering){.ink = note->ink});
}

/* Rows: a label, marks along one axis, and a value. The y axis counts lines of text downwards. */

enum { MOST_ROWS = 80 };

/* In lines. Points of one row stand a little above each other, so that none hides another. */
#define POINT_PITCH 0.3
#define ROW_PADDING 0.12

typedef struct {
    gb_figure *figure;
    const gb_chart *chart;
    const gb_chart_row *rows;
    size_t count;
    bool is_narrow, has_short_labels;
    double label_left, label_width;
    gb_box axes;
    gb_panel panel; /* holds the traces */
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
    GB_EACH (row, laid->rows, laid->count) {
        laid->has_short_labels |= row->short_label != NULL;
        if (row->is_heading)
            laid->label_left = margin + (laid->is_narrow ? 0.4 : 1) * em;
        else
            laid->label_width = fmax(laid->label_width, gb_text_pixels(label_of(laid, row), em));
        if (row->value)
            value_width =
                fmax(value_width, gb_text_pixels(row->value, row->is_bold ? 1.15 * em : em));
    }
    laid->label_width = fmin(laid->label_width, 0.36 * page->width);
    laid->axes.left = laid->label_left + fmax(laid->label_width + 0.6 * em, GB_TIC_OVERHANG * em);
    laid->axes.right = page->width - margin - fmax(value_width + 0.8 * em, GB_TIC_OVERHANG * em);
}

static GArray *trace_for(table *laid, gb_style style) {
    GB_EACH_IN (gb_trace, trace, laid->panel.traces)
        if (strcmp(trace->style.colour, style.colour) == 0 && trace->style.point == style.point)
            return trace->data;
    return gb_add_trace(laid->chart, &laid->panel, style.point ? GB_X_INTERVALS : GB_IN_BOXES,
                        style, style.colour);
}

static double spread_of(const gb_chart_row *row) {
    const gb_mark *marks = (const gb_mark *)row->marks->data;
    return row->marks->len && marks->style.point ? POINT_PITCH * (double)(row->marks->len - 1) : 0;
}

static void add_marks(table *laid, const gb_chart_row *row, double middle) {
    const gb_mark *mark = (const gb_mark *)row->marks->data;
    for (size_t i = 0; i < row->marks->len; i++, mark++) {
        double y = middle - spread_of(row) / 2 + (mark->style.point ? POINT_PITCH * (double)i : 0);
        gb_append(trace_for(laid, mark->style), &(gb_datum){mark->value, y, mark->low, mark->high,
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
    if (row->marks->len == 1 && ((gb_mark *)row->marks->data)->style.point)
        gb_figure_line(figure, (gb_box){laid->axes.left, middle, laid->axes.right, middle},
                       (gb_style){"#f0f0f0", .dash = 1});
    gb_figure_text(figure, label_of(laid, row), laid->label_left, middle - text_height / 2,
                   laid->label_width, (gb_lettering){0});
    gb_figure_text(figure, row->value, right - 0.3 * page->font, middle - line / 2, page->width,
                   (gb_lettering){.alignment = GB_RIGHT, .ink = row->ink, .is_bold = row->is_bold});
    add_marks(laid, row, round(100 * (middle - laid->axes.top) / line) / 100);
    figure->bottom += height;
}

static void draw_references(gb_figure *figure, const gb_chart *chart) {
    if (chart->band_high > 0)
        g_string_append_printf(
            figure->script,
            "set object rectangle from first %g, graph 0 to first %g, graph 1 behind "
            "fillcolor \"" GB_BAND_COLOUR "\" fillstyle solid noborder\n",
            chart->band_low, chart->band_high);
    if (chart->rule > 0)
        g_string_append_printf(figure->script,
                               "set arrow from first %g, graph 0 to first %g, graph 1 nohead back "
                               "linecolor \"" GB_FAINT_INK "\"\n",
                               chart->rule, chart->rule);
}

static size_t lay_out_rows(gb_figure *figure, const gb_chart *chart, size_t first) {
    const gb_page *page = figure->page;
    const gb_chart_row *rows = (const gb_chart_row *)chart->rows->data + first;
    table laid = {figure,
                  chart,
                  rows,
                  .count = rows_that_fit(rows, chart->rows->len - first),
                  .is_narrow = page->width < 45 * page->font,
                  .panel.traces = gb_chart_array(chart, sizeof(gb_trace))};
    place_columns(&laid);
    if (laid.is_narrow || !laid.has_short_labels || !chart->x.is_log)
        lay_out_legend(figure, chart);
    laid.axes.top = figure->bottom;
    for (size_t i = 0; i < laid.count; i++)
        (rows[i].is_heading ? place_heading : place_row)(&laid, &rows[i]);
    laid.axes.bottom = figure->bottom += 0.2 * page->font;
    figure->bottom += chart->x.has_values ? 1.7 * page->font : 0.4 * page->font;
    lay_out_footer(figure, chart, laid.axes.left, laid.axes.right);

    gb_scale x = gb_fit_axis(&chart->x, laid.axes.right - laid.axes.left, page->font, true);
    gb_scale y = {.start = (laid.axes.bottom - laid.axes.top) / gb_line_height(page)};
    gb_figure_place_axes(figure, laid.axes);
    gb_figure_scale(figure, 'x', &x, true);
    gb_figure_scale(figure, 'y', &y, false);
    g_string_append(figure->script, "set border 1\n");
    if (chart->x.has_values)
        draw_references(figure, chart);
    gb_figure_plot(figure, laid.panel.traces, 0);
    return first + laid.count < chart->rows->len ? first + laid.count : 0;
}

/* Panels: a grid of small plots with one label for each axis. */

enum { MOST_PANELS = 36 };

typedef struct {
    gb_figure *figure;
    const gb_chart *chart;
    const gb_panel *panels;
    size_t count, columns;
    gb_axis x[MOST_PANELS], y[MOST_PANELS]; /* of each panel, with room for its data */
    double left;                            /* of the grid, right of the y axis's label */
    double gutter;                          /* for a panel's y tics */
    double width, height;                   /* of a panel's axes */
} grid;

static void include_traces(const gb_panel *panel, gb_axis *x, gb_axis *y) {
    GB_EACH_IN (const gb_trace, trace, panel->traces) {
        bool is_wide = gb_is_boxes(trace->kind) || trace->kind == GB_X_INTERVALS;
        bool is_tall = gb_is_boxes(trace->kind) || trace->kind == GB_Y_INTERVALS;
        GB_EACH_IN (const gb_datum, datum, trace->data) {
            if (trace->kind == GB_AS_GUIDE || !isfinite(datum->y))
                continue;
            gb_axis_include(x, is_wide ? datum->left : datum->x);
            gb_axis_include(x, is_wide ? datum->right : datum->x);
            gb_axis_include(y, is_tall ? datum->bottom : datum->y);
            gb_axis_include(y, is_tall ? datum->top : datum->y);
        }
    }
}

static void share(gb_axis *axes, size_t count) {
    for (size_t i = 1; i < count; i++)
        gb_axis_merge(axes, &axes[i]);
    for (size_t i = 1; i < count; i++)
        axes[i] = *axes;
}

static void find_axes(grid *laid) {
    for (size_t i = 0; i < laid->count; i++) {
        laid->x[i] = laid->panels[i].x;
        laid->y[i] = laid->panels[i].y;
        include_traces(&laid->panels[i], &laid->x[i], &laid->y[i]);
    }
    if (!laid->chart->has_own_x)
        share(laid->x, laid->count);
    if (!laid->chart->has_own_y)
        share(laid->y, laid->count);
}

static size_t rows_for(size_t items, size_t columns) {
    return items > columns && columns ? (items + columns - 1) / columns : 1;
}

/* Leaves room for the tics that stick out on both sides. */
static double gap_between_panels(const grid *laid) {
    double em = laid->figure->page->font;
    return GB_TIC_OVERHANG * em + (laid->chart->has_own_y ? laid->gutter : GB_TIC_OVERHANG * em);
}

static void size_panels(grid *laid) {
    const gb_page *page = laid->figure->page;
    const gb_chart *chart = laid->chart;
    double em = page->font, margin = gb_page_margin(page);
    size_t most = (size_t)fmax(1, (page->width - 2 * margin) / (chart->panel_width * em));
    size_t rows = rows_for(laid->count, most);
    laid->columns = rows_for(laid->count, rows);
    double tallest = fmin(chart->panel_height, rows > 2 ? 7.5 : rows > 1 ? 13 : INFINITY);
    laid->height = fmin(tallest * em, 0.6 * page->width / (double)laid->columns +
                                          (laid->columns > 1 ? 3 * em : 0));
    laid->left = margin + gb_text_height(page, chart->y_label,
                                         (double)rows * (laid->height + 2 * em), false);
    for (size_t i = 0; i < laid->count; i++) {
        gb_scale y = gb_fit_axis(&laid->y[i], laid->height, em, false);
        laid->gutter = fmax(laid->gutter, em);
        GB_EACH (tic, y.tics, y.tic_count)
            laid->gutter = fmax(laid->gutter, gb_text_pixels(tic->text, em) + em);
    }
    double room = page->width - margin - GB_TIC_OVERHANG * em - laid->left - laid->gutter;
    laid->width =
        (room + gap_between_panels(laid)) / (double)laid->columns - gap_between_panels(laid);
}

/* A panel's own y tics leave its title more room. */
static double title_lead(const grid *laid) {
    return laid->chart->has_own_y ? laid->gutter - 0.9 * laid->figure->page->font : 0;
}

static double title_indent(const grid *laid, const gb_panel *panel) {
    return panel->mark.colour ? 1.2 * laid->figure->page->font : 0;
}

static double title_width(const grid *laid, const gb_panel *panel) {
    return laid->width + title_lead(laid) + laid->figure->page->font - title_indent(laid, panel);
}

static double title_height(const grid *laid, const gb_panel *panel) {
    const gb_page *page = laid->figure->page;
    return gb_text_height(page, panel->title, title_width(laid, panel), false) +
           gb_text_height(page, panel->subtitle, title_width(laid, panel), false);
}

static double titles_height(const grid *laid, size_t first) {
    double height = 0;
    for (size_t i = first; i < first + laid->columns && i < laid->count; i++)
        height = fmax(height, title_height(laid, &laid->panels[i]));
    return height + 0.6 * laid->figure->page->font;
}

/* A name that its box cannot hold is left out. */
static void name_boxes(gb_figure *figure, const GArray *boxes, gb_box axes, const gb_scale *x,
                       const gb_scale *y) {
    double across = (axes.right - axes.left) / (x->end - x->start);
    double up = (axes.bottom - axes.top) / (y->end - y->start), em = figure->page->font;
    GB_EACH_IN (const gb_datum, box, boxes) {
        double width = across * (box->right - box->left);
        if (gb_text_pixels(box->name, em) <= width && em <= up * (box->top - box->bottom))
            gb_figure_text(figure, box->name, axes.left + across * (box->x - x->start),
                           axes.bottom - up * (box->y - y->start) -
                               gb_line_height(figure->page) / 2,
                           width + em, (gb_lettering){.alignment = GB_CENTRE});
    }
}

static void draw_panel(const grid *laid, size_t index, double row_top, double top) {
    gb_figure *figure = laid->figure;
    const gb_panel *panel = &laid->panels[index];
    double em = figure->page->font;
    size_t column = index % laid->columns;
    double left =
        laid->left + laid->gutter + (double)column * (laid->width + gap_between_panels(laid));
    gb_box axes = {left, top, left + laid->width, top + laid->height};
    gb_figure_place_axes(figure, axes);

    double x = left - title_lead(laid), y = row_top;
    if (panel->mark.colour)
        gb_figure_point(figure, x + 0.45 * em, y + gb_line_height(figure->page) / 2, panel->mark);
    x += title_indent(laid, panel);
    y += gb_figure_text(figure, panel->title, x, y, title_width(laid, panel), (gb_lettering){0});
    gb_figure_text(figure, panel->subtitle, x, y, title_width(laid, panel),
                   (gb_lettering){.ink = GB_FAINT_INK});

    gb_scale across = gb_fit_axis(&laid->x[index], laid->width, em, true);
    gb_scale up = gb_fit_axis(&laid->y[index], laid->height, em, false);
    gb_figure_scale(figure, 'x', &across, true);
    gb_figure_scale(figure, 'y', &up, column == 0 || laid->chart->has_own_y);
    GB_EACH_IN (const gb_trace, trace, panel->traces)
        if (trace->kind == GB_IN_NAMED_BOXES)
            name_boxes(figure, trace->data, axes, &across, &up);
    if (up.gap > 0)
        g_string_append_printf(
            figure->script,
            "set arrow from graph 0, first %g to graph 1, first %g nohead back dashtype 3 "
            "linecolor \"#999999\"\n",
            up.gap, up.gap);
    gb_figure_plot(figure, panel->traces, up.zero);
}

static size_t lay_out_panels(gb_figure *figure, const gb_chart *chart, size_t first) {
    const gb_page *page = figure->page;
    size_t left_over = chart->panels->len - first;
    grid laid = {figure, chart, (const gb_panel *)chart->panels->data + first,
                 .count = MIN(left_over, MOST_PANELS)};
    find_axes(&laid);
    size_panels(&laid);
    lay_out_legend(figure, chart);

    /* Text is drawn with the next panel, so all that surrounds the grid comes first. */
    double top = figure->bottom, below_axes = 2.1 * page->font;
    for (size_t i = 0; i < laid.count; i += laid.columns)
        figure->bottom += titles_height(&laid, i) + laid.height + below_axes;
    double middle = (top + titles_height(&laid, 0) + figure->bottom - below_axes) / 2;
    gb_figure_text(figure, chart->y_label, gb_page_margin(page), middle,
                   (double)rows_for(laid.count, laid.columns) * (laid.height + 2 * page->font),
                   (gb_lettering){.alignment = GB_UPWARDS});
    figure->bottom -= 0.4 * page->font;
    lay_out_footer(figure, chart, laid.left + laid.gutter,
                   page->width - gb_page_margin(page) - GB_TIC_OVERHANG * page->font);

    for (size_t i = 0; i < laid.count; i++) {
        double titles = titles_height(&laid, i - i % laid.columns);
        draw_panel(&laid, i, top, top + titles);
        if ((i + 1) % laid.columns == 0)
            top += titles + laid.height + below_axes;
    }
    return left_over > laid.count ? first + laid.count : 0;
}

size_t gb_lay_out_chart(gb_figure *figure, const gb_chart *chart, size_t first) {
    const gb_page *page = figure->page;
    double margin = gb_page_margin(page);
    const char *title = page->title ? page->title : chart->title;
    gb_append_escaped(figure->data, gb_escape_terminal,
                      "# %s\n# x: %s\n# y: %s\n# Times are in nanoseconds.\n", chart->title,
                      chart->x_label, chart->y_label ? chart->y_label : "the row");
    figure->bottom += gb_figure_text(figure, title, margin, figure->bottom,
                                     page->width - 2 * margin, (gb_lettering){.is_bold = true});
    figure->bottom += *title ? 0.4 * page->font : 0;
    return chart->panels->len ? lay_out_panels(figure, chart, first)
                              : lay_out_rows(figure, chart, first);
}
