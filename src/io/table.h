/* A table whose layout is known, and the reading of its values. */
#ifndef GB_IO_TABLE_H
#define GB_IO_TABLE_H

#include "io/columns.h"
#include "io/layout.h"

typedef struct {
    const gb_read_request *request;
    gb_lines lines;
    gb_sample sample;
    gb_layout layout;
    gb_columns columns;
    int64_t comments; /* lines of them; known once the values are read, like the rest */
    int64_t empty_rows, incomplete_rows; /* that were left out */
    bool has_decimal_commas;
} gb_table;

/* Checks every row and stores the kept columns. The caller frees the input on failure too. */
gb_status gb_table_read_values(gb_table *table, gb_input *input);

#endif
