/* Quantizer cases with the reference's answer, and variants held to it in the test's process. */
#ifndef GB_TEST_QUANTIZE_CASES_H
#define GB_TEST_QUANTIZE_CASES_H

#include "algorithms/quantize/quantize.h"
#include "measure/reference.h"
#include "support/devices.h"
#include "support/remembering.h"
#include "support/test.h"

typedef struct {
    const char *name;
    gb_case problem;
    gb_outline outline;
    gb_outputs answer;
    int iterations; /* that the reference took */
} solved_case;

/* Without values, they are generated and the count is not used. */
solved_case *solve_case(const char *params, const float *values, size_t count);
void free_case(solved_case *solved);

double answer_at(const solved_case *solved, int output, int64_t index);

/* NaN if there is none of that name. */
double metric_of(const solved_case *solved, const char *name);

/* The variant must finish in the same iteration, with the same bits in every output. */
void check_variant(const solved_case *solved, gb_device *device, const char *name,
                   const char *settings);

#endif
