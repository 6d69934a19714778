/* What stands above a table's values, and whether an index stands beside them. */
#ifndef GB_IO_LAYOUT_H
#define GB_IO_LAYOUT_H

#include "io/sample.h"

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
