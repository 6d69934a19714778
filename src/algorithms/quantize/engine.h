/* Runs a case on a device. Set-up learns nothing about the values: it only uploads them. */
#ifndef QUANTIZE_ENGINE_H
#define QUANTIZE_ENGINE_H

#include <glib.h>

#include "algorithms/quantize/quantize.h"
#include "algorithms/quantize/shape.h"

typedef struct {
    gb_kernel *count_digits, *scan_rows, *move_keys, *sum_blocks, *start_levels, *move_levels,
        *weigh_levels, *judge;
    gb_buffer *sorted, *digit_counts, *digit_rows, *total, *block_sums, *row_sums, *binade_ends;
    gb_buffer *squares, *shares, *progress;
    gb_sequence *beginning; /* the sort, the prefix sums and the first levels */
    progress *host_progress;
    float *host_history;
    int64_t row; /* of the latest iteration, in `progress` and the engine's `levels` */
} quantize_trainer;

typedef struct {
    gb_device *device;
    quantize_task task;
    quantize_shape shape;
    bool uses_cells;
    gb_kernel *sift, *pick_bin, *describe_codes, *fill_cells, *quantize, *dequantize;
    gb_buffer *values, *codes, *restored;
    gb_buffer *survey, *histogram, *levels, *code_values, *boundaries, *edges, *cells;
    gb_sequence *search; /* for the threshold */
    GArray *recording;   /* while there is one, launches go there */
    quantize_trainer trainer;
} quantize_engine;

gb_status quantize_open_table(void *state, const gb_setup *setup);
gb_status quantize_open_direct(void *state, const gb_setup *setup);
gb_status quantize_restart(void *state);
gb_status quantize_iterate(void *state, int iteration);
gb_status quantize_read(void *state, gb_array *outputs);

#endif
