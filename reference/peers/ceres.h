/* The C++ half of the Ceres peer: a solve that stops after each iteration. */
#ifndef PEERS_CERES_H
#define PEERS_CERES_H

#ifdef __cplusplus
extern "C" {
#endif

#include "reference/lm.h"

typedef struct ceres_solve ceres_solve;

typedef struct {
    double cost, damping;
    int linear_steps;
    bool is_accepted, is_over, has_converged;
    const char *failure; /* NULL if there is none */
} ceres_iteration;

/* Builds Ceres's problem over the states, which each iteration then updates. */
ceres_solve *ceres_solve_new(const gb_case *problem, const lm_layout *layout, double *states,
                             const char *linear_solver, int threads);
void ceres_solve_free(ceres_solve *solve);

/* Ends the solve, so that the next iteration starts another from the states as they are then. */
void ceres_solve_stop(ceres_solve *solve);
ceres_iteration ceres_solve_iterate(ceres_solve *solve);

#ifdef __cplusplus
}
#endif

#endif
