/* Evaluating factors, in f64 at every precision. */
#ifndef LM_EVALUATE_H
#define LM_EVALUATE_H

#include "lm/ahead.h"
#include "lm/information.h"

enum { LONGEST_FRAME = FIRST(frame_size) + SECOND(frame_size) };

FUNCTION void load_state(GLOBAL const real *from, int set, double *state) {
    UNROLL
    for (int i = 0; i < state_size(set); i++)
        state[i] = from[i];
}

FUNCTION void load_frame(const solver *s, int set, int vertex, double *frame) {
    if (set) {
        double state[LONGEST_STATE];
        load_state(s->states + state_at(s, set, vertex), set, state);
        SECOND(prepare)(state, frame);
        return;
    }
    UNROLL
    for (int i = 0; i < FIRST(frame_size); i++)
        frame[i] = s->frames[(i64)vertex * FIRST(frame_size) + i];
}

/* Multiplies a column by U in place. */
FUNCTION void whiten(GLOBAL const double *root, double *column, int stride) {
    UNROLL
    for (int i = 0; i < RESIDUALS; i++) {
        int diagonal = lm_upper_at(RESIDUALS, i, i);
        double sum = root[diagonal] * column[(i64)i * stride];
        UNROLL
        for (int k = i + 1; k < RESIDUALS; k++)
            sum = fma(root[diagonal + k - i], column[(i64)k * stride], sum);
        column[(i64)i * stride] = sum;
    }
}

/* A prior measures its pose from the origin, which stands in for its first end. */
FUNCTION bool is_prior(const solver *s, i64 factor) {
    return IS_POSE_GRAPH && s->ends[factor * ENDS] == s->ends[factor * ENDS + ENDS - 1];
}

FUNCTION GLOBAL const double *root_of(const solver *s, i64 factor) {
    return s->measurements + factor * MEASUREMENT_SIZE + MEASURED;
}

/* They follow the frames. */
FUNCTION GLOBAL double *derived_of(const solver *s, i64 factor) {
    return s->frames + (i64)s->task.first_vertices * FIRST(frame_size) + factor * DERIVED;
}

FUNCTION void load_factor(const solver *s, i64 factor, double *a, double *b, double *measured) {
    load_frame(s, 0, s->ends[factor * ENDS], a);
    load_frame(s, SETS - 1, s->ends[factor * ENDS + ENDS - 1], b);
    if (is_prior(s, factor)) {
        const double origin[LONGEST_STATE + 6] = {0, 0, 0, 0, 0, 0, 1};
        FIRST(prepare)(origin, a);
    }
    UNROLL
    for (int i = 0; i < MEASURED; i++)
        measured[i] = s->measurements[factor * MEASUREMENT_SIZE + i];
    UNROLL
    for (int i = 0; i < DERIVED; i++)
        measured[MEASURED + i] = derived_of(s, factor)[i];
}

/* Gives U r, U J for one end, and r'Wr. */
FUNCTION double evaluate_whitened(const solver *s, int set, i64 factor, int end, double *residual,
                                  double *jacobian) {
    double a[LONGEST_FRAME], b[LONGEST_FRAME], measured[MEASURED + DERIVED];
    double by_a[RESIDUALS][WIDEST], by_b[RESIDUALS][WIDEST];
    load_factor(s, factor, a, b, measured);
    evaluate(a, b, measured, residual, by_a, by_b);
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        UNROLL
        for (int i = 0; i < RESIDUALS; i++)
            jacobian[i * WIDEST + j] = ENDS == 2 && end      ? by_b[i][j]
                                       : is_prior(s, factor) ? 0
                                                             : by_a[i][j];
        if (HAS_INFORMATION)
            whiten(root_of(s, factor), jacobian + j, WIDEST);
    }
    if (HAS_INFORMATION)
        whiten(root_of(s, factor), residual, 1);
    double square = 0;
    UNROLL
    for (int i = 0; i < RESIDUALS; i++)
        square = fma(residual[i], residual[i], square);
    return square;
}

