#include "io/binary.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "base/text.h"
#include "io/binary_reader.h"
#include "io/bounds.h"
#include "io/value.h"

uint64_t gb_unsigned_at(const unsigned char *bytes, int size, bool is_big_endian) {
    uint64_t bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return bits;
}

gb_status gb_binary_fail_value(const gb_binary_reader *reader, int64_t row, int64_t col,
                               double value, const char *fault) {
    return gb_fail(GB_BAD_INPUT, "%s: row %" PRId64 ", %s holds %g, %s", reader->stream->path, row,
                   gb_columns_label(&reader->columns, col).text, isnan(value) ? NAN : value, fault);
}

gb_status gb_binary_check_row_length(const gb_binary_reader *reader, int64_t row,
                                     const unsigned char *bytes) {
    uint64_t length = gb_unsigned_at(bytes, GB_ROW_LENGTH_BYTES, false);
    if (length == reader->layout->cols)
        return GB_OK;
    return gb_fail(GB_BAD_INPUT,
                   "%s: row %" PRId64 " (counting from 0) claims %" PRIu64
                   " values, but row 0 has %" PRIu64,
                   reader->stream->path, row, length, reader->layout->cols);
}

gb_status gb_binary_fail_excess(const gb_binary_reader *reader) {
    return gb_fail(GB_BAD_INPUT,
                   "%s: the file is longer than the %" PRId64 " x %" PRId64
                   " values that its header claims",
                   reader->stream->path, reader->rows, reader->columns.count);
}

gb_status gb_binary_fail_partial_value(const gb_binary_reader *reader, int64_t bytes) {
    return gb_fail(GB_BAD_INPUT,
                   "%s: the file is truncated: its %" PRId64 " bytes end within a value of %d",
                   reader->stream->path, bytes, reader->layout->size);
}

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
static gb_status check_size(gb_binary_reader *reader) {
    const gb_binary_layout *layout = reader->layout;
    int64_t row_bytes = reader->columns.count * layout->size;
    int64_t bytes = reader->stream->file_bytes - reader->stream->position;
    if (layout->is_bare) {
        reader->rows = bytes / row_bytes;
        return bytes % row_bytes ? gb_binary_fail_partial_value(reader, bytes) : GB_OK;
    }
    if (layout->has_row_lengths) {
        row_bytes += GB_ROW_LENGTH_BYTES;
        bytes += GB_ROW_LENGTH_BYTES;
        reader->rows = gb_parts_of(bytes, row_bytes);
    }
    if (bytes / row_bytes < reader->rows)
        return gb_fail(GB_BAD_INPUT,
                       "%s: the file is truncated: it has %" PRId64 " bytes, too few for %" PRId64
                       " rows of %" PRId64 " values",
                       reader->stream->path, reader->stream->file_bytes, reader->rows,
                       reader->columns.count);
    return bytes > reader->rows * row_bytes ? gb_binary_fail_excess(reader) : GB_OK;
}

static void describe(const gb_binary_reader *reader, char note[GB_NOTE_SIZE]) {
    const gb_binary_layout *layout = reader->layout;
    char element[16] = "";
    if (layout->kind == 'b')
        gb_copy_text(element, sizeof element, "bool");
    else
        gb_append_text(element, sizeof element, "%c%d", layout->kind, 8 * layout->size);
    gb_append_text(note, GB_NOTE_SIZE, "%s of %s, %s", layout->format, element,
                   reader->input->is_users_file ? "mapped" : "copied into memory");
    if (reader->has_rounded)
        gb_append_text(note, GB_NOTE_SIZE, "; %s values were rounded to %s", element,
                       gb_type_name(reader->request->type));
    if (reader->has_rounded && reader->request->type == GB_F32 && gb_offers_types(reader->request))
        gb_append_text(note, GB_NOTE_SIZE, " (type=f64 keeps them%s)",
                       layout->kind != 'f' && layout->size == 8 ? " up to 2^53" : "");
    gb_columns_describe(&reader->columns, note);
}

gb_status gb_read_binary(gb_stream *stream, const gb_binary_layout *layout,
                         const gb_read_request *request, gb_input *input, char note[GB_NOTE_SIZE]) {
    if (check_shape(stream->path, layout))
        return gb_failure();
    gb_binary_reader reader = {.stream = stream,
                               .layout = layout,
                               .request = request,
                               .input = input,
                               .columns = gb_columns_new((int64_t)layout->cols),
                               .rows = (int64_t)layout->rows};
    gb_status status = stream->is_mappable ? check_size(&reader) : GB_OK;
    if (!status)
        status = gb_columns_choose(&reader.columns, request);
    if (!status) {
        int64_t first_column = gb_binary_first_mappable_column(&reader);
        status =
            first_column >= 0 ? gb_binary_map(&reader, first_column) : gb_binary_convert(&reader);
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
