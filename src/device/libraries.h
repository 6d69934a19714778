/* Drivers and compilers are loaded at run time, so that one program runs with or without them. */
#ifndef GB_DEVICE_LIBRARIES_H
#define GB_DEVICE_LIBRARIES_H

#include <gpubench/status.h>

#include "base/digest.h"
#include "base/text.h"

typedef struct {
    const char *name; /* NULL ends the list */
    void *function;   /* the address of a function pointer */
} gb_symbol;

/* Loads the first of paths that loads, which is a list ending in NULL, and sets the function
 * pointers. Fails with GB_UNSUPPORTED and the loader's reason for the first path. */
gb_status gb_library_load(const char *const *paths, const gb_symbol *symbols);

/* True for NAME=VALUE when that variable steers a driver, its compiler or threads. */
bool gb_is_driver_variable(const char *assignment);

/* Covers every library now loaded and the variables that steer drivers. Version strings are not
 * enough: two builds of a driver can report the same one. */
gb_digest gb_stack_digest(void);

/* A GPU's UUID in the usual 8-4-4-4-12 spelling, which is the same through every API. */
static inline void gb_uuid_text(const unsigned char uuid[16], char *text, size_t size) {
    *text = '\0';
    for (int i = 0; i < 16; i++)
        gb_append_text(text, size, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                       uuid[i]);
}

#endif
