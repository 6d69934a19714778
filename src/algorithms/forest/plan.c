/* A case's parameters in the form that kernels take, and the sizes that follow from them. */
#include "algorithms/forest/forest.h"

#include "base/numbers.h"

forest_plan forest_plan_of(const gb_values *params) {
    forest_plan plan = {.seed = gb_int(params, "seed"),
                        .holdout = gb_int(params, "holdout"),
                        .features = gb_int(params, "d"),
                        .classes = gb_int(params, "classes"),
                        .depth = gb_int(params, "depth"),
                        .bins = gb_int(params, "bins"),
                        .samples = gb_int(params, "samples_per_feature"),
                        .min_leaf = gb_int(params, "min_leaf"),
                        .bootstraps = gb_is(params, "bootstrap", "true"),
                        .sample_room = 1};
    int64_t n = gb_int(params, "n"), wanted = gb_int(params, "max_features");
    plan.test_rows = plan.holdout ? n / plan.holdout : 0;
    plan.rows = n - plan.test_rows;
    plan.max_features =
        wanted ? gb_least(wanted, plan.features) : (int64_t)sqrt((double)plan.features);
    plan.sampled = gb_least(plan.rows, MOST_SAMPLED);
    while (plan.sample_room < plan.sampled)
        plan.sample_room *= 2;
    return plan;
}

int64_t forest_most_leaves(const forest_plan *plan) {
    return gb_clamp(plan->rows / plan->min_leaf, 1, (int64_t)1 << gb_least(plan->depth, 31));
}

int64_t forest_most_nodes(const forest_plan *plan) {
    return 2 * forest_most_leaves(plan) - 1;
}

int64_t forest_most_shares(const forest_plan *plan) {
    return gb_least(plan->rows, forest_most_leaves(plan) * plan->classes);
}
