#include "algorithms/lm/poses.h"

#include <stdlib.h>

#include "algorithms/lm/order.h"
#include "base/alloc.h"
#include "lm/geometry.h"

void lm_identity_pose(lm_problem problem, double *pose) {
    for (int i = 0; i < (problem == LM_SE2 ? 3 : 7); i++)
        pose[i] = i == 6;
}

static void compose_in_plane(const double *a, const double *b, double *product) {
    double cosine = gb_cos(a[2]), sine = gb_sin(a[2]);
    double result[3] = {a[0] + (cosine * b[0] - sine * b[1]), a[1] + (sine * b[0] + cosine * b[1]),
                        wrapped_angle(a[2] + b[2])};
    memcpy(product, result, sizeof result);
}

void lm_compose(lm_problem problem, const double *a, const double *b, double *product) {
    if (problem == LM_SE2) {
        compose_in_plane(a, b, product);
        return;
    }
    double turn[4], rotation[9], result[7];
    normalize_quaternion(a + 3, turn);
    rotation_of(turn, rotation);
    matrix_times(rotation, b, result);
    for (int i = 0; i < 3; i++)
        result[i] += a[i];
    quaternion_times(turn, b + 3, result + 3);
    normalize_quaternion(result + 3, result + 3);
    memcpy(product, result, sizeof result);
}

void lm_motion_between(lm_problem problem, const double *a, const double *b, double *motion) {
    if (problem == LM_SE2) {
        compose_in_plane((double[]){0, 0, -a[2]}, (double[]){b[0] - a[0], b[1] - a[1], b[2]},
                         motion);
        return;
    }
    double back[7] = {0, 0, 0, -a[3], -a[4], -a[5], a[6]};
    double apart[7] = {b[0] - a[0], b[1] - a[1], b[2] - a[2], b[3], b[4], b[5], b[6]};
    lm_compose(problem, back, apart, motion);
}

void lm_pose_of_angles(double *pose) {
    double turns[3][4] = {{0}}, tilt[4];
    for (int axis = 0; axis < 3; axis++) {
        turns[axis][axis] = gb_sin(pose[3 + axis] / 2);
        turns[axis][3] = gb_cos(pose[3 + axis] / 2);
    }
    quaternion_times(turns[1], turns[0], tilt);
    quaternion_times(turns[2], tilt, pose + 3);
}

bool lm_normalize_pose(double *pose) {
    double square = dot3(pose + 3, pose + 3) + pose[6] * pose[6];
    if (!(square > 1e-12 && square < 1e12))
        return false;
    /* Dividing again would only stir the last bits. */
    if (fabs(square - 1) > 0x1p-51)
        normalize_quaternion(pose + 3, pose + 3);
    return true;
}

/* A start for a graph whose file gives none. */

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
