/* The layouts of teams.cl that the settings allow are listed, and a model of their time picks one.
 * Large teams read well but merge slowly, and more parts fill the GPU but must meet at the end. */
#include "algorithms/reduce/teams.h"

#include <math.h>

enum {
    USUAL_GROUP_SIZE = 256,
    LARGEST_TILE = 1 << 24,
    UNIT_ITEMS = 1024, /* that registers leave room for, with STEP_BYTES each */
    STEP_BYTES = 64,
    SECTOR_BYTES = 32,
};

typedef struct {
    const gb_device_info *info;
    int op, element_bytes;
    int64_t tile, down; /* the settings */
    reduce_shape best;
    double best_time;
} search;

static int across_of(const reduce_shape *shape) {
    return shape->group_size / shape->teams.down;
}

static int team_of(int op, const reduce_shape *shape) {
    return (op == OP_ROWWISE ? 1 : shape->teams.down) * (op == OP_COLWISE ? 1 : across_of(shape));
}

static int64_t step_rows(int op, const reduce_teams *teams) {
    return (int64_t)teams->down * (op == OP_ROWWISE ? teams->item_sums : teams->item_batch);
}

static int letter_bytes(const search *s) {
    return LETTER_WORDS_OF(8 * s->element_bytes, true) * (int)sizeof(u64);
}

/* ---- The model ---- */

/* Microseconds, fitted to an H100. Only their proportions matter. Arithmetic is for four bytes. */
static const struct {
    double step, value, level;                          /* the delays of one group */
    double unit_value, unit_line, unit_sum, unit_group; /* a unit's work for 256 items */
    double unit_bytes;                                  /* that it reads in a microsecond */
    double piece_bytes, ragged_bytes; /* lost on each piece of a column, aligned or not */
    double arrival, letter;           /* of parts */
    double narrow_loop;               /* more, where an item loops over much of one row of floats */
    double triangle_tail;             /* a share of a group's delay, since they end unevenly */
} cost = {0.23, 0.033, 0.136, 0.0166, 0.0027, 0.45, 0.055, 23200, 6, 16, 1.05, 0.18, 0.15, 0.18};

static double delay_of(const search *s, const reduce_shape *shape) {
    const reduce_teams *teams = &shape->teams;
    double width = s->element_bytes / 4.0, values = teams->item_sums * teams->item_batch;
    return (double)teams->steps * (cost.step + cost.value * values * width) +
           cost.level * width * reduce_levels_of(team_of(s->op, shape));
}

/* Of so many groups at once: the longest of three times, where those that are close add up. */
static double wave_time(const search *s, const reduce_shape *shape, double groups) {
    const reduce_teams *teams = &shape->teams;
    double width = s->element_bytes / 4.0, values = teams->item_sums * teams->item_batch;
    double steps = (double)teams->steps, share = s->op == OP_SYMMETRIC ? 0.5 : 1;
    double units = s->info->compute_units, rows = (double)shape->rows;

    double lines =
        s->element_bytes / fmin(fmin(teams->down * teams->vector, rows) * s->element_bytes, 128);
    double work = steps * share * values * (cost.unit_value * width + cost.unit_line * lines) +
                  cost.unit_sum * width * teams->item_sums + cost.unit_group;
    work *= ceil(groups / units) * shape->group_size / 256;

    double piece = (double)step_rows(s->op, teams);
    double lost = piece >= rows ? 0 : teams->vector > 1 ? cost.piece_bytes : cost.ragged_bytes;
    double bytes = (s->element_bytes + lost / piece) * share * rows * (double)shape->cols /
                   (double)(shape->row_tiles * shape->col_tiles);
    if (shape->parts > 1)
        bytes += (double)(2 * reduce_sums_in_tile(s->op, shape) * letter_bytes(s));
    return cbrt(pow(delay_of(s, shape), 3) + pow(work, 3) +
                pow(groups * bytes / units / cost.unit_bytes, 3));
}

