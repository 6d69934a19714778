/* The variants' choices of kernel and tiles. */
#ifndef REDUCE_SHAPE_H
#define REDUCE_SHAPE_H

#include "algorithms/reduce/tiles.h"

reduce_shape reduce_tiled_shape(const gb_setup *setup, const reduce_task *task);
reduce_shape reduce_naive_shape(const gb_setup *setup, const reduce_task *task);

#endif
