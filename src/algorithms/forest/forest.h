/* Random forests: the parts that make a case. engine.h has those that run one. */
#ifndef FOREST_FOREST_H
#define FOREST_FOREST_H

#include <gpubench/algorithm.h>

#include "base/numbers.h"
#include "forest/layout.h"
#include "reference/forest.h"

extern const gb_algorithm forest_algorithm;

/* A derived array, where a file has named the classes. */
enum { FOREST_CLASS_NAMES };

gb_status forest_generate(gb_case *problem, char note[GB_NOTE_SIZE]);
gb_status forest_read_table(gb_case *problem, const char *path, char note[GB_NOTE_SIZE]);

/* The parameters in the form that kernels take: all but queue_room, which depends on the device. */
forest_plan forest_plan_of(const gb_values *params);

/* The most that one tree can have. Rows limit them as well as the depth. */
static inline int64_t forest_most_leaves(const forest_plan *plan) {
    return gb_clamp(plan->rows / plan->min_leaf, 1, (int64_t)1 << gb_min(plan->depth, 31));
}

static inline int64_t forest_most_nodes(const forest_plan *plan) {
    return 2 * forest_most_leaves(plan) - 1;
}

static inline int64_t forest_most_shares(const forest_plan *plan) {
    return gb_min(plan->rows, forest_most_leaves(plan) * plan->classes);
}

#endif
