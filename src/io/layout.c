/* What stands above a table's values, and whether an index stands beside them. */
#include "io/table.h"

static int64_t count_at(const gb_row *row, int64_t column) {
    return gb_cell_count(gb_row_cell(row, column));
}

static double value_at(const gb_row *row, int64_t column) {
    gb_number number;
    return gb_cell_number(gb_row_cell(row, column), GB_F64, &number) ? number.value : NAN;
}

static bool is_all_quoted(const gb_row *row) {
    return row->quotes >= 2 * row->filled;
}

/* Whether no line stands between this row and the one before. */
static bool follows_closely(const gb_sample *sample, const gb_row *row) {
    return row > sample->rows && row[-1].line + 1 == row->line;
}

/* These two say what a column holds from some row on. */
static bool holds_whole_numbers(const gb_sample *sample, const gb_row *from, int64_t column) {
    GB_EACH_ROW (row, sample, from)
        if (count_at(row, column) < 0)
            return false;
    return true;
}

static bool counts_rows(const gb_sample *sample, const gb_row *from, int64_t column) {
    int64_t start = count_at(from, column);
    GB_EACH_ROW (row, sample, from)
        if (count_at(row, column) != start + (row - from))
            return false;
    return start == 0 || start == 1;
}

/* ---- One column with decimal commas, which splits into two of whole numbers ---- */

/* Among this many decimals of several digits, some would start with 0, and some end in it unless
 * such zeros are dropped. */
enum { ROWS_FOR_COMMAS = 60 };

bool gb_is_split_number(const gb_sample *sample, const gb_row *row) {
    const char *whole = gb_row_cell(row, 0), *decimals = gb_row_cell(row, 1);
    return sample->separator == ',' && row->count == 2 &&
           gb_cell_count(whole + (*whole == '-' || *whole == '+')) >= 0 &&
           g_ascii_isdigit(*decimals) && gb_reads_as_number(decimals) && !strchr(decimals, '.');
}

/* Where no header names two columns, a row that makes them likely, or NULL. The hints: a single
 * name above, 1,05 or -0,5, and many rows of which none ends in 0. */
static const gb_row *find_decimal_commas(gb_sample *sample) {
    const gb_row *values = sample->first;
    const gb_row *hint = follows_closely(sample, values) && values[-1].count == 1 ? values : NULL;
    int long_ones = 0, round_ones = 0;
    GB_EACH_ROW (row, sample, values) {
        if (!gb_is_split_number(sample, row))
            return NULL;
        const char *whole = gb_row_cell(row, 0), *decimals = gb_row_cell(row, 1);
        size_t digits = strspn(decimals, G_CSET_DIGITS);
        if (!hint && ((digits > 1 && *decimals == '0') || strcmp(whole, "-0") == 0))
            hint = row;
        long_ones += digits > 1;
        round_ones += digits > 1 && decimals[digits - 1] == '0';
    }
    sample->may_be_one_column = long_ones < ROWS_FOR_COMMAS;
    return !hint && long_ones >= ROWS_FOR_COMMAS && round_ones == 0 ? values : hint;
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
        int64_t value = count_at(row, column);
        start = length == 0 ? value : start;
        if (value < 0 || value != start + length++)
            return -1;
    }
    return start;
}

static bool is_year(int64_t value) {
    return value >= 1900 && value <= 2100;
}

/* Whether no other row, from some row on, has this one's cell. */
static bool is_unique(const gb_sample *sample, const gb_row *from, const gb_row *own,
                      int64_t column) {
    GB_EACH_ROW (row, sample, from)
        if (row != own && strcmp(gb_row_cell(row, column), gb_row_cell(own, column)) == 0)
            return false;
    return true;
}

static bool has_lone_label(const gb_sample *sample, const gb_row *top, int64_t column) {
    GB_EACH_ROW (row, sample, top)
        if (is_unique(sample, top, row, column) != (row == top))
            return false;
    return true;
}

