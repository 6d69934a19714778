/* A table of text: once its layout is known, its rows stream into the matrix, up to the first cell
 * that is in doubt. */
#include "io/table.h"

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
    const gb_read_request *request;
    gb_input *input;
    gb_lines lines;
    gb_sample sample;
    gb_columns columns;

    /* The rest changes as the values are read. */
    int64_t comments;                    /* lines of them */
    int64_t empty_rows, incomplete_rows; /* that were left out */
    gb_row row;
    int64_t rows, last_line;
    mark_use point, comma;
    bool has_whole_numbers;
    sighting total;
    sighting text_class;
    int64_t text_classes; /* rows whose class is no number */
} text_table;

static sighting sight(const gb_row *row, int64_t column) {
    return (sighting){row->line, column, gb_excerpt_of(gb_row_cell(row, column))};
}

GB_PRINTF(3, 4)
static gb_status fail_at(const text_table *table, sighting place, const char *format, ...) {
    g_autofree char *complaint = GB_FORMATTED(format);
    const char *cell = place.cell.text;
    return gb_fail_at(table->request->path, place.line,
                      *cell ? "%s holds \"%s\", %s" : "%s is empty%s, %s",
                      gb_columns_label(&table->columns, place.column).text, cell, complaint);
}

/* Whether a fault here may come from a header that was taken for values. */
static bool may_follow_header(const text_table *table) {
    return table->rows <= 1 && !table->sample.header;
}

static gb_status fail_not_number(const text_table *table, const gb_row *row, int64_t column) {
    const char *cell = gb_row_cell(row, column);
    const char *advice = "mend or remove the row";
    if (gb_cell_is_garbled(cell, table->sample.separator))
        advice = "write numbers plainly, as in -1234.5";
    else if (gb_cell_is_missing(cell))
        advice =
            may_follow_header(table)
                ? "set missing=skip to leave such rows out, or header=yes if the first holds names"
                : "set missing=skip to leave such rows out";
    else if (may_follow_header(table))
        advice = "set header=yes if the first row holds names, mend the row";
    else if (table->rows == 0 && table->sample.header)
        advice = "mend the row, put # before it if it holds units";
    return fail_at(table, sight(row, column),
                   "where a number belongs; %s, or leave the column out with ignore", advice);
}

/* 1.234 beside 1,5 would mean 1234, so a table keeps to one decimal mark. */
static gb_status check_mark(text_table *table, int64_t column, char mark) {
    mark_use *same = mark == '.' ? &table->point : &table->comma;
    const sighting *other = mark == '.' ? &table->comma.first : &table->point.first;
    if (!same->is_decimal)
        same->is_decimal = !gb_cell_may_group_thousands(gb_row_cell(&table->row, column));
    if (!same->first.line)
        same->first = sight(&table->row, column);
    if (!other->line)
        return GB_OK;
    return fail_at(table, same->first,
                   "but line %" PRId64 " has \"%s\"; use one decimal mark and no thousands marks",
                   other->line, other->cell.text);
}

static gb_status store_cell(text_table *table, int64_t column, int64_t index) {
    const gb_row *row = &table->row;
    const gb_array *array = &table->input->array;
    gb_number number;
    if (!gb_cell_number(gb_row_cell(row, column), array->type, &number))
        return fail_not_number(table, row, column);
    const char *fault = gb_value_fault(table->request, number.value, number.fit);
    if (fault)
        return fail_at(table, sight(&table->row, column), "%s", fault);
    table->has_whole_numbers |= !number.mark;
    if (number.mark && check_mark(table, column, number.mark))
        return gb_failure();
    gb_value_store(array, index, number.value);
    return GB_OK;
}

static void look_for_total(text_table *table, int64_t column) {
    if (!table->total.line && gb_cell_is_total(gb_row_cell(&table->row, column)))
        table->total = sight(&table->row, column);
}

