#include "algorithms/kmeans/filter.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <gpubench/array.h>

#include "algorithms/kmeans/kmeans.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "kmeans/digits.h"
#include "kmeans/staged/layout.h"

/* ---- The shape ---- */

/* The limits are those of registers: a step of a point takes two, and a band's columns a quarter of
 * its width. The rest was measured on an H100. */

enum {
    WARP = 32,
    HOPPER_LOCAL_BYTES = 228 << 10, /* of a multiprocessor, which keeps 1 KiB for each block */
    WARPGROUP = 128,
    STEP_BYTES = 2 * STEP_FEATURES, /* of one centroid */
    USAGE_BYTES = 6,                /* for each cluster: see kernels/kmeans/staged/common.h */
    WGMMA_CLUSTERS = 64,
    WGMMA_BLOCKS = 4,         /* of that many clusters, whose scores an item can hold */
    FEW_STEPS = 10,           /* leave room for four points, or for two groups that use wgmma */
    LARGEST_TABLE = 24 << 10, /* a larger one costs more in resident groups than ordering does */
    SHARED_RING_KIB = 76,     /* of each of two groups on a multiprocessor */
    ROOM_FOR_TABLE = 8 << 10, /* the least beside it */
};

/* More warpgroups on one ring copy the centroids less often, but wait for each other. */
static int warpgroups_for(kmeans_filter_task task, int steps, bool is_one_chunk, bool streams) {
    int64_t unit_points = task.points / task.device->compute_units;
    int64_t all_bytes = gb_round_up(task.is->clusters, WGMMA_CLUSTERS) * steps * STEP_BYTES;
    if (task.group_size)
        return (int)gb_min(task.group_size / WARPGROUP, steps <= FEW_STEPS ? 4 : 2);
    if (unit_points < 64 || (streams && is_one_chunk))
        return 1;
    bool copies_much = steps >= 7 && all_bytes > SHARED_RING_KIB << 10;
    return copies_much && steps <= FEW_STEPS && unit_points >= 2048 ? 4 : 2;
}

static void shape_for_wgmma(kmeans_filter_task task, int steps, kmeans_filter *self) {
    int blocks = (int)gb_ceil_div(task.is->clusters, WGMMA_CLUSTERS);
    bool is_one_chunk = blocks <= WGMMA_BLOCKS, streams = steps > 24;
    int warpgroups = warpgroups_for(task, steps, is_one_chunk, streams);
    self->item_points = 2;
    self->group_size = warpgroups * WARPGROUP;
    self->leg_steps = streams ? 4 : steps;
    self->chunk_clusters = WGMMA_CLUSTERS;
    self->band_clusters = steps <= FEW_STEPS ? WGMMA_CLUSTERS / 2 : WGMMA_CLUSTERS;
    if (streams)
        self->chunk_clusters *= (int)gb_ceil_div(blocks, gb_ceil_div(blocks, WGMMA_BLOCKS));
    self->resident = steps <= FEW_STEPS ? 4 * WARPGROUP / self->group_size : 0;

    bool is_alone = warpgroups > 1 && steps > FEW_STEPS;
    /* Points that stream need the first-level cache, which gets what the rings leave. */
    int ring_kib = warpgroups == 4                                ? 128
                   : is_alone                                     ? 150
                   : warpgroups > 1 || self->chunk_clusters > 128 ? SHARED_RING_KIB
                   : streams                                      ? 32
                                                                  : 48;
    int leg_bytes = self->leg_steps * self->chunk_clusters * STEP_BYTES;
    int64_t all_legs =
        gb_ceil_div(task.is->clusters, self->chunk_clusters) * gb_ceil_div(steps, self->leg_steps);
    self->ring_slots = (int)gb_min(all_legs, gb_max(2, (ring_kib << 10) / leg_bytes));
}

