/* Three bare formats for float32 values. */
#include "io/binary.h"
#include "io/formats.h"

/* TEXMEX's .fvecs: each point is its dimension as an int32, then its values. */
gb_status gb_read_fvecs(gb_stream *stream, const gb_read_request *request, gb_input *input,
                        char note[GB_NOTE_SIZE]) {
    unsigned char length[4];
    if (gb_stream_read_all(stream, length, sizeof length, "its first row"))
        return gb_failure();
    gb_binary_layout layout = {.format = ".fvecs",
                               .kind = 'f',
                               .size = 4,
                               .has_row_lengths = true,
                               .cols = gb_unsigned_at(length, sizeof length, false)};
    return gb_read_binary(stream, &layout, request, input, note);
}

/* The input of Lutz and others' k-means: d, 0 and n as uint64, then feature after feature. */
gb_status gb_read_bin(gb_stream *stream, const gb_read_request *request, gb_input *input,
                      char note[GB_NOTE_SIZE]) {
    unsigned char header[3][8];
    if (gb_stream_read_all(stream, header, sizeof header, "its header"))
        return gb_failure();
    if (gb_unsigned_at(header[1], 8, false) != 0)
        return gb_fail(GB_BAD_INPUT,
                       "%s: a .bin file starts with three little-endian uint64 (columns, 0, rows), "
                       "and this one does not",
                       stream->path);
    gb_binary_layout layout = {.format = ".bin",
                               .kind = 'f',
                               .size = 4,
                               .is_column_major = true,
                               .rows = gb_unsigned_at(header[2], 8, false),
                               .cols = gb_unsigned_at(header[0], 8, false)};
    return gb_read_binary(stream, &layout, request, input, note);
}

/* Raw little-endian float32, as simulations write their fields. The values make one column. */
gb_status gb_read_f32(gb_stream *stream, const gb_read_request *request, gb_input *input,
                      char note[GB_NOTE_SIZE]) {
    gb_binary_layout layout = {.format = "raw values",
                               .kind = 'f',
                               .size = 4,
                               .is_vector = true,
                               .is_bare = true,
                               .cols = 1};
    return gb_read_binary(stream, &layout, request, input, note);
}
