/* A gnuplot script and its data, which draw one image on their own. Places are pixels from the top
 * left corner, and the page grows downwards as it is written. */
#ifndef GB_PLOT_FIGURE_H
#define GB_PLOT_FIGURE_H

#include "plot/chart.h"
#include "plot/page.h"

typedef struct {
    const gb_page *page;
    double bottom; /* of what is placed so far */
    size_t blocks; /* in the data */
    GString *script, *data;
} gb_figure;

gb_figure gb_new_figure(const gb_page *page);

/* Writes NAME.gp and NAME.dat into the folder, and frees the figure. The name must be safe in a
 * path and in a script. */
gb_status gb_figure_save(gb_figure *figure, const char *folder, const char *name);

typedef enum { GB_LEFT, GB_CENTRE, GB_RIGHT, GB_UPWARDS } gb_alignment;

typedef struct {
    gb_alignment alignment;
    const char *ink; /* NULL for the usual */
    bool is_bold;
} gb_lettering;

/* Wraps the text to the width, with its first line's top at y, and gives the height. Upwards, the
 * first line's left is at x and its centre at y. No part of a text is run or interpreted. */
double gb_figure_text(gb_figure *figure, const char *text, double x, double y, double width,
                      gb_lettering lettering);
double gb_text_height(const gb_page *page, const char *text, double width, bool is_bold);

typedef struct {
    double left, top, right, bottom;
} gb_box;

void gb_figure_fill(gb_figure *figure, gb_box box, const char *colour);
void gb_figure_line(gb_figure *figure, gb_box ends, gb_style style);
void gb_figure_point(gb_figure *figure, double x, double y, gb_style style);

void gb_figure_place_axes(gb_figure *figure, gb_box box);
void gb_figure_scale(gb_figure *figure, char axis, const gb_scale *scale, bool is_labelled);

/* Draws the traces on the axes, with all that was placed since the last call.
 * zero is the y at which to draw 0. */
void gb_figure_plot(gb_figure *figure, const GArray *traces, double zero);

/* A long chart takes several figures. Lays out the rows or panels from `first` on, and gives the
 * index of the first that is left for the next figure, or 0. */
size_t gb_lay_out_chart(gb_figure *figure, const gb_chart *chart, size_t first);

#endif
