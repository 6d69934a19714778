/* How far one output lies from the expected one. */
#ifndef GB_MEASURE_DIFF_H
#define GB_MEASURE_DIFF_H

#include <gpubench/array.h>

#include "results/records.h"

/* Fills the errors and mismatches of diff from two dense arrays of one shape. With `allowed`, an
 * element may be that far off; without, it must have the same bits, all NaNs counting as one. */
void gb_diff_arrays(const gb_array *got, const gb_array *expected, const double *allowed,
                    gb_diff_record *diff);

#endif
