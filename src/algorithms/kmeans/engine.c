#include "algorithms/kmeans/engine.h"

#include <math.h>
#include <stdlib.h>

#include <gpubench/array.h>

#include "algorithms/kmeans/kmeans.h"
#include "algorithms/kmeans/passes.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "kmeans/digits.h"
#include "kmeans/pruning.h"
#include "kmeans/staged/layout.h"

/* ---- The buffers that the tiled and filtered methods add ---- */

static int64_t packed_features(const kmeans_engine *engine) {
    return (int64_t)engine->shape.filter.legs * engine->shape.filter.leg_steps * STEP_FEATURES;
}

static gb_array frame_shape(const kmeans_engine *engine) {
    return gb_vector(engine->points->type, FRAME_SHIFTS + packed_features(engine));
}

/* Every point's and a tile of spare ones, or a tile for each group that loads its points again. */
static int64_t stored_rows(const kmeans_engine *engine, int64_t largest_batch) {
    const kmeans_shape *shape = &engine->shape;
    if (shape->filter.keeps_halves)
        return largest_batch + shape->tile;
    bool reloads =
        shape->filter.legs > 1 && engine->constants.clusters > shape->filter.chunk_clusters;
    return reloads ? kmeans_filter_blocks(shape, largest_batch) * shape->tile : 1;
}

/* Zero for a method that is not staged. */
static size_t staged_bytes(const kmeans_engine *engine, kmeans_staged_buffer which,
                           int64_t largest_batch) {
    const kmeans_constants *is = &engine->constants;
    const kmeans_shape *shape = &engine->shape;
    gb_array frame = frame_shape(engine);
    size_t halves = shape->method == KMEANS_FILTERED
                        ? kmeans_packed_clusters(shape, is) * packed_features(engine)
                        : 0;
    size_t floats = shape->filter.pairwise
                        ? (size_t)is->clusters * shape->filter.stored_steps * STEP_FEATURES
                        : 0;
    const size_t bytes[] = {
        [KMEANS_LIST] = (shape->ordered_iterations || shape->slicing.gangs ? largest_batch : 1) *
                        kmeans_list_bytes(is),
        [KMEANS_LEDGER] = sizeof(ledger),
        [KMEANS_FRAME] = gb_array_bytes(&frame),
        [KMEANS_PACKED] =
            halves * sizeof(u16) + floats * sizeof(float) + (size_t)SLICES_AHEAD * SLICE_BYTES,
        [KMEANS_HALVES] = kmeans_halves_bytes(&shape->filter, stored_rows(engine, largest_batch)),
    };
    return kmeans_is_staged(&engine->shape) ? bytes[which] : 0;
}

static gb_status upload_frame(kmeans_engine *engine) {
    gb_array frame = frame_shape(engine);
    frame.data = gb_new(gb_array_bytes(&frame), 1);
    if (engine->shape.method == KMEANS_FILTERED)
        kmeans_choose_frame(engine->points, &frame);
    gb_status status = gb_buffer_from(engine->device, &frame, &engine->staged[KMEANS_FRAME]);
    free(frame.data);
    return status;
}

static gb_status open_staged(kmeans_engine *engine, int64_t largest_batch) {
    for (int i = 0; i < KMEANS_STAGED_BUFFERS; i++)
        if (i == KMEANS_FRAME
                ? upload_frame(engine)
                : gb_buffer_new(engine->device, staged_bytes(engine, i, largest_batch),
                                &engine->staged[i]))
            return gb_failure();
    return GB_OK;
}

static gb_status read_rechecked(kmeans_engine *engine) {
    ledger book = {0};
    gb_status status = gb_read(engine->device, engine->staged[KMEANS_LEDGER], &book, sizeof book);
    engine->rechecked = book.rechecked;
    return status;
}

/* ---- Opening, restarting and reading ---- */

int kmeans_label_bytes(int64_t clusters) {
    return clusters <= UINT8_MAX ? 1 : clusters <= UINT16_MAX ? 2 : 4;
}

