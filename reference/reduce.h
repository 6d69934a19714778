/* The right answer of a reduction, and the order of its arrays. */
#ifndef REFERENCE_REDUCE_H
#define REFERENCE_REDUCE_H

#include <gpubench/algorithm.h>

/* inputs[0] is dense and has a row for each column of the matrix, which is thus column-major.
 * The derived arrays are: */
enum {
    REDUCE_BLOCK,      /* a reduce_block, as four int64 */
    REDUCE_MAGNITUDES, /* for bounds: each sum's finite terms without their signs, added in f64 */
};

typedef struct {
    int64_t row, col, rows, cols;
} reduce_block;

extern const gb_reference reduce_reference;

#endif
