/* Whole files and folders, the cache, and the files inside the program. */
#ifndef GB_BASE_FILES_H
#define GB_BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>

#include <glib.h>

#include <gpubench/status.h>

#include "base/digest.h"

/* The contents with a NUL after them, which the caller frees. Refuses more than limit bytes. */
gb_status gb_read_file(const char *path, size_t limit, char **contents, size_t *size);

/* Empty if the file cannot be read, or has more than limit bytes. */
gb_digest gb_digest_file(const char *path, size_t limit);

/* Makes missing folders, then replaces the file in one step: no reader sees a part of it. It
 * follows a link, keeps the permissions, writes straight to a device or pipe, and refuses to
 * replace a database. */
gb_status gb_write_file(const char *path, const void *contents, size_t size);

/* The same, with a function that writes to the path that it is given, and sets errno if it fails.
 */
gb_status gb_replace_file(const char *path, bool (*write)(const char *path, const void *context),
                          const void *context);

/* Copies the rest of the first line that starts with prefix; leaves text alone without one. */
void gb_read_field(const char *path, const char *prefix, char *text, size_t size);

bool gb_is_regular_file(const char *path);

gb_status gb_make_folders(const char *path);
gb_status gb_make_parent_folders(const char *path);

/* A new, empty folder under TMPDIR. gb_remove_folder removes it with its contents, and frees the
 * name, which may be NULL. It goes with this process too, however that ends. */
gb_status gb_temporary_folder(char **path);
void gb_remove_folder(char *path);
typedef char gb_folder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gb_folder, gb_remove_folder)

/* Where a cache entry belongs: under GPUBENCH_CACHE, else in the user's cache folder. The caller
 * frees it. */
char *gb_cache_path(const char *kind, const char *name);

/* Entries on disk that can always be made again. Each carries a digest of itself, so a damaged one
 * reads as missing. */

/* NULL when it is missing. The caller frees the contents, which end in an uncounted NUL. */
char *gb_cache_get(const char *kind, gb_digest key, size_t *size);

/* A cache that cannot be written costs time and nothing else, so this does not fail. */
void gb_cache_put(const char *kind, gb_digest key, const void *contents, size_t size);

/* A suite that describes a kernel stands among the plug-ins' paths as this, and then "/PATH", or
 * "ROOT/./PATH" in a replay. */
#define GB_SUITE_PREFIX "suite:"

bool gb_is_suite(const char *plugin);
const char *gb_suite_in(const char *plugin); /* "/PATH" */

/* Text files that the build puts into the program. Each table ends with a NULL name. */

typedef struct {
    const char *name, *text;
} gb_embedded_file;

extern const gb_embedded_file gb_embedded_kernels[], gb_embedded_suites[], gb_embedded_glue[],
    gb_embedded_schemas[], gb_embedded_style[];

/* NULL if the table has no file of that name. */
const char *gb_embedded_text(const gb_embedded_file *table, const char *name);

#endif
