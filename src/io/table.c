/* A table of text: once its layout is known, its rows stream into the matrix, up to the first cell
 * that is in doubt. */
#include "io/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/cell.h"
#include "io/columns.h"
#include "io/formats.h"
#include "io/input.h"
#include "io/lines.h"

typedef struct {
    const gb_read_request *request;
    gb_lines lines;
    gb_sample sample;
    gb_layout layout;
    gb_columns columns;
    int64_t comments; /* lines of them; known once the values are read, like the rest */
    int64_t empty_rows, incomplete_rows; /* that were left out */
    bool has_decimal_commas;
} text_table;

/* The first cell of some kind. */
typedef struct {
    int64_t line, column; /* line is 0 while there is none */
    gb_excerpt cell;
} sighting;

typedef struct {
    sighting first;
    bool is_decimal; /* in some number it cannot be a thousands mark */
} mark_use;

typedef struct {
    text_table *table;
    gb_input *input;
    gb_row row;
    int64_t rows, last_line;
    mark_use point, comma;
    bool has_whole_numbers;
    sighting total;
    sighting text_class;
    int64_t text_classes; /* rows whose class is no number */
} value_reader;

static const gb_row *first_values(const value_reader *reader) {
    return &reader->table->sample.rows[reader->table->layout.first];
}

static sighting sight(const gb_row *row, int64_t column) {
    return (sighting){row->line, column, gb_excerpt_of(gb_row_cell(row, column))};
}

static gb_status fail_at(const value_reader *reader, sighting place, const char *complaint) {
    gb_column_label label = gb_columns_label(&reader->table->columns, place.column);
    if (!*place.cell.text)
        return gb_fail_at(reader->table->request->path, place.line, "%s is empty%s", label.text,
                          complaint);
    return gb_fail_at(reader->table->request->path, place.line, "%s holds \"%s\"%s", label.text,
                      place.cell.text, complaint);
}

static gb_status fail_with_fault(const value_reader *reader, int64_t column, const char *fault) {
    char complaint[192] = "";
    gb_append_text(complaint, sizeof complaint, ", %s", fault);
    return fail_at(reader, sight(&reader->row, column), complaint);
}

/* Whether a fault here may come from a header that was taken for values. */
static bool may_follow_header(const value_reader *reader) {
    return reader->rows <= 1 && !reader->table->layout.header;
}

static gb_status fail_not_number(const value_reader *reader, const gb_row *row, int64_t column) {
    const char *cell = gb_row_cell(row, column);
    const text_table *table = reader->table;
    const char *advice = "mend or remove the row";
    if (gb_cell_is_garbled(cell, table->sample.separator))
        advice = "write numbers plainly, as in -1234.5";
    else if (gb_cell_is_missing(cell))
        advice =
            may_follow_header(reader)
                ? "set missing=skip to leave such rows out, or header=yes if the first holds names"
                : "set missing=skip to leave such rows out";
    else if (may_follow_header(reader))
        advice = "set header=yes if the first row holds names, mend the row";
    else if (reader->rows == 0 && table->layout.header)
        advice = "mend the row, put # before it if it holds units";
    char complaint[192] = "";
    gb_append_text(complaint, sizeof complaint,
                   ", where a number belongs; %s, or leave the column out with ignore", advice);
    return fail_at(reader, sight(row, column), complaint);
}

/* 1.234 beside 1,5 would mean 1234, so a table keeps to one decimal mark. */
static gb_status check_mark(value_reader *reader, int64_t column, char mark) {
    mark_use *same = mark == '.' ? &reader->point : &reader->comma;
    const sighting *other = mark == '.' ? &reader->comma.first : &reader->point.first;
    if (!same->is_decimal)
        same->is_decimal = !gb_cell_may_group_thousands(gb_row_cell(&reader->row, column));
    if (!same->first.line)
        same->first = sight(&reader->row, column);
    if (!other->line)
        return GB_OK;
    char complaint[192] = "";
    gb_append_text(complaint, sizeof complaint,
                   ", but line %" PRId64 " has \"%s\"; use one decimal mark and no thousands marks",
                   other->line, other->cell.text);
    return fail_at(reader, same->first, complaint);
}

static gb_status store_cell(value_reader *reader, int64_t column, int64_t index) {
    const gb_row *row = &reader->row;
    const gb_array *array = &reader->input->array;
    gb_number number;
    if (!gb_cell_number(gb_row_cell(row, column), array->type, &number))
        return fail_not_number(reader, row, column);
    const char *fault = gb_value_fault(reader->table->request, number.value,
                                       gb_cell_fit(gb_row_cell(row, column), number));
    if (fault)
        return fail_with_fault(reader, column, fault);
    reader->has_whole_numbers |= !number.mark;
    if (number.mark && check_mark(reader, column, number.mark))
        return gb_failure();
    gb_value_store(array, index, number.value);
    return GB_OK;
}

