/* The damped normal equations at one state: products with them, and their diagonal blocks. */
#include <math.h>
#include <string.h>

#include "reference/lm_parts.h"

enum { WORTH_THREADS = 20000 }; /* factors */

static void *take(char *scratch, size_t *used, int64_t count, size_t size) {
    void *part = scratch ? scratch + *used : NULL;
    *used += (count * size + 7) / 8 * 8;
    return part;
}

static size_t lay_out(const lm_layout *layout, char *scratch, lm_system *system) {
    size_t used = 0;
    int squares[2] = {layout->dimension[0] * layout->dimension[0],
                      layout->dimension[1] * layout->dimension[1]};
    int64_t rows = layout->factors * layout->residuals;
    system->width = layout->dimension[0] + (layout->ends - 1) * layout->dimension[1];
    system->moves = take(scratch, &used, layout->vertices, sizeof(bool));
    system->starts = take(scratch, &used, layout->vertices + 2, sizeof(int64_t));
    system->incidences = take(scratch, &used, 2 * layout->factors, sizeof(int64_t));
    system->jacobians = take(scratch, &used, rows * system->width, sizeof(double));
    system->images = take(scratch, &used, rows, sizeof(double));
    system->terms = take(scratch, &used, layout->factors, sizeof(lm_factor_terms));
    system->roots =
        take(scratch, &used, lm_offset(layout, squares, layout->vertices), sizeof(double));
    double **vectors[] = {&system->gradient, &system->gradient_bound, &system->scales,
                          &system->damping,  &system->step,           &system->work[0],
                          &system->work[1],  &system->work[2],        &system->work[3],
                          &system->work[4],  &system->work[5]};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = take(scratch, &used, layout->columns, sizeof(double));
    return used;
}

size_t lm_scratch_bytes(const lm_layout *layout) {
    return lay_out(layout, NULL, &(lm_system){0});
}

static const lm_factor_row *factor_rows(const lm_system *system) {
    return system->scope.problem->inputs[LM_FACTORS].array.data;
}

static void list_incidences(const lm_system *system) {
    const lm_scope *scope = &system->scope;
    const lm_layout *layout = &scope->layout;
    int64_t *starts = memset(system->starts, 0, (layout->vertices + 2) * sizeof *starts);
    for (int64_t f = 0; f < layout->factors; f++)
        for (int end = 0; end < layout->ends && lm_is_in_scope(scope, f); end++)
            starts[factor_rows(system)[f].ends[end] + 2]++;
    for (int64_t row = 0; row < layout->vertices; row++) {
        system->moves[row] = starts[row + 2] > 0 && lm_is_free(scope, row);
        starts[row + 2] += starts[row + 1];
    }
    for (int64_t f = 0; f < layout->factors; f++)
        for (int end = 0; end < layout->ends && lm_is_in_scope(scope, f); end++)
            system->incidences[starts[factor_rows(system)[f].ends[end] + 1]++] = 2 * f + end;
}

const double *lm_jacobian_row(const lm_system *system, int64_t incidence, int i) {
    const lm_layout *layout = &system->scope.layout;
    return system->jacobians + (incidence / 2 * layout->residuals + i) * system->width +
           incidence % 2 * layout->dimension[0];
}

static double *root_of(const lm_system *system, int64_t row) {
    const int *sides = system->scope.layout.dimension;
    int squares[2] = {sides[0] * sides[0], sides[1] * sides[1]};
    return system->roots + lm_offset(&system->scope.layout, squares, row);
}

static void factor_block(double *block, int side, const double *damping) {
    for (int j = 0; j < side; j++) {
        for (int i = j; i < side; i++)
            for (int k = 0; k < j; k++)
                block[i * side + j] -= block[i * side + k] * block[j * side + k];
        block[j * side + j] = sqrt(fmax(block[j * side + j], 0) + damping[j]);
        for (int i = j + 1; i < side; i++)
            block[i * side + j] /= block[j * side + j];
    }
}

static void describe_vertex(const lm_system *system, int64_t row, double damping) {
    const lm_layout *layout = &system->scope.layout;
    int side = layout->dimension[lm_set_of(layout, row)];
    int64_t first = lm_offset(layout, layout->dimension, row);
    double *block = memset(root_of(system, row), 0, sizeof *block * side * side);
    lm_bounded gradient[LM_LONGEST_STATE] = {{0}};
    for (int64_t n = system->starts[row]; system->moves[row] && n < system->starts[row + 1]; n++) {
        int64_t incidence = system->incidences[n];
        for (int j = 0; j < side; j++) {
            lm_bounded term =
                system->terms[incidence / 2].gradient[incidence % 2 * layout->dimension[0] + j];
            gradient[j].value += term.value;
            gradient[j].bound += term.bound + 0x1p-52 * fabs(gradient[j].value);
        }
        for (int i = 0; i < layout->residuals; i++) {
            const double *entries = lm_jacobian_row(system, incidence, i);
            for (int j = 0; j < side; j++)
                for (int k = 0; k <= j; k++)
                    block[j * side + k] += entries[j] * entries[k];
        }
    }
    for (int j = 0; j < side; j++) {
        double scale = 1 / (0x1p-20 + sqrt(block[j * side + j]));
        double clamped = fmin(fmax(block[j * side + j] * scale * scale, 1e-6), 1e32);
        system->gradient[first + j] = gradient[j].value;
        system->gradient_bound[first + j] = gradient[j].bound;
        system->scales[first + j] = system->moves[row] ? scale : 0;
        system->damping[first + j] = damping * clamped / (scale * scale);
    }
    factor_block(block, side, system->damping + first);
}

