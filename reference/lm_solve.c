/* The reference's own step: conjugate gradients on the unscaled system, preconditioned by H's
 * blocks. The Schur complement is two products with the whole system. */
#include <math.h>
#include <string.h>

#include "reference/lm_parts.h"

static int64_t solved_columns(const lm_layout *layout) {
    return layout->eliminates ? layout->count[0] * layout->dimension[0] : layout->columns;
}

static double scaled_norm(const lm_system *system, const double *x, int64_t first, int64_t end) {
    double sum = 0;
    for (int64_t j = first; j < end; j++)
        sum += x[j] * system->scales[j] * x[j] * system->scales[j];
    return sqrt(sum);
}

double lm_solved_norm(const lm_system *system, const double *x) {
    return scaled_norm(system, x, 0, solved_columns(&system->scope.layout));
}

double lm_eliminated_norm(const lm_system *system, const double *x) {
    const lm_layout *layout = &system->scope.layout;
    return scaled_norm(system, x, solved_columns(layout), layout->columns);
}

void lm_reduce(const lm_system *system, double *x) {
    const lm_layout *layout = &system->scope.layout;
    if (!layout->eliminates)
        return;
    double *answer = system->work[4], *product = system->work[5];
    for (int64_t j = 0; j < layout->columns; j++)
        answer[j] = j < solved_columns(layout) ? 0 : x[j];
    lm_solve_blocks(system, 1, answer);
    lm_multiply(system, answer, product);
    for (int64_t j = 0; j < layout->columns; j++)
        x[j] = j < solved_columns(layout) ? x[j] - product[j] : 0;
}

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t j = 0; j < count; j++)
        sum += a[j] * b[j];
    return sum;
}

static void back_substitute(const lm_system *system) {
    const lm_layout *layout = &system->scope.layout;
    double *product = system->work[0];
    lm_multiply(system, system->step, product);
    for (int64_t j = solved_columns(layout); j < layout->columns; j++)
        system->step[j] = -system->gradient[j] - product[j];
    lm_solve_blocks(system, 1, system->step);
}

void lm_solve(const lm_system *system, double *progress) {
    const lm_layout *layout = &system->scope.layout;
    int64_t columns = layout->columns;
    double *h = system->step, *r = system->work[0], *z = system->work[1], *p = system->work[2];
    double *q = system->work[3];
    for (int64_t j = 0; j < columns; j++) {
        h[j] = p[j] = 0;
        r[j] = -system->gradient[j];
    }
    lm_reduce(system, r);
    double first_norm = lm_solved_norm(system, r), previous_fit = 0;
    int steps = 0;
    for (; steps < layout->pcg_iterations &&
           lm_solved_norm(system, r) > layout->pcg_tolerance * first_norm;
         steps++) {
        memcpy(z, r, columns * sizeof *z);
        for (int set = 0; set < layout->sets; set++)
            lm_solve_blocks(system, set, z);
        double fit = dot(r, z, columns), beta = steps ? fit / previous_fit : 0;
        for (int64_t j = 0; j < columns; j++)
            p[j] = z[j] + beta * p[j];
        lm_multiply(system, p, q);
        lm_reduce(system, q);
        double curvature = dot(p, q, columns);
        if (!(curvature > 0))
            break;
        for (int64_t j = 0; j < columns; j++) {
            h[j] += fit / curvature * p[j];
            r[j] -= fit / curvature * q[j];
        }
        previous_fit = fit;
    }
    progress[LM_PCG_STEPS] = steps;
    progress[LM_PCG_RESIDUAL] = first_norm > 0 ? lm_solved_norm(system, r) / first_norm : 0;
    if (layout->eliminates)
        back_substitute(system);
}

/* h'(mu D h + b) / 2 */
lm_bounded lm_predicted_gain(const lm_system *system, double unit) {
    const lm_layout *layout = &system->scope.layout;
    /* A tie in bf16 can change an entry of D by that much. */
    double damping_unit = layout->jacobian_bits == 16 ? 0x1p-6 : unit;
    lm_bounded gain = {0};
    for (int64_t j = 0; j < layout->columns; j++) {
        double h = system->step[j], damped = system->damping[j] * h * h;
        gain.value += (damped - system->gradient[j] * h) / 2;
        gain.bound += damping_unit * damped + unit * fabs(system->gradient[j] * h) +
                      system->gradient_bound[j] * fabs(h) + 0x1p-52 * fabs(gain.value);
    }
    return gain;
}
