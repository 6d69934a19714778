#include "plot/page.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/escape.h"

enum { LEAST_WIDTH = 240, MOST_WIDTH = 4000, PAPER_FONT = 10, SCREEN_FONT = 13 };

static const char *const extensions[] = {
    [GB_IMAGE_SVG] = "svg", [GB_IMAGE_PNG] = "png", [GB_IMAGE_PDF] = "pdf"};

gb_status gb_parse_image_format(const char *name, gb_page *page) {
    const size_t count = sizeof extensions / sizeof *extensions;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(name, extensions[i]) == 0) {
            page->format = (gb_image_format)i;
            return GB_OK;
        }
    }
    return gb_fail_unknown("image format", name, extensions, count);
}

const char *gb_image_extension(gb_image_format format) {
    return extensions[format];
}

gb_status gb_parse_page_size(const char *size, gb_page *page) {
    static const char *const names[] = {"screen", "page", "column"};
    static const char *const lengths[] = {"880px", "7in", "3.33in"};
    static const struct {
        const char *name;
        double pixels;
    } units[] = {{"px", 1}, {"mm", 96 / 25.4}, {"cm", 96 / 2.54}, {"in", 96}, {"pt", 96 / 72.27}};
    const size_t count = sizeof names / sizeof *names;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(size, names[i]) == 0)
            size = lengths[i];
    if (isalpha((unsigned char)*size))
        return gb_fail_unknown("size", size, names, count);
    char *unit = NULL;
    double length = strtod(size, &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double width = length * units[i].pixels;
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) != 0 ||
            !(width >= LEAST_WIDTH && width <= MOST_WIDTH))
            continue;
        page->width = (int)(width + 0.5);
        page->font = units[i].pixels == 1 && width >= 480 ? SCREEN_FONT : PAPER_FONT;
        return GB_OK;
    }
    return gb_fail(GB_BAD_INPUT,
                   "--size must be screen, page, column, or a width from 2.5in to 40in with its "
                   "unit (mm, cm, in, pt or px), not \"%s\"",
                   size);
}

double gb_line_height(const gb_page *page) {
    return 1.4 * page->font;
}

double gb_page_margin(const gb_page *page) {
    return page->font < SCREEN_FONT ? 0.4 * page->font : page->font;
}

double gb_point_size(const gb_page *page) {
    return page->font / (page->format == GB_IMAGE_SVG ? 16 : 11.5);
}

bool gb_page_is_narrow(const gb_page *page) {
    return page->width < 45 * page->font;
}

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
    return isupper(byte) ? 0.74 : strchr("csvxyzk_", byte) ? 0.57 : 0.64;
}

double gb_text_pixels(const char *text, double font) {
    double ems = 0;
    for (; *text; text++)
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
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *plain = gb_escape_terminal(text);
    for (const char *at = plain; *at;) {
        size_t length = line_length(at, width / font);
        g_ptr_array_add(lines, g_strndup(at, length - (at[length - 1] == ' ')));
        at += length;
    }
    return lines;
}
