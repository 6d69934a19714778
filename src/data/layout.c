/* A line is only passed over if it cannot be a row of values. One that might be a faulty row is
 * left among the values, where its fault is reported. */
#include "data/layout.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "data/cell.h"

/* What a row holds in the table's numeric columns. */
typedef struct {
    int64_t columns, numbers, missing;
} row_census;

static row_census census(const gb_sample *sample, const gb_row *row) {
    row_census found = {0};
    for (int64_t column = 0; column < sample->width; column++) {
        if (!sample->is_numeric[column])
            continue;
        found.columns++;
        found.numbers += gb_sample_means_number(sample, row, column);
        found.missing += gb_cell_is_missing(gb_row_cell(row, column));
    }
    return found;
}

static bool is_whole_row(const gb_sample *sample, const gb_row *row) {
    row_census found = census(sample, row);
    return gb_sample_fits(sample, row) && found.numbers == found.columns;
}

static bool is_names(const gb_sample *sample, const gb_row *row) {
    row_census found = census(sample, row);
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
    row_census found = census(sample, row);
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
           !is_whole_row(sample, row) && (!gb_sample_fits(sample, row) || row->filled > 3);
}

/* The first of the consecutive whole numbers that fill the numeric columns from `from`, or -1. */
static int64_t start_of_series(const gb_sample *sample, const gb_row *row, int64_t from) {
    int64_t start = -1, length = 0;
    for (int64_t column = from; column < sample->width; column++) {
        if (!sample->is_numeric[column])
            continue;
        int64_t value = gb_cell_count(gb_row_cell(row, column));
        start = length == 0 ? value : start;
        if (value < 0 || value != start + length++)
            return -1;
    }
    return start;
}

static bool is_year(int64_t value) {
    return value >= 1900 && value <= 2100;
}

/* What column 0 holds from some row on. */
typedef struct {
    bool is_whole_numbers, counts_rows;
} first_column;

static first_column examine_first_column(const gb_sample *sample, int first) {
    int64_t start = gb_cell_count(gb_row_cell(&sample->rows[first], 0));
    first_column found = {.is_whole_numbers = true, .counts_rows = start == 0 || start == 1};
    for (int i = first; i < sample->count; i++) {
        int64_t value = gb_cell_count(gb_row_cell(&sample->rows[i], 0));
        found.is_whole_numbers &= value >= 0;
        found.counts_rows &= value == start + i - first;
    }
    return found;
}

/* ",0,1,2" is how pandas heads an index and columns that have no names. */
static bool is_numbered_header(const gb_sample *sample, int index) {
    const gb_row *row = &sample->rows[index];
    if (index + 1 == sample->count || *gb_row_cell(row, 0) || !gb_sample_fits(sample, row) ||
        !*gb_row_cell(row + 1, 0))
        return false;
    int64_t start = start_of_series(sample, row, 1);
    return (start == 0 || is_year(start)) &&
           (!sample->is_numeric[0] || examine_first_column(sample, index + 1).is_whole_numbers);
}

/* Without an index, only its difference from the rows below gives such a header away. */
static bool may_be_numbered_header(const gb_sample *sample, int index) {
    const gb_row *row = &sample->rows[index];
    int64_t start = start_of_series(sample, row, 0), columns = census(sample, row).columns;
    if (start < 0 || sample->count - index < 4)
        return false;
    int64_t whole_numbers = 0, series = 0;
    for (int i = index + 1; i < sample->count; i++) {
        series += start_of_series(sample, &sample->rows[i], 0) >= 0;
        for (int64_t column = 0; column < sample->width; column++)
            whole_numbers += gb_cell_count(gb_row_cell(&sample->rows[i], column)) >= 0;
    }
    bool is_telling = (start == 0 && columns >= 4) || (is_year(start) && columns >= 2);
    return (is_telling && series == 0) || (whole_numbers == 0 && (start == 0 || columns >= 2));
}

static int count_like(const gb_sample *sample, int first, int index, int64_t column) {
    int count = 0;
    for (int i = first; i < sample->count; i++)
        count += strcmp(gb_row_cell(&sample->rows[i], column),
                        gb_row_cell(&sample->rows[index], column)) == 0;
    return count;
}

static bool has_lone_label(const gb_sample *sample, int index, int64_t column) {
    int lone = 0;
    for (int i = index + 1; i < sample->count; i++)
        lone += count_like(sample, index, i, column) == 1;
    return count_like(sample, index, index, column) == 1 && lone == 0;
}

