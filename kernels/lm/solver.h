/* The solver's memory, as every kernel sees it. A `set` is a constant wherever it is an argument,
 * so that loops over a vertex's columns unroll. */
#ifndef LM_SOLVER_H
#define LM_SOLVER_H

#include "real.h"

#include "lm/factor_type.h"
#include "lm/share.h"

enum {
    WIDEST_TRIANGLE = WIDEST * (WIDEST + 1) / 2,
    RESIDUAL_TRIANGLE = RESIDUALS * (RESIDUALS + 1) / 2,
    /* A factor's measurement is followed by the upper triangle of U, where W = U'U. */
    MEASUREMENT_SIZE = MEASURED + HAS_INFORMATION * RESIDUAL_TRIANGLE,
    LONGEST_STATE = WIDEST + 1,
};

typedef struct {
    lm_task task;
    GLOBAL lm_control *control;
    GLOBAL const int *ends, *is_fixed;
    GLOBAL const double *measurements;
    GLOBAL const int *incidences, *opposites, *starts, *owners;
    GLOBAL real *states, *backup;
    GLOBAL double *frames;  /* of the first set; the second's are made on use */
    GLOBAL void *jacobians; /* by position, weighted but not scaled */
    GLOBAL real *images;    /* by position: the Jacobian times a vector */
    GLOBAL double *blocks;  /* by vertex: the lower triangle of its block of H, then the gradient */
    GLOBAL real *roots;     /* by vertex: the damped block's Cholesky factor, then the scales */
    GLOBAL real *vectors, *step;
    GLOBAL double *merged, *partials; /* sums by vertex of the first set, and by run of one */
    GLOBAL double *matrix;
} solver;

#define SOLVER_ARGUMENTS                                                                           \
    GLOBAL lm_control *RESTRICT control, GLOBAL const int *RESTRICT graph,                         \
        GLOBAL const double *RESTRICT measurements, GLOBAL const int *RESTRICT index,              \
        GLOBAL real *RESTRICT states, GLOBAL double *RESTRICT frames,                              \
        GLOBAL void *RESTRICT jacobians, GLOBAL real *RESTRICT images,                             \
        GLOBAL double *RESTRICT blocks, GLOBAL real *RESTRICT roots,                               \
        GLOBAL real *RESTRICT vectors, GLOBAL real *RESTRICT step, GLOBAL double *RESTRICT sums,   \
        GLOBAL const int *RESTRICT pairs, i64 span, i64 purpose
#define THE_SOLVER                                                                                 \
    solver_of(control, graph, measurements, index, states, frames, jacobians, images, blocks,      \
              roots, vectors, step, sums, pairs, span, purpose)

FUNCTION int dimension(int set) {
    return (1 - set) * FIRST(dimension) + set * SECOND(dimension);
}

FUNCTION int state_size(int set) {
    return (1 - set) * FIRST(size) + set * SECOND(size);
}

FUNCTION int block_size(int set) {
    return lm_triangle(dimension(set)) + dimension(set);
}

FUNCTION bool is_high_degree(int set) {
    return set == 0 && FIRST(is_high_degree);
}

FUNCTION bool is_second(const solver *s, int vertex) {
    return SETS == 2 && vertex >= s->task.first_vertices;
}

FUNCTION bool eliminates(const solver *s) {
    return SETS == 2 && s->task.eliminates;
}

FUNCTION int phase_of(const solver *s) {
    return IS_POSE_GRAPH ? s->control->header.status.phase : LM_DAMPED_STEPS;
}

/* Of the Schur complement, or 0 if it is not formed. */
FUNCTION i64 formed_side(const solver *s) {
    return SETS == 2 && s->task.forms ? s->task.first_vertices * dimension(0) : 0;
}

/* Once the matrix is formed, the images' memory is free. */
FUNCTION GLOBAL volatile u64 *mailbox_of(const solver *s) {
    return (GLOBAL volatile u64 *)s->images;
}

