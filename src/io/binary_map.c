/* Uses a binary file where it lies, as a view with the file's own strides. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/binary_reader.h"
#include "io/value.h"

int64_t gb_binary_first_mappable_column(const gb_binary_reader *reader) {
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
static gb_status check_mapped(const gb_binary_reader *reader, int64_t first_column) {
    const gb_array *array = &reader->input->array;
    bool by_column = reader->layout->is_column_major;
    int64_t runs = by_column ? array->cols : array->rows;
    int64_t length = by_column ? array->rows : array->cols;
    for (int64_t run = 0; run < runs; run++) {
        const unsigned char *start = reader->input->mapping;
        if (reader->layout->has_row_lengths &&
            gb_binary_check_row_length(reader, run,
                                       start + run * array->row_stride * GB_ROW_LENGTH_BYTES))
            return gb_failure();
        for (int64_t i = 0; reader->request->finite_only && i < length; i++) {
            int64_t row = by_column ? i : run, col = by_column ? run : i;
            double value = gb_array_at(array, row, col);
            const char *fault =
                isfinite(value) ? NULL : gb_value_fault(reader->request, value, GB_FITS);
            if (fault)
                return gb_binary_fail_value(reader, row, first_column + col, value, fault);
        }
    }
    return GB_OK;
}

gb_status gb_binary_map(gb_binary_reader *reader, int64_t first_column) {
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