static gb_status store_class(text_table *table, int64_t column) {
    const char *cell = gb_row_cell(&table->row, column);
    const gb_array *array = &table->input->array;
    int number = 0;
    const char *fault = gb_class_of_cell(&table->columns, cell, &number);
    if (fault)
        return fail_at(table, sight(&table->row, column), "%s", fault);
    if (!gb_reads_as_number(cell) && table->text_classes++ == 0)
        table->text_class = sight(&table->row, column);
    gb_value_store(array, (table->rows + 1) * array->cols - 1, number);
    return GB_OK;
}

/* A column is only left out unasked if no row at all has a number in it. Nan may be a name. */
static gb_status check_label(text_table *table, int64_t column) {
    gb_number number;
    if (!gb_cell_number(gb_row_cell(&table->row, column), GB_F64, &number) ||
        !isfinite(number.value))
        return GB_OK;
    return fail_at(table, sight(table->sample.first, column),
                   "but line %" PRId64
                   " has a number there; mend the column, or leave it out with ignore",
                   table->row.line);
}

/* In one column with decimal commas, whole numbers make the rows look ragged. */
static bool may_have_decimal_commas(const text_table *table) {
    if (table->columns.count == 1)
        return gb_is_split_number(&table->sample, &table->row);
    return !table->sample.header && table->row.count == 1 &&
           gb_is_split_number(&table->sample, table->sample.typical);
}

static gb_status check_width(const text_table *table) {
    const gb_row *row = &table->row;
    int64_t expected = table->columns.count;
    bool is_short = row->count < table->sample.filled;
    if (!is_short && row->filled <= expected)
        return GB_OK;
    /* Text that turns up after the separator that ends the other rows is a column of remarks. */
    bool is_remark = !is_short && row->filled <= table->sample.width;
    for (int64_t column = expected; is_remark && column < row->filled; column++)
        is_remark = !gb_sample_means_number(&table->sample, row, column);
    if (is_remark)
        return GB_OK;
    int64_t found = is_short ? row->count : row->filled;
    return gb_fail_at(
        table->request->path, row->line,
        "column %" PRId64 " (counting from 0) is %s: this row has %s, and the table has %s%s",
        is_short ? found : expected, is_short ? "missing" : "one too many",
        gb_counted(found, "cell").text, gb_counted(expected, "column").text,
        may_have_decimal_commas(table) ? "; if the commas are decimal marks, write points"
        : is_short                     ? "; missing=skip leaves such rows out"
                                       : "");
}

static gb_status check_tagged(text_table *table) {
    gb_sample_judge(&table->sample, &table->row);
    if (!table->row.is_whole)
        return GB_OK;
    return fail_at(
        table, sight(&table->row, 0),
        "so this may be a row or a comment; quote a label, or put a space after a comment's #");
}

static bool has_gap(const text_table *table) {
    const gb_columns *columns = &table->columns;
    /* In a short row, nothing says which cell is lacking. */
    bool found = table->row.count < table->sample.filled;
    for (int64_t column = 0; !found && column < columns->count; column++) {
        const char *cell = gb_row_cell(&table->row, column);
        found = columns->uses[column] == GB_COLUMN_KEPT
                    ? gb_cell_is_gap(cell)
                    : columns->uses[column] == GB_COLUMN_CLASSES && gb_is_missing_class(cell);
    }
    return found;
}

static gb_status store_row(text_table *table) {
    if (table->row.is_tagged)
        return check_tagged(table);
    if (table->request->skips_missing && has_gap(table) &&
        !(table->row.count == 1 && may_have_decimal_commas(table))) {
        table->incomplete_rows++;
        return GB_OK;
    }
    if (check_width(table) || gb_input_reserve(table->input, table->rows + 1))
        return gb_failure();
    int64_t index = table->rows * table->input->array.cols;
    for (int64_t column = 0; column < table->columns.count; column++) {
        gb_column_use use = table->columns.uses[column];
        if (use != GB_COLUMN_KEPT)
            look_for_total(table, column);
        if ((use == GB_COLUMN_KEPT && store_cell(table, column, index++)) ||
            (use == GB_COLUMN_CLASSES && store_class(table, column)) ||
            (use == GB_COLUMN_WITHOUT_NUMBERS && check_label(table, column)))
            return gb_failure();
    }
    table->rows++;
    table->last_line = table->row.line;
    return GB_OK;
}