static void look_for_total(value_reader *reader, int64_t column) {
    if (!reader->total.line && gb_cell_is_total(gb_row_cell(&reader->row, column)))
        reader->total = sight(&reader->row, column);
}

static gb_status store_class(value_reader *reader, int64_t column) {
    const char *cell = gb_row_cell(&reader->row, column);
    const gb_array *array = &reader->input->array;
    int number = 0;
    const char *fault = gb_classes_of_cell(&reader->table->columns.classes, cell, &number);
    if (fault)
        return fail_with_fault(reader, column, fault);
    if (!gb_reads_as_number(cell) && reader->text_classes++ == 0)
        reader->text_class = sight(&reader->row, column);
    gb_value_store(array, (reader->rows + 1) * array->cols - 1, number);
    return GB_OK;
}

/* A column is only left out unasked if no row at all has a number in it. Nan may be a name. */
static gb_status check_label(value_reader *reader, int64_t column) {
    gb_number number;
    if (!gb_cell_number(gb_row_cell(&reader->row, column), GB_F64, &number) ||
        !isfinite(number.value))
        return GB_OK;
    char complaint[192] = "";
    gb_append_text(complaint, sizeof complaint,
                   ", but line %" PRId64
                   " has a number there; mend the column, or leave it out with ignore",
                   reader->row.line);
    return fail_at(reader, sight(first_values(reader), column), complaint);
}

/* In one column with decimal commas, whole numbers make the rows look ragged. */
static bool may_have_decimal_commas(const value_reader *reader) {
    const text_table *table = reader->table;
    if (table->columns.count == 1)
        return gb_is_split_number(&table->sample, &reader->row);
    return !table->layout.header && reader->row.count == 1 &&
           gb_is_split_number(&table->sample, &table->sample.rows[table->sample.typical]);
}

static gb_status check_width(const value_reader *reader) {
    const gb_row *row = &reader->row;
    int64_t expected = reader->table->columns.count;
    bool is_short = row->count < reader->table->sample.filled;
    if (!is_short && row->filled <= expected)
        return GB_OK;
    /* Text that turns up after the separator that ends the other rows is a column of remarks. */
    bool is_remark = !is_short && row->filled <= reader->table->sample.width;
    for (int64_t column = expected; is_remark && column < row->filled; column++)
        is_remark = !gb_sample_means_number(&reader->table->sample, row, column);
    if (is_remark)
        return GB_OK;
    int64_t found = is_short ? row->count : row->filled;
    return gb_fail_at(reader->table->request->path, row->line,
                      "column %" PRId64 " (counting from 0) is %s: this row has %" PRId64
                      " cell%s, and the table has %" PRId64 " column%s%s",
                      is_short ? found : expected, is_short ? "missing" : "one too many", found,
                      found == 1 ? "" : "s", expected, expected == 1 ? "" : "s",
                      may_have_decimal_commas(reader)
                          ? "; if the commas are decimal marks, write points"
                      : is_short ? "; missing=skip leaves such rows out"
                                 : "");
}

static gb_status check_tagged(const value_reader *reader) {
    if (!gb_sample_is_whole_row(&reader->table->sample, &reader->row))
        return GB_OK;
    return fail_at(
        reader, sight(&reader->row, 0),
        ", so this may be a row or a comment; quote a label, or put a space after a comment's #");
}

static bool has_gap(const value_reader *reader) {
    const gb_columns *columns = &reader->table->columns;
    /* In a short row, nothing says which cell is lacking. */
    bool found = reader->row.count < reader->table->sample.filled;
    for (int64_t column = 0; !found && column < columns->count; column++) {
        const char *cell = gb_row_cell(&reader->row, column);
        found = columns->uses[column] == GB_COLUMN_KEPT
                    ? gb_cell_is_gap(cell)
                    : columns->uses[column] == GB_COLUMN_CLASSES && gb_is_missing_class(cell);
    }
    return found;
}

static gb_status store_row(value_reader *reader) {
    if (reader->row.is_tagged)
        return check_tagged(reader);
    if (reader->table->request->skips_missing && has_gap(reader) &&
        !(reader->row.count == 1 && may_have_decimal_commas(reader))) {
        reader->table->incomplete_rows++;
        return GB_OK;
    }
    if (check_width(reader) || gb_input_reserve(reader->input, reader->rows + 1))
        return gb_failure();
    int64_t index = reader->rows * reader->input->array.cols;
    for (int64_t column = 0; column < reader->table->columns.count; column++) {
        gb_column_use use = reader->table->columns.uses[column];
        if (use != GB_COLUMN_KEPT)
            look_for_total(reader, column);
        if ((use == GB_COLUMN_KEPT && store_cell(reader, column, index++)) ||
            (use == GB_COLUMN_CLASSES && store_class(reader, column)) ||
            (use == GB_COLUMN_WITHOUT_NUMBERS && check_label(reader, column)))
            return gb_failure();
    }
    reader->rows++;
    reader->last_line = reader->row.line;
    return GB_OK;
}