/* Writers quote names and not numbers, unless those have a comma. */
static bool is_alone_in_quotes(const gb_sample *sample, const gb_row *top) {
    GB_EACH_ROW (row, sample, top)
        if (is_all_quoted(row) != (row == top))
            return false;
    for (int64_t column = 0; column < top->filled; column++)
        if (strchr(gb_row_cell(top, column), ','))
            return false;
    return true;
}

/* Whether the rows from this one on are counted from 0, or each has a name of its own. */
static bool starts_index(const gb_sample *sample, const gb_row *from) {
    if (sample->end - from < FEW_ROWS)
        return false;
    if (sample->is_numeric[0])
        return counts_rows(sample, from, 0) && count_at(from, 0) == 0;
    GB_EACH_ROW (row, sample, from)
        if (!*gb_row_cell(row, 0) || !is_unique(sample, from, row, 0))
            return false;
    return true;
}

/* " 0 1 2" is how pandas prints columns that have no names. */
static bool counts_columns(const gb_row *row) {
    for (int64_t column = 0; column < row->filled; column++)
        if (count_at(row, column) != column)
            return false;
    return row->filled > 1;
}

/* Whether its quotes, or the index below it, show that this row of the sample is a header. */
static bool is_numbered_header(const gb_sample *sample, const gb_row *row) {
    const gb_row *below = row + 1;
    if (below == sample->end || !*gb_row_cell(below, 0) || !below->is_whole)
        return false;
    if (row->count == sample->filled - 1)
        return (counts_columns(row) && starts_index(sample, below)) ||
               (row->count > 1 && is_alone_in_quotes(sample, row) && below->starts_quoted &&
                gb_reads_as_number(gb_row_cell(row, 0)));
    if (!row->fits || row->numbers == 0)
        return false;
    if (is_alone_in_quotes(sample, row))
        return true;
    /* ",0,1,2" is how pandas saves them. */
    int64_t start = start_of_series(sample, row, 1);
    bool may_be_index = !sample->is_numeric[0] || holds_whole_numbers(sample, below, 0);
    return !*gb_row_cell(row, 0) &&
           (starts_index(sample, below) || (may_be_index && (start == 0 || is_year(start))));
}

/* Without an index, only its difference from the rows below gives such a header away. */
static bool is_odd_series(const gb_sample *sample, const gb_row *top) {
    int64_t start = start_of_series(sample, top, 0), below = sample->end - top - 1, series = 0;
    bool has_whole_numbers = false;
    GB_EACH_ROW (row, sample, top + 1) {
        series += start_of_series(sample, row, 0) >= 0;
        for (int64_t column = 0; column < sample->width; column++)
            has_whole_numbers |= count_at(row, column) >= 0;
    }
    /* Any whole number is a series of one, so a single column needs other numbers below it. */
    if (sample->numeric == 1)
        return start == 0 && below >= FEW_ROWS && series == 0;
    return start >= 0 && series < below &&
           (start == 0 || is_year(start) || (below >= FEW_ROWS && !has_whole_numbers));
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
    return sample->numeric >= 2;
}

/* Whether the number lies further from those below it than they lie from each other. */
static bool is_far_from_the_rest(const gb_sample *sample, const gb_row *top, int64_t column) {
    double least = INFINITY, most = -INFINITY, value = value_at(top, column);
    GB_EACH_ROW (row, sample, top + 1) {
        least = fmin(least, value_at(row, column));
        most = fmax(most, value_at(row, column));
    }
    return !(fmax(value - most, least - value) <= most - least);
}

/* NULL, or why the first row of values may be a header instead. */
static const char *numbered_header_doubt(const gb_sample *sample, const gb_row *top) {
    if (is_odd_series(sample, top))
        return "these consecutive numbers may be the columns' names";
    /* As in "400,410,420,species". */
    if (sample->end - top <= MANY_ROWS || !is_rising(sample, top))
        return NULL;
    bool is_far = true;
    for (int64_t column = 0; column < sample->filled; column++) {
        if (sample->is_numeric[column])
            is_far &= is_far_from_the_rest(sample, top, column);
        else if (has_lone_label(sample, top, column))
            return "no other row has this line's text, so it may be the columns' names";
    }
    return is_far
               ? "these rising numbers are far from those below, so they may be the columns' names"
               : NULL;
}

