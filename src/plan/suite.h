/* Suite files, read as written. section.h gives the keys their meaning. */
#ifndef GB_PLAN_SUITE_H
#define GB_PLAN_SUITE_H

#include <gpubench/status.h>

#include "base/alloc.h"

typedef struct {
    char *name, *text;
    char *where; /* "FILE:LINE", or the option that gave it */
} gb_ini_key;

typedef struct {
    char *suite; /* a shipped one's name, or the file */
    char *title, *where;
    char *folder; /* that relative paths start from */
    GArray *keys; /* gb_ini_key */
} gb_ini_section;

/* Appends the gb_ini_section of a comma list of files, shipped suites and "all" of those. */
gb_status gb_read_suites(const char *list, GArray *sections);
GArray *gb_new_ini_sections(void); /* an empty array that owns them */

/* Their names, for g_strfreev. */
char **gb_shipped_suites(void);

/* Appends a gb_ini_key for each KEY=VALUE of --set, the last first. The sets may be NULL. */
gb_status gb_read_sets(const char *const *sets, GArray *keys);
GArray *gb_new_ini_keys(void);

/* The first of that name in any letter case, or NULL. Case counts after a dot, where a name is
 * the user's. */
const gb_ini_key *gb_ini_key_named(const GArray *keys, const char *name);

#endif
