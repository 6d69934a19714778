/* The filter's points: rounding them, and keeping the halves.
 *
 * With KEEPS_HALVES the first iteration stores them, and later ones read nothing else of a point
 * that is not doubtful and does not move. Without, points that must be loaded again for each chunk
 * are stored in their group's own rows.
 *
 * Eight rows form a block: their roundings, and then their halves, two steps at a time, so that a
 * warp's load is one stretch of 512 bytes. Where rows are mostly gathered, each is one stretch
 * instead. The last of STORED_STEPS may stand alone. */
#ifndef KMEANS_STAGED_POINTS_H
#define KMEANS_STAGED_POINTS_H

#include "kmeans/staged/margin.h"

#define RELOADS (LEGS > 1 && CHUNKS > 1)
#define GATHERS (PRUNED && !RELOADS)

/* An item's points. A place past the tile's last has that point's values, and a spare row. */
typedef struct {
    GLOBAL const real *values[ITEM_POINTS], *frame;
    GLOBAL quartet *blocks;
    u32 rows[ITEM_POINTS], my_row; /* of their halves, and of MY_POINT's */
    bool are_stored;
    measures shares[ITEM_POINTS]; /* this member's, of what it has rounded */
} own_points;

/* Where this item's p-th point stands in the tile. */
FUNCTION int point_place(int p) {
    return p * TEAMS + ITEM / TEAM;
}

/* A team's members share out the work that is needed once for each of its points. */
#define MY_POINT (MEMBER & (ITEM_POINTS - 1))

FUNCTION GLOBAL quartet *block_of(GLOBAL quartet *blocks, u32 row) {
    return blocks + (i64)(row / 8) * BLOCK_QUARTETS(STORED_STEPS);
}

FUNCTION GLOBAL rounding *rounding_at(GLOBAL quartet *blocks, u32 row) {
    return (GLOBAL rounding *)block_of(blocks, row) + row % 8;
}

FUNCTION GLOBAL quartet *member_halves(GLOBAL quartet *blocks, u32 row, int member, int step,
                                       int steps) {
    GLOBAL quartet *first = block_of(blocks, row) + 8;
#if GATHERS
    return first + row % 8 * (STORED_STEPS * TEAM) + member * steps + (i64)step * TEAM;
#else
    return first + (row % 8 * TEAM + member) * steps + (i64)step * WARP;
#endif
}

FUNCTION GLOBAL quartet *halves_at(const own_points *own, int p, int step, int steps) {
    return member_halves(own->blocks, own->rows[p], MEMBER, step, steps);
}

FUNCTION bool stands_alone(int step) {
    return STORED_STEPS % 2 == 1 && step == STORED_STEPS - 1;
}

/* With a table, the caches are better spent on the points that wait to be added. */
FUNCTION void store_aside(GLOBAL uint4 *at, uint4 words) {
#if TENSOR && REPLICAS
    asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(at), "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w)
                 : "memory");
#else
    *at = words;
#endif
}

/* An even step and the next. */
FUNCTION void store_steps(const own_points *own, int p, int step, quartet even, quartet odd) {
    uint4 both = {even.first, even.second, odd.first, odd.second};
    if (stands_alone(step))
        *halves_at(own, p, step, 1) = even;
    else if (step < STORED_STEPS)
        store_aside((GLOBAL uint4 *)halves_at(own, p, step, 2), both);
}

FUNCTION void store_leg(const own_points *own, int leg, leg_halves halves) {
    UNROLL
    for (int s = 0; s < LEG_STEPS; s += 2) {
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            store_steps(own, p, leg * LEG_STEPS + s, halves[s][p],
                        halves[s + 1 < LEG_STEPS ? s + 1 : s][p]);
    }
}

/* With several legs, steps past the stored ones repeat the last, to meet the centroids' zeros. A
 * choice between a load and a zero would wait for the load. */
