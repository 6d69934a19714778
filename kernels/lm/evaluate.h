/* Evaluating factors, in f64 at every precision. */
#ifndef LM_EVALUATE_H
#define LM_EVALUATE_H

#include "lm/ahead.h"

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
        int diagonal = i * RESIDUALS - lm_triangle(i - 1);
        double sum = root[diagonal] * column[(i64)i * stride];
        UNROLL
        for (int k = i + 1; k < RESIDUALS; k++)
            sum = fma(root[diagonal + k - i], column[(i64)k * stride], sum);
        column[(i64)i * stride] = sum;
    }
}

/* Gives U r, U J for one end, and r'Wr. */
FUNCTION double evaluate_whitened(const solver *s, int set, i64 factor, int end, double *residual,
                                  double *jacobian) {
    double a[LONGEST_FRAME], b[LONGEST_FRAME], measured[MEASURED];
    double by_a[RESIDUALS][WIDEST], by_b[RESIDUALS][WIDEST];
    GLOBAL const double *measurement = s->measurements + factor * MEASUREMENT_SIZE;
    load_frame(s, 0, s->ends[factor * ENDS], a);
    load_frame(s, SETS - 1, s->ends[factor * ENDS + ENDS - 1], b);
    UNROLL
    for (int i = 0; i < MEASURED; i++)
        measured[i] = measurement[i];
    evaluate(a, b, measured, residual, by_a, by_b);
    UNROLL
    for (int j = 0; j < dimension(set); j++) {
        UNROLL
        for (int i = 0; i < RESIDUALS; i++)
            jacobian[i * WIDEST + j] = ENDS == 2 && end ? by_b[i][j] : by_a[i][j];
        if (HAS_INFORMATION)
            whiten(measurement + MEASURED, jacobian + j, WIDEST);
    }
    if (HAS_INFORMATION)
        whiten(measurement + MEASURED, residual, 1);
    double square = 0;
    UNROLL
    for (int i = 0; i < RESIDUALS; i++)
        square = fma(residual[i], residual[i], square);
    return square;
}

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
    double square = evaluate_whitened(s, set, incidence / ENDS, end, residual, jacobian);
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
