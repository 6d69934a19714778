/* The first rows of a table, split at the separator that suits them best. */
#ifndef GB_IO_SAMPLE_H
#define GB_IO_SAMPLE_H

#include "io/rows.h"

enum { GB_SAMPLE_ROWS = 200 };

typedef struct {
    char separator;
    int count;
    gb_row rows[GB_SAMPLE_ROWS];
    int typical;      /* the first row of the width that most numbers stand in */
    int64_t width;    /* its cells */
    int64_t filled;   /* the same without those that a separator at every row's end adds */
    bool *is_numeric; /* for each column, whether it mostly holds numbers */
} gb_sample;

/* Leaves the lines at their start. Free the sample whether or not this succeeds. */
gb_status gb_sample_read(gb_lines *lines, gb_sample *sample);
void gb_sample_free(gb_sample *sample);

/* Whether the row has the table's width, give or take separators at its end. */
bool gb_sample_fits(const gb_sample *sample, const gb_row *row);

/* Whether the cell was meant as a number, even if it cannot be read as one. */
bool gb_sample_means_number(const gb_sample *sample, const gb_row *row, int64_t column);

/* What a row holds in the table's numeric columns. */
typedef struct {
    int64_t columns, numbers, missing;
} gb_census;

gb_census gb_sample_census(const gb_sample *sample, const gb_row *row);

/* Whether the row fits, and has all its numbers. */
bool gb_sample_is_whole_row(const gb_sample *sample, const gb_row *row);

/* What a column holds from some row on. */
typedef struct {
    bool is_whole_numbers, counts_rows;
} gb_column_trend;

gb_column_trend gb_sample_trend(const gb_sample *sample, int first, int64_t column);

#endif
