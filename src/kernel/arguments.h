/* The texts of a suite that declare arguments and give their values. Failures do not name the key.
 */
#ifndef GB_KERNEL_ARGUMENTS_H
#define GB_KERNEL_ARGUMENTS_H

#include "kernel/description.h"

/* What `gpubench new` leaves for the user. */
#define GB_BLANK "???"

gb_status gb_check_identifier(const char *name);

/* "int32 n", "in float32[n, n]" */
gb_status gb_add_argument(gb_description *self, const char *name, gb_formula text);
gb_status gb_set_fill(gb_description *self, const char *name, gb_formula text);
gb_status gb_set_atol(gb_description *self, const char *name, gb_formula text);
gb_status gb_set_expected(gb_description *self, const char *name, gb_formula text);

/* From a list of their names, or else all. This failure names the key. */
gb_status gb_order_arguments(const gb_description *self, gb_formula names,
                             const gb_argument **arguments);

/* "FILE:FUNCTION", or a file whose function has the kernel's name. */
void gb_split_function(gb_description *self, const char *text, const char **file,
                       const char **entry);

#endif
