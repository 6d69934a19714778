/* An input while it is read: its values, its length and its limits. */
#ifndef GB_IO_INPUT_H
#define GB_IO_INPUT_H

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <gpubench/input.h>

#include "base/status.h"
#include "base/text.h"

/* Adds to what the user is told of how a file was read. */
#define GB_NOTE(note, ...) gb_append_text(note, GB_NOTE_SIZE, __VA_ARGS__)

/* Of f32, f64 or i32, for a value that the type holds. */
static inline void gb_value_store(const gb_array *array, int64_t index, double value) {
    if (array->type == GB_F32)
        ((float *)array->data)[index] = (float)value;
    else if (array->type == GB_F64)
        ((double *)array->data)[index] = value;
    else
        ((int32_t *)array->data)[index] = (int32_t)value;
}

/* Inputs whose length is only known once they have been read. */

/* Makes room for at least that many rows in an input from gb_input_new. Its data may move. */
gb_status gb_input_reserve(gb_input *input, int64_t rows);

/* Sets the number of rows, keeping the values. */
gb_status gb_input_resize(gb_input *input, int64_t rows);

/* Bounds on what a file may ask for, all far above real use. docs/input.md lists them. */

#define GB_MAX_ROWS (INT64_C(1) << 40)
#define GB_MAX_STREAM_BYTES (INT64_C(1) << 40)

enum {
    GB_MAX_COLUMNS = 1 << 20,
    GB_MAX_LINE_BYTES = 32 << 20,
    GB_MAX_SKIPPED_LINES = 1 << 20, /* blank lines and comments, one after another */
};

#endif
