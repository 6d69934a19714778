/* An input while it is read: its values, its length and its limits. */
#ifndef GB_IO_INPUT_H
#define GB_IO_INPUT_H

#include <gpubench/input.h>

#include "base/text.h"

/* Adds to what the user is told of how a file was read. */
#define GB_NOTE(note, ...) gb_append_text(note, GB_NOTE_SIZE, __VA_ARGS__)

/* Whether messages may suggest another type. Whoever takes a vector has only one. */
static inline bool gb_offers_types(const gb_read_request *request) {
    return !request->as_vector;
}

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
