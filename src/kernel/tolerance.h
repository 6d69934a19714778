/* How far an honest kernel may be from the reference. docs/kernels.md gives the rule and the
 * experiments behind its constants. */
#ifndef GB_KERNEL_TOLERANCE_H
#define GB_KERNEL_TOLERANCE_H

#include <gpubench/array.h>

/* Copies a dense array, and moves a quarter of its fractional values by one ulp. Whole numbers may
 * be masks or counts, and stay. */
void gb_nudge_array(const gb_array *from, const gb_array *to, uint64_t seed);

typedef struct {
    gb_type type;       /* of the output */
    gb_type coarsest;   /* among that and the inputs */
    double terms;       /* the most that one element is likely to sum */
    bool is_numpys;     /* else the second run may sum in doubles, and err less than any kernel */
    bool has_no_errors; /* the reference cannot be run again */
} gb_error_model;

/* For each element, `allowed` comes with the most that the reference's further runs erred by, and
 * leaves with the bound. */
void gb_default_tolerance(const double *answer, int64_t count, gb_error_model model,
                          double *allowed);

#endif
