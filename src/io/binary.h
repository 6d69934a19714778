/* The values of a binary file, once its header has said how they lie. */
#ifndef GB_IO_BINARY_H
#define GB_IO_BINARY_H

#include <gpubench/input.h>

#include "io/stream.h"

typedef struct {
    const char *format; /* for the note */
    char kind;          /* f, i, u or b: floating point, signed, unsigned or boolean */
    int size;           /* bytes of one element */
    bool is_big_endian;
    bool is_column_major;
    bool is_vector;
    /* Every row starts with cols as an int32, and rows is not known. The first has been read. */
    bool has_row_lengths;
    bool is_bare; /* one column with no header, so rows is not known */
    uint64_t rows, cols;
} gb_binary_layout;

/* Maps or converts the values, which start at the stream's position and end with the file. */
gb_status gb_read_binary(gb_stream *stream, const gb_binary_layout *layout,
                         const gb_read_request *request, gb_input *input, char note[GB_NOTE_SIZE]);

uint64_t gb_unsigned_at(const unsigned char *bytes, int size, bool is_big_endian);

#endif
