/* Picks a file's reader by its first bytes, or else its extension. */
#include "io/read.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include <gpubench/input.h>

#include "base/files.h"
#include "base/params.h"
#include "base/text.h"
#include "io/formats.h"
#include "io/input.h"

/* TEXMEX's .fvecs: each point is its dimension as an int32, then its values. */
static gb_status read_fvecs_header(gb_stream *stream, bool any_rank, gb_binary_layout *layout) {
    (void)any_rank;
    unsigned char length[4];
    if (gb_stream_read_all(stream, length, sizeof length, "its first row"))
        return gb_failure();
    layout->cols = gb_unsigned_at(length, sizeof length, false);
    return GB_OK;
}

/* The input of Lutz and others' k-means: d, 0 and n as uint64, then feature after feature. */
static gb_status read_bin_header(gb_stream *stream, bool any_rank, gb_binary_layout *layout) {
    (void)any_rank;
    unsigned char header[3][8];
    if (gb_stream_read_all(stream, header, sizeof header, "its header"))
        return gb_failure();
    if (gb_unsigned_at(header[1], 8, false) != 0)
        return gb_fail(GB_BAD_INPUT,
                       "%s: a .bin file starts with three little-endian uint64 (columns, 0, rows), "
                       "and this one does not",
                       stream->path);
    layout->rows = gb_unsigned_at(header[2], 8, false);
    layout->cols = gb_unsigned_at(header[0], 8, false);
    return GB_OK;
}

typedef struct {
    const char *extension;
    gb_reader *read_text;          /* or else it is binary: */
    gb_binary_layout layout;       /* as far as it is always the same */
    gb_header_reader *read_header; /* gives the rest, if any */
} format;

enum { NPY, NPZ, FVECS, BIN, RAW, MATRIX_MARKET, TABLE };

static const format formats[] = {
    [NPY] = {".npy", .read_header = gb_read_npy_header},
    [NPZ] = {".npz", .read_header = gb_read_npy_header},
    [FVECS] = {".fvecs", .layout = {".fvecs", 'f', 4, .has_row_lengths = true}, read_fvecs_header},
    [BIN] = {".bin", .layout = {".bin", 'f', 4, .is_column_major = true}, read_bin_header},
    /* Little-endian float32, as simulations write their fields. */
    [RAW] = {".f32",
             .layout = {"raw values", 'f', 4, .is_vector = true, .is_bare = true, .cols = 1}},
    [MATRIX_MARKET] = {".mtx", .read_text = gb_read_matrix_market},
    [TABLE] = {"", .read_text = gb_read_table}, /* tables go by many names, and pipes by none */
};

static bool ends_with(const char *text, size_t length, const char *ending) {
    size_t size = strlen(ending);
    return length >= size && strncasecmp(text + length - size, ending, size) == 0;
}

static size_t length_without_compression(const char *path) {
    static const char *const compressions[] = {".gz", ".bz2", ".xz", ".zst"};
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof compressions / sizeof *compressions; i++)
        if (ends_with(path, length, compressions[i]))
            length -= strlen(compressions[i]);
    return length;
}

static const format *format_of(const gb_stream *stream) {
    if (g_str_has_prefix(stream->start, "\x93NUMPY"))
        return &formats[NPY];
    if (strcasestr(stream->start, "%MatrixMarket"))
        return &formats[MATRIX_MARKET];
    const format *found = formats;
    while (!ends_with(stream->path, length_without_compression(stream->path), found->extension))
        found++;
    return found;
}

static bool is_npz(const char *path) {
    return ends_with(path, strlen(path), ".npz");
}

static gb_status open_stream(const gb_read_request *request, gb_stream *stream) {
    if (is_npz(request->path))
        return gb_npz_open(request, stream);
    if (gb_stream_open(request->path, stream))
        return gb_failure();
    return request->array && *request->array
               ? gb_fail(GB_BAD_INPUT, "%s: array applies only to an .npz file", request->path)
               : GB_OK;
}

gb_file_values gb_peek_values(const gb_read_request *request) {
    if (!gb_is_regular_file(request->path))
        return GB_WIDE_VALUES;
    gb_stream stream;
    const format *found = open_stream(request, &stream) ? &formats[TABLE] : format_of(&stream);
    gb_binary_layout layout = found->layout;
    bool is_known =
        layout.size || (found->read_header && !found->read_header(&stream, true, &layout));
    gb_stream_close(&stream);
    if (!is_known || layout.size == 8 || (layout.kind == 'u' && layout.size == 4))
        return GB_WIDE_VALUES;
    return layout.kind == 'f' ? GB_F32_VALUES
           : layout.size == 4 ? GB_I32_VALUES
                              : GB_SMALL_INTEGERS;
}

static gb_status add_npz_labels(const gb_read_request *request, gb_input *input,
                                char details[GB_NOTE_SIZE]) {
    gb_read_request of_labels = {.path = request->path, .type = GB_F64, .array = request->label};
    char unused[GB_NOTE_SIZE];
    gb_input labels;
    bool failed = gb_input_read(&of_labels, &labels, unused) ||
                  gb_npz_add_classes(request, &labels.array, input, details);
    gb_input_free(&labels);
    return failed ? gb_failure() : GB_OK;
}