static void shape_for_mma(kmeans_filter_task task, int steps, kmeans_filter *self) {
    self->group_size = task.group_size ? task.group_size : 128;
    if (task.is->clusters <= KMEANS_FEW_CLUSTERS) {
        self->item_points = steps <= 4 ? 4 : 2;
        self->leg_steps = steps <= 16 ? steps : 4;
        self->band_clusters = self->chunk_clusters = (int)gb_round_up(task.is->clusters, 16);
        bool is_small = steps <= 4 && steps * self->chunk_clusters <= 96;
        bool is_usual = self->group_size == WARPGROUP &&
                        (!task.item_points || task.item_points == self->item_points);
        self->resident = !is_usual ? 0 : is_small ? 5 : steps > 13 ? 3 : 4;
    } else {
        self->item_points = 4;
        self->leg_steps = steps <= 17 ? steps : 2;
        self->band_clusters = steps <= FEW_STEPS || steps > 17 ? 32 : 16;
        self->chunk_clusters = steps > 17 ? 96 : 2 * self->band_clusters;
    }
    if (task.item_points || !self->tensor)
        self->item_points = (int)gb_clamp(task.item_points, 2, 4);
}

/* No less than the local memory of kernels/kmeans/staged/filter.h, but for the ring. */
static int64_t local_bytes(kmeans_filter_task task, const kmeans_filter *self) {
    int64_t items = self->group_size, points = items * self->item_points / 4;
    int64_t doubts = SAVED_DOUBTS(items) + points, moves = SAVED_MOVES(items) + doubts;
    int64_t bytes = 32 * points + 40 * doubts + 12 * moves + 128;
    bytes += items * ((self->tensor ? 8 : 16) + (self->depth + 2) * task.real_bytes);
    bytes += task.is->prunes ? 8 * (points + doubts) : 0;
    bytes += self->has_table ? USAGE_BYTES * (int64_t)task.is->clusters : 0;
    return self->block_groups * bytes + (self->has_table ? task.table : 0);
}

static int64_t ring_bytes(const kmeans_filter *self) {
    return self->ring_slots * (128 + (int64_t)self->leg_steps * self->chunk_clusters * STEP_BYTES);
}

static bool has_hoppers_own(const gb_device_info *device) {
    return device->compute_capability == KMEANS_HOPPER && strcmp(device->backend, "cuda") == 0;
}

int64_t kmeans_most_local_bytes(const gb_device_info *device, int64_t portable) {
    return has_hoppers_own(device) ? (int64_t)device->most_local_bytes - 256 : portable;
}

static int64_t most_local_bytes(kmeans_filter_task task) {
    return kmeans_most_local_bytes(task.device, task.local);
}

static void fit_local_memory(kmeans_filter_task task, kmeans_filter *self) {
    int features = task.is->features;
    self->has_table = task.table <= gb_min(LARGEST_TABLE, task.local - ROOM_FOR_TABLE);
    /* More would take the first-level cache from the loads of the first iteration. */
    bool is_tight = self->ring_slots && task.is->prunes;
    self->depth = features > 8 && !is_tight ? 16 : features > 4 ? 8 : 4;
    /* Hopper's own instructions come with 227 KiB, of which the ring leaves at least this. */
    int64_t beside_ring = (self->group_size > 2 * WARPGROUP ? 96 : 64) << 10;
    int64_t room = self->ring_slots ? beside_ring : task.local;
    while (local_bytes(task, self) > room && self->depth > 4)
        self->depth /= 2;
    while (local_bytes(task, self) > room && self->group_size > 32 && !self->ring_slots)
        self->group_size /= 2;
}

/* No less than the local memory of kernels/kmeans/staged/sliced.h. */
static int64_t sliced_bytes(kmeans_filter_task task, const kmeans_filter *filter,
                            const kmeans_slicing *self) {
    int64_t points = 8 * (int64_t)filter->item_points, k = filter->chunk_clusters;
    int64_t features = (int64_t)self->group_size / self->gangs * self->lane_features;
    int64_t digits = DIGITS_OF(8 * task.real_bytes);
    int64_t scratch = gb_max((points + 1) * WARP * 4, points * (4 * k + 32));
    int64_t feature = 2 * k + 4 * digits + (digits + 2) * task.real_bytes;
    return task.table + features * feature + self->group_size / WARP * scratch +
           self->gangs * (4 * points + USAGE_BYTES * k + 16) + 8 * k + 128 +
           (filter->tensor ? 0 : 8 * self->group_size);
}

