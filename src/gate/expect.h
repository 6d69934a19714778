/* A list of known failures: one pattern on each line. */
#ifndef GB_GATE_EXPECT_H
#define GB_GATE_EXPECT_H

#include "compare/comparison.h"

/* Appends char *. */
gb_status gb_read_expectations(const char *path, gb_list *patterns);

/* A pattern is a glob for "CASE", "CASE VARIANT" or "CASE VARIANT DEVICE". */
bool gb_is_expected_by(const char *pattern, const json_t *row);

/* It excuses any failure, unless it starts with one verdict and a colon. */
bool gb_excuses(const char *pattern, gb_outcome outcome);

#endif
