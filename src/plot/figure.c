#include "plot/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "format/escape.h"

#define BOLD_WIDENING 1.14

gb_figure gb_new_figure(const gb_page *page) {
    return (gb_figure){page, gb_page_margin(page), 0, g_string_new(NULL), g_string_new(NULL)};
}

/* The scales make text, lines and points take the same share of the page in each format. */
static char *terminal(const gb_page *page) {
    double weight = page->font / 13, zoom = page->width < 800 ? 4 : 2;
    if (page->format == GB_IMAGE_SVG)
        return g_strdup_printf("svg size width, height linewidth %.3g dashlength 1.4", weight);
    if (page->format == GB_IMAGE_PNG)
        return g_strdup_printf("pngcairo size %g * width, %g * height fontscale %g linewidth %.3g "
                               "pointscale %g",
                               zoom, zoom, 0.75 * zoom, weight * zoom, zoom);
    return g_strdup_printf(
        "pdfcairo size width / 96.0, height / 96.0 fontscale 0.5625 linewidth %.3g "
        "pointscale 0.8",
        1.5 * weight);
}

static char *whole_script(const gb_figure *figure, const char *name) {
    const gb_page *page = figure->page;
    g_autofree char *device = terminal(page);
    return g_strdup_printf(
        "# To redraw, run in this folder: gnuplot %s.gp\n"
        "reset\n"
        "data = \"%s.dat\"\n"
        "width = %g; height = %g\n"
        "across(pixels) = real(pixels) / width; down(pixels) = 1 - real(pixels) / height\n"
        "set encoding utf8\n"
        "set terminal %s \\\n    noenhanced font \"sans-serif,%g\" background \"white\"\n"
        "set output \"%s.%s\"\n"
        "unset key; set clip two; set errorbars %.2g; set pointsize %.2g\n"
        "set border 3 back linecolor \"#888888\"\n"
        "set multiplot\n"
        "%s"
        "unset multiplot\n"
        "unset output\n",
        name, name, page->width, ceil(figure->bottom + gb_page_margin(page)), device, page->font,
        name, gb_image_extensions[page->format], page->font / 13, gb_point_size(page),
        figure->script->str);
}

static gb_status save(const char *folder, const char *name, const char *extension,
                      const char *text) {
    g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, name, extension);
    return gb_write_file(path, text, strlen(text));
}

gb_status gb_figure_save(gb_figure *figure, const char *folder, const char *name) {
    g_autofree char *script = whole_script(figure, name),
                    *data = g_string_free(figure->data, false);
    g_string_free(figure->script, true);
    return save(folder, name, "gp", script) ? gb_failure() : save(folder, name, "dat", data);
}

/* The line must have no control characters. */
static void quote(gb_figure *figure, const char *line) {
    g_string_append_c(figure->script, '"');
    for (const char *at = line; *at; at++) {
        /* Backticks and @ are expanded even inside quotes. Versions differ in how many digits they
         * read after \0, so the string ends there and another is joined to it. */
        if (strchr("\"`@\\", *at))
            g_string_append_printf(figure->script, *at < 0100 ? "\\%03o\".\"" : "\\%03o",
                                   (unsigned)*at);
        else
            g_string_append_c(figure->script, *at);
        /* The SVG terminal leaves "&#x" unescaped, so a word joiner goes between. */
        if (at[0] == '&' && at[1] == '#')
            g_string_append(figure->script, "\xE2\x81\xA0");
    }
    g_string_append_c(figure->script, '"');
}

static void place(gb_figure *figure, const char *word, double x, double y) {
    g_string_append_printf(figure->script, " %s screen across(%.1f), screen down(%.1f)", word, x,
                           y);
}

static GPtrArray *wrap(const gb_page *page, const char *text, double width, bool is_bold) {
    return gb_wrap_text(text ? text : "", page->font * (is_bold ? BOLD_WIDENING : 1), width);
}

double gb_text_height(const gb_page *page, const char *text, double width, bool is_bold) {
    g_autoptr(GPtrArray) lines = wrap(page, text, width, is_bold);
    return lines->len * gb_line_height(page);
}

