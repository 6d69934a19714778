/* Inputs whose length is only known once they have been read. */
#ifndef GB_IO_GROW_H
#define GB_IO_GROW_H

#include <gpubench/input.h>

/* Makes room for at least that many rows in an input from gb_input_new. Its data may move. */
gb_status gb_input_reserve(gb_input *input, int64_t rows);

/* Sets the number of rows, keeping the values. */
gb_status gb_input_resize(gb_input *input, int64_t rows);

#endif
