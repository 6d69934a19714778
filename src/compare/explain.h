/* What changed between two results. */
#ifndef GB_COMPARE_EXPLAIN_H
#define GB_COMPARE_EXPLAIN_H

#include "compare/comparison.h"

/* Adds to each pair's notes. It reads every datapoint of the slower ones. */
gb_status gb_explain(gb_comparison *comparison);

typedef struct {
    const char *what;   /* "driver" */
    const char *column; /* of a measured row */
    bool is_digest;     /* the values mean nothing to a reader */
    bool is_of_kernels;
} gb_aspect;

/* The next aspect after `previous` (NULL at first) of the code and software under two measured
 * rows that differs, or NULL. */
const gb_aspect *gb_next_difference(const json_t *old, const json_t *new,
                                    const gb_aspect *previous);

/* "the driver was 1.0, and is 1.1". The caller frees it. */
char *gb_difference_text(const json_t *old, const json_t *new, const gb_aspect *aspect);

#endif
