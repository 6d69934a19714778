/* Labels each point by its best score, or by the definition where another lies within the margin.
 *
 * For each tile, teams rank the centroids (scores.h) and leave their candidates in local memory.
 * Then a point belongs to the item of its place, which labels it or saves it up as a doubt
 * (recheck.h). Points that change their cluster are saved up too (moves.h), unless they are
 * ordered afterwards. */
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
    bound_terms terms;
    int are_uneven; /* the centroids */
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
    selection chosen;
    u32 spare_rows; /* the first */
    bool are_stored, adds;
    int settled, added, merged; /* how many of the group's doubts and moves have been */
} filter_pass;

/* ---- A tile ---- */

FUNCTION u32 row_in_tile(const filter_pass *self, u32 first, int at) {
    return (u32)chosen_row(self->chosen, min(first + at, (u32)self->chosen.count - 1));
}

FUNCTION u32 halves_row(const filter_pass *self, u32 first, int at) {
    bool has_row = KEEPS_HALVES ? self->are_stored || first + at < (u32)self->chosen.count : false;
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

/* A member's least score, its candidates apart. */
FUNCTION float runner_up(const ranking *ranks, float threshold) {
    float second = band_score(ranks->second), third = band_score(ranks->third);
    float least = second > threshold ? second : third > threshold ? third : SCORE_INFINITY;
    UNROLL
    for (int c = 0; c < COLUMNS; c++)
        least = ranks->columns[c] > threshold ? fmin(least, ranks->columns[c]) : least;
    return least;
}

/* Leaves each point's candidates in local memory. best and mine are MY_POINT's. */
FUNCTION void apply_margin(LOCAL workspace *group, const ranking *ranks, float best, rounding mine,
                           bound_terms terms, float *thresholds) {
    float lift = lift_of(mine), my_threshold = threshold_of(best - lift, lift, mine, terms) + lift;
    my_threshold = BANDS > 1 && my_threshold < 0 ? 0 : my_threshold;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        thresholds[p] = from_member(group->cells, my_threshold, p);
        group->found[place(p)] = candidates_within(&ranks[p], thresholds[p]);
    }
}

/* The terms for MY_POINT's candidates alone. */
FUNCTION bound_terms narrowed_terms(LOCAL workspace *group, GLOBAL const u32 *packed) {
    bound_terms terms = group->terms;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float most = -team_least(group->cells, -longest_candidate(group->found[place(p)], packed));
        terms.longest = p == MY_POINT ? fmin(terms.longest, most) : terms.longest;
    }
    return terms;
}

/* With PRUNED it also leaves each point's bounds. */
FUNCTION void find_candidates(LOCAL workspace *group, const ranking *ranks, rounding mine,
                              GLOBAL const u32 *packed, bool keeps_gaps) {
    bound_terms terms = group->terms;
    float best = 0, second = 0, thresholds[ITEM_POINTS], lift = lift_of(mine);
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float least = team_least(group->cells, lowest(ranks[p].columns));
        best = p == MY_POINT ? least : best;
    }
    apply_margin(group, ranks, best, mine, terms, thresholds);
#if MAY_NARROW
    if (group->are_uneven)
        apply_margin(group, ranks, best, mine, narrowed_terms(group, packed), thresholds);
#endif
    if (!keeps_gaps)
        return;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float least = team_least(group->cells, runner_up(&ranks[p], thresholds[p]));
        second = p == MY_POINT ? least : second;
    }
    if (MEMBER < ITEM_POINTS)
        group->bounded[point_place(MEMBER)] = bounds_of(best - lift, second - lift, mine, terms);
}

FUNCTION void give_label(const filter_pass *self, move point) {
    if (point.to == point.from)
        return;
    self->labels[point.row] = (stored_label)point.to;
    if (self->adds)
        self->group->moves[local_add_i32(&self->group->moved, 1) - self->added] = point;
}

