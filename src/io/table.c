/* Tables of text. A sample settles the layout; then the rows stream into the matrix. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/cell.h"
#include "io/formats.h"
#include "io/gaps.h"
#include "io/table.h"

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
static gb_status refuse_numbered_features(const gb_table *table) {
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

static gb_status choose_columns(gb_table *table) {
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

static void describe(const gb_table *table, char note[GB_NOTE_SIZE]) {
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
    gb_table table = {.request = request, .lines = {.stream = stream}};
    gb_status status = GB_OK;
    if (gb_sample_read(&table.lines, &table.sample) ||
        gb_layout_find(&table.sample, request, &table.layout) || refuse_numbered_features(&table) ||
        choose_columns(&table) || gb_table_read_values(&table, input) ||
        gb_classes_list(&table.columns.classes, request->class_names))
        status = gb_failure();
    else
        describe(&table, note);
    gb_columns_free(&table.columns);
    gb_sample_free(&table.sample);
    gb_lines_free(&table.lines);
    return status;
}
