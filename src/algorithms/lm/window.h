/* The part of a case's graph that one solve sees: the active factors whose newest end is in the
 * window, the window's vertices, and, fixed, the older ones that those factors reach. */
#ifndef LM_WINDOW_H
#define LM_WINDOW_H

#include "algorithms/lm/graph.h"

typedef struct {
    const gb_case *problem;
    lm_layout layout;
    double *states; /* of all vertices, by row */
    lm_graph graph;

    /* These are NULL if the graph is all of the case, whose arrays it then uses. */
    int32_t *numbers; /* by row: the vertex in the graph, or -1 */
    double *held_states, *measurements;
    lm_role *roles;
    lm_factor_row *factors;
} lm_window;

/* The device owns its memory. */
gb_status lm_window_open(lm_window *window, gb_device *device, const gb_case *problem);

/* Returns the states to the start. */
void lm_window_restart(const lm_window *window);

/* Makes the graph that of this solve. */
void lm_window_move(lm_window *window, int64_t solve);

/* Moves the poses that the next solve adds along with this one's newest. */
void lm_carry_new_poses(const lm_window *window, int64_t solve);

static inline int64_t lm_vertex_of(const lm_window *window, int64_t row) {
    return window->numbers ? window->numbers[row] : row;
}

static inline double *lm_state_of(const lm_window *window, int64_t row) {
    return window->states + lm_offset(&window->layout, window->layout.size, row);
}

#endif
