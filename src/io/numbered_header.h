/* Headers whose names are numbers, and so look like a row of values. */
#ifndef GB_IO_NUMBERED_HEADER_H
#define GB_IO_NUMBERED_HEADER_H

#include "io/sample.h"

/* Whether its quotes, or the index below it, show that this row of the sample is a header. */
bool gb_is_numbered_header(const gb_sample *sample, int index);

/* NULL, or why the first row of values may be a header instead. */
const char *gb_numbered_header_doubt(const gb_sample *sample, int index);

#endif
