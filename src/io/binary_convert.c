/* Streams a binary file's values into a dense matrix of the type asked for. */
#include <math.h>

#include "base/numbers.h"
#include "io/binary_reader.h"
#include "io/grow.h"
#include "io/value.h"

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

static gb_status store(gb_binary_reader *reader, int64_t row, int64_t col, int64_t kept_col,
                       long double value) {
    const gb_array *array = &reader->input->array;
    double rounded = array->type == GB_F32 ? (float)value : (double)value;
    gb_fit fit = !isfinite(rounded) && isfinite(value)             ? GB_OVERFLOWS
                 : reader->layout->kind != 'f' && rounded != value ? GB_LOSES_UNITS
                                                                   : GB_FITS;
    const char *fault = gb_value_fault(reader->request, rounded, fit);
    if (fault)
        return gb_binary_fail_value(reader, row, col, (double)value, fault);
    reader->has_rounded |= isfinite(rounded) && rounded != value;
    gb_value_store(array, row * array->cols + kept_col, rounded);
    return GB_OK;
}

static gb_status store_class(gb_binary_reader *reader, int64_t row, int64_t col, double label) {
    const gb_array *array = &reader->input->array;
    int number = 0;
    bool is_gap = isnan(label) && reader->request->skips_missing;
    const char *fault =
        is_gap ? NULL : gb_classes_of_number(&reader->columns.classes, label, &number);
    if (fault)
        return gb_binary_fail_value(reader, row, col, label, fault);
    gb_value_store(array, (row + 1) * array->cols - 1, is_gap ? label : number);
    return GB_OK;
}

/* Converts one row, or one column of a column-major file, whose place is then kept_col. */
static gb_status convert_run(gb_binary_reader *reader, int64_t run, int64_t kept_col) {
    unsigned char block[BLOCK_ELEMENTS * sizeof(uint64_t)];
    const gb_binary_layout *layout = reader->layout;
    bool by_column = layout->is_column_major;
    int64_t length = by_column ? reader->rows : reader->columns.count;
    for (int64_t first = 0; first < length; first += BLOCK_ELEMENTS) {
        int64_t count = gb_least(length - first, BLOCK_ELEMENTS);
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

static gb_status convert_rows_with_lengths(gb_binary_reader *reader) {
    for (int64_t row = 0;; row++) {
        unsigned char length[GB_ROW_LENGTH_BYTES];
        size_t got = 0;
        if (gb_input_reserve(reader->input, row + 1) || convert_run(reader, row, 0) ||
            gb_stream_read(reader->stream, length, sizeof length, &got))
            return gb_failure();
        if (got == 0)
            return gb_input_resize(reader->input, row + 1);
        if (gb_stream_read_all(reader->stream, length + got, sizeof length - got, "its values") ||
            gb_binary_check_row_length(reader, row + 1, length))
            return gb_failure();
    }
}

static gb_status convert_to_the_end(gb_binary_reader *reader) {
    unsigned char block[BLOCK_ELEMENTS * sizeof(uint64_t)];
    size_t size = reader->layout->size, got = sizeof block;
    int64_t rows = 0;
    while (got == sizeof block) {
        if (gb_stream_read(reader->stream, block, sizeof block, &got) ||
            gb_input_reserve(reader->input, rows + (int64_t)(got / size)))
            return gb_failure();
        if (got % size)
            return gb_binary_fail_partial_value(reader, reader->stream->position);
        for (size_t i = 0; i < got; i += size)
            if (store(reader, rows++, 0, 0, element_at(reader->layout, block + i)))
                return gb_failure();
    }
    return gb_input_resize(reader->input, rows);
}

gb_status gb_binary_convert(gb_binary_reader *reader) {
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
    return got ? gb_binary_fail_excess(reader) : GB_OK;
}
