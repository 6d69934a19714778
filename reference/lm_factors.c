/* Each factor's cost, gradient and Jacobian, with the bounds that lm_follow.c lists. */
#include <math.h>

#include "reference/lm_parts.h"

/* Of a residual, as a share of its terms; of a Jacobian, as a share of its row's largest entry. */
static const double residual_error = 0x1p-47, jacobian_error = 0x1p-40;

typedef struct {
    int rows, columns;
    double residual[LM_MOST_RESIDUALS], error[LM_MOST_RESIDUALS];
    double jacobian[LM_MOST_RESIDUALS][LM_MOST_COLUMNS], largest[LM_MOST_RESIDUALS];
    double information[LM_MOST_RESIDUALS][LM_MOST_RESIDUALS];
    lm_bounded square, cost;
    double weight; /* the loss's slope */
} evaluation;

static void read_information(const lm_layout *layout, const double *measurement, evaluation *at) {
    const double *next = measurement + layout->measured;
    bool is_given = layout->measurement_size > layout->measured;
    for (int i = 0; i < at->rows; i++)
        for (int k = i; k < at->rows; k++)
            at->information[i][k] = at->information[k][i] = is_given ? *next++ : i == k;
}

/* A residual is a difference of terms about as large as its derivatives times the states. */
static void bound_residuals(const lm_layout *layout, double states[2][LM_LONGEST_STATE],
                            const double *measurement, double slack, evaluation *at) {
    double measured = 0;
    for (int i = 0; i < layout->measured; i++)
        measured += fabs(measurement[i]);
    for (int i = 0; i < at->rows; i++) {
        double terms = measured + fabs(at->residual[i]);
        at->largest[i] = 0;
        for (int j = 0; j < at->columns; j++) {
            int end = j >= layout->dimension[0];
            double size = fabs(at->jacobian[i][j]);
            terms += size * (1 + fabs(states[end][j - end * layout->dimension[0]]));
            at->largest[i] = size > at->largest[i] ? size : at->largest[i];
        }
        at->error[i] = (residual_error + slack) * terms;
    }
}

/* The first two phases solve for one part of each pose. A relaxed rotation weighs as much as the
 * trace of the rotation's information. */
static void restrict_to_phase(const lm_layout *layout, lm_phase phase, evaluation *at) {
    int positions = layout->problem == LM_SE2 ? 2 : 3;
    double trace = 0;
    for (int i = positions; i < at->rows; i++)
        trace += at->information[i][i];
    for (int i = 0; i < at->rows; i++) {
        for (int k = 0; phase == LM_ROTATIONS && k < at->rows; k++)
            at->information[i][k] = i == k ? trace : 0;
        for (int j = 0; phase == LM_POSITIONS && j < at->columns; j++)
            at->jacobian[i][j] *= j % layout->dimension[0] < positions;
    }
}

static void evaluate(const lm_scope *scope, const gb_array *all_states, lm_phase phase,
                     int64_t factor, double slack, evaluation *at) {
    const lm_layout *layout = &scope->layout;
    const gb_input *inputs = scope->problem->inputs;
    const lm_factor_row *row = (lm_factor_row *)inputs[LM_FACTORS].array.data + factor;
    const double *measurement =
        (double *)inputs[LM_MEASUREMENTS].array.data + factor * layout->measurement_size;
    double states[2][LM_LONGEST_STATE] = {{0}};
    lm_get_state(scope, all_states, row->ends[0], states[0]);
    lm_get_state(scope, all_states, row->ends[1], states[1]);
    at->rows = layout->residuals;
    at->columns = layout->dimension[0] + (layout->ends - 1) * layout->dimension[1];
    const double *first = lm_is_prior(layout, row) ? NULL : states[0];
    if (phase == LM_ROTATIONS)
        lm_relax(
            layout, first, states[1],
            (bool[]){first && lm_is_free(scope, row->ends[0]), lm_is_free(scope, row->ends[1])},
            measurement, at->residual, at->jacobian);
    else
        lm_differentiate(layout, first, states[1], measurement, at->residual, at->jacobian);
    read_information(layout, measurement, at);
    bound_residuals(layout, states, measurement, slack, at);
    if (phase < LM_UNDAMPED)
        restrict_to_phase(layout, phase, at);

    at->square = (lm_bounded){0};
    for (int i = 0; i < at->rows; i++) {
        for (int k = 0; k < at->rows; k++) {
            at->square.value += at->residual[i] * at->information[i][k] * at->residual[k];
            at->square.bound += (2 * fabs(at->residual[i]) + at->error[i]) *
                                fabs(at->information[i][k]) * at->error[k];
        }
    }
    double delta = layout->huber_delta, square = at->square.value;
    bool is_outlier = phase >= LM_UNDAMPED && delta > 0 && square > delta * delta;
    at->weight = is_outlier ? delta / sqrt(square) : 1;
    at->cost.value = (is_outlier ? 2 * delta * sqrt(square) - delta * delta : square) / 2;
    at->cost.bound = at->weight * at->square.bound;
}