double gb_figure_text(gb_figure *figure, const char *text, double x, double y, double width,
                      gb_lettering lettering) {
    static const char *const alignments[] = {"left", "center", "right", "center rotate by 90"};
    g_autoptr(GPtrArray) lines = wrap(figure->page, text, width, lettering.is_bold);
    double line_height = gb_line_height(figure->page);
    for (size_t i = 0; i < lines->len; i++) {
        double offset = ((double)i + 0.5) * line_height;
        bool is_upwards = lettering.alignment == GB_UPWARDS;
        g_string_append(figure->script, "set label ");
        quote(figure, lines->pdata[i]);
        place(figure, "at", is_upwards ? x + offset : x, is_upwards ? y : y + offset);
        g_string_append_printf(figure->script, " front %s textcolor \"%s\"%s\n",
                               alignments[lettering.alignment],
                               lettering.ink ? lettering.ink : GB_INK,
                               lettering.is_bold ? " font \"sans-serif Bold\"" : "");
    }
    return lines->len * line_height;
}

void gb_figure_fill(gb_figure *figure, gb_box box, const char *colour) {
    g_string_append(figure->script, "set object rectangle");
    place(figure, "from", box.left, box.top);
    place(figure, "to", box.right, box.bottom);
    g_string_append_printf(figure->script, " front fillcolor \"%s\" fillstyle solid noborder\n",
                           colour);
}

void gb_figure_line(gb_figure *figure, gb_box ends, gb_style style) {
    g_string_append(figure->script, "set arrow");
    place(figure, "from", ends.left, ends.top);
    place(figure, "to", ends.right, ends.bottom);
    /* The SVG terminal takes up new dashes only with a new width or colour. */
    g_string_append_printf(figure->script, " nohead linewidth %g dashtype %d linecolor \"%s\"\n",
                           1.2 + 0.02 * style.dash, style.dash, style.colour);
}

void gb_figure_point(gb_figure *figure, double x, double y, gb_style style) {
    g_string_append(figure->script, "set label \"\"");
    place(figure, "at", x, y);
    g_string_append_printf(figure->script, " front point pointtype %d linecolor \"%s\"\n",
                           style.point, style.colour);
}

void gb_figure_place_axes(gb_figure *figure, gb_box box) {
    g_string_append_printf(
        figure->script,
        "\nset lmargin at screen across(%.1f); set rmargin at screen across(%.1f)\n"
        "set tmargin at screen down(%.1f); set bmargin at screen down(%.1f)\n",
        box.left, box.right, box.top, box.bottom);
}

void gb_figure_scale(gb_figure *figure, char axis, const gb_scale *scale, bool is_labelled) {
    g_string_append_printf(figure->script, "unset logscale %c; set %crange [%.12g:%.12g]", axis,
                           axis, scale->start, scale->end);
    if (scale->is_log)
        g_string_append_printf(figure->script, "; set logscale %c", axis);
    if (scale->tic_count == 0) {
        g_string_append_printf(figure->script, "\nunset %ctics\n", axis);
        return;
    }
    g_string_append_printf(
        figure->script, "\nset %ctics nomirror out scale 0.4 textcolor \"" GB_INK "\" offset %s (",
        axis,
        axis == 'y'                            ? "0.5, 0"
        : figure->page->format == GB_IMAGE_SVG ? "0, 0.5"
                                               : "0, 0.35");
    for (int i = 0; i < scale->tic_count; i++) {
        /* gnuplot takes a tic's label as a format. */
        char label[2 * sizeof scale->tics->text] = "";
        for (const char *at = scale->tics[i].text; is_labelled && *at; at++)
            gb_append_text(label, sizeof label, *at == '%' ? "%%%c" : "%c", *at);
        g_string_append(figure->script, i ? ", " : "");
        quote(figure, label);
        g_string_append_printf(figure->script, " %.12g", scale->tics[i].value);
    }
    g_string_append_printf(figure->script,
                           ")\nset grid %ctics back linetype 1 linecolor \"#e4e4e4\"\n", axis);
}

/* Each trace becomes a block of the data file and a clause of a plot command. */

/* A series with more has smaller ones. */
enum { MOST_FULL_POINTS = 10 };

