/* Each trace becomes a block of the data file and a clause of a plot command. */
#include <math.h>

#include "format/escape.h"
#include "report/plot/figure.h"

/* A series with more has smaller ones. */
enum { MOST_FULL_POINTS = 10 };

static void write_datum(FILE *out, gb_trace_kind kind, const gb_datum *datum) {
    if (!isfinite(datum->y)) {
        fputc('\n', out);
        return;
    }
    if (!gb_is_boxes(kind))
        fprintf(out, "%.12g %.12g", datum->x, datum->y);
    if (kind == GB_X_INTERVALS || gb_is_boxes(kind))
        fprintf(out, "%s%.12g %.12g", gb_is_boxes(kind) ? "" : " ", datum->left, datum->right);
    if (kind == GB_Y_INTERVALS || gb_is_boxes(kind))
        fprintf(out, " %.12g %.12g", datum->bottom, datum->top);
    if (datum->name) {
        fputs(" # ", out);
        gb_print_escaped(datum->name, gb_escape_terminal, out);
    }
    fputc('\n', out);
}

/* Gives the number of points. Two empty lines would end the block, so breaks stand only between
 * points, one at a time. */
static int write_block(gb_figure *figure, const gb_trace *trace) {
    static const char *const columns[] = {[GB_AT_POINTS] = "x y",
                                          [GB_X_INTERVALS] = "x y x_low x_high",
                                          [GB_Y_INTERVALS] = "x y y_low y_high",
                                          [GB_IN_BOXES] = "left right bottom top",
                                          [GB_IN_FRAMED_BOXES] = "left right bottom top",
                                          [GB_AS_GUIDE] = "x y"};
    const gb_datum *data = trace->data.items;
    int points = 0;
    for (size_t i = 0; i < trace->data.count; i++) {
        if (!isfinite(data[i].y))
            continue;
        if (points++ == 0) {
            fprintf(figure->data, "\n\n# index %d: ", figure->blocks++);
            gb_print_escaped(trace->name, gb_escape_terminal, figure->data);
            fprintf(figure->data, "\n# %s\n", columns[trace->kind]);
        } else if (!isfinite(data[i - 1].y)) {
            write_datum(figure->data, trace->kind, &data[i - 1]);
        }
        write_datum(figure->data, trace->kind, &data[i]);
    }
    return points;
}

static void start_clause(gb_figure *figure, int *clauses) {
    fprintf(figure->script, "%s \\\n    data index %d using ", (*clauses)++ ? "," : "plot",
            figure->blocks - 1);
}

static void write_clauses(gb_figure *figure, const gb_trace *trace, int points, const char *y,
                          int *clauses) {
    gb_style style = trace->style;
    FILE *out = figure->script;
    if (gb_is_boxes(trace->kind)) {
        start_clause(figure, clauses);
        fprintf(out,
                "1:3:1:2:3:4 with boxxyerror fillstyle solid %s fillcolor \"%s\" linewidth 0.4",
                trace->kind == GB_IN_BOXES ? "noborder" : "border linecolor \"" GB_FAINT_INK "\"",
                style.colour);
        return;
    }
    if (style.dash) {
        start_clause(figure, clauses);
        fprintf(out, "1:%s with lines linewidth %g dashtype %d linecolor \"%s\"", y,
                trace->kind == GB_AS_GUIDE ? 1.1 : 1.5, style.dash, style.colour);
    }
    if (!style.point)
        return;
    start_clause(figure, clauses);
    if (trace->kind == GB_AT_POINTS)
        fprintf(out, "1:%s with points", y);
    else
        fprintf(out, "1:2:3:4 with %cerrorbars", trace->kind == GB_X_INTERVALS ? 'x' : 'y');
    double scale = trace->kind == GB_X_INTERVALS || points <= MOST_FULL_POINTS ? 1
                   : points <= 3 * MOST_FULL_POINTS                            ? 0.7
                                                                               : 0.45;
    fprintf(out, " pointtype %d pointsize %.2g linewidth %g linecolor \"%s\"", style.point,
            scale * gb_point_size(figure->page), scale < 0.5 ? 0.6 : 1.1, style.colour);
}

void gb_figure_plot(gb_figure *figure, const gb_list *traces, double zero) {
    char y[64] = "2";
    if (zero > 0)
        snprintf(y, sizeof y, "($2 > 0 ? $2 : %.12g)", zero);
    int clauses = 0;
    const gb_trace *trace = traces->items;
    for (size_t i = 0; i < traces->count; i++, trace++) {
        int points = write_block(figure, trace);
        if (points)
            write_clauses(figure, trace, points, y, &clauses);
    }
    /* gnuplot draws no labels without a plot, so this one lies outside the range. */
    fputs(clauses ? "\n" : "plot -1e9\n", figure->script);
    fputs("unset label; unset arrow; unset object\n", figure->script);
}