FUNCTION void load_leg(const own_points *own, int leg, leg_halves halves) {
    int first = leg * LEG_STEPS;
    UNROLL
    for (int s = 0; s < LEG_STEPS; s += 2) {
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++) {
            uint4 both = {0, 0, 0, 0};
            if (stands_alone(first + s)) {
                quartet alone = *halves_at(own, p, first + s, 1);
                both.x = alone.first, both.y = alone.second;
            } else if (LEGS > 1 || s < STORED_STEPS) {
                both =
                    *(GLOBAL const uint4 *)halves_at(own, p, min(first + s, STORED_STEPS - 2), 2);
            }
            halves[s][p].first = both.x, halves[s][p].second = both.y;
            if (s + 1 < LEG_STEPS)
                halves[s + 1][p].first = both.z, halves[s + 1][p].second = both.w;
        }
    }
}

/* Adds this member's share to the measures. */
FUNCTION quartet round_framed(const float *framed, measures *share) {
    quartet halves = round_quartet(framed);
    UNROLL
    for (int i = 0; i < 4; i++) {
        float rounded = quartet_value(halves, i), lost = framed[i] - rounded;
        share->norm = fma(rounded, rounded, share->norm);
        share->residual = fma(lost, lost, share->residual);
    }
    return halves;
}

FUNCTION quartet round_features(const real *x, GLOBAL const real *frame, int step,
                                measures *share) {
    float framed[4];
    move_into_frame(x, frame, step, MEMBER, framed);
    return round_framed(framed, share);
}

/* Many loads are started before the first is used, or each would wait for memory in turn. */
FUNCTION void round_leg(own_points *own, int leg, leg_halves halves) {
    enum { AT_ONCE = (LEGS > 1 ? 256 : 512) / REAL_BITS / ITEM_POINTS };
    UNROLL
    for (int first = 0; first < LEG_STEPS; first += AT_ONCE) {
        real x[AT_ONCE][ITEM_POINTS][4];
        UNROLL
        for (int i = 0; i < AT_ONCE * ITEM_POINTS; i++) {
            int s = i % AT_ONCE, p = i / AT_ONCE;
            if (first + s < LEG_STEPS)
                load_quartet(own->values[p], leg * LEG_STEPS + first + s, MEMBER, x[s][p]);
        }
        join_warp();
        UNROLL
        for (int i = 0; i < AT_ONCE * ITEM_POINTS; i++) {
            int s = first + i / ITEM_POINTS, p = i % ITEM_POINTS;
            quartet none = {0, 0};
            if (s < LEG_STEPS)
                halves[s][p] = s < STORED_STEPS
                                   ? round_features(x[s - first][p], own->frame,
                                                    leg * LEG_STEPS + s, own->shares + p)
                                   : none;
        }
    }
    if (KEEPS_HALVES | RELOADS)
        store_leg(own, leg, halves);
}

/* Before the first leg. */
FUNCTION void open_points(own_points *own, leg_halves room) {
#pragma unroll 1
    for (int leg = 0; leg < (RELOADS && !own->are_stored ? LEGS : 0); leg++)
        round_leg(own, leg, room);
}

FUNCTION void fetch_leg(own_points *own, int leg, leg_halves halves) {
    if (RELOADS || own->are_stored)
        load_leg(own, leg, halves);
    else
        round_leg(own, leg, halves);
}

/* Of MY_POINT. It is loaded early, and close_points passes it on. */
FUNCTION rounding stored_rounding(const own_points *own) {
    rounding none = {0, 0};
    return own->are_stored ? *rounding_at(own->blocks, own->my_row) : none;
}

/* The rounding of MY_POINT, from all its team's shares. */
FUNCTION rounding measure_points(const own_points *own, LOCAL u32 *cells) {
    measures mine = {0, 0};
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        measures whole = {team_sum(cells, own->shares[p].norm),
                          team_sum(cells, own->shares[p].residual)};
        mine = p == MY_POINT ? whole : mine;
    }
    return rounding_of(mine);
}

FUNCTION void keep_rounding(const own_points *own, rounding mine) {
    if (KEEPS_HALVES && MEMBER < ITEM_POINTS)
        *rounding_at(own->blocks, own->my_row) = mine;
}

/* After the last leg: the rounding of MY_POINT. */
FUNCTION rounding close_points(const own_points *own, LOCAL u32 *cells, rounding stored) {
    if (own->are_stored)
        return stored;
    rounding mine = measure_points(own, cells);
    keep_rounding(own, mine);
    return mine;
}

#endif