double kmeans_extent(const gb_array *points, int64_t count) {
    int64_t last = (count - 1) * points->row_stride + (points->cols - 1) * points->col_stride;
    return (double)(last + 1) * (double)gb_type_size(points->type);
}

/* Every pass takes this buffer, so a variant that does not prune has its head. */
static size_t pruning_bytes_of(const kmeans_engine *engine) {
    size_t each = sizeof(float) + (gb_device_about(engine->device)->runs_c ? 0 : sizeof(u32));
    size_t arrays = engine->constants.clusters * sizeof(float) + engine->points->rows * each;
    return sizeof(pruning) + (engine->constants.prunes ? arrays : 0);
}

static const kmeans_cpu_build *cpu_build(gb_isa isa, gb_type type) {
    static const kmeans_cpu_build *const builds[][2] = {
        [GB_ISA_PLAIN] = {&kmeans_plain_32, &kmeans_plain_64},
#ifdef __x86_64__
        [GB_ISA_AVX2] = {&kmeans_avx2_32, &kmeans_avx2_64},
        [GB_ISA_AVX512] = {&kmeans_avx512_32, &kmeans_avx512_64},
#endif
    };
    return builds[isa][type == GB_F64];
}

static gb_status build(kmeans_engine *engine) {
    const kmeans_constants *is = &engine->constants;
    const kmeans_shape *shape = &engine->shape;
    const gb_define defines[] = {
        {"REAL_BITS", 8 * (int64_t)gb_type_size(engine->points->type)},
        {"LABEL_BITS", 8 * (int64_t)is->label_bytes},
        {"FEATURES", is->features},
        {"CLUSTERS", is->clusters},
        {"GROUP_SIZE", shape->group_size},
        {"ITEM_POINTS", shape->item_points},
        {"HELD", shape->held},
        {"REPLICAS", shape->replicas},
        {"EXACT", is->exact},
        {"KEEPS_SUMS", is->keeps_sums},
        {"PRUNED", is->prunes},
        {"LIMBS", is->limbs},
        {"UNIT_LIMB", is->unit_limb},
        {"PAIRS_DIGITS", is->exact && engine->points->rows <= MOST_PAIRED_POINTS},
        {"IN_PLACE", engine->in_place},
        {"POINT_STRIDE", is->point_stride},
        {"FEATURE_STRIDE", is->feature_stride},
        {"TEAM", shape->team},
        {"FILTERED", shape->method == KMEANS_FILTERED},
        {"TENSOR", shape->filter.tensor},
        {"RING_SLOTS", shape->filter.ring_slots},
        {"LEGS", shape->filter.legs},
        {"LEG_STEPS", shape->filter.leg_steps},
        {"CHUNK_CLUSTERS", shape->filter.chunk_clusters},
        {"BAND_CLUSTERS", shape->filter.band_clusters},
        {"STORED_STEPS", shape->filter.stored_steps},
        {"KEEPS_HALVES", shape->filter.keeps_halves},
        {"PAIRWISE", shape->filter.pairwise},
        {"RESIDENT", shape->filter.resident},
        {"BLOCK_GROUPS", shape->filter.block_groups},
        {"GANGS", shape->slicing.gangs},
        {"LANE_FEATURES", shape->slicing.lane_features},
        {"STRIP_FEATURES", shape->strips.features},
        {"STRIP_SHARERS", shape->strips.sharers},
        {"STRIP_SIZE", shape->strips.group_size},
        {"IS_HOPPER", gb_device_about(engine->device)->compute_capability == KMEANS_HOPPER},
        {"DEPTH", shape->depth},
        {"SHARERS", shape->sharers},
        {"ORDERED_ITERATIONS", shape->ordered_iterations},
        {"ORDER_SIZE", shape->order_size},
        {"BINS", shape->bins},
        {"WINDOW", shape->window},
        {"UPDATE_SIZE", shape->update_size},
        {"CENTROID_ITEMS", shape->centroid_items},
        {"RUN_POINTS", shape->run},
        {0},
    };
    const kmeans_cpu_build *cpu =
        cpu_build(gb_device_about(engine->device)->isa, engine->points->type);
    /* Without tensor cores the filter only serves tests, and PoCL 3.1 loses its way among the
     * barriers once they have been through the optimiser. */
    bool stands_in = shape->method == KMEANS_FILTERED && !shape->filter.tensor;
    gb_source source = {.file = kmeans_kernel_file(shape),
                        .options = stands_in ? "-cl-opt-disable" : NULL,
                        .defines = defines,
                        .cpu_kernels = cpu->kernels,
                        .cpu_constants = is,
                        .cpu_scratch_bytes = cpu->scratch_bytes(is),
                        .zeroes_cpu_scratch = true};
    if (gb_program_build(engine->device, &source, &engine->program))
        return gb_failure();
    return kmeans_find_kernels(engine);
}

