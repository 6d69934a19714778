/* Forest cases with the reference's answer, and the variant held to it in the test's process. */
#ifndef GB_TEST_FOREST_CASES_H
#define GB_TEST_FOREST_CASES_H

#include "algorithms/forest/engine.h"
#include "measure/reference.h"
#include "support/devices.h"
#include "support/test.h"

typedef struct {
    const char *name;
    gb_case problem;
    gb_outline outline;
    gb_outputs answer;
    int iterations;                /* that the reference took */
    gb_digest digests[MOST_DEPTH]; /* after each */
} forest_case;

/* The table has the n rows and d + 1 columns that the parameters say. NULL generates it. */
forest_case *new_case(const char *params, const float *table);
forest_case *read_case(const char *params, const char *path);
void free_case(forest_case *grown);

/* Fills in the answer, and returns its argument. */
forest_case *solve(forest_case *grown);

double answer_at(const forest_case *grown, int output, int64_t row, int64_t col);

/* NaN if there is none of that name. */
double metric_of(const forest_case *grown, const char *name);

/* The variant must give the reference's bits after every iteration. An
 * unsolved case takes the variant's outputs as its answer. Gives the number of batches. */
int64_t run_variant(forest_case *grown, gb_device *device, const char *settings);

#endif
