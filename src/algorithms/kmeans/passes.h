/* Which kernels each method launches over a batch of points, and on what grids. */
#ifndef KMEANS_PASSES_H
#define KMEANS_PASSES_H

#include "algorithms/kmeans/engine.h"

const char *kmeans_kernel_file(const kmeans_shape *shape);

/* Once the engine has its program. */
gb_status kmeans_find_kernels(kmeans_engine *engine);

/* Labels a batch and adds it to the sums. Each pass gives the step its own stage. */
gb_status kmeans_assign(kmeans_engine *engine, gb_step step, const kmeans_batch *batch);
gb_status kmeans_update(kmeans_engine *engine);

#endif
