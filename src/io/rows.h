/* The rows of a table as trimmed cells, without blank lines and comments. */
#ifndef GB_IO_ROWS_H
#define GB_IO_ROWS_H

#include "base/list.h"
#include "io/lines.h"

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
    gb_list starts;    /* of size_t: where each cell lies in text */
    char *text;
    size_t used, capacity;
} gb_row;

/* The separator ' ' stands for any run of spaces and tabs. A row's fault is not a failure, since
 * another separator may suit it. */
gb_status gb_row_read(gb_lines *lines, char separator, gb_row *row);

/* Empty beyond the row's end. */
const char *gb_row_cell(const gb_row *row, int64_t column);

bool gb_row_is_all_quoted(const gb_row *row);
bool gb_rows_are_adjacent(const gb_row *upper, const gb_row *lower);

void gb_row_free(gb_row *row);

#endif
