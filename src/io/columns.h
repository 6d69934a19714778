/* Which of a file's columns are read, what they are called in messages, and the classes of a column
 * of labels. */
#ifndef GB_IO_COLUMNS_H
#define GB_IO_COLUMNS_H

#include "io/input.h"

/* Classes are numbered in the order in which they first appear. Start one as {0}. */
typedef struct {
    GPtrArray *known;
    GHashTable *index;                /* the same, by their labels */
    bool has_text, has_two_spellings; /* among the labels so far; and of one number */
} gb_classes;

/* These give NULL, or a clause that says why the label cannot be used. Numbers go by their value,
 * so that 1 and 1.0 are one class. */
const char *gb_classes_of_number(gb_classes *classes, double label, int *number);
const char *gb_classes_of_cell(gb_classes *classes, const char *cell, int *number);

bool gb_is_missing_class(const char *cell);

/* As a request's class_names, which may be NULL. */
gb_status gb_classes_list(const gb_classes *classes, gb_input *names);

/* Appends their count and the first few labels. */
void gb_classes_describe(const gb_classes *classes, char note[GB_NOTE_SIZE]);

void gb_classes_free(gb_classes *classes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_classes, gb_classes_free)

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
