#include "algorithms/kmeans/shape.h"

#include <math.h>
#include <string.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/numbers.h"
#include "kmeans/digits.h"
#include "kmeans/staged/layout.h"

enum {
    HELD_BYTES = 128,           /* of points in one item's registers */
    GPU_TABLE_BYTES = 37 << 10, /* more replicas than fit in this cost more groups than they save */
    GPU_LOCAL_BYTES = 47 << 10,
    VECTOR_POINTS = 16,
    C_TILE_POINTS = 48,          /* whole tiles, with any instruction set */
    MOST_VECTOR_FEATURES = 1024, /* the turned tile lies on a thread's stack */
};

/* "auto" reads as 0. */
static int setting_or(const gb_setup *setup, const char *name, int64_t automatic) {
    int64_t given = gb_int(setup->settings, name);
    return (int)(given ? given : automatic);
}

bool kmeans_wants_gpu_shape(const gb_setup *setup) {
    const gb_device_info *info = gb_device_about(setup->device);
    return !info->runs_c && (!info->is_cpu || gb_is(setup->settings, "shape", "gpu"));
}

/* One copy of the sums and counts, where an integer cell has tally_bytes. */
static int64_t table_bytes(const kmeans_constants *is, int real_bytes, int tally_bytes) {
    int64_t feature_bytes = is->exact ? DIGITS_OF(8 * real_bytes) * tally_bytes : real_bytes;
    return is->clusters * (is->features * feature_bytes + tally_bytes);
}

static int64_t local_bytes(const gb_setup *setup) {
    return gb_min((int64_t)gb_device_about(setup->device)->local_memory_bytes - 1024,
                  GPU_LOCAL_BYTES);
}

static int allowed_size(const gb_setup *setup, int size) {
    while (size > gb_device_about(setup->device)->max_group_size)
        size /= 2;
    return size;
}

static int group_size_or(const gb_setup *setup, int automatic) {
    return allowed_size(setup, setting_or(setup, "group_size", automatic));
}

/* Why a staged method cannot serve, or NULL. Without tensor cores, OpenCL can stand in for them. */
static const char *obstacle(kmeans_task task, kmeans_method method) {
    const gb_device_info *info = gb_device_about(task.setup->device);
    if (task.largest_batch > INT32_MAX)
        return "fewer than 2^31 points at once";
    double list_bytes = (double)task.largest_batch * (double)kmeans_list_bytes(task.is);
    if (gb_require_memory(task.setup->device, task.batch_bytes + list_bytes, list_bytes))
        return "memory for the points and a list of them";
    if (method == KMEANS_FILTERED && task.is->features > MOST_FILTERED_FEATURES)
        return "at most 4,096 features";
    if (method == KMEANS_FILTERED && task.is->clusters > MOST_FILTERED_CLUSTERS)
        return "at most 2^21 clusters";
    if (method == KMEANS_FILTERED && info->compute_capability < KMEANS_FIRST_TENSOR_GPU &&
        strcmp(info->backend, "cuda") == 0)
        return "compute capability 8.0";
    return NULL;
}

/* It has a cost for each point that one pass over a few short centroids does not reach. */
static bool filter_pays(kmeans_task task, int real_bytes) {
    enum { LEAST_COST = 900, COST_OF_A_FEATURE = 30 };
    const gb_case *problem = task.setup->problem;
    int64_t d = task.is->features, k = task.is->clusters;
    int64_t cost = (k * (2 * d + 3) + COST_OF_A_FEATURE * d) * (real_bytes / 4);
    return gb_device_about(task.setup->device)->compute_capability >= KMEANS_FIRST_TENSOR_GPU &&
           d > 1 && cost >= LEAST_COST && !obstacle(task, KMEANS_FILTERED) &&
           !kmeans_is_crowded(&problem->inputs[0].array, &problem->derived[KMEANS_START].array);
}

static kmeans_method fastest_method(kmeans_task task, int real_bytes) {
    int64_t d = task.is->features, k = task.is->clusters;
    if (filter_pays(task, real_bytes))
        return KMEANS_FILTERED;
    bool has_table = table_bytes(task.is, real_bytes, 4) <= local_bytes(task.setup);
    bool tiles_pay = !has_table || (d * real_bytes > HELD_BYTES && k >= 32);
    return tiles_pay && !obstacle(task, KMEANS_TILED) ? KMEANS_TILED : KMEANS_ONE_PASS;
}

