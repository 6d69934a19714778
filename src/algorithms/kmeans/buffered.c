/* The fused pass over chunks. The pool keeps as many chunks as it can; the others take turns in a
 * ring of slots, so that one chunk's upload, another's kernel and a third's labels overlap. */
#include <inttypes.h>
#include <string.h>

#include "algorithms/kmeans/copiers.h"
#include "algorithms/kmeans/variants.h"
#include "base/host.h"
#include "base/numbers.h"
#include "base/text.h"

enum { COMPUTE_QUEUE, UPLOAD_QUEUE, DOWNLOAD_QUEUE };
enum { MOST_CHUNKS = 1 << 16, USUAL_CHUNK = 16 << 20, LEAST_CHUNK = 4 << 20 };

typedef struct {
    bool in_place, is_ring;
    int64_t chunk_points, chunks, resident, slots;
    int64_t point_bytes, label_bytes; /* of one point */
} pool_plan;

static int64_t pool_bytes(const gb_setup *setup) {
    const gb_device_info *info = gb_device_about(setup->device);
    /* The rest is for the sums and the driver, and on a CPU for the input itself. */
    int64_t usable =
        (int64_t)(info->is_cpu ? info->memory_bytes / 4 : gb_free_memory(setup->device) / 4 * 3);
    int64_t given = gb_int(setup->settings, "device_memory");
    return given ? gb_min(given, usable) : usable;
}

/* A ring's chunks shrink to fit the host's cache, unless they would be too small or too many. */
static int64_t chunk_bytes_of(const gb_setup *setup, bool is_ring) {
    int64_t given = gb_int(setup->settings, "chunk"), cached = kmeans_cached_stage_bytes();
    int64_t total = (int64_t)gb_array_bytes(&setup->problem->inputs[0].array);
    if (given)
        return given;
    bool shrinks = is_ring && cached >= LEAST_CHUNK && total / LEAST_CHUNK < MOST_CHUNKS / 2;
    return shrinks && cached < USUAL_CHUNK ? LEAST_CHUNK : USUAL_CHUNK;
}

static gb_status plan_pool(const gb_setup *setup, pool_plan *plan) {
    const gb_array *points = &setup->problem->inputs[0].array;
    int64_t n = points->rows, pool = pool_bytes(setup);
    int64_t largest = (int64_t)gb_device_about(setup->device)->max_allocation_bytes;
    plan->point_bytes = points->cols * (int64_t)gb_type_size(points->type);
    plan->label_bytes = kmeans_label_bytes(gb_int(&setup->problem->params, "k"));
    int64_t bytes_each = plan->point_bytes + plan->label_bytes, pool_points = pool / bytes_each;
    plan->is_ring = gb_is(setup->settings, "staging", "ring") ||
                    gb_device_about(setup->device)->is_cpu ||
                    (n - pool_points) * plan->point_bytes > (int64_t)gb_host_memory() / 4;
    bool streams = kmeans_wants_gpu_shape(setup) && n > pool_points;
    int64_t fitting =
        gb_min(chunk_bytes_of(setup, plan->is_ring && streams), largest) / plan->point_bytes;
    plan->chunk_points = gb_clamp(fitting, 1, n);
    /* A chunk of a file that is stored feature by feature reaches across the whole file. */
    plan->in_place = !kmeans_wants_gpu_shape(setup) &&
                     kmeans_extent(points, plan->chunk_points) <= (double)largest;

    bool all_fit = plan->in_place || n <= pool_points;
    if (!all_fit && pool_points < KMEANS_RING_SLOTS)
        return gb_fail(GB_UNSUPPORTED, "needs a pool of at least %s, and device_memory is %s",
                       gb_bytes_text((double)(gb_min(n, KMEANS_RING_SLOTS) * bytes_each)).text,
                       gb_bytes_text((double)pool).text);
    if (!all_fit)
        plan->chunk_points = gb_min(plan->chunk_points, pool_points / KMEANS_RING_SLOTS);
    plan->chunks = gb_ceil_div(n, plan->chunk_points);
    plan->slots = all_fit ? 0 : KMEANS_RING_SLOTS;
    plan->resident = all_fit ? plan->chunks : pool_points / plan->chunk_points - plan->slots;
    if (plan->chunks > MOST_CHUNKS)
        return gb_fail(GB_UNSUPPORTED,
                       "needs %" PRId64
                       " chunks, and the limit is %d: raise chunk or device_memory",
                       plan->chunks, MOST_CHUNKS);
    return GB_OK;
}

