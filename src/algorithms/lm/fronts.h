/* The symbolic factorisation: a tree of dense fronts, which the graph alone fixes. */
#ifndef LM_FRONTS_H
#define LM_FRONTS_H

#include "algorithms/lm/graph.h"
#include "cholesky/plan.h"

enum { LM_NO_PARENT = -1 };

/* The arrays are those of a cholesky_plan. Fronts have no memory or children yet. */
typedef struct {
    int count, row_count, entry_count;
    cholesky_front *fronts;
    int *parents, *rows, *places;
    cholesky_entry *entries;
} lm_fronts;

gb_status lm_find_fronts(const lm_graph *graph, int block_side, lm_fronts *tree);
void lm_fronts_free(lm_fronts *tree);

/* Its multiply-adds, and all its work in the time of such. Both sizes are in scalars. */
double lm_front_products(double pivots, double side);
double lm_front_work(double pivots, double side);

#endif