static gb_status choose_method(kmeans_task task, int real_bytes, kmeans_shape *shape) {
    const gb_values *settings = task.setup->settings;
    if (task.is_three_stage) {
        shape->method = KMEANS_THREE_STAGE;
    } else if (!shape->for_gpu || gb_is(settings, "method", "one_pass")) {
        shape->method = KMEANS_ONE_PASS;
    } else if (gb_is(settings, "method", "auto")) {
        shape->method = fastest_method(task, real_bytes);
    } else {
        shape->method = gb_is(settings, "method", "tiled") ? KMEANS_TILED : KMEANS_FILTERED;
        const char *need = obstacle(task, shape->method);
        if (need)
            return gb_fail(GB_UNSUPPORTED, "method=%s needs %s", gb_text(settings, "method"), need);
    }
    return GB_OK;
}

static int64_t tiled_bytes(const kmeans_shape *shape, const kmeans_constants *is,
                           int64_t real_bytes) {
    int64_t slots = (int64_t)shape->group_size * shape->item_points,
            choices = slots * (is->prunes ? 3 : 2) * real_bytes;
    int64_t rows = is->prunes ? slots / shape->team * (int64_t)sizeof(u32) : 0;
    return choices + rows +
           shape->depth * (slots / shape->team * real_bytes + 32 * (int64_t)shape->team + 32);
}

static void shape_for_tiles(const gb_setup *setup, const kmeans_constants *is, int real_bytes,
                            kmeans_shape *shape) {
    int64_t local = local_bytes(setup);
    shape->group_size = group_size_or(setup, 256);
    shape->item_points = setting_or(setup, "item_points", 8);
    while (shape->team < 16 && shape->team * 32 / real_bytes < is->clusters)
        shape->team *= 2;
    shape->depth = (int)gb_min(is->features, 64 / real_bytes);
    while (tiled_bytes(shape, is, real_bytes) > local && shape->depth > 4)
        shape->depth = shape->depth > 8 ? 8 : 4;
    while (tiled_bytes(shape, is, real_bytes) > local && shape->item_points > 2)
        shape->item_points /= 2;
    while (tiled_bytes(shape, is, real_bytes) > local && shape->group_size > 32)
        shape->group_size /= 2;
}

/* Where they save a quarter of the traffic, and leave as much memory free for all else. */
static bool halves_pay(kmeans_task task, int real_bytes, const kmeans_filter *filter) {
    double halves = (double)kmeans_halves_bytes(filter, task.largest_batch);
    double points = (double)task.largest_batch * task.is->features * real_bytes;
    return task.is->keeps_sums && gb_int(&task.setup->problem->params, "iterations") > 1 &&
           halves <= 0.75 * points &&
           !gb_require_memory(task.setup->device, task.batch_bytes + 2 * halves, halves);
}

static void shape_for_filter(kmeans_task task, int real_bytes, kmeans_shape *shape) {
    kmeans_filter *filter = &shape->filter;
    kmeans_filter_task wanted = {gb_device_about(task.setup->device),
                                 task.is,
                                 real_bytes,
                                 task.largest_batch,
                                 table_bytes(task.is, real_bytes, 4),
                                 local_bytes(task.setup),
                                 group_size_or(task.setup, 0),
                                 setting_or(task.setup, "item_points", 0)};
    *filter = kmeans_fit_filter(wanted);
    bool is_sliced = gb_is(task.setup->settings, "method", "sliced");
    bool is_long = task.is->features * real_bytes >= KMEANS_LONG_POINT_BYTES;
    shape->slicing = kmeans_fit_slicing(wanted, filter, !is_sliced);
    filter->keeps_halves = halves_pay(task, real_bytes, filter);
    filter->pairwise = filter->keeps_halves && task.is->prunes &&
                       task.is->clusters <= KMEANS_FEW_CLUSTERS && (is_long || is_sliced);
    shape->group_size = filter->group_size;
    shape->item_points = filter->item_points;
    shape->replicas = filter->has_table;
    shape->depth = filter->depth;
}

static int ordered_iterations(kmeans_task task, const kmeans_shape *shape) {
    enum { MOST = 5 };
    if (shape->method == KMEANS_TILED)
        return ALL_ITERATIONS;
    double enough = kmeans_iterations_worth_ordering(task.is, task.largest_batch);
    if (shape->replicas || enough == 0)
        return 0;
    if (!task.is->keeps_sums || enough >= MOST)
        return ALL_ITERATIONS;
    /* Strips cost less, and suffer less where most moves join or leave one cluster. */
    return (int)enough * (shape->strips.features ? 3 : 1);
}

/* No less than the local memory of kernels/kmeans/staged/strips.h. */
static int64_t strip_bytes(const kmeans_constants *is, int real_bytes, const kmeans_strips *self) {
    int64_t cells = STRIP_PITCH(self->features, DIGITS_OF(8 * real_bytes));
    return 4 * (is->clusters + (int64_t)1) * (cells + 2) + 12 * (int64_t)self->group_size + 32;
}

