/* A gnuplot script and its data, which draw one image on their own. */
#ifndef GB_REPORT_FIGURE_H
#define GB_REPORT_FIGURE_H

#include <stdbool.h>
#include <stdio.h>

#include <gpubench/status.h>

/* Layout is in pixels from the top left corner. Text is placed by these estimates, since gnuplot's
 * own are too small for SVG. */
enum { GB_LINE_HEIGHT = 20, GB_CHARACTER_WIDTH = 8, GB_PAGE_MARGIN = 16 };

typedef enum { GB_IMAGE_SVG, GB_IMAGE_PNG, GB_IMAGE_PDF } gb_image_format;

gb_status gb_parse_image_format(const char *name, gb_image_format *format);

/* NAME.gp and NAME.dat as they are written, and then the image that they draw. */
typedef struct {
    const char *name; /* safe in a file name and in a script */
    gb_image_format format;
    FILE *script, *data;
    char *script_text, *data_text;
    size_t script_size, data_size;
} gb_figure;

void gb_figure_open(gb_figure *figure, const char *name, gb_image_format format);

/* Writes the files into the folder, draws the image, prints their paths and frees the figure. */
gb_status gb_figure_finish(gb_figure *figure, const char *folder, FILE *paths);

/* Starts the script with the page's size and a title, which may take several lines. The script
 * then knows its data file as `data`. */
int gb_title_height(const char *title, int width);
void gb_figure_start_page(gb_figure *figure, int width, int height, const char *title);

/* Any text as a gnuplot string on one line, with no part of it run or interpreted. */
void gb_figure_quote(gb_figure *figure, const char *text);

/* options are the rest of a `set label` command. */
void gb_figure_label(gb_figure *figure, const char *text, int x, int y, const char *options);
void gb_figure_place_axes(gb_figure *figure, int left, int top, int right, int bottom);

/* Makes axis 'x' or 'y' logarithmic, with room around the nanoseconds from least to most. */
void gb_figure_time_axis(gb_figure *figure, char axis, double least, double most, bool labelled);

#endif
