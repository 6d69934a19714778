/* Labels each point by its best score, or by the definition where another lies within the margin.
 *
 * For each tile, teams rank the centroids (scores.h) and leave their candidates in local memory.
 * Then a point belongs to the item of its place, which labels it or saves it up as a doubt
 * (recheck.h). If the group has a table, points that change their cluster are saved up for that
 * (moves.h). */
#ifndef KMEANS_STAGED_FILTER_H
#define KMEANS_STAGED_FILTER_H

#include "kmeans/staged/moves.h"
#include "kmeans/staged/recheck.h"
#include "sharing.h"

#define MOST_MOVES (SAVED_MOVES(GROUP_SIZE) + SAVED_DOUBTS(GROUP_SIZE) + GROUP_POINTS)

/* A group's local memory, but for its table. */
typedef struct {
    candidates found[GROUP_POINTS * TEAM];
    bounds bounded[PRUNED ? GROUP_POINTS : 1];
    inquiry recheck;
    move moves[REPLICAS ? MOST_MOVES : 1];
    int doubted, moved; /* since the group began */
    u32 next_tile;
    u32 cells[TENSOR ? 1 : 2 * GROUP_SIZE];
} workspace;

typedef struct {
    LOCAL workspace *group;
    GLOBAL const real *points, *centroids, *frame;
    GLOBAL stored_label *labels;
    GLOBAL quartet *halves;
    selection chosen;
    i64 spare_rows; /* the first */
    bool are_stored;
    int settled, added, merged; /* how many of the group's doubts and moves have been */
} filter_pass;

/* ---- A tile ---- */

FUNCTION i64 row_in_tile(const filter_pass *self, i64 first, int at) {
    return chosen_row(self->chosen, min(first + at, self->chosen.count - 1));
}

FUNCTION u32 halves_row(const filter_pass *self, i64 first, int at) {
    bool has_row = KEEPS_HALVES ? self->are_stored || first + at < self->chosen.count : false;
    return (u32)(has_row ? row_in_tile(self, first, at) : self->spare_rows + at);
}

FUNCTION own_points points_of_tile(const filter_pass *self, i64 first) {
    own_points own = {{0}, self->frame, self->halves};
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        own.values[p] = self->points + row_in_tile(self, first, point_place(p)) * FEATURES;
        own.rows[p] = halves_row(self, first, point_place(p));
    }
    own.my_row = halves_row(self, first, point_place(MY_POINT));
    own.are_stored = self->are_stored;
    return own;
}

/* A member's least score, its candidates apart. */
FUNCTION float runner_up(const ranking *ranks, float threshold) {
    float least = ranks->second > threshold  ? ranks->second
                  : ranks->third > threshold ? ranks->third
                                             : SCORE_INFINITY;
    UNROLL
    for (int c = 0; c < COLUMNS; c++)
        least = ranks->columns[c] > threshold ? fmin(least, ranks->columns[c]) : least;
    return least;
}

/* Leaves each point's candidates in local memory, and with PRUNED its bounds. */
FUNCTION void find_candidates(LOCAL workspace *group, const ranking *ranks, rounding mine,
                              bound_terms terms) {
    float best = 0, second = 0;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float least = team_least(group->cells, ranks[p].best);
        best = p == MY_POINT ? least : best;
    }
    float my_threshold = threshold_of(best, mine, terms);
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float threshold = from_member(group->cells, my_threshold, p);
        group->found[place(p)] = candidates_within(&ranks[p], threshold);
#if PRUNED
        float least = team_least(group->cells, runner_up(&ranks[p], threshold));
        second = p == MY_POINT ? least : second;
#endif
    }
    if (PRUNED && MEMBER < ITEM_POINTS)
        group->bounded[point_place(MEMBER)] = bounds_of(best, second, mine, terms);
}

FUNCTION void give_label(const filter_pass *self, move point) {
    if (point.to == point.from)
        return;
    self->labels[point.row] = (stored_label)point.to;
    if (REPLICAS)
        self->group->moves[local_add_i32(&self->group->moved, 1) - self->added] = point;
}

FUNCTION void label_or_doubt(const filter_pass *self, u32 row, int before) {
    LOCAL workspace *group = self->group;
    move point = {row, before, sole_candidate(group->found + ITEM * TEAM)};
#if PRUNED
    real scale = self->frame[FRAME_SCALE];
    float far = (float)(group->bounded[ITEM].far / scale);
#endif
    if (point.to == NO_CLUSTER) {
        LOCAL doubt *saved =
            &group->recheck.doubts[local_add_i32(&group->doubted, 1) - self->settled];
        for (int member = 0; member < TEAM; member++)
            saved->found[member] = group->found[ITEM * TEAM + member];
        saved->row = row, saved->before = before;
#if PRUNED
        saved->far = far;
#endif
        return;
    }
    give_label(self, point);
#if PRUNED
    keep_gap(self->chosen, row, (float)(group->bounded[ITEM].near / scale), far);
#endif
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
        BARRIER();
    }
    self->settled += doubts;
}

