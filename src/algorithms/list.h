/* The built-in algorithms. */
#ifndef GB_ALGORITHMS_LIST_H
#define GB_ALGORITHMS_LIST_H

#include <gpubench/algorithm.h>

/* Ends with NULL. */
extern const gb_algorithm *const gb_algorithms[];

#endif