/* "400,410,420,species": rising numbers, and the only label that no other row has. */
static bool may_be_header_of_measures(const gb_sample *sample, int index) {
    const gb_row *row = &sample->rows[index];
    double previous = -INFINITY;
    for (int64_t column = 0; column < sample->filled; column++) {
        gb_number number = {0};
        if (!sample->is_numeric[column])
            continue;
        if (!gb_cell_number(gb_row_cell(row, column), GB_F64, &number) ||
            !(number.value > previous))
            return false;
        previous = number.value;
    }
    bool is_telling = census(sample, row).columns >= 2 && sample->count - index >= 10;
    for (int64_t column = 0; is_telling && column < sample->filled; column++)
        if (!sample->is_numeric[column] && has_lone_label(sample, index, column))
            return true;
    return false;
}

static void find_first_values(const gb_sample *sample, gb_layout *layout) {
    int whole = 0;
    while (whole < sample->count && !is_whole_row(sample, &sample->rows[whole]))
        whole++;
    if (whole == sample->count)
        whole = sample->typical;
    int last_names = whole - 1;
    while (last_names >= 0 && !is_names(sample, &sample->rows[last_names]))
        last_names--;
    for (layout->first = 0; layout->first <= whole; layout->first++) {
        const gb_row *row = &sample->rows[layout->first];
        if (is_numbered_header(sample, layout->first)) {
            layout->header = row;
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

static bool are_adjacent(const gb_row *upper, const gb_row *lower) {
    return upper->line + 1 == lower->line;
}

static gb_status fail_ambiguous(const char *path, const gb_row *row, const char *doubt) {
    return gb_fail_at(path, row->line, "%s", doubt);
}

/* A line of text that stands just above the values but has another width. */
static gb_status judge_odd_line(const gb_sample *sample, const char *path, gb_layout *layout) {
    const gb_row *values = &sample->rows[layout->first], *row = values - 1;
    first_column column = examine_first_column(sample, layout->first);
    bool is_one_short = row->filled == sample->filled - 1 && count_numbers(sample, row) == 0;
    bool is_close = are_adjacent(row, values);
    if (is_one_short && (is_close || row->filled > 1) &&
        (column.counts_rows || !sample->is_numeric[0] ||
         (values->starts_quoted && row->starts_quoted && column.is_whole_numbers))) {
        /* A title of one word over x,y is more common than R's single column with an index. */
        if (row->filled == 1 && !row->starts_quoted && sample->is_numeric[0])
            return fail_ambiguous(path, row,
                                  "this line is a title, or a header that leaves out an index; "
                                  "put # before a title, or name every column");
        layout->header = row;
        layout->header_is_short = layout->has_index = true;
        return GB_OK;
    }
    /* An index, or unquoted decimal commas, would make the rows wider than their header. */
    bool is_doubtful = (row->filled > 1 && sample->separator != ' ') ||
                       (is_one_short && column.is_whole_numbers && row->count == row->filled);
    if (!is_close || !is_doubtful)
        return GB_OK;
    return gb_fail_at(path, row->line,
                      "this line names %" PRId64 " column%s, but line %" PRId64 " has %" PRId64
                      "; name every column, or put # before a title",
                      row->filled, row->filled == 1 ? "" : "s", values->line, sample->filled);
}

static gb_status judge_header(const gb_sample *sample, const char *path, gb_layout *layout) {
    const gb_row *header = layout->header, *values = &sample->rows[layout->first];
    if (header + 1 < values && !layout->counts)
        layout->first = (int)(header + 1 - sample->rows); /* below the names, nothing is a title */
    if (header > sample->rows && are_adjacent(header - 1, header) && is_names(sample, header - 1) &&
        census(sample, header).columns == 1)
        return fail_ambiguous(path, header,
                              "this line is a second header, or a row with text for its number; "
                              "mend it, or put # before a title or a line of units");
    const char *name = gb_row_cell(header, 0);
    layout->has_index = strcmp(name, "Unnamed: 0") == 0 || (!*name && *gb_row_cell(values, 0));
    return GB_OK;
}

gb_status gb_layout_find(const gb_sample *sample, const char *path, gb_layout *layout) {
    *layout = (gb_layout){0};
    find_first_values(sample, layout);
    gb_status status = GB_OK;
    if (layout->header)
        status = judge_header(sample, path, layout);
    else if (!layout->counts && layout->first > 0)
        status = judge_odd_line(sample, path, layout);
    if (status)
        return status;
    if (!layout->header && !layout->counts && may_be_numbered_header(sample, layout->first))
        return fail_ambiguous(path, &sample->rows[layout->first],
                              "these consecutive numbers may be the columns' names; if they are, "
                              "put # before them, and if not, write one with a decimal point");
    if (!layout->header && !layout->counts && may_be_header_of_measures(sample, layout->first))
        return fail_ambiguous(
            path, &sample->rows[layout->first],
            "no other row has this line's text, so it may be the columns' names; if so, put # "
            "before it or a letter before each number, and if not, put a header above it");
    layout->may_have_index = !layout->has_index && sample->count - layout->first >= 5 &&
                             sample->filled > 1 &&
                             examine_first_column(sample, layout->first).counts_rows;
    return GB_OK;
}
