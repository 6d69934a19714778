/* Panels: a grid of small plots with one label for each axis. */
#include <math.h>
#include <stdlib.h>

#include "report/plot/layout.h"

enum { MOST_PANELS = 36 };

typedef struct {
    gb_figure *figure;
    const gb_chart *chart;
    const gb_panel *panels;
    size_t count, columns;
    gb_axis *x, *y;       /* of each panel, with room for its data */
    double left;          /* of the grid, right of the y axis's label */
    double gutter;        /* for a panel's y tics */
    double width, height; /* of a panel's axes */
} grid;

static void include_traces(const gb_panel *panel, gb_axis *x, gb_axis *y) {
    const gb_trace *trace = panel->traces.items;
    for (size_t i = 0; i < panel->traces.count; i++, trace++) {
        const gb_datum *datum = trace->data.items;
        for (size_t j = 0; j < trace->data.count && trace->kind != GB_AS_GUIDE; j++, datum++) {
            bool is_wide = gb_is_boxes(trace->kind) || trace->kind == GB_X_INTERVALS;
            bool is_tall = gb_is_boxes(trace->kind) || trace->kind == GB_Y_INTERVALS;
            if (!isfinite(datum->y))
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
    laid->x = gb_new(2 * laid->count, sizeof *laid->x);
    laid->y = laid->x + laid->count;
    for (size_t i = 0; i < laid->count; i++) {
        laid->x[i] = laid->panels[i].x;
        laid->y[i] = laid->panels[i].y;
        include_traces(&laid->panels[i], &laid->x[i], &laid->y[i]);
    }
    if (laid->chart->shares_x)
        share(laid->x, laid->count);
    if (laid->chart->shares_y)
        share(laid->y, laid->count);
}

static size_t rows_for(size_t items, size_t columns) {
    return items > columns && columns ? (items + columns - 1) / columns : 1;
}

/* Leaves room for the tics that stick out on both sides. */
static double gap_between_panels(const grid *laid) {
    double em = laid->figure->page->font;
    return laid->chart->shares_y ? 2 * GB_TIC_OVERHANG * em : GB_TIC_OVERHANG * em + laid->gutter;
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
        laid->gutter = fmax(laid->gutter, gb_widest_tic(&y, em) + em);
    }
    double room = page->width - margin - GB_TIC_OVERHANG * em - laid->left - laid->gutter;
    laid->width =
        (room + gap_between_panels(laid)) / (double)laid->columns - gap_between_panels(laid);
}

/* A panel's own y tics leave its title more room. */
static double title_lead(const grid *laid) {
    return laid->chart->shares_y ? 0 : laid->gutter - 0.9 * laid->figure->page->font;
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

static void draw_panel(const grid *laid, size_t index, double row_top, double top) {
    gb_figure *figure = laid->figure;
    const gb_panel *panel = &laid->panels[index];
    double em = figure->page->font;
    size_t column = index % laid->columns;
    double left =
        laid->left + laid->gutter + (double)column * (laid->width + gap_between_panels(laid));
    gb_figure_place_axes(figure, (gb_box){left, top, left + laid->width, top + laid->height});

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
    gb_figure_scale(figure, 'y', &up, column == 0 || !laid->chart->shares_y);
    if (up.gap > 0)
        fprintf(figure->script,
                "set arrow from graph 0, first %g to graph 1, first %g nohead back dashtype 3 "
                "linecolor \"#999999\"\n",
                up.gap, up.gap);
    gb_figure_plot(figure, &panel->traces, up.zero);
}

size_t gb_lay_out_panels(gb_figure *figure, const gb_chart *chart, size_t first) {
    const gb_page *page = figure->page;
    size_t left_over = chart->panels.count - first;
    grid laid = {.figure = figure,
                 .chart = chart,
                 .panels = (const gb_panel *)chart->panels.items + first,
                 .count = left_over < MOST_PANELS ? left_over : MOST_PANELS};
    find_axes(&laid);
    size_panels(&laid);
    gb_lay_out_legend(figure, chart);

    /* Text is drawn with the next panel, so all that surrounds the grid comes first. */
    double top = figure->bottom, below_axes = 2.1 * page->font;
    for (size_t i = 0; i < laid.count; i += laid.columns)
        figure->bottom += titles_height(&laid, i) + laid.height + below_axes;
    double middle = (top + titles_height(&laid, 0) + figure->bottom - below_axes) / 2;
    gb_figure_text(figure, chart->y_label, gb_page_margin(page), middle,
                   (double)rows_for(laid.count, laid.columns) * (laid.height + 2 * page->font),
                   (gb_lettering){.alignment = GB_UPWARDS});
    figure->bottom -= 0.4 * page->font;
    gb_lay_out_footer(figure, chart, laid.left + laid.gutter,
                      page->width - gb_page_margin(page) - GB_TIC_OVERHANG * page->font);

    for (size_t i = 0; i < laid.count; i++) {
        double titles = titles_height(&laid, i - i % laid.columns);
        draw_panel(&laid, i, top, top + titles);
        if ((i + 1) % laid.columns == 0)
            top += titles + laid.height + below_axes;
    }
    free(laid.x);
    return left_over > laid.count ? first + laid.count : 0;
}
