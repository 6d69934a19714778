#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/cell.h"
#include "io/table.h"

/* ---- One column with decimal commas, which splits into two of whole numbers ---- */

typedef struct {
    bool are_possible;
    const gb_row *hint; /* a row that makes them likely, or NULL */
} decimal_commas;

/* Among this many decimals of several digits, some would start with 0, and some end in it unless
 * such zeros are dropped. */
enum { ROWS_FOR_COMMAS = 60 };

static size_t count_digits(const char *cell) {
    return strspn(cell, "0123456789");
}

bool gb_is_split_number(const gb_sample *sample, const gb_row *row) {
    const char *whole = gb_row_cell(row, 0), *decimals = gb_row_cell(row, 1);
    return sample->separator == ',' && row->count == 2 &&
           gb_cell_count(whole + (*whole == '-' || *whole == '+')) >= 0 &&
           count_digits(decimals) > 0 && gb_reads_as_number(decimals) && !strchr(decimals, '.');
}

/* The hints: a single name above, 1,05 or -0,5, and many rows of which none ends in 0. */
/* In the rows from `first` on, where no header names two columns. */
static decimal_commas find_decimal_commas(const gb_sample *sample, int first) {
    const gb_row *values = &sample->rows[first], *hint = NULL;
    if (first > 0 && values[-1].count == 1 && gb_rows_are_adjacent(values - 1, values))
        hint = values;
    int long_ones = 0, round_ones = 0;
    for (const gb_row *row = values; row < sample->rows + sample->count; row++) {
        if (!gb_is_split_number(sample, row))
            return (decimal_commas){0};
        const char *whole = gb_row_cell(row, 0), *decimals = gb_row_cell(row, 1);
        size_t digits = count_digits(decimals);
        if (!hint && ((digits > 1 && *decimals == '0') || strcmp(whole, "-0") == 0))
            hint = row;
        long_ones += digits > 1;
        round_ones += digits > 1 && decimals[digits - 1] == '0';
    }
    if (!hint && long_ones >= ROWS_FOR_COMMAS && round_ones == 0)
        hint = values;
    return (decimal_commas){long_ones < ROWS_FOR_COMMAS, hint};
}

/* ---- Headers whose names are numbers, and so look like a row of values ---- */

/* Rows that must stand below one before it can be called unlike them. */
enum { FEW_ROWS = 3, MANY_ROWS = 9 };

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

/* Writers quote names and not numbers, unless those have a comma. */
static bool is_alone_in_quotes(const gb_sample *sample, int index) {
    const gb_row *row = &sample->rows[index];
    for (int i = index + 1; i < sample->count; i++)
        if (gb_row_is_all_quoted(&sample->rows[i]))
            return false;
    return gb_row_is_all_quoted(row) && !memchr(row->text, ',', row->used);
}

/* Whether the rows from this one on are counted from 0, or each has a name of its own. */
static bool starts_index(const gb_sample *sample, int first) {
    if (sample->count - first < FEW_ROWS)
        return false;
    if (sample->is_numeric[0])
        return gb_sample_trend(sample, first, 0).counts_rows &&
               gb_cell_count(gb_row_cell(&sample->rows[first], 0)) == 0;
    for (int i = first; i < sample->count; i++)
        if (!*gb_row_cell(&sample->rows[i], 0) || count_like(sample, first, i, 0) > 1)
            return false;
    return true;
}

/* " 0 1 2" is how pandas prints columns that have no names. */
static bool counts_columns(const gb_row *row) {
    for (int64_t column = 0; column < row->filled; column++)
        if (gb_cell_count(gb_row_cell(row, column)) != column)
            return false;
    return row->filled > 1;
}

/* Whether its quotes, or the index below it, show that this row of the sample is a header. */
static bool is_numbered_header(const gb_sample *sample, int index) {
    const gb_row *row = &sample->rows[index];
    if (index + 1 == sample->count || !*gb_row_cell(row + 1, 0) ||
        !gb_sample_is_whole_row(sample, row + 1))
        return false;
    if (row->count == sample->filled - 1)
        return (counts_columns(row) && starts_index(sample, index + 1)) ||
               (row->count > 1 && is_alone_in_quotes(sample, index) && row[1].starts_quoted &&
                gb_reads_as_number(gb_row_cell(row, 0)));
    if (!gb_sample_fits(sample, row) || gb_sample_census(sample, row).numbers == 0)
        return false;
    if (is_alone_in_quotes(sample, index))
        return true;
    /* ",0,1,2" is how pandas saves them. */
    int64_t start = start_of_series(sample, row, 1);
    bool may_be_index =
        !sample->is_numeric[0] || gb_sample_trend(sample, index + 1, 0).is_whole_numbers;
    return !*gb_row_cell(row, 0) &&
           (starts_index(sample, index + 1) || (may_be_index && (start == 0 || is_year(start))));
}

