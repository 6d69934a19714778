/* The pattern of a pose graph's matrix, and an order of elimination that keeps its fill low. */
#ifndef LM_ORDER_H
#define LM_ORDER_H

#include "algorithms/lm/graph.h"

/* Each vertex's links, in the order of their factors. */
typedef struct {
    int vertices;
    int *starts;
    int *neighbours;
    int *ends; /* 2 * factor + the vertex's own end */
} lm_links;

/* Leaves out priors, and factors with a fixed end unless all are wanted. */
lm_links lm_links_of(const lm_graph *graph, bool wants_all);
void lm_links_free(lm_links *links);

/* Upper estimates, in blocks. */
typedef struct {
    double blocks, products;
} lm_fill;

/* Lists the vertices, first eliminated first. */
gb_status lm_order(const lm_links *links, int *order, lm_fill *fill);

#endif
