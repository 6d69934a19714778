/* A plug-in is a shared library that defines `gpubench_plugin`. It adds algorithms, or variants of
 * existing ones, which are then checked, timed and stored like the built-in ones. It links nothing
 * of gpubench: the program provides the functions of these headers. */
#ifndef GPUBENCH_PLUGIN_H
#define GPUBENCH_PLUGIN_H

#ifdef __cplusplus
extern "C" {
#endif

#include <gpubench/algorithm.h>
#include <gpubench/random.h>

/* The version rises with each addition: a function, a field in reserved room, or one at the end of
 * a structure that the program owns. Plug-ins from the oldest version on still load. Leave the
 * reserved fields zero. */
enum { GB_INTERFACE_VERSION = 2, GB_OLDEST_INTERFACE_VERSION = 1 };

typedef struct {
    const char *algorithm;      /* NULL ends the list */
    const gb_variant *variants; /* ends with a NULL name */
} gb_extension;

typedef struct {
    int interface_version; /* GB_INTERFACE_VERSION */
    /* Either may be NULL. */
    const gb_extension *extensions;
    const gb_algorithm *const *algorithms; /* ends with NULL */
    void *reserved[4];
} gb_plugin;

extern const gb_plugin gpubench_plugin;

#ifdef __cplusplus
}
#endif

#endif
