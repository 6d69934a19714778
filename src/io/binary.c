/* The values of a binary file: mapped where they lie, or else converted as they stream by. */
#include <errno.h>
#include <sys/mman.h>

#include "base/numbers.h"
#include "io/formats.h"

enum { BLOCK_BYTES = 1 << 15 };

typedef struct {
    gb_stream *stream;
    const gb_binary_layout *layout;
    const gb_read_request *request;
    gb_input *input;
    gb_columns columns;
    int64_t rows;  /* 0 until the end of the stream tells */
    int64_t start; /* of the values, in the stream */
    int64_t size;  /* of one */
    bool is_swapped, has_rounded;
} reader;

/* The fault is a clause that says why the value cannot be used. */
static gb_status fail_value(const reader *self, int64_t row, int64_t col, double value,
                            const char *fault) {
    return gb_refuse(self->stream->path, "row %" PRId64 ", %s holds %g, %s", row,
                     gb_columns_label(&self->columns, col).text, isnan(value) ? NAN : value, fault);
}

static gb_status check_row_length(const reader *self, int64_t row, uint32_t length) {
    if (length == self->layout->cols)
        return GB_OK;
    return gb_refuse(self->stream->path,
                     "row %" PRId64 " (counting from 0) claims %u values, but row 0 has %" PRIu64,
                     row, length, self->layout->cols);
}

/* Holds the header to the length of the file, and counts the rows if it does not. */
static gb_status check_length(reader *self, int64_t file_bytes) {
    const char *path = self->stream->path;
    int64_t cols = self->columns.count, bytes = file_bytes - self->start;
    int64_t row_bytes = (cols + self->layout->has_row_lengths) * self->size;
    if (self->layout->is_uncounted)
        self->rows = gb_ceil_div(bytes, row_bytes);
    if (bytes % self->size && self->layout->is_uncounted)
        return gb_refuse(
            path, "the file is truncated: its %" PRId64 " bytes end within a value of %" PRId64,
            bytes, self->size);
    if (bytes / row_bytes < self->rows)
        return gb_refuse(path,
                         "the file is truncated: it has %" PRId64 " bytes, too few for %" PRId64
                         " rows of %" PRId64 " values",
                         file_bytes, self->rows, cols);
    if (bytes > self->rows * row_bytes)
        return gb_refuse(path,
                         "the file is longer than the %" PRId64 " x %" PRId64
                         " values that its header claims",
                         self->rows, cols);
    return GB_OK;
}

/* An array of many dimensions in Fortran order, which is read as one column in C's. */
static bool is_shuffled(const gb_binary_layout *layout) {
    return layout->rank > 2 && layout->is_column_major;
}

/* ---- Using a file where it lies, as a view with the file's own strides ---- */

/* The first kept column if the file can be used where it lies, or -1. */
static int64_t first_mappable_column(const reader *self) {
    if (!self->stream->is_mappable || self->request->label ||
        self->layout->type != self->request->type || self->is_swapped ||
        is_shuffled(self->layout) || self->start % self->size != 0)
        return -1;
    int64_t first = 0, last = self->columns.count - 1;
    while (self->columns.uses[first] != GB_COLUMN_KEPT)
        first++;
    while (self->columns.uses[last] != GB_COLUMN_KEPT)
        last--;
    return last - first + 1 == self->columns.kept ? first : -1;
}

/* Goes in the file's order, which matters once it is larger than memory. */
static gb_status check_mapped(const reader *self, int64_t first_column) {
    const gb_array *array = &self->input->array;
    const uint32_t *words = self->input->mapping;
    bool by_column = self->layout->is_column_major;
    int64_t runs = by_column ? array->cols : array->rows;
    int64_t length = by_column ? array->rows : array->cols;
    for (int64_t run = 0; run < runs; run++) {
        if (self->layout->has_row_lengths &&
            check_row_length(self, run, words[run * array->row_stride]))
            return gb_failure();
        for (int64_t i = 0; self->request->finite_only && i < length; i++) {
            int64_t row = by_column ? i : run, col = by_column ? run : i;
            double value = gb_array_at(array, row, col);
            const char *fault =
                isfinite(value) ? NULL : gb_value_fault(self->request, value, GB_FITS);
            if (fault)
                return fail_value(self, row, first_column + col, value, fault);
        }
    }
    return GB_OK;
}

