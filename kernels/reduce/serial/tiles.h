/* Sums on a CPU, through C or OpenCL. One thread takes a whole tile, and reads it in the order of
 * memory into a strip of totals. A lane holds a row, a short column, or a share of a triangle or of
 * one long column. Memory limits it.
 *
 * The file that includes this one defines the functions that strip.h and whole.h ask for. */
#ifndef REDUCE_SERIAL_TILES_H
#define REDUCE_SERIAL_TILES_H

#include "reduce/output.h"
#include "reduce/serial/whole.h"

RARE_FUNCTION void redo_sum(const job *j, region tile, i64 sum) {
    wide value;
    wide_clear(&value);
    wide_add_region(&value, j, region_of_sum(j, tile, sum), 1, 1);
    put_wide(j, sum, &value);
}

/* Lane i holds sum first + i. */
RARE_FUNCTION void put_lanes(const job *j, region tile, const strip *RESTRICT s, i64 first,
                             int count) {
    if (!j->shared_sums) {
        GLOBAL result *RESTRICT sums = j->sums + first;
        int any_lost = 0;
        IN_LANES
        for (int lane = 0; lane < count; lane++) {
            result rounded = total_round(lane_total(s, lane));
            sums[lane] = rounded;
            any_lost |= is_lost(rounded);
        }
        if (!any_lost)
            return;
    }
    for (int lane = 0; lane < count; lane++) {
        if (is_lost(total_round(lane_total(s, lane))))
            redo_sum(j, tile, first + lane);
        else
            put_total(j, first + lane, lane_total(s, lane));
    }
}

FUNCTION i64 within(i64 x, i64 low, i64 high) {
    return most(low, least(x, high));
}

/* How far ahead the next batch of columns lies, if there is one. */
FUNCTION i64 next_batch(const job *j, region r) {
    return r.col_end - r.col > BATCH ? BATCH * j->pitch : 0;
}

FUNCTION void add_columns(strip *s, const job *j, region r, int lanes) {
    GLOBAL const element *at = j->block + r.col * j->pitch + r.row;
    if (j->pitch == r.row_end - r.row)
        add_run(s, at, j->pitch * (r.col_end - r.col), lanes, 0);
    else
        add_lines(s, at, j->pitch, lanes, r.col_end - r.col, next_batch(j, r));
}

FUNCTION void sum_by_rows(strip *s, const job *j, region tile) {
    int height = (int)(tile.row_end - tile.row), lanes = lanes_for_rows(height, j->pitch);
    clear_lanes(s, lanes);
    /* The diagonal crosses the columns between these two parts. */
    region before = tile, after = tile;
    before.col_end = j->no_diag ? within(tile.row, tile.col, tile.col_end) : tile.col_end;
    after.col = j->no_diag ? within(tile.row_end, tile.col, tile.col_end) : tile.col_end;
    add_columns(s, j, before, lanes);
    for (i64 col = before.col_end; col < after.col; col++) {
        GLOBAL const element *line = j->block + col * j->pitch + tile.row;
        add_line(s, line, 0, (int)(col - tile.row));
        add_line(s, line, (int)(col - tile.row) + 1, height);
    }
    if (after.col < after.col_end)
        add_columns(s, j, after, lanes);
    int sums = j->op == OP_ROWWISE ? height : 1;
    fold_lanes(s, lanes, sums);
    put_lanes(j, tile, s, j->op == OP_ROWWISE ? tile.row : 0, sums);
}

FUNCTION void add_rows_of_column(strip *s, int lanes, const job *j, i64 col, i64 row, i64 end) {
    if (row < end)
        add_run(s, j->block + col * j->pitch + row, end - row, lanes, j->pitch);
}

FUNCTION void sum_one_column(strip *s, const job *j, region tile, i64 col) {
    /* Merging lanes is dear, and a column that is not long makes batches only in a few. */
    int lanes = tile.row_end - tile.row < 2 * BATCH * RUN_LANES ? RUN_LANES / 4 : RUN_LANES;
    clear_lanes(s, lanes);
    i64 gap = j->no_diag ? col : tile.row_end;
    add_rows_of_column(s, lanes, j, col, tile.row, least(gap, tile.row_end));
    add_rows_of_column(s, lanes, j, col, most(gap + 1, tile.row), tile.row_end);
    fold_lanes(s, lanes, 1);
    put_lanes(j, tile, s, col, 1);
}