static bool is_long(kmeans_filter_task task) {
    return task.is->features * task.real_bytes >= KMEANS_LONG_POINT_BYTES;
}

/* It leaves its doubts to a second launch, and a warp takes 32 features at a time. */
static bool slicing_pays(kmeans_filter_task task) {
    enum { LEAST_OF_LONG_POINTS = 8 << 20, LEAST = 64 << 20 };
    int64_t d = task.is->features, bytes = d * task.real_bytes;
    int eighths_used = task.real_bytes == 8 ? 5 : 6; /* doubles take fewer instructions a byte */
    return task.device->compute_capability == KMEANS_HOPPER &&
           8 * d >= eighths_used * gb_round_up(d, WARP) &&
           task.points * bytes >= (is_long(task) ? LEAST_OF_LONG_POINTS : LEAST);
}

/* Narrow slices leave registers to spare, but large gangs leave few tiles under way. */
static int warps_of_a_gang(int64_t slices, int64_t tile_points, int real_bytes) {
    enum { USUAL_WARPS = 4, USUAL_BYTES = 128, MOST_BYTES = 256 }; /* the bytes are a lane's */
    int64_t bytes = tile_points * real_bytes, usual = gb_max(USUAL_BYTES / bytes, 1);
    return (int)gb_ceil_div(slices,
                            gb_clamp(gb_ceil_div(slices, USUAL_WARPS), usual, MOST_BYTES / bytes));
}

kmeans_slicing kmeans_fit_slicing(kmeans_filter_task task, const kmeans_filter *filter,
                                  bool must_pay) {
    enum { UNIT_ITEMS = 512, LEAST_UNIT_ITEMS = 320 };
    const kmeans_constants *is = task.is;
    const kmeans_slicing none = {0};
    int64_t points = 8 * (int64_t)filter->item_points, slices = gb_ceil_div(is->features, WARP);
    if (!filter->has_table || !is->exact || !is->keeps_sums || is->clusters > KMEANS_FEW_CLUSTERS ||
        task.points < points || (must_pay && !slicing_pays(task)))
        return none;
    int warps = warps_of_a_gang(slices, points, task.real_bytes);
    kmeans_slicing self = {.lane_features = (int)gb_ceil_div(slices, warps)};
    int64_t most = gb_min(task.group_size && !must_pay ? task.group_size : UNIT_ITEMS,
                          task.device->max_group_size);
    for (self.gangs = (int)(most / WARP / warps); self.gangs > 0; self.gangs--) {
        self.group_size = self.gangs * warps * WARP;
        int64_t bytes = sliced_bytes(task, filter, &self);
        if (bytes > most_local_bytes(task))
            continue;
        int64_t resident =
            gb_min(UNIT_ITEMS / self.group_size, HOPPER_LOCAL_BYTES / (bytes + 1024));
        self.groups = task.device->compute_units * resident;
        if (!must_pay || resident * self.group_size >= LEAST_UNIT_ITEMS)
            return self;
    }
    return none;
}

/* A value that the filter adds to the global sums costs four times as much as an ordered one. But
 * it saves two launches, and hides behind the products of many clusters. Moves fall off about as
 * the square of the iteration. */
double kmeans_iterations_worth_ordering(const kmeans_constants *is, int64_t points) {
    enum { VALUES_OF_TWO_LAUNCHES = 1 << 20, CLUSTERS_THAT_HIDE_A_FEATURE = 64 };
    if (is->clusters / CLUSTERS_THAT_HIDE_A_FEATURE >= is->features)
        return 0;
    return sqrt((double)points * is->features / VALUES_OF_TWO_LAUNCHES);
}

/* In place of ordering, all the groups of a multiprocessor share a larger table. They need all the
 * packed centroids at once, and enough points to outweigh merging it. Long ones would come from
 * memory twice, and more slowly than if ordered, unless they are sliced. */
