/* Random forests in plain C. docs/algorithms.md gives the definition. */
#ifndef REFERENCE_FOREST_H
#define REFERENCE_FOREST_H

#include <gpubench/algorithm.h>

/* The outputs. The first five have a row for each tree, padded with zeros. The one input has a
 * row's features and then its class. */
enum {
    FOREST_FEATURES,
    FOREST_THRESHOLDS,
    FOREST_SIZES,
    FOREST_LEAF_CLASSES,
    FOREST_LEAF_COUNTS,
    FOREST_PREDICTIONS,
    FOREST_LEVELS, /* the live nodes of each iteration so far */
};

/* In FOREST_FEATURES. A live node is one that the next iteration decides. */
enum { FOREST_LEAF = -1, FOREST_LIVE = -2 };

extern const gb_reference forest_reference;

size_t forest_scratch_bytes(const gb_values *params);

#endif
