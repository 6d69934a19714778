/* A Python function as one more variant of a built-in algorithm. Its description has no arguments,
 * since they follow from each case: the files that `generate` would write, and the outputs. */
#ifndef GB_KERNEL_ADDED_H
#define GB_KERNEL_ADDED_H

#include "kernel/description.h"

/* Of a description that has been read. It evaluates the tolerance. */
gb_status gb_check_addition(gb_description *self);

/* It becomes the only one of the description's own `algorithm`. */
void gb_make_added_variant(gb_description *self);

/* The algorithm's, with only the outputs that the variant gives, and their places among all. One
 * that gives no state does all iterations in one call. */
gb_status gb_outline_addition(const gb_addition *self, const gb_values *params, gb_outline *outline,
                              int places[GB_MAX_OUTPUTS]);

/* Since the latest restart of such a variant. */
int gb_iterations_done(const void *state);

/* What `generate` writes, and what such a variant is given. */
gb_status gb_list_case_files(const gb_algorithm *algorithm, const gb_case *problem,
                             gb_case_file files[GB_MAX_FILES]);

#endif
