/* The values of a case's inputs. */
#ifndef GB_KERNEL_FILL_H
#define GB_KERNEL_FILL_H

#include "kernel/description.h"

/* Makes the case's inputs. Each depends on the seed and its own name alone. */
gb_status gb_fill_inputs(gb_case *problem, char note[GB_NOTE_SIZE]);

/* The same, but a normal input also has a few values that only a far larger one would draw. */
gb_status gb_fill_with_tails(gb_case *problem);

/* Reads a data file into the tensor's array. */
gb_status gb_read_tensor(const gb_description *self, const gb_fill_rule *file,
                         const gb_tensor *tensor);

/* Rounds each element to the other array's type. Both are dense. */
void gb_convert_array(const gb_array *from, const gb_array *to);

/* Gives it zeroed memory, which `memory` frees; as GB_F64 if it widens and is floating-point. */
gb_status gb_allocate_tensor(GPtrArray *memory, gb_tensor *tensor, bool widens);

#endif