/* Only the cpu device has such tiles, and only later iterations gain by them. */
static gb_status open_kept(kmeans_engine *engine, double other_bytes) {
    const gb_device_info *info = gb_device_about(engine->device);
    kmeans_constants *is = &engine->constants;
    size_t bytes = cpu_build(info->isa, engine->points->type)->kept_bytes(is, engine->points->rows);
    is->keeps_tiles = info->runs_c && is->keeps_sums &&
                      gb_int(&engine->problem->params, "iterations") > 1 &&
                      kmeans_can_keep(engine->device, engine->points, bytes, other_bytes);
    return is->keeps_tiles ? kmeans_open_kept(engine->device, engine->points, bytes, &engine->kept)
                           : GB_OK;
}

static kmeans_constants constants_of(const gb_case *problem, kmeans_request request) {
    const gb_array *points = &problem->inputs[0].array;
    const int32_t *limbs = problem->derived[KMEANS_LIMBS].array.data;
    int64_t k = gb_int(&problem->params, "k");
    return (kmeans_constants){
        .features = (int)points->cols,
        .clusters = (int)k,
        .label_bytes = kmeans_label_bytes(k),
        .point_stride = request.in_place ? points->row_stride : points->cols,
        .feature_stride = request.in_place ? points->col_stride : 1,
        .exact = request.exact,
        .keeps_sums = request.may_keep_sums,
        .prunes = request.prunes,
        .limbs = request.exact ? limbs[0] : 1,
        .unit_limb = request.exact ? limbs[1] : 0,
        .has_outliers = limbs[2],
    };
}

gb_status kmeans_engine_open(kmeans_engine *engine, const gb_setup *setup, kmeans_request request) {
    gb_device *device = setup->device;
    const gb_case *problem = setup->problem;
    *engine = (kmeans_engine){.device = device,
                              .problem = problem,
                              .points = &problem->inputs[0].array,
                              .in_place = request.in_place,
                              .constants = constants_of(problem, request)};
    const kmeans_constants *is = &engine->constants;
    if (kmeans_choose_shape((kmeans_task){setup, is, request.is_three_stage, request.largest_batch,
                                          request.batch_bytes},
                            &engine->shape))
        return gb_failure();
    /* A warp would add its held points twice as soon as one of them moved. */
    engine->constants.keeps_sums &= is->prunes || !engine->shape.held;

    size_t pruning_bytes = pruning_bytes_of(engine);
    size_t centroid_bytes = gb_array_bytes(&problem->derived[KMEANS_START].array);
    size_t mass_bytes = is->clusters * sizeof(int64_t);
    size_t sum_bytes = mass_bytes * is->features * is->limbs;
    double total = request.batch_bytes +
                   (double)(2 * (centroid_bytes + mass_bytes) + sum_bytes + pruning_bytes);
    double largest = fmax(request.largest_bytes, (double)gb_max(sum_bytes, pruning_bytes));
    for (int i = 0; i < KMEANS_STAGED_BUFFERS; i++) {
        double bytes = (double)staged_bytes(engine, i, request.largest_batch);
        total += bytes;
        largest = fmax(largest, bytes);
    }
    if (gb_require_memory(device, total, largest) || open_kept(engine, total) || build(engine) ||
        (kmeans_is_staged(&engine->shape) && open_staged(engine, request.largest_batch)) ||
        gb_buffer_new(device, sum_bytes, &engine->sums) ||
        gb_buffer_new(device, pruning_bytes, &engine->pruning) ||
        gb_buffer_from(device, &problem->derived[KMEANS_UNITS].array, &engine->units))
        return gb_failure();
    for (int copy = 0; copy < 2; copy++)
        if (gb_buffer_new(device, centroid_bytes, &engine->centroids[copy]) ||
            gb_buffer_new(device, mass_bytes, &engine->masses[copy]))
            return gb_failure();
    return gb_pinned_new(device, engine->points->rows * is->label_bytes,
                         (void **)&engine->host_labels);
}

