/* From a graph's arrays as the host has them to the solver's, so that the host touches no factor.
 */
#ifndef LM_LOAD_H
#define LM_LOAD_H

#include "lm/information.h"
#include "lm/solver.h"

FUNCTION void take_root(GLOBAL double *triangle) {
    double information[RESIDUAL_TRIANGLE], root[RESIDUAL_TRIANGLE];
    UNROLL
    for (int i = 0; i < RESIDUAL_TRIANGLE; i++)
        information[i] = triangle[i];
    lm_information_root(information, RESIDUALS, root);
    UNROLL
    for (int i = 0; i < RESIDUAL_TRIANGLE; i++)
        triangle[i] = root[i];
}

KERNEL(GROUP_SIZE)
unpack(GLOBAL const lm_control *RESTRICT control, GLOBAL const int *RESTRICT factors,
       GLOBAL const int *RESTRICT roles, GLOBAL const double *RESTRICT start,
       GLOBAL int *RESTRICT graph, GLOBAL double *RESTRICT measurements,
       GLOBAL real *RESTRICT states, i64 span) {
    lm_task task = control->header.task;
    share mine = share_of(task.factors, span);
    for (i64 factor = mine.first; factor < mine.end; factor += GROUP_SIZE) {
        for (int end = 0; end < ENDS; end++)
            graph[factor * ENDS + end] = factors[factor * LM_ROW_INTS + end];
        if (HAS_INFORMATION)
            take_root(measurements + factor * MEASUREMENT_SIZE + MEASURED);
    }
    mine = share_of(task.vertices, span);
    for (i64 vertex = mine.first; vertex < mine.end; vertex += GROUP_SIZE)
        graph[task.incidences + vertex] = roles[vertex * LM_ROW_INTS + LM_IS_FIXED_AT];
    mine = share_of(task.first_vertices * state_size(0) +
                        (task.vertices - task.first_vertices) * state_size(1),
                    span);
    for (int i = mine.first; i < mine.end; i += GROUP_SIZE)
        states[i] = (real)start[i];
}

#endif
