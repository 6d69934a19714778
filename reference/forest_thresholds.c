/* Where a feature may be split: at the edges of quantile bins, or at random.
 *
 * Edges come from all training rows, or beyond 16,384 from a random one in each of that many equal
 * stretches. If there are at most `bins` different values, each has a bin. Otherwise frequent
 * values get bins of their own, until none is left. A value is frequent if it has more than twice
 * the rows that the values not yet set apart have for each of their bins. The rest share the B bins
 * that remain: an edge follows the value at each of their quantiles j/B, or precedes it if it is
 * the greatest. */
#include <stdlib.h>

#include "base/alloc.h"
#include "reference/forest_parts.h"

enum { MOST_SAMPLED_ROWS = 16384 };

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Always separates low from high, and is never -0. */
static double between(const training *task, double low, double high, double share) {
    double threshold = low + share * (high - low);
    threshold = task->is_f64 ? threshold : (float)threshold;
    return (threshold < high ? threshold : low) + 0.0;
}

/* One row from each of count equal stretches. */
static void sort_sample(const training *task, int64_t feature, double *sample, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i * task->training_rows / count, end = (i + 1) * task->training_rows / count;
        row += (int64_t)gb_uniform_below((gb_draw){task->seed, i, 0, SAMPLE_STREAM}, end - row);
        sample[i] = training_value(task, row, feature);
    }
    qsort(sample, count, sizeof *sample, ascending);
}

typedef struct {
    double value;
    int64_t rows;
    bool is_frequent, ends_bin;
} level;

/* Marks the frequent values and the edges beside them, until no more are found. They take their
 * rows and edges out of those that the quantiles share. */
static void set_frequent_apart(level *levels, int64_t count, int64_t *rows, int64_t *bins) {
    for (int64_t before = 0; before != *rows;) {
        before = *rows;
        int64_t bins_before = *bins;
        for (int64_t i = 0; i < count; i++) {
            if (levels[i].is_frequent || levels[i].rows * bins_before <= 2 * before)
                continue;
            levels[i].is_frequent = true;
            *rows -= levels[i].rows;
            for (int64_t side = i > 0 ? i - 1 : i; side <= i && side < count - 1; side++) {
                *bins -= !levels[side].ends_bin;
                levels[side].ends_bin = true;
            }
        }
    }
}

static void mark_quantiles(level *levels, int64_t count, int64_t rows, int64_t bins) {
    set_frequent_apart(levels, count, &rows, &bins);
    for (int64_t i = 0, passed = 0, quantile = 1; i < count; i++) {
        passed += levels[i].is_frequent ? 0 : levels[i].rows;
        for (; quantile < bins && quantile * rows <= passed * bins; quantile++)
            levels[i < count - 1 ? i : i - 1].ends_bin = true;
    }
}

static thresholds quantile_edges(const training *task, const double *sorted, int64_t rows) {
    level *levels = gb_new(rows, sizeof *levels);
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++) {
        if (i == 0 || sorted[i - 1] < sorted[i])
            levels[count++].value = sorted[i];
        levels[count - 1].rows++;
    }
    if (count > task->bins)
        mark_quantiles(levels, count, rows, task->bins);
    thresholds edges = {0};
    for (int64_t i = 0; i < count - 1; i++)
        if (count <= task->bins || levels[i].ends_bin)
            edges.values[edges.count++] = between(task, levels[i].value, levels[i + 1].value, 0.5);
    free(levels);
    return edges;
}

int forest_thresholds_below(const thresholds *sorted, double value) {
    int low = 0, high = sorted->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (value > sorted->values[middle])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void forest_bin(const training *task) {
    int64_t count =
        task->training_rows < MOST_SAMPLED_ROWS ? task->training_rows : MOST_SAMPLED_ROWS;
#pragma omp parallel for
    for (int64_t feature = 0; feature < task->d; feature++) {
        double *sample = gb_new(count, sizeof *sample);
        sort_sample(task, feature, sample, count);
        task->edges[feature] = quantile_edges(task, sample, count);
        free(sample);
    }
#pragma omp parallel for
    for (int64_t row = 0; row < task->training_rows; row++)
        for (int64_t feature = 0; feature < task->d; feature++)
            task->binned[row * task->d + feature] = (uint8_t)forest_thresholds_below(
                &task->edges[feature], training_value(task, row, feature));
}

thresholds forest_random_thresholds(const training *task, const live_node *node, int64_t feature,
                                    double low, double high) {
    thresholds drawn = {.count = (int)task->samples};
    gb_draw draw = {task->seed, node->path, (uint32_t)(node->tree * 65536 + feature), 0};
    for (int i = 0; i < drawn.count; i++) {
        draw.stream = FIRST_THRESHOLD_STREAM + i;
        drawn.values[i] = between(task, low, high, gb_uniform(draw));
    }
    qsort(drawn.values, drawn.count, sizeof *drawn.values, ascending);
    return drawn;
}
