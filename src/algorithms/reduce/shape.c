#include "algorithms/reduce/shape.h"

#include "base/numbers.h"

enum {
    GPU_GROUP_SIZE = 256,
    GPU_GROUPS_PER_UNIT = 16,
    GPU_LEAST_TILE = 1 << 13,
    GPU_ITEM_SHARE = 128,   /* of a row or column; with less, merging costs more than reading */
    GPU_ROW_TEAM = 4,       /* a larger one leaves too few items along a column for long reads */
    GPU_TRIANGLE_DOWN = 32, /* with more, many idle where a column meets the diagonal */
    CPU_GROUPS_PER_UNIT = 8,
    CPU_LEAST_TILE = 1 << 16,
    LARGEST_TILE = 1 << 20, /* keeps chains of additions, and a tile that is redone, short */
    MOST_TILES = 1 << 30,
};

static int64_t power_of_two_from(int64_t x) {
    int64_t power = 1;
    while (power < x)
        power *= 2;
    return power;
}

static int levels_of(int64_t leaves) {
    return __builtin_ctzll(power_of_two_from(leaves));
}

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

static int fitting_group_size(const gb_setup *setup, int64_t wanted) {
    while (wanted > gb_device_about(setup->device)->max_group_size)
        wanted /= 2;
    return (int)wanted;
}

/* Items along a column. A team is as small as GPU_ITEM_SHARE asks, unless items would idle. */
static int64_t choose_down(const reduce_shape *shape, int op) {
    int64_t size = shape->group_size, down = 0;
    if (op == OP_ROWWISE) {
        int64_t across = least(power_of_two_from(shape->cols / GPU_ITEM_SHARE), GPU_ROW_TEAM);
        down = least(size / across, power_of_two_from(shape->rows / shape->vector));
    } else if (op == OP_SYMMETRIC) {
        down = least(power_of_two_from(shape->rows / shape->vector), GPU_TRIANGLE_DOWN);
    } else {
        down = most(power_of_two_from(shape->rows / GPU_ITEM_SHARE),
                    size / power_of_two_from(shape->cols));
    }
    return least(most(down, 1), size);
}

static void shape_for_gpu(const gb_setup *setup, const reduce_task *task, int64_t tile,
                          reduce_shape *shape) {
    int64_t size = gb_int(setup->settings, "group_size"), down = gb_int(setup->settings, "down");
    int vector = 16 / (int)gb_type_size(task->type);
    shape->file = "reduce/teams.cl";
    shape->vector = (shape->origin | shape->rows | shape->pitch) % vector ? 1 : vector;
    shape->group_size = fitting_group_size(setup, size ? size : GPU_GROUP_SIZE);
    shape->down = (int)(down ? least(down, shape->group_size) : choose_down(shape, task->op));
    gb_setting_used(setup, "group_size", shape->group_size);
    gb_setting_used(setup, "down", shape->down);

    int64_t across = shape->group_size / shape->down, steps = 0;
    int64_t batch = ITEM_BATCH_OF(task->op, shape->vector);
    if (task->op == OP_ROWWISE) {
        /* Fewer of these groups fit on a unit, and shorter ones fill the last wave better. */
        tile /= 2;
        shape->tile_rows = (int64_t)shape->down * shape->vector;
        shape->tile_cols = even_span(shape->cols, tile / shape->tile_rows, across * batch);
        steps = shape->tile_cols / (across * batch);
    } else {
        shape->tile_rows = even_span(shape->rows, tile / across, shape->down * batch);
        int64_t turns = task->op == OP_COLWISE ? 1 : most(1, tile / across / shape->tile_rows);
        shape->tile_cols = across * least(turns, gb_ceil_div(shape->cols, across));
        steps = shape->tile_cols / across * shape->tile_rows / (shape->down * batch);
    }
    int64_t diagonal =
        task->op == OP_SYMMETRIC ? gb_ceil_div(shape->tile_cols, shape->group_size) : 0;
    shape->depth = BATCH_LEVELS + steps + diagonal + levels_of(shape->group_size);
}

/* The additions to one lane for so many lines: whole batches, the rest, and a ragged line. Lanes
 * that do not fill a cache line have no batches. */
static int64_t chain_of(int64_t lines, bool has_batches) {
    return has_batches ? lines / BATCH + least(lines + 1, BATCH) : lines + 1;
}

static void shape_for_cpu(const reduce_task *task, int64_t tile, reduce_shape *shape) {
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
    shape->depth = BATCH + chain + levels_of(STRIP_LANES);
}

static int64_t tile_elements(const gb_setup *setup, int op, const reduce_shape *shape) {
    int64_t units = gb_device_about(setup->device)->compute_units;
    int64_t elements = shape->rows * shape->cols, chosen = gb_int(setup->settings, "tile");
    int64_t even = shape->for_gpu ? most(elements / (GPU_GROUPS_PER_UNIT * units), GPU_LEAST_TILE)
                                  : most(elements / (CPU_GROUPS_PER_UNIT * units), CPU_LEAST_TILE);
    /* Each row of a CPU's tile ends in atomic additions, and has a chain of its own. */
    int64_t largest =
        !shape->for_gpu && op == OP_ROWWISE && shape->rows >= STRIP_LANES && shape->cols > SHORT_ROW
            ? 16 * LARGEST_TILE
            : LARGEST_TILE;
    return most(chosen ? chosen : least(even, largest), elements / MOST_TILES);
}

static void count_tiles(const reduce_task *task, reduce_shape *shape) {
    shape->row_tiles = gb_ceil_div(shape->rows, shape->tile_rows);
    shape->col_tiles = gb_ceil_div(shape->cols, shape->tile_cols);
    shape->shares_sums = (task->op != OP_ROWWISE && shape->row_tiles > 1) ||
                         (task->op != OP_COLWISE && shape->col_tiles > 1);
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
    int64_t tile = tile_elements(setup, task->op, &shape);
    gb_setting_used(setup, "tile", tile);
    if (shape.for_gpu)
        shape_for_gpu(setup, task, tile, &shape);
    else
        shape_for_cpu(task, tile, &shape);
    count_tiles(task, &shape);
    shape.depth += shape.shares_sums;
    return shape;
}

reduce_shape reduce_naive_shape(const gb_setup *setup, const reduce_task *task) {
    reduce_shape shape = whole_block(setup, task);
    shape.file = "reduce/naive.cl";
    shape.kernel = "sum_naively";
    if (shape.for_gpu)
        shape.group_size = fitting_group_size(setup, GPU_GROUP_SIZE);
    int64_t lines = shape.for_gpu ? shape.group_size : RUN_LANES;
    shape.tile_rows = task->op == OP_ROWWISE ? lines : shape.rows;
    shape.tile_cols = task->op == OP_COLWISE ? lines : shape.cols;
    count_tiles(task, &shape);
    shape.depth =
        task->op == OP_ROWWISE ? shape.cols
        : task->op == OP_COLWISE
            ? shape.rows
            : gb_ceil_div(shape.rows * shape.cols, shape.group_size) + levels_of(shape.group_size);
    return shape;
}