/* The table is merged before the next moves could overflow a cell. */
FUNCTION void add_saved_moves(filter_pass *self, sum_table sums, count_table counts, bool is_last) {
    enum { CAPACITY = EXACT ? CELL_CAPACITY : FLOAT_CHAIN };
    int moves = self->group->moved - self->added;
    moves = is_last || moves > SAVED_MOVES(GROUP_SIZE) ? moves : 0;
    count_moves(counts, self->group->moves, moves);
    add_moves(sums, self->points, self->group->moves, moves);
    join_warp();
    self->added += moves;
    if (self->added - self->merged > (is_last ? 0 : CAPACITY - MOST_MOVES)) {
        BARRIER();
        merge_sums(sums);
        merge_counts(counts);
        BARRIER();
        clear_sums(sums);
        clear_counts(counts);
        self->merged = self->added;
    }
}

/* ---- The kernel ---- */

/* Groups draw tickets for a few tiles each, so that those which run at once share out all the work,
 * and few must settle doubts and merge tables at their end. */
typedef struct {
    GLOBAL i64 *taken;
    u32 tiles_each, all; /* tickets, with the blank that ends each group */
} tickets;

FUNCTION tickets open_tickets(GLOBAL ledger *book, i64 points, i64 groups) {
    u32 tiles = (u32)((points + GROUP_POINTS - 1) / GROUP_POINTS);
    u32 each = tiles / (16 * (u32)groups) + 1;
    tickets self = {&book->taken, each, (tiles + each - 1) / each + (u32)groups};
    return self;
}

/* The ticket's first tile. The last leaves the count at zero for the next launch. */
FUNCTION u32 draw_ticket(tickets self) {
    u32 number = (u32)global_add_i64(self.taken, (i64)1);
    if (number == self.all - 1)
        global_add_i64(self.taken, -(i64)self.all);
    return number * self.tiles_each;
}

/* span is the number of groups. */
RESIDENT_KERNEL(GROUP_SIZE, RESIDENT) filter(STAGE_ARGUMENTS) {
    LOCAL_ARRAY workspace group;
    LOCAL_ARRAY cell cells[TABLE_CELLS];
    LOCAL_ARRAY tally tallies[TABLE_TALLIES];
    filter_pass self = {&group,
                        points,
                        centroids,
                        frame,
                        labels,
                        (GLOBAL quartet *)halves,
                        select_points(pruning_state, count),
                        KEEPS_HALVES ? count : GROUP_INDEX * GROUP_POINTS,
                        KEEPS_HALVES ? iteration > 0 : false};
    sum_table group_sums = {cells, sums, units};
    count_table group_counts = {tallies, masses};
    i64 end = self.chosen.count;
    tickets work = open_tickets(book, end, span);
    if (ITEM == 0) {
        group.next_tile = draw_ticket(work);
        group.recheck.asked = group.doubted = group.moved = 0;
    }
    clear_sums(group_sums);
    clear_counts(group_counts);
    BARRIER();
    i64 first = (i64)group.next_tile * GROUP_POINTS;
    if (first >= end)
        return;
    feed packed_centroids;
    open_feed(&packed_centroids, packed);
    BARRIER();

    for (u32 tiles_left = work.tiles_each; first < end;) {
        own_points own = points_of_tile(&self, first);
        bool has_point = ITEM < min(end - first, (i64)GROUP_POINTS);
        u32 row = (u32)row_in_tile(&self, first, ITEM);
        stored_label before = (stored_label)NO_CLUSTER;
#if REPLICAS && KEEPS_SUMS
        before = has_point ? labels[row] : before;
#endif
        ranking ranks[ITEM_POINTS];
        rounding stored = stored_rounding(&own);
        rank_centroids(&own, &packed_centroids, (u32)(iteration >> 32), group.cells, ranks);

        u32 next_tile = (u32)(first / GROUP_POINTS) + 1;
        if (--tiles_left == 0 || first + GROUP_POINTS >= end) {
            tiles_left = work.tiles_each;
            next_tile = ITEM == 0 ? draw_ticket(work) : 0;
        }
        find_candidates(&group, ranks, close_points(&own, group.cells, stored),
                        load_terms(&book->of_centroids[iteration & 1], frame));
        BARRIER();
        if (has_point)
            label_or_doubt(&self, row, cluster_of(before));
        if (ITEM == 0)
            group.next_tile = next_tile;
        GLOBAL_BARRIER();

        first = (i64)group.next_tile * GROUP_POINTS;
        settle_doubts(&self, first >= end);
#if REPLICAS
        add_saved_moves(&self, group_sums, group_counts, first >= end);
#endif
    }

    close_feed(&packed_centroids);
    if (ITEM == 0 && self.settled)
        global_add_i64(&book->rechecked, (i64)self.settled);
}

#endif