static bool has_no_whole_numbers(const gb_sample *sample, int first) {
    for (int i = first; i < sample->count; i++)
        for (int64_t column = 0; column < sample->width; column++)
            if (gb_cell_count(gb_row_cell(&sample->rows[i], column)) >= 0)
                return false;
    return true;
}

/* Without an index, only its difference from the rows below gives such a header away. */
static bool is_odd_series(const gb_sample *sample, int index) {
    const gb_row *row = &sample->rows[index];
    int64_t start = start_of_series(sample, row, 0);
    int below = sample->count - index - 1, series = 0;
    for (int i = index + 1; i < sample->count; i++)
        series += start_of_series(sample, &sample->rows[i], 0) >= 0;
    /* Any whole number is a series of one, so a single column needs other numbers below it. */
    if (gb_sample_census(sample, row).columns == 1)
        return start == 0 && below >= FEW_ROWS && series == 0;
    return start >= 0 && series < below &&
           (start == 0 || is_year(start) ||
            (below >= FEW_ROWS && has_no_whole_numbers(sample, index + 1)));
}

static double value_at(const gb_row *row, int64_t column) {
    gb_number number;
    return gb_cell_number(gb_row_cell(row, column), GB_F64, &number) ? number.value : NAN;
}

static bool is_rising(const gb_sample *sample, const gb_row *row) {
    double previous = -INFINITY;
    for (int64_t column = 0; column < sample->filled; column++) {
        if (!sample->is_numeric[column])
            continue;
        if (!(value_at(row, column) > previous))
            return false;
        previous = value_at(row, column);
    }
    return gb_sample_census(sample, row).columns >= 2;
}

/* Whether each number lies further from those below it than they lie from each other. */
static bool is_far_from_the_rest(const gb_sample *sample, int index) {
    for (int64_t column = 0; column < sample->filled; column++) {
        if (!sample->is_numeric[column])
            continue;
        double least = INFINITY, most = -INFINITY, value = value_at(&sample->rows[index], column);
        for (int i = index + 1; i < sample->count; i++) {
            least = fmin(least, value_at(&sample->rows[i], column));
            most = fmax(most, value_at(&sample->rows[i], column));
        }
        if (fmax(value - most, least - value) <= most - least)
            return false;
    }
    return true;
}

/* NULL, or why the first row of values may be a header instead. */
static const char *numbered_header_doubt(const gb_sample *sample, int index) {
    if (is_odd_series(sample, index))
        return "these consecutive numbers may be the columns' names";
    /* As in "400,410,420,species". */
    if (sample->count - index <= MANY_ROWS || !is_rising(sample, &sample->rows[index]))
        return NULL;
    for (int64_t column = 0; column < sample->filled; column++)
        if (!sample->is_numeric[column] && has_lone_label(sample, index, column))
            return "no other row has this line's text, so it may be the columns' names";
    return is_far_from_the_rest(sample, index)
               ? "these rising numbers are far from those below, so they may be the columns' names"
               : NULL;
}

/* ---- The top of the table ---- */

/* A line is only passed over if it cannot be a row of values. One that might be a faulty row is
 * left among the values, where its fault is reported. */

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
        if (is_numbered_header(sample, layout->first)) {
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
                      "this line names %s, but line %" PRId64 " has %" PRId64
                      "; name every column, or set header=no if it is a title",
                      gb_counted(row->filled, "column").text, values->line, sample->filled);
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
    const char *doubt = numbered_header_doubt(sample, layout->first);
    if (doubt)
        return gb_fail_at(path, sample->rows[layout->first].line,
                          "%s; set header=yes if so, and header=no if not", doubt);
    decimal_commas commas = find_decimal_commas(sample, layout->first);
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
