/* What one solve works on: plain arrays, which the solver uploads as they are. */
#ifndef LM_GRAPH_H
#define LM_GRAPH_H

#include "reference/lm.h"

typedef struct {
    int64_t vertices[2], factors;
    int64_t pairs; /* of factors that share a vertex of the second set, if the solver forms them */
} lm_counts;

/* Vertices are numbered through the first set and then the second. */
typedef struct {
    lm_counts counts;
    const double *states;
    const lm_role *roles;         /* only is_fixed counts */
    const lm_factor_row *factors; /* all are taken as active */
    const double *measurements;   /* each W must be positive semi-definite */
} lm_graph;

/* A case's own arrays, once it has its roles. */
static inline lm_graph lm_graph_of(const gb_case *problem, const lm_layout *layout) {
    return (lm_graph){.counts = {{layout->count[0], layout->count[1]}, layout->factors, 0},
                      .states = problem->inputs[LM_STATES].array.data,
                      .roles = problem->derived[LM_ROLES].array.data,
                      .factors = problem->inputs[LM_FACTORS].array.data,
                      .measurements = problem->inputs[LM_MEASUREMENTS].array.data};
}

#endif
