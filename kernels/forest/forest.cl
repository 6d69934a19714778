/* A random forest, grown a level of many trees at a time. All sums are of integers, so no order
 * of work changes a tree. GROUP_SIZE is 1 on a CPU, and BINNED picks the split search. */
#include "forest/bin.h"
#include "forest/plant.h"
#include "forest/predict.h"
#include "forest/route.h"
#include "forest/split.h"

#if GROUP_SIZE > 1
#include "forest/search_large.h"
#include "forest/search_small.h"
#else
#include "forest/serial/search.h"
#endif
