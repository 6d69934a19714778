/* What one cell of a table holds. */
#ifndef GB_IO_CELL_H
#define GB_IO_CELL_H

#include "io/input.h"

typedef struct {
    double value;   /* rounded once, to the type asked for */
    bool overflows; /* finite as written, but not in that type */
    char mark;      /* the decimal point or comma, or NUL */
} gb_number;

/* Whether the whole cell is a number, NaN and infinities included. */
bool gb_cell_number(const char *cell, gb_type type, gb_number *number);

bool gb_reads_as_number(const char *cell);

/* For the number that the cell was read as. */
gb_fit gb_cell_fit(const char *cell, gb_number number);

/* The value of a cell that is digits alone, or -1. */
int64_t gb_cell_count(const char *cell);

/* A number in a form that is not read, such as 1,234.5 or 12%, or one that is joined to its
 * neighbour by a separator other than the table's. Such a cell must not pass for a label. */
bool gb_cell_is_garbled(const char *cell, char separator);

/* What follows the number in a cell such as 70 kg, or NULL. */
const char *gb_cell_unit(const char *cell);

/* Empty, or a mark for a missing value such as NA. */
bool gb_cell_is_missing(const char *cell);

/* That, or NaN. */
bool gb_cell_is_gap(const char *cell);

/* Whether the text starts with a spreadsheet's error value, such as #N/A. */
bool gb_starts_with_cell_error(const char *text);

/* A label such as Total or Mean. */
bool gb_cell_is_total(const char *cell);

/* Whether the mark in a number such as 1,234 or 1.234 could be a thousands mark. */
bool gb_cell_may_group_thousands(const char *cell);

#endif
