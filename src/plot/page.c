#include "plot/page.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/escape.h"

enum { LEAST_WIDTH = 240, MOST_WIDTH = 4000 };

const char *const gb_image_extensions[] = {
    [GB_IMAGE_SVG] = "svg", [GB_IMAGE_PNG] = "png", [GB_IMAGE_PDF] = "pdf"};

gb_status gb_parse_page_size(const char *size, gb_page *page) {
    static const struct {
        const char *name, *length;
    } sizes[] = {{"screen", "880px"}, {"page", "7in"}, {"column", "3.33in"}};
    static const struct {
        const char *name;
        double pixels;
    } units[] = {{"px", 1}, {"mm", 96 / 25.4}, {"cm", 96 / 2.54}, {"in", 96}, {"pt", 96 / 72.27}};
    int named = -1;
    if (isalpha((unsigned char)*size) && GB_CHOOSE("size", size, sizes, &named))
        return gb_failure();
    char *unit = NULL;
    double length = strtod(named < 0 ? size : sizes[named].length, &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double width = length * units[i].pixels;
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) != 0 ||
            !(width >= LEAST_WIDTH && width <= MOST_WIDTH))
            continue;
        page->width = (int)(width + 0.5);
        page->font = units[i].pixels == 1 && width >= 480 ? GB_SCREEN_FONT : GB_PAPER_FONT;
        return GB_OK;
    }
    return gb_fail(GB_BAD_INPUT,
                   "--size must be screen, page, column, or a width from 2.5in to 40in with its "
                   "unit (mm, cm, in, pt or px), not \"%s\"",
                   size);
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
