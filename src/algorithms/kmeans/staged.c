/* The buffers that the tiled and filtered methods need beside the engine's. */
#include <stdlib.h>

#include "algorithms/kmeans/engine.h"
#include "algorithms/kmeans/frame.h"
#include "base/list.h"
#include "base/numbers.h"
#include "kmeans/staged/layout.h"

int64_t kmeans_packed_clusters(int64_t clusters) {
    int64_t block = (int64_t)MOST_BLOCK_BANDS * BAND_CLUSTERS;
    return gb_round_up(clusters, BAND_CLUSTERS) + block;
}

static gb_array frame_shape(const kmeans_engine *engine) {
    bool is_used = engine->shape.method == KMEANS_FILTERED;
    int64_t shifts = is_used ? gb_round_up(engine->constants.features, STEP_FEATURES) : 0;
    return gb_vector(engine->points->type, FRAME_SHIFTS + shifts);
}

size_t kmeans_staged_bytes(const kmeans_engine *engine, kmeans_staged_buffer which,
                           int64_t largest_batch) {
    const kmeans_constants *is = &engine->constants;
    gb_array frame = frame_shape(engine);
    bool filters = engine->shape.method == KMEANS_FILTERED;
    size_t places = filters ? kmeans_packed_clusters(is->clusters) : 1;
    const size_t bytes[] = {
        [KMEANS_LIST] = largest_batch * sizeof(entry),
        [KMEANS_COUNTS] = is->clusters * sizeof(i64),
        [KMEANS_CURSORS] = is->clusters * sizeof(i64),
        [KMEANS_LEDGER] = sizeof(ledger),
        [KMEANS_FRAME] = gb_array_bytes(&frame),
        [KMEANS_PACKED] = places * gb_round_up(is->features, STEP_FEATURES) * sizeof(u16),
        [KMEANS_HALF_NORMS] = places * sizeof(float),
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

gb_status kmeans_staged_open(kmeans_engine *engine, int64_t largest_batch) {
    for (int i = 0; i < KMEANS_STAGED_BUFFERS; i++)
        if (i == KMEANS_FRAME
                ? upload_frame(engine)
                : gb_buffer_new(engine->device, kmeans_staged_bytes(engine, i, largest_batch),
                                &engine->staged[i]))
            return gb_failure();
    return GB_OK;
}

gb_status kmeans_staged_restart(kmeans_engine *engine, gb_step step) {
    if (gb_fill(engine->device, step, engine->staged[KMEANS_COUNTS], 0))
        return gb_failure();
    return gb_fill(engine->device, step, engine->staged[KMEANS_LEDGER], 0);
}

gb_status kmeans_read_rechecked(kmeans_engine *engine) {
    ledger book = {0};
    gb_status status = gb_read(engine->device, engine->staged[KMEANS_LEDGER], &book, sizeof book);
    engine->rechecked = book.rechecked;
    return status;
}
