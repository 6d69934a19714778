/* Places a chart on a figure. Each part starts at the figure's bottom, and moves that down. */
#include <math.h>

#include "format/format.h"
#include "plot/figure.h"

enum { MOST_ROWS = 80, MOST_PANELS = 36, MOST_NAMED = 4 };

static void add_paragraph(gb_figure *figure, const char *text, const char *ink, bool is_bold) {
    figure->bottom += GB_WRITE(figure, text, figure->left, figure->bottom,
                               figure->right - figure->left, .ink = ink, .is_bold = is_bold);
}

static void lay_out_legend(gb_figure *figure) {
    double em = figure->em, x = figure->left, height = 0;
    GB_EACH_IN (const gb_key, key, figure->chart->legend) {
        gb_style style = key->style;
        double sample = em * (!style.dash ? 0.9 : style.dash == 1 ? 1.8 : 2.8);
        double indent = sample + 0.4 * em, width = indent + gb_text_pixels(key->text, em);
        /* Keys for shapes do not share a line with keys for colours. */
        if (x > figure->left && (x + width > figure->right ||
                                 (style.point && !key[-1].style.point && !key[-1].style.dash))) {
            figure->bottom += height;
            x = figure->left;
        }
        double y = figure->bottom + figure->line / 2;
        if (style.dash)
            gb_figure_line(figure, (gb_box){x, y, x + sample, y}, style);
        if (style.point)
            gb_figure_point(figure, x + sample / 2, y, style);
        if (!style.dash && !style.point)
            gb_figure_fill(figure, (gb_box){x, y - sample / 2, x + sample, y + sample / 2},
                           style.colour);
        height = GB_WRITE(figure, key->text, x + indent, figure->bottom,
                          .width = figure->right - x - indent);
        x += width + em;
    }
    figure->bottom += height ? height + 0.4 * em : 0;
}

/* The axis's label is centred on it, as far as the page allows. */
static void lay_out_footer(gb_figure *figure, double middle) {
    const gb_chart *chart = figure->chart;
    double width = figure->right - figure->left;
    double half = fmin(gb_text_pixels(chart->x_label, figure->em), width) / 2;
    figure->bottom +=
        GB_WRITE(figure, chart->x_label, CLAMP(middle, figure->left + half, figure->right - half),
                 figure->bottom, width, .alignment = GB_CENTRE);
    figure->bottom += chart->notes->len ? 0.4 * figure->em : 0;
    GB_EACH_IN (const gb_note, note, chart->notes) {
        const char *text = note->text;
        for (size_t i = 0; i < MIN(note->items->len, MOST_NAMED); i++)
            text = gb_join(text, i ? "; " : ": ", note->items->pdata[i]);
        if (note->items->len > MOST_NAMED)
            text = gb_intern("%s; and %u more", text, note->items->len - MOST_NAMED);
        add_paragraph(figure, text, note->ink, false);
    }
}

/* ---- Rows: a label, marks along one axis, and a value. The y axis counts lines downwards ---- */

/* In lines. Points of one row stand a little above each other, so that none hides another. */
#define POINT_PITCH 0.3
#define ROW_PADDING 0.12

typedef struct {
    double label_left, label_width, label_bottom;
    gb_box axes;
    gb_scale x;
    GArray *traces;
} table;

/* If several headings each have one row, and those have one label, the two change places. */
static void fold_headings(GArray *rows) {
    const gb_chart_row *first = (gb_chart_row *)rows->data;
    GB_EACH_IN (const gb_chart_row, row, rows)
        if (rows->len < 2 || !row->heading || !g_str_equal(row->label, first->label) ||
            (row > first && g_str_equal(row->heading, row[-1].heading)))
            return;
    GB_EACH_IN (gb_chart_row, row, rows) {
        const char *label = row->label;
        row->label = row->heading;
        row->heading = label;
    }
}

