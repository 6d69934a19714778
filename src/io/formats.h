/* The readers behind gb_input_read, and what they share. */
#ifndef GB_IO_FORMATS_H
#define GB_IO_FORMATS_H

#include "io/lines.h"

/* ---- What one cell of a table holds: cell.c ---- */

/* What rounding to the type did to a value, beyond the usual. */
typedef enum { GB_FITS, GB_OVERFLOWS, GB_LOSES_UNITS /* of a whole number */ } gb_fit;

/* NULL if the value can be used, or a clause that says why not. */
const char *gb_value_fault(const gb_read_request *request, double value, gb_fit fit);

typedef struct {
    double value; /* rounded once, to the type asked for */
    gb_fit fit;
    char mark; /* the decimal point or comma, or NUL */
} gb_number;

/* Whether the whole cell is a number, NaN and infinities included. */
bool gb_cell_number(const char *cell, gb_type type, gb_number *number);
bool gb_reads_as_number(const char *cell);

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

/* ---- Which columns are read, and the classes of a column of labels: columns.c ---- */

typedef enum {
    GB_COLUMN_KEPT,
    GB_COLUMN_CLASSES, /* the rest are left out */
    GB_COLUMN_IGNORED,
    GB_COLUMN_INDEX,
    GB_COLUMN_WITHOUT_NUMBERS,
} gb_column_use;

typedef struct {
    int64_t count;
    const char **names; /* borrowed; NULL where a column has none */
    gb_column_use *uses;
    int64_t line; /* of a table: its header, or else its first row. 0 in a binary file */
    int64_t kept; /* the width of the matrix, which includes any column of classes */

    GPtrArray *classes;               /* as the file first spelt them, in that order */
    GHashTable *class_numbers;        /* by a label's text, or its value */
    bool has_text, has_two_spellings; /* among the labels so far; and of one number */
} gb_columns;

/* All kept and unnamed. */
gb_columns gb_columns_new(int64_t count);
void gb_columns_free(gb_columns *columns);

/* Applies the request's ignore list and label, and fails if no column is left. */
gb_status gb_columns_choose(gb_columns *columns, const gb_read_request *request);

typedef struct {
    char text[96];
} gb_column_label;

/* As in: column 2 ("width", counting from 0). */
gb_column_label gb_columns_label(const gb_columns *columns, int64_t column);

/* These give NULL, or a clause that says why the label cannot be used. Numbers go by their value,
 * so that 1 and 1.0 are one class. The spelling may be NULL. */
const char *gb_class_of_number(gb_columns *columns, double label, const char *spelling,
                               int *number);
const char *gb_class_of_cell(gb_columns *columns, const char *cell, int *number);

bool gb_is_missing_class(const char *cell);

/* Gives the request the names of the classes. Appends them to the note, and what was left out. */
gb_status gb_columns_finish(const gb_columns *columns, const gb_read_request *request, char *note);

/* ---- The formats ---- */

enum { GB_MOST_SIDES = 64 }; /* as in NumPy */

/* How the values of a binary file lie, by its header. */
typedef struct {
    const char *format; /* for the note */
    gb_type type;
    bool is_boolean, is_big_endian, is_column_major, is_vector;
    bool has_row_lengths; /* every row starts with cols as an int32 */
    bool is_uncounted;    /* only the file's end tells the rows */
    uint64_t rows, cols;
    int rank; /* of an .npy, which has these sides */
    uint64_t sides[GB_MOST_SIDES];
} gb_binary_layout;

/* Each fills the input, which the caller frees on failure too, and writes the part of the note
 * that follows the shape. */
typedef gb_status gb_reader(gb_stream *stream, const gb_read_request *request, gb_input *input,
                            char *note);
gb_reader gb_read_table, gb_read_matrix_market;

/* The values start at the stream's position. Labels, if any, are the classes that the request names
 * as an array of their own. */
gb_status gb_read_binary(gb_stream *stream, const gb_binary_layout *layout, const gb_array *labels,
                         const gb_read_request *request, gb_input *input, char *note);

/* Reads up to the values. */
gb_status gb_read_npy_header(gb_stream *stream, gb_binary_layout *layout);

/* Opens the array of an .npz that the request names, or the only one beside that of its label, and
 * says whether the label names an array. */
gb_status gb_npz_open(const gb_read_request *request, gb_stream *stream, bool *has_labels);

/* Adds the count of the rows with gaps to the note, and fails if no others are left. */
gb_status gb_leave_out_gaps(const char *path, int64_t gaps, int64_t others, char *note);

#endif
