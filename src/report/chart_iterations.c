/* Time per iteration: a panel for each variant and a line for each device, on one log scale.
 * Beneath come the legend and the results that have no line. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/charts.h"
#include "report/escape.h"

enum { MOST_COLUMNS = 4, LEFT = 100, AXES_WIDTH = 900, PANEL_GAP = 24, PANEL_HEIGHT = 280 };
enum { WIDTH = LEFT + AXES_WIDTH + 2 * GB_PAGE_MARGIN, ROW_HEIGHT = PANEL_HEIGHT + 76 };
enum { SAMPLE_WIDTH = 44, MOST_POINTS = 20 };

typedef struct {
    gb_list legend; /* of const gb_series *, one for each device */
    int panels, columns, missing, legend_columns;
    int64_t last_iteration;
    double least, most;
} extent;

static bool any_iterations(const gb_case_series *problem, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        if (((const gb_series *)problem->series.items)[i].iterations.count)
            return true;
    return false;
}

bool gb_has_iterations(const gb_case_series *problem) {
    return any_iterations(problem, 0, problem->series.count);
}

static void add_to_legend(extent *size, const gb_series *series) {
    const gb_series **entries = size->legend.items;
    for (size_t i = 0; i < size->legend.count; i++)
        if (strcmp(entries[i]->device, series->device) == 0)
            return;
    gb_list_add(&size->legend, &series);
    int width = SAMPLE_WIDTH + (int)gb_text_width(series->device) * GB_CHARACTER_WIDTH;
    while (size->legend_columns > 1 && size->legend_columns * width > AXES_WIDTH)
        size->legend_columns--;
}

static extent measure(const gb_case_series *problem) {
    extent size = {.legend = {.item_size = sizeof(void *)}, .legend_columns = 5, .least = INFINITY};
    for (size_t i = 0; i < problem->series.count; i = gb_variant_end(problem, i))
        size.panels += any_iterations(problem, i, gb_variant_end(problem, i));
    const gb_series *series = problem->series.items;
    for (size_t i = 0; i < problem->series.count; i++, series++) {
        if (series->iterations.count)
            add_to_legend(&size, series);
        else
            size.missing++;
        const gb_iteration_time *time = series->iterations.items;
        for (size_t j = 0; j < series->iterations.count; j++, time++) {
            size.least = fmin(size.least, (double)time->median);
            size.most = fmax(size.most, (double)time->median);
            if (time->iteration > size.last_iteration)
                size.last_iteration = time->iteration;
        }
    }
    return size;
}

static int rows_for(int items, int columns) {
    return (items + columns - 1) / columns;
}

static void write_legend(gb_figure *figure, const extent *size, int top) {
    for (int i = 0; i < (int)size->legend.count; i++) {
        const gb_series *series = ((const gb_series **)size->legend.items)[i];
        int x = LEFT + i % size->legend_columns * AXES_WIDTH / size->legend_columns;
        int y = top + i / size->legend_columns * GB_LINE_HEIGHT;
        fprintf(figure->script,
                "set arrow from screen across(%d), screen down(%d) rto screen across(30), screen 0 "
                "nohead linewidth 1.5 dashtype %d linecolor \"%s\"\n",
                x, y, series->dash_type, series->colour);
        char *point = gb_format("point pointtype %d pointsize 0.8 linecolor \"%s\"",
                                series->point_type, series->colour);
        gb_figure_label(figure, "", x + 15, y, point);
        gb_figure_label(figure, series->device, x + 36, y, "");
        free(point);
    }
}

static void write_missing(gb_figure *figure, const gb_case_series *problem, int y) {
    const gb_series *series = problem->series.items;
    for (size_t i = 0; i < problem->series.count; i++, series++) {
        if (series->iterations.count)
            continue;
        char *text = gb_format("%s: %s on %s", series->remark ? series->remark : "no iterations",
                               series->variant, series->device);
        gb_shorten_text(text, AXES_WIDTH / GB_CHARACTER_WIDTH);
        gb_figure_label(figure, text, LEFT, y, "textcolor \"#A00000\"");
        free(text);
        y += GB_LINE_HEIGHT;
    }
}

