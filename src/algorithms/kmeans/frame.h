/* The frame in which the filter rounds to half precision. It changes how many points are rechecked,
 * and never a label. */
#ifndef KMEANS_FRAME_H
#define KMEANS_FRAME_H

#include <gpubench/array.h>

/* Fills a zeroed vector of the points' type, as kernels/kmeans/staged/layout.h lays it out. */
void kmeans_choose_frame(const gb_array *points, const gb_array *frame);

#endif