/* Resident chunks are spread evenly, so that their kernels hide behind the others' uploads. */
static gb_status open_chunks(kmeans_buffered *self, const pool_plan *plan) {
    self->chunk_count = (int)plan->chunks;
    if (gb_host_new(self->engine.device, plan->chunks * sizeof *self->chunks,
                    (void **)&self->chunks))
        return gb_failure();
    for (int64_t i = 0; i < plan->chunks; i++) {
        kmeans_chunk *chunk = &self->chunks[i];
        chunk->batch.first = i * plan->chunk_points;
        chunk->batch.count =
            gb_min(plan->chunk_points, self->engine.points->rows - chunk->batch.first);
        chunk->is_resident =
            (i + 1) * plan->resident / plan->chunks > i * plan->resident / plan->chunks;
        if (chunk->is_resident && kmeans_load_batch(&self->engine, &chunk->batch))
            return gb_failure();
    }
    return GB_OK;
}

static gb_array rows_of(const kmeans_buffered *self, int index) {
    const kmeans_batch *batch = &self->chunks[index].batch;
    return gb_array_rows(self->engine.points, batch->first, batch->count);
}

/* With a stage for every streamed chunk, each is copied to pinned memory once and stays there.
 * An input too large for that goes through a short ring, at the speed of the host's copying. */
static gb_status open_ring(kmeans_buffered *self, const gb_setup *setup, const pool_plan *plan) {
    gb_device *device = setup->device;
    int64_t chunk_bytes = plan->chunk_points * plan->point_bytes;
    int64_t stages = plan->is_ring ? KMEANS_RING_STAGES : plan->chunks - plan->resident;
    self->is_ring = plan->is_ring;
    self->is_cached = chunk_bytes <= kmeans_cached_stage_bytes();
    self->slot_count = (int)plan->slots;
    self->stage_count = (int)stages;
    char *pinned = NULL;
    if (gb_host_new(device, stages * sizeof *self->stages, (void **)&self->stages) ||
        gb_pinned_new(device, stages * chunk_bytes, (void **)&pinned))
        return gb_failure();
    for (int64_t i = 0; i < stages; i++)
        self->stages[i].memory = pinned + i * chunk_bytes;
    for (int i = 0, stage = 0; i < self->chunk_count && !self->is_ring; i++) {
        gb_array rows = rows_of(self, i);
        if (!self->chunks[i].is_resident)
            gb_array_pack(&rows, self->stages[stage++].memory);
    }
    for (int i = 0; i < self->slot_count; i++)
        if (gb_buffer_new(device, chunk_bytes, &self->slots[i].points) ||
            gb_buffer_new(device, plan->chunk_points * plan->label_bytes, &self->slots[i].labels))
            return gb_failure();
    return GB_OK;
}

gb_status kmeans_open_buffered(void *state, const gb_setup *setup) {
    kmeans_buffered *self = state;
    pool_plan plan = {0};
    if (plan_pool(setup, &plan))
        return gb_failure();
    int64_t pooled = gb_min((plan.resident + plan.slots) * plan.chunk_points,
                            setup->problem->inputs[0].array.rows);
    kmeans_request request = {
        .exact = true,
        .in_place = plan.in_place,
        .largest_batch = plan.chunk_points,
        .batch_bytes =
            (double)(pooled * (plan.label_bytes + (plan.in_place ? 0 : plan.point_bytes))),
        .largest_bytes = (double)(plan.chunk_points * plan.point_bytes),
    };
    if (kmeans_engine_open(&self->engine, setup, request) || open_chunks(self, &plan))
        return gb_failure();
    return plan.slots ? open_ring(self, setup, &plan) : GB_OK;
}

gb_status kmeans_buffered_restart(void *state) {
    kmeans_buffered *self = state;
    kmeans_engine *engine = &self->engine;
    self->streamed = 0;
    for (int i = 0; i < self->chunk_count; i++) {
        const kmeans_batch *batch = &self->chunks[i].batch;
        if (!self->chunks[i].is_resident)
            memset(kmeans_host_labels(engine, batch), 0xff, kmeans_labels_size(engine, batch));
        else if (gb_poison(engine->device, batch->labels))
            return gb_failure();
    }
    for (int i = 0; i < self->slot_count; i++)
        if (gb_poison(engine->device, self->slots[i].labels))
            return gb_failure();
    return kmeans_engine_restart(engine);
}

static gb_step step_of(const char *stage, int queue, int chunk) {
    return (gb_step){.stage = stage, .queue = queue, .has_chunk = true, .chunk = chunk};
}

