/* The readers behind gb_input_read, one per format. */
#ifndef GB_IO_FORMATS_H
#define GB_IO_FORMATS_H

#include "io/stream.h"

/* How the values of a binary file lie, by its header. */
enum { GB_MOST_SIDES = 64 }; /* as in NumPy */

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
    int rank; /* of an .npy, which has these sides */
    uint64_t sides[GB_MOST_SIDES];
} gb_binary_layout;

/* Maps or converts the values, which start at the stream's position and end with the file. */
gb_status gb_read_binary(gb_stream *stream, const gb_binary_layout *layout,
                         const gb_read_request *request, gb_input *input, char note[GB_NOTE_SIZE]);

uint64_t gb_unsigned_at(const unsigned char *bytes, int size, bool is_big_endian);

/* Each fills the input, which the caller frees on failure too, and writes the part of the note
 * that follows the shape. */
typedef gb_status gb_reader(gb_stream *stream, const gb_read_request *request, gb_input *input,
                            char note[GB_NOTE_SIZE]);

gb_reader gb_read_table, gb_read_matrix_market;

/* Each reads up to the values. With any_rank, an array of more dimensions becomes one column. */
typedef gb_status gb_header_reader(gb_stream *stream, bool any_rank, gb_binary_layout *layout);

gb_header_reader gb_read_npy_header;

/* Opens the array of an .npz that the request names, or the only one beside that of its label.
 * Close the stream whether or not this succeeds. */
gb_status gb_npz_open(const gb_read_request *request, gb_stream *stream);

/* Whether the request's label names an array, and so no column. */
bool gb_npz_has_labels(const gb_read_request *request);

/* Makes those classes the input's last column. */
gb_status gb_npz_add_classes(const gb_read_request *request, const gb_array *labels,
                             gb_input *input, char note[GB_NOTE_SIZE]);

#endif