gb_status kmeans_engine_restart(kmeans_engine *engine) {
    gb_device *device = engine->device;
    const gb_array *start = &engine->problem->derived[KMEANS_START].array;
    gb_step step = {.stage = "restart"};
    engine->current = engine->iteration = 0;
    engine->labelled = 0;
    if (gb_upload(device, step, engine->centroids[0], start->data, gb_array_bytes(start)) ||
        gb_fill(device, step, engine->masses[0], 0) || gb_fill(device, step, engine->sums, 0) ||
        gb_poison(device, engine->centroids[1]) || gb_poison(device, engine->masses[1]))
        return gb_failure();
    return kmeans_is_staged(&engine->shape)
               ? gb_fill(device, step, engine->staged[KMEANS_LEDGER], 0)
               : GB_OK;
}

gb_status kmeans_load_batch(kmeans_engine *engine, kmeans_batch *batch) {
    gb_array rows = gb_array_rows(engine->points, batch->first, batch->count);
    size_t extent = (size_t)kmeans_extent(&rows, rows.rows);
    if (engine->in_place ? gb_buffer_wrap(engine->device, rows.data, extent, &batch->points)
                         : gb_buffer_from(engine->device, &rows, &batch->points))
        return gb_failure();
    int copies = kmeans_is_staged(&engine->shape) && engine->constants.keeps_sums ? 2 : 1;
    return gb_buffer_new(engine->device, copies * kmeans_labels_size(engine, batch),
                         &batch->labels);
}

void *kmeans_host_labels(const kmeans_engine *engine, const kmeans_batch *batch) {
    return engine->host_labels + batch->first * engine->constants.label_bytes;
}

size_t kmeans_labels_size(const kmeans_engine *engine, const kmeans_batch *batch) {
    return batch->count * engine->constants.label_bytes;
}

gb_status kmeans_fetch_labels(kmeans_engine *engine, const kmeans_batch *batch) {
    return gb_read(engine->device, batch->labels, kmeans_host_labels(engine, batch),
                   kmeans_labels_size(engine, batch));
}

static void widen_labels(const kmeans_engine *engine, int32_t *labels) {
    const void *narrow = engine->host_labels;
    int bytes = engine->constants.label_bytes;
    int64_t n = engine->points->rows;
#pragma omp parallel for if (n > 1 << 20)
    for (int64_t i = 0; i < n; i++)
        labels[i] = bytes == 1   ? ((const uint8_t *)narrow)[i]
                    : bytes == 2 ? ((const uint16_t *)narrow)[i]
                                 : ((const int32_t *)narrow)[i];
}

gb_status kmeans_engine_read(kmeans_engine *engine, gb_array *outputs) {
    gb_array *centroids = &outputs[KMEANS_CENTROIDS], *masses = &outputs[KMEANS_MASSES];
    if (gb_read(engine->device, engine->centroids[engine->current], centroids->data,
                gb_array_bytes(centroids)) ||
        gb_read(engine->device, engine->masses[1 - engine->current], masses->data,
                gb_array_bytes(masses)))
        return gb_failure();
    widen_labels(engine, outputs[KMEANS_LABELS].data);
    return engine->shape.method == KMEANS_FILTERED ? read_rechecked(engine) : GB_OK;
}

void kmeans_describe(void *state, gb_metric *metrics) {
    const kmeans_engine *engine = state;
    if (engine->shape.method == KMEANS_FILTERED)
        metrics[0] = (gb_metric){"rechecked", (double)engine->rechecked / (double)engine->labelled};
}
