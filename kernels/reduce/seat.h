/* The places of an item and of its group in the layout of teams.cl, and their band's mail. */
#ifndef REDUCE_SEAT_H
#define REDUCE_SEAT_H

#include "reduce/estimate.h"
#include "reduce/job.h"

#define BY_ROWS (OP == OP_ROWWISE)
#define BY_COLUMNS (OP == OP_COLWISE)

#define ACROSS (GROUP_SIZE / DOWN)
#define ITEM_DOWN ((int)((u32)ITEM % DOWN))
#define ITEM_ACROSS ((int)((u32)ITEM / DOWN))
#define IS_IDLE (GROUP_SIZE % DOWN && ITEM_ACROSS >= ACROSS)

#define TEAM (BY_ROWS ? ACROSS : BY_COLUMNS ? DOWN : DOWN * ACROSS)
#define MEMBER (BY_ROWS ? ITEM_ACROSS : BY_COLUMNS ? ITEM_DOWN : ITEM)

/* The sums of a tile, and those of them that this item looks after once they are merged. */
#define SLOTS (BY_ROWS ? DOWN * ITEM_SUMS : BY_COLUMNS ? ACROSS * ITEM_SUMS : 1)
#define EACH_SLOT(slot) for (int slot = ITEM; slot < SLOTS; slot += GROUP_SIZE)

typedef struct {
    int band, part, parts;
    GLOBAL u64 *mail; /* the band's: the counters, a letter for each part and slot, then doubts */
} seat;

/* The counters. A launch leaves them at zero, as it finds them. */
enum { STARTED, ARRIVED, HELPERS, CLAIMED };

/* Groups that follow each other lie below each other. */
FUNCTION seat seat_of(const job *j, GLOBAL u64 *mail, int parts) {
    u32 group = (u32)GROUP_INDEX, left = group / (u32)j->row_tiles;
    u32 above = group - left * (u32)j->row_tiles;
    seat me = {(int)group, 0, 1, mail};
    if (HAS_PARTS) {
        me.band = BY_ROWS ? above : BY_COLUMNS ? left : 0;
        me.part = BY_ROWS ? left : BY_COLUMNS ? above : group;
        me.parts = parts;
        me.mail += me.band * mail_words(parts, SLOTS, LETTER_WORDS);
    }
    return me;
}

FUNCTION region tile_of_part(const job *j, const seat *me, int part) {
    if (!BY_ROWS && !BY_COLUMNS)
        return tile_of(j, part);
    i64 row = BY_ROWS ? (i64)me->band * SLOTS : part * j->tile_rows;
    i64 col = BY_ROWS ? part * j->tile_cols : (i64)me->band * SLOTS;
    region tile = {row, BY_ROWS || HAS_PARTS ? least(row + j->tile_rows, j->rows) : j->rows, col,
                   BY_COLUMNS || HAS_PARTS ? least(col + j->tile_cols, j->cols) : j->cols};
    return tile;
}

FUNCTION int slot_of(int item_sum) {
    return BY_ROWS      ? (item_sum / VECTOR * DOWN + ITEM_DOWN) * VECTOR + item_sum % VECTOR
           : BY_COLUMNS ? item_sum * ACROSS + ITEM_ACROSS
                        : 0;
}

/* It may lie beyond the block. */
FUNCTION i64 sum_in(const seat *me, int slot) {
    return (i64)me->band * SLOTS + slot;
}

FUNCTION GLOBAL u64 *letter_at(const seat *me, int part, int slot) {
    return me->mail + MAIL_COUNTERS + ((i64)part * SLOTS + slot) * LETTER_WORDS;
}

#endif
