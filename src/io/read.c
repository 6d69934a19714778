/* Picks a file's reader by its first bytes, or else its extension. */
#include "io/read.h"

#include "base/files.h"
#include "base/params.h"
#include "io/formats.h"

/* TEXMEX's .fvecs: each point is its dimension as an int32, then its values. */
static gb_status read_fvecs_header(gb_stream *stream, gb_binary_layout *layout) {
    uint32_t length = 0;
    memcpy(&length, stream->start, sizeof length);
    layout->cols = GUINT32_FROM_LE(length);
    return stream->start_bytes < sizeof length
               ? gb_refuse(stream->path, "the file is truncated: it ends within its first row")
               : GB_OK;
}

/* The input of Lutz and others' k-means: d, 0 and n as uint64, then feature after feature. */
static gb_status read_bin_header(gb_stream *stream, gb_binary_layout *layout) {
    uint64_t header[3];
    if (gb_stream_read_all(stream, header, sizeof header, "its header"))
        return gb_failure();
    layout->cols = GUINT64_FROM_LE(header[0]);
    layout->rows = GUINT64_FROM_LE(header[2]);
    return header[1]
               ? gb_refuse(stream->path,
                           "a .bin file starts with three little-endian uint64 (columns, 0, rows), "
                           "and this one does not")
               : GB_OK;
}

typedef struct {
    const char *extension;
    gb_reader *read_text;    /* or else it is binary: */
    gb_binary_layout layout; /* as far as it is always the same */
    gb_status (*read_header)(gb_stream *stream,
                             gb_binary_layout *layout); /* gives the rest, if any */
} format;

enum { NPY, NPZ, FVECS, BIN, RAW, MATRIX_MARKET, TABLE };