static gb_status map_file(const reader *self, int64_t first_column) {
    const gb_binary_layout *layout = self->layout;
    const gb_stream *stream = self->stream;
    char *mapping = mmap(NULL, stream->file_bytes, PROT_READ, MAP_SHARED, stream->descriptor, 0);
    if (mapping == MAP_FAILED)
        return gb_fail(GB_FAILED, "cannot map %s: %s", stream->path, strerror(errno));
    gb_array array = gb_matrix(layout->type, self->rows, self->columns.kept);
    array.row_stride = layout->is_column_major ? 1 : self->columns.count + layout->has_row_lengths;
    array.col_stride = layout->is_column_major ? self->rows : 1;
    array.data = mapping + self->start +
                 (layout->has_row_lengths + first_column * array.col_stride) * self->size;
    *self->input =
        (gb_input){array, stream->descriptor, mapping, stream->file_bytes, .is_users_file = true};
    self->stream->descriptor = -1;
    return check_mapped(self, first_column);
}

/* ---- Streaming the values into a dense matrix of the type asked for ---- */

static double element_at(const gb_binary_layout *layout, void *block, int64_t index) {
    gb_array values = {.type = layout->type, .data = block, .col_stride = 1};
    double value =
        layout->type == GB_F64 ? ((double *)block)[index] : gb_array_at(&values, 0, index);
    return layout->is_boolean ? value != 0 : value;
}

/* These two give NULL, or the fault. */
static const char *store_value(reader *self, int64_t index, double value, const void *element) {
    const gb_array *array = &self->input->array;
    double rounded = array->type == GB_F32 ? (float)value : value;
    gb_fit fit = isinf(rounded) && !isinf(value) ? GB_OVERFLOWS : GB_FITS;
    /* A long double holds any integer exactly, so that it is rounded only once. */
    if (fabs(value) >= 0x1p53 && !gb_type_precision(self->layout->type)) {
        long double exact =
            value < 0 ? (long double)*(const int64_t *)element : *(const uint64_t *)element;
        rounded = array->type == GB_F32 ? (float)exact : value;
        fit = rounded == exact ? GB_FITS : GB_LOSES_UNITS;
    }
    const char *fault = gb_value_fault(self->request, rounded, fit);
    self->has_rounded |= isfinite(rounded) && (rounded != value || fit == GB_LOSES_UNITS);
    if (!fault)
        gb_value_store(array, index, rounded);
    return fault;
}

static const char *store_class(reader *self, int64_t row, double label) {
    const gb_array *array = &self->input->array;
    int number = 0;
    bool is_gap = isnan(label) && self->request->skips_missing;
    const char *fault = is_gap ? NULL : gb_class_of_number(&self->columns, label, NULL, &number);
    gb_value_store(array, (row + 1) * array->cols - 1, is_gap ? label : number);
    return fault;
}

static int64_t in_row_order(const gb_binary_layout *layout, uint64_t index) {
    uint64_t place = 0;
    for (int i = 0; i < layout->rank; index /= layout->sides[i++])
        place = place * layout->sides[i] + index % layout->sides[i];
    return (int64_t)place;
}

/* Where the next element belongs. A row's length stands in column -1. */
typedef struct {
    int64_t row, col, kept_col;
} cursor;

static gb_status convert_block(reader *self, void *block, int64_t count, cursor *at) {
    const gb_binary_layout *layout = self->layout;
    for (int64_t i = 0; i < count; i++) {
        if (at->col < 0 && check_row_length(self, at->row, ((uint32_t *)block)[i]))
            return gb_failure();
        gb_column_use use = at->col < 0 ? GB_COLUMN_IGNORED : self->columns.uses[at->col];
        double value = element_at(layout, block, i);
        int64_t row = is_shuffled(layout) ? in_row_order(layout, at->row) : at->row;
        const char *fault = use == GB_COLUMN_KEPT
                                ? store_value(self, row * self->input->array.cols + at->kept_col,
                                              value, (char *)block + i * self->size)
                            : use == GB_COLUMN_CLASSES ? store_class(self, row, value)
                                                       : NULL;
        if (fault)
            return fail_value(self, at->row, at->col, value, fault);
        if (layout->is_column_major && ++at->row < self->rows)
            continue;
        *at = (cursor){layout->is_column_major ? 0 : at->row, at->col + 1,
                       at->kept_col + (use == GB_COLUMN_KEPT)};
        if (!layout->is_column_major && at->col == self->columns.count)
            *at = (cursor){at->row + 1, -layout->has_row_lengths, 0};
    }
    return GB_OK;
}

static void swap_bytes(unsigned char *block, int64_t count, int64_t size) {
    for (unsigned char *first = block; first < block + count * size; first += size)
        for (unsigned char *low = first, *high = first + size - 1; low < high; low++, high--) {
            unsigned char byte = *low;
            *low = *high;
            *high = byte;
        }
}

