#include "io/numbered_header.h"

#include <math.h>
#include <string.h>

#include "io/cell.h"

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

bool gb_is_numbered_header(const gb_sample *sample, int index) {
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

const char *gb_numbered_header_doubt(const gb_sample *sample, int index) {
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
