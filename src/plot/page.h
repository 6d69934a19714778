/* The size and format of an image, and the room that text takes on it. Lengths are pixels, at 96
 * to the inch. */
#ifndef GB_PLOT_PAGE_H
#define GB_PLOT_PAGE_H

#include <stdbool.h>

#include <glib.h>

#include <gpubench/status.h>

typedef enum { GB_IMAGE_SVG, GB_IMAGE_PNG, GB_IMAGE_PDF } gb_image_format;

typedef struct {
    double width, font;
    gb_image_format format;
    const char *title; /* replaces each chart's own, unless it is NULL */
    bool is_embedded;  /* in a report, without its script */
} gb_page;

gb_status gb_parse_image_format(const char *name, gb_page *page);
const char *gb_image_extension(gb_image_format format);

/* A name, or a width in mm, cm, in, pt or px. */
gb_status gb_parse_page_size(const char *size, gb_page *page);

double gb_line_height(const gb_page *page);
double gb_page_margin(const gb_page *page);
double gb_point_size(const gb_page *page); /* in gnuplot's unit */
bool gb_page_is_narrow(const gb_page *page);

/* An estimate that suits the widest of the usual sans-serif fonts. gnuplot's own is too small. */
double gb_text_pixels(const char *text, double font);

/* Breaks any text into lines of valid UTF-8 that fit the width. */
GPtrArray *gb_wrap_text(const char *text, double font, double width);

#endif
