/* Sums on a GPU, in one launch. Memory limits a large one, and the chain of an item's instructions
 * a small one, so the layout is compiled in.
 *
 * A group lies on its tile as DOWN items along a column by ACROSS items along a row. An item works
 * for ITEM_SUMS sums. In a step it loads a batch for each before it adds any, VECTOR neighbouring
 * rows at a time. The items that work for the same sum are a team, and merge their estimates.
 *
 * The tiles that share their sums are the parts of a band. Each posts its estimates, and the last
 * to finish merges and rounds them. Those whose rounding stays in doubt go to doubts.h.
 *
 * Defines: OP, NO_DIAG, GROUP_SIZE, DOWN, VECTOR, ITEM_SUMS, ITEM_BATCH, ONE_STEP, HAS_PARTS,
 * CAPABILITY (NVIDIA's, or 0), and those of element.h. */
#include "reduce/doubts.h"

/* ---- Adding a tile ---- */

typedef union {
#if VECTOR > 1
    uint4 words;
#else
    element words;
#endif
    element at[VECTOR];
} vector;

/* Zero stands for what does not count. */
FUNCTION vector load_vector(GLOBAL const element *at, i64 to_diagonal, bool is_inside) {
    vector v;
    UNROLL
    for (int i = 0; i < VECTOR; i++)
        v.at[i] = 0;
    if (is_inside)
        v.words = ((GLOBAL const vector *)at)->words;
    int diagonal = (int)most(-1, least(to_diagonal, VECTOR));
    UNROLL
    for (int i = 0; i < VECTOR; i++)
        if (OP != OP_SYMMETRIC && NO_DIAG && i == diagonal)
            v.at[i] = 0;
    return v;
}

/* One batch for each of the item's sums, from the rows and columns that are left. */
FUNCTION void add_step(estimate *estimates, const job *j, i64 row, i64 col, int rows_left,
                       int cols_left) {
    element values[ITEM_SUMS][ITEM_BATCH];
    GLOBAL const element *column = j->block + col * j->pitch + row;
    UNROLL
    for (int x = 0; x < (BY_ROWS ? ITEM_BATCH : ITEM_SUMS); x++) {
        UNROLL
        for (int y = 0; y < (BY_ROWS ? ITEM_SUMS : ITEM_BATCH); y += VECTOR) {
            int right = x * ACROSS, below = y * DOWN;
            vector v = load_vector(column + below, col + right - row - below,
                                   right < cols_left && below < rows_left);
            UNROLL
            for (int i = 0; i < VECTOR; i++)
                values[BY_ROWS ? y + i : x][BY_ROWS ? x : y + i] = v.at[i];
        }
        column += ACROSS * j->pitch;
    }
    UNROLL
    for (int s = 0; s < ITEM_SUMS; s++)
        estimate_add_batch(&estimates[s], ONE_STEP, values[s], ITEM_BATCH);
}

/* Where the vector begins that holds a column's element of the diagonal. */
FUNCTION i64 diagonal_vector(i64 col) {
    return col & -(i64)VECTOR;
}

/* A symmetric sum's steps take only whole vectors. Masking them would cost the registers that let
 * all their loads start at once. */
FUNCTION int rows_to_add(i64 row, i64 col, int rows_left) {
    i64 above = diagonal_vector(col) - row;
    return OP == OP_SYMMETRIC ? (int)most(least(rows_left, above), 0) : rows_left;
}

/* Adds the vectors that the diagonal cuts, and counts all above it twice. */
FUNCTION void finish_triangle(estimate *sum, const job *j, region tile) {
    estimate diagonal = {{{0}}};
    i64 end = IS_IDLE ? 0 : least(tile.row_end, tile.col_end);
    ROLLED
    for (i64 col = most(tile.row, tile.col) + MEMBER; col < end; col += TEAM) {
        GLOBAL const element *column = j->block + col * j->pitch;
        vector cut = load_vector(column + diagonal_vector(col), 0, VECTOR > 1);
        if (!NO_DIAG)
            estimate_add(&diagonal, 0, column[col]);
        UNROLL
        for (int i = 0; i < VECTOR - 1; i++)
            estimate_add(sum, 0, i < (int)(col & (VECTOR - 1)) ? cut.at[i] : 0);
    }
    estimate_merge(sum, *sum);
    if (!NO_DIAG && tile.row < tile.col_end && tile.col < tile.row_end)
        estimate_merge(sum, diagonal);
}

FUNCTION void add_tile(estimate *estimates, const job *j, region tile) {
    i64 row = tile.row + ITEM_DOWN * VECTOR, col = tile.col + ITEM_ACROSS;
    int rows = (int)(tile.row_end - row), cols = IS_IDLE ? 0 : (int)(tile.col_end - col);
#if ONE_STEP
    add_step(estimates, j, row, col, rows_to_add(row, col, rows), cols);
#elif BY_ROWS
    ROLLED
    for (int done = 0; done < (rows > 0 ? cols : 0); done += ITEM_BATCH * ACROSS)
        add_step(estimates, j, row, col + done, rows, cols - done);
#else
    ROLLED
    for (int right = 0; right < (BY_COLUMNS ? 1 : cols); right += ACROSS) {
        int length = rows_to_add(row, col + right, rows);
        ROLLED
        for (int done = 0; done < length; done += ITEM_BATCH * DOWN)
            add_step(estimates, j, row + done, col + right, length - done, cols - right);
    }
#endif
    if (OP == OP_SYMMETRIC)
        finish_triangle(estimates, j, tile);
}

