/* Checks the names in suites and options, and suggests the nearest for a misspelt one. */
#ifndef GB_PLAN_VOCABULARY_H
#define GB_PLAN_VOCABULARY_H

#include <gpubench/algorithm.h>

#include "plan/suite.h"

/* Every list of algorithms here ends with NULL. */

/* From the key `algorithm`, or else the first word of the title. */
gb_status gb_section_algorithm(const gb_algorithm *const *algorithms, const gb_section *section,
                               const gb_algorithm **algorithm);

/* Each key is a parameter or setting of one of the algorithms, or one that only sections have. */
gb_status gb_check_keys(const gb_algorithm *const *algorithms, const gb_list *entries,
                        bool in_section);

/* These take comma lists, which may be NULL. */
gb_status gb_check_variants(const gb_algorithm *const *algorithms, const char *list,
                            const char *where);
gb_status gb_check_sizes(const char *list, const char *where);

/* True too when the list is NULL or holds "all". */
bool gb_list_allows(const char *list, const char *name);

#endif