/* Wide strips are read a little faster, but their tables take longer to merge. */
static kmeans_strips fit_strips(kmeans_task task, int real_bytes) {
    enum { UNIT_ITEMS = 768, LEAST_BYTES = 128, LEAST_FEATURES = 16, MANY_VALUES = 1 << 26 };
    const gb_device_info *info = gb_device_about(task.setup->device);
    const kmeans_constants *is = task.is;
    const kmeans_strips none = {0};
    int64_t room = kmeans_most_local_bytes(info, local_bytes(task.setup));
    int size = (int)gb_min(6 * (int64_t)group_size_or(task.setup, 128), UNIT_ITEMS);
    bool is_large = task.largest_batch * is->features >= MANY_VALUES;
    kmeans_strips self = {.features = (is_large ? 4 : 2) * LEAST_BYTES / real_bytes,
                          .group_size = allowed_size(task.setup, size)};
    while (self.features >= 2 * is->features && self.features > LEAST_FEATURES)
        self.features /= 2;
    while (strip_bytes(is, real_bytes, &self) > room / 2 &&
           self.features * real_bytes > LEAST_BYTES)
        self.features /= 2;
    self.sharers = self.features > 32 ? self.features * real_bytes / 8 : self.features;
    if (!is->exact || strip_bytes(is, real_bytes, &self) > room || self.group_size % self.sharers)
        return none;
    /* The fewest waves of groups that leave at most a fifth of the device idle. */
    int64_t strips = gb_ceil_div(is->features, self.features);
    int64_t wave = info->compute_units * (int64_t)(UNIT_ITEMS / self.group_size), places = wave;
    while (5 * (places % strips) > places)
        places += wave;
    self.parts = places / strips;
    self.groups = self.parts * strips;
    return self;
}

/* A longer span takes its group longer to order, but has longer runs, and so fewer atomics. */
static void shape_for_order(kmeans_task task, kmeans_shape *shape) {
    enum { ATOMICS_WHILE_A_POINT_IS_ORDERED = 512 };
    const kmeans_constants *is = task.is;
    int64_t even =
        gb_ceil_div(task.largest_batch, gb_device_about(task.setup->device)->compute_units);
    double sums = (double)is->clusters * is->features;
    double balanced = sqrt((double)task.largest_batch * sums / ATOMICS_WHILE_A_POINT_IS_ORDERED);
    shape->order_size = allowed_size(task.setup, (int)gb_min(8 * (int64_t)shape->group_size, 1024));
    shape->ordered_span =
        (int)gb_min(gb_max(even, (int64_t)balanced), ORDERED_POINTS * (int64_t)shape->order_size);
    shape->window = (int)(local_bytes(task.setup) * 7 / 10 / (int64_t)sizeof(entry));
    shape->bins = (int)gb_min(is->clusters, local_bytes(task.setup) / 4 / (int64_t)sizeof(int));
}

static void shape_for_stages(kmeans_task task, int real_bytes, kmeans_shape *shape) {
    const kmeans_constants *is = task.is;
    shape->team = 4;
    if (shape->method == KMEANS_FILTERED)
        shape_for_filter(task, real_bytes, shape);
    else
        shape_for_tiles(task.setup, is, real_bytes, shape);
    /* Up to four features each, and a sector's worth of neighbours. */
    shape->sharers = (int)gb_ceil_div(is->features, gb_min(gb_ceil_div(is->features, 8), 4));
    shape->run = (int)gb_int(task.setup->settings, "run_points");
    if (ordered_iterations(task, shape))
        shape->strips = fit_strips(task, real_bytes);
    shape->ordered_iterations = ordered_iterations(task, shape);
    shape_for_order(task, shape);
}

static void shape_for_gpu(const gb_setup *setup, const kmeans_constants *is, int real_bytes,
                          kmeans_shape *shape) {
    const gb_device_info *info = gb_device_about(setup->device);
    int64_t table = table_bytes(is, real_bytes, 4), local = local_bytes(setup),
            point_bytes = (int64_t)is->features * real_bytes;
    shape->group_size = group_size_or(setup, 256);
    shape->held = point_bytes <= HELD_BYTES && table <= local;
    if (shape->held) {
        shape->item_points = setting_or(setup, "item_points", gb_min(4, HELD_BYTES / point_bytes));
        shape->replicas = (int)gb_min(setting_or(setup, "replicas", 32), shape->group_size);
        int64_t room = gb_int(setup->settings, "replicas") ? local : gb_min(local, GPU_TABLE_BYTES);
        while (shape->replicas > 1 && shape->replicas * table > room)
            shape->replicas /= 2;
    } else {
        shape->item_points = 1;
        shape->replicas = table + shape->group_size * (int64_t)sizeof(int) <= local;
    }
    if (shape->replicas)
        shape->longest_span = shape->replicas * (is->exact ? CELL_CAPACITY : FLOAT_CHAIN);
    while ((int64_t)shape->group_size * shape->item_points > shape->longest_span)
        shape->item_points /= 2;
    shape->shortest_span = shape->replicas ? 4 * (int64_t)is->clusters : 1;
    shape->groups_wanted = 32 * (int64_t)info->compute_units;
}