static const format formats[] = {
    [NPY] = {".npy", .layout = {.format = ".npy"}, gb_read_npy_header},
    [NPZ] = {".npz", .layout = {.format = ".npy"}, gb_read_npy_header},
    [FVECS] = {".fvecs",
               .layout = {".fvecs", GB_F32, .has_row_lengths = true, .is_uncounted = true},
               read_fvecs_header},
    [BIN] = {".bin", .layout = {".bin", GB_F32, .is_column_major = true}, read_bin_header},
    /* Little-endian float32, as simulations write their fields. */
    [RAW] = {".f32",
             .layout = {"raw values", GB_F32, .is_vector = true, .is_uncounted = true, .cols = 1}},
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
    GB_EACH (ending, compressions, G_N_ELEMENTS(compressions))
        length -= ends_with(path, length, *ending) ? strlen(*ending) : 0;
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

/* A file that has been opened, and read up to its values. */
typedef struct {
    gb_stream stream;
    const format *format;
    gb_binary_layout layout;
    bool has_labels; /* in an array of their own */
} source;

static gb_status open_source(const gb_read_request *request, source *file) {
    const char *path = request->path;
    bool is_npz = ends_with(path, strlen(path), ".npz");
    if (is_npz ? gb_npz_open(request, &file->stream, &file->has_labels)
               : gb_stream_open(path, &file->stream))
        return gb_failure();
    if (!is_npz && request->array && *request->array)
        return gb_refuse(path, "array applies only to an .npz file");
    file->format = format_of(&file->stream);
    file->layout = file->format->layout;
    /* Browsers unpack files and keep their names. But any bytes would pass for raw values. */
    if (file->format == &formats[RAW] && !file->stream.compression &&
        path[length_without_compression(path)])
        return gb_refuse(path,
                         "the compressed data is truncated or damaged at its start; if it has "
                         "been unpacked, rename it");
    if (file->format != &formats[TABLE] && request->header == GB_HEADER_YES)
        return gb_refuse(path, "header=yes applies only to a table of text");
    return file->format->read_header ? file->format->read_header(&file->stream, &file->layout)
                                     : GB_OK;
}

gb_file_values gb_peek_values(const gb_read_request *request) {
    source file = {0};
    bool is_binary =
        gb_is_regular_file(request->path) && !open_source(request, &file) && file.layout.format;
    gb_stream_close(&file.stream);
    gb_type type = file.layout.type;
    if (!is_binary || gb_type_size(type) == 8 || type == GB_U32)
        return GB_WIDE_VALUES;
    return gb_type_precision(type) ? GB_F32_VALUES
           : type == GB_I32        ? GB_I32_VALUES
                                   : GB_SMALL_INTEGERS;
}

static gb_status read_binary(source *file, const gb_read_request *request, gb_input *input,
                             char *note) {
    int rank = file->layout.rank;
    if (file->format->read_header == gb_read_npy_header && rank != 1 && rank != 2 &&
        !request->as_vector)
        return gb_fail(GB_BAD_INPUT,
                       "%s holds an array of %d dimensions; reshape it to rows and columns",
                       request->path, rank);
    gb_read_request of_labels = {.path = request->path, .type = GB_F64, .array = request->label};
    gb_input labels = {0};
    bool failed =
        (file->has_labels && gb_input_read(&of_labels, &labels, (char[GB_NOTE_SIZE]){""})) ||
        gb_read_binary(&file->stream, &file->layout, file->has_labels ? &labels.array : NULL,
                       request, input, note);
    gb_input_free(&labels);
    return failed ? gb_failure() : GB_OK;
}

static bool has_nan(const gb_array *array, int64_t row) {
    for (int64_t col = 0; col < array->cols; col++)
        if (isnan(gb_array_at(array, row, col)))
            return true;
    return false;
}

/* Makes the input dense, and without its rows that have a NaN if so many are not all. */
static gb_status repack(gb_input *input, int64_t rows) {
    gb_array all = input->array, shape = all;
    shape.rows = rows;
    gb_input packed;
    if (gb_input_new(shape, &packed))
        return gb_failure();
    for (int64_t first = 0, kept = 0, end = 0; first < all.rows; first = ++end) {
        while (end < all.rows && (rows == all.rows || !has_nan(&all, end)))
            end++;
        gb_array run = gb_array_rows(&all, first, end - first);
        gb_array_pack(&run, gb_array_rows(&packed.array, kept, run.rows).data);
        kept += run.rows;
    }
    gb_input_free(input);
    *input = packed;
    return GB_OK;
}

static gb_status read_source(source *file, const gb_read_request *request, gb_input *input,
                             char *note) {
    const gb_array *array = &input->array;
    char details[GB_NOTE_SIZE] = "";
    if (open_source(request, file) ||
        (file->format->read_text ? file->format->read_text(&file->stream, request, input, details)
                                 : read_binary(file, request, input, details)))
        return gb_failure();
    /* A table has left its gaps out. Elsewhere the only gap is a NaN. */
    bool skips = request->skips_missing && file->format != &formats[TABLE];
    int64_t rows = array->rows;
    for (int64_t row = 0; skips && row < array->rows; row++)
        rows -= has_nan(array, row);
    if ((skips && gb_leave_out_gaps(request->path, array->rows - rows, rows, details)) ||
        ((rows < array->rows || (request->as_vector && !gb_array_is_dense(array))) &&
         repack(input, rows)))
        return gb_failure();
    const char *compression = file->stream.compression;
    GB_NOTE(note, "%s, %s; %s%s%s", gb_counted(rows, "row").text,
            gb_counted(array->cols, "column").text, compression ? compression : "",
            compression ? ", " : "", details);
    if (request->as_vector) {
        gb_array vector = gb_vector(array->type, rows * array->cols);
        vector.data = array->data;
        input->array = vector;
    }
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
    source file = {0};
    gb_status status = read_source(&file, request, input, note);
    if (status == GB_BAD_INPUT)
        gb_stream_blame_damage(&file.stream);
    if (status)
        gb_input_free(input);
    if (status && request->class_names)
        gb_input_free(request->class_names);
    gb_stream_close(&file.stream);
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
