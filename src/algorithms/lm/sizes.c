/* The sizes of the solver's arrays, as kernels/lm/solver.h lays them out. */
#include "algorithms/lm/solver.h"
#include "base/numbers.h"

enum { INT_BYTES = sizeof(int), DOUBLE_BYTES = sizeof(double), WORD_BYTES = sizeof(u64) };

int lm_measurement_size(const lm_cpu_build *type) {
    return type->measured + type->has_information * lm_triangle(type->residuals);
}

lm_task lm_task_of(const lm_solver *solver, lm_counts counts) {
    const lm_cpu_build *sizes = solver->sizes;
    lm_task task = {.first_vertices = (int)counts.vertices[0],
                    .vertices = (int)(counts.vertices[0] + counts.vertices[1]),
                    .factors = (int)counts.factors,
                    .incidences = (int)counts.factors * sizes->ends,
                    .run_bits = LM_RUN_BITS,
                    .forms = solver->options.forms,
                    .pairs = (int)counts.pairs};
    task.first_incidences = task.incidences / sizes->sets;
    task.runs = sizes->is_high_degree
                    ? lm_first_run(&task, task.first_vertices, task.first_incidences)
                    : task.first_vertices;
    return task;
}

static int values_of_vertex(const lm_cpu_build *sizes, lm_vertex_array array, int set) {
    int dimension = sizes->dimension[set];
    return array == STATE_ARRAY    ? sizes->size[set]
           : array == COLUMN_ARRAY ? dimension
                                   : lm_triangle(dimension) + dimension;
}

int64_t lm_values_before(const lm_solver *solver, const lm_task *task, lm_vertex_array array,
                         int64_t vertex) {
    int64_t first = gb_min(vertex, task->first_vertices);
    return first * values_of_vertex(solver->sizes, array, 0) +
           (vertex - first) * values_of_vertex(solver->sizes, array, 1);
}

int64_t lm_sorting_items(const lm_solver *solver, int64_t incidences) {
    return gb_max(gb_ceil_div(incidences, solver->is_serial      ? 256
                                          : incidences > 1 << 21 ? 128
                                                                 : 32),
                  1);
}

/* Rows as long as the longest that is scanned, and their totals. */
static int64_t sort_table_entries(const lm_solver *solver, const lm_task *most) {
    int64_t items =
        gb_max(lm_sorting_items(solver, most->incidences), lm_sorting_items(solver, most->pairs));
    return LM_DIGITS * (gb_max(items, gb_ceil_div(most->vertices, LM_DIGITS)) + 1);
}

void lm_size_buffers(const lm_solver *solver, int64_t *bytes) {
    const lm_options *options = &solver->options;
    const lm_cpu_build *sizes = solver->sizes;
    const int *dimension = sizes->dimension;
    lm_task task = lm_task_of(solver, solver->capacity);
    int64_t real = options->state_bits / 8, factors = task.factors, incidences = task.incidences;
    int64_t columns = lm_values_before(solver, &task, COLUMN_ARRAY, task.vertices);
    int64_t solved = options->eliminates ? (int64_t)task.first_vertices * dimension[0] : columns;
    int64_t blocks = lm_values_before(solver, &task, BLOCK_ARRAY, task.vertices);
    int64_t block = values_of_vertex(sizes, BLOCK_ARRAY, 0);
    int64_t entries =
        factors * sizes->residuals * (dimension[0] + (sizes->ends - 1) * dimension[1]);
    int64_t condensed = options->eliminates * (lm_triangle(sizes->residuals) + sizes->residuals) +
                        options->forms * sizes->residuals * dimension[1];
    int64_t sums = (sizes->is_high_degree || options->eliminates) * task.first_vertices +
                   sizes->is_high_degree * task.runs;
    bytes[CONTROL_BUFFER] = sizeof(lm_control);
    bytes[GRAPH_BUFFER] = (incidences + task.vertices) * INT_BYTES;
    bytes[MEASUREMENT_BUFFER] = factors * lm_measurement_size(sizes) * DOUBLE_BYTES;
    bytes[INDEX_BUFFER] = (lm_owners_at(&task) + task.runs) * INT_BYTES;
    bytes[STATE_BUFFER] = 2 * lm_values_before(solver, &task, STATE_ARRAY, task.vertices) * real;
    bytes[FRAME_BUFFER] =
        ((int64_t)task.first_vertices * sizes->frame_size + factors * sizes->derived) *
        DOUBLE_BYTES;
    bytes[JACOBIAN_BUFFER] = options->recomputes ? 0 : entries * options->jacobian_bits / 8;
    /* The set-up and the preconditioner borrow this one. */
    bytes[IMAGE_BUFFER] = gb_max(gb_max(incidences * sizes->residuals, factors * condensed) * real,
                                 sort_table_entries(solver, &task) * INT_BYTES);
    bytes[BLOCK_BUFFER] = blocks * DOUBLE_BYTES;
    bytes[ROOT_BUFFER] = blocks * real;
    bytes[VECTOR_BUFFER] = LM_VECTORS * solved * real;
    bytes[STEP_BUFFER] = columns * real;
    bytes[SUM_BUFFER] = sums * block * DOUBLE_BYTES;
    bytes[PAIR_INDEX_BUFFER] = bytes[PAIR_LIST_BUFFER] = 0;
    if (options->forms) {
        lm_task by_block = lm_pair_task(&task);
        int64_t pairs = task.pairs, parts = (int64_t)by_block.runs * dimension[0] * dimension[0];
        bytes[IMAGE_BUFFER] = gb_max(
            bytes[IMAGE_BUFFER], gb_max(solved * LM_MAILBOX_WORDS * WORD_BYTES, pairs * INT_BYTES));
        bytes[SUM_BUFFER] =
            solved * solved * DOUBLE_BYTES +
            gb_max(bytes[SUM_BUFFER], (task.first_vertices * block + parts) * DOUBLE_BYTES);
        bytes[PAIR_INDEX_BUFFER] = (lm_sorted_pairs_at(&by_block) + 2 * pairs) * INT_BYTES;
        bytes[PAIR_LIST_BUFFER] = 3 * pairs * INT_BYTES;
    }
    if (options->is_direct) {
        bytes[SUM_BUFFER] = cholesky_factor_at(dimension[0], task.vertices, factors) * DOUBLE_BYTES;
        bytes[VECTOR_BUFFER] = 0;
    }
    /* The other two arrays of a graph are smaller than their places. */
    bytes[FACTOR_STAGING] = gb_max(bytes[FACTOR_STAGING], factors * LM_ROW_INTS * INT_BYTES);
    for (int i = 0; i < LM_BUFFERS; i++)
        bytes[i] = gb_max(bytes[i], DOUBLE_BYTES);
}
