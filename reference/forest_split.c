/* A node's best split. For each drawn feature, the members cross from right to left one by one. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "reference/forest_parts.h"

/* A Feistel network permutes 4^half_bits numbers, and is applied until it gives one below d. */
int64_t forest_drawn_feature(const training *task, const live_node *node, int64_t turn) {
    gb_draw draw = {task->seed, node->path, (uint32_t)node->tree, ORDER_STREAM};
    uint32_t key = (uint32_t)gb_random(draw).second;
    int half_bits = 1;
    while ((int64_t)1 << 2 * half_bits < task->d)
        half_bits++;
    uint32_t halves[2] = {(uint32_t)turn >> half_bits, (uint32_t)turn % (1U << half_bits)};
    int64_t number = 0;
    do {
        for (uint32_t round = 0; round < 6; round++) {
            uint32_t hash = (key + 256 * round + halves[1 - round % 2]) * 0x9e3779b1U;
            halves[round % 2] ^= (hash ^ hash >> 16) * 0x85ebca6bU >> (32 - half_bits);
        }
        number = halves[0] << half_bits | halves[1];
    } while (number >= task->d);
    return (number + (int64_t)gb_uniform_below(draw, task->d)) % task->d;
}

typedef struct {
    int64_t *counts; /* by class */
    int64_t size, squares;
} side;

static void add_to(side *target, int32_t class, int64_t weight) {
    target->squares -= target->counts[class] * target->counts[class];
    target->counts[class] += weight;
    target->squares += target->counts[class] * target->counts[class];
    target->size += weight;
}

/* The weighted Gini impurity is 1 - score / size. */
static double score_of(const side *left, const side *right) {
    double l = (double)left->size, r = (double)right->size;
    return ((double)left->squares * r + (double)right->squares * l) / (l * r);
}

typedef struct {
    const training *task;
    const live_node *node;
    uint8_t *slots; /* for each member, the thresholds below its value */
    member *sorted; /* by slot */
    side sides[2];  /* between sweeps, all members are on the right */
    split best;
} search;

/* These two fill the slots and the thresholds, unless the feature is constant in the node. */
static bool use_bins(search *state, int64_t feature, thresholds *tried) {
    const training *task = state->task;
    bool varies = false;
    for (int64_t i = 0; i < state->node->count; i++) {
        state->slots[i] = task->binned[state->node->members[i].row * task->d + feature];
        varies |= state->slots[i] != state->slots[0];
    }
    *tried = task->edges[feature];
    return varies;
}

static bool use_random_thresholds(search *state, int64_t feature, thresholds *tried) {
    const live_node *node = state->node;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < node->count; i++) {
        double value = training_value(state->task, node->members[i].row, feature);
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    if (low == high)
        return false;
    *tried = forest_random_thresholds(state->task, node, feature, low, high);
    for (int64_t i = 0; i < node->count; i++)
        state->slots[i] = (uint8_t)forest_thresholds_below(
            tried, training_value(state->task, node->members[i].row, feature));
    return true;
}

static void move_member(const member *moved, side *from, side *to) {
    add_to(from, moved->class, -moved->weight);
    add_to(to, moved->class, moved->weight);
}

static void sweep(search *state, int64_t feature, const thresholds *tried) {
    const live_node *node = state->node;
    int64_t ends[MOST_THRESHOLDS + 2] = {0};
    for (int64_t i = 0; i < node->count; i++)
        ends[state->slots[i] + 1]++;
    for (int slot = 0; slot < tried->count; slot++)
        ends[slot + 1] += ends[slot];
    for (int64_t i = 0; i < node->count; i++)
        state->sorted[ends[state->slots[i]]++] = node->members[i];

    side *left = &state->sides[0], *right = &state->sides[1];
    int64_t moved = 0;
    for (int slot = 0; slot < tried->count; slot++) {
        if (moved == ends[slot])
            continue; /* a lower threshold gave the same split */
        while (moved < ends[slot])
            move_member(&state->sorted[moved++], right, left);
        if (left->size < state->task->min_leaf || right->size < state->task->min_leaf)
            continue;
        double score = score_of(left, right);
        if (score > state->best.score ||
            (score == state->best.score && feature < state->best.feature))
            state->best =
                (split){(int32_t)feature, tried->values[slot], left->size, right->size, score};
    }
    while (moved > 0)
        move_member(&state->sorted[--moved], left, right);
}

split forest_best_split(const training *task, const live_node *node) {
    search state = {.task = task, .node = node, .best.feature = FOREST_LEAF};
    bool is_pure = true;
    for (int64_t i = 0; i < node->count; i++)
        is_pure &= node->members[i].class == node->members[0].class;
    if (is_pure)
        return state.best;

    state.slots = gb_new(node->count, sizeof *state.slots);
    state.sorted = gb_new(node->count, sizeof *state.sorted);
    for (int i = 0; i < 2; i++)
        state.sides[i].counts = gb_new(task->classes, sizeof(int64_t));
    for (int64_t i = 0; i < node->count; i++)
        add_to(&state.sides[1], node->members[i].class, node->members[i].weight);
    for (int64_t turn = 0, found = 0; turn < task->d && found < task->max_features; turn++) {
        int64_t feature = forest_drawn_feature(task, node, turn);
        thresholds tried;
        if ((task->is_random ? use_random_thresholds : use_bins)(&state, feature, &tried)) {
            sweep(&state, feature, &tried);
            found++;
        }
    }
    free(state.slots);
    free(state.sorted);
    for (int i = 0; i < 2; i++)
        free(state.sides[i].counts);
    return state.best;
}
