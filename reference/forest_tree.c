/* One tree. The outputs are its only state, so every step sends the rows down from the root. */
#include <stdlib.h>

#include "base/alloc.h"
#include "reference/forest_parts.h"

typedef struct {
    int32_t *features, *sizes;
    void *thresholds;
    int64_t count;
    int64_t *lefts; /* the right child follows the left */
    uint64_t *paths;
} tree_view;

static void *row_of(const gb_array *outputs, int output, int64_t tree) {
    return gb_array_rows(&outputs[output], tree, 1).data;
}

static tree_view view_tree(const gb_array *outputs, int64_t tree) {
    tree_view view = {.features = row_of(outputs, FOREST_FEATURES, tree),
                      .sizes = row_of(outputs, FOREST_SIZES, tree),
                      .thresholds = row_of(outputs, FOREST_THRESHOLDS, tree),
                      .count = 1};
    for (int64_t node = 0; node < view.count; node++)
        view.count += view.features[node] >= 0 ? 2 : 0;
    view.lefts = gb_new(view.count, sizeof *view.lefts);
    view.paths = gb_new(view.count, sizeof *view.paths);
    view.paths[0] = 1;
    for (int64_t node = 0, next = 1; node < view.count; node++) {
        if (view.features[node] < 0)
            continue;
        view.lefts[node] = next;
        view.paths[next++] = 2 * view.paths[node];
        view.paths[next++] = 2 * view.paths[node] + 1;
    }
    return view;
}

static void free_view(tree_view *view) {
    free(view->lefts);
    free(view->paths);
}

static int64_t descend(const training *task, const tree_view *view, const void *row) {
    int64_t node = 0;
    while (view->features[node] >= 0)
        node = view->lefts[node] +
               (value_at(task, row, view->features[node]) > value_at(task, view->thresholds, node));
    return node;
}

/* How often each training row is in the tree's sample. One random block gives two draws. */
static int32_t *draw_weights(const training *task, int64_t tree) {
    int32_t *weights = gb_new(task->training_rows, sizeof *weights);
    for (int64_t i = 0; i < task->training_rows; i++) {
        gb_random_words words =
            gb_random((gb_draw){task->seed, i / 2, (uint32_t)tree, BOOTSTRAP_STREAM});
        unsigned __int128 word = i % 2 ? words.second : words.first;
        weights[task->bootstraps ? (int64_t)(word * task->training_rows >> 64) : i]++;
    }
    return weights;
}

/* Node i has the members from starts[i] up to starts[i + 1]. */
typedef struct {
    member *members;
    int64_t *starts;
} partition;

static partition partition_sample(const training *task, const tree_view *view, int64_t tree) {
    int32_t *weights = draw_weights(task, tree);
    int32_t *nodes = gb_new(task->training_rows, sizeof *nodes);
    partition parts = {gb_new(task->training_rows, sizeof(member)),
                       gb_new(view->count + 1, sizeof(int64_t))};
    for (int32_t row = 0; row < task->training_rows; row++) {
        if (weights[row]) {
            nodes[row] = (int32_t)descend(task, view, training_row(task, row));
            parts.starts[nodes[row]]++;
        }
    }
    for (int64_t node = 0; node < view->count; node++)
        parts.starts[node + 1] += parts.starts[node];
    for (int32_t row = 0; row < task->training_rows; row++)
        if (weights[row])
            parts.members[--parts.starts[nodes[row]]] =
                (member){row, (int32_t)training_value(task, row, task->d), weights[row]};
    free(weights);
    free(nodes);
    return parts;
}

static void free_partition(partition *parts) {
    free(parts->members);
    free(parts->starts);
}

void forest_grow_level(const training *task, gb_array *outputs, int64_t tree, bool is_deepest) {
    tree_view view = view_tree(outputs, tree);
    partition parts = partition_sample(task, &view, tree);
    for (int64_t i = 0, next = view.count; i < view.count; i++) {
        if (view.features[i] != FOREST_LIVE)
            continue;
        live_node node = {tree, view.paths[i], parts.members + parts.starts[i],
                          parts.starts[i + 1] - parts.starts[i]};
        split best = forest_best_split(task, &node);
        /* Only a wrong variant's state can leave no room. */
        if (next + 2 > outputs[FOREST_FEATURES].cols)
            best = (split){.feature = FOREST_LEAF};
        view.features[i] = best.feature;
        if (task->is_f64)
            ((double *)view.thresholds)[i] = best.threshold;
        else
            ((float *)view.thresholds)[i] = (float)best.threshold;
        for (int child = 0; child < 2 && best.feature != FOREST_LEAF; child++, next++) {
            view.features[next] = is_deepest ? FOREST_LEAF : FOREST_LIVE;
            view.sizes[next] = (int32_t)(child ? best.right_size : best.left_size);
        }
    }
    free_partition(&parts);
    free_view(&view);
}

void forest_count_leaves(const training *task, gb_array *outputs, int64_t tree) {
    tree_view view = view_tree(outputs, tree);
    partition parts = partition_sample(task, &view, tree);
    int32_t *classes = row_of(outputs, FOREST_LEAF_CLASSES, tree);
    int32_t *counts = row_of(outputs, FOREST_LEAF_COUNTS, tree);
    int32_t *tally = gb_new(task->classes, sizeof *tally);
    for (int64_t node = 0; node < view.count; node++) {
        for (int64_t i = parts.starts[node]; i < parts.starts[node + 1]; i++)
            tally[parts.members[i].class] += parts.members[i].weight;
        for (int32_t c = 0; c < task->classes; c++) {
            if (tally[c]) {
                *classes++ = c;
                *counts++ = tally[c];
                tally[c] = 0;
            }
        }
    }
    free(tally);
    free_partition(&parts);
    free_view(&view);
}

void forest_vote(const training *task, const gb_array *outputs, int64_t tree, double *votes) {
    tree_view view = view_tree(outputs, tree);
    const int32_t *classes = row_of(outputs, FOREST_LEAF_CLASSES, tree);
    const int32_t *counts = row_of(outputs, FOREST_LEAF_COUNTS, tree);
    /* A leaf's counts add up to its size. */
    int64_t *starts = gb_new(view.count + 1, sizeof *starts);
    for (int64_t node = 0, next = 0; node < view.count; node++) {
        int64_t missing = view.features[node] < 0 ? view.sizes[node] : 0;
        while (missing > 0 && next < outputs[FOREST_LEAF_COUNTS].cols)
            missing -= counts[next++];
        starts[node + 1] = next;
    }
#pragma omp parallel for
    for (int64_t row = 0; row < task->test_rows; row++) {
        int64_t leaf = descend(task, &view, test_row(task, row));
        for (int64_t i = starts[leaf]; i < starts[leaf + 1]; i++)
            votes[row * task->classes + classes[i]] += (double)counts[i] / view.sizes[leaf];
    }
    free(starts);
    free_view(&view);
}
