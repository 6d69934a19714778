/* Values on their way into a matrix of the type that was asked for. */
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

/* Leaves out the rows with missing values, in formats whose only gap is a NaN. Appends their count
 * to the note. */
gb_status gb_drop_rows_with_nan(const char *path, gb_input *input, char note[GB_NOTE_SIZE]);

void gb_describe_gaps(int64_t rows, char note[GB_NOTE_SIZE]);
gb_status gb_fail_all_gaps(const char *path);

#endif
