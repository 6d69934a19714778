/* A description as an algorithm, which the runner treats like any other. */
#ifndef GB_KERNEL_ALGORITHM_H
#define GB_KERNEL_ALGORITHM_H

#include "kernel/description.h"

/* Completes its algorithm, which has only a name so far. */
void gb_make_algorithm(gb_description *self);

/* NULL for an algorithm that no suite describes. */
gb_description *gb_described(const gb_algorithm *algorithm);

#endif
