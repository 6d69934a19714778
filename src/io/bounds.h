/* Bounds on what a file may ask for, all far above real use. docs/input.md lists them. */
#ifndef GB_IO_BOUNDS_H
#define GB_IO_BOUNDS_H

#include <stdint.h>

#define GB_MAX_ROWS (INT64_C(1) << 40)
#define GB_MAX_STREAM_BYTES (INT64_C(1) << 40)

enum {
    GB_MAX_COLUMNS = 1 << 20,
    GB_MAX_LINE_BYTES = 32 << 20,
    GB_MAX_SKIPPED_LINES = 1 << 20, /* blank lines and comments, one after another */
};

#endif
