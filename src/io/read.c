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

static const struct {
    const char *extension;
    gb_reader *read;
} formats[] = {
    {".npy", gb_read_npy}, {".npz", gb_read_npy}, {".fvecs", gb_read_fvecs},
    {".bin", gb_read_bin}, {".f32", gb_read_f32}, {".mtx", gb_read_matrix_market},
    {"", gb_read_table}, /* tables go by many names, and pipes by none */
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

static gb_reader *reader_for(const gb_stream *stream) {
    if (strncmp(stream->start, "\x93NUMPY", strlen("\x93NUMPY")) == 0)
        return gb_read_npy;
    if (strcasestr(stream->start, "%MatrixMarket"))
        return gb_read_matrix_market;
    size_t length = length_without_compression(stream->path), format = 0;
    while (!ends_with(stream->path, length, formats[format].extension))
        format++;
    return formats[format].read;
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
    gb_reader *read = open_stream(request, &stream) ? gb_read_table : reader_for(&stream);
    gb_binary_layout layout = {
        .kind = 'f', .size = read == gb_read_table || read == gb_read_matrix_market ? 8 : 4};
    bool is_known = read != gb_read_npy || !gb_read_npy_header(&stream, true, &layout);
    gb_stream_close(&stream);
    if (!is_known || layout.size == 8 || (layout.kind == 'u' && layout.size == 4))
        return GB_WIDE_VALUES;
    return layout.kind == 'f' ? GB_F32_VALUES
           : layout.size == 4 ? GB_I32_VALUES
                              : GB_SMALL_INTEGERS;
}

static gb_status read_stream(gb_stream *stream, const gb_read_request *request, gb_input *input,
                             char details[GB_NOTE_SIZE]) {
    gb_reader *read = reader_for(stream);
    /* Browsers unpack files and keep their names. But any bytes would pass for raw values. */
    if (read == gb_read_f32 && !stream->compression &&
        stream->path[length_without_compression(stream->path)])
        return gb_fail(GB_BAD_INPUT,
                       "%s: the compressed data is truncated or damaged at its start; if it has "
                       "been unpacked, rename it",
                       stream->path);
    if (read != gb_read_table && request->header == GB_HEADER_YES)
        return gb_fail(GB_BAD_INPUT, "%s: header=yes applies only to a table of text",
                       stream->path);
    gb_read_request of_values = *request;
    if (is_npz(request->path) && gb_npz_has_labels(request))
        of_values.label = NULL;
    if (read(stream, &of_values, input, details) ||
        (of_values.label != request->label && gb_npz_add_classes(request, input, details)))
        return gb_failure();
    return read != gb_read_table && request->skips_missing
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
        gb_append_text(note, GB_NOTE_SIZE, "%" PRId64 " row%s, %" PRId64 " column%s; ", rows,
                       rows == 1 ? "" : "s", cols, cols == 1 ? "" : "s");
        if (stream.compression)
            gb_append_text(note, GB_NOTE_SIZE, "%s, ", stream.compression);
        gb_append_text(note, GB_NOTE_SIZE, "%s", details);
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
