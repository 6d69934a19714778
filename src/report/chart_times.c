/* Time per variant and device: a row for each, with a point and its interval on a log axis. Bars
 * would mislead there, since their lengths depend on where the axis starts. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "report/charts.h"
#include "report/escape.h"

enum { AXES_WIDTH = 600, INDENT = 14, VALUES_WIDTH = 110, AXIS_LABEL_HEIGHT = 56 };

typedef struct {
    int rows, label_width;
    double least, most; /* most is 0 when nothing was timed */
} extent;

static extent measure(const gb_case_series *problem) {
    const gb_series *series = problem->series.items;
    extent size = {.rows = (int)problem->series.count, .least = INFINITY};
    for (size_t i = 0; i < problem->series.count; i = gb_variant_end(problem, i))
        size.rows++;
    for (size_t i = 0; i < problem->series.count; i++, series++) {
        size_t characters = gb_text_width(series->variant) > gb_text_width(series->device)
                                ? gb_text_width(series->variant)
                                : gb_text_width(series->device);
        if ((int)characters * GB_CHARACTER_WIDTH > size.label_width)
            size.label_width = (int)characters * GB_CHARACTER_WIDTH;
        if (!series->remark) {
            size.least = fmin(size.least, (double)series->median_low);
            size.most = fmax(size.most, (double)series->median_high);
        }
    }
    return size;
}

static int row_middle(int top, int row) {
    return top + row * GB_LINE_HEIGHT + GB_LINE_HEIGHT / 2;
}

static void write_rows(gb_figure *figure, const gb_case_series *problem, int top, int right) {
    const gb_series *series = problem->series.items;
    fputs("# row median_ns low_ns high_ns\n", figure->data);
    int row = 0;
    for (size_t i = 0, variant_end = 0; i < problem->series.count; i++, series++, row++) {
        if (i == variant_end) {
            variant_end = gb_variant_end(problem, i);
            if (row > 0)
                fprintf(
                    figure->script,
                    "set arrow from screen across(%d), first %d - 0.5 to screen 1 - across(%d), "
                    "first %d - 0.5 nohead linecolor \"#bbbbbb\"\n",
                    GB_PAGE_MARGIN, row, GB_PAGE_MARGIN, row);
            gb_figure_label(figure, series->variant, GB_PAGE_MARGIN, row_middle(top, row++), "");
        }
        int y = row_middle(top, row);
        gb_figure_label(figure, series->device, GB_PAGE_MARGIN + INDENT, y,
                        "textcolor \"#555555\"");
        if (series->remark) {
            gb_figure_label(figure, series->remark, right + VALUES_WIDTH, y,
                            "right textcolor \"#A00000\"");
            continue;
        }
        gb_figure_label(figure, gb_duration_text((double)series->median).text, right + VALUES_WIDTH,
                        y, "right");
        fprintf(figure->data, "# %s on %s\n%d %" PRId64 " %" PRId64 " %" PRId64 "\n\n\n",
                series->variant, series->device, row, series->median, series->median_low,
                series->median_high);
    }
}

static void write_plot(gb_figure *figure, const gb_case_series *problem) {
    const gb_series *series = problem->series.items;
    fputs("set errorbars 1.6\nplot", figure->script);
    int block = 0;
    for (size_t i = 0; i < problem->series.count; i++, series++) {
        if (series->remark)
            continue;
        fprintf(figure->script,
                "%s \\\n    data index %d using 2:1:3:4 with xerrorbars pointtype %d "
                "pointsize 0.7 linewidth 1.2 linecolor \"%s\"",
                block ? "," : "", block, series->point_type, series->colour);
        block++;
    }
    /* gnuplot draws no labels without a plot, so this one lies outside the range. */
    fputs(block ? "\n" : " [0:1] -9\n", figure->script);
}

void gb_chart_times(gb_figure *figure, const gb_case_series *problem) {
    extent size = measure(problem);
    int left = GB_PAGE_MARGIN + 2 * INDENT + size.label_width, right = left + AXES_WIDTH;
    int width = right + VALUES_WIDTH + GB_PAGE_MARGIN;
    int top = gb_title_height(problem->name, width) + GB_LINE_HEIGHT / 2;
    int bottom = top + size.rows * GB_LINE_HEIGHT + GB_LINE_HEIGHT / 4;
    gb_figure_start_page(figure, width, bottom + AXIS_LABEL_HEIGHT, problem->name);
    gb_figure_place_axes(figure, left, top, right, bottom);
    fprintf(figure->script, "set border 1; unset ytics; set yrange [%d - 0.25:-0.5]\n", size.rows);
    if (size.most > 0)
        gb_figure_time_axis(figure, 'x', size.least, size.most, true);
    else
        fputs("unset xtics\n", figure->script);
    gb_figure_label(figure,
                    size.most > 0 ? "median time of a repetition, with its 95% interval (log scale)"
                                  : "nothing was timed",
                    (left + right) / 2, bottom + 2 * GB_LINE_HEIGHT, "center");
    write_rows(figure, problem, top, right);
    write_plot(figure, problem);
}