/* In an array by vertex whose entries have one size for each set. */
FUNCTION i64 entry_at(const solver *s, int set, int vertex, int first_size, int second_size) {
    i64 before = s->task.first_vertices;
    return set ? before * first_size + (vertex - before) * second_size : (i64)vertex * first_size;
}

FUNCTION i64 state_at(const solver *s, int set, int vertex) {
    return entry_at(s, set, vertex, state_size(0), state_size(1));
}

FUNCTION i64 column_at(const solver *s, int set, int vertex) {
    return entry_at(s, set, vertex, dimension(0), dimension(1));
}

FUNCTION i64 block_at(const solver *s, int set, int vertex) {
    return entry_at(s, set, vertex, block_size(0), block_size(1));
}

FUNCTION GLOBAL const double *gradient_of(const solver *s, int set, int vertex) {
    return s->blocks + block_at(s, set, vertex) + lm_triangle(dimension(set));
}

FUNCTION GLOBAL real *scales_of(const solver *s, int set, int vertex) {
    return s->roots + block_at(s, set, vertex) + lm_triangle(dimension(set));
}

FUNCTION int solved_vertices(const solver *s) {
    return eliminates(s) ? s->task.first_vertices : s->task.vertices;
}

FUNCTION GLOBAL real *vector_of(const solver *s, int which, int set, int vertex) {
    return s->vectors + which * column_at(s, 1, solved_vertices(s)) + column_at(s, set, vertex);
}

FUNCTION bool has_columns(const solver *s, int vertex) {
    return !s->is_fixed[vertex] && s->starts[vertex + 1] > s->starts[vertex];
}

FUNCTION solver solver_of(SOLVER_ARGUMENTS) {
    (void)pairs, (void)span, (void)purpose;
    solver s;
    s.task = control->header.task;
    s.control = control;
    s.ends = graph;
    s.is_fixed = graph + s.task.incidences;
    s.measurements = measurements;
    s.incidences = index;
    s.opposites = index + lm_opposites_at(&s.task);
    s.starts = index + lm_starts_at(&s.task);
    s.owners = index + lm_owners_at(&s.task);
    s.states = states;
    s.backup = states + state_at(&s, 1, s.task.vertices);
    s.frames = frames;
    s.jacobians = jacobians;
    s.images = images;
    s.blocks = blocks;
    s.roots = roots;
    s.vectors = vectors;
    s.step = step;
    s.merged = sums;
    s.matrix = sums + (i64)s.task.first_vertices * block_size(0);
    s.partials = s.matrix + formed_side(&s) * formed_side(&s);
    return s;
}

/* The positions that one item sums in order. A high-degree vertex's runs interleave, so that
 * neighbouring items read neighbouring memory. Any other vertex is a single run. */
typedef struct {
    int vertex, first, stride, length;
} run;

FUNCTION run whole_vertex(const solver *s, int vertex) {
    run all = {vertex, s->starts[vertex], 1, s->starts[vertex + 1] - s->starts[vertex]};
    return all;
}

/* Runs are numbered through the first set and then the second. */
FUNCTION run run_numbered(const solver *s, int set, int number) {
    if (!is_high_degree(set))
        return whole_vertex(s, set ? number - s->task.runs + s->task.first_vertices : number);
    run part = whole_vertex(s, s->owners[number]);
    int first_run = lm_first_run(&s->task, part.vertex, part.first);
    part.stride = lm_first_run(&s->task, part.vertex + 1, part.first + part.length) - first_run;
    part.first += number - first_run;
    part.length = (part.length - (number - first_run) + part.stride - 1) / part.stride;
    return part;
}

FUNCTION int runs_up_to(const solver *s, int end_vertex) {
    return s->task.runs + end_vertex - s->task.first_vertices;
}

FUNCTION bool is_second_run(const solver *s, int number) {
    return SETS == 2 && number >= s->task.runs;
}

#endif
