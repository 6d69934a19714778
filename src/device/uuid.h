/* A GPU's UUID, which is the same text through every API. */
#ifndef GB_DEVICE_UUID_H
#define GB_DEVICE_UUID_H

#include "base/text.h"

/* The usual 8-4-4-4-12 spelling. */
static inline void gb_uuid_text(const unsigned char uuid[16], char *text, size_t size) {
    *text = '\0';
    for (int i = 0; i < 16; i++)
        gb_append_text(text, size, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                       uuid[i]);
}

#endif