/* ---- The top of the table ---- */

/* A line is only passed over if it cannot be a row of values. One that might be a faulty row is
 * left among the values, where its fault is reported. */

static bool is_names(const gb_sample *sample, const gb_row *row) {
    /* Spreadsheets pad a title with separators to the table's width. */
    bool is_title = row->filled == 1 && sample->filled > 1;
    return row->fits && !is_title && row->numbers == 0 && row->missing < sample->numeric;
}

static bool may_be_values(const gb_sample *sample, const gb_row *row) {
    if (row->fits)
        return row->numbers > 0 ||
               (row->missing == sample->numeric && (row->filled > 1 || sample->is_numeric[0]));
    bool starts_as_title = sample->is_numeric[0] && !gb_sample_means_number(sample, row, 0) &&
                           !gb_cell_is_missing(gb_row_cell(row, 0));
    return row->all_numbers > 0 && !starts_as_title;
}

/* As in scikit-learn's files: rows, features, then the names of the classes. */
static bool is_counts(const gb_sample *sample, const gb_row *row) {
    int64_t features = count_at(row, 1);
    bool has_classes = row->filled > 2;
    return count_at(row, 0) > 0 && features > 0 && features == sample->filled - has_classes &&
           row->all_numbers == 2 && !row->is_whole && (!row->fits || row->filled > 3);
}

static void find_first_values(gb_sample *sample) {
    const gb_row *whole = sample->rows, *names = NULL;
    while (whole < sample->end && !whole->is_whole)
        whole++;
    whole = whole < sample->end ? whole : sample->typical;
    for (const gb_row *row = sample->rows; row < whole; row++)
        names = is_names(sample, row) ? row : names;
    for (const gb_row *row = sample->rows;; sample->first = ++row) {
        if (is_numbered_header(sample, row)) {
            sample->header = sample->first++;
            sample->header_is_short = row->count < sample->filled;
            return;
        }
        /* Above the names, "Year,2024" is a title; numbers alone never are. */
        bool is_values =
            names && row < names ? row->all_numbers == row->filled : may_be_values(sample, row);
        if (row + 1 == whole && is_counts(sample, row))
            sample->counts = row;
        else if (is_values || row == whole)
            return;
        else if (row == names)
            sample->header = row;
    }
}

/* A line of text that stands just above the values but has another width. */
static gb_status judge_odd_line(gb_sample *sample, const gb_read_request *request) {
    bool has_header = request->header == GB_HEADER_YES;
    const gb_row *values = sample->first, *row = values - 1;
    bool is_whole = holds_whole_numbers(sample, values, 0);
    bool is_one_short = row->filled == sample->filled - 1 && row->all_numbers == 0;
    bool is_close = follows_closely(sample, values);
    if (is_one_short && (is_close || row->filled > 1) &&
        (counts_rows(sample, values, 0) || !sample->is_numeric[0] ||
         (has_header && row->filled > 1 && is_whole) ||
         (values->starts_quoted && row->starts_quoted && (is_whole || !is_all_quoted(values))))) {
        /* A title of one word over x,y is more common than R's single column with an index. */
        if (row->filled == 1 && (!row->starts_quoted || is_all_quoted(values)) &&
            sample->is_numeric[0] && !has_header)
            return gb_fail_at(request->path, row->line,
                              "this line is a title, or a header that leaves out an index; "
                              "set header=no or header=yes");
        sample->header = row;
        sample->header_is_short = true;
        return GB_OK;
    }
    /* An index, or unquoted decimal commas, would make the rows wider than their header. */
    bool is_doubtful = (row->filled > 1 && sample->separator != ' ') ||
                       (is_one_short && is_whole && row->count == row->filled);
    if (!is_close || !is_doubtful)
        return GB_OK;
    return gb_fail_at(request->path, row->line,
                      "this line names %s, but line %" PRId64 " has %" PRId64
                      "; name every column, or set header=no if it is a title",
                      gb_counted(row->filled, "column").text, values->line, sample->filled);
}