static void place_columns(const gb_figure *figure, table *laid) {
    double em = figure->em, value_width = 0;
    laid->label_left = figure->left;
    GB_EACH_IN (const gb_chart_row, row, figure->chart->rows) {
        laid->label_left = row->heading ? 2 * figure->left : laid->label_left;
        laid->label_width = fmax(laid->label_width, gb_text_pixels(row->label, em));
        value_width = fmax(value_width, gb_text_pixels(row->value, row->is_bold ? 1.15 * em : em));
    }
    laid->label_width = fmin(laid->label_width, 0.36 * figure->page->width);
    laid->axes.left = laid->label_left + fmax(laid->label_width + 0.6 * em, GB_TIC_OVERHANG * em);
    laid->axes.right = figure->right - fmax(value_width + 0.8 * em, GB_TIC_OVERHANG * em);
    laid->x = gb_fit_axis(&figure->chart->x, laid->axes.right - laid->axes.left, em, true);
}

static double spread_of(const gb_chart_row *row) {
    const gb_mark *marks = (const gb_mark *)row->marks->data;
    return row->marks->len && marks->style.point ? POINT_PITCH * (double)(row->marks->len - 1) : 0;
}

static void place_heading(gb_figure *figure, const char *heading) {
    double inset = 0.3 * figure->em, top = figure->bottom;
    figure->bottom +=
        GB_WRITE(figure, heading, figure->left + inset, top,
                 figure->right - figure->left - 2 * inset, .is_bold = figure->chart->is_summary);
    gb_figure_fill(figure, (gb_box){figure->left, top, figure->right, figure->bottom}, "#eeeeee");
}

/* A row with a caption and no label continues the one above, whose label may reach down to it. */
static bool is_sequel(const gb_chart_row *row) {
    return row->caption && !*row->label;
}

static void place_row(gb_figure *figure, table *laid, const gb_chart_row *row, bool has_sequel) {
    const gb_mark *marks = (const gb_mark *)row->marks->data;
    double line = figure->line, top = figure->bottom + ROW_PADDING * line / 2;
    double text_height = gb_text_height(figure, row->label, laid->label_width);
    double height = fmax(text_height, (1 + spread_of(row)) * line);
    double start = laid->axes.left + gb_position(&laid->x, figure->chart->rule) + 0.4 * figure->em;
    double caption_height =
        GB_WRITE(figure, row->caption, start, top,
                 .width = (row->value ? laid->axes.right : figure->right) - start);
    /* A box is as tall as the caption on it. */
    double middle = top + (row->caption ? caption_height : height) / 2;
    double half = row->caption ? caption_height / line / 2 - 0.03 : 0.38;
    laid->label_bottom = fmax(laid->label_bottom, top + height);
    height = fmax(caption_height, has_sequel ? 0 : laid->label_bottom - top);
    if (row->marks->len == 1 && marks->style.point)
        gb_figure_line(figure, (gb_box){laid->axes.left, middle, laid->axes.right, middle},
                       (gb_style){"#f0f0f0", .dash = 1});
    GB_WRITE(figure, row->label, laid->label_left, fmax(top, middle - text_height / 2),
             .width = laid->label_width);
    GB_WRITE(figure, row->value, figure->right - 0.3 * figure->em, middle - line / 2, figure->right,
             GB_RIGHT, row->ink, row->is_bold);
    double y = round(100 * (middle - laid->axes.top) / line) / 100 - spread_of(row) / 2;
    GB_EACH (mark, marks, row->marks->len) {
        gb_draw(laid->traces,
                (gb_trace){mark->style.point ? GB_X_INTERVALS : GB_BOXES, mark->style,
                           .name = mark->style.colour},
                (gb_datum){mark->value, y, mark->low, mark->high, y + half, y - half, mark->name});
        y += mark->style.point ? POINT_PITCH : 0;
    }
    figure->bottom += height + ROW_PADDING * line;
}

