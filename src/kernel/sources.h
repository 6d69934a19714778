/* The user's files, with all that they include or import. A run keeps them, and the cache's key
 * covers them. */
#ifndef GB_KERNEL_SOURCES_H
#define GB_KERNEL_SOURCES_H

#include "kernel/description.h"

/* By the file's extension. */
gb_status gb_language_of(const char *name, gb_language *language);

/* A kernel's or variant's name. The caller frees it. */
char *gb_name_after_file(const char *path);

/* The absolute path, without the root, of what the suite names. It lives with the description. */
char *gb_path_in_suite(gb_description *self, const char *name);

/* Adds the file at such a path to the description's, and gives its text. */
gb_status gb_keep_file(gb_description *self, const char *path, const char **text);

/* Fills in all but the entry. The flags may be NULL. */
gb_status gb_load_code(gb_description *description, const char *name, const char *flags,
                       gb_code *code);

/* One of the files beside this one, which the build embeds. */
const char *gb_glue_text(const char *name);

#endif
