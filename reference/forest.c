/* A step grows one level of every tree. The last also counts the leaves' classes and predicts. */
#include "reference/forest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "reference/forest_parts.h"

static training training_of(const gb_values *params) {
    training task = {.d = gb_int(params, "d"),
                     .classes = gb_int(params, "classes"),
                     .holdout = gb_int(params, "holdout"),
                     .trees = gb_int(params, "trees"),
                     .depth = gb_int(params, "depth"),
                     .bins = gb_int(params, "bins"),
                     .samples = gb_int(params, "samples_per_feature"),
                     .max_features = gb_int(params, "max_features"),
                     .min_leaf = gb_int(params, "min_leaf"),
                     .seed = gb_int(params, "seed"),
                     .is_random = gb_is(params, "split", "random"),
                     .bootstraps = gb_is(params, "bootstrap", "true"),
                     .is_f64 = gb_is(params, "type", "f64")};
    task.test_rows = task.holdout ? gb_int(params, "n") / task.holdout : 0;
    task.training_rows = gb_int(params, "n") - task.test_rows;
    if (task.max_features == 0)
        while ((task.max_features + 1) * (task.max_features + 1) <= task.d)
            task.max_features++;
    return task;
}

/* The edges and the binned rows follow the votes. */
typedef struct {
    bool is_binned;
    double votes[];
} scratch;

size_t forest_scratch_bytes(const gb_values *params) {
    training task = training_of(params);
    return sizeof(scratch) + task.test_rows * task.classes * sizeof(double) +
           task.d * (sizeof(thresholds) + task.training_rows);
}

static void clear(gb_array *array) {
    memset(array->data, 0, gb_array_bytes(array));
}

static void start(const gb_case *problem, gb_array *outputs) {
    training task = training_of(&problem->params);
    clear(&outputs[FOREST_FEATURES]);
    clear(&outputs[FOREST_THRESHOLDS]);
    clear(&outputs[FOREST_SIZES]);
    clear(&outputs[FOREST_LEVELS]);
    for (int64_t tree = 0; tree < task.trees; tree++) {
        int64_t root = tree * outputs[FOREST_FEATURES].cols;
        ((int32_t *)outputs[FOREST_FEATURES].data)[root] = FOREST_LIVE;
        ((int32_t *)outputs[FOREST_SIZES].data)[root] = (int32_t)task.training_rows;
    }
    ((scratch *)outputs[GB_SCRATCH].data)->is_binned = false;
}

static int64_t count_nodes(const gb_array *outputs, bool only_live) {
    int64_t found = 0;
    for (int64_t tree = 0; tree < outputs[FOREST_FEATURES].rows; tree++) {
        const int32_t *features = gb_array_rows(&outputs[FOREST_FEATURES], tree, 1).data;
        for (int64_t node = 0, end = 1; node < end && node < outputs[FOREST_FEATURES].cols;
             node++) {
            end += features[node] >= 0 ? 2 : 0;
            found += !only_live || features[node] == FOREST_LIVE;
        }
    }
    return found;
}

static bool is_finished(const gb_case *problem, const gb_array *outputs) {
    (void)problem;
    return count_nodes(outputs, true) == 0;
}

static int64_t levels_done(const gb_array *outputs) {
    const int64_t *levels = outputs[FOREST_LEVELS].data;
    int64_t done = 0;
    while (done < outputs[FOREST_LEVELS].rows && levels[done] > 0)
        done++;
    return done;
}

static void predict(const training *task, gb_array *outputs, double *votes) {
    clear(&outputs[FOREST_LEAF_CLASSES]);
    clear(&outputs[FOREST_LEAF_COUNTS]);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tree = 0; tree < task->trees; tree++)
        forest_count_leaves(task, outputs, tree);
    memset(votes, 0, task->test_rows * task->classes * sizeof *votes);
    for (int64_t tree = 0; tree < task->trees; tree++)
        forest_vote(task, outputs, tree, votes);
    int32_t *predictions = outputs[FOREST_PREDICTIONS].data;
    for (int64_t row = 0; row < task->test_rows; row++, votes += task->classes) {
        predictions[row] = 0;
        for (int32_t c = 1; c < task->classes; c++)
            if (votes[c] > votes[predictions[row]])
                predictions[row] = c;
    }
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    training task = training_of(&problem->params);
    scratch *kept = outputs[GB_SCRATCH].data;
    task.table = problem->inputs[0].array.data;
    task.edges = (thresholds *)(kept->votes + task.test_rows * task.classes);
    task.binned = (uint8_t *)(task.edges + task.d);
    if (!task.is_random && !kept->is_binned)
        forest_bin(&task);
    kept->is_binned = true;

    int64_t level = levels_done(outputs);
    if (level < task.depth)
        ((int64_t *)outputs[FOREST_LEVELS].data)[level] = count_nodes(outputs, true);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tree = 0; tree < task.trees; tree++)
        forest_grow_level(&task, outputs, tree, level + 1 >= task.depth);
    if (is_finished(problem, outputs))
        predict(&task, outputs, kept->votes);
    return GB_OK;
}

static gb_status measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    training task = training_of(&problem->params);
    task.table = problem->inputs[0].array.data;
    const int32_t *predictions = outputs[FOREST_PREDICTIONS].data;
    int64_t right = 0;
    for (int64_t row = 0; row < task.test_rows; row++)
        right += predictions[row] == (int32_t)value_at(&task, test_row(&task, row), task.d);
    if (task.test_rows > 0)
        *metrics++ = (gb_metric){"accuracy", (double)right / (double)task.test_rows};
    *metrics = (gb_metric){"nodes", (double)count_nodes(outputs, false)};
    return GB_OK;
}

static void observe(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    (void)problem;
    int64_t done = levels_done(outputs);
    if (done > 0)
        metrics[0] = (gb_metric){"live_nodes", gb_array_at(&outputs[FOREST_LEVELS], done - 1, 0)};
}

static void locate(const gb_case *problem, const gb_array *outputs, int output, int64_t index,
                   char *text, size_t size) {
    int64_t row = index / outputs[output].cols, col = index % outputs[output].cols;
    if (output == FOREST_LEVELS)
        snprintf(text, size, "level %" PRId64, row);
    else if (output == FOREST_PREDICTIONS)
        snprintf(text, size, "row %" PRId64 " of the input",
                 (row + 1) * gb_int(&problem->params, "holdout") - 1);
    else
        snprintf(text, size, "tree %" PRId64 ", %s %" PRId64, row,
                 output <= FOREST_SIZES ? "node" : "entry", col);
}

const gb_reference forest_reference = {
    .version = 2,
    .redefined_in = "0.2.0",
    .redefinition = "a frequent value gets one bin, and no longer uses up the others",
    .start = start,
    .step = step,
    .measure = measure,
    .is_finished = is_finished,
    .observe = observe,
    .locate = locate};
