/* A suite's [kernel] sections, each with its [variant] sections, as descriptions. */
#ifndef GB_PLAN_KERNEL_SECTION_H
#define GB_PLAN_KERNEL_SECTION_H

#include "kernel/algorithm.h"
#include "plan/section.h"

bool gb_is_kernel_section(const gb_ini_section *text);
bool gb_is_variant_section(const gb_ini_section *text);
bool gb_is_added_section(const gb_ini_section *text); /* a [variant] of a built-in algorithm */

/* Reads the first of the sections, with the variants that follow it. The root is the description's.
 * `extended` is NULL, or the algorithm of an added section, which stands alone. */
gb_status gb_read_kernel(const gb_ini_section *texts, size_t count, const char *root,
                         const gb_algorithm *extended, gb_description **description);

#endif
