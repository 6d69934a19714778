/* The variants' choices of kernel and tiles, and so the depth that bounds.h needs. For `tree` that
 * is the additions within a batch, plus the batches of one item or lane, plus the levels of the
 * merges. For `naive` it is the length of a row or column, or an item's share of a whole matrix
 * plus the levels of the merge. */
#ifndef REDUCE_SHAPE_H
#define REDUCE_SHAPE_H

#include "algorithms/reduce/tiles.h"

reduce_shape reduce_tiled_shape(const gb_setup *setup, const reduce_task *task);
reduce_shape reduce_naive_shape(const gb_setup *setup, const reduce_task *task);

#endif
