/* Loading plug-ins. */
#ifndef GB_PLAN_PLUGINS_H
#define GB_PLAN_PLUGINS_H

#include <gpubench/algorithm.h>

#include "base/digest.h"
#include "plan/suite.h"

/* Replaces *algorithms by a list that also has what the files add. Both lists end with NULL, and
 * paths may be NULL. */
gb_status gb_load_plugins(const char *const *paths, const gb_algorithm *const **algorithms);

/* As gb_read_kernel. The suite then counts as that algorithm's plug-in, and its origin as the path.
 */
gb_status gb_load_kernel(const gb_ini_section *texts, size_t count, const char *root,
                         const gb_algorithm **algorithm);

/* Replaces an added section's algorithm in the list by one that has its variant too. The suite
 * counts as that variant's plug-in. */
gb_status gb_add_python_variant(const gb_ini_section *text, const char *root,
                                const gb_algorithm **algorithms);

/* Loads a suite from under a root, and gives its kernel of that name, or the algorithm with what it
 * adds, or NULL. */
gb_status gb_load_stored_kernel(const char *root, const char *suite, const char *name,
                                const gb_algorithm **algorithm);

/* False if one stays in memory with its static variables, or a library that it brought does. */
bool gb_unload_plugins(void);

/* The file that added this variant, or this algorithm when variant is NULL; "" for a built-in one.
 * A worker loads no other, so that one library's threads cannot disturb another's time. */
const char *gb_plugin_of(const char *algorithm, const char *variant);

bool gb_has_plugins(void);

/* Of the code that the algorithm's reference can be in. It is empty for a built-in one. */
gb_digest gb_plugin_digest(const char *algorithm);

#endif
