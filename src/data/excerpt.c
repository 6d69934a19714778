#include "data/excerpt.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The length of the printable UTF-8 character that the text starts with, or 0. */
static size_t character_length(const unsigned char *text) {
    if (*text < 0xc2 || *text > 0xf4)
        return *text >= ' ' && *text < 0x7f;
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    size_t length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

gb_excerpt gb_excerpt_of(const char *text) {
    gb_excerpt excerpt = {{0}};
    size_t used = 0;
    while (text[used] && used + 8 < sizeof excerpt.text) {
        size_t length = character_length((const unsigned char *)text + used);
        memcpy(excerpt.text + used, length ? text + used : "?", length ? length : 1);
        used += length ? length : 1;
    }
    if (text[used])
        memcpy(excerpt.text + used, "...", sizeof "...");
    return excerpt;
}