static double time_of(const search *s, const reduce_shape *shape) {
    const reduce_teams *teams = &shape->teams;
    int values = teams->item_sums * teams->item_batch, team = team_of(s->op, shape);
    int64_t groups = shape->row_tiles * shape->col_tiles;
    int64_t wave =
        (int64_t)s->info->compute_units * UNIT_ITEMS / shape->group_size / (values > BATCH ? 2 : 1);
    int64_t waves = groups / wave, rest = groups % wave, letters = gb_ceil_div(shape->parts, team);
    double time = (double)waves * wave_time(s, shape, (double)wave) +
                  (rest ? wave_time(s, shape, (double)rest) : 0);
    if (s->op == OP_ROWWISE && teams->item_sums * s->element_bytes == 4 && shape->parts <= 4 &&
        teams->steps > 4)
        time *= 1 + cost.narrow_loop;
    if (s->op == OP_SYMMETRIC)
        time += cost.triangle_tail * delay_of(s, shape);
    double meeting = cost.letter * (double)letters * teams->item_sums +
                     cost.level * reduce_levels_of(least(team, shape->parts));
    return time + (shape->parts > 1 ? cost.arrival + meeting * s->element_bytes / 4 : 0);
}

/* ---- The layouts ---- */

/* From tiles of one step, this makes some of about so many, and keeps them if they are the best. */
static void try_steps(search *s, reduce_shape shape, int64_t steps) {
    steps = least(steps, LARGEST_TILE / (shape.tile_rows * shape.tile_cols));
    steps = most(steps, shape.row_tiles * shape.col_tiles / REDUCE_MOST_TILES + 1);
    int64_t tall =
        s->op == OP_ROWWISE ? 1 : gb_ceil_div(shape.row_tiles, gb_ceil_div(shape.row_tiles, steps));
    int64_t wide = s->op == OP_COLWISE
                       ? 1
                       : gb_ceil_div(shape.col_tiles, gb_ceil_div(shape.col_tiles, steps / tall));
    shape.tile_rows *= tall;
    shape.tile_cols *= wide;
    shape.teams.steps = tall * wide;
    reduce_count_tiles(s->op, &shape);
    /* In a loop, smaller steps leave memory idle, and larger ones of doubles take its registers. */
    int bytes = shape.teams.item_sums * shape.teams.item_batch * s->element_bytes;
    bool loops_well = bytes == (shape.teams.item_sums == 4 ? 2 * STEP_BYTES : STEP_BYTES);
    double time = time_of(s, &shape) * (loops_well || shape.teams.steps == 1 ? 1 : 2);
    if (time < s->best_time) {
        s->best = shape;
        s->best_time = time;
    }
}

static void try_down(search *s, reduce_shape shape, int64_t down) {
    static const double groups_per_unit[] = {0, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 16, 32};
    reduce_teams *teams = &shape.teams;
    teams->down = (int)least(down, shape.group_size);
    shape.tile_rows = step_rows(s->op, teams);
    shape.tile_cols =
        (int64_t)across_of(&shape) * (s->op == OP_ROWWISE ? teams->item_batch : teams->item_sums);
    reduce_count_tiles(s->op, &shape);
    if (s->tile) {
        try_steps(s, shape, s->tile / (shape.tile_rows * shape.tile_cols));
        return;
    }
    int64_t bands = shape.row_tiles * shape.col_tiles / shape.parts;
    for (size_t i = 0; i < sizeof groups_per_unit / sizeof *groups_per_unit; i++) {
        int64_t groups = (int64_t)(groups_per_unit[i] * s->info->compute_units);
        try_steps(s, shape, gb_ceil_div(shape.parts, most(1, groups / bands)));
    }
}

