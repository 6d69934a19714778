/* Running a user's kernel or function. The buffers are the runner's own, so its checks see all. */
#ifndef GB_KERNEL_VARIANT_H
#define GB_KERNEL_VARIANT_H

#include "kernel/description.h"

/* The functions that all described variants share. */
gb_variant gb_kernel_runner(void);

/* Zeroes the `out` and `scratch` arrays, as a plain reference may expect. */
gb_status gb_clear_outputs(void *state);

/* Where code in that language runs. */
const char *gb_backend_for(gb_language language);

/* Works out all that a variant's launch needs, for its errors and its `where`. */
gb_status gb_try_variant(const gb_values *params, const gb_values *settings, bool *is_excluded);

#endif
