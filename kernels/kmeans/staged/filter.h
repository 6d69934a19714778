/* Labels each point by its best score, or by the definition where another lies within the margin.
 *
 * For each tile, teams rank the centroids (scores.h) and leave their candidates in local memory.
 * Then a point belongs to the item of its place, which labels it or saves it up as a doubt
 * (recheck.h). Points that change their cluster are saved up too (moves.h), unless they are
 * ordered afterwards. After sliced.h, the first iteration has only the points that it left. */
#ifndef KMEANS_STAGED_FILTER_H
#define KMEANS_STAGED_FILTER_H

#include "kmeans/staged/moves.h"
#include "kmeans/staged/pairwise.h"
#include "kmeans/staged/recheck.h"

#define MOST_MOVES (SAVED_MOVES(GROUP_SIZE) + SAVED_DOUBTS(GROUP_SIZE) + GROUP_POINTS)

/* A group's local memory, but for its table. */
typedef struct {
    candidates found[GROUP_POINTS * TEAM];
    bounds bounded[PRUNED ? GROUP_POINTS : 1];
    bound_terms terms;
    usage used;
    inquiry recheck;
    move moves[MAY_ADD ? MOST_MOVES : 1];
    int doubted, moved; /* since the group began */
    u32 next_first;     /* of a tile */
    u32 cells[TENSOR ? 1 : 2 * GROUP_SIZE];
} workspace;

typedef struct {
    LOCAL workspace *group;
    GLOBAL const real *points, *centroids, *frame;
    GLOBAL stored_label *labels;
    GLOBAL quartet *halves;
    sum_table sums;
    count_table counts;
    selection chosen;
    u32 tile_end;
    u32 spare_rows; /* the first */
    bool are_stored, adds;
    int settled, added; /* how many of the group's doubts and moves have been */
    u32 merged;         /* and of its due clusters */
} filter_pass;

/* ---- A tile ---- */

FUNCTION u32 row_in_tile(const filter_pass *self, u32 first, int at) {
    return (u32)chosen_row(self->chosen, min(first + at, self->tile_end - 1));
}

FUNCTION u32 halves_row(const filter_pass *self, u32 first, int at) {
    bool has_row = KEEPS_HALVES ? self->are_stored || first + at < self->tile_end : false;
    return has_row ? row_in_tile(self, first, at) : self->spare_rows + at;
}

FUNCTION own_points points_of_tile(const filter_pass *self, u32 first) {
    own_points own = {{0}, self->frame, self->halves};
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        own.values[p] = self->points + (u64)row_in_tile(self, first, point_place(p)) * FEATURES;
        own.rows[p] = halves_row(self, first, point_place(p));
    }
    own.my_row = halves_row(self, first, point_place(MY_POINT));
    own.are_stored = self->are_stored;
    return own;
}

FUNCTION void post_candidates(const filter_pass *self, const own_points *own, bool may_compare,
                              const ranking *ranks, rounding mine, GLOBAL const u32 *packed) {
    LOCAL workspace *group = self->group;
    candidates found[ITEM_POINTS];
    bounds bounded =
        find_candidates(group->cells, ranks, mine, group->terms, packed, self->chosen.gaps, found);
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++)
        group->found[place(p)] = found[p];
    if (self->chosen.gaps && MEMBER < ITEM_POINTS)
        group->bounded[point_place(MEMBER)] = bounded;
#if PAIRWISE
    compare_candidates(may_compare && self->chosen.rows, group->found,
                       self->chosen.gaps ? group->bounded : 0, own, group->terms, packed);
#endif
}

FUNCTION void give_label(const filter_pass *self, move point) {
    enum { LIMIT = USE_LIMIT(BLOCK_GROUPS, MOST_MOVES) };
    if (point.to == point.from)
        return;
    self->labels[point.row] = (stored_label)point.to;
    if (!self->adds)
        return;
    self->group->moves[local_add_i32(&self->group->moved, 1) - self->added] = point;
    count_use(&self->group->used, self->counts, point.to, 1, LIMIT);
    if (leaves(point))
        count_use(&self->group->used, self->counts, point.from, -1, LIMIT);
}

