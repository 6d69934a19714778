/* Sums on a GPU, in one pass that memory limits.
 *
 * A group lies on its tile as DOWN items along a column by ACROSS items along a row. An item loads
 * VECTOR neighbouring rows at once, and a whole batch before it adds any, to keep memory busy.
 * The items that work for the same sum are a team, and merge their totals in a tree. If a total
 * is lost, its team reads its part of the tile again into wide sums.
 *
 * Defines: OP, NO_DIAG, GROUP_SIZE, DOWN, VECTOR, and those of element.h. */
#include "reduce/output.h"

#define ACROSS (GROUP_SIZE / DOWN)
#define ITEM_DOWN (ITEM % DOWN)
#define ITEM_ACROSS (ITEM / DOWN)

#define ITEM_SUMS ITEM_SUMS_OF(OP, VECTOR)
#define ITEM_BATCH ITEM_BATCH_OF(OP, VECTOR)
#define LOADS (ITEM_SUMS * ITEM_BATCH / VECTOR)

/* A team's members are TEAM_STRIDE items apart, and the first leads. */
#define TEAM (OP == OP_COLWISE ? DOWN : OP == OP_ROWWISE ? ACROSS : GROUP_SIZE)
#define TEAM_STRIDE (OP == OP_ROWWISE ? DOWN : 1)
#define MEMBER (ITEM / TEAM_STRIDE % TEAM)
#define TEAM_CELLS (TEAM > 1 ? GROUP_SIZE : 1)

typedef union {
#if VECTOR > 1
    uint4 words;
#else
    element words;
#endif
    element at[VECTOR];
} vector;

/* Zero stands for what does not count. The diagonal of a symmetric sum is added later. */
FUNCTION vector load_vector(const job *j, i64 row, i64 col, int is_inside) {
    vector v;
    UNROLL
    for (int i = 0; i < VECTOR; i++)
        v.at[i] = 0;
    if (is_inside)
        v.words = ((GLOBAL const vector *)(j->block + col * j->pitch + row))->words;
    int diagonal = (int)most(-1, least(col - row, VECTOR));
    UNROLL
    for (int i = 0; i < VECTOR; i++)
        if (OP == OP_SYMMETRIC ? i >= diagonal : NO_DIAG && i == diagonal)
            v.at[i] = 0;
    return v;
}

FUNCTION void add_batch(total *t, const element *values) {
    batch_sum sum = sum_batch(values, ITEM_BATCH);
    if (sum.is_spoilt) {
        UNROLL
        for (int i = 0; i < ITEM_BATCH; i++)
            total_add(t, values[i]);
    } else {
        UNROLL
        for (int i = 0; i < PIECES; i++)
            total_add(t, sum.pieces[i]);
    }
}

/* One batch for each of the item's sums: along the row for rowwise, else down the column. */
FUNCTION void add_step(total *totals, const job *j, i64 row, i64 col, int left) {
    element values[ITEM_SUMS][ITEM_BATCH];
    UNROLL
    for (int n = 0; n < LOADS; n++) {
        int ahead = OP == OP_ROWWISE ? n * ACROSS : n * DOWN * VECTOR;
        vector v = OP == OP_ROWWISE ? load_vector(j, row, col + ahead, ahead < left)
                                    : load_vector(j, row + ahead, col, ahead < left);
        UNROLL
        for (int i = 0; i < VECTOR; i++)
            values[i % ITEM_SUMS][(n * VECTOR + i) / ITEM_SUMS] = v.at[i];
    }
    UNROLL
    for (int s = 0; s < ITEM_SUMS; s++)
        add_batch(&totals[s], values[s]);
}

FUNCTION void add_tile(total *totals, const job *j, region tile) {
    i64 row = tile.row + ITEM_DOWN * VECTOR, col = tile.col + ITEM_ACROSS;
    if (OP == OP_ROWWISE) {
        int length = row < tile.row_end ? (int)(tile.col_end - col) : 0;
        for (int done = 0; done < length; done += LOADS * ACROSS)
            add_step(totals, j, row, col + done, length - done);
        return;
    }
    for (; col < tile.col_end; col += ACROSS) {
        i64 end = OP == OP_SYMMETRIC ? most(least(tile.row_end, col), row) : tile.row_end;
        int length = (int)(end - row);
        for (int done = 0; done < length; done += LOADS * DOWN * VECTOR)
            add_step(totals, j, row + done, col, length - done);
    }
}