/* One stage is being uploaded and the next is queued or about to be. The others are filled. */
static gb_status stage_ahead(kmeans_buffered *self, kmeans_copiers *copiers) {
    for (; self->next_staged < self->chunk_count &&
           self->staged < self->streamed + KMEANS_RING_STAGES - 1;
         self->next_staged++) {
        if (self->chunks[self->next_staged].is_resident)
            continue;
        const kmeans_stage *stage = &self->stages[self->staged++ % KMEANS_RING_STAGES];
        if (gb_host_wait(self->engine.device, stage->uploaded))
            return gb_failure();
        kmeans_order_copy(copiers, rows_of(self, self->next_staged), stage->memory);
    }
    kmeans_await_copy(copiers);
    return GB_OK;
}

static gb_status upload_chunk(kmeans_buffered *self, int index, const kmeans_slot *slot) {
    gb_device *device = self->engine.device;
    kmeans_stage *stage = &self->stages[self->streamed % self->stage_count];
    gb_array rows = rows_of(self, index);
    if (gb_queue_wait(device, UPLOAD_QUEUE, slot->computed) ||
        gb_upload(device, step_of("upload", UPLOAD_QUEUE, index), slot->points, stage->memory,
                  gb_array_bytes(&rows)))
        return gb_failure();
    stage->uploaded = gb_last_event(device);
    return GB_OK;
}

static gb_status stream_chunk(kmeans_buffered *self, int index) {
    kmeans_engine *engine = &self->engine;
    gb_device *device = engine->device;
    kmeans_slot *slot = &self->slots[self->streamed % self->slot_count];
    kmeans_batch batch = self->chunks[index].batch;
    batch.points = slot->points;
    batch.labels = slot->labels;
    if (upload_chunk(self, index, slot) ||
        gb_queue_wait(device, COMPUTE_QUEUE, gb_last_event(device)) ||
        gb_queue_wait(device, COMPUTE_QUEUE, slot->downloaded) ||
        kmeans_assign(engine, step_of(NULL, COMPUTE_QUEUE, index), &batch))
        return gb_failure();
    slot->computed = gb_last_event(device);
    if (gb_queue_wait(device, DOWNLOAD_QUEUE, slot->computed) ||
        gb_download(device, step_of("download", DOWNLOAD_QUEUE, index), batch.labels,
                    kmeans_host_labels(engine, &batch), kmeans_labels_size(engine, &batch)))
        return gb_failure();
    slot->downloaded = gb_last_event(device);
    self->streamed++;
    return GB_OK;
}

static gb_status assign_chunks(void *state, kmeans_copiers *copiers) {
    kmeans_buffered *self = state;
    self->next_staged = 0;
    self->staged = self->streamed;
    for (int i = 0; i < self->chunk_count; i++) {
        const kmeans_chunk *chunk = &self->chunks[i];
        if (chunk->is_resident
                ? kmeans_assign(&self->engine, step_of(NULL, COMPUTE_QUEUE, i), &chunk->batch)
                : (self->is_ring && stage_ahead(self, copiers)) || stream_chunk(self, i))
            return gb_failure();
    }
    return GB_OK;
}

gb_status kmeans_buffered_iterate(void *state, int iteration) {
    (void)iteration;
    kmeans_buffered *self = state;
    gb_array largest = rows_of(self, 0);
    bool has_team = self->is_ring && !gb_device_about(self->engine.device)->runs_c;
    if (kmeans_with_copiers(&largest, has_team, self->is_cached, assign_chunks, self))
        return gb_failure();
    return kmeans_update(&self->engine);
}

gb_status kmeans_buffered_read(void *state, gb_array *outputs) {
    kmeans_buffered *self = state;
    for (int i = 0; i < self->chunk_count; i++)
        if (self->chunks[i].is_resident &&
            kmeans_fetch_labels(&self->engine, &self->chunks[i].batch))
            return gb_failure();
    return kmeans_engine_read(&self->engine, outputs);
}

double kmeans_buffered_transfer_bytes(void *state) {
    const kmeans_buffered *self = state;
    const gb_array *points = self->engine.points;
    int64_t streamed = 0;
    for (int i = 0; i < self->chunk_count; i++)
        streamed += self->chunks[i].is_resident ? 0 : self->chunks[i].batch.count;
    gb_array rows = gb_array_rows(points, 0, streamed);
    return (double)gb_array_bytes(&rows) *
           (double)gb_int(&self->engine.problem->params, "iterations");
}
