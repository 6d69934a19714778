/* A value on its way into a matrix of the type that was asked for. */
#ifndef GB_IO_VALUE_H
#define GB_IO_VALUE_H

#include <gpubench/input.h>

/* Whether messages may suggest another type. Whoever takes a vector has only one. */
bool gb_offers_types(const gb_read_request *request);

/* What rounding to the type did to a value, beyond the usual. */
typedef enum { GB_FITS, GB_OVERFLOWS, GB_LOSES_UNITS /* of a whole number */ } gb_fit;

/* NULL if the value can be used, or a clause that says why not. */
const char *gb_value_fault(const gb_read_request *request, double value, gb_fit fit);

/* For a value without fault. */
void gb_value_store(const gb_array *array, int64_t index, double value);

#endif
