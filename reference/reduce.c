#include "reference/reduce.h"

#include "reference/exact_sum.h"

typedef struct {
    const gb_array *columns;
    reduce_block block;
    bool is_symmetric, no_diag;
} matrix;

typedef struct {
    exact_sum of_reals;
    int64_t of_integers;
} total;

static void add_element(total *sum, const matrix *m, int64_t row, int64_t col) {
    if ((m->no_diag && row == col) || (m->is_symmetric && row > col))
        return;
    double x = gb_array_at(m->columns, m->block.col + col, m->block.row + row);
    for (int times = m->is_symmetric && row < col ? 2 : 1; times > 0; times--) {
        if (m->columns->type == GB_I32)
            sum->of_integers += (int64_t)x;
        else
            exact_sum_add(&sum->of_reals, x);
    }
}

static void store(const gb_array *sums, int64_t index, const total *sum) {
    if (sums->type == GB_F32)
        ((float *)sums->data)[index] = exact_sum_f32(&sum->of_reals);
    else if (sums->type == GB_F64)
        ((double *)sums->data)[index] = exact_sum_f64(&sum->of_reals);
    else
        ((int64_t *)sums->data)[index] = sum->of_integers;
}

static void sum_all(const matrix *m, const gb_array *sums) {
    total all = {0};
#pragma omp parallel
    {
        total mine = {0};
#pragma omp for collapse(2)
        for (int64_t col = 0; col < m->block.cols; col++)
            for (int64_t row = 0; row < m->block.rows; row++)
                add_element(&mine, m, row, col);
#pragma omp critical
        {
            exact_sum_merge(&all.of_reals, &mine.of_reals);
            all.of_integers += mine.of_integers;
        }
    }
    store(sums, 0, &all);
}

static void sum_columns(const matrix *m, const gb_array *sums) {
#pragma omp parallel for
    for (int64_t col = 0; col < m->block.cols; col++) {
        total sum = {0};
        for (int64_t row = 0; row < m->block.rows; row++)
            add_element(&sum, m, row, col);
        store(sums, col, &sum);
    }
}

/* Neighbouring rows go together, since they share cache lines. */
static void sum_rows(const matrix *m, const gb_array *sums) {
    enum { TOGETHER = 16 };
#pragma omp parallel for
    for (int64_t first = 0; first < m->block.rows; first += TOGETHER) {
        int64_t count = m->block.rows - first < TOGETHER ? m->block.rows - first : TOGETHER;
        total rows[TOGETHER] = {0};
        for (int64_t col = 0; col < m->block.cols; col++)
            for (int64_t i = 0; i < count; i++)
                add_element(&rows[i], m, first + i, col);
        for (int64_t i = 0; i < count; i++)
            store(sums, first + i, &rows[i]);
    }
}

static void start(const gb_case *problem, gb_array *outputs) {
    (void)problem, (void)outputs;
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    const gb_values *params = &problem->params;
    matrix m = {.columns = &problem->inputs[0].array,
                .block = *(const reduce_block *)problem->derived[REDUCE_BLOCK].array.data,
                .is_symmetric = gb_is(params, "op", "sum_symmetric"),
                .no_diag = gb_is(params, "no_diag", "true")};
    if (gb_is(params, "op", "colwise"))
        sum_columns(&m, outputs);
    else if (gb_is(params, "op", "rowwise"))
        sum_rows(&m, outputs);
    else
        sum_all(&m, outputs);
    return GB_OK;
}

static gb_status measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    (void)problem;
    if (outputs->rows == 1)
        metrics[0] = (gb_metric){"sum", gb_array_at(outputs, 0, 0)};
    return GB_OK;
}

const gb_reference reduce_reference = {
    .version = 1, .start = start, .step = step, .measure = measure};
