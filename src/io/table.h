/* The steps of reading a table of text. */
#ifndef GB_IO_TABLE_H
#define GB_IO_TABLE_H

#include "io/lines.h"

/* ---- Its rows as trimmed cells, without blank lines and comments: rows.c ---- */

/* Start one as {0}; it can be read into again and again. */
typedef struct {
    int64_t line;                    /* where it starts */
    int64_t count;                   /* of cells; 0 after the last row */
    int64_t filled;                  /* the same without empty cells at the end */
    int64_t comments;                /* lines of them since the row before */
    int64_t blank_lines, empty_rows; /* likewise; the second are separators alone */
    int64_t quotes;                  /* quotation marks on its first line */
    bool starts_quoted;
    /* If the caller wants them, comments such as "#7,1.5" come as rows, since #7 may be a label. */
    bool wants_tagged, is_tagged;
    const char *fault; /* why it could not be split, or NULL */
    GArray *starts;    /* of size_t: where each cell lies in text */
    char *text;
    size_t used, capacity;
} gb_row;

/* The separator ' ' stands for any run of spaces and tabs. A row's fault is not a failure, since
 * another separator may suit it. */
gb_status gb_row_read(gb_lines *lines, char separator, gb_row *row);

/* Empty beyond the row's end. */
static inline const char *gb_row_cell(const gb_row *row, int64_t column) {
    return column < row->count ? row->text + g_array_index(row->starts, size_t, column) : "";
}

static inline bool gb_row_is_all_quoted(const gb_row *row) {
    return row->quotes >= 2 * row->filled;
}

static inline bool gb_rows_are_adjacent(const gb_row *upper, const gb_row *lower) {
    return upper->line + 1 == lower->line;
}

void gb_row_free(gb_row *row);

/* ---- Its first rows, split at the separator that suits them best: rows.c ---- */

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
static inline bool gb_sample_fits(const gb_sample *sample, const gb_row *row) {
    return row->count >= sample->filled && row->filled <= sample->width;
}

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

/* ---- What stands above its values, and whether an index stands beside them: layout.c ---- */

typedef struct {
    int first;              /* the sample's first row of values */
    const gb_row *header;   /* or NULL */
    bool header_is_short;   /* it has no cell above the index, as R writes it */
    int64_t index_columns;  /* at the left */
    bool may_have_index;    /* the next counts the rows, but nothing says that it is not data */
    const gb_row *counts;   /* a line that gives the numbers of rows and columns, or NULL */
    bool may_be_one_column; /* of numbers with decimal commas */
} gb_layout;

/* Fails where the top of the table can be read in two ways, and the request does not say which. */
gb_status gb_layout_find(const gb_sample *sample, const gb_read_request *request,
                         gb_layout *layout);

/* Whether the row's two cells make one number, with the comma between them. */
bool gb_is_split_number(const gb_sample *sample, const gb_row *row);

#endif