FUNCTION void label_or_doubt(const filter_pass *self, u32 row, int before) {
    LOCAL workspace *group = self->group;
    move point = {row, before, sole_candidate(group->found + ITEM * TEAM)};
    if (point.to == NO_CLUSTER) {
        LOCAL doubt *saved =
            &group->recheck.doubts[local_add_i32(&group->doubted, 1) - self->settled];
        for (int member = 0; member < TEAM; member++)
            saved->found[member] = group->found[ITEM * TEAM + member];
        saved->row = row, saved->before = before;
#if PRUNED
        saved->far =
            self->chosen.gaps ? (float)(group->bounded[ITEM].far / self->frame[FRAME_SCALE]) : 0;
#endif
        return;
    }
    give_label(self, point);
#if PRUNED
    if (self->chosen.gaps)
        keep_scaled_gap(self->chosen, row, group->bounded[ITEM], self->frame[FRAME_SCALE]);
#endif
}

/* With wgmma a multiprocessor has so few groups that none may be loading. So each asks for its next
 * tile early, unless all those would outgrow the cache. */
FUNCTION void prefetch_next(const filter_pass *self, u32 first) {
    enum {
        UNIT_POINTS = GROUP_POINTS * BLOCK_GROUPS * (RESIDENT ? RESIDENT : 1),
        MOST_BYTES = (128 << 10) / UNIT_POINTS,
        POINT_BYTES = FEATURES * sizeof(real),
        STORED_BYTES = BLOCK_QUARTETS(STORED_STEPS),
    };
    u32 size = min((u32)self->chosen.count - first, (u32)GROUP_POINTS);
    if (self->chosen.rows || size < 8)
        return;
    if (self->are_stored && STORED_BYTES <= MOST_BYTES)
        prefetch_bytes(block_of(self->halves, first), size * STORED_BYTES);
    if (!self->are_stored && POINT_BYTES <= MOST_BYTES)
        prefetch_bytes(self->points + (u64)first * FEATURES, size * POINT_BYTES);
}

/* ---- What is saved up ---- */

FUNCTION void settle_doubts(filter_pass *self, bool is_last) {
    LOCAL inquiry *recheck = &self->group->recheck;
    int doubts = self->group->doubted - self->settled;
    doubts = is_last || doubts > SAVED_DOUBTS(GROUP_SIZE) ? doubts : 0;
    for (int done = 0; done < doubts; done += GROUP_SIZE) {
        bool has_doubt = done + ITEM < doubts;
        LOCAL const doubt *saved = recheck->doubts + min(done + ITEM, doubts - 1);
        choice best = settle(recheck, saved, has_doubt, self->points, self->centroids);
        move point = {saved->row, saved->before, best.cluster};
        if (has_doubt)
            give_label(self, point);
#if PRUNED
        float second = sqrt((float)best.second);
        if (has_doubt)
            keep_gap(self->chosen, point.row, sqrt((float)best.distance),
                     second < saved->far ? second : saved->far);
#endif
        GROUP_BARRIER();
    }
    self->settled += doubts;
}

FUNCTION void add_saved_moves(filter_pass *self, bool is_last) {
    int moves = self->group->moved - self->added;
    if (!is_last && moves <= SAVED_MOVES(GROUP_SIZE))
        return;
    self->merged = merge_due(&self->group->used, self->merged, self->sums, ITEM, GROUP_SIZE);
    if (!EXACT)
        GROUP_BARRIER();
    add_moves(self->sums, self->points, self->group->moves, moves);
    join_warp();
    self->added += moves;
}

/* ---- The kernel ---- */

/* Groups draw tickets for a few tiles each, so that those which run at once share out all the work,
 * and few must settle doubts and merge tables at their end. */
typedef struct {
    GLOBAL u32 *taken;
    u32 points, points_each;
    u32 all; /* tickets, with the blank that ends each group */
} tickets;

/* Where all groups run at once, few tiles are cut shorter, so that each group gets as many. */
FUNCTION tickets open_tickets(GLOBAL ledger *book, u32 points, u32 groups, bool run_at_once) {
    u32 tiles = (points + GROUP_POINTS - 1) / GROUP_POINTS;
    u32 each = (tiles / groups / 16 + 1) * GROUP_POINTS;
    if (run_at_once && tiles < 16 * groups)
        each = (points / ((tiles / groups + 1) * groups) / 8 + 1) * 8;
    tickets self = {&book->taken, points, each, (points + each - 1) / each + groups};
    return self;
}

/* The last leaves the count at zero for the next launch. */
FUNCTION u32 draw_ticket(tickets self) {
    return draw_number(self.taken, self.all - 1);
}

FUNCTION u32 first_point(tickets self, u32 number) {
    return (u32)min((u64)number * self.points_each, (u64)self.points);
}

FUNCTION bool follows_slices(i64 iteration) {
    return GANGS ? iteration == 0 : false;
}

