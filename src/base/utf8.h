/* Characters of text that may not be valid UTF-8. */
#ifndef GB_BASE_UTF8_H
#define GB_BASE_UTF8_H

#include <stdbool.h>
#include <stdint.h>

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
    static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    const gb_character invalid = {GB_REPLACEMENT_CHARACTER, 1};
    unsigned char lead = (unsigned char)text[0];
    if (lead < 0x80)
        return (gb_character){lead, 1};
    if (lead < 0xC0 || lead > 0xF4)
        return invalid;
    int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint32_t code = lead & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if (!gb_continues_character(text[i]))
            return invalid;
        code = code << 6 | ((unsigned char)text[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    /* XML, and so SVG, forbids these two. */
    bool forbidden = code == 0xFFFE || code == 0xFFFF;
    if (code < least_code[length] || code > 0x10FFFF || surrogate || forbidden)
        return invalid;
    return (gb_character){code, length};
}

#endif
