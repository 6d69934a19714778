/* What mapping and converting a binary file have in common. */
#ifndef GB_IO_BINARY_READER_H
#define GB_IO_BINARY_READER_H

#include "io/binary.h"
#include "io/columns.h"

enum { GB_ROW_LENGTH_BYTES = 4 };

typedef struct {
    gb_stream *stream;
    const gb_binary_layout *layout;
    const gb_read_request *request;
    gb_input *input;
    gb_columns columns;
    int64_t rows; /* 0 if only the end of the stream will tell */
    bool has_rounded;
} gb_binary_reader;

/* The first kept column if the file can be used where it lies, or -1. */
int64_t gb_binary_first_mappable_column(const gb_binary_reader *reader);
gb_status gb_binary_map(gb_binary_reader *reader, int64_t first_column);

gb_status gb_binary_convert(gb_binary_reader *reader);

gb_status gb_binary_check_row_length(const gb_binary_reader *reader, int64_t row,
                                     const unsigned char *bytes);

/* The fault is a clause that says why the value cannot be used. */
gb_status gb_binary_fail_value(const gb_binary_reader *reader, int64_t row, int64_t col,
                               double value, const char *fault);
gb_status gb_binary_fail_excess(const gb_binary_reader *reader);
gb_status gb_binary_fail_partial_value(const gb_binary_reader *reader, int64_t bytes);

#endif
