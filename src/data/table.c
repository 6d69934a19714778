/* Tables of text. A sample settles the layout; then the rows stream into the matrix. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "data/cell.h"
#include "data/columns.h"
#include "data/formats.h"
#include "data/grow.h"
#include "data/layout.h"

/* The first cell of some kind. */
typedef struct {
    int64_t line, column; /* line is 0 while there is none */
    gb_excerpt cell;
} sighting;

typedef struct {
    const gb_read_request *request;
    gb_input *input;
    gb_lines lines;
    gb_sample sample;
    gb_layout layout;
    gb_columns columns;
    gb_row row;
    int64_t rows, comments;
    sighting point, comma;
    bool commas_are_decimal; /* some comma cannot be a thousands mark */
} table_reader;

static const gb_row *first_values(const table_reader *reader) {
    return &reader->sample.rows[reader->layout.first];
}

static gb_status choose_columns(table_reader *reader) {
    const gb_sample *sample = &reader->sample;
    const gb_row *header = reader->layout.header;
    int64_t shift = reader->layout.header_is_short, count = sample->filled;
    if (header && header->filled + shift > count)
        count = header->filled + shift;
    reader->columns = gb_columns_new(count);
    for (int64_t column = 0; column < count; column++) {
        if (header && column >= shift && *gb_row_cell(header, column - shift))
            reader->columns.names[column] = gb_row_cell(header, column - shift);
        if (!sample->is_numeric[column] &&
            !gb_cell_is_number(gb_row_cell(first_values(reader), column)))
            reader->columns.uses[column] = GB_COLUMN_WITHOUT_NUMBERS;
    }
    if (reader->layout.has_index)
        reader->columns.uses[0] = GB_COLUMN_INDEX;
    return gb_columns_ignore(&reader->columns, reader->request);
}

static sighting sight(const gb_row *row, int64_t column) {
    return (sighting){row->line, column, gb_cell_excerpt(gb_row_cell(row, column))};
}

static gb_status fail_at(const table_reader *reader, sighting place, const char *complaint) {
    gb_column_label label = gb_columns_label(&reader->columns, place.column);
    if (!*place.cell.text)
        return gb_fail(GB_BAD_INPUT, "%s:%" PRId64 ": %s is empty%s", reader->request->path,
                       place.line, label.text, complaint);
    return gb_fail(GB_BAD_INPUT, "%s:%" PRId64 ": %s holds \"%s\"%s", reader->request->path,
                   place.line, label.text, place.cell.text, complaint);
}

static gb_status fail_not_number(const table_reader *reader, const gb_row *row, int64_t column) {
    const char *cell = gb_row_cell(row, column);
    const char *advice = "mend or remove the row";
    if (gb_cell_is_garbled(cell, reader->sample.separator))
        advice = "write numbers plainly, as in -1234.5";
    else if (reader->rows == 0 && !reader->layout.header && !gb_cell_is_missing(cell))
        advice = "put # before the line if it is a header or a title";
    char complaint[160] = "";
    gb_append_text(complaint, sizeof complaint,
                   ", where a number belongs; %s, or leave the column out with ignore", advice);
    return fail_at(reader, sight(row, column), complaint);
}

/* 1.234 beside 1,5 would mean 1234, so a table keeps to one decimal mark. */
static gb_status check_mark(table_reader *reader, int64_t column, char mark) {
    sighting *same = mark == '.' ? &reader->point : &reader->comma;
    const sighting *other = mark == '.' ? &reader->comma : &reader->point;
    if (mark == ',' && !reader->commas_are_decimal)
        reader->commas_are_decimal =
            !gb_cell_may_group_thousands(gb_row_cell(&reader->row, column));
    if (!same->line)
        *same = sight(&reader->row, column);
    if (!other->line)
        return GB_OK;
    char complaint[192] = "";
    gb_append_text(complaint, sizeof complaint,
                   ", but line %" PRId64 " has \"%s\"; use one decimal mark and no thousands marks",
                   other->line, other->cell.text);
    return fail_at(reader, *same, complaint);
}

static gb_status store_cell(table_reader *reader, int64_t column, int64_t index) {
    const gb_row *row = &reader->row;
    const gb_array *array = &reader->input->array;
    gb_number number;
    if (!gb_cell_number(gb_row_cell(row, column), array->type, &number))
        return fail_not_number(reader, row, column);
    if (number.overflows)
        return fail_at(reader, sight(row, column),
                       array->type == GB_F32 ? ", which is too large for f32; try type=f64"
                                             : ", which is too large for f64");
    if (reader->request->finite_only && !isfinite(number.value))
        return fail_at(reader, sight(row, column), ", and only finite values can be used");
    if (number.mark && check_mark(reader, column, number.mark))
        return gb_failure();
    if (array->type == GB_F32)
        ((float *)array->data)[index] = (float)number.value;
    else
        ((double *)array->data)[index] = number.value;
    return GB_OK;
}

/* A column is only left out unasked if no row at all has a number in it. Nan may be a name. */
static gb_status check_label(const table_reader *reader, int64_t column) {
    gb_number number;
    if (!gb_cell_number(gb_row_cell(&reader->row, column), GB_F64, &number) ||
        !isfinite(number.value))
        return GB_OK;
    char complaint[160] = "";
    gb_append_text(complaint, sizeof complaint,
                   ", but line %" PRId64
                   " has a number there; mend the column, or leave it out with ignore",
                   reader->row.line);
    return fail_at(reader, sight(first_values(reader), column), complaint);
}

