#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "io/columns.h"
#include "io/formats.h"
#include "io/input.h"

enum { ROW_LENGTH_BYTES = 4 };

typedef struct {
    gb_stream *stream;
    const gb_binary_layout *layout;
    const gb_read_request *request;
    gb_input *input;
    gb_columns columns;
    int64_t rows; /* 0 if only the end of the stream will tell */
    bool has_rounded;
} binary_reader;

uint64_t gb_unsigned_at(const unsigned char *bytes, int size, bool is_big_endian) {
    uint64_t bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return bits;
}

/* The fault is a clause that says why the value cannot be used. */
static gb_status fail_value(const binary_reader *reader, int64_t row, int64_t col, double value,
                            const char *fault) {
    return gb_fail(GB_BAD_INPUT, "%s: row %" PRId64 ", %s holds %g, %s", reader->stream->path, row,
                   gb_columns_label(&reader->columns, col).text, isnan(value) ? NAN : value, fault);
}

static gb_status check_row_length(const binary_reader *reader, int64_t row,
                                  const unsigned char *bytes) {
    uint64_t length = gb_unsigned_at(bytes, ROW_LENGTH_BYTES, false);
    if (length == reader->layout->cols)
        return GB_OK;
    return gb_fail(GB_BAD_INPUT,
                   "%s: row %" PRId64 " (counting from 0) claims %" PRIu64
                   " values, but row 0 has %" PRIu64,
                   reader->stream->path, row, length, reader->layout->cols);
}

static gb_status fail_excess(const binary_reader *reader) {
    return gb_fail(GB_BAD_INPUT,
                   "%s: the file is longer than the %" PRId64 " x %" PRId64
                   " values that its header claims",
                   reader->stream->path, reader->rows, reader->columns.count);
}

static gb_status fail_partial_value(const binary_reader *reader, int64_t bytes) {
    return gb_fail(GB_BAD_INPUT,
                   "%s: the file is truncated: its %" PRId64 " bytes end within a value of %d",
                   reader->stream->path, bytes, reader->layout->size);
}

/* ---- Using a file where it lies, as a view with the file's own strides ---- */

/* The first kept column if the file can be used where it lies, or -1. */
static int64_t first_mappable_column(const binary_reader *reader) {
    const gb_binary_layout *layout = reader->layout;
    if (!reader->stream->is_mappable || reader->request->label ||
        layout->kind != (reader->request->type == GB_I32 ? 'i' : 'f') ||
        (size_t)layout->size != gb_type_size(reader->request->type) ||
        layout->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ||
        reader->stream->position % layout->size != 0)
        return -1;
    int64_t first = 0, last = reader->columns.count - 1;
    while (reader->columns.uses[first] != GB_COLUMN_KEPT)
        first++;
    while (reader->columns.uses[last] != GB_COLUMN_KEPT)
        last--;
    return last - first + 1 == gb_columns_kept(&reader->columns) ? first : -1;
}

/* Goes in the file's order, which matters once it is larger than memory. */
static gb_status check_mapped(const binary_reader *reader, int64_t first_column) {
    const gb_array *array = &reader->input->array;
    bool by_column = reader->layout->is_column_major;
    int64_t runs = by_column ? array->cols : array->rows;
    int64_t length = by_column ? array->rows : array->cols;
    for (int64_t run = 0; run < runs; run++) {
        const unsigned char *start = reader->input->mapping;
        if (reader->layout->has_row_lengths &&
            check_row_length(reader, run, start + run * array->row_stride * ROW_LENGTH_BYTES))
            return gb_failure();
        for (int64_t i = 0; reader->request->finite_only && i < length; i++) {
            int64_t row = by_column ? i : run, col = by_column ? run : i;
            double value = gb_array_at(array, row, col);
            const char *fault =
                isfinite(value) ? NULL : gb_value_fault(reader->request, value, GB_FITS);
            if (fault)
                return fail_value(reader, row, first_column + col, value, fault);
        }
    }
    return GB_OK;
}