/* In a single column, that is what a blank line between values is. */
static void count_empty_rows(const value_reader *reader) {
    const gb_row *row = &reader->row;
    bool counts_blanks = reader->table->columns.count == 1 && row->count > 0;
    reader->table->empty_rows += row->empty_rows + (counts_blanks ? row->blank_lines : 0);
}

static gb_status store_rows(value_reader *reader) {
    gb_array shape =
        gb_matrix(reader->table->request->type, 1, gb_columns_kept(&reader->table->columns));
    if (gb_input_new(shape, reader->input))
        return gb_failure();
    for (gb_row *row = &reader->row;;) {
        if (gb_row_read(&reader->table->lines, reader->table->sample.separator, row))
            return gb_failure();
        reader->table->comments += row->comments;
        if (row->count == 0 || row->line > first_values(reader)->line)
            count_empty_rows(reader);
        if (row->count == 0)
            return reader->rows ? gb_input_resize(reader->input, reader->rows)
                                : gb_fail_all_gaps(reader->table->request->path);
        if (row->fault)
            return gb_fail_at(reader->table->request->path, row->line, "%s", row->fault);
        if ((row->is_tagged || row->line >= first_values(reader)->line) && store_row(reader))
            return gb_failure();
        const gb_row *header = reader->table->layout.header;
        row->wants_tagged = !reader->table->sample.is_numeric[0] &&
                            row->line >= (header ? header : first_values(reader))->line;
    }
}

static gb_status check_counts(const value_reader *reader) {
    const char *path = reader->table->request->path;
    const gb_row *counts = reader->table->layout.counts, *first = first_values(reader);
    int64_t rows = reader->rows + reader->table->incomplete_rows;
    if (counts && gb_cell_count(gb_row_cell(counts, 0)) != rows)
        return gb_fail_at(
            path, counts->line,
            "this line is no whole row, and if it counts the rows, it says %s where %" PRId64
            " follow",
            gb_row_cell(counts, 0), rows);
    /* Above two columns, a line of counts looks like any row. In a tiny table it may be chance. */
    if (!counts && reader->table->request->header == GB_HEADER_AUTO && rows > 20 &&
        first->filled == 2 && gb_cell_count(gb_row_cell(first, 0)) == rows - 1 &&
        gb_cell_count(gb_row_cell(first, 1)) == 2)
        return gb_fail_at(
            path, first->line,
            "this line may count the rows and columns; set header=yes if so, and header=no if not");
    return GB_OK;
}

/* The doubts that a later row could still have settled. */
static gb_status check_ending(const value_reader *reader) {
    if (reader->total.line == reader->last_line)
        return fail_at(reader, reader->total,
                       ", so this last row seems to sum up the others; remove or rename it");
    if (reader->text_classes == 1 && reader->rows > 2)
        return fail_at(reader, reader->text_class,
                       ", but all other classes are numbers; mend the row, or set header=yes if it "
                       "holds names");
    /* Semicolons are what spreadsheets write where the comma is the decimal mark. */
    bool expects_commas = reader->table->sample.separator == ';';
    const mark_use *odd = expects_commas ? &reader->point : &reader->comma;
    if (odd->first.line && !odd->is_decimal && (!expects_commas || reader->has_whole_numbers))
        return fail_at(reader, odd->first,
                       ", which may have decimals or thousands; remove thousands marks, or add a 0 "
                       "after decimals");
    return GB_OK;
}

/* Checks every row and stores the kept columns. The caller frees the input on failure too. */
static gb_status read_values(text_table *table, gb_input *input) {
    value_reader reader = {.table = table, .input = input};
    gb_status status = GB_OK;
    if (store_rows(&reader) || check_counts(&reader) || check_ending(&reader))
        status = gb_failure();
    table->has_decimal_commas = reader.comma.first.line > 0;
    gb_row_free(&reader.row);
    return status;
}

/* ---- Choosing the columns, and saying what was read ---- */

/* "70 kg" above "82 kg" is no label. Such a column is kept, so that it is refused. */
static bool has_one_unit(const gb_sample *sample, int first, int64_t column) {
    const char *top = gb_row_cell(&sample->rows[first], column), *unit = gb_cell_unit(top);
    bool varies = false;
    for (int i = first + 1; unit && i < sample->count; i++) {
        const char *cell = gb_row_cell(&sample->rows[i], column), *other = gb_cell_unit(cell);
        if (!gb_cell_is_missing(cell) && (!other || strcmp(other, unit) != 0))
            return false;
        varies |= other && strcmp(cell, top) != 0;
    }
    return varies;
}