static gb_status convert_file(reader *self, int64_t width) {
    if (gb_input_new(gb_matrix(self->request->type, MAX(self->rows, 1), width), self->input))
        return gb_blame(self->stream->path);
    g_autofree void *block = gb_new(BLOCK_BYTES, 1);
    cursor at = {.col = -self->layout->has_row_lengths};
    int64_t row_length = self->columns.count + self->layout->has_row_lengths;
    int64_t left = self->rows ? self->rows * row_length : INT64_MAX;
    for (size_t got = BLOCK_BYTES; got == BLOCK_BYTES && left >= 0;) {
        if (gb_stream_read(self->stream, block, BLOCK_BYTES, &got))
            return gb_failure();
        int64_t count = (int64_t)got / self->size;
        if (self->is_swapped)
            swap_bytes(block, count, self->size);
        if ((!self->rows && gb_input_reserve(self->input, at.row + count / row_length + 2)) ||
            convert_block(self, block, gb_min(count, left), &at))
            return gb_failure();
        left -= count;
    }
    return check_length(self, self->stream->position) ? gb_failure()
                                                      : gb_input_resize(self->input, self->rows);
}

static gb_status add_labels(reader *self, const gb_array *labels) {
    const char *path = self->stream->path, *name = self->request->label;
    if (labels->rows != self->rows || labels->cols != 1)
        return gb_refuse(path,
                         "label: the array %s is %" PRId64 " x %" PRId64
                         ", not a class for each of %" PRId64 " rows",
                         name, labels->rows, labels->cols, self->rows);
    for (int64_t row = 0; row < self->rows; row++) {
        double label = gb_array_at(labels, row, 0);
        const char *fault = store_class(self, row, label);
        if (fault)
            return gb_refuse(path, "row %" PRId64 " of %s holds %g, %s", row, name, label, fault);
    }
    return GB_OK;
}

/* ---- Choosing between the two ---- */

static gb_status read_values(reader *self, const gb_array *labels) {
    gb_read_request of_columns = *self->request;
    of_columns.label = labels ? NULL : of_columns.label;
    /* Before anything is allocated. */
    if ((self->stream->is_mappable && check_length(self, self->stream->file_bytes)) ||
        gb_columns_choose(&self->columns, &of_columns))
        return gb_failure();
    int64_t first_column = first_mappable_column(self);
    if (first_column >= 0)
        return map_file(self, first_column);
    if (convert_file(self, self->columns.kept + (labels != NULL)))
        return gb_failure();
    return labels ? add_labels(self, labels) : GB_OK;
}

static void describe(const reader *self, char *note) {
    const gb_binary_layout *layout = self->layout;
    const char *element = layout->is_boolean ? "bool" : gb_type_name(layout->type);
    GB_NOTE(note, "%s of %s, %s", layout->format, element,
            self->input->is_users_file ? "mapped" : "copied into memory");
    if (self->has_rounded)
        GB_NOTE(note, "; %s values were rounded to %s", element, gb_type_name(self->request->type));
    if (self->has_rounded && self->request->type == GB_F32 && !self->request->as_vector)
        GB_NOTE(note, " (type=f64 keeps them%s)",
                layout->type == GB_I64 || layout->type == GB_U64 ? " up to 2^53" : "");
}

gb_status gb_read_binary(gb_stream *stream, const gb_binary_layout *layout, const gb_array *labels,
                         const gb_read_request *request, gb_input *input, char *note) {
    if (layout->cols == 0 || (layout->rows == 0 && !layout->is_uncounted))
        return gb_refuse(stream->path, "the header says that there are no values");
    if (layout->rows > GB_MAX_ROWS)
        return gb_refuse(stream->path, "the header claims %" PRIu64 " rows; the limit is 2^40",
                         layout->rows);
    if (layout->cols > GB_MAX_COLUMNS)
        return gb_refuse(stream->path, "the header claims %" PRIu64 " columns; the limit is %d",
                         layout->cols, GB_MAX_COLUMNS);
    reader self = {stream,
                   layout,
                   request,
                   input,
                   gb_columns_new((int64_t)layout->cols),
                   .rows = (int64_t)layout->rows,
                   .start = stream->position,
                   .size = (int64_t)gb_type_size(layout->type),
                   .is_swapped = layout->is_big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN)};
    gb_status status = read_values(&self, labels);
    input->array.is_vector = layout->is_vector && !labels;
    describe(&self, note);
    status = status ? status : gb_columns_finish(&self.columns, request, note);
    gb_columns_free(&self.columns);
    return status;
}
