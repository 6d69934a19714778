/* The right answer of k-means, and the order of its arrays. */
#ifndef REFERENCE_KMEANS_H
#define REFERENCE_KMEANS_H

#include <gpubench/algorithm.h>

/* The points are inputs[0], and the first centroids are derived[0]. */
enum { KMEANS_CENTROIDS, KMEANS_LABELS, KMEANS_MASSES };

extern const gb_reference kmeans_reference;

#endif
