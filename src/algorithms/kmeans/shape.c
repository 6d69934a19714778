#include "algorithms/kmeans/shape.h"

#include "kmeans/digits.h"

enum {
    HELD_BYTES = 128,           /* of points in one item's registers */
    GPU_TABLE_BYTES = 37 << 10, /* more replicas than fit in this cost more groups than they save */
    GPU_LOCAL_BYTES = 47 << 10,
    VECTOR_POINTS = 16,
    MOST_VECTOR_FEATURES = 1024, /* the turned tile lies on a thread's stack */
};

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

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

static void shape_for_gpu(const gb_setup *setup, const kmeans_constants *is, int real_bytes,
                          kmeans_shape *shape) {
    const gb_device_info *info = gb_device_about(setup->device);
    int64_t table = table_bytes(is, real_bytes, 4),
            point_bytes = (int64_t)is->features * real_bytes;
    int64_t local = least((int64_t)info->local_memory_bytes - 1024, GPU_LOCAL_BYTES);
    shape->group_size = setting_or(setup, "group_size", 256);
    while (shape->group_size > info->max_group_size)
        shape->group_size /= 2;
    shape->held = point_bytes <= HELD_BYTES && table <= local;
    if (shape->held) {
        shape->item_points = setting_or(setup, "item_points", least(4, HELD_BYTES / point_bytes));
        shape->replicas = (int)least(setting_or(setup, "replicas", 32), shape->group_size);
        int64_t room = gb_int(setup->settings, "replicas") ? local : least(local, GPU_TABLE_BYTES);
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

kmeans_shape kmeans_choose_shape(const gb_setup *setup, const kmeans_constants *constants) {
    int real_bytes = (int)gb_type_size(setup->problem->inputs[0].array.type);
    kmeans_shape shape = {.for_gpu = kmeans_wants_gpu_shape(setup),
                          .longest_span = 1 << 30,
                          .chosen_span = gb_int(setup->settings, "group_points")};
    if (shape.for_gpu)
        shape_for_gpu(setup, constants, real_bytes, &shape);
    else
        shape_for_cpu(setup, constants, real_bytes, &shape);
    shape.tile = (int64_t)shape.group_size * shape.item_points;
    return shape;
}

int64_t kmeans_span(const kmeans_shape *shape, int64_t count) {
    int64_t span = shape->chosen_span;
    if (span == 0)
        span =
            most((count + shape->groups_wanted - 1) / shape->groups_wanted, shape->shortest_span);
    return least((span + shape->tile - 1) / shape->tile, shape->longest_span / shape->tile) *
           shape->tile;
}
