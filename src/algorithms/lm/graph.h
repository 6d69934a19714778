/* A graph that can be edited between solves. Vertices and factors are kept in the order of their
 * ids, so a solve does not depend on the edits that led to the graph. */
#ifndef LM_GRAPH_H
#define LM_GRAPH_H

#include "base/list.h"
#include "lm/cpu/kernels.h"

typedef struct {
    int64_t id;
    bool is_fixed;
    double state[];
} lm_vertex;

typedef struct {
    int64_t id, ends[2];
    bool is_active;
    double measurement[]; /* then the upper triangle of U, where W = U'U */
} lm_factor;

typedef struct {
    const lm_cpu_build *type;
    gb_list vertices[2], factors;
} lm_graph;

lm_graph lm_graph_new(const lm_cpu_build *type);
void lm_graph_free(lm_graph *graph);

/* Of a factor's measurement and its triangle. */
int lm_measurement_size(const lm_cpu_build *type);

/* Both sets share one range of ids. All of these fail with GB_BAD_INPUT for a wrong id. */
gb_status lm_add_vertex(lm_graph *graph, int set, int64_t id, const double *state);
gb_status lm_replace_vertex(lm_graph *graph, int64_t id, const double *state);
gb_status lm_fix_vertex(lm_graph *graph, int64_t id, bool is_fixed);
/* Its factors go with it. */
gb_status lm_remove_vertex(lm_graph *graph, int64_t id);

/* The measurement is followed by W's upper triangle, if the type has one. */
gb_status lm_add_factor(lm_graph *graph, int64_t id, const int64_t *ends,
                        const double *measurement);
gb_status lm_switch_factor(lm_graph *graph, int64_t id, bool is_active);
gb_status lm_remove_factor(lm_graph *graph, int64_t id);

/* Only active factors count. */
typedef struct {
    int64_t vertices[2], factors;
    int64_t pairs; /* of factors that share a vertex of the second set */
} lm_counts;

/* The pairs stay at 0 unless they are asked for. */
lm_counts lm_counts_of(const lm_graph *graph, bool with_pairs);

/* Its place in the list of vertices or factors, or -1. */
int64_t lm_index_of(const gb_list *list, int64_t id);

static inline void *lm_item(const gb_list *list, int64_t index) {
    return (char *)list->items + index * list->item_size;
}

/* From W's upper triangle to U's. False unless W is positive semi-definite. */
bool lm_information_root(const double *information, int side, double *root);

#endif
