/* The reference's own step: conjugate gradients on the unscaled system, preconditioned by H's
 * blocks. The Schur complement is two products with the whole system. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <amd.h>
#include <ldl.h>

#include "base/alloc.h"
#include "base/host.h"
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

/* The reference's own direct step, by SuiteSparse's LDL: scalar, and one row at a time. */

/* By columns. Entries may repeat, and then add up. */
typedef struct {
    int *starts, *rows;
    double *values;
} sparse;

static sparse sparse_new(int columns, int64_t entries) {
    return (sparse){gb_new(columns + 1, sizeof(int)), gb_new(entries + 1, sizeof(int)),
                    gb_new(entries + 1, sizeof(double))};
}

static void sparse_free(sparse *matrix) {
    free(matrix->starts);
    free(matrix->rows);
    free(matrix->values);
}

/* Adds a factor's part of one column of the scaled H, and gives the next free entry. */
static int add_factor(const lm_system *system, int64_t incidence, int column, sparse *h, int next) {
    const lm_layout *layout = &system->scope.layout;
    const lm_factor_row *factors = system->scope.problem->inputs[LM_FACTORS].array.data;
    int side = layout->dimension[0];
    for (int end = 0; end < 2; end++) {
        for (int k = 0; k < side; k++, next++) {
            h->rows[next] = factors[incidence / 2].ends[end] * side + k;
            for (int i = 0; i < layout->residuals; i++)
                h->values[next] += lm_jacobian_row(system, incidence / 2 * 2 + end, i)[k] *
                                   lm_jacobian_row(system, incidence, i)[column % side];
            h->values[next] *= system->scales[h->rows[next]] * system->scales[column];
        }
    }
    return next;
}

static void fill_matrix(const lm_system *system, sparse *h) {
    const lm_layout *layout = &system->scope.layout;
    for (int j = 0, next = 0; j < layout->columns; j++) {
        int row = j / layout->dimension[0];
        for (int64_t n = system->starts[row]; n < system->starts[row + 1]; n++)
            next = add_factor(system, system->incidences[n], j, h, next);
        h->rows[next] = j;
        h->values[next++] =
            system->moves[row] ? system->damping[j] * system->scales[j] * system->scales[j] : 1;
        h->starts[j + 1] = next;
    }
}

static gb_status require_entries(double entries) {
    if (entries > INT32_MAX)
        return gb_fail(GB_UNSUPPORTED, "the reference cannot factor a graph of this size");
    return gb_require_host_memory("the reference's factor", 12 * entries);
}

static gb_status factor_and_solve(const lm_system *system, sparse *h, int *integers) {
    int n = (int)system->scope.layout.columns;
    int *order = integers, *inverse = order + n, *parents = inverse + n, *counts = parents + n;
    int *flags = counts + n, *pattern = flags + n;
    double *pivots = system->work[0], *x = system->work[1], about[AMD_INFO];
    if (amd_order(n, h->starts, h->rows, order, NULL, about) < AMD_OK)
        return gb_fail(GB_UNSUPPORTED, "the host has no memory left to order the graph");
    if (require_entries(about[AMD_LNZ]))
        return gb_failure();
    sparse l = sparse_new(n, (int64_t)about[AMD_LNZ]);
    ldl_symbolic(n, h->starts, h->rows, l.starts, parents, counts, flags, order, inverse);
    bool has_pivots = ldl_numeric(n, h->starts, h->rows, h->values, l.starts, parents, counts,
                                  l.rows, l.values, pivots, x, pattern, flags, order, inverse) == n;
    if (has_pivots) {
        for (int k = 0; k < n; k++)
            x[k] = -system->gradient[order[k]] * system->scales[order[k]];
        ldl_lsolve(n, x, l.starts, l.rows, l.values);
        ldl_dsolve(n, x, pivots);
        ldl_ltsolve(n, x, l.starts, l.rows, l.values);
        for (int k = 0; k < n; k++)
            system->step[order[k]] = x[k] * system->scales[order[k]];
    }
    sparse_free(&l);
    return has_pivots ? GB_OK : gb_fail(GB_FAILED, "the reference met a pivot of zero");
}

gb_status lm_solve_directly(const lm_system *system) {
    const lm_layout *layout = &system->scope.layout;
    int64_t entries =
        layout->columns + 4 * layout->factors * layout->dimension[0] * layout->dimension[0];
    if (require_entries((double)entries))
        return gb_failure();
    sparse h = sparse_new((int)layout->columns, entries);
    int *integers = gb_new(6 * layout->columns, sizeof *integers);
    fill_matrix(system, &h);
    gb_status status = factor_and_solve(system, &h, integers);
    free(integers);
    sparse_free(&h);
    return status;
}