/* Iterations are whole, so the step is 1, 2 or 5 times a power of ten. */
static void set_iteration_axis(gb_figure *figure, int64_t last) {
    int64_t step = 1;
    for (int i = 0; last / step > 4; i++)
        step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    double room = fmax(0.5, 0.04 * (double)last);
    fprintf(figure->script, "set xrange [%g:%g]; set xtics 0, %" PRId64 "; set border 3\n", -room,
            (double)last + room, step);
}

static void write_lines(gb_figure *figure, const gb_series *series, size_t count, int *block) {
    const char *separator = "plot";
    for (size_t i = 0; i < count; i++, series++) {
        if (!series->iterations.count)
            continue;
        fprintf(figure->data, "# %s on %s\n", series->variant, series->device);
        const gb_iteration_time *time = series->iterations.items;
        for (size_t j = 0; j < series->iterations.count; j++, time++)
            fprintf(figure->data, "%" PRId64 " %" PRId64 "\n", time->iteration, time->median);
        fputs("\n\n", figure->data);
        fprintf(figure->script,
                "%s \\\n    data index %d with linespoints pointtype %d pointsize 0.6 "
                "pointinterval %d linewidth 1.5 dashtype %d linecolor \"%s\"",
                separator, (*block)++, series->point_type,
                rows_for((int)series->iterations.count, MOST_POINTS), series->dash_type,
                series->colour);
        separator = ",";
    }
    fputs("\nunset label; unset arrow\n", figure->script);
}

static void place_panel(gb_figure *figure, const extent *size, int panel, int top,
                        const char *variant) {
    int pitch = (AXES_WIDTH + PANEL_GAP) / size->columns, column = panel % size->columns;
    int left = LEFT + column * pitch, right = left + pitch - PANEL_GAP;
    top += panel / size->columns * ROW_HEIGHT + GB_LINE_HEIGHT + GB_LINE_HEIGHT / 2;
    int bottom = top + PANEL_HEIGHT;
    gb_figure_place_axes(figure, left, top, right, bottom);
    gb_figure_time_axis(figure, 'y', size->least, size->most, column == 0);
    gb_figure_label(figure, variant, (left + right) / 2, top - GB_LINE_HEIGHT * 2 / 3, "center");
    gb_figure_label(figure, "iteration", (left + right) / 2, bottom + 36, "center");
    if (column == 0)
        gb_figure_label(figure, "median time of an iteration (log scale)", GB_PAGE_MARGIN + 6,
                        (top + bottom) / 2, "center rotate by 90");
}

/* As many panels in a row as leave room for the longest variant's name above one. */
static int count_columns(const gb_case_series *problem, int panels) {
    int columns = MOST_COLUMNS;
    const gb_series *series = problem->series.items;
    for (size_t i = 0; i < problem->series.count; i++, series++) {
        int width = (int)gb_text_width(series->variant) * GB_CHARACTER_WIDTH;
        while (columns > 1 && (columns > panels || columns * width > AXES_WIDTH))
            columns--;
    }
    return columns;
}

void gb_chart_iterations(gb_figure *figure, const gb_case_series *problem) {
    extent size = measure(problem);
    size.columns = count_columns(problem, size.panels);
    int top = gb_title_height(problem->name, WIDTH);
    int legend_top = top + rows_for(size.panels, size.columns) * ROW_HEIGHT + GB_LINE_HEIGHT;
    int missing_top =
        legend_top + rows_for((int)size.legend.count, size.legend_columns) * GB_LINE_HEIGHT + 6;
    gb_figure_start_page(figure, WIDTH, missing_top + size.missing * GB_LINE_HEIGHT + 4,
                         problem->name);
    write_legend(figure, &size, legend_top);
    write_missing(figure, problem, missing_top);
    set_iteration_axis(figure, size.last_iteration);
    fputs("# iteration median_ns\n", figure->data);
    fputs("set multiplot\n", figure->script);
    const gb_series *series = problem->series.items;
    int panel = 0, block = 0;
    for (size_t first = 0, end; first < problem->series.count; first = end) {
        end = gb_variant_end(problem, first);
        if (!any_iterations(problem, first, end))
            continue;
        place_panel(figure, &size, panel++, top, series[first].variant);
        write_lines(figure, &series[first], end - first, &block);
    }
    fputs("unset multiplot\n", figure->script);
    gb_list_free(&size.legend);
}
