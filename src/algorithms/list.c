#include "algorithms/list.h"

#include "algorithms/ceilings/ceilings.h"
#include "algorithms/kmeans/kmeans.h"
#include "algorithms/quantize/quantize.h"
#include "algorithms/reduce/reduce.h"

const gb_algorithm *const gb_algorithms[] = {&ceilings_algorithm, &kmeans_algorithm,
                                             &quantize_algorithm, &reduce_algorithm, NULL};