static void try_items(search *s, reduce_shape shape, int sums, int batch) {
    enum { TRIANGLE_DOWN = 32 }; /* with more, many idle where a column meets the diagonal */
    shape.teams.item_sums = sums;
    shape.teams.item_batch = batch;
    /* An estimate and its note of doubt for each sum, and a row that pads them. */
    size_t item_bytes = (size_t)(sums + 1) * (letter_bytes(s) + 1);
    while (shape.group_size > 32 && shape.group_size * item_bytes > s->info->local_memory_bytes)
        shape.group_size /= 2;
    if (s->down || s->op == OP_SYMMETRIC) {
        try_down(s, shape, s->down ? s->down : TRIANGLE_DOWN);
        return;
    }
    int narrowest = s->op == OP_ROWWISE ? 1 : SECTOR_BYTES / s->element_bytes / shape.teams.vector;
    for (int down = shape.group_size; down > 0; down /= 2)
        if (down >= narrowest || 2 * down * batch > shape.rows)
            try_down(s, shape, down);
    /* Just enough for a column, or half of one. */
    for (int64_t pieces = 1; pieces <= 2; pieces++)
        try_down(s, shape, gb_ceil_div(shape.rows, pieces * (s->op == OP_ROWWISE ? sums : batch)));
}

static void try_group_size(search *s, reduce_shape shape, int size) {
    int fewest = s->op == OP_ROWWISE ? shape.teams.vector : 1;
    shape.group_size = size;
    try_items(s, shape, fewest, fewest > 1 ? BATCH / 4 : BATCH);
    try_items(s, shape, fewest, BATCH / 2);
    if (fewest == 1 && (s->op == OP_ROWWISE || s->op == OP_COLWISE))
        try_items(s, shape, 2, STEP_BYTES / 2 / s->element_bytes);
}

/* Sums of one batch go to an item each, which takes several if they are short and plenty. */
static void take_whole_batches(search *s, reduce_shape shape, int size, int length) {
    bool by_rows = s->op == OP_ROWWISE;
    int64_t filling =
        shape.rows * shape.cols / length / (UNIT_ITEMS * (int64_t)s->info->compute_units);
    int sums = 1;
    while (2 * sums * length <= BATCH && 2 * sums <= least(filling, 8))
        sums *= 2;
    shape.group_size = size;
    shape.teams = (reduce_teams){
        .vector = by_rows ? 1 : shape.teams.vector, .item_sums = sums, .item_batch = length};
    try_down(s, shape, by_rows ? size : 1);
}

void reduce_choose_teams(const gb_setup *setup, const reduce_task *task, reduce_shape *shape) {
    search s = {.info = gb_device_about(setup->device),
                .op = task->op,
                .element_bytes = (int)gb_type_size(task->type),
                .tile = gb_int(setup->settings, "tile"),
                .down = gb_int(setup->settings, "down"),
                .best_time = INFINITY};
    int vector = 16 / s.element_bytes, chosen = (int)gb_int(setup->settings, "group_size");
    int size = reduce_fitting_group_size(setup, chosen ? chosen : USUAL_GROUP_SIZE);
    int64_t length = s.op == OP_ROWWISE   ? shape->cols
                     : s.op == OP_COLWISE ? shape->rows
                                          : INT64_MAX;
    shape->file = "reduce/teams.cl";
    shape->teams.vector = (shape->origin | shape->rows | shape->pitch) % vector ? 1 : vector;
    if (length <= BATCH && (!s.down || s.down == (s.op == OP_ROWWISE ? size : 1))) {
        take_whole_batches(&s, *shape, size, (int)length);
    } else {
        try_group_size(&s, *shape, size);
        if (!chosen)
            try_group_size(&s, *shape, size / 2);
    }
    *shape = s.best;
    gb_setting_used(setup, "tile", shape->tile_rows * shape->tile_cols);
    gb_setting_used(setup, "group_size", shape->group_size);
    gb_setting_used(setup, "down", shape->teams.down);

    int team = team_of(s.op, shape), levels = reduce_levels_of(team);
    int64_t diagonal =
        s.op == OP_SYMMETRIC ? gb_ceil_div(shape->tile_cols, team) * shape->teams.vector + 1 : 0;
    int64_t of_parts = shape->parts > 1 ? gb_ceil_div(shape->parts, team) + levels : 0;
    shape->depth = BATCH_LEVELS + shape->teams.steps + diagonal + levels + of_parts;
}
