/* An iteration where labelling is a matrix product. Unless the filter adds the points up itself, it
 * then orders them by label, and adds up each cluster's run in registers. With GANGS, the first
 * iteration begins with a pass of its own.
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
#if ORDERED_ITERATIONS
#include "kmeans/staged/order.h"
#include "kmeans/staged/sum.h"
#endif
#include "kmeans/update.h"