FUNCTION void label_or_doubt(const filter_pass *self, u32 row, int before) {
    LOCAL workspace *group = self->group;
    move point = {row, before, sole_candidate(group->found + ITEM * TEAM)};
#if PRUNED
    real scale = self->frame[FRAME_SCALE];
    float far = self->chosen.gaps ? (float)(group->bounded[ITEM].far / scale) : 0;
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
    if (self->chosen.gaps)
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
    if (REPLICAS && self->added - self->merged > (is_last ? 0 : CAPACITY - MOST_MOVES)) {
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
    GLOBAL u32 *taken;
    u32 points, points_each;
    u32 all; /* tickets, with the blank that ends each group */
} tickets;

FUNCTION tickets open_tickets(GLOBAL ledger *book, u32 points, u32 groups) {
    u32 tiles = (points + GROUP_POINTS - 1) / GROUP_POINTS, each = tiles / groups / 16 + 1;
    tickets self = {&book->taken, points, each * GROUP_POINTS, (tiles + each - 1) / each + groups};
    return self;
}

/* The last leaves the count at zero for the next launch. NVIDIA's GPUs do that themselves, so that
 * the item need not wait for the number until it uses it. */
FUNCTION u32 draw_ticket(tickets self) {
    u32 number;
#if TENSOR
    asm volatile("atom.global.inc.u32 %0, [%1], %2;"
                 : "=r"(number)
                 : "l"(self.taken), "r"(self.all - 1));
#else
    number = global_add_u32(self.taken, 1);
    if (number == self.all - 1)
        global_add_u32(self.taken, -self.all);
#endif
    return number;
}

FUNCTION u32 first_point(tickets self, u32 number) {
    return (u32)min((u64)number * self.points_each, (u64)self.points);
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
                        (u32)(KEEPS_HALVES ? count : GROUP_INDEX * GROUP_POINTS),
                        KEEPS_HALVES ? iteration > 0 : false,
                        adds_moves(iteration)};
    sum_table group_sums = {cells, sums, units};
    count_table group_counts = {tallies, masses};
    u32 end = (u32)self.chosen.count;
    tickets work = open_tickets(book, end, (u32)span);
    if (ITEM == 0) {
        group.next_first = first_point(work, draw_ticket(work));
        group.terms = load_terms(&book->of_centroids[iteration & 1], frame);
        group.are_uneven = are_uneven(&book->of_centroids[iteration & 1]);
        open_list(book);
        group.recheck.asked = group.doubted = group.moved = 0;
    }
    clear_sums(group_sums);
    clear_counts(group_counts);
    BARRIER();
    u32 first = group.next_first;
    if (first >= end)
        return;
    feed packed_centroids;
    open_feed(&packed_centroids, packed);
    BARRIER();

    for (u32 left = work.points_each; first < end;) {
        own_points own = points_of_tile(&self, first);
        bool has_point = (u32)ITEM < min(end - first, (u32)GROUP_POINTS);
        u32 row = row_in_tile(&self, first, ITEM);
        stored_label before = (stored_label)NO_CLUSTER;
#if KEEPS_SUMS
        before = has_point && self.adds ? labels[row] : before;
#endif
        ranking ranks[ITEM_POINTS];
        rounding mine =
            rank_centroids(&own, &packed_centroids, (u32)(iteration >> 32), group.cells, ranks);

        left -= GROUP_POINTS;
        bool draws = left == 0 || first + GROUP_POINTS >= end;
        left = draws ? work.points_each : left;
        u32 ticket = draws && ITEM == 0 ? draw_ticket(work) : 0;
        find_candidates(&group, ranks, mine, packed, self.chosen.gaps);
        BARRIER();
        if (has_point)
            label_or_doubt(&self, row, cluster_of(before));
        if (ITEM == 0)
            group.next_first = draws ? first_point(work, ticket) : first + GROUP_POINTS;
        GLOBAL_BARRIER();

        first = group.next_first;
        settle_doubts(&self, first >= end);
        if (self.adds)
            add_saved_moves(&self, group_sums, group_counts, first >= end);
    }

    close_feed(&packed_centroids);
    if (ITEM == 0 && self.settled)
        global_add_i64(&book->rechecked, (i64)self.settled);
}

#endif