#if IS_POSE_GRAPH
/* The same for the relaxed rotations, at zero for those that are free: far from a fixed pose they
 * shrink, and a step from length 1 would lose their direction. The weight is the trace of the
 * rotation's information. */
FUNCTION void evaluate_relaxed(const solver *s, i64 factor, int end, double *residual,
                               double *jacobian) {
    double a[LONGEST_FRAME], b[LONGEST_FRAME], measured[MEASURED + DERIVED], trace = 0;
    double from[WIDEST] = {0}, to[WIDEST] = {0}, by_a[RESIDUALS][WIDEST] = {{0}};
    GLOBAL const double *root = root_of(s, factor);
    load_factor(s, factor, a, b, measured);
    if (s->is_fixed[s->ends[2 * factor]] || is_prior(s, factor))
        FIRST(relaxed)(a, from);
    if (s->is_fixed[s->ends[2 * factor + 1]])
        FIRST(relaxed)(b, to);
    relax(measured, by_a);
    UNROLL
    for (int j = FIRST(positions); j < RESIDUALS; j++) {
        UNROLL
        for (int i = 0; i <= j; i++)
            trace =
                fma(root[lm_upper_at(RESIDUALS, i, j)], root[lm_upper_at(RESIDUALS, i, j)], trace);
    }
    double weight = sqrt(trace), first_weight = is_prior(s, factor) ? 0 : weight;
    UNROLL
    for (int i = 0; i < RESIDUALS; i++) {
        residual[i] = -to[i];
        UNROLL
        for (int j = 0; j < WIDEST; j++) {
            residual[i] = fma(by_a[i][j], from[j], residual[i]);
            jacobian[i * WIDEST + j] = !end ? first_weight * by_a[i][j]
                                       : i == j && j < FIRST(relaxed_size) ? -weight
                                                                           : 0;
        }
        residual[i] *= weight;
    }
}
#endif

FUNCTION bool is_outlier(const solver *s, double square) {
    return s->task.huber_delta > 0 && square > s->task.huber_delta * s->task.huber_delta;
}

FUNCTION double cost_of_factor(const solver *s, int factor) {
    double residual[RESIDUALS], jacobian[RESIDUALS * WIDEST], delta = s->task.huber_delta;
    double square = evaluate_whitened(s, 0, factor, 0, residual, jacobian);
    return (is_outlier(s, square) ? delta * (2 * sqrt(square) - delta) : square) / 2;
}

/* The loss's slope weighs the factor, half of it on the residual and half on the Jacobian. */
FUNCTION void evaluate_weighted(const solver *s, int set, int position, double *residual,
                                double *jacobian) {
    prefetch_factor(s, set, position);
    int incidence = s->incidences[position], end = SETS == 2 ? set : incidence % ENDS;
#if IS_POSE_GRAPH
    if (phase_of(s) == LM_ROTATION_STEP) {
        evaluate_relaxed(s, incidence / ENDS, end, residual, jacobian);
        return;
    }
#endif
    double square = evaluate_whitened(s, set, incidence / ENDS, end, residual, jacobian);
#if IS_POSE_GRAPH
    if (phase_of(s) == LM_POSITION_STEP) {
        UNROLL
        for (int i = 0; i < RESIDUALS; i++) {
            UNROLL
            for (int j = FIRST(positions); j < WIDEST; j++)
                jacobian[i * WIDEST + j] = 0;
        }
        return;
    }
#endif
    if (!is_outlier(s, square))
        return;
    double weight = sqrt(s->task.huber_delta / sqrt(square));
    UNROLL
    for (int i = 0; i < RESIDUALS; i++) {
        residual[i] *= weight;
        UNROLL
        for (int j = 0; j < dimension(set); j++)
            jacobian[i * WIDEST + j] *= weight;
    }
}

#endif
