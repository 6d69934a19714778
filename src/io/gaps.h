/* Rows with missing values, which a request may have left out. */
#ifndef GB_IO_GAPS_H
#define GB_IO_GAPS_H

#include <gpubench/input.h>

/* For formats whose only gap is a NaN. Appends their count to the note. */
gb_status gb_drop_rows_with_nan(const char *path, gb_input *input, char note[GB_NOTE_SIZE]);

void gb_describe_gaps(int64_t rows, char note[GB_NOTE_SIZE]);
gb_status gb_fail_all_gaps(const char *path);

#endif