/* Gaps aside: a column that is mostly gaps is no column of labels. */
static bool starts_with_number(const gb_sample *sample, int first, int64_t column) {
    while (first + 1 < sample->count &&
           gb_cell_is_missing(gb_row_cell(&sample->rows[first], column)))
        first++;
    return gb_reads_as_number(gb_row_cell(&sample->rows[first], column));
}

/* "1 1:0.5 2:0.25" would pass for a number and two labels. */
static gb_status refuse_numbered_features(const text_table *table) {
    const gb_row *row = &table->sample.rows[table->layout.first];
    long long first = strtoll(gb_row_cell(row, 1), NULL, 10);
    for (int64_t column = 1; column < row->filled; column++) {
        char *end = NULL;
        if (first < 0 || first > 1 ||
            strtoll(gb_row_cell(row, column), &end, 10) != first + column - 1 || *end != ':' ||
            !gb_reads_as_number(end + 1))
            return GB_OK;
    }
    return row->filled < 3 ? GB_OK
                           : gb_fail_at(table->request->path, row->line,
                                        "these are LIBSVM's pairs of feature and value; save the "
                                        "values alone, as a table or .npy");
}

static gb_status choose_columns(text_table *table) {
    const gb_sample *sample = &table->sample;
    const gb_row *first_values = &sample->rows[table->layout.first];
    const gb_row *header = table->layout.header;
    int64_t shift = table->layout.header_is_short, count = sample->filled;
    if (header && header->filled + shift > count)
        count = header->filled + shift;
    table->columns = gb_columns_new(count);
    table->columns.line = (header ? header : first_values)->line;
    for (int64_t column = 0; column < count; column++) {
        if (header && column >= shift && *gb_row_cell(header, column - shift))
            table->columns.names[column] = gb_row_cell(header, column - shift);
        if (!sample->is_numeric[column] &&
            !starts_with_number(sample, table->layout.first, column) &&
            !has_one_unit(sample, table->layout.first, column))
            table->columns.uses[column] = GB_COLUMN_WITHOUT_NUMBERS;
    }
    for (int64_t column = 0; column < table->layout.index_columns; column++)
        table->columns.uses[column] = GB_COLUMN_INDEX;
    return gb_columns_choose(&table->columns, table->request);
}

static const char *separator_name(char separator) {
    switch (separator) {
    case ',':
        return "comma";
    case ';':
        return "semicolon";
    case '|':
        return "bar";
    case '\t':
        return "tab";
    default:
        return "space";
    }
}

static void describe(const text_table *table, char note[GB_NOTE_SIZE]) {
    const gb_layout *layout = &table->layout;
    gb_append_text(note, GB_NOTE_SIZE, "%s-separated text%s",
                   separator_name(table->sample.separator),
                   table->has_decimal_commas ? " with decimal commas" : "");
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
    if (layout->may_be_one_column)
        gb_append_text(note, GB_NOTE_SIZE,
                       "; if the commas are decimal marks, this is misread, so write points");
    if (table->empty_rows > 0)
        gb_append_text(note, GB_NOTE_SIZE, "; skipped %" PRId64 " empty row%s", table->empty_rows,
                       table->empty_rows == 1 ? "" : "s");
    if (table->request->skips_missing)
        gb_describe_gaps(table->incomplete_rows, note);
    gb_lines_describe(&table->lines, table->comments, note);
    gb_columns_describe(&table->columns, note);
    int64_t column = layout->index_columns;
    if (layout->may_have_index && table->columns.uses[column] == GB_COLUMN_KEPT)
        gb_append_text(note, GB_NOTE_SIZE,
                       "; column %" PRId64 " counts up and is read as data (ignore=%" PRId64
                       " leaves it out)",
                       column, column);
}

gb_status gb_read_table(gb_stream *stream, const gb_read_request *request, gb_input *input,
                        char note[GB_NOTE_SIZE]) {
    text_table table = {.request = request, .lines = {.stream = stream}};
    gb_status status = GB_OK;
    if (gb_sample_read(&table.lines, &table.sample) ||
        gb_layout_find(&table.sample, request, &table.layout) || refuse_numbered_features(&table) ||
        choose_columns(&table) || read_values(&table, input) ||
        gb_classes_list(&table.columns.classes, request->class_names))
        status = gb_failure();
    else
        describe(&table, note);
    gb_columns_free(&table.columns);
    gb_sample_free(&table.sample);
    gb_lines_free(&table.lines);
    return status;
}
