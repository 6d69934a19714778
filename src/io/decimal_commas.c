#include "io/decimal_commas.h"

#include <string.h>

#include "io/cell.h"

/* Among this many decimals of several digits, some would start with 0, and some end in it unless
 * such zeros are dropped. */
enum { MANY_ROWS = 60 };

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
gb_decimal_commas gb_find_decimal_commas(const gb_sample *sample, int first) {
    const gb_row *values = &sample->rows[first], *hint = NULL;
    if (first > 0 && values[-1].count == 1 && gb_rows_are_adjacent(values - 1, values))
        hint = values;
    int long_ones = 0, round_ones = 0;
    for (const gb_row *row = values; row < sample->rows + sample->count; row++) {
        if (!gb_is_split_number(sample, row))
            return (gb_decimal_commas){0};
        const char *whole = gb_row_cell(row, 0), *decimals = gb_row_cell(row, 1);
        size_t digits = count_digits(decimals);
        if (!hint && ((digits > 1 && *decimals == '0') || strcmp(whole, "-0") == 0))
            hint = row;
        long_ones += digits > 1;
        round_ones += digits > 1 && decimals[digits - 1] == '0';
    }
    if (!hint && long_ones >= MANY_ROWS && round_ones == 0)
        hint = values;
    return (gb_decimal_commas){long_ones < MANY_ROWS, hint};
}
