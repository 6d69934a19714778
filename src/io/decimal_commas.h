/* One column with decimal commas, which splits into two of whole numbers. */
#ifndef GB_IO_DECIMAL_COMMAS_H
#define GB_IO_DECIMAL_COMMAS_H

#include "io/sample.h"

typedef struct {
    bool are_possible;
    const gb_row *hint; /* a row that makes them likely, or NULL */
} gb_decimal_commas;

/* In the rows from `first` on, where no header names two columns. */
gb_decimal_commas gb_find_decimal_commas(const gb_sample *sample, int first);

/* Whether the row's two cells make one number, with the comma between them. */
bool gb_is_split_number(const gb_sample *sample, const gb_row *row);

#endif
