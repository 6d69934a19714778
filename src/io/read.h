/* What can be known of a file before it is read. */
#ifndef GB_IO_READ_H
#define GB_IO_READ_H

#include <gpubench/input.h>

typedef enum {
    GB_SMALL_INTEGERS, /* which both f32 and i32 hold */
    GB_F32_VALUES,
    GB_I32_VALUES,
    GB_WIDE_VALUES, /* text too, and a pipe, which must not be read twice */
} gb_file_values;

/* Reads only the file's start. Its faults are left for gb_input_read to report. */
gb_file_values gb_peek_values(const gb_read_request *request);

#endif
