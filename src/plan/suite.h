/* Suite files, read as written. section.h gives the keys their meaning. */
#ifndef GB_PLAN_SUITE_H
#define GB_PLAN_SUITE_H

#include <string.h>

#include "base/status.h"
#include "base/text.h"

/* The texts of these two last as long as the process. */
typedef struct {
    const char *name, *text;
    const char *where; /* "FILE:LINE", or the option that gave it */
} gb_ini_key;

typedef struct {
    const char *suite; /* a shipped one's name, or the file */
    const char *where;
    const char *word, *name; /* the first word of its title, and the rest */
    const char *folder;      /* that relative paths start from */
    GArray *keys;            /* gb_ini_key */
} gb_ini_section;

/* Appends the gb_ini_section of a comma list of files, shipped suites and "all" of those. */
gb_status gb_read_suites(const char *list, GArray *sections);
GArray *gb_new_ini_sections(void); /* an empty array that owns them */

/* Their names, which end with NULL. The caller frees the list alone. */
const char **gb_shipped_suites(void);

/* Appends a gb_ini_key for each KEY=VALUE of --set, the last first. The sets may be NULL. */
gb_status gb_read_sets(const char *const *sets, GArray *keys);

/* The first of that name in any letter case, or NULL. Case counts after a dot, where a name is
 * the user's. */
const gb_ini_key *gb_ini_key_named(const GArray *keys, const char *name);

#endif
