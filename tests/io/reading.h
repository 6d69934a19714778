/* Checks that the tests of the readers share. */
#ifndef GB_TEST_READING_H
#define GB_TEST_READING_H

#include <gpubench/input.h>

#include "support/test.h"

/* For finite f32 values. */
gb_read_request request_for(const char *path, const char *ignore);

/* Reads the file and compares every value. Returns the note, valid until the next call. */
const char *expect_values(gb_read_request request, int64_t rows, int64_t cols,
                          const double *values);

/* The file must be refused as bad input, in one line that names it and holds the part. */
void expect_refusal(gb_read_request request, const char *part);

/* Maps the input's descriptor anew, as a worker process does, and compares the values. */
void expect_shareable(const gb_input *input);

/* A seeded sequence. */
uint32_t next_random(uint64_t *state);

#endif
