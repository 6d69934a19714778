/* A gnuplot script and its data, which draw one image on their own. Places are pixels from the top
 * left corner, and the page grows downwards as it is written. */
#ifndef GB_PLOT_FIGURE_H
#define GB_PLOT_FIGURE_H

#include "plot/chart.h"

/* ---- Text ---- */

/* An estimate that suits the widest of the usual sans-serif fonts. gnuplot's own is too small. */
double gb_text_pixels(const char *text, double font);

/* Breaks any text into lines of valid UTF-8 that fit the width. */
GPtrArray *gb_wrap_text(const char *text, double font, double width);

/* ---- An axis on a given length ---- */

enum { GB_MOST_TICS = 16 };

typedef struct {
    bool is_log;
    double start, end, length;
    double zero, gap; /* where a log axis draws 0, and the break above that; or else 0 */
    gb_tic tics[GB_MOST_TICS];
    int tic_count;
} gb_scale;

/* Tic labels never touch, and reach at most GB_TIC_OVERHANG ems beyond the ends. */
#define GB_TIC_OVERHANG 1.5
gb_scale gb_fit_axis(const gb_axis *axis, double length, double font, bool is_horizontal);
double gb_position(const gb_scale *scale, double value); /* from its start */

/* ---- The figure ---- */

typedef struct {
    const gb_page *page;
    const gb_chart *chart;
    double em, line;    /* the font's size, and a line's height */
    double left, right; /* the margins */
    double bottom;      /* of what is placed so far */
    size_t blocks;      /* in the data */
    GString *script, *data;
} gb_figure;

typedef struct {
    double left, top, right, bottom;
} gb_box;

typedef enum { GB_LEFT, GB_CENTRE, GB_RIGHT, GB_UPWARDS } gb_alignment;

typedef struct {
    double x, y;  /* the first line's top; upwards, its left is at x and its centre at y */
    double width; /* to wrap to */
    gb_alignment alignment;
    const char *ink; /* NULL for the usual */
    bool is_bold;
} gb_lettering;

/* Gives the height. No part of a text is run or interpreted, and it may be NULL. */
#define GB_WRITE(figure, text, ...) gb_figure_text(figure, text, (gb_lettering){__VA_ARGS__})
double gb_figure_text(gb_figure *figure, const char *text, gb_lettering at);
double gb_text_height(const gb_figure *figure, const char *text, double width);

void gb_figure_fill(gb_figure *figure, gb_box box, const char *colour);
void gb_figure_line(gb_figure *figure, gb_box ends, gb_style style);
void gb_figure_point(gb_figure *figure, double x, double y, gb_style style);

/* Draws the traces on axes in the box, with all that was placed since the last call. */
void gb_figure_plot(gb_figure *figure, gb_box box, const gb_scale *x, const gb_scale *y,
                    const GArray *traces);

/* A long chart takes several figures. Lays out the rows or panels from `first` on, and gives the
 * index of the first that is left for the next figure, or 0. */
size_t gb_lay_out_chart(gb_figure *figure, size_t first);

#endif
