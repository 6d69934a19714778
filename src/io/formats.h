/* The readers behind gb_input_read, one per format. */
#ifndef GB_IO_FORMATS_H
#define GB_IO_FORMATS_H

#include <gpubench/input.h>

#include "io/binary.h"

/* Each fills the input, which the caller frees on failure too, and writes the part of the note
 * that follows the shape. */
typedef gb_status gb_reader(gb_stream *stream, const gb_read_request *request, gb_input *input,
                            char note[GB_NOTE_SIZE]);

gb_reader gb_read_table, gb_read_npy, gb_read_fvecs, gb_read_matrix_market, gb_read_bin,
    gb_read_f32;

gb_status gb_read_npy_header(gb_stream *stream, bool any_rank, gb_binary_layout *layout);

#endif