static gb_status judge_header(gb_sample *sample, const char *path) {
    const gb_row *header = sample->header;
    if (!sample->counts)
        sample->first = header + 1; /* below the names, nothing is a title */
    if (follows_closely(sample, header) && is_names(sample, header - 1) && sample->numeric == 1)
        return gb_fail_at(path, header->line,
                          "this line is a second header, or a row with text for its number; "
                          "mend it, or put # before a title or a line of units");
    return GB_OK;
}

static gb_status judge_without_header(gb_sample *sample, const char *path) {
    const char *doubt = numbered_header_doubt(sample, sample->first);
    if (doubt)
        return gb_fail_at(path, sample->first->line,
                          "%s; set header=yes if so, and header=no if not", doubt);
    const gb_row *hint = find_decimal_commas(sample);
    return hint
               ? gb_fail_at(path, hint->line,
                            "this may be one number with a comma in it, or two; write 1.05 or 1050 "
                            "for one, or set header=no for two")
               : GB_OK;
}

static gb_status take_first_row_as_header(gb_sample *sample, const char *path) {
    const gb_row *header = sample->header = sample->first++;
    sample->header_is_short = header->count == sample->filled - 1;
    if (sample->first == sample->end)
        return gb_fail_at(path, header->line, "with header=yes, no row of values is left");
    if (sample->header_is_short || header->fits)
        return GB_OK;
    return gb_fail_at(path, header->line,
                      "this header names %" PRId64 " columns, but the table has %" PRId64,
                      header->filled, sample->filled);
}

static gb_status find_header(gb_sample *sample, const gb_read_request *request) {
    find_first_values(sample);
    /* Between spaces, a title may have as many words as there are columns. */
    const gb_row *header = sample->header;
    if (header && sample->separator == ' ' && header + 2 == sample->first && !sample->counts &&
        header[1].filled > 1 && header[1].filled == sample->filled - 1 && header[1].starts_quoted)
        sample->header = NULL;
    if (sample->header)
        return judge_header(sample, request->path);
    if (!sample->counts && sample->first > sample->rows && judge_odd_line(sample, request))
        return gb_failure();
    if (sample->header || sample->counts)
        return GB_OK;
    return request->header == GB_HEADER_YES ? take_first_row_as_header(sample, request->path)
                                            : judge_without_header(sample, request->path);
}

/* pandas writes a column for each level of an index, and one more each time that a file is read and
 * saved. */
static int64_t count_index_columns(const gb_sample *sample) {
    const gb_row *header = sample->header;
    /* Below the names, a line of units may leave cells empty. */
    bool has_units = header > sample->rows && is_names(sample, header - 1);
    int64_t count = sample->header_is_short;
    for (; count < sample->filled; count++) {
        const char *name = gb_row_cell(header, count - sample->header_is_short);
        if (!g_str_has_prefix(name, "Unnamed: ") && (*name || !*gb_row_cell(sample->first, count)))
            break;
        if (has_units && *gb_row_cell(header - 1, count) &&
            !counts_rows(sample, sample->first, count))
            break;
    }
    return count;
}

gb_status gb_find_layout(gb_sample *sample, const gb_read_request *request) {
    sample->first = sample->rows;
    if (request->header != GB_HEADER_NO && find_header(sample, request))
        return gb_failure();
    /* With header=no, only what cannot be a row stands above the values. */
    while (request->header == GB_HEADER_NO && sample->first < sample->typical &&
           !is_names(sample, sample->first) && !may_be_values(sample, sample->first))
        sample->first++;
    sample->index_columns = sample->header ? count_index_columns(sample) : 0;
    sample->may_have_index = sample->end - sample->first >= 5 &&
                             sample->filled > sample->index_columns + 1 &&
                             counts_rows(sample, sample->first, sample->index_columns);
    return GB_OK;
}
