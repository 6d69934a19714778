/* The three quantizers in plain C. docs/algorithms.md gives the definition. */
#ifndef REFERENCE_QUANTIZE_H
#define REFERENCE_QUANTIZE_H

#include <gpubench/algorithm.h>

/* The outputs. The first three are all that uniform and log have. */
enum {
    QUANTIZE_CODES,
    QUANTIZE_RESTORED,
    QUANTIZE_RANGE, /* t and M */
    QUANTIZE_VALUES,
    QUANTIZE_BOUNDARIES,
    QUANTIZE_LEVELS,
    QUANTIZE_TRAINING,
};

/* The elements of QUANTIZE_TRAINING. */
enum { TRAINING_ITERATIONS, TRAINING_ERROR, TRAINING_IS_FINISHED, TRAINING_FIELDS };

extern const gb_reference quantize_reference;

size_t quantize_scratch_bytes(const gb_values *params);

#endif
