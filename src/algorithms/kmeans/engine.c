#include "algorithms/kmeans/engine.h"

#include <math.h>

int kmeans_label_bytes(int64_t clusters) {
    return clusters <= UINT8_MAX ? 1 : clusters <= UINT16_MAX ? 2 : 4;
}

double kmeans_extent(const gb_array *points, int64_t count) {
    int64_t last = (count - 1) * points->row_stride + (points->cols - 1) * points->col_stride;
    return (double)(last + 1) * (double)gb_type_size(points->type);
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
    const kmeans_recipe *recipe = &kmeans_recipes[shape->method];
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
        {"LIMBS", is->limbs},
        {"UNIT_LIMB", is->unit_limb},
        {"IN_PLACE", engine->in_place},
        {"POINT_STRIDE", is->point_stride},
        {"FEATURE_STRIDE", is->feature_stride},
        {"TEAM", shape->team},
        {"FILTERED", shape->method == KMEANS_FILTERED},
        {"TENSOR", shape->tensor},
        {"DEPTH", shape->depth},
        {"ORDER_POINTS", shape->order_points},
        {0},
    };
    const kmeans_cpu_build *cpu =
        cpu_build(gb_device_about(engine->device)->isa, engine->points->type);
    gb_source source = {.file = recipe->file,
                        .defines = defines,
                        .cpu_kernels = cpu->kernels,
                        .cpu_constants = is,
                        .cpu_scratch_bytes = cpu->scratch_bytes(is),
                        .zeroes_cpu_scratch = true};
    gb_program *program = NULL;
    if (gb_program_build(engine->device, &source, &program))
        return gb_failure();
    for (int i = 0; recipe->passes[i].stage; i++)
        if (gb_kernel_find(engine->device, program, recipe->passes[i].kernel, &engine->kernels[i]))
            return gb_failure();
    return gb_kernel_find(engine->device, program, "update", &engine->update);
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

    size_t centroid_bytes = gb_array_bytes(&problem->derived[KMEANS_START].array);
    size_t mass_bytes = is->clusters * sizeof(int64_t);
    size_t sum_bytes = mass_bytes * is->features * is->limbs;
    double total = request.batch_bytes + (double)(2 * (centroid_bytes + mass_bytes) + sum_bytes);
    double largest = fmax(request.largest_bytes, (double)sum_bytes);
    for (int i = 0; i < KMEANS_STAGED_BUFFERS; i++) {
        double bytes = (double)kmeans_staged_bytes(engine, i, request.largest_batch);
        total += bytes;
        largest = fmax(largest, bytes);
    }
    if (gb_require_memory(device, total, largest) || build(engine) ||
        (kmeans_is_staged(&engine->shape) && kmeans_staged_open(engine, request.largest_batch)) ||
        gb_buffer_new(device, sum_bytes, &engine->sums) ||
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
    engine->current = 0;
    engine->labelled = 0;
    if (gb_upload(device, step, engine->centroids[0], start->data, gb_array_bytes(start)) ||
        gb_fill(device, step, engine->masses[0], 0) || gb_fill(device, step, engine->sums, 0) ||
        gb_poison(device, engine->centroids[1]) || gb_poison(device, engine->masses[1]))
        return gb_failure();
    return kmeans_is_staged(&engine->shape) ? kmeans_staged_restart(engine, step) : GB_OK;
}

gb_status kmeans_load_batch(kmeans_engine *engine, kmeans_batch *batch) {
    gb_array rows = gb_array_rows(engine->points, batch->first, batch->count);
    size_t extent = (size_t)kmeans_extent(&rows, rows.rows);
    if (engine->in_place ? gb_buffer_wrap(engine->device, rows.data, extent, &batch->points)
                         : gb_buffer_from(engine->device, &rows, &batch->points))
        return gb_failure();
    return gb_buffer_new(engine->device, kmeans_labels_size(engine, batch), &batch->labels);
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
    return engine->shape.method == KMEANS_FILTERED ? kmeans_read_rechecked(engine) : GB_OK;
}

void kmeans_describe(void *state, gb_metric *metrics) {
    const kmeans_engine *engine = state;
    if (engine->shape.method == KMEANS_FILTERED)
        metrics[0] = (gb_metric){"rechecked", (double)engine->rechecked / (double)engine->labelled};
}