static void find_gradient(const evaluation *at, lm_factor_terms *terms) {
    double weight_error = at->weight < 1 ? at->square.bound / at->square.value : 0;
    for (int j = 0; j < at->columns; j++)
        terms->gradient[j] = (lm_bounded){0};
    for (int i = 0; i < at->rows; i++) {
        double pull = 0, size = 0, error = 0;
        for (int k = 0; k < at->rows; k++) {
            double information = at->weight * at->information[i][k];
            pull += information * at->residual[k];
            size += fabs(information * at->residual[k]);
            error += fabs(information) * at->error[k];
        }
        for (int j = 0; j < at->columns; j++) {
            terms->gradient[j].value += at->jacobian[i][j] * pull;
            terms->gradient[j].bound += fabs(at->jacobian[i][j]) * (error + weight_error * size) +
                                        jacobian_error * at->largest[i] * (size + error);
        }
    }
}

/* Leaves U, with U'U = W, in the upper triangle. A row without a pivot is zero. */
static void take_root(evaluation *at) {
    for (int i = 0; i < at->rows; i++) {
        double *row = at->information[i], diagonal = row[i];
        for (int k = i; k < at->rows; k++)
            for (int above = 0; above < i; above++)
                row[k] -= at->information[above][i] * at->information[above][k];
        double inverse = row[i] > 0x1p-48 * diagonal ? 1 / sqrt(row[i]) : 0;
        for (int k = i; k < at->rows; k++)
            row[k] *= inverse;
    }
}

static void keep_jacobian(evaluation *at, int bits, double *kept, lm_factor_terms *terms) {
    take_root(at);
    terms->has_tie = false;
    for (int i = 0; i < at->rows; i++) {
        for (int j = 0; j < at->columns; j++) {
            double entry = 0;
            for (int k = i; k < at->rows; k++)
                entry += at->information[i][k] * at->jacobian[k][j];
            entry *= sqrt(at->weight);
            kept[i * at->columns + j] = lm_rounded(entry, bits);
            terms->has_tie |= bits == 16 && lm_rounded(entry * (1 - 0x1p-30), bits) !=
                                                lm_rounded(entry * (1 + 0x1p-30), bits);
        }
    }
}

/* In a fixed number of parts, so that the thread count changes nothing. */
static lm_costs visit_factors(const lm_scope *scope, const gb_array *states, lm_phase phase,
                              double slack, double *jacobians, lm_factor_terms *terms) {
    enum { PARTS = 256 };
    struct {
        double cost, bound, square, count;
    } parts[PARTS] = {{0}}, all = {0};
    int64_t factors = scope->layout.factors;
#pragma omp parallel for schedule(static, 1) if (factors > 1000)
    for (int part = 0; part < PARTS; part++) {
        for (int64_t f = factors * part / PARTS; f < factors * (part + 1) / PARTS; f++) {
            if (!lm_is_in_scope(scope, f))
                continue;
            evaluation at;
            evaluate(scope, states, phase, f, slack, &at);
            parts[part].cost += at.cost.value;
            parts[part].bound += at.cost.bound;
            parts[part].square += at.square.value;
            parts[part].count++;
            if (!terms)
                continue;
            find_gradient(&at, &terms[f]);
            keep_jacobian(&at, scope->layout.jacobian_bits, jacobians + f * at.rows * at.columns,
                          &terms[f]);
        }
    }
    for (int part = 0; part < PARTS; part++) {
        all.cost += parts[part].cost;
        all.bound += parts[part].bound;
        all.square += parts[part].square;
        all.count += parts[part].count;
    }
    double summing = (all.count / PARTS + PARTS) * 0x1p-52 * all.cost;
    return (lm_costs){{all.cost, all.bound + summing}, all.count ? all.square / all.count : 0};
}

lm_costs lm_total_costs(const lm_scope *scope, const gb_array *states, double slack) {
    return visit_factors(scope, states, LM_DAMPED, slack, NULL, NULL);
}

lm_costs lm_linearize_factors(const lm_scope *scope, const gb_array *states, lm_phase phase,
                              double *jacobians, lm_factor_terms *terms) {
    return visit_factors(scope, states, phase, 0, jacobians, terms);
}

int64_t lm_first_broken_factor(const gb_case *problem) {
    lm_scope scope = {.problem = problem, .layout = lm_shape_of(&problem->params)};
    int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first)
    for (int64_t factor = 0; factor < scope.layout.factors; factor++) {
        evaluation at;
        evaluate(&scope, NULL, LM_DAMPED, factor, 0, &at);
        double limit = lm_largest_square(&scope.layout);
        bool fits = isfinite(at.square.bound) && at.square.value <= limit;
        for (int i = 0; i < at.rows; i++)
            fits &= at.information[i][i] * at.largest[i] * at.largest[i] <= limit;
        if (!fits && factor < first)
            first = factor;
    }
    return first == INT64_MAX ? -1 : first;
}