FUNCTION void complete_triangle(total *t, const job *j, region tile) {
    total_merge(t, *t);
    i64 end = NO_DIAG ? 0 : least(tile.row_end, tile.col_end);
    for (i64 i = most(tile.row, tile.col) + ITEM; i < end; i += GROUP_SIZE)
        total_add(t, j->block[i * j->pitch + i]);
}

/* Gives every member the team's totals. */
FUNCTION void merge_team(total *totals, LOCAL total (*cells)[TEAM_CELLS]) {
    UNROLL
    for (int s = 0; s < ITEM_SUMS; s++)
        cells[s][ITEM] = totals[s];
    BARRIER();
    for (int half_team = TEAM / 2; half_team > 0; half_team /= 2) {
        if (MEMBER < half_team) {
            UNROLL
            for (int s = 0; s < ITEM_SUMS; s++) {
                total_merge(&totals[s], cells[s][ITEM + half_team * TEAM_STRIDE]);
                cells[s][ITEM] = totals[s];
            }
        }
        BARRIER();
    }
    UNROLL
    for (int s = 0; s < ITEM_SUMS; s++)
        totals[s] = cells[s][ITEM - MEMBER * TEAM_STRIDE];
}

/* The index of an item's sum, or -1 beyond the tile. */
FUNCTION i64 sum_index(region tile, int s) {
    i64 row = tile.row + ITEM_DOWN * VECTOR + s, col = tile.col + ITEM_ACROSS;
    if (OP == OP_ROWWISE)
        return row < tile.row_end ? row : -1;
    return OP != OP_COLWISE ? 0 : col < tile.col_end ? col : -1;
}

/* The whole group must come here if a team has several members. */
FUNCTION void redo_sum(const job *j, region tile, i64 sum, int is_wanted, LOCAL i64 *cells) {
    wide value;
    wide_clear(&value);
    region mine = region_of_sum(j, tile, sum);
    mine.row += OP == OP_ROWWISE ? 0 : ITEM_DOWN;
    mine.col += OP == OP_COLWISE ? 0 : ITEM_ACROSS;
    if (is_wanted)
        wide_add_region(&value, j, mine, DOWN, ACROSS);
#if TEAM > 1
    ROLLED
    for (int limb = 0; limb < LIMBS; limb++) {
        cells[ITEM] = value.limbs[limb];
        BARRIER();
        i64 of_team = 0;
        ROLLED
        for (int member = 0; member < (MEMBER == 0 ? TEAM : 0); member++)
            of_team += cells[ITEM + member * TEAM_STRIDE];
        value.limbs[limb] = of_team;
        BARRIER();
    }
#endif
    if (is_wanted && MEMBER == 0)
        put_wide(j, sum, &value);
}

KERNEL(GROUP_SIZE) sum_tiles(JOB_ARGUMENTS) {
    LOCAL_ARRAY total total_cells[ITEM_SUMS][TEAM_CELLS];
    LOCAL_ARRAY i64 limb_cells[TEAM_CELLS];
    LOCAL_ARRAY int losses;
    job j = JOB_FROM_ARGUMENTS(OP, NO_DIAG);
    region tile = tile_of(&j, GROUP_INDEX);
    total totals[ITEM_SUMS] = {{{0}}};
    add_tile(totals, &j, tile);
    if (OP == OP_SYMMETRIC)
        complete_triangle(totals, &j, tile);
#if TEAM > 1
    if (ITEM == 0)
        losses = 0;
    merge_team(totals, total_cells);
#endif

    int lost = 0; /* a bit for each of the item's sums */
    UNROLL
    for (int s = 0; s < ITEM_SUMS; s++) {
        i64 sum = sum_index(tile, s);
        if (sum >= 0 && is_lost(total_round(totals[s])))
            lost |= 1 << s;
        else if (sum >= 0 && MEMBER == 0)
            put_total(&j, sum, totals[s]);
    }

#if ERROR_FREE
    int redoes = lost;
#if TEAM > 1
    if (lost && MEMBER == 0)
        local_add_i32(&losses, 1);
    BARRIER();
    redoes = losses;
#endif
    ROLLED
    for (int s = 0; s < (redoes ? ITEM_SUMS : 0); s++)
        redo_sum(&j, tile, sum_index(tile, s), lost >> s & 1, limb_cells);
#endif
}
