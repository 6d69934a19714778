/* The reference's own direct step, by SuiteSparse's LDL: scalar, and one row at a time. */
#include <stdlib.h>

#include <amd.h>
#include <ldl.h>

#include "base/alloc.h"
#include "base/host.h"
#include "reference/lm_parts.h"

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
