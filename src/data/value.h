/* A value on its way into a matrix of the type that was asked for. */
#ifndef GB_DATA_VALUE_H
#define GB_DATA_VALUE_H

#include <gpubench/input.h>

/* Whether messages may suggest another type. Whoever takes a vector or classes has only one. */
bool gb_offers_types(const gb_read_request *request);

/* NULL if the value can be used, or a clause that says why not. `overflows` is for one that was
 * finite before it was rounded to the type. */
const char *gb_value_fault(const gb_read_request *request, double value, bool overflows);

/* For a value without fault. */
void gb_value_store(const gb_array *array, int64_t index, double value);

#endif
