#include "io/excerpt.h"

#include <string.h>

#include "base/utf8.h"

gb_excerpt gb_excerpt_of(const char *text) {
    gb_excerpt excerpt = {{0}};
    size_t used = 0;
    while (text[used] && used + 8 < sizeof excerpt.text) {
        gb_character next = gb_first_character(text + used);
        if (next.code == GB_REPLACEMENT_CHARACTER || gb_is_control(next))
            memset(excerpt.text + used, '?', (size_t)next.length);
        else
            memcpy(excerpt.text + used, text + used, (size_t)next.length);
        used += (size_t)next.length;
    }
    if (text[used])
        memcpy(excerpt.text + used, "...", sizeof "...");
    return excerpt;
}
