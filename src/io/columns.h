/* Which of a file's columns are read, and what they are called in messages. */
#ifndef GB_IO_COLUMNS_H
#define GB_IO_COLUMNS_H

#include <gpubench/input.h>

#include "io/classes.h"

typedef enum {
    GB_COLUMN_KEPT,
    GB_COLUMN_IGNORED,
    GB_COLUMN_INDEX,
    GB_COLUMN_WITHOUT_NUMBERS,
    GB_COLUMN_CLASSES,
} gb_column_use;

typedef struct {
    int64_t count;
    const char **names; /* borrowed; NULL where a column has none */
    gb_column_use *uses;
    int64_t line; /* of a table: its header, or else its first row. 0 in a binary file */
    gb_classes classes;
} gb_columns;

/* All kept and unnamed. */
gb_columns gb_columns_new(int64_t count);
void gb_columns_free(gb_columns *columns);

/* Applies the request's ignore list and label, and fails if no column is left. */
gb_status gb_columns_choose(gb_columns *columns, const gb_read_request *request);

/* The width of the matrix, which includes any column of classes. */
int64_t gb_columns_kept(const gb_columns *columns);

typedef struct {
    char text[96];
} gb_column_label;

/* As in: column 2 ("width", counting from 0). */
gb_column_label gb_columns_label(const gb_columns *columns, int64_t column);

/* Appends the classes and what was left out, if anything. */
void gb_columns_describe(const gb_columns *columns, char note[GB_NOTE_SIZE]);

#endif
