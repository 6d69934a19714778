/* An iteration for large k * d, where labelling is a matrix product and no group could hold a table
 * of sums: label the points, order them by label, and add up each cluster's run in registers.
 *
 * The points are read twice. Labelling is bound by the tensor cores with FILTERED, and otherwise by
 * a subtraction and an fma per feature of each distance; the sums are bound by memory. */
#if FILTERED
#include "kmeans/staged/filter.h"
#include "kmeans/staged/pack.h"
#include "kmeans/staged/recheck.h"
#else
#include "kmeans/staged/tiled.h"
#endif
#include "kmeans/sieve.h"
#include "kmeans/staged/order.h"
#include "kmeans/staged/sum.h"
#include "kmeans/update.h"