static void try_common_table(kmeans_filter_task task, int steps, kmeans_filter *self) {
    enum { GROUPS = 4, LEAST_DEPTH = 4, MOST_DEPTH = 8 };
    int64_t units = task.device->compute_units, k = task.is->clusters;
    bool can = has_hoppers_own(task.device) && task.is->exact &&
               (!task.group_size || task.group_size == WARPGROUP) &&
               (k <= KMEANS_FEW_CLUSTERS || steps <= FEW_STEPS);
    /* Four points and many centroids leave room for only three groups, which large inputs and
     * `pruned` miss more than they gain. */
    bool needs_registers = k > KMEANS_FEW_CLUSTERS && !self->ring_slots;
    double worth = kmeans_iterations_worth_ordering(task.is, task.points);
    bool pays = !self->has_table && !(needs_registers && (task.is->prunes || worth > 3)) &&
                task.points >= units * k && worth >= 1;
    if (!can || !pays)
        return;
    kmeans_filter common = *self;
    common.has_table = true;
    common.group_size = WARPGROUP;
    common.block_groups = needs_registers ? GROUPS - 1 : GROUPS;
    common.resident = 1;
    common.blocks = common.resident_blocks = units;
    common.ring_slots = self->ring_slots ? (int)gb_ceil_div(k, self->chunk_clusters) : 0;
    int64_t ring = ring_bytes(&common);
    common.depth = (int)gb_min(self->depth, MOST_DEPTH);
    if (ring + local_bytes(task, &common) > most_local_bytes(task))
        common.depth = LEAST_DEPTH;
    bool would_reread =
        is_long(task) && slicing_pays(task) && !kmeans_fit_slicing(task, &common, true).gangs;
    if (ring + local_bytes(task, &common) <= most_local_bytes(task) && !would_reread)
        *self = common;
}

/* A group that has a multiprocessor to itself cannot load while it multiplies. Where the ring holds
 * all centroids, its warpgroups need not wait for each other. */
static void try_parting_warpgroups(kmeans_filter_task task, kmeans_filter *self) {
    bool holds_all =
        self->legs == 1 && self->ring_slots * self->chunk_clusters >= task.is->clusters;
    if (!holds_all || self->resident || self->group_size == WARPGROUP || task.group_size)
        return;
    self->block_groups = self->leg_steps <= (task.real_bytes == 4 ? 16 : 13) ? 3 : 2;
    self->group_size = WARPGROUP;
    self->resident = 1;
    self->blocks = self->resident_blocks = task.device->compute_units;
    if (ring_bytes(self) + local_bytes(task, self) > most_local_bytes(task))
        self->block_groups = 2;
}

kmeans_filter kmeans_fit_filter(kmeans_filter_task task) {
    /* The half norm takes the place of four more features. */
    int steps = (int)gb_ceil_div(gb_round_up(task.is->features, 4) + 4, STEP_FEATURES);
    kmeans_filter self = {.tensor = task.device->compute_capability >= KMEANS_FIRST_TENSOR_GPU,
                          .block_groups = 1};
    bool may_use_it = task.group_size % WARPGROUP == 0 && task.item_points <= 2;
    if (has_hoppers_own(task.device) && may_use_it && task.is->clusters > WGMMA_CLUSTERS &&
        steps >= 4)
        shape_for_wgmma(task, steps, &self);
    else
        shape_for_mma(task, steps, &self);
    self.legs = (int)gb_ceil_div(steps, self.leg_steps);
    self.stored_steps =
        (int)gb_round_up(gb_ceil_div(task.is->features, STEP_FEATURES), self.legs > 1 ? 2 : 1);
    fit_local_memory(task, &self);
    self.blocks =
        (int64_t)task.device->compute_units * (self.ring_slots ? 512 : 1024) / self.group_size;
    self.resident_blocks = (int64_t)task.device->compute_units * 512 / self.group_size;
    try_parting_warpgroups(task, &self);
    try_common_table(task, steps, &self);
    return self;
}

size_t kmeans_halves_bytes(const kmeans_filter *filter, int64_t rows) {
    return gb_ceil_div(rows, 8) * BLOCK_QUARTETS((size_t)filter->stored_steps) * 8;
}