static void draw_references(gb_figure *figure) {
    const gb_chart *chart = figure->chart;
    g_string_append(figure->script, "set border 1\n");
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

static void lay_out_rows(gb_figure *figure, const gb_chart_row *rows, size_t count) {
    g_autoptr(GArray) traces = gb_new_traces();
    table laid = {.axes.top = figure->bottom, .traces = traces};
    fold_headings(figure->chart->rows);
    place_columns(figure, &laid);
    GB_EACH (row, rows, count) {
        if (row == rows || g_strcmp0(row->heading, row[-1].heading) != 0)
            place_heading(figure, row->heading);
        else if (spread_of(row) + spread_of(row - 1) > 0 || (row->caption && !is_sequel(row)))
            gb_figure_line(figure,
                           (gb_box){laid.label_left, figure->bottom, figure->right, figure->bottom},
                           (gb_style){"#e4e4e4", .dash = 1});
        place_row(figure, &laid, row, row + 1 < rows + count && is_sequel(row + 1));
    }
    laid.axes.bottom = figure->bottom += 0.2 * figure->em;
    figure->bottom += (laid.x.tic_count ? 1.7 : 0.4) * figure->em;
    lay_out_footer(figure, (laid.axes.left + laid.axes.right) / 2);
    draw_references(figure);
    gb_scale y = {.start = (laid.axes.bottom - laid.axes.top) / figure->line};
    gb_figure_plot(figure, laid.axes, &laid.x, &y, traces);
}

/* ---- Panels: a grid of small plots with one label for each axis ---- */

typedef struct {
    size_t columns, rows;
    bool shares_y;        /* all do; then only the first column has y tics */
    double left;          /* of the first axes */
    double gutter;        /* for a panel's y tics */
    double gap;           /* between panels, with room for the tics that stick out on both sides */
    double width, height; /* of a panel's axes */
} grid;

static void include_traces(gb_panel *panel) {
    GB_EACH_IN (const gb_trace, trace, panel->traces) {
        bool is_wide = trace->kind >= GB_BOXES, is_tall = is_wide || trace->kind == GB_Y_INTERVALS;
        GB_EACH_IN (const gb_datum, datum, trace->data) {
            if (trace->kind == GB_GUIDE || !isfinite(datum->y))
                continue;
            gb_axis_include(&panel->x, is_wide ? datum->left : datum->x,
                            is_wide ? datum->right : NAN);
            gb_axis_include(&panel->y, is_tall ? datum->bottom : datum->y,
                            is_tall ? datum->top : NAN);
        }
    }
}

static void find_axes(GArray *panels) {
    GB_EACH_IN (gb_panel, panel, panels)
        include_traces(panel);
    GB_EACH_IN (gb_panel, panel, panels) {
        GB_EACH_IN (const gb_panel, other, panels) {
            gb_axis_merge(&panel->x, &other->x);
            gb_axis_merge(&panel->y, &other->y);
        }
    }
}

static grid size_panels(const gb_figure *figure, const gb_panel *panels, size_t count) {
    const gb_chart *chart = figure->chart;
    double em = figure->em, overhang = GB_TIC_OVERHANG * em;
    double most = floor((figure->right - figure->left) /
                        (em * (chart->panel_width ? chart->panel_width : 17)));
    grid laid = {
        .rows = (size_t)ceil((double)count / fmax(most, 1)), .shares_y = true, .gutter = em};
    laid.columns = (count + laid.rows - 1) / laid.rows;
    double tallest =
        fmin(chart->panel_height ? chart->panel_height : 22, laid.rows > 2   ? 7.5
                                                             : laid.rows > 1 ? 13
                                                                             : INFINITY);
    laid.height = fmin(tallest * em, 0.6 * figure->page->width / (double)laid.columns +
                                         (laid.columns > 1 ? 3 * em : 0));
    GB_EACH (panel, panels, count) {
        gb_scale y = gb_fit_axis(&panel->y, laid.height, em, false);
        laid.shares_y &= panel->y.group == panels->y.group;
        GB_EACH (tic, y.tics, y.tic_count)
            laid.gutter = fmax(laid.gutter, gb_text_pixels(tic->text, em) + em);
    }
    laid.left = figure->left + laid.gutter +
                gb_text_height(figure, chart->y_label, (double)laid.rows * (laid.height + 2 * em));
    laid.gap = overhang + (laid.shares_y ? overhang : laid.gutter);
    laid.width =
        (figure->right - overhang - laid.left + laid.gap) / (double)laid.columns - laid.gap;
    return laid;
}

/* Gives its height. A panel's own y tics leave its title more room. */
static double place_title(gb_figure *figure, const grid *laid, const gb_panel *panel, double left) {
    double em = figure->em, x = laid->shares_y ? left : left - laid->gutter + 0.9 * em;
    if (panel->mark.colour) {
        gb_figure_point(figure, x + 0.45 * em, figure->bottom + figure->line / 2, panel->mark);
        x += 1.2 * em;
    }
    double width = left + laid->width + em - x;
    double height = GB_WRITE(figure, panel->title, x, figure->bottom, .width = width);
    return height + GB_WRITE(figure, panel->subtitle, x, figure->bottom + height, width,
                             .ink = GB_FAINT_INK);
}

/* A name that its box cannot hold is left out. */
static void name_boxes(gb_figure *figure, const GArray *boxes, gb_box axes, const gb_scale *x,
                       const gb_scale *y) {
    GB_EACH_IN (const gb_datum, box, boxes) {
        double width = gb_position(x, box->right) - gb_position(x, box->left);
        if (gb_text_pixels(box->name, figure->em) <= width &&
            figure->em <= gb_position(y, box->top) - gb_position(y, box->bottom))
            GB_WRITE(figure, box->name, axes.left + gb_position(x, box->x),
                     axes.bottom - gb_position(y, box->y) - figure->line / 2, width + figure->em,
                     .alignment = GB_CENTRE);
    }
}

static void draw_panel(gb_figure *figure, const gb_panel *panel, gb_box axes, bool has_y_tics) {
    gb_scale x = gb_fit_axis(&panel->x, axes.right - axes.left, figure->em, true);
    gb_scale y = gb_fit_axis(&panel->y, axes.bottom - axes.top, figure->em, false);
    GB_EACH (tic, y.tics, has_y_tics ? 0 : y.tic_count)
        tic->text = "";
    GB_EACH_IN (const gb_trace, trace, panel->traces)
        if (trace->kind == GB_NAMED_BOXES)
            name_boxes(figure, trace->data, axes, &x, &y);
    gb_figure_plot(figure, axes, &x, &y, panel->traces);
}

/* Text is drawn with the next plot, so all that surrounds the panels comes first. */
static void lay_out_panels(gb_figure *figure, const gb_panel *panels, size_t count) {
    find_axes(figure->chart->panels);
    grid laid = size_panels(figure, panels, count);
    gb_box axes[MOST_PANELS] = {0};
    for (size_t first = 0; first < count; first += laid.columns) {
        size_t end = MIN(count, first + laid.columns);
        double titles = 0;
        for (size_t i = first; i < end; i++) {
            axes[i].left = laid.left + (double)(i - first) * (laid.width + laid.gap);
            titles = fmax(titles, place_title(figure, &laid, &panels[i], axes[i].left));
        }
        double top = figure->bottom + titles + 0.6 * figure->em;
        for (size_t i = first; i < end; i++)
            axes[i] = (gb_box){axes[i].left, top, axes[i].left + laid.width, top + laid.height};
        figure->bottom = top + laid.height + 2.1 * figure->em;
    }
    GB_WRITE(figure, figure->chart->y_label, figure->left, (axes->top + axes[count - 1].bottom) / 2,
             (double)laid.rows * (laid.height + 2 * figure->em), .alignment = GB_UPWARDS);
    figure->bottom -= 0.4 * figure->em;
    lay_out_footer(figure, (laid.left + axes[laid.columns - 1].right) / 2);
    for (size_t i = 0; i < count; i++)
        draw_panel(figure, &panels[i], axes[i], i % laid.columns == 0 || !laid.shares_y);
}

size_t gb_lay_out_chart(gb_figure *figure, size_t first) {
    const gb_chart *chart = figure->chart;
    const char *title = figure->page->title ? figure->page->title : chart->title;
    gb_append_escaped(figure->data, gb_escape_terminal,
                      "# %s\n# x: %s\n# y: %s\n# Times are in nanoseconds.\n", chart->title,
                      chart->x_label, chart->y_label ? chart->y_label : "the row");
    add_paragraph(figure, title, NULL, true);
    figure->bottom += *title ? 0.4 * figure->em : 0;
    lay_out_legend(figure);
    size_t all = chart->panels->len + chart->rows->len;
    size_t count = MIN(all - first, chart->rows->len ? MOST_ROWS : MOST_PANELS);
    if (chart->rows->len)
        lay_out_rows(figure, (gb_chart_row *)chart->rows->data + first, count);
    else
        lay_out_panels(figure, (gb_panel *)chart->panels->data + first, count);
    return (first + count) % all;
}