static void write_datum(GString *out, gb_trace_kind kind, const gb_datum *datum) {
    if (!gb_is_boxes(kind))
        g_string_append_printf(out, "%.12g %.12g", datum->x, datum->y);
    if (kind == GB_X_INTERVALS || gb_is_boxes(kind))
        g_string_append_printf(out, "%s%.12g %.12g", gb_is_boxes(kind) ? "" : " ", datum->left,
                               datum->right);
    if (kind == GB_Y_INTERVALS || gb_is_boxes(kind))
        g_string_append_printf(out, " %.12g %.12g", datum->bottom, datum->top);
    if (datum->name)
        gb_append_escaped(out, gb_escape_terminal, " # %s", datum->name);
    g_string_append_c(out, '\n');
}

/* Gives the number of points. Two empty lines would end the block, so breaks stand only between
 * points, one at a time. */
static int write_block(gb_figure *figure, const gb_trace *trace) {
    static const char *const columns[] = {[GB_AT_POINTS] = "x y",
                                          [GB_X_INTERVALS] = "x y x_low x_high",
                                          [GB_Y_INTERVALS] = "x y y_low y_high",
                                          [GB_IN_BOXES] = "left right bottom top",
                                          [GB_IN_NAMED_BOXES] = "left right bottom top",
                                          [GB_IN_FRAMED_BOXES] = "left right bottom top",
                                          [GB_AS_GUIDE] = "x y"};
    const gb_datum *data = (const gb_datum *)trace->data->data;
    int points = 0;
    for (size_t i = 0; i < trace->data->len; i++) {
        if (!isfinite(data[i].y))
            continue;
        if (points++ == 0) {
            gb_append_escaped(figure->data, gb_escape_terminal, "\n\n# index %zu: %s\n# %s\n",
                              figure->blocks++, trace->name, columns[trace->kind]);
        } else if (!isfinite(data[i - 1].y)) {
            g_string_append_c(figure->data, '\n');
        }
        write_datum(figure->data, trace->kind, &data[i]);
    }
    return points;
}

static void start_clause(gb_figure *figure, int *clauses) {
    g_string_append_printf(figure->script, "%s \\\n    data index %zu using ",
                           (*clauses)++ ? "," : "plot", figure->blocks - 1);
}

static void write_clauses(gb_figure *figure, const gb_trace *trace, int points, const char *y,
                          int *clauses) {
    gb_style style = trace->style;
    GString *out = figure->script;
    if (gb_is_boxes(trace->kind)) {
        start_clause(figure, clauses);
        g_string_append_printf(
            out, "1:3:1:2:3:4 with boxxyerror fillstyle solid %s fillcolor \"%s\" linewidth 0.4",
            trace->kind != GB_IN_FRAMED_BOXES ? "noborder"
                                              : "border linecolor \"" GB_FAINT_INK "\"",
            style.colour);
        return;
    }
    if (style.dash) {
        start_clause(figure, clauses);
        g_string_append_printf(out, "1:%s with lines linewidth %g dashtype %d linecolor \"%s\"", y,
                               trace->kind == GB_AS_GUIDE ? 1.1 : 1.5, style.dash, style.colour);
    }
    if (!style.point)
        return;
    start_clause(figure, clauses);
    if (trace->kind == GB_AT_POINTS)
        g_string_append_printf(out, "1:%s with points", y);
    else
        g_string_append_printf(out, "1:2:3:4 with %cerrorbars",
                               trace->kind == GB_X_INTERVALS ? 'x' : 'y');
    double scale = trace->kind == GB_X_INTERVALS || points <= MOST_FULL_POINTS ? 1
                   : points <= 3 * MOST_FULL_POINTS                            ? 0.7
                                                                               : 0.45;
    g_string_append_printf(out, " pointtype %d pointsize %.2g linewidth %g linecolor \"%s\"",
                           style.point, scale * gb_point_size(figure->page),
                           scale < 0.5 ? 0.6 : 1.1, style.colour);
}

void gb_figure_plot(gb_figure *figure, const GArray *traces, double zero) {
    g_autofree char *y = zero > 0 ? g_strdup_printf("($2 > 0 ? $2 : %.12g)", zero) : g_strdup("2");
    int clauses = 0;
    GB_EACH_IN (const gb_trace, trace, traces) {
        int points = write_block(figure, trace);
        if (points)
            write_clauses(figure, trace, points, y, &clauses);
    }
    /* gnuplot draws no labels without a plot, so this one lies outside the range. */
    g_string_append(figure->script, clauses ? "\n" : "plot -1e9\n");
    g_string_append(figure->script, "unset label; unset arrow; unset object\n");
}
