/* An iteration where labelling is a matrix product. Unless the filter adds the points up itself,
 * they are then added in strips of features, or with many clusters ordered by label and added in
 * runs. With GANGS, the first iteration begins with a pass of its own.
 *
 * With FILTERED, labelling is bound by memory for few clusters, by ranking for few features, and
 * otherwise by the tensor cores. Without, it is bound by a subtraction and an fma per feature of
 * each distance. The sums are bound by memory. */
#if FILTERED
#include "kmeans/staged/filter.h"
#include "kmeans/staged/pack.h"
#else
#include "kmeans/staged/tiled.h"
#endif
#include "kmeans/sieve.h"
#if GANGS
#include "kmeans/staged/sliced.h"
#endif
#if STRIP_FEATURES
#include "kmeans/staged/strips.h"
#elif ORDERED_ITERATIONS
#include "kmeans/staged/order.h"
#include "kmeans/staged/sum.h"
#endif
#include "kmeans/update.h"