/* Where they always are, CUDA makes faster code for knowing it, and NVIDIA's OpenCL slower. */
FUNCTION bool has_stored_halves(i64 iteration) {
#if defined(__CUDACC__) && GANGS
    return KEEPS_HALVES;
#else
    return KEEPS_HALVES ? iteration >= !GANGS : false;
#endif
}

/* After the sliced pass, only its doubts are left. */
FUNCTION selection select_for_filter(GLOBAL pruning *state, i64 count, i64 iteration,
                                     GLOBAL const ledger *book, GLOBAL entry *list) {
    selection chosen = select_points(state, count);
    if (follows_slices(iteration))
        chosen.count = book->doubtful, chosen.rows = (GLOBAL u32 *)list;
    return chosen;
}

/* span is the number of blocks. */
RESIDENT_KERNEL(BLOCK_SIZE, RESIDENT) filter(STAGE_ARGUMENTS) {
    LOCAL_ARRAY workspace groups[BLOCK_GROUPS];
    COMMON_CELLS(cells, SHARERS * ITEM_FEATURES - FEATURES);
    LOCAL_ARRAY tally tallies[TABLE_TALLIES];
    LOCAL workspace *group = groups + GROUP_IN_BLOCK;
    filter_pass self = {
        group,
        points,
        centroids,
        frame,
        labels,
        (GLOBAL quartet *)halves,
        {cells, sums, units},
        {tallies, masses},
        select_for_filter(pruning_state, count, iteration, book, list),
        0,
        (u32)(KEEPS_HALVES ? count : (GROUP_INDEX * BLOCK_GROUPS + GROUP_IN_BLOCK) * GROUP_POINTS),
        has_stored_halves(iteration),
        adds_moves(iteration)};
    u32 end = (u32)self.chosen.count;
    tickets work = open_tickets(book, end, (u32)span * BLOCK_GROUPS,
                                BLOCK_GROUPS > 1 || follows_slices(iteration));
    if (ITEM == 0) {
        group->next_first = first_point(work, draw_ticket(work));
        group->terms = load_terms(&book->of_centroids[iteration & 1], frame);
        open_list(book);
        group->recheck.asked = group->doubted = group->moved = 0;
    }
    open_table(self.sums, self.counts, BLOCK_ITEM, BLOCK_SIZE);
    clear_usage(&group->used, ITEM, GROUP_SIZE);
    BARRIER();
    u32 first = group->next_first, earliest = first;
    UNROLL
    for (int i = 0; i < BLOCK_GROUPS; i++)
        earliest = min(earliest, groups[i].next_first);
    if (earliest >= end)
        return;
    feed packed_centroids;
    open_feed(&packed_centroids, packed);
    BARRIER();

    for (u32 left = work.points_each; first < end;) {
        u32 size = min(min(left, end - first), (u32)GROUP_POINTS);
        bool draws = size == min(left, end - first), has_point = (u32)ITEM < size;
        left = draws ? work.points_each : left - size;
        self.tile_end = first + size;
        own_points own = points_of_tile(&self, first);
        u32 ticket = RING_SLOTS && draws && ITEM == 0 ? draw_ticket(work) : 0;
        u32 row = row_in_tile(&self, first, ITEM);
        stored_label before = (stored_label)NO_CLUSTER;
#if KEEPS_SUMS
        before = has_point && self.adds ? labels[row] : before;
#endif
        join_warp(); /* or that load would start only after the products */
        ranking ranks[ITEM_POINTS];
        rounding mine = rank_centroids(&own, &packed_centroids, (u32)(iteration >> 32),
                                       group->cells, &group->terms, ranks);

        if (!RING_SLOTS)
            ticket = draws && ITEM == 0 ? draw_ticket(work) : 0;
        else if (ITEM == 0)
            prefetch_next(&self, draws ? first_point(work, ticket) : self.tile_end);
        post_candidates(&self, &own, iteration > 0, ranks, mine, packed);
        GROUP_BARRIER();
        if (has_point)
            label_or_doubt(&self, row, cluster_of(before));
        if (ITEM == 0)
            group->next_first = draws ? first_point(work, ticket) : self.tile_end;
        GROUP_BARRIER();

        first = group->next_first;
        settle_doubts(&self, first >= end);
        if (self.adds)
            add_saved_moves(&self, first >= end);
    }

    close_feed(&packed_centroids);
    BARRIER();
    close_table(self.sums, self.counts, BLOCK_ITEM, BLOCK_SIZE);
    BARRIER(); /* or PoCL 3.1 lets only one item close the table */
    if (ITEM == 0 && self.settled)
        global_add_i64(&book->rechecked, (i64)self.settled);
}

#endif
