/* Where a feature may be split: at the edges of quantile bins, or at random. */
#include <stdlib.h>

#include "base/list.h"
#include "reference/forest_parts.h"

enum { MOST_SAMPLED_ROWS = 16384 };

static int ascending(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

/* Always separates low from high, and is never -0. */
static float between(float low, float high, double share) {
    float threshold = (float)(low + share * ((double)high - low));
    return (threshold < high ? threshold : low) + 0.0F;
}

/* One row from each of count equal stretches. */
static void sort_sample(const training *task, int64_t feature, float *sample, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i * task->training_rows / count, end = (i + 1) * task->training_rows / count;
        row += (int64_t)gb_uniform_below((gb_draw){task->seed, i, 0, SAMPLE_STREAM}, end - row);
        sample[i] = training_row(task, row)[feature];
    }
    qsort(sample, count, sizeof *sample, ascending);
}

static thresholds quantile_edges(const float *sorted, int64_t count, int64_t bins) {
    /* A step is a place where the sorted values rise. */
    int64_t *steps = gb_new(count, sizeof *steps), step_count = 0;
    for (int64_t i = 1; i < count; i++)
        if (sorted[i - 1] < sorted[i])
            steps[step_count++] = i;
    thresholds edges = {0};
    for (int64_t s = 0, quantile = 1; s < step_count && quantile < bins; s++) {
        bool is_edge = step_count < bins || s == step_count - 1;
        for (; step_count >= bins && quantile * count <= steps[s] * bins; quantile++)
            is_edge = true;
        if (is_edge)
            edges.values[edges.count++] = between(sorted[steps[s] - 1], sorted[steps[s]], 0.5);
    }
    free(steps);
    return edges;
}

int forest_thresholds_below(const thresholds *sorted, float value) {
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
        float *sample = gb_new(count, sizeof *sample);
        sort_sample(task, feature, sample, count);
        task->edges[feature] = quantile_edges(sample, count, task->bins);
        free(sample);
    }
#pragma omp parallel for
    for (int64_t row = 0; row < task->training_rows; row++)
        for (int64_t feature = 0; feature < task->d; feature++)
            task->binned[row * task->d + feature] = (uint8_t)forest_thresholds_below(
                &task->edges[feature], training_row(task, row)[feature]);
}

thresholds forest_random_thresholds(const training *task, const live_node *node, int64_t feature,
                                    float low, float high) {
    thresholds drawn = {.count = (int)task->samples};
    gb_draw draw = {task->seed, node->path, (uint32_t)(node->tree * 65536 + feature), 0};
    for (int i = 0; i < drawn.count; i++) {
        draw.stream = FIRST_THRESHOLD_STREAM + i;
        drawn.values[i] = between(low, high, gb_uniform(draw));
    }
    qsort(drawn.values, drawn.count, sizeof *drawn.values, ascending);
    return drawn;
}
