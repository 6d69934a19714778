/* The variants: a case's graph, or a window that slides over it, given to the solver. */
#ifndef LM_ENGINE_H
#define LM_ENGINE_H

#include "algorithms/lm/solver.h"
#include "algorithms/lm/window.h"
#include "base/digest.h"

typedef struct {
    gb_setup setup;
    gb_digest edges; /* at the latest restart */
    lm_window window;
    lm_solver solver;
    int64_t solve; /* the loaded one, or -1 */
    int64_t earlier_accepted_steps, earlier_converged_solves;
    bool needs_graph; /* the window's states are ahead of the solver's */
} lm_engine;

gb_status lm_open_stored(void *state, const gb_setup *setup);
gb_status lm_open_recomputed(void *state, const gb_setup *setup);
gb_status lm_restart(void *state);
gb_status lm_iterate(void *state, int iteration);
gb_status lm_read_outputs(void *state, gb_array *outputs);
void lm_describe(void *state, gb_metric *metrics);
void lm_close(void *state);

#endif
