/* A line is only passed over if it cannot be a row of values. One that might be a faulty row is
 * left among the values, where its fault is reported. */
#include "io/layout.h"

#include <inttypes.h>
#include <string.h>

#include "io/cell.h"
#include "io/decimal_commas.h"
#include "io/numbered_header.h"

static bool is_names(const gb_sample *sample, const gb_row *row) {
    gb_census found = gb_sample_census(sample, row);
    /* Spreadsheets pad a title with separators to the table's width. */
    bool is_title = row->filled == 1 && sample->filled > 1;
    return gb_sample_fits(sample, row) && !is_title && found.numbers == 0 &&
           found.missing < found.columns;
}

static int64_t count_numbers(const gb_sample *sample, const gb_row *row) {
    int64_t numbers = 0;
    for (int64_t column = 0; column < row->filled; column++)
        numbers += gb_sample_means_number(sample, row, column);
    return numbers;
}

static bool may_be_values(const gb_sample *sample, const gb_row *row) {
    gb_census found = gb_sample_census(sample, row);
    if (gb_sample_fits(sample, row))
        return found.numbers > 0 || (found.missing == found.columns && row->filled > 1) ||
               (sample->is_numeric[0] && found.missing == found.columns);
    bool starts_as_title = sample->is_numeric[0] && !gb_sample_means_number(sample, row, 0) &&
                           !gb_cell_is_missing(gb_row_cell(row, 0));
    return count_numbers(sample, row) > 0 && !starts_as_title;
}

/* As in scikit-learn's files: rows, features, then the names of the classes. */
static bool is_counts(const gb_sample *sample, const gb_row *row) {
    int64_t features = gb_cell_count(gb_row_cell(row, 1));
    bool has_classes = row->filled > 2;
    return gb_cell_count(gb_row_cell(row, 0)) > 0 && features > 0 &&
           features == sample->filled - has_classes && count_numbers(sample, row) == 2 &&
           !gb_sample_is_whole_row(sample, row) &&
           (!gb_sample_fits(sample, row) || row->filled > 3);
}

static void find_first_values(const gb_sample *sample, gb_layout *layout) {
    int whole = 0;
    while (whole < sample->count && !gb_sample_is_whole_row(sample, &sample->rows[whole]))
        whole++;
    if (whole == sample->count)
        whole = sample->typical;
    int last_names = whole - 1;
    while (last_names >= 0 && !is_names(sample, &sample->rows[last_names]))
        last_names--;
    for (layout->first = 0; layout->first <= whole; layout->first++) {
        const gb_row *row = &sample->rows[layout->first];
        if (gb_is_numbered_header(sample, layout->first)) {
            layout->header = row;
            layout->header_is_short = row->count < sample->filled;
            layout->first++;
            return;
        }
        if (layout->first == whole)
            return;
        /* Above the names, "Year,2024" is a title; numbers alone never are. */
        bool is_values = layout->first < last_names ? count_numbers(sample, row) == row->filled
                                                    : may_be_values(sample, row);
        if (layout->first == whole - 1 && is_counts(sample, row))
            layout->counts = row;
        else if (is_values)
            return;
        else if (layout->first == last_names)
            layout->header = row;
    }
}

/* With header=no, only what cannot be a row stands above the values. */
static int count_titles(const gb_sample *sample) {
    int first = 0;
    while (first < sample->typical && !is_names(sample, &sample->rows[first]) &&
           !may_be_values(sample, &sample->rows[first]))
        first++;
    return first;
}

/* A line of text that stands just above the values but has another width. */
static gb_status judge_odd_line(const gb_sample *sample, const gb_read_request *request,
                                gb_layout *layout) {
    const char *path = request->path;
    bool has_header = request->header == GB_HEADER_YES;
    const gb_row *values = &sample->rows[layout->first], *row = values - 1;
    gb_column_trend column = gb_sample_trend(sample, layout->first, 0);
    bool is_one_short = row->filled == sample->filled - 1 && count_numbers(sample, row) == 0;
    bool is_close = gb_rows_are_adjacent(row, values);
    if (is_one_short && (is_close || row->filled > 1) &&
        (column.counts_rows || !sample->is_numeric[0] ||
         (has_header && row->filled > 1 && column.is_whole_numbers) ||
         (values->starts_quoted && row->starts_quoted &&
          (column.is_whole_numbers || !gb_row_is_all_quoted(values))))) {
        /* A title of one word over x,y is more common than R's single column with an index. */
        if (row->filled == 1 && (!row->starts_quoted || gb_row_is_all_quoted(values)) &&
            sample->is_numeric[0] && !has_header)
            return gb_fail_at(path, row->line,
                              "this line is a title, or a header that leaves out an index; "
                              "set header=no or header=yes");
        layout->header = row;
        layout->header_is_short = true;
        return GB_OK;
    }
    /* An index, or unquoted decimal commas, would make the rows wider than their header. */
    bool is_doubtful = (row->filled > 1 && sample->separator != ' ') ||
                       (is_one_short && column.is_whole_numbers && row->count == row->filled);
    if (!is_close || !is_doubtful)
        return GB_OK;
    return gb_fail_at(path, row->line,
                      "this line names %" PRId64 " column%s, but line %" PRId64 " has %" PRId64
                      "; name every column, or set header=no if it is a title",
                      row->filled, row->filled == 1 ? "" : "s", values->line, sample->filled);
}

