/* A start for a graph whose file gives none. */
#include <stdlib.h>

#include "algorithms/lm/order.h"
#include "algorithms/lm/poses.h"
#include "base/alloc.h"

typedef struct {
    const lm_layout *layout;
    const lm_graph *graph;
    double *states;
    lm_links links;
    bool *is_placed;
    int *waiting; /* links, with those between neighbouring rows at the front */
    int64_t front, back;
} tree;

/* A landmark has no rotation to hand on. */
static void reach(tree *self, int vertex) {
    self->is_placed[vertex] = true;
    if (vertex >= self->layout->vertices - self->layout->landmarks) {
        self->states[vertex * 3 + 2] = 0;
        return;
    }
    for (int n = self->links.starts[vertex + 1] - 1; n >= self->links.starts[vertex]; n--) {
        int other = self->links.neighbours[n];
        if (!self->is_placed[other])
            self->waiting[abs(other - vertex) == 1 ? --self->front : self->back++] = n;
    }
}

static void follow(tree *self, int link) {
    const lm_layout *layout = self->layout;
    int64_t factor = self->links.ends[link] / 2, end = self->links.ends[link] % 2;
    const int32_t *ends = self->graph->factors[factor].ends;
    if (self->is_placed[ends[1 - end]])
        return;
    const double *motion = self->graph->measurements + factor * layout->measurement_size;
    double *pose = self->states + (int64_t)ends[1 - end] * layout->size[0],
           inverse[LM_LONGEST_STATE];
    lm_identity_pose(layout->problem, pose);
    lm_motion_between(layout->problem, motion, pose, inverse);
    lm_compose(layout->problem, self->states + (int64_t)ends[end] * layout->size[0],
               end ? inverse : motion, pose);
    reach(self, ends[1 - end]);
}

void lm_place_along_tree(const gb_case *problem) {
    lm_layout layout = lm_shape_of(&problem->params);
    lm_graph graph = lm_graph_of(problem, &layout);
    tree self = {.layout = &layout,
                 .graph = &graph,
                 .states = problem->inputs[LM_STATES].array.data,
                 .links = lm_links_of(&graph, true),
                 .is_placed = gb_new(layout.vertices, sizeof(bool)),
                 .waiting = gb_new(2 * layout.factors, sizeof(int)),
                 .front = layout.factors,
                 .back = layout.factors};
    for (int root = 0; root < layout.vertices; root++) {
        if (self.is_placed[root])
            continue;
        lm_identity_pose(layout.problem, self.states + (int64_t)root * layout.size[0]);
        for (reach(&self, root); self.front < self.back;)
            follow(&self, self.waiting[self.front++]);
    }
    free(self.waiting);
    free(self.is_placed);
    lm_links_free(&self.links);
}
