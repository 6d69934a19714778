/* Adds up the points without ordering them, where all their sums do not fit one table. A group's
 * table has a strip of the features for every cluster, and it reads only that strip of its points.
 * So a point that moves is read once, for both its clusters. The pass is bound by memory.
 *
 * In a round each item brings one listed move to local memory. Then STRIP_SHARERS neighbours share
 * out the strips of STRIP_POINTS of them at a time. */
#ifndef KMEANS_STAGED_STRIPS_H
#define KMEANS_STAGED_STRIPS_H

#include "kmeans/staged/common.h"
#include "kmeans/staged/movers.h"

/* A move's note has both clusters. This one's cells are spare, and take what must not be added. */
#define SPARE_CLUSTER CLUSTERS

FUNCTION u32 note_of(int from, int to) {
    return (u32)from << 16 | (u32)to;
}

FUNCTION int cluster_in(u32 note, int sign) {
    return (int)(sign > 0 ? note & 0xffff : note >> 16);
}

/* A group's moves stay together in the list. */
KERNEL(GROUP_SIZE) list_moves(STAGE_ARGUMENTS) {
    LOCAL_ARRAY entry moves[GROUP_SIZE * ORDERED_POINTS];
    LOCAL_ARRAY int size;
    LOCAL_ARRAY i64 start;
    selection chosen = select_points(pruning_state, count);
    /* PoCL 3.1 would miscompile an early return. */
    bool has_points = GROUP_INDEX * span < chosen.count;
    move own[ORDERED_POINTS] = {{0}};
    if (has_points)
        find_moves(chosen, labels, count, span, GROUP_SIZE, own);
    if (ITEM == 0)
        size = 0;
    GLOBAL_BARRIER();
    UNROLL
    for (int i = 0; i < ORDERED_POINTS; i++) {
        if (!has_points || own[i].to == NO_CLUSTER)
            continue;
        entry listed = {own[i].row,
                        note_of(leaves(own[i]) ? own[i].from : SPARE_CLUSTER, own[i].to)};
        moves[local_add_i32(&size, 1)] = listed;
        note_summed(labels, count, own[i]);
    }
    BARRIER();
    if (ITEM == 0 && size)
        start = global_add_i64(&book->ordered, (i64)size);
    BARRIER();
    for (int at = ITEM; at < size; at += GROUP_SIZE)
        list[start + at] = moves[at];
}

enum {
    STRIPS = (FEATURES + STRIP_FEATURES - 1) / STRIP_FEATURES,
    STRIP_POINTS = 8,
    STRIP_CELLS = STRIP_PITCH(STRIP_FEATURES, DIGITS),
    OWN_FEATURES = STRIP_FEATURES / STRIP_SHARERS,
    SEATS = STRIP_SIZE / STRIP_SHARERS, /* points side by side */
};

typedef struct __attribute__((aligned(16))) {
    u32 rows[STRIP_SIZE], notes[STRIP_SIZE];
    u16 due[STRIP_SIZE * 2]; /* clusters whose cells are taken in this round, as in common.h */
} strip_round;

typedef struct {
    sum_table table; /* its cells begin at this item's first feature */
    GLOBAL const real *points;
    int feature;
    splitter splitters[OWN_FEATURES];
} strip_share;

/* Features past the last repeat it, and their cells are never taken. */
FUNCTION int own_feature(const strip_share *self, int j) {
    int feature = self->feature + j * STRIP_SHARERS;
    return FEATURES % STRIP_FEATURES ? min(feature, FEATURES - 1) : feature;
}

FUNCTION void take_own_cells(const strip_share *self, int cluster) {
    UNROLL
    for (int j = 0; j < OWN_FEATURES; j++)
        if (self->feature + j * STRIP_SHARERS < FEATURES)
            take_cells_at(self->table,
                          self->table.cells + cluster * STRIP_CELLS + j * STRIP_SHARERS,
                          STRIP_FEATURES, cluster, own_feature(self, j));
}

/* False if one of the values has no digits. */
FUNCTION bool add_strip(const strip_share *self, u32 note, const real *values, bool leave) {
    int digits[OWN_FEATURES][DIGITS];
    bool all_fit = true;
    UNROLL
    for (int j = 0; j < OWN_FEATURES; j++)
        all_fit &= split_by(values[j], self->splitters[j], digits[j]);
    note = all_fit ? note : note_of(SPARE_CLUSTER, SPARE_CLUSTER);
    UNROLL
    for (int sign = 1; sign >= (leave ? -1 : 1); sign -= 2) {
        LOCAL cell *first = self->table.cells + cluster_in(note, sign) * STRIP_CELLS;
        UNROLL
        for (int i = 0; i < OWN_FEATURES * DIGITS; i++)
            local_add_i32(first + i * STRIP_SHARERS,
                          sign * digits[i % OWN_FEATURES][i / OWN_FEATURES]);
    }
    return all_fit;
}

FUNCTION void add_refused_strip(const strip_share *self, u32 row, u32 note) {
    int end = min(self->feature + OWN_FEATURES * STRIP_SHARERS, FEATURES);
#pragma unroll 1
    for (int sign = -1; sign <= 1; sign += 2)
        if (cluster_in(note, sign) != SPARE_CLUSTER)
            add_widely(self->table.sums, self->table.units, cluster_in(note, sign),
                       self->points + (u64)row * FEATURES, sign, self->feature, end, STRIP_SHARERS);
}

