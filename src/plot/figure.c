#include "plot/figure.h"

#include <math.h>
#include <string.h>

#include "format/format.h"

#define SAY(...) g_string_append_printf(figure->script, __VA_ARGS__)
#define PLACE "screen across(%.1f), screen down(%.1f)"
#define BOLD_WIDENING 1.14

/* ---- Text ---- */

/* In ems. A character's first byte takes all its width. */
static double byte_width(unsigned char byte) {
    if (byte >= 0x80)
        return byte < 0xC0 ? 0 : byte < 0xE0 ? 0.8 : byte == 0xE2 ? 0.7 : 1.1;
    if (strchr("ijlI.,:;'|/\\ ", byte))
        return 0.33;
    if (strchr("frt()[]-!", byte))
        return 0.41;
    if (strchr("mwMW@%", byte))
        return 0.98;
    if (strchr("=+<>#^~&", byte))
        return 0.84;
    return g_ascii_isupper(byte) ? 0.74 : strchr("csvxyzk_", byte) ? 0.57 : 0.64;
}

double gb_text_pixels(const char *text, double font) {
    double ems = 0;
    for (; text && *text; text++)
        ems += byte_width((unsigned char)*text);
    return ems * font;
}

/* A line ends after a space or a slash where it can. */
static size_t line_length(const char *text, double ems) {
    size_t length = 0, last_break = 0;
    for (; text[length]; length++) {
        double width = byte_width((unsigned char)text[length]);
        ems -= width;
        if (ems < -0.01 && width > 0 && length > 0 && text[length] != ' ')
            return last_break ? last_break : length;
        if (text[length] == ' ' || text[length] == '/')
            last_break = length + 1;
    }
    return length;
}

GPtrArray *gb_wrap_text(const char *text, double font, double width) {
    GPtrArray *lines = gb_new_memory();
    g_autofree char *plain = gb_escape_terminal(text ? text : "");
    for (const char *at = plain; *at;) {
        size_t length = line_length(at, width / font);
        g_ptr_array_add(lines, g_strndup(at, length - (at[length - 1] == ' ')));
        at += length;
    }
    return lines;
}

double gb_text_height(const gb_figure *figure, const char *text, double width) {
    g_autoptr(GPtrArray) lines = gb_wrap_text(text, figure->em, width);
    return lines->len * figure->line;
}

/* The line must have no control characters. gnuplot takes a tic's label as a format. */
static const char *quoted(const char *line, bool is_format) {
    GString *text = g_string_new("\"");
    for (const char *at = line; *at; at++) {
        /* Backticks and @ are expanded even inside quotes. Versions differ in how many digits they
         * read after \0, so the string ends there and another is joined to it. */
        if (strchr("\"`@\\", *at))
            g_string_append_printf(text, *at < 0100 ? "\\%03o\".\"" : "\\%03o", (unsigned)*at);
        else
            g_string_append_printf(text, *at == '%' && is_format ? "%%%c" : "%c", *at);
        /* The SVG terminal leaves "&#x" unescaped, so a word joiner goes between. */
        if (at[0] == '&' && at[1] == '#')
            g_string_append(text, "\xE2\x81\xA0");
    }
    return gb_intern_owned(g_string_free(g_string_append_c(text, '"'), false));
}

double gb_figure_text(gb_figure *figure, const char *text, gb_lettering at) {
    static const char *const alignments[] = {"left", "center", "right", "center rotate by 90"};
    g_autoptr(GPtrArray) lines =
        gb_wrap_text(text, figure->em * (at.is_bold ? BOLD_WIDENING : 1), at.width);
    double *across_lines = at.alignment == GB_UPWARDS ? &at.x : &at.y;
    *across_lines += figure->line / 2;
    for (size_t i = 0; i < lines->len; i++, *across_lines += figure->line)
        SAY("set label %s at " PLACE " front %s textcolor \"%s\"%s\n",
            quoted(lines->pdata[i], false), at.x, at.y, alignments[at.alignment],
            at.ink ? at.ink : GB_INK, at.is_bold ? " font \"sans-serif Bold\"" : "");
    return lines->len * figure->line;
}

/* ---- Shapes ---- */

void gb_figure_fill(gb_figure *figure, gb_box box, const char *colour) {
    SAY("set object rectangle from " PLACE " to " PLACE
        " front fillcolor \"%s\" fillstyle solid noborder\n",
        box.left, box.top, box.right, box.bottom, colour);
}

/* The SVG terminal takes up new dashes only with a new width or colour. */
void gb_figure_line(gb_figure *figure, gb_box ends, gb_style style) {
    SAY("set arrow from " PLACE " to " PLACE " nohead linewidth %g dashtype %d linecolor \"%s\"\n",
        ends.left, ends.top, ends.right, ends.bottom, 1.2 + 0.02 * style.dash, style.dash,
        style.colour);
}

/* In gnuplot's unit. */
static double point_size(const gb_figure *figure) {
    return figure->em / (figure->page->format == GB_IMAGE_SVG ? 16 : 11.5);
}

void gb_figure_point(gb_figure *figure, double x, double y, gb_style style) {
    SAY("set label \"\" at " PLACE " front point pointtype %d pointsize %.2g linecolor \"%s\"\n", x,
        y, style.point, point_size(figure), style.colour);
}

/* ---- Plots: each trace becomes a block of the data file and clauses of a plot command ---- */