/* In a single column, that is what a blank line between values is. */
static void count_empty_rows(text_table *table) {
    const gb_row *row = &table->row;
    bool counts_blanks = table->columns.count == 1 && row->count > 0;
    table->empty_rows += row->empty_rows + (counts_blanks ? row->blank_lines : 0);
}

static gb_status store_rows(text_table *table) {
    gb_array shape = gb_matrix(table->request->type, 1, table->columns.kept);
    if (gb_input_new(shape, table->input))
        return gb_failure();
    for (gb_row *row = &table->row;;) {
        if (gb_row_read(&table->lines, table->sample.separator, row))
            return gb_failure();
        table->comments += row->comments;
        if (row->count == 0 || row->line > table->sample.first->line)
            count_empty_rows(table);
        if (row->count == 0)
            return table->rows ? gb_input_resize(table->input, table->rows) : GB_OK;
        if (row->fault)
            return gb_fail_at(table->request->path, row->line, "%s", row->fault);
        if ((row->is_tagged || row->line >= table->sample.first->line) && store_row(table))
            return gb_failure();
        const gb_row *header = table->sample.header;
        row->wants_tagged = !table->sample.is_numeric[0] &&
                            row->line >= (header ? header : table->sample.first)->line;
    }
}

static gb_status check_counts(const text_table *table) {
    const char *path = table->request->path;
    const gb_row *counts = table->sample.counts, *first = table->sample.first;
    int64_t rows = table->rows + table->incomplete_rows;
    if (counts && gb_cell_count(gb_row_cell(counts, 0)) != rows)
        return gb_fail_at(
            path, counts->line,
            "this line is no whole row, and if it counts the rows, it says %s where %" PRId64
            " follow",
            gb_row_cell(counts, 0), rows);
    /* Above two columns, a line of counts looks like any row. In a tiny table it may be chance. */
    if (!counts && table->request->header == GB_HEADER_AUTO && rows > 20 && first->filled == 2 &&
        gb_cell_count(gb_row_cell(first, 0)) == rows - 1 &&
        gb_cell_count(gb_row_cell(first, 1)) == 2)
        return gb_fail_at(
            path, first->line,
            "this line may count the rows and columns; set header=yes if so, and header=no if not");
    return GB_OK;
}

/* The doubts that a later row could still have settled. */
static gb_status check_ending(const text_table *table) {
    if (table->total.line == table->last_line)
        return fail_at(table, table->total,
                       "so this last row seems to sum up the others; remove or rename it");
    if (table->text_classes == 1 && table->rows > 2)
        return fail_at(table, table->text_class,
                       "but all other classes are numbers; mend the row, or set header=yes if it "
                       "holds names");
    /* Semicolons are what spreadsheets write where the comma is the decimal mark. */
    bool expects_commas = table->sample.separator == ';';
    const mark_use *odd = expects_commas ? &table->point : &table->comma;
    if (odd->first.line && !odd->is_decimal && (!expects_commas || table->has_whole_numbers))
        return fail_at(table, odd->first,
                       "which may have decimals or thousands; remove thousands marks, or add a 0 "
                       "after decimals");
    return GB_OK;
}

/* ---- Choosing the columns, and saying what was read ---- */

/* "70 kg" above "82 kg" is no label. Such a column is kept, so that it is refused. */
static bool has_one_unit(const gb_sample *sample, int64_t column) {
    const char *top = gb_row_cell(sample->first, column), *unit = gb_cell_unit(top);
    bool varies = false;
    for (const gb_row *row = sample->first + 1; unit && row < sample->end; row++) {
        const char *cell = gb_row_cell(row, column), *other = gb_cell_unit(cell);
        if (!gb_cell_is_missing(cell) && (!other || strcmp(other, unit) != 0))
            return false;
        varies |= other && strcmp(cell, top) != 0;
    }
    return varies;
}

/* Gaps aside: a column that is mostly gaps is no column of labels. */
static bool starts_with_number(const gb_sample *sample, int64_t column) {
    GB_EACH_ROW (row, sample, sample->first)
        if (!gb_cell_is_missing(gb_row_cell(row, column)))
            return gb_reads_as_number(gb_row_cell(row, column));
    return false;
}