typedef struct {
    real of[STRIP_POINTS][OWN_FEATURES];
} strip_values;

FUNCTION strip_values load_strips(const strip_share *self, LOCAL const u32 *rows) {
    strip_values values;
    UNROLL
    for (int i = 0; i < STRIP_POINTS * OWN_FEATURES; i++) {
        int p = i / OWN_FEATURES, j = i % OWN_FEATURES;
        values.of[p][j] = (self->points + own_feature(self, j))[(u64)rows[p] * FEATURES];
    }
    return values;
}

FUNCTION void add_round(const strip_share *self, LOCAL const strip_round *round, int size,
                        bool leave) {
    enum { STEP = SEATS * STRIP_POINTS };
    int first = ITEM / STRIP_SHARERS * STRIP_POINTS;
    strip_values next = load_strips(self, round->rows + first);
#pragma unroll 1
    for (int left = size; left > 0; left -= STEP, first += STEP) {
        strip_values values = next;
        if (left > STEP)
            next = load_strips(self, round->rows + first + STEP);
        u32 refused = 0;
        UNROLL
        for (int p = 0; p < STRIP_POINTS; p++)
            refused |= add_strip(self, round->notes[first + p], values.of[p], leave) ? 0 : 1U << p;
#pragma unroll 1
        for (; refused; refused &= refused - 1)
            add_refused_strip(self, round->rows[first + lowest_one(refused)],
                              round->notes[first + lowest_one(refused)]);
    }
}

/* From the end of the list, whose points the cache may still have. */
FUNCTION entry entry_or_spare(GLOBAL const entry *list, u32 entries, u32 first, u32 size) {
    entry spare = {0, note_of(SPARE_CLUSTER, SPARE_CLUSTER)};
    return (u32)ITEM < size && first + ITEM < entries ? list[entries - 1 - first - ITEM] : spare;
}

/* span is the number of groups for each strip. They take rounds in turn, and as many each. */
RESIDENT_KERNEL(STRIP_SIZE, 1) sum_strips(STAGE_ARGUMENTS) {
    enum { LIMIT = USE_LIMIT(1, STRIP_SIZE), SHORTEST_ROUND = 32 };
    LOCAL_ARRAY cell cells[(CLUSTERS + 1) * STRIP_CELLS];
    LOCAL_ARRAY u32 uses[CLUSTERS], dues;
    LOCAL_ARRAY tally tallies[CLUSTERS];
    LOCAL_ARRAY strip_round round;
    u32 entries = (u32)book->ordered, parts = (u32)span, part = (u32)GROUP_INDEX / STRIPS;
    u32 rounds = entries / (parts * STRIP_SIZE) + 1;
    u32 size = max(entries / (parts * rounds) + 1, (u32)SHORTEST_ROUND), first = part * size;
    if (first >= entries)
        return;
    entry next = entry_or_spare(list, entries, first, size);
    int strip = (int)((u32)GROUP_INDEX % STRIPS), seat = ITEM / STRIP_SHARERS;
    strip_share self = {{cells + ITEM % STRIP_SHARERS, sums, units},
                        points,
                        strip * STRIP_FEATURES + ITEM % STRIP_SHARERS};
    UNROLL
    for (int j = 0; j < OWN_FEATURES; j++)
        self.splitters[j] = splitter_of(units[own_feature(&self, j)]);
    for (int i = ITEM; i < (CLUSTERS + 1) * STRIP_CELLS; i += STRIP_SIZE)
        cells[i] = 0;
    for (int j = ITEM; j < CLUSTERS; j += STRIP_SIZE)
        uses[j] = tallies[j] = 0;
    if (ITEM == 0)
        dues = 0;
    BARRIER();

    u32 taken = 0;
    do {
        round.rows[ITEM] = next.point, round.notes[ITEM] = next.note;
        UNROLL
        for (int sign = -1; sign <= 1; sign += 2) {
            int cluster = cluster_in(next.note, sign);
            if (cluster == SPARE_CLUSTER)
                continue;
            if (strip == 0)
                local_add_i32(tallies + cluster, sign);
            if (local_add_i32(uses + cluster, 1) % LIMIT == LIMIT - 1)
                round.due[local_add_i32(&dues, 1) - taken] = (u16)cluster;
        }
        BARRIER();
        next = entry_or_spare(list, entries, first + parts * size, size);
        for (u32 i = seat; i < dues - taken; i += SEATS)
            take_own_cells(&self, round.due[i]);
        taken = dues;
        int filled = (int)min(size, entries - first);
        if (KEEPS_SUMS && iteration > 0)
            add_round(&self, &round, filled, true);
        else
            add_round(&self, &round, filled, false);
        BARRIER();
        first += parts * size;
    } while (first < entries);

    /* Tables begin at different clusters, or their atomics would queue for the same words. */
    for (int j = seat; j < CLUSTERS; j += SEATS)
        take_own_cells(&self, (j + (int)(part * CLUSTERS / parts)) % CLUSTERS);
    for (int j = ITEM; j < CLUSTERS; j += STRIP_SIZE)
        if (tallies[j])
            global_add_i64(masses + j, (i64)tallies[j]);
    BARRIER(); /* PoCL 3.1 can miscompile a kernel that ends in a branch, as in filter.h */
}

#endif