/* A series with more has smaller ones. */
enum { MOST_FULL_POINTS = 10 };

static void write_scale(gb_figure *figure, char axis, const gb_scale *scale) {
    SAY("unset logscale %c; set %crange [%.12g:%.12g]", axis, axis, scale->start, scale->end);
    if (scale->is_log)
        SAY("; set logscale %c", axis);
    if (scale->tic_count == 0) {
        SAY("\nunset %ctics\n", axis);
        return;
    }
    SAY("\nset %ctics nomirror out scale 0.4 textcolor \"" GB_INK "\" offset %s (", axis,
        axis == 'y'                            ? "0.5, 0"
        : figure->page->format == GB_IMAGE_SVG ? "0, 0.5"
                                               : "0, 0.35");
    GB_EACH (tic, scale->tics, scale->tic_count)
        SAY("%s%s %.12g", tic > scale->tics ? ", " : "",
            quoted(gb_intern_owned(gb_escape_terminal(tic->text)), true), tic->value);
    SAY(")\nset grid %ctics back linetype 1 linecolor \"#e4e4e4\"\n", axis);
}

/* Gives the number of points. Two empty lines would end the block, so breaks stand only between
 * points, one at a time. */
static int write_block(gb_figure *figure, const gb_trace *trace) {
    bool is_boxes = trace->kind >= GB_BOXES, is_wide = trace->kind == GB_X_INTERVALS,
         is_tall = trace->kind == GB_Y_INTERVALS;
    const char *columns = is_boxes  ? "left right bottom top"
                          : is_wide ? "x y x_low x_high"
                          : is_tall ? "x y y_low y_high"
                                    : "x y";
    GString *out = figure->data;
    int points = 0;
    GB_EACH_IN (const gb_datum, datum, trace->data) {
        if (!isfinite(datum->y))
            continue;
        if (points++ == 0)
            gb_append_escaped(out, gb_escape_terminal, "\n\n# index %zu: %s\n# %s\n",
                              figure->blocks++, trace->name, columns);
        else if (!isfinite(datum[-1].y))
            g_string_append_c(out, '\n');
        g_string_append_printf(out, "%.12g %.12g", is_boxes ? datum->left : datum->x,
                               is_boxes ? datum->right : datum->y);
        if (is_boxes || is_wide || is_tall)
            g_string_append_printf(out, " %.12g %.12g", is_wide ? datum->left : datum->bottom,
                                   is_wide ? datum->right : datum->top);
        gb_append_escaped(out, gb_escape_terminal, datum->name ? " # %s\n" : "%s\n", datum->name);
    }
    return points;
}

#define CLAUSE(format, ...)                                                                        \
    g_string_append_printf(clauses, ", \\\n    data index %zu using " format, figure->blocks - 1,  \
                           __VA_ARGS__)

static void write_trace(gb_figure *figure, const gb_trace *trace, const char *y, GString *clauses) {
    gb_style style = trace->style;
    int points = write_block(figure, trace);
    if (points && trace->kind >= GB_BOXES)
        CLAUSE("1:3:1:2:3:4 with boxxyerror fillstyle solid %s fillcolor \"%s\" linewidth 0.4",
               trace->kind == GB_FRAMED_BOXES ? "border linecolor \"" GB_FAINT_INK "\""
                                              : "noborder",
               style.colour);
    if (points && style.dash)
        CLAUSE("1:%s with lines linewidth %g dashtype %d linecolor \"%s\"", y,
               trace->kind == GB_GUIDE ? 1.1 : 1.5, style.dash, style.colour);
    double scale = trace->kind == GB_X_INTERVALS || points <= MOST_FULL_POINTS ? 1
                   : points <= 3 * MOST_FULL_POINTS                            ? 0.7
                                                                               : 0.45;
    if (points && style.point)
        CLAUSE("1:%s%s pointtype %d pointsize %.2g linewidth %g linecolor \"%s\"", y,
               trace->kind == GB_POINTS        ? " with points"
               : trace->kind == GB_X_INTERVALS ? ":3:4 with xerrorbars"
                                               : ":3:4 with yerrorbars",
               style.point, scale * point_size(figure), scale < 0.5 ? 0.6 : 1.1, style.colour);
}

void gb_figure_plot(gb_figure *figure, gb_box box, const gb_scale *x, const gb_scale *y,
                    const GArray *traces) {
    SAY("\nset lmargin at screen across(%.1f); set rmargin at screen across(%.1f)\n"
        "set tmargin at screen down(%.1f); set bmargin at screen down(%.1f)\n",
        box.left, box.right, box.top, box.bottom);
    write_scale(figure, 'x', x);
    write_scale(figure, 'y', y);
    if (y->gap > 0)
        SAY("set arrow from graph 0, first %g to graph 1, first %g nohead back dashtype 3 "
            "linecolor \"#999999\"\n",
            y->gap, y->gap);
    g_autoptr(GString) clauses = g_string_new(NULL);
    GB_EACH_IN (const gb_trace, trace, traces)
        write_trace(figure, trace, y->zero > 0 ? gb_intern("($2 > 0 ? $2 : %.12g)", y->zero) : "2",
                    clauses);
    /* gnuplot draws no labels without a plot, so the stand-in lies outside the range. */
    SAY("plot%s\nunset label; unset arrow; unset object\n",
        clauses->len ? clauses->str + strlen(",") : " -1e9");
}