/* Of an array in Fortran order that was read as one column. */
static gb_status put_in_row_order(const gb_binary_layout *layout, gb_input *input) {
    gb_input ordered;
    if (gb_input_new(gb_vector(input->array.type, input->array.rows), &ordered))
        return gb_failure();
    for (int64_t from = 0; from < input->array.rows; from++) {
        uint64_t to = 0, rest = from;
        for (int i = 0; i < layout->rank; rest /= layout->sides[i++])
            to = to * layout->sides[i] + rest % layout->sides[i];
        gb_array_set(&ordered.array, (int64_t)to, 0, gb_array_at(&input->array, from, 0));
    }
    gb_input_free(input);
    *input = ordered;
    return GB_OK;
}

static gb_status read_stream(gb_stream *stream, const gb_read_request *request, gb_input *input,
                             char details[GB_NOTE_SIZE]) {
    const format *found = format_of(stream);
    /* Browsers unpack files and keep their names. But any bytes would pass for raw values. */
    if (found == &formats[RAW] && !stream->compression &&
        stream->path[length_without_compression(stream->path)])
        return gb_fail(GB_BAD_INPUT,
                       "%s: the compressed data is truncated or damaged at its start; if it has "
                       "been unpacked, rename it",
                       stream->path);
    if (found != &formats[TABLE] && request->header == GB_HEADER_YES)
        return gb_fail(GB_BAD_INPUT, "%s: header=yes applies only to a table of text",
                       stream->path);
    gb_read_request of_values = *request;
    if (is_npz(request->path) && gb_npz_has_labels(request))
        of_values.label = NULL;
    gb_binary_layout layout = found->layout;
    if ((found->read_header && found->read_header(stream, request->as_vector, &layout)) ||
        (found->read_text ? found->read_text(stream, &of_values, input, details)
                          : gb_read_binary(stream, &layout, &of_values, input, details)) ||
        (layout.rank > 2 && layout.is_column_major && put_in_row_order(&layout, input)) ||
        (of_values.label != request->label && add_npz_labels(request, input, details)))
        return gb_failure();
    return found != &formats[TABLE] && request->skips_missing
               ? gb_drop_rows_with_nan(request->path, input, details)
               : GB_OK;
}

static gb_status flatten(gb_input *input) {
    gb_array vector = gb_vector(input->array.type, input->array.rows * input->array.cols);
    if (gb_array_is_dense(&input->array)) {
        vector.data = input->array.data;
        input->array = vector;
        return GB_OK;
    }
    gb_input packed;
    if (gb_input_new(vector, &packed))
        return gb_failure();
    gb_array_pack(&input->array, packed.array.data);
    gb_input_free(input);
    *input = packed;
    return GB_OK;
}

gb_status gb_input_read(const gb_read_request *request, gb_input *input, char note[GB_NOTE_SIZE]) {
    *input = (gb_input){0};
    note[0] = '\0';
    if (request->class_names)
        *request->class_names = (gb_input){0};
    if (request->type != GB_F32 && request->type != GB_F64 && request->type != GB_I32)
        return gb_fail(GB_BAD_INPUT, "%s can be read as f32, f64 or i32, not as %s", request->path,
                       gb_type_name(request->type));
    char details[GB_NOTE_SIZE] = "";
    gb_stream stream;
    gb_status status = open_stream(request, &stream);
    if (!status)
        status = read_stream(&stream, request, input, details);
    if (status == GB_BAD_INPUT)
        gb_stream_blame_damage(&stream);
    int64_t rows = input->array.rows, cols = input->array.cols;
    if (!status && request->as_vector)
        status = flatten(input);
    if (status) {
        gb_input_free(input);
        if (request->class_names)
            gb_input_free(request->class_names);
    } else {
        GB_NOTE(note, "%s, %s; ", gb_counted(rows, "row").text, gb_counted(cols, "column").text);
        if (stream.compression)
            GB_NOTE(note, "%s, ", stream.compression);
        GB_NOTE(note, "%s", details);
    }
    gb_stream_close(&stream);
    return status;
}

/* ---- The parameters that say how a file is read ---- */

gb_read_request gb_file_request(const gb_values *values, const char *path) {
    return (gb_read_request){.path = path,
                             .type = gb_is(values, "type", "f32")   ? GB_F32
                                     : gb_is(values, "type", "i32") ? GB_I32
                                                                    : GB_F64,
                             .keeps_whole_exact = !values->items[gb_place_of(values, "type")].given,
                             .ignore = gb_text(values, "ignore"),
                             .header = gb_is(values, "header", "yes")  ? GB_HEADER_YES
                                       : gb_is(values, "header", "no") ? GB_HEADER_NO
                                                                       : GB_HEADER_AUTO,
                             .skips_missing = gb_is(values, "missing", "skip"),
                             .array = gb_text(values, "array")};
}

static const char *text_if_declared(const gb_param *table, const gb_values *values,
                                    const char *name) {
    return gb_param_named(table, name) ? gb_text(values, name) : NULL;
}

void gb_adopt_file_type(const gb_param *table, const char *path, gb_values *values) {
    static const char *const holders[][4] = {[GB_SMALL_INTEGERS] = {"i32", "f32", "f64"},
                                             [GB_F32_VALUES] = {"f32", "f64"},
                                             [GB_I32_VALUES] = {"i32", "f64"},
                                             [GB_WIDE_VALUES] = {"f64"}};
    for (int i = 0; i < values->count; i++) {
        if (table[i].scope != GB_FILE_TYPE || values->items[i].given)
            continue;
        gb_read_request request = {.path = path,
                                   .label = text_if_declared(table, values, "label"),
                                   .array = text_if_declared(table, values, "array")};
        const char *const *type = holders[gb_peek_values(&request)];
        while (*type && !strstr(table[i].choices, *type))
            type++;
        if (*type)
            gb_copy_text(values->items[i].text, sizeof values->items[i].text, *type);
    }
}