/* ---- The frame in which the filter rounds to half precision ---- */

/* It changes how many points are rechecked, and never a label.
 * A sample's medians become the origin, and its usual length about 2^8: far above the subnormal
 * halves, with room for lengths 100 times as large. Outliers move neither. */

enum { SAMPLES = 255 };

static double quantile(double *values, int count, double share) {
    qsort(values, count, sizeof *values, gb_ascending);
    return values[(int)(share * (count - 1))];
}

/* Returns the usual distance from the centre. */
static double find_centre(const gb_array *points, double *centre) {
    int count = (int)gb_min(points->rows, SAMPLES);
    double lengths[SAMPLES] = {0}, column[SAMPLES], sorted[SAMPLES];
    for (int64_t f = 0; f < points->cols; f++) {
        for (int i = 0; i < count; i++)
            sorted[i] = column[i] = gb_array_at(points, i * points->rows / count, f);
        centre[f] = quantile(sorted, count, 0.5);
        for (int i = 0; i < count; i++)
            lengths[i] = hypot(lengths[i], column[i] - centre[f]);
    }
    return quantile(lengths, count, 0.9);
}

void kmeans_choose_frame(const gb_array *points, const gb_array *frame) {
    bool single = points->type == GB_F32;
    double *centre = gb_new(points->cols, sizeof *centre);
    double usual = find_centre(points, centre);
    double most = (single ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
    double exponent = usual > 0 ? fmin(fmax(USUAL_EXPONENT - round(log2(usual)), -most), most) : 0;
    double scale = ldexp(1, (int)exponent);
    kmeans_set_value(frame, FRAME_SCALE, scale);
    /* Each fma of a distance loses less than the least subnormal to underflow. */
    double lost = sqrt((double)points->cols * (single ? FLT_TRUE_MIN : DBL_TRUE_MIN));
    kmeans_set_value(frame, FRAME_UNDERFLOW, scale * lost);
    double longest = sqrt(single ? FLT_MAX : DBL_MAX) / 2;
    kmeans_set_value(frame, FRAME_REACH, fmin(scale * longest, LARGEST_HALF));
    for (int64_t f = 0; f < points->cols; f++)
        kmeans_set_value(frame, FRAME_SHIFTS + f, -centre[f] * scale);
    free(centre);
}

/* ---- Data that it does not suit ---- */

static double squared_distance(const gb_array *rows, int64_t row, const double *from) {
    double square = 0;
    for (int64_t f = 0; f < rows->cols; f++)
        square += (gb_array_at(rows, row, f) - from[f]) * (gb_array_at(rows, row, f) - from[f]);
    return square;
}

/* The errors of the scores' sums blur about a hundredth of a point's distance from the centre, as
 * margin.h has it. Where that holds more than a few centroids, as with places in a few cities, the
 * filter can only recheck them all. A large k * d is not worth the time to find out. */
bool kmeans_is_crowded(const gb_array *points, const gb_array *start) {
    enum { MOST_WORK = 1 << 22, LEAST_SAMPLES = 8, MOST_SAMPLES = 64, CROWD = 8 };
    const double squared_blur = 1e-4;
    int64_t k = start->rows, d = start->cols;
    int64_t samples = gb_min(MOST_WORK / (k * d), gb_min(k, MOST_SAMPLES)), crowded = 0;
    if (samples < LEAST_SAMPLES)
        return false;
    double *centre = gb_new(2 * d, sizeof *centre), *sample = centre + d;
    find_centre(points, centre);
    for (int64_t i = 0; i < samples; i++) {
        int64_t row = i * k / samples, neighbours = 0;
        for (int64_t f = 0; f < d; f++)
            sample[f] = gb_array_at(start, row, f);
        double blur = squared_blur * squared_distance(start, row, centre);
        for (int64_t j = 0; j < k; j++)
            neighbours += squared_distance(start, j, sample) < blur;
        crowded += neighbours >= CROWD;
    }
    free(centre);
    return 10 * crowded > samples;
}