static gb_status map_file(binary_reader *reader, int64_t first_column) {
    const gb_binary_layout *layout = reader->layout;
    const gb_stream *stream = reader->stream;
    int descriptor = fcntl(stream->descriptor, F_DUPFD_CLOEXEC, 0);
    void *mapping = MAP_FAILED;
    if (descriptor >= 0)
        mapping = mmap(NULL, stream->file_bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (mapping == MAP_FAILED) {
        gb_status status = gb_fail(GB_FAILED, "cannot map %s: %s", stream->path, strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return status;
    }
    gb_array array =
        gb_matrix(reader->request->type, reader->rows, gb_columns_kept(&reader->columns));
    array.row_stride =
        layout->is_column_major ? 1 : reader->columns.count + layout->has_row_lengths;
    array.col_stride = layout->is_column_major ? reader->rows : 1;
    array.data =
        (char *)mapping + stream->position + first_column * array.col_stride * layout->size;
    *reader->input = (gb_input){.array = array,
                                .descriptor = descriptor,
                                .mapping = mapping,
                                .mapped_bytes = stream->file_bytes,
                                .is_users_file = true};
    return check_mapped(reader, first_column);
}

/* ---- Streaming the values into a dense matrix of the type asked for ---- */

enum { BLOCK_ELEMENTS = 4096 };

static double half_value(uint32_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* A long double holds every element type exactly, so that each value is rounded only once. */
static long double element_at(const gb_binary_layout *layout, const unsigned char *bytes) {
    union {
        uint64_t bits;
        double value;
    } wide = {gb_unsigned_at(bytes, layout->size, layout->is_big_endian)};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    if (layout->kind == 'f')
        return layout->size == 2   ? half_value(narrow.bits)
               : layout->size == 4 ? narrow.value
                                   : wide.value;
    if (layout->kind == 'b')
        return wide.bits != 0;
    bool is_negative = layout->kind == 'i' && wide.bits >> (8 * layout->size - 1);
    return (long double)wide.bits - (is_negative ? ldexpl(1, 8 * layout->size) : 0);
}

static gb_status store(binary_reader *reader, int64_t row, int64_t col, int64_t kept_col,
                       long double value) {
    const gb_array *array = &reader->input->array;
    double rounded = array->type == GB_F32 ? (float)value : (double)value;
    gb_fit fit = !isfinite(rounded) && isfinite(value)             ? GB_OVERFLOWS
                 : reader->layout->kind != 'f' && rounded != value ? GB_LOSES_UNITS
                                                                   : GB_FITS;
    const char *fault = gb_value_fault(reader->request, rounded, fit);
    if (fault)
        return fail_value(reader, row, col, (double)value, fault);
    reader->has_rounded |= isfinite(rounded) && rounded != value;
    gb_value_store(array, row * array->cols + kept_col, rounded);
    return GB_OK;
}

static gb_status store_class(binary_reader *reader, int64_t row, int64_t col, double label) {
    const gb_array *array = &reader->input->array;
    int number = 0;
    bool is_gap = isnan(label) && reader->request->skips_missing;
    const char *fault =
        is_gap ? NULL : gb_classes_of_number(&reader->columns.classes, label, &number);
    if (fault)
        return fail_value(reader, row, col, label, fault);
    gb_value_store(array, (row + 1) * array->cols - 1, is_gap ? label : number);
    return GB_OK;
}

/* Converts one row, or one column of a column-major file, whose place is then kept_col. */
static gb_status convert_run(binary_reader *reader, int64_t run, int64_t kept_col) {
    unsigned char block[BLOCK_ELEMENTS * sizeof(uint64_t)];
    const gb_binary_layout *layout = reader->layout;
    bool by_column = layout->is_column_major;
    int64_t length = by_column ? reader->rows : reader->columns.count;
    for (int64_t first = 0; first < length; first += BLOCK_ELEMENTS) {
        int64_t count = gb_min(length - first, BLOCK_ELEMENTS);
        if (gb_stream_read_all(reader->stream, block, count * layout->size, "its values"))
            return gb_failure();
        for (int64_t i = 0; i < count; i++) {
            int64_t row = by_column ? first + i : run, col = by_column ? run : first + i;
            gb_column_use use = reader->columns.uses[col];
            long double value = element_at(layout, block + i * layout->size);
            if ((use == GB_COLUMN_KEPT && store(reader, row, col, kept_col, value)) ||
                (use == GB_COLUMN_CLASSES && store_class(reader, row, col, (double)value)))
                return gb_failure();
            kept_col += !by_column && use == GB_COLUMN_KEPT;
        }
    }
    return GB_OK;
}

static gb_status convert_rows_with_lengths(binary_reader *reader) {
    for (int64_t row = 0;; row++) {
        unsigned char length[ROW_LENGTH_BYTES];
        size_t got = 0;
        if (gb_input_reserve(reader->input, row + 1) || convert_run(reader, row, 0) ||
            gb_stream_read(reader->stream, length, sizeof length, &got))
            return gb_failure();
        if (got == 0)
            return gb_input_resize(reader->input, row + 1);
        if (gb_stream_read_all(reader->stream, length + got, sizeof length - got, "its values") ||
            check_row_length(reader, row + 1, length))
            return gb_failure();
    }
}

static gb_status convert_to_the_end(binary_reader *reader) {
    unsigned char block[BLOCK_ELEMENTS * sizeof(uint64_t)];
    size_t size = reader->layout->size, got = sizeof block;
    int64_t rows = 0;
    while (got == sizeof block) {
        if (gb_stream_read(reader->stream, block, sizeof block, &got) ||
            gb_input_reserve(reader->input, rows + (int64_t)(got / size)))
            return gb_failure();
        if (got % size)
            return fail_partial_value(reader, reader->stream->position);
        for (size_t i = 0; i < got; i += size)
            if (store(reader, rows++, 0, 0, element_at(reader->layout, block + i)))
                return gb_failure();
    }
    return gb_input_resize(reader->input, rows);
}

static gb_status convert_file(binary_reader *reader) {
    gb_array shape = gb_matrix(reader->request->type, reader->rows ? reader->rows : 1,
                               gb_columns_kept(&reader->columns));
    if (gb_input_new(shape, reader->input))
        return gb_fail(gb_failure(), "%s: %s", reader->stream->path, gb_error_message());
    if (reader->layout->has_row_lengths)
        return convert_rows_with_lengths(reader);
    if (reader->layout->is_bare)
        return convert_to_the_end(reader);
    bool by_column = reader->layout->is_column_major;
    int64_t runs = by_column ? reader->columns.count : reader->rows;
    for (int64_t run = 0, kept_col = 0; run < runs; run++) {
        if (convert_run(reader, run, kept_col))
            return gb_failure();
        kept_col += by_column && reader->columns.uses[run] == GB_COLUMN_KEPT;
    }
    char excess = 0;
    size_t got = 0;
    if (gb_stream_read(reader->stream, &excess, 1, &got))
        return gb_failure();
    return got ? fail_excess(reader) : GB_OK;
}

/* ---- Choosing between the two ---- */

static gb_status check_shape(const char *path, const gb_binary_layout *layout) {
    if (layout->cols == 0 || (layout->rows == 0 && !layout->has_row_lengths && !layout->is_bare))
        return gb_fail(GB_BAD_INPUT, "%s: the header says that there are no values", path);
    if (layout->rows > GB_MAX_ROWS)
        return gb_fail(GB_BAD_INPUT, "%s: the header claims %" PRIu64 " rows; the limit is 2^40",
                       path, layout->rows);
    if (layout->cols > GB_MAX_COLUMNS)
        return gb_fail(GB_BAD_INPUT, "%s: the header claims %" PRIu64 " columns; the limit is %d",
                       path, layout->cols, GB_MAX_COLUMNS);
    return GB_OK;
}

/* Holds the header to the file's size before anything is allocated. */
static gb_status check_size(binary_reader *reader) {
    const gb_binary_layout *layout = reader->layout;
    int64_t row_bytes = reader->columns.count * layout->size;
    int64_t bytes = reader->stream->file_bytes - reader->stream->position;
    if (layout->is_bare) {
        reader->rows = bytes / row_bytes;
        return bytes % row_bytes ? fail_partial_value(reader, bytes) : GB_OK;
    }
    if (layout->has_row_lengths) {
        row_bytes += ROW_LENGTH_BYTES;
        bytes += ROW_LENGTH_BYTES;
        reader->rows = gb_ceil_div(bytes, row_bytes);
    }
    if (bytes / row_bytes < reader->rows)
        return gb_fail(GB_BAD_INPUT,
                       "%s: the file is truncated: it has %" PRId64 " bytes, too few for %" PRId64
                       " rows of %" PRId64 " values",
                       reader->stream->path, reader->stream->file_bytes, reader->rows,
                       reader->columns.count);
    return bytes > reader->rows * row_bytes ? fail_excess(reader) : GB_OK;
}

static void describe(const binary_reader *reader, char note[GB_NOTE_SIZE]) {
    const gb_binary_layout *layout = reader->layout;
    gb_short_text name = gb_format_short("%c%d", layout->kind, 8 * layout->size);
    const char *element = layout->kind == 'b' ? "bool" : name.text;
    GB_NOTE(note, "%s of %s, %s", layout->format, element,
            reader->input->is_users_file ? "mapped" : "copied into memory");
    if (reader->has_rounded)
        GB_NOTE(note, "; %s values were rounded to %s", element,
                gb_type_name(reader->request->type));
    if (reader->has_rounded && reader->request->type == GB_F32 && gb_offers_types(reader->request))
        GB_NOTE(note, " (type=f64 keeps them%s)",
                layout->kind != 'f' && layout->size == 8 ? " up to 2^53" : "");
    gb_columns_describe(&reader->columns, note);
}

gb_status gb_read_binary(gb_stream *stream, const gb_binary_layout *layout,
                         const gb_read_request *request, gb_input *input, char note[GB_NOTE_SIZE]) {
    if (check_shape(stream->path, layout))
        return gb_failure();
    binary_reader reader = {.stream = stream,
                            .layout = layout,
                            .request = request,
                            .input = input,
                            .columns = gb_columns_new((int64_t)layout->cols),
                            .rows = (int64_t)layout->rows};
    gb_status status = stream->is_mappable ? check_size(&reader) : GB_OK;
    if (!status)
        status = gb_columns_choose(&reader.columns, request);
    if (!status) {
        int64_t first_column = first_mappable_column(&reader);
        status = first_column >= 0 ? map_file(&reader, first_column) : convert_file(&reader);
    }
    if (!status)
        status = gb_classes_list(&reader.columns.classes, request->class_names);
    if (!status) {
        input->array.is_vector = layout->is_vector;
        describe(&reader, note);
    }
    gb_columns_free(&reader.columns);
    return status;
}
