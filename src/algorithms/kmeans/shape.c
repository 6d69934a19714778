#include "algorithms/kmeans/shape.h"

#include <string.h>

#include "base/numbers.h"
#include "kmeans/digits.h"
#include "kmeans/staged/layout.h"

enum {
    HELD_BYTES = 128,           /* of points in one item's registers */
    GPU_TABLE_BYTES = 37 << 10, /* more replicas than fit in this cost more groups than they save */
    GPU_LOCAL_BYTES = 47 << 10,
    VECTOR_POINTS = 16,
    FIRST_TENSOR_GPU = 80,       /* the compute capability that brought mma.m16n8k16 */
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

static int group_size_or(const gb_setup *setup, int automatic) {
    int size = setting_or(setup, "group_size", automatic);
    while (size > gb_device_about(setup->device)->max_group_size)
        size /= 2;
    return size;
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
    if (method == KMEANS_FILTERED && info->compute_capability < FIRST_TENSOR_GPU &&
        strcmp(info->backend, "cuda") == 0)
        return "compute capability 8.0";
    return NULL;
}

static kmeans_method fastest_method(kmeans_task task, int real_bytes) {
    int64_t d = task.is->features, k = task.is->clusters;
    bool has_tensor = gb_device_about(task.setup->device)->compute_capability >= FIRST_TENSOR_GPU;
    if (has_tensor && d >= 8 && k * d >= 2048 && !obstacle(task, KMEANS_FILTERED))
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

/* The local memory of the labelling kernel that needs the most. */
static int64_t staged_bytes(const kmeans_shape *shape, const kmeans_constants *is,
                            int64_t real_bytes) {
    int64_t slots = (int64_t)shape->group_size * shape->item_points,
            choices = slots * (is->prunes ? 3 : 2) * real_bytes;
    int64_t saved = (int64_t)shape->group_size * SAVED_CANDIDATES * (int64_t)sizeof(int);
    if (shape->method == KMEANS_FILTERED)
        return gb_max(slots * (int64_t)sizeof(finding), choices + saved);
    return choices +
           shape->depth * (slots / shape->team * real_bytes + 32 * (int64_t)shape->team + 32);
}

static void shape_for_stages(const gb_setup *setup, const kmeans_constants *is, int real_bytes,
                             kmeans_shape *shape) {
    const gb_device_info *info = gb_device_about(setup->device);
    int64_t local = local_bytes(setup);
    shape->pack = is->features * real_bytes % 16 ? 1 : 16 / real_bytes;
    shape->team = 4;
    if (shape->method == KMEANS_FILTERED) {
        shape->tensor = info->compute_capability >= FIRST_TENSOR_GPU;
        shape->group_size = group_size_or(setup, 128);
        shape->item_points = (int)gb_max(2, setting_or(setup, "item_points", 4));
    } else {
        shape->group_size = group_size_or(setup, 256);
        shape->item_points = setting_or(setup, "item_points", 8);
        while (shape->team < 16 && shape->team * 32 / real_bytes < is->clusters)
            shape->team *= 2;
        shape->depth = (int)gb_min(is->features, 64 / real_bytes);
    }
    while (staged_bytes(shape, is, real_bytes) > local && shape->depth > 4)
        shape->depth = shape->depth > 8 ? 8 : 4;
    while (staged_bytes(shape, is, real_bytes) > local && shape->item_points > 2)
        shape->item_points /= 2;
    while (staged_bytes(shape, is, real_bytes) > local && shape->group_size > 32)
        shape->group_size /= 2;
    /* Beside the points lie two ints for each cluster, and the cells of a scan. */
    int64_t order_room = (local - 9 * (int64_t)shape->group_size) / 4 - 2 * (int64_t)is->clusters;
    for (int points = 2 * shape->group_size; points <= gb_min(order_room, 4096); points *= 2)
        shape->longest_span = shape->order_points = points;
    shape->run = (int)gb_int(setup->settings, "run_points");
    shape->shortest_span = shape->order_points ? 4 * (int64_t)is->clusters : 1;
    shape->groups_wanted = 8 * (int64_t)info->compute_units;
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
static void shape_for_cpu(const gb_setup *setup, const kmeans_constants *is, int real_bytes,
                          kmeans_shape *shape) {
    const gb_device_info *info = gb_device_about(setup->device);
    shape->group_size = 1;
    shape->item_points = is->features <= MOST_VECTOR_FEATURES ? VECTOR_POINTS : 1;
    shape->replicas = table_bytes(is, real_bytes, 8) <= (int64_t)info->local_memory_bytes / 2;
    if (!info->runs_c && !is->exact)
        shape->longest_span = FLOAT_CHAIN;
    shape->shortest_span = 1024 + 16 * (int64_t)is->clusters;
    shape->groups_wanted = 8 * (int64_t)info->compute_units;
}

static void report_shape(kmeans_task task, const kmeans_shape *shape) {
    if (shape->for_gpu)
        gb_setting_used(task.setup, "group_size", shape->group_size);
    if (shape->held || kmeans_is_staged(shape))
        gb_setting_used(task.setup, "item_points", shape->item_points);
    if (shape->held)
        gb_setting_used(task.setup, "replicas", shape->replicas);
    if (kmeans_is_staged(shape))
        gb_setting_used(task.setup, "run_points", shape->run);
    gb_setting_used(task.setup, "group_points", kmeans_span(shape, task.largest_batch));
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
        shape_for_stages(setup, task.is, real_bytes, shape);
    else if (shape->for_gpu)
        shape_for_gpu(setup, task.is, real_bytes, shape);
    else
        shape_for_cpu(setup, task.is, real_bytes, shape);
    shape->tile = gb_max(1, (int64_t)shape->group_size / shape->team * shape->item_points);
    report_shape(task, shape);
    return GB_OK;
}

int64_t kmeans_span(const kmeans_shape *shape, int64_t count) {
    int64_t span = shape->chosen_span;
    if (span == 0)
        span = gb_max(gb_ceil_div(count, shape->groups_wanted), shape->shortest_span);
    return gb_min(gb_ceil_div(span, shape->tile), shape->longest_span / shape->tile) * shape->tile;
}
