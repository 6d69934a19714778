#include "report/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/gnuplot.h"

static const char *const extensions[] = {
    [GB_IMAGE_SVG] = "svg", [GB_IMAGE_PNG] = "png", [GB_IMAGE_PDF] = "pdf"};

gb_status gb_parse_image_format(const char *name, gb_image_format *format) {
    const size_t count = sizeof extensions / sizeof *extensions;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, extensions[i]) == 0) {
            *format = (gb_image_format)i;
            return GB_OK;
        }
    }
    return gb_fail_unknown("image format", name, extensions, count);
}

void gb_figure_open(gb_figure *figure, const char *name, gb_image_format format) {
    *figure = (gb_figure){.name = name, .format = format};
    figure->script = open_memstream(&figure->script_text, &figure->script_size);
    figure->data = open_memstream(&figure->data_text, &figure->data_size);
}

static gb_status save(const gb_figure *figure, const char *folder, const char *extension,
                      const char *text, FILE *paths) {
    char *path = gb_format("%s/%s.%s", folder, figure->name, extension);
    gb_status status = gb_write_file(path, text, strlen(text));
    if (!status)
        fprintf(paths, "%s\n", path);
    free(path);
    return status;
}

gb_status gb_figure_finish(gb_figure *figure, const char *folder, FILE *paths) {
    fclose(figure->script);
    fclose(figure->data);
    char *script = gb_format("%s.gp", figure->name);
    bool failed = save(figure, folder, "gp", figure->script_text, paths) ||
                  save(figure, folder, "dat", figure->data_text, paths) ||
                  gb_run_gnuplot(folder, script);
    if (!failed)
        fprintf(paths, "%s/%s.%s\n", folder, figure->name, extensions[figure->format]);
    free(script);
    free(figure->script_text);
    free(figure->data_text);
    return failed ? gb_failure() : GB_OK;
}

void gb_figure_quote(gb_figure *figure, const char *text) {
    char *line = gb_escape_terminal(text);
    fputc('"', figure->script);
    for (const char *at = line; *at; at++) {
        /* Backticks and @ are expanded even inside quotes. After a 0 gnuplot reads three more
         * octal digits, and otherwise three in all. */
        if (strchr("\"`@\\", *at))
            fprintf(figure->script, *at < 0100 ? "\\%04o" : "\\%03o", (unsigned)*at);
        else
            fputc(*at, figure->script);
        /* The SVG terminal leaves "&#x" unescaped, so a word joiner goes between. */
        if (at[0] == '&' && at[1] == '#')
            fputs("\xE2\x81\xA0", figure->script);
    }
    fputc('"', figure->script);
    free(line);
}

void gb_figure_label(gb_figure *figure, const char *text, int x, int y, const char *options) {
    fputs("set label ", figure->script);
    gb_figure_quote(figure, text);
    fprintf(figure->script, " at screen across(%d), screen down(%d) %s\n", x, y, options);
}

void gb_figure_place_axes(gb_figure *figure, int left, int top, int right, int bottom) {
    fprintf(figure->script,
            "set lmargin at screen across(%d); set rmargin at screen across(%d)\n"
            "set tmargin at screen down(%d); set bmargin at screen down(%d)\n",
            left, right, top, bottom);
}

/* The bytes of a title's first line, which ends after a slash where it can. */
static size_t title_line_length(const char *title, int width) {
    size_t length = (size_t)(width - 2 * GB_PAGE_MARGIN) / (GB_CHARACTER_WIDTH + 1);
    if (strlen(title) <= length)
        return strlen(title);
    const char *slash = memrchr(title, '/', length);
    if (slash)
        return (size_t)(slash - title) + 1;
    while (length > 1 && ((unsigned char)title[length] & 0xC0) == 0x80)
        length--;
    return length;
}

int gb_title_height(const char *title, int width) {
    int height = GB_PAGE_MARGIN;
    for (; *title; title += title_line_length(title, width))
        height += GB_LINE_HEIGHT;
    return height;
}

/* The scales make text and points take the same share of the page in each format. */
static void set_terminal(gb_figure *figure) {
    static const char *const terminals[] = {
        [GB_IMAGE_SVG] = "svg size width, height",
        [GB_IMAGE_PNG] =
            "pngcairo size 2 * width, 2 * height fontscale 1.5 linewidth 2 pointscale 2",
        [GB_IMAGE_PDF] =
            ("pdfcairo size width / 96.0, height / 96.0 fontscale 0.5625 linewidth 1.5 "
             "pointscale 0.8"),
    };
    fprintf(figure->script,
            "set terminal %s \\\n    noenhanced font \"sans-serif,13\" background \"white\"\n",
            terminals[figure->format]);
}

void gb_figure_start_page(gb_figure *figure, int width, int height, const char *title) {
    fprintf(figure->script,
            "# To redraw, run in this folder: gnuplot %s.gp\n"
            "data = \"%s.dat\"\n"
            "width = %d; height = %d\n"
            "across(pixels) = real(pixels) / width; down(pixels) = 1 - real(pixels) / height\n"
            "set encoding utf8\n",
            figure->name, figure->name, width, height);
    set_terminal(figure);
    fprintf(figure->script,
            "set output \"%s.%s\"\n"
            "unset key\n"
            "set border linecolor \"#888888\"\n"
            "set tics nomirror out scale 0.5 textcolor \"black\"\n"
            "set xtics offset 0, 0.4\n",
            figure->name, extensions[figure->format]);
    for (int y = GB_PAGE_MARGIN + GB_LINE_HEIGHT / 4; *title; y += GB_LINE_HEIGHT) {
        size_t length = title_line_length(title, width);
        char *line = gb_format("%.*s", (int)length, title);
        gb_figure_label(figure, line, GB_PAGE_MARGIN, y, "font \",15\"");
        free(line);
        title += length;
    }
}

void gb_figure_time_axis(gb_figure *figure, char axis, double least, double most, bool labelled) {
    enum { MOST_TICS = 9 };
    /* This room always holds at least two of the steps 1, 2 and 5. */
    least = fmax(least, 1) / 2.3;
    most = fmax(most, 1) * 2.3;
    double decades = log10(most / least);
    int steps = 3 * decades < MOST_TICS ? 3 : 1, stride = (int)ceil(decades / MOST_TICS);
    fprintf(figure->script, "set logscale %c; set %crange [%.6g:%.6g]\nset %ctics (", axis, axis,
            least, most, axis);
    const char *separator = "";
    for (int power = 0; pow(10, power) <= most; power += stride) {
        for (int step = 0; step < steps; step++) {
            double tic = (const int[]){1, 2, 5}[step] * pow(10, power);
            if (tic < least || tic > most)
                continue;
            fprintf(figure->script, "%s\"%s\" %g", separator,
                    labelled ? gb_duration_text(tic).text : "", tic);
            separator = ", ";
        }
    }
    fprintf(figure->script, ")\nset grid %ctics linetype 1 linecolor \"#e2e2e2\" back\n", axis);
}