lm_system lm_system_at(const lm_scope *scope, const gb_array *outputs) {
    const double *progress = outputs[LM_PROGRESS].data;
    lm_system system = {.scope = *scope, .phase = (lm_phase)progress[LM_PHASE]};
    lay_out(&scope->layout, outputs[GB_SCRATCH].data, &system);
    list_incidences(&system);
    system.best_cost = lm_linearize_factors(scope, outputs + lm_iterate_at(&scope->layout),
                                            system.phase, system.jacobians, system.terms)
                           .cost;
    if (system.phase < LM_UNDAMPED || progress[LM_UPHILL_STEPS])
        system.best_cost = lm_total_costs(scope, outputs + LM_FIRST_STATES, 0).cost;
#pragma omp parallel for schedule(static, 8) if (scope->layout.factors > WORTH_THREADS)
    for (int64_t row = 0; row < scope->layout.vertices; row++)
        describe_vertex(&system, row, progress[LM_DAMPING]);
    return system;
}

/* With a unit, every term counts by its magnitude. */
static double term_of(double a, double b, double unit) {
    return unit ? fabs(a * b) : a * b;
}

static void find_images(const lm_system *system, int64_t factor, const double *x, double unit) {
    const lm_layout *layout = &system->scope.layout;
    for (int i = 0; i < layout->residuals; i++) {
        double image = 0;
        for (int end = 0; end < layout->ends; end++) {
            const double *entries = lm_jacobian_row(system, 2 * factor + end, i);
            const double *part =
                x + lm_offset(layout, layout->dimension, factor_rows(system)[factor].ends[end]);
            for (int j = 0; j < layout->dimension[end]; j++)
                image += term_of(entries[j], part[j], unit);
        }
        system->images[factor * layout->residuals + i] =
            image * (!unit                           ? 1
                     : system->terms[factor].has_tie ? 0x1p-5
                                                     : unit);
    }
}

static void multiply(const lm_system *system, const double *x, double unit, double *product) {
    const lm_layout *layout = &system->scope.layout;
#pragma omp parallel for if (layout->factors > WORTH_THREADS)
    for (int64_t factor = 0; factor < layout->factors; factor++)
        if (lm_is_in_scope(&system->scope, factor))
            find_images(system, factor, x, unit);
#pragma omp parallel for schedule(static, 8) if (layout->factors > WORTH_THREADS)
    for (int64_t row = 0; row < layout->vertices; row++) {
        int side = layout->dimension[lm_set_of(layout, row)];
        int64_t first = lm_offset(layout, layout->dimension, row);
        for (int64_t j = first; j < first + side; j++)
            product[j] = term_of(system->damping[j] * (unit ? unit : 1), x[j], unit);
        for (int64_t n = system->starts[row]; system->moves[row] && n < system->starts[row + 1];
             n++) {
            int64_t incidence = system->incidences[n];
            for (int i = 0; i < layout->residuals; i++) {
                const double *entries = lm_jacobian_row(system, incidence, i);
                double image = system->images[incidence / 2 * layout->residuals + i];
                for (int j = 0; j < side; j++)
                    product[first + j] += term_of(entries[j], image, unit);
            }
        }
    }
}

void lm_multiply(const lm_system *system, const double *x, double *product) {
    multiply(system, x, 0, product);
}

void lm_product_bound(const lm_system *system, const double *x, double unit, double *bound) {
    multiply(system, x, unit, bound);
}

void lm_solve_blocks(const lm_system *system, int set, double *x) {
    const lm_layout *layout = &system->scope.layout;
    int side = layout->dimension[set];
    for (int64_t row = set * layout->count[0]; row < (set ? layout->vertices : layout->count[0]);
         row++) {
        const double *root = root_of(system, row);
        double *part = x + lm_offset(layout, layout->dimension, row);
        for (int i = 0; i < side; i++) {
            for (int k = 0; k < i; k++)
                part[i] -= root[i * side + k] * part[k];
            part[i] /= root[i * side + i];
        }
        for (int i = side - 1; i >= 0; i--) {
            for (int k = i + 1; k < side; k++)
                part[i] -= root[k * side + i] * part[k];
            part[i] /= root[i * side + i];
        }
    }
}
