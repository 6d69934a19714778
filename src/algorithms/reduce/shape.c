#include "algorithms/reduce/shape.h"

#include "algorithms/reduce/teams.h"
#include "base/numbers.h"

enum {
    NAIVE_GROUP_SIZE = 256,
    CPU_GROUPS_PER_UNIT = 8,
    CPU_LEAST_TILE = 1 << 16,
    LARGEST_TILE = 1 << 20, /* keeps chains of additions, and a tile that is redone, short */
};

/* The span, a multiple of step, that cuts a length into equal pieces of about the wanted size. */
static int64_t even_span(int64_t length, int64_t wanted, int64_t step) {
    int64_t pieces = most(1, (length + wanted / 2) / most(wanted, step));
    return gb_round_up(gb_ceil_div(length, pieces), step);
}

static reduce_shape whole_block(const gb_setup *setup, const reduce_task *task) {
    return (reduce_shape){.for_gpu = !gb_device_about(setup->device)->is_cpu,
                          .origin = task->block.col * task->pitch + task->block.row,
                          .rows = task->block.rows,
                          .cols = task->block.cols,
                          .pitch = task->pitch,
                          .group_size = 1};
}

/* The additions to one lane for so many lines: whole batches, the rest, and a ragged line. Lanes
 * that do not fill a cache line have no batches. */
static int64_t chain_of(int64_t lines, bool has_batches) {
    return has_batches ? lines / BATCH + least(lines + 1, BATCH) : lines + 1;
}

static int64_t tile_elements(const gb_setup *setup, int op, const reduce_shape *shape) {
    int64_t units = gb_device_about(setup->device)->compute_units;
    int64_t elements = shape->rows * shape->cols, chosen = gb_int(setup->settings, "tile");
    /* Each row of a tile ends in atomic additions, and has a chain of its own. */
    bool splits_rows = op == OP_ROWWISE && shape->cols > SHORT_ROW;
    int64_t smallest = splits_rows ? 4 * CPU_LEAST_TILE : CPU_LEAST_TILE;
    int64_t largest = splits_rows && shape->rows >= STRIP_LANES ? 16 * LARGEST_TILE : LARGEST_TILE;
    int64_t even = most(elements / (CPU_GROUPS_PER_UNIT * units), smallest);
    return most(chosen ? chosen : least(even, largest), elements / REDUCE_MOST_TILES);
}

static void shape_for_cpu(const gb_setup *setup, const reduce_task *task, reduce_shape *shape) {
    int64_t tile = tile_elements(setup, task->op, shape);
    gb_setting_used(setup, "tile", tile);
    bool by_rows = task->op == OP_SUM || task->op == OP_ROWWISE;
    shape->file = "reduce/serial/opencl.cl";
    shape->tile_rows = by_rows ? STRIP_LANES : even_span(shape->rows, tile, RUN_LANES);
    int height = (int)least(shape->tile_rows, shape->rows);
    bool has_short_rows = task->op == OP_ROWWISE && shape->cols <= SHORT_ROW;
    if (has_short_rows)
        shape->tile_rows *= most(1, tile / (STRIP_LANES * shape->cols));
    bool has_groups = task->op == OP_SYMMETRIC || height <= WHOLE_COLUMN;
    int64_t step = by_rows || height <= SHORT_COLUMN ? RUN_LANES : has_groups ? WHOLE_GROUP : 1;
    shape->tile_cols = even_span(shape->cols, tile / height, step);

    int64_t chain = 0, runs = task->no_diag ? 2 : 1;
    int64_t diagonal = least(height, shape->tile_cols);
    if (task->op == OP_SYMMETRIC) {
        /* Columns that go in groups need fewer than one by one, and the rest covers their batch. */
        chain = shape->tile_cols * chain_of(height / RUN_LANES, true) + diagonal;
    } else if (by_rows) {
        /* Only a tile of whole columns has more lanes than rows. */
        int lanes = lanes_for_rows(height, shape->pitch);
        bool fills = shape->pitch == height ? lanes % BATCH == 0 : shape->rows % BATCH == 0;
        chain = runs * chain_of(shape->tile_cols / (lanes / height), fills) +
                (task->no_diag ? diagonal : 0);
    } else {
        /* A whole column, or the last tile of a long one, has chains of up to SHORT_COLUMN. */
        chain = most(runs * chain_of(height / RUN_LANES, true), least(height, SHORT_COLUMN));
    }
    if (has_short_rows)
        chain = most(chain, shape->cols);
    reduce_count_tiles(task->op, shape);
    shape->depth = BATCH + chain + reduce_levels_of(STRIP_LANES) + (shape->parts > 1);
}

reduce_shape reduce_tiled_shape(const gb_setup *setup, const reduce_task *task) {
    reduce_shape shape = whole_block(setup, task);
    shape.kernel = "sum_tiles";
    shape.for_gpu |=
        !gb_device_about(setup->device)->runs_c && gb_is(setup->settings, "shape", "gpu");
    if (task->op == OP_SUM && !task->no_diag && (shape.rows == shape.pitch || shape.cols == 1)) {
        int64_t elements = shape.rows * shape.cols;
        shape.pitch = shape.rows = shape.for_gpu ? elements : 1;
        shape.cols = shape.for_gpu ? 1 : elements;
    }
    if (shape.for_gpu)
        reduce_choose_teams(setup, task, &shape);
    else
        shape_for_cpu(setup, task, &shape);
    return shape;
}

reduce_shape reduce_naive_shape(const gb_setup *setup, const reduce_task *task) {
    reduce_shape shape = whole_block(setup, task);
    shape.file = "reduce/naive.cl";
    shape.kernel = "sum_naively";
    if (shape.for_gpu)
        shape.group_size = reduce_fitting_group_size(setup, NAIVE_GROUP_SIZE);
    int64_t lines = shape.for_gpu ? shape.group_size : RUN_LANES;
    shape.tile_rows = task->op == OP_ROWWISE ? lines : shape.rows;
    shape.tile_cols = task->op == OP_COLWISE ? lines : shape.cols;
    reduce_count_tiles(task->op, &shape);
    shape.depth = task->op == OP_ROWWISE ? shape.cols
                  : task->op == OP_COLWISE
                      ? shape.rows
                      : gb_ceil_div(shape.rows * shape.cols, shape.group_size) +
                            reduce_levels_of(shape.group_size);
    return shape;
}