static gb_status judge_header(const gb_sample *sample, const char *path, gb_layout *layout) {
    const gb_row *header = layout->header, *values = &sample->rows[layout->first];
    if (header + 1 < values && !layout->counts)
        layout->first = (int)(header + 1 - sample->rows); /* below the names, nothing is a title */
    if (header > sample->rows && gb_rows_are_adjacent(header - 1, header) &&
        is_names(sample, header - 1) && gb_sample_census(sample, header).columns == 1)
        return gb_fail_at(path, header->line,
                          "this line is a second header, or a row with text for its number; "
                          "mend it, or put # before a title or a line of units");
    return GB_OK;
}

/* pandas writes a column for each level of an index, and one more each time that a file is read and
 * saved. */
static int64_t count_index_columns(const gb_sample *sample, const gb_layout *layout) {
    static const char unnamed[] = "Unnamed: ";
    int64_t count = layout->header_is_short;
    /* Below the names, a line of units may leave cells empty. */
    const gb_row *upper =
        layout->header && layout->header > sample->rows && is_names(sample, layout->header - 1)
            ? layout->header - 1
            : NULL;
    for (; layout->header && count < sample->filled; count++) {
        const char *name = gb_row_cell(layout->header, count - layout->header_is_short);
        if (strncmp(name, unnamed, strlen(unnamed)) != 0 &&
            (*name || !*gb_row_cell(&sample->rows[layout->first], count)))
            break;
        if (upper && *gb_row_cell(upper, count) &&
            !gb_sample_trend(sample, layout->first, count).counts_rows)
            break;
    }
    return count;
}

static gb_status judge_without_header(const gb_sample *sample, const char *path,
                                      gb_layout *layout) {
    const char *doubt = gb_numbered_header_doubt(sample, layout->first);
    if (doubt)
        return gb_fail_at(path, sample->rows[layout->first].line,
                          "%s; set header=yes if so, and header=no if not", doubt);
    gb_decimal_commas commas = gb_find_decimal_commas(sample, layout->first);
    layout->may_be_one_column = commas.are_possible;
    return commas.hint
               ? gb_fail_at(path, commas.hint->line,
                            "this may be one number with a comma in it, or two; write 1.05 or 1050 "
                            "for one, or set header=no for two")
               : GB_OK;
}

static gb_status take_first_row_as_header(const gb_sample *sample, const char *path,
                                          gb_layout *layout) {
    layout->header = &sample->rows[layout->first++];
    layout->header_is_short = layout->header->count == sample->filled - 1;
    if (layout->first == sample->count)
        return gb_fail_at(path, layout->header->line, "with header=yes, no row of values is left");
    if (layout->header_is_short || gb_sample_fits(sample, layout->header))
        return GB_OK;
    return gb_fail_at(path, layout->header->line,
                      "this header names %" PRId64 " columns, but the table has %" PRId64,
                      layout->header->filled, sample->filled);
}

static gb_status find_header(const gb_sample *sample, const gb_read_request *request,
                             gb_layout *layout) {
    const char *path = request->path;
    find_first_values(sample, layout);
    /* Between spaces, a title may have as many words as there are columns. */
    const gb_row *header = layout->header;
    if (header && sample->separator == ' ' && header + 2 == &sample->rows[layout->first] &&
        !layout->counts && header[1].filled > 1 && header[1].filled == sample->filled - 1 &&
        header[1].starts_quoted)
        layout->header = NULL;
    gb_status status = GB_OK;
    if (layout->header)
        status = judge_header(sample, path, layout);
    else if (!layout->counts && layout->first > 0)
        status = judge_odd_line(sample, request, layout);
    if (status || layout->header || layout->counts)
        return status;
    return request->header == GB_HEADER_YES ? take_first_row_as_header(sample, path, layout)
                                            : judge_without_header(sample, path, layout);
}

gb_status gb_layout_find(const gb_sample *sample, const gb_read_request *request,
                         gb_layout *layout) {
    *layout = (gb_layout){0};
    if (request->header == GB_HEADER_NO)
        layout->first = count_titles(sample);
    else if (find_header(sample, request, layout))
        return gb_failure();
    layout->index_columns = count_index_columns(sample, layout);
    layout->may_have_index =
        sample->count - layout->first >= 5 && sample->filled > layout->index_columns + 1 &&
        gb_sample_trend(sample, layout->first, layout->index_columns).counts_rows;
    return GB_OK;
}
