/* The reference's answers and their bounds. They are worked out once for a case, and every worker
 * maps them as its derived arrays. */
#ifndef GB_KERNEL_ANSWERS_H
#define GB_KERNEL_ANSWERS_H

#include "kernel/description.h"

/* The hidden command that runs a compiled reference. Its argument is the description's origin. */
#define GB_REFERENCE_COMMAND "answer"

gb_status gb_derive_answers(gb_case *problem);

/* Copies them to the outputs, and the bounds to the scratch. They are worked out anew if a check
 * has changed the input. */
gb_status gb_give_answers(const gb_case *problem, gb_array *outputs);

/* The size of that scratch, and an output's part of it. */
size_t gb_bounds_bytes(const gb_tensors *tensors);
void gb_give_bounds(void *state, const gb_array *expected, int output, double *allowed);

/* That command's work: it runs the reference on each input that arrives, until none does. */
gb_status gb_serve_reference(void);

#endif
