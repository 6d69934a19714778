#include "plot/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "format/escape.h"

#define BOLD_WIDENING 1.14

void gb_figure_open(gb_figure *figure, const gb_page *page) {
    *figure = (gb_figure){.page = page, .bottom = gb_page_margin(page)};
    figure->script = open_memstream(&figure->script_text, &figure->script_size);
    figure->data = open_memstream(&figure->data_text, &figure->data_size);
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
        name, gb_image_extension(page->format), page->font / 13, gb_point_size(page),
        figure->script_text);
}

static gb_status save(const char *folder, const char *name, const char *extension,
                      const char *text) {
    g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, name, extension);
    return gb_write_file(path, text, strlen(text));
}

gb_status gb_figure_save(gb_figure *figure, const char *folder, const char *name) {
    fclose(figure->script);
    fclose(figure->data);
    g_autofree char *script = whole_script(figure, name);
    bool failed = save(folder, name, "gp", script) || save(folder, name, "dat", figure->data_text);
    free(figure->script_text);
    free(figure->data_text);
    return failed ? gb_failure() : GB_OK;
}

/* The line must have no control characters. */
static void quote(gb_figure *figure, const char *line) {
    fputc('"', figure->script);
    for (const char *at = line; *at; at++) {
        /* Backticks and @ are expanded even inside quotes. Versions differ in how many digits they
         * read after \0, so the string ends there and another is joined to it. */
        if (strchr("\"`@\\", *at))
            fprintf(figure->script, *at < 0100 ? "\\%03o\".\"" : "\\%03o", (unsigned)*at);
        else
            fputc(*at, figure->script);
        /* The SVG terminal leaves "&#x" unescaped, so a word joiner goes between. */
        if (at[0] == '&' && at[1] == '#')
            fputs("\xE2\x81\xA0", figure->script);
    }
    fputc('"', figure->script);
}

static void place(gb_figure *figure, const char *word, double x, double y) {
    fprintf(figure->script, " %s screen across(%.1f), screen down(%.1f)", word, x, y);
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
        fputs("set label ", figure->script);
        quote(figure, lines->pdata[i]);
        place(figure, "at", is_upwards ? x + offset : x, is_upwards ? y : y + offset);
        fprintf(figure->script, " front %s textcolor \"%s\"%s\n", alignments[lettering.alignment],
                lettering.ink ? lettering.ink : GB_INK,
                lettering.is_bold ? " font \"sans-serif Bold\"" : "");
    }
    return lines->len * line_height;
}

void gb_figure_fill(gb_figure *figure, gb_box box, const char *colour) {
    fputs("set object rectangle", figure->script);
    place(figure, "from", box.left, box.top);
    place(figure, "to", box.right, box.bottom);
    fprintf(figure->script, " front fillcolor \"%s\" fillstyle solid noborder\n", colour);
}

void gb_figure_line(gb_figure *figure, gb_box ends, gb_style style) {
    fputs("set arrow", figure->script);
    place(figure, "from", ends.left, ends.top);
    place(figure, "to", ends.right, ends.bottom);
    /* The SVG terminal takes up new dashes only with a new width or colour. */
    fprintf(figure->script, " nohead linewidth %g dashtype %d linecolor \"%s\"\n",
            1.2 + 0.02 * style.dash, style.dash, style.colour);
}

void gb_figure_point(gb_figure *figure, double x, double y, gb_style style) {
    fputs("set label \"\"", figure->script);
    place(figure, "at", x, y);
    fprintf(figure->script, " front point pointtype %d linecolor \"%s\"\n", style.point,
            style.colour);
}

void gb_figure_place_axes(gb_figure *figure, gb_box box) {
    fprintf(figure->script,
            "\nset lmargin at screen across(%.1f); set rmargin at screen across(%.1f)\n"
            "set tmargin at screen down(%.1f); set bmargin at screen down(%.1f)\n",
            box.left, box.right, box.top, box.bottom);
}

void gb_figure_scale(gb_figure *figure, char axis, const gb_scale *scale, bool is_labelled) {
    fprintf(figure->script, "unset logscale %c; set %crange [%.12g:%.12g]", axis, axis,
            scale->start, scale->end);
    if (scale->is_log)
        fprintf(figure->script, "; set logscale %c", axis);
    if (scale->tic_count == 0) {
        fprintf(figure->script, "\nunset %ctics\n", axis);
        return;
    }
    fprintf(figure->script,
            "\nset %ctics nomirror out scale 0.4 textcolor \"" GB_INK "\" offset %s (", axis,
            axis == 'y'                            ? "0.5, 0"
            : figure->page->format == GB_IMAGE_SVG ? "0, 0.5"
                                                   : "0, 0.35");
    for (int i = 0; i < scale->tic_count; i++) {
        /* gnuplot takes a tic's label as a format. */
        char label[2 * sizeof scale->tics->text] = "";
        for (const char *at = scale->tics[i].text; is_labelled && *at; at++)
            gb_append_text(label, sizeof label, *at == '%' ? "%%%c" : "%c", *at);
        fputs(i ? ", " : "", figure->script);
        quote(figure, label);
        fprintf(figure->script, " %.12g", scale->tics[i].value);
    }
    fprintf(figure->script, ")\nset grid %ctics back linetype 1 linecolor \"#e4e4e4\"\n", axis);
}

/* Each trace becomes a block of the data file and a clause of a plot command. */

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