/* Few, long, contiguous ranges, each with a table of its own. */
static void shape_for_cpu(kmeans_task task, int real_bytes, kmeans_shape *shape) {
    const gb_device_info *info = gb_device_about(task.setup->device);
    const kmeans_constants *is = task.is;
    shape->group_size = 1;
    shape->item_points = info->runs_c                           ? C_TILE_POINTS
                         : is->features <= MOST_VECTOR_FEATURES ? VECTOR_POINTS
                                                                : 1;
    shape->replicas = table_bytes(is, real_bytes, 8) <= (int64_t)info->local_memory_bytes / 2;
    if (!info->runs_c && !is->exact)
        shape->longest_span = FLOAT_CHAIN;
    /* Every thread gets as many, and more than one only where they outweigh merging the table. */
    int64_t each = task.largest_batch / info->compute_units / (4096 + 16 * (int64_t)is->clusters);
    shape->shortest_span = 512;
    shape->groups_wanted = gb_clamp(each, 1, 8) * info->compute_units;
}

/* Up to an item for each feature. */
static void shape_for_update(kmeans_task task, kmeans_shape *shape) {
    int most = shape->for_gpu
                   ? allowed_size(task.setup, (int)gb_min(4 * (int64_t)shape->group_size, 512))
                   : 1;
    shape->centroid_items = 1;
    while (shape->centroid_items < gb_min(task.is->features, most))
        shape->centroid_items *= 2;
    shape->update_size = (int)gb_max(shape->centroid_items, gb_min(most, 128));
}

static void report_shape(kmeans_task task, const kmeans_shape *shape) {
    if (shape->for_gpu)
        gb_setting_used(task.setup, "group_size", shape->group_size);
    if (shape->held || kmeans_is_staged(shape))
        gb_setting_used(task.setup, "item_points", shape->item_points);
    if (shape->held)
        gb_setting_used(task.setup, "replicas", shape->replicas);
    if (shape->ordered_iterations && !shape->strips.features)
        gb_setting_used(task.setup, "run_points", shape->run);
    int64_t count = task.largest_batch;
    if (shape->method == KMEANS_FILTERED)
        gb_setting_used(task.setup, "group_points",
                        gb_ceil_div(count, kmeans_filter_blocks(shape, count)));
    else if (shape->method != KMEANS_TILED)
        gb_setting_used(task.setup, "group_points", kmeans_span(shape, count));
}

gb_status kmeans_choose_shape(kmeans_task task, kmeans_shape *shape) {
    const gb_setup *setup = task.setup;
    int real_bytes = (int)gb_type_size(setup->problem->inputs[0].array.type);
    *shape = (kmeans_shape){.for_gpu = kmeans_wants_gpu_shape(setup),
                            .team = 1,
                            .longest_span = 1 << 30,
                            .chosen_span = gb_int(setup->settings, "group_points")};
    if (choose_method(task, real_bytes, shape))
        return gb_failure();
    if (kmeans_is_staged(shape))
        shape_for_stages(task, real_bytes, shape);
    else if (shape->for_gpu)
        shape_for_gpu(setup, task.is, real_bytes, shape);
    else
        shape_for_cpu(task, real_bytes, shape);
    if (shape->method == KMEANS_FILTERED && gb_is(setup->settings, "method", "sliced") &&
        !shape->slicing.gangs)
        return gb_fail(GB_UNSUPPORTED, "method=sliced needs fused or pruned, 32 points, at most 64 "
                                       "clusters, and local memory for their sums");
    shape->tile = gb_max(1, (int64_t)shape->group_size / shape->team * shape->item_points);
    shape_for_update(task, shape);
    report_shape(task, shape);
    return GB_OK;
}

int64_t kmeans_packed_clusters(const kmeans_shape *shape, const kmeans_constants *is) {
    return gb_round_up(is->clusters, shape->filter.chunk_clusters);
}

int64_t kmeans_span(const kmeans_shape *shape, int64_t count) {
    int64_t span = shape->chosen_span;
    if (span == 0)
        span = gb_max(gb_ceil_div(count, shape->groups_wanted), shape->shortest_span);
    return gb_min(gb_ceil_div(span, shape->tile), shape->longest_span / shape->tile) * shape->tile;
}

int64_t kmeans_filter_blocks(const kmeans_shape *shape, int64_t count) {
    int64_t blocks =
        shape->chosen_span ? gb_ceil_div(count, shape->chosen_span) : shape->filter.blocks;
    return gb_min(blocks, gb_ceil_div(count, shape->tile));
}
