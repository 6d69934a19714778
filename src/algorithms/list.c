#include "algorithms/list.h"

#include "algorithms/kmeans/kmeans.h"

const gb_algorithm *const gb_algorithms[] = {&kmeans_algorithm, NULL};
