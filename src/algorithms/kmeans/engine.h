/* What every variant has on its device: the program, the centroids and the sums. A variant adds
 * the points, in one batch or many. */
#ifndef KMEANS_ENGINE_H
#define KMEANS_ENGINE_H

#include "algorithms/kmeans/kept.h"
#include "algorithms/kmeans/kmeans.h"
#include "algorithms/kmeans/shape.h"

typedef struct {
    gb_buffer *points, *labels;
    int64_t first, count;
} kmeans_batch;

enum { KMEANS_MOST_PASSES = 7 };

/* In the order of the staged kernels' arguments. */
typedef enum {
    KMEANS_LIST,
    KMEANS_LEDGER,
    KMEANS_FRAME,
    KMEANS_PACKED,
    KMEANS_HALVES,
    KMEANS_STAGED_BUFFERS,
} kmeans_staged_buffer;

typedef struct {
    gb_device *device;
    const gb_case *problem;
    const gb_array *points;
    bool in_place; /* batches are windows on the input, not copies */
    kmeans_constants constants;
    kmeans_shape shape;
    gb_program *program;
    gb_kernel *kernels[KMEANS_MOST_PASSES], *update;
    /* An iteration reads copy `current` of the centroids, counts into that copy of the masses,
     * and prepares the other copies for the next. */
    gb_buffer *centroids[2], *masses[2];
    int current, iteration;
    gb_buffer *units, *sums, *pruning, *staged[KMEANS_STAGED_BUFFERS];
    kmeans_kept kept;
    int64_t labelled, rechecked; /* points, since the restart */
    char *host_labels;           /* as narrow as the device's */
} kmeans_engine;

typedef struct {
    bool is_three_stage, exact, in_place;
    bool may_keep_sums, prunes;        /* both need all the points in one batch */
    int64_t largest_batch;             /* in points */
    double batch_bytes, largest_bytes; /* what the variant will allocate, and its largest buffer */
} kmeans_request;

/* The fewest bytes that hold every label and the poison. */
int kmeans_label_bytes(int64_t clusters);

/* From the first value of count points to their last, as they lie in the input. */
double kmeans_extent(const gb_array *points, int64_t count);

gb_status kmeans_engine_open(kmeans_engine *engine, const gb_setup *setup, kmeans_request request);
gb_status kmeans_engine_restart(kmeans_engine *engine);

/* Makes the buffers of a batch whose first and count are set, and puts its points there. */
gb_status kmeans_load_batch(kmeans_engine *engine, kmeans_batch *batch);

/* Where a batch's labels belong in host_labels, and their size. */
void *kmeans_host_labels(const kmeans_engine *engine, const kmeans_batch *batch);
size_t kmeans_labels_size(const kmeans_engine *engine, const kmeans_batch *batch);

/* Brings a batch's labels to host_labels; kmeans_engine_read needs them all there. */
gb_status kmeans_fetch_labels(kmeans_engine *engine, const kmeans_batch *batch);
gb_status kmeans_engine_read(kmeans_engine *engine, gb_array *outputs);

/* A variant's `describe`, for a state that begins with its engine. */
void kmeans_describe(void *state, gb_metric *metrics);

#endif
