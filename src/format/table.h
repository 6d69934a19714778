/* Rows of typed cells, printed for people (table, markdown) or for programs (json, csv). */
#ifndef GB_FORMAT_TABLE_H
#define GB_FORMAT_TABLE_H

#include <stdio.h>

#include "base/alloc.h"
#include "format/cell.h"

typedef enum {
    GB_FORMAT_TABLE,
    GB_FORMAT_JSON,
    GB_FORMAT_CSV,
    GB_FORMAT_MARKDOWN,
} gb_table_format;

gb_status gb_parse_format(const char *name, gb_table_format *format);

/* Where a terminal shows a column. The other formats treat all columns alike. */
typedef enum {
    GB_IN_ROW,
    GB_ABOVE_ROWS, /* once, above the consecutive rows that share the value */
    GB_BELOW_ROW,  /* on lines of its own: for long text with newlines */
} gb_column_place;

typedef struct {
    const char *key;     /* in json and csv; NULL leaves the column out of those */
    const char *heading; /* in table and markdown; NULL leaves the column out of those */
    gb_column_place place;
    bool hides_if_empty; /* in table and markdown, when no row has a value */
    int spare;           /* a narrow terminal leaves out those above 0, the highest first */
    bool keeps_a_word;   /* in that case */
} gb_column;

typedef struct {
    const char *name; /* JSON is {"NAME": [{row}, ...]} */
    gb_column *columns;
    size_t column_count, row_count;
    GArray *cells;
} gb_table;

/* The columns end with {0}, or are NULL. Their texts and the name must outlive the table. */
gb_table gb_table_new(const char *name, const gb_column *columns);
void gb_table_free(gb_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_table, gb_table_free)

void gb_table_add_column(gb_table *table, gb_column column); /* before any row */

/* These copy the cells' text. A row has one cell per column, and may also come cell by cell. */
void gb_table_add_cell(gb_table *table, gb_cell cell);
void gb_table_add_row(gb_table *table, const gb_cell *cells);
const gb_cell *gb_table_cell(const gb_table *table, size_t row, size_t column);

/* A cell with what its column is, so that the two are written down together. */
typedef struct {
    const char *key, *heading;
    gb_cell cell;
    gb_column_place place;
    bool hides_if_empty; /* as one below its row always does */
    int spare;
} gb_named_cell;

/* One for people alone, if some row has it: a heading, a cell, and perhaps further members. */
#define GB_SHOWN(text, ...)                                                                        \
    { .heading = text, .hides_if_empty = true, .cell = __VA_ARGS__ }

/* For a table that starts without columns, and takes them from its first row. */
#define GB_ADD_ROW(table, ...) gb_table_add_named(table, (const gb_named_cell[]){__VA_ARGS__, {0}})
void gb_table_add_named(gb_table *table, const gb_named_cell *cells);
void gb_table_drop_last_row(gb_table *table);

/* Gives each value of the only row a row of its own, with its heading: for people, where that row
 * is too wide. */
void gb_table_transpose(gb_table *table);

/* How people see a column. */
typedef struct {
    bool is_shown, has_numbers, has_text;
    size_t width; /* on a terminal */
    bool is_cut;  /* there, to its first word */
} gb_column_shape;

/* One for each column. The caller frees them. */
gb_column_shape *gb_table_shapes(const gb_table *table);

/* A failed write shows in ferror(out). On a terminal, a table fits its width. */
void gb_table_print(const gb_table *table, gb_table_format format, FILE *out);
void gb_table_print_within(const gb_table *table, size_t width, FILE *out);
void gb_print_prose(const char *text, FILE *out); /* a paragraph, escaped and wrapped likewise */
void gb_table_print_csv(const gb_table *table, bool has_header, FILE *out);

/* For JSON that holds more than one table: the rows as a new array, and a printer that releases
 * the value it is given. */
json_t *gb_table_json(const gb_table *table);
void gb_print_json(json_t *value, FILE *out);

#endif
