/* What the files of the forest's reference share. */
#ifndef REFERENCE_FOREST_PARTS_H
#define REFERENCE_FOREST_PARTS_H

#include <gpubench/random.h>

#include "reference/forest.h"

enum { MOST_THRESHOLDS = 255 };
enum { SAMPLE_STREAM = 16, BOOTSTRAP_STREAM, ORDER_STREAM, FIRST_THRESHOLD_STREAM };

typedef struct {
    int count;
    double values[MOST_THRESHOLDS]; /* ascending */
} thresholds;

typedef struct {
    const void *table;
    int64_t training_rows, test_rows, d, classes, holdout;
    int64_t trees, depth, bins, samples, max_features, min_leaf;
    uint64_t seed;
    bool is_random, bootstraps, is_f64;

    /* In the scratch. They follow from the input, and are kept only to save time. */
    thresholds *edges; /* for each feature */
    uint8_t *binned;   /* for each training row and feature, the edges below its value */
} training;

/* A training row in a tree's sample. */
typedef struct {
    int32_t row, class, weight;
} member;

typedef struct {
    int64_t tree;
    uint64_t path; /* 1 for the root; then 2 p on the left and 2 p + 1 on the right */
    const member *members;
    int64_t count;
} live_node;

typedef struct {
    int32_t feature; /* or FOREST_LEAF */
    double threshold;
    int64_t left_size, right_size;
    double score;
} split;

/* Values pass through double, which holds both types exactly. */
static inline double value_at(const training *task, const void *values, int64_t index) {
    return task->is_f64 ? ((const double *)values)[index] : ((const float *)values)[index];
}

static inline const void *table_row(const training *task, int64_t row) {
    return (const char *)task->table +
           row * (task->d + 1) * (task->is_f64 ? sizeof(double) : sizeof(float));
}

static inline const void *training_row(const training *task, int64_t row) {
    return table_row(task, row + (task->holdout ? row / (task->holdout - 1) : 0));
}

static inline const void *test_row(const training *task, int64_t row) {
    return table_row(task, (row + 1) * task->holdout - 1);
}

/* Column d is the class. */
static inline double training_value(const training *task, int64_t row, int64_t column) {
    return value_at(task, training_row(task, row), column);
}

/* ---- forest_thresholds.c ---- */

void forest_bin(const training *task);
thresholds forest_random_thresholds(const training *task, const live_node *node, int64_t feature,
                                    double low, double high);
int forest_thresholds_below(const thresholds *sorted, double value);

/* ---- forest_split.c ---- */

/* The feature that a node looks at in this turn. The turns 0 to d - 1 give each one once. */
int64_t forest_drawn_feature(const training *task, const live_node *node, int64_t turn);
split forest_best_split(const training *task, const live_node *node);

/* ---- forest_tree.c ---- */

void forest_grow_level(const training *task, gb_array *outputs, int64_t tree, bool is_deepest);
void forest_count_leaves(const training *task, gb_array *outputs, int64_t tree);

/* Adds the tree's class shares to each test row's votes. */
void forest_vote(const training *task, const gb_array *outputs, int64_t tree, double *votes);

#endif