/* ---- Merging ---- */

#define MERGES (TEAM > 1 || HAS_PARTS)

/* The cells have a row for each member of the teams. A column's members are neighbours, and rows of
 * odd length keep them in different banks. */
#define CELL_ROW (SLOTS | BY_COLUMNS)

/* Leaves each slot's estimate in the first row. Any item may fold any two cells, so that whole
 * warps work or rest. */
FUNCTION void merge_team(const estimate *estimates, int members, LOCAL estimate *cells) {
    if (!IS_IDLE) {
        UNROLL
        for (int s = 0; s < ITEM_SUMS; s++)
            cells[MEMBER * CELL_ROW + slot_of(s)] = estimates[s];
        if (CELL_ROW > SLOTS && ITEM_ACROSS == 0)
            cells[MEMBER * CELL_ROW + SLOTS] = estimates[0];
    }
    BARRIER();
    ROLLED
    do {
        int folded = (members >> 1) * CELL_ROW;
        members -= members >> 1;
        UNROLL
        for (int first = 0; first < TEAM / 2 * CELL_ROW; first += GROUP_SIZE) {
            int i = first + ITEM;
            if (i < folded) {
                estimate e = cells[i];
                estimate_merge(&e, cells[members * CELL_ROW + i]);
                cells[i] = e;
            }
        }
        BARRIER();
    } while (members > 1);
}

FUNCTION void collect_parts(estimate *estimates, const seat *me) {
    enum { AT_ONCE = ITEM_SUMS < 4 ? 4 / ITEM_SUMS : 1 };
    const estimate zero = {{{0}}};
    UNROLL
    for (int s = 0; s < ITEM_SUMS; s++)
        estimates[s] = zero;
    ROLLED
    for (int first = IS_IDLE ? me->parts : MEMBER; first < me->parts; first += AT_ONCE * TEAM) {
        estimate letters[AT_ONCE * ITEM_SUMS];
        UNROLL
        for (int i = 0; i < AT_ONCE * ITEM_SUMS; i++) {
            int part = first + i / ITEM_SUMS * TEAM;
            letters[i] = zero;
            if (part < me->parts)
                letters[i] = peek_estimate(letter_at(me, part, slot_of(i % ITEM_SUMS)));
        }
        UNROLL
        for (int i = 0; i < AT_ONCE * ITEM_SUMS; i++)
            if (first + i / ITEM_SUMS * TEAM < me->parts)
                estimate_merge(&estimates[i % ITEM_SUMS], letters[i]);
    }
}

FUNCTION void put_rounded(const job *j, const seat *me, int slot, estimate e, LOCAL doubts *noted) {
    result rounded = estimate_round(e);
    bool exists = sum_in(me, slot) < (BY_ROWS ? j->rows : BY_COLUMNS ? j->cols : 1);
    if (exists && !is_lost(rounded))
        j->sums[sum_in(me, slot)] = rounded;
    note_doubt(noted, slot, exists && is_lost(rounded));
}

/* Returns whether this group was the band's last, which goes round twice. PoCL would compile all
 * that follows a branch around a barrier once for each side, so here is none. */
FUNCTION bool merge_band(estimate *estimates, const job *j, const seat *me, LOCAL doubts *noted,
                         LOCAL estimate *cells, LOCAL int *answer) {
    bool is_last = !HAS_PARTS, collects = false;
    ROLLED
    do {
        merge_team(estimates, collects ? (int)least(TEAM, me->parts) : TEAM, cells);
        EACH_SLOT(slot) {
            if (is_last) {
                put_rounded(j, me, slot, cells[slot], noted);
            } else {
                post_estimate(letter_at(me, me->part, slot), cells[slot]);
                note_estimate(noted, cells[slot]);
            }
        }
        GLOBAL_BARRIER();
#if HAS_PARTS
        if (ITEM == 0)
            *answer = !is_last && arrive(me, noted);
        GLOBAL_BARRIER();
        collects = *answer;
        is_last |= collects;
        if (collects)
            collect_parts(estimates, me);
#endif
    } while (collects);
    return is_last;
}

KERNEL(GROUP_SIZE) sum_tiles(JOB_ARGUMENTS, GLOBAL u64 *mail, i64 parts) {
    LOCAL_ARRAY union {
        estimate estimates[MERGES ? TEAM * CELL_ROW : 1];
        i64 limbs[GROUP_SIZE];
    } cells;
    LOCAL_ARRAY doubts noted;
    LOCAL_ARRAY int answer;
    job j = JOB_FROM_ARGUMENTS(OP, NO_DIAG);
    seat me = seat_of(&j, mail, (int)parts);
    /* This also brings the counters into the cache while the tile is read. */
    if (HAS_PARTS && ITEM == 0)
        global_add_i64(me.mail + STARTED, (u64)1);
    estimate estimates[ITEM_SUMS] = {{{{0}}}};
    add_tile(estimates, &j, tile_of_part(&j, &me, me.part));
    clear_doubts(&noted);
#if MERGES
    bool is_last = merge_band(estimates, &j, &me, &noted, cells.estimates, &answer);
#else
    bool is_last = true;
    BARRIER();
    UNROLL
    for (int s = 0; s < ITEM_SUMS; s++)
        if (!IS_IDLE)
            put_rounded(&j, &me, slot_of(s), estimates[s], &noted);
    BARRIER();
#endif
    resolve_doubts(j, me, is_last, &noted, cells.limbs);
}
