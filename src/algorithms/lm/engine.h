/* The variants: a case's graph, or a window that slides over it, given to the solver. */
#ifndef LM_ENGINE_H
#define LM_ENGINE_H

#include "algorithms/lm/solver.h"

typedef struct {
    const gb_case *problem;
    lm_layout layout;
    lm_graph graph;
    lm_solver solver;
    double *states;  /* of all vertices, in the file's order */
    bool *is_wanted; /* by rank */
    int64_t solve, earlier_accepted_steps;
    bool has_slid; /* the states are ahead of the graph, which still has the last solve's */
} lm_engine;

gb_status lm_open_stored(void *state, const gb_setup *setup);
gb_status lm_open_recomputed(void *state, const gb_setup *setup);
gb_status lm_restart(void *state);
gb_status lm_iterate(void *state, int iteration);
gb_status lm_read_outputs(void *state, gb_array *outputs);
void lm_describe(void *state, gb_metric *metrics);
void lm_close(void *state);

/* ---- window.c ---- */

/* The most that any place of the window holds. */
lm_counts lm_window_capacity(const lm_engine *engine);

/* Edits the graph until it is that of the engine's solve, with the engine's states. */
gb_status lm_fit_graph_to_window(lm_engine *engine);

/* Moves the poses that the next solve adds along with this one's newest. */
void lm_carry_new_poses(const lm_engine *engine);

/* A vertex's state in the input, rounded to the state type. */
void lm_starting_state(const lm_engine *engine, int64_t row, double *state);

static inline double *lm_state_of(const lm_engine *engine, int64_t row) {
    return engine->states + lm_offset(&engine->layout, engine->layout.size, row);
}

#endif
