/* Characters of text that may not be valid UTF-8. */
#ifndef GB_BASE_UTF8_H
#define GB_BASE_UTF8_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

enum { GB_REPLACEMENT_CHARACTER = 0xFFFD };

typedef struct {
    uint32_t code;
    int length; /* in the text */
} gb_character;

static inline bool gb_continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static inline bool gb_is_control(gb_character character) {
    return character.code < 0x20 || (character.code >= 0x7F && character.code < 0xA0);
}

/* A byte that starts no valid character reads as the replacement character. */
static inline gb_character gb_first_character(const char *text) {
    uint32_t code = *text ? g_utf8_get_char_validated(text, -1) : 0;
    /* XML, and so SVG, forbids the last two. */
    if (!g_unichar_validate(code) || code == 0xFFFE || code == 0xFFFF)
        return (gb_character){GB_REPLACEMENT_CHARACTER, 1};
    return (gb_character){code, g_unichar_to_utf8(code, NULL)};
}

#endif