/* "1 1:0.5 2:0.25" would pass for a number and two labels. */
static gb_status refuse_numbered_features(const text_table *table) {
    const gb_row *row = table->sample.first;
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
    const gb_row *first = sample->first;
    const gb_row *header = table->sample.header;
    int64_t shift = table->sample.header_is_short, count = sample->filled;
    if (header && header->filled + shift > count)
        count = header->filled + shift;
    table->columns = gb_columns_new(count);
    table->columns.line = (header ? header : first)->line;
    for (int64_t column = 0; column < count; column++) {
        if (header && column >= shift && *gb_row_cell(header, column - shift))
            table->columns.names[column] = gb_row_cell(header, column - shift);
        if (!sample->is_numeric[column] && !starts_with_number(sample, column) &&
            !has_one_unit(sample, column))
            table->columns.uses[column] = GB_COLUMN_WITHOUT_NUMBERS;
    }
    for (int64_t column = 0; column < table->sample.index_columns; column++)
        table->columns.uses[column] = GB_COLUMN_INDEX;
    return gb_columns_choose(&table->columns, table->request);
}

static gb_status describe(const text_table *table, char *note) {
    static const char *const separators[0x80] = {
        [','] = "comma", [';'] = "semicolon", ['|'] = "bar", ['\t'] = "tab", [' '] = "space"};
    const gb_sample *layout = &table->sample;
    GB_NOTE(note, "%s-separated text%s", separators[(int)table->sample.separator],
            table->comma.first.line ? " with decimal commas" : "");
    if (layout->header)
        GB_NOTE(note, ", header on line %" PRId64, layout->header->line);
    else
        GB_NOTE(note, ", no header");
    if (layout->counts)
        GB_NOTE(note, ", counts on line %" PRId64, layout->counts->line);
    int64_t titles =
        layout->first - layout->rows - (layout->header != NULL) - (layout->counts != NULL);
    if (titles > 0)
        GB_NOTE(note, "; skipped %s", gb_counted(titles, "title line").text);
    if (layout->may_be_one_column)
        GB_NOTE(note, "; if the commas are decimal marks, this is misread, so write points");
    if (table->empty_rows > 0)
        GB_NOTE(note, "; skipped %s", gb_counted(table->empty_rows, "empty row").text);
    if ((table->request->skips_missing || !table->rows) &&
        gb_leave_out_gaps(table->request->path, table->incomplete_rows, table->rows, note))
        return gb_failure();
    gb_lines_describe(&table->lines, table->comments, note);
    if (gb_columns_finish(&table->columns, table->request, note))
        return gb_failure();
    int64_t column = layout->index_columns;
    if (layout->may_have_index && table->columns.uses[column] == GB_COLUMN_KEPT)
        GB_NOTE(note,
                "; column %" PRId64 " counts up and is read as data (ignore=%" PRId64
                " leaves it out)",
                column, column);
    return GB_OK;
}

gb_status gb_read_table(gb_stream *stream, const gb_read_request *request, gb_input *input,
                        char *note) {
    text_table table = {request, input, .lines = {.stream = stream}};
    bool failed = gb_sample_read(&table.lines, &table.sample) ||
                  gb_find_layout(&table.sample, request) || refuse_numbered_features(&table) ||
                  choose_columns(&table) || store_rows(&table) || describe(&table, note) ||
                  check_counts(&table) || check_ending(&table);
    gb_row_free(&table.row);
    gb_columns_free(&table.columns);
    gb_sample_free(&table.sample);
    gb_lines_free(&table.lines);
    return failed ? gb_failure() : GB_OK;
}

gb_status gb_leave_out_gaps(const char *path, int64_t gaps, int64_t others, char *note) {
    GB_NOTE(note, "; left out %s with gaps", gb_counted(gaps, "row").text);
    return others
               ? GB_OK
               : gb_refuse(path, "every row has a gap; leave the emptiest columns out with ignore");
}