FUNCTION void sum_columns_in_totals(strip *s, const job *j, region tile, i64 col, i64 end) {
    int height = (int)(tile.row_end - tile.row);
    for (; col < end && height > SHORT_COLUMN; col++)
        sum_one_column(s, j, tile, col);
    for (; col < end; col += RUN_LANES) {
        int count = (int)least(RUN_LANES, end - col);
        int grouped = count - count % WHOLE_GROUP;
        GLOBAL const element *at = j->block + col * j->pitch + tile.row;
        clear_lanes(s, count);
        int done = add_whole_columns(s, at, j->pitch, height, grouped) ? grouped : 0;
        if (done < count)
            add_one_by_one(s, (lines){at, 1, j->pitch, 0}, done, count, height);
        put_lanes(j, tile, s, col, count);
    }
}

FUNCTION void sum_by_columns(strip *s, const job *j, region tile) {
    /* One rounding spoils all that are put at once, so they are no more than a cache keeps. */
    enum { MOST_VALUES = 1 << 16 };
    int height = (int)(tile.row_end - tile.row);
    i64 col = tile.col;
    for (; col < tile.col_end && j->no_diag && col < tile.row_end; col++)
        sum_one_column(s, j, tile, col);
    i64 widest = within(MOST_VALUES / height, WHOLE_GROUP, STRIP_LANES);
    for (int count = 0; col < tile.col_end; col += count) {
        count = (int)least(widest, tile.col_end - col);
        count -= count < WHOLE_GROUP ? 0 : count % WHOLE_GROUP;
        if (j->shared_sums ||
            !put_whole_columns(j->sums + col, j->block + col * j->pitch, j->pitch, height, count))
            sum_columns_in_totals(s, j, tile, col, col + count);
    }
}

/* A tile of short rows is many strips tall, so that a thread reads what it has fetched ahead. */
FUNCTION void sum_strips_of_rows(strip *s, const job *j, region tile) {
    bool are_short = j->op == OP_ROWWISE && !j->shared_sums && j->cols <= SHORT_ROW;
    for (region part = tile; part.row < tile.row_end; part.row = part.row_end) {
        part.row_end = least(part.row + STRIP_LANES, tile.row_end);
        if (!are_short || (j->no_diag && part.row < j->cols) ||
            !put_whole_rows(j->sums + part.row, j->block + part.row, j->pitch, (int)j->cols,
                            (int)(part.row_end - part.row)))
            sum_by_rows(s, j, part);
    }
}

/* Columns side by side make longer streams than the parts of one do. This adds the rows of a group
 * of them until a batch fails, and returns the first row that is left. */
FUNCTION i64 add_group_of_columns(strip *s, const job *j, i64 col, i64 row, i64 end) {
    /* The error bound of rounded sums allows for no longer chain. */
    int tallest = 2 * BATCH * (ROUNDED ? column_lanes() : RUN_LANES);
    while (row < end) {
        int height = (int)least(tallest, end - row);
        if (!add_whole_columns(s, j->block + col * j->pitch + row, j->pitch, height, WHOLE_GROUP))
            break;
        row += height;
    }
    return row;
}

FUNCTION void sum_triangle(strip *s, const job *j, region tile) {
    if (tile.col_end <= tile.row)
        return;
    clear_lanes(s, RUN_LANES);
    total diagonal = {{0}};
    for (i64 first = most(tile.col, tile.row); first < tile.col_end; first += WHOLE_GROUP) {
        i64 end = least(first + WHOLE_GROUP, tile.col_end), row = tile.row;
        if (end - first == WHOLE_GROUP)
            row = add_group_of_columns(s, j, first, row, least(first, tile.row_end));
        for (i64 col = first; col < end; col++) {
            add_rows_of_column(s, RUN_LANES, j, col, row, least(col, tile.row_end));
            if (!j->no_diag && col < tile.row_end)
                total_add(&diagonal, j->block[col * j->pitch + col]);
        }
    }
    fold_lanes(s, RUN_LANES, 1);
    total t = lane_total(s, 0);
    total_merge(&t, t);
    total_merge(&t, diagonal);
    set_lane(s, 0, t);
    put_lanes(j, tile, s, 0, 1);
}

FUNCTION void sum_tile(strip *s, const job *j, i64 group) {
    region tile = tile_of(j, group);
    if (j->op == OP_COLWISE)
        sum_by_columns(s, j, tile);
    else if (j->op == OP_SYMMETRIC)
        sum_triangle(s, j, tile);
    else
        sum_strips_of_rows(s, j, tile);
}

#endif
