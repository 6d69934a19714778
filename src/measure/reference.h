/* The reference in a worker: as the source of answers, and as a variant to time. */
#ifndef GB_MEASURE_REFERENCE_H
#define GB_MEASURE_REFERENCE_H

#include "measure/protocol.h"

/* The arrays of an outline, with the scratch at GB_SCRATCH. */
typedef struct {
    int count;
    gb_array arrays[GB_SCRATCH + 1];
} gb_outputs;

/* Pages are touched only when they are used. Free the outputs after a failure too. */
gb_status gb_outputs_new(const gb_outline *outline, gb_outputs *outputs);
void gb_outputs_free(gb_outputs *outputs);

/* A view in which the final outputs have no data. */
gb_outputs gb_early_outputs(const gb_outline *outline, const gb_outputs *outputs);

/* Of those that have data. */
gb_digest gb_outputs_digest(const gb_outputs *outputs);

/* From its start to its last iteration, whose outputs it leaves. A worker may pass zeroed answers
 * to fill; they are NULL elsewhere. */
gb_status gb_run_reference(const gb_reference *reference, const gb_case *problem,
                           const gb_outline *outline, gb_outputs *outputs, gb_answers *answers);

/* The caller frees the answers, after a failure too. */
gb_status gb_compute_answers(const gb_algorithm *algorithm, const gb_case *problem,
                             gb_answers **answers);

/* A variant that runs this algorithm's reference, and replaces the one returned before. */
const gb_variant *gb_reference_variant(const gb_algorithm *algorithm);

/* ---- diff.c ---- */

/* Fills the errors and mismatches of diff from two dense arrays of one shape. With `allowed`, an
 * element may be that far off; without, it must have the same bits, all NaNs counting as one. */
void gb_diff_arrays(const gb_array *got, const gb_array *expected, const double *allowed,
                    gb_diff_record *diff);

#endif
