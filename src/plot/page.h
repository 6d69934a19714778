/* The size and format of an image, and the room that text takes on it. Lengths are pixels, at 96
 * to the inch. */
#ifndef GB_PLOT_PAGE_H
#define GB_PLOT_PAGE_H

#include "base/text.h"

enum { GB_IMAGE_SVG, GB_IMAGE_PNG, GB_IMAGE_PDF, GB_IMAGE_FORMATS };
extern const char *const gb_image_extensions[GB_IMAGE_FORMATS];

enum { GB_PAPER_FONT = 10, GB_SCREEN_FONT = 13 };

typedef struct {
    double width, font;
    int format;
    const char *title; /* replaces each chart's own, unless it is NULL */
    bool is_embedded;  /* in a report, without its script */
} gb_page;

/* A name, or a width in mm, cm, in, pt or px. */
gb_status gb_parse_page_size(const char *size, gb_page *page);

static inline double gb_line_height(const gb_page *page) {
    return 1.4 * page->font;
}

static inline double gb_page_margin(const gb_page *page) {
    return page->font < GB_SCREEN_FONT ? 0.4 * page->font : page->font;
}

/* In gnuplot's unit. */
static inline double gb_point_size(const gb_page *page) {
    return page->font / (page->format == GB_IMAGE_SVG ? 16 : 11.5);
}

/* An estimate that suits the widest of the usual sans-serif fonts. gnuplot's own is too small. */
double gb_text_pixels(const char *text, double font);

/* Breaks any text into lines of valid UTF-8 that fit the width. */
GPtrArray *gb_wrap_text(const char *text, double font, double width);

#endif