static gb_status check_width(const table_reader *reader) {
    const gb_row *row = &reader->row;
    int64_t expected = reader->columns.count;
    bool is_short = row->count < reader->sample.filled;
    if (!is_short && row->filled <= expected)
        return GB_OK;
    /* Text that turns up after the separator that ends the other rows is a column of remarks. */
    bool is_remark = !is_short && row->filled <= reader->sample.width;
    for (int64_t column = expected; is_remark && column < row->filled; column++)
        is_remark = !gb_sample_means_number(&reader->sample, row, column);
    if (is_remark)
        return GB_OK;
    int64_t found = is_short ? row->count : row->filled;
    return gb_fail(GB_BAD_INPUT,
                   "%s:%" PRId64 ": column %" PRId64
                   " (counting from 0) is %s: this row has %" PRId64
                   " cell%s, and the table has %" PRId64 " column%s",
                   reader->request->path, row->line, is_short ? found : expected,
                   is_short ? "missing" : "one too many", found, found == 1 ? "" : "s", expected,
                   expected == 1 ? "" : "s");
}

static gb_status store_row(table_reader *reader) {
    if (check_width(reader) || gb_input_reserve(reader->input, reader->rows + 1))
        return gb_failure();
    int64_t index = reader->rows * reader->input->array.cols;
    for (int64_t column = 0; column < reader->columns.count; column++) {
        gb_column_use use = reader->columns.uses[column];
        if ((use == GB_COLUMN_KEPT && store_cell(reader, column, index++)) ||
            (use == GB_COLUMN_WITHOUT_NUMBERS && check_label(reader, column)))
            return gb_failure();
    }
    reader->rows++;
    return GB_OK;
}

static gb_status store_rows(table_reader *reader) {
    gb_array shape = gb_matrix(reader->request->type, 1, gb_columns_kept(&reader->columns));
    if (gb_input_new(shape, reader->input))
        return gb_failure();
    for (gb_row *row = &reader->row;;) {
        if (gb_row_read(&reader->lines, reader->sample.separator, row))
            return gb_failure();
        reader->comments += row->comments;
        if (row->count == 0)
            return gb_input_resize(reader->input, reader->rows);
        if (row->fault)
            return gb_fail(GB_BAD_INPUT, "%s:%" PRId64 ": %s", reader->request->path, row->line,
                           row->fault);
        if (row->line >= first_values(reader)->line && store_row(reader))
            return gb_failure();
    }
}

static gb_status check_whole_table(const table_reader *reader) {
    const gb_row *counts = reader->layout.counts;
    if (counts && gb_cell_count(gb_row_cell(counts, 0)) != reader->rows)
        return gb_fail(GB_BAD_INPUT,
                       "%s:%" PRId64 ": this line is no whole row, and if it counts the rows, it "
                       "says %s where %" PRId64 " follow",
                       reader->request->path, counts->line, gb_row_cell(counts, 0), reader->rows);
    /* Semicolons are what spreadsheets write where the comma is the decimal mark. */
    if (reader->comma.line && !reader->commas_are_decimal && reader->sample.separator != ';')
        return fail_at(reader, reader->comma,
                       ", whose comma may mark decimals or thousands; use a decimal point and no "
                       "thousands marks");
    return GB_OK;
}

static const char *separator_name(char separator) {
    switch (separator) {
    case ',':
        return "comma";
    case ';':
        return "semicolon";
    case '\t':
        return "tab";
    default:
        return "space";
    }
}

static void describe(const table_reader *reader, char note[GB_NOTE_SIZE]) {
    const gb_layout *layout = &reader->layout;
    gb_append_text(note, GB_NOTE_SIZE, "%s-separated text%s",
                   separator_name(reader->sample.separator),
                   reader->comma.line ? " with decimal commas" : "");
    if (layout->header)
        gb_append_text(note, GB_NOTE_SIZE, ", header on line %" PRId64, layout->header->line);
    else
        gb_append_text(note, GB_NOTE_SIZE, ", no header");
    if (layout->counts)
        gb_append_text(note, GB_NOTE_SIZE, ", counts on line %" PRId64, layout->counts->line);
    int titles = layout->first - (layout->header != NULL) - (layout->counts != NULL);
    if (titles > 0)
        gb_append_text(note, GB_NOTE_SIZE, "; skipped %d title line%s", titles,
                       titles == 1 ? "" : "s");
    if (reader->comments > 0)
        gb_append_text(note, GB_NOTE_SIZE, "; skipped %" PRId64 " comment line%s", reader->comments,
                       reader->comments == 1 ? "" : "s");
    gb_columns_describe(&reader->columns, note);
    if (layout->may_have_index && reader->columns.uses[0] == GB_COLUMN_KEPT)
        gb_append_text(note, GB_NOTE_SIZE,
                       "; column 0 counts up and is read as data (ignore=first leaves it out)");
}

gb_status gb_read_table(gb_stream *stream, const gb_read_request *request, gb_input *input,
                        char note[GB_NOTE_SIZE]) {
    table_reader reader = {.request = request, .input = input, .lines = {.stream = stream}};
    gb_status status = GB_OK;
    if (gb_sample_read(&reader.lines, &reader.sample) ||
        gb_layout_find(&reader.sample, request->path, &reader.layout) || choose_columns(&reader) ||
        store_rows(&reader) || check_whole_table(&reader))
        status = gb_failure();
    else
        describe(&reader, note);
    gb_row_free(&reader.row);
    gb_columns_free(&reader.columns);
    gb_sample_free(&reader.sample);
    gb_lines_free(&reader.lines);
    return status;
}
