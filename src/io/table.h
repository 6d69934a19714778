/* The steps of reading a table of text. */
#ifndef GB_IO_TABLE_H
#define GB_IO_TABLE_H

#include "io/formats.h"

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
    GString *text;
    int64_t score; /* for its separator, in a sample */

    /* What gb_sample_judge finds. */
    bool fits, is_whole;      /* it has the table's width; and all its numbers too */
    int64_t numbers, missing; /* in the table's numeric columns */
    int64_t all_numbers;      /* in any */
} gb_row;

/* The separator ' ' stands for any run of spaces and tabs. A row's fault is not a failure, since
 * another separator may suit it. */
gb_status gb_row_read(gb_lines *lines, char separator, gb_row *row);

/* Empty beyond the row's end. */
static inline const char *gb_row_cell(const gb_row *row, int64_t column) {
    return column < row->count ? row->text->str + g_array_index(row->starts, size_t, column) : "";
}

void gb_row_free(gb_row *row);

/* ---- Its first rows, split at the separator that suits them best: rows.c ---- */

enum { GB_SAMPLE_ROWS = 200 };

typedef struct {
    char separator;
    gb_row rows[GB_SAMPLE_ROWS], *end;
    const gb_row *typical; /* the first row of the width that most numbers stand in */
    int64_t width;         /* its cells */
    int64_t filled;        /* the same without those that a separator at every row's end adds */
    bool *is_numeric;      /* for each column, whether it mostly holds numbers */
    int64_t numeric;       /* how many do */

    /* What stands above the values, and whether an index stands beside them. */
    const gb_row *first;    /* row of values */
    const gb_row *header;   /* or NULL */
    bool header_is_short;   /* it has no cell above the index, as R writes it */
    int64_t index_columns;  /* at the left */
    bool may_have_index;    /* the next counts the rows, but nothing says that it is not data */
    const gb_row *counts;   /* a line that gives the numbers of rows and columns, or NULL */
    bool may_be_one_column; /* of numbers with decimal commas */
} gb_sample;

/* Loops over the sample's rows, from one of them on. */
#define GB_EACH_ROW(row, sample, from) GB_EACH (row, from, (sample)->end - (from))

/* Leaves the lines at their start. Free the sample whether or not this succeeds. */
gb_status gb_sample_read(gb_lines *lines, gb_sample *sample);
void gb_sample_free(gb_sample *sample);

/* The sample's own rows have been judged already. */
void gb_sample_judge(const gb_sample *sample, gb_row *row);

/* Whether the cell was meant as a number, even if it cannot be read as one. */
bool gb_sample_means_number(const gb_sample *sample, const gb_row *row, int64_t column);

/* ---- The top of the table: layout.c ---- */

/* Fails where that can be read in two ways, and the request does not say which. */
gb_status gb_find_layout(gb_sample *sample, const gb_read_request *request);

/* Whether the row's two cells make one number, with the comma between them. */
bool gb_is_split_number(const gb_sample *sample, const gb_row *row);

#endif
