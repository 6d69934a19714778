/* The first iteration of a large input with few clusters, in one reading of the points.
 *
 * All points move then, and a tile of the filter's has left the caches before its labels are known.
 * So here a gang of warps keeps a small tile in registers until it is added up. Each warp has a
 * slice of the features, and each lane LANE_FEATURES of every point, so that loads and atomics
 * touch neighbouring words. The values reach the teams of the products through local memory, and
 * the gang's last warp adds up the slices' scores. It only lists the points in doubt, for `filter`.
 * The pass is bound by memory. */
#ifndef KMEANS_STAGED_SLICED_H
#define KMEANS_STAGED_SLICED_H

#include "kmeans/staged/candidates.h"
#include "kmeans/staged/common.h"

#define WARP_TEAMS (WARP / TEAM)
#define GANG_POINTS (WARP_TEAMS * ITEM_POINTS)
#define SLICE_STEPS (2 * LANE_FEATURES)
#define GANG_WARPS ((STORED_STEPS + SLICE_STEPS - 1) / SLICE_STEPS)
#define GANG_SIZE (GANG_WARPS * WARP)
#define SLICED_SIZE (GANGS * GANG_SIZE)
#define LANE (ITEM & (WARP - 1))

enum {
    /* A step's values of all points, and a gap that moves the next step's to the other banks. */
    TURNED_STEP = (GANG_POINTS + 1) * STEP_FEATURES,
    POINT_QUADS = COLUMNS / 4,
    SCORE_QUADS = ITEM_POINTS * POINT_QUADS,
    STEP_QUADS = SLICES * WARP,
};

typedef struct {
    uint4 halves[GANG_WARPS * SLICE_STEPS * STEP_QUADS];
    float half_norms[TEAM][COLUMNS], lengths[TEAM][COLUMNS];
    /* Past the last feature, a value, its shift and so its digits are zero. */
    real shifts[GANG_SIZE * LANE_FEATURES], scale;
    splitter splitters[GANG_SIZE * LANE_FEATURES];
    bound_terms terms;
} constants;

/* A warp's local memory, which serves each of these in turn. */
typedef union __attribute__((aligned(16))) {
    float turned[2 * TURNED_STEP];
    struct {
        float4 scores[GANG_WARPS > 1 ? SCORE_QUADS : 1][WARP];
        measures shares[ITEM_POINTS][WARP];
    } partial;
    struct {
        candidates found[GANG_POINTS * TEAM];
        bounds bounded[GANG_POINTS];
    } ranked;
} scratch;

typedef struct __attribute__((aligned(16))) {
    scratch scratches[GANG_WARPS];
    int clusters[GANG_POINTS]; /* CLUSTERS, whose cells are spare, for a point that is not added */
    usage used;
} gang_space;

typedef struct {
    LOCAL gang_space *space;
    LOCAL u32 *cells;
    LOCAL const constants *near;
    int gang, slice;
} slicer;

typedef real tile_values[GANG_POINTS][LANE_FEATURES];

FUNCTION void gang_barrier(const slicer *self) {
#if TENSOR && GANG_WARPS > 1
    asm volatile("bar.sync %0, %1;" : : "r"(self->gang + 1), "n"(GANG_SIZE) : "memory");
#else
    warp_barrier();
#endif
}

FUNCTION int lane_feature(const slicer *self, int j) {
    return (self->slice * LANE_FEATURES + j) * WARP + LANE;
}

FUNCTION bool has_lane_feature(const slicer *self, int j) {
    return ((GANG_WARPS - 1) * LANE_FEATURES + j + 1) * WARP <= FEATURES ||
           lane_feature(self, j) < FEATURES;
}

FUNCTION void load_row(const slicer *self, GLOBAL const real *tile, int row, real *values) {
    UNROLL
    for (int j = 0; j < LANE_FEATURES; j++) {
        GLOBAL const real *at = tile + lane_feature(self, 0) + (row * FEATURES + j * WARP);
        values[j] = has_lane_feature(self, j) ? *at : 0;
    }
}

FUNCTION void prefetch_tile(const slicer *self, GLOBAL const real *tile) {
    if (self->slice == 0 && LANE == 0)
        prefetch_bytes(tile, GANG_POINTS * FEATURES * sizeof(real));
}

/* ---- The scores ---- */

/* The half norms are taken out of the packed centroids, and added last. margin.h's bound holds: a
 * slice starts from zero, which spares the rounding that adding its scores costs. */
FUNCTION void copy_centroids(LOCAL constants *to, GLOBAL const u32 *packed) {
    const uint4 zeros = {0, 0, 0, 0};
    for (int i = ITEM; i < GANG_WARPS * SLICE_STEPS * STEP_QUADS; i += SLICED_SIZE) {
        bool has_features = i / STEP_QUADS * TEAM + i % TEAM < QUARTETS - 1;
        to->halves[i] = has_features ? ((GLOBAL const uint4 *)packed)[i] : zeros;
    }
    for (int i = ITEM; i < TEAM * COLUMNS; i += SLICED_SIZE) {
        int cluster = column_cluster(i % COLUMNS, i / COLUMNS);
        quartet parts = {packed[packed_word(cluster, QUARTETS - 1, 0)],
                         packed[packed_word(cluster, QUARTETS - 1, 1)]};
        float sum = 0;
        for (int part = NORM_PARTS - 1; part >= 0; part--)
            sum += quartet_value(parts, part) * NORM_WEIGHT(part);
        to->half_norms[i / COLUMNS][i % COLUMNS] = sum;
        to->lengths[i / COLUMNS][i % COLUMNS] = packed_length(packed, cluster);
    }
}

FUNCTION void copy_scales(LOCAL constants *to, GLOBAL const real *frame, GLOBAL const real *units,
                          GLOBAL const ledger *book) {
    for (int f = ITEM; f < GANG_SIZE * LANE_FEATURES; f += SLICED_SIZE) {
        to->shifts[f] = f < FEATURES ? frame[FRAME_SHIFTS + f] : 0;
        to->splitters[f] = splitter_of(units[min(f, FEATURES - 1)]);
    }
    if (ITEM == 0) {
        to->terms = load_terms(&book->of_centroids[0], frame);
        to->scale = frame[FRAME_SCALE];
    }
}

/* Rounds and stores two steps of the points, and adds their products to the scores. */
FUNCTION void score_steps(const slicer *self, own_points *own, tile_values values, int j,
                          chunk_scores scores) {
    LOCAL float *turned = self->space->scratches[self->slice].turned;
    int step = self->slice * SLICE_STEPS + 2 * j;
    if (TENSOR && (GANG_WARPS - 1) * SLICE_STEPS + 2 * j >= STORED_STEPS && step >= STORED_STEPS)
        return;
    real scale = self->near->scale, shift = self->near->shifts[lane_feature(self, j)];
    UNROLL
    for (int row = 0; row < GANG_POINTS; row++)
        turned[LANE / STEP_FEATURES * TURNED_STEP + row * STEP_FEATURES + LANE % STEP_FEATURES] =
            (float)fma(values[row][j], scale, shift);
    warp_barrier();
    quartet halves[2][ITEM_POINTS];
    UNROLL
    for (int i = 0; i < 2 * ITEM_POINTS; i++) {
        int s = i / ITEM_POINTS, p = i % ITEM_POINTS;
        float4 four = ((LOCAL const float4 *)(turned + s * TURNED_STEP))[p * WARP + LANE];
        const float framed[4] = {four.x, four.y, four.z, four.w};
        halves[s][p] = round_framed(framed, own->shares + p);
    }
    warp_barrier();
    UNROLL
    for (int p = 0; KEEPS_HALVES && p < ITEM_POINTS; p++)
        store_steps(own, p, step, halves[0][p], halves[1][p]);
    UNROLL
    for (int s = 0; s < 2; s++)
        multiply_step(self->near->halves + (step + s) * STEP_QUADS, scores, halves[s], self->cells);
}

FUNCTION void post_partial(const slicer *self, const own_points *own, chunk_scores scores) {
    LOCAL scratch *mine = self->space->scratches + self->slice;
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        UNROLL
        for (int q = 0; q < POINT_QUADS; q++) {
            const float *at = scores[p] + 4 * q;
            float4 four = {at[0], at[1], at[2], at[3]};
            mine->partial.scores[p * POINT_QUADS + q][LANE] = four;
        }
        mine->partial.shares[p][LANE] = own->shares[p];
    }
}

FUNCTION void add_partial(LOCAL const scratch *other, own_points *own, chunk_scores scores) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        UNROLL
        for (int q = 0; q < POINT_QUADS; q++) {
            float4 four = other->partial.scores[p * POINT_QUADS + q][LANE];
            float *at = scores[p] + 4 * q;
            at[0] += four.x, at[1] += four.y, at[2] += four.z, at[3] += four.w;
        }
        own->shares[p].norm += other->partial.shares[p][LANE].norm;
        own->shares[p].residual += other->partial.shares[p][LANE].residual;
    }
}

FUNCTION bool leads(const slicer *self) {
    return self->slice == GANG_WARPS - 1;
}

/* The leader leaves each point's candidates in its scratch. */
FUNCTION void rank_tile(const slicer *self, own_points *own, chunk_scores scores,
                        GLOBAL const u32 *packed) {
    LOCAL scratch *last = self->space->scratches + GANG_WARPS - 1;
#pragma unroll 1
    for (int slice = 0; slice < GANG_WARPS - 1; slice++)
        add_partial(self->space->scratches + slice, own, scores);
    rounding mine = measure_points(own, self->cells);
    ranking ranks[ITEM_POINTS];
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        float bias = MAY_BIAS ? from_member(self->cells, bias_of(mine, self->near->terms), p) : 0;
        UNROLL
        for (int c = 0; c < COLUMNS; c++) {
            float half_norm = self->near->half_norms[MEMBER][c];
            scores[p][c] +=
                MAY_BIAS ? fma(-bias, self->near->lengths[MEMBER][c], half_norm) : half_norm;
        }
        clear_ranking(&ranks[p]);
        rank_bands(&ranks[p], scores[p], 0, false);
    }
    candidates found[ITEM_POINTS];
    bounds bounded =
        find_candidates(self->cells, ranks, mine, self->near->terms, packed, PRUNED, found);
    if (leads(self)) {
        keep_rounding(own, mine);
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            last->ranked.found[p * WARP + LANE] = found[p];
        if (PRUNED && MEMBER < ITEM_POINTS)
            last->ranked.bounded[MEMBER * WARP_TEAMS + LANE / TEAM] = bounded;
    }
    warp_barrier();
}

/* ---- The sums ---- */

/* False if one of this lane's values has no digits. They then all go to the spare cells. */
FUNCTION bool add_row(const slicer *self, sum_table table, int cluster, const splitter *splitters,
                      const real *values) {
    int digits[LANE_FEATURES][DIGITS];
    bool all_fit = true;
    UNROLL
    for (int j = 0; j < LANE_FEATURES; j++)
        all_fit &= split_by(values[j], splitters[j], digits[j]);
    sum_table own = table_from(table, all_fit ? cluster : CLUSTERS, lane_feature(self, 0));
    UNROLL
    for (int j = 0; j < LANE_FEATURES; j++)
        add_cells(own, 0, j * WARP, 1, digits[j]);
    return all_fit;
}

/* Returns a bit for each row that add_row has refused. The branch keeps the compiler from splitting
 * all values at once, for which it lacks the registers. */
FUNCTION u32 add_tile(const slicer *self, sum_table table, tile_values values) {
    splitter splitters[LANE_FEATURES];
    UNROLL
    for (int j = 0; j < LANE_FEATURES; j++)
        splitters[j] = self->near->splitters[lane_feature(self, j)];
    u32 refused = 0;
    UNROLL
    for (int row = 0; row < GANG_POINTS; row += 4) {
        int4 four = *(LOCAL const int4 *)(self->space->clusters + row);
        const int clusters[4] = {four.x, four.y, four.z, four.w};
        if (min(min(four.x, four.y), min(four.z, four.w)) == CLUSTERS)
            continue;
        UNROLL
        for (int i = 0; i < 4; i++)
            if (!add_row(self, table, clusters[i], splitters, values[row + i]))
                refused |= 1U << (row + i);
    }
    return refused;
}

FUNCTION void add_refused(const slicer *self, sum_table table, GLOBAL const real *tile, u32 rows) {
    int first = lane_feature(self, 0), end = min(first + LANE_FEATURES * WARP, FEATURES);
#pragma unroll 1
    for (; rows; rows &= rows - 1) {
        int row = lowest_one(rows), cluster = self->space->clusters[row];
        if (cluster < CLUSTERS)
            add_widely(table.sums, table.units, cluster, tile + row * FEATURES, 1, first, end,
                       WARP);
    }
}

/* Where the halves of this item's p-th point go. */
FUNCTION u32 sliced_row(u32 start, u32 first, u32 spare_rows, int p) {
    u32 place = p * WARP_TEAMS + LANE / TEAM;
    return (start + place < first ? spare_rows : start) + place;
}

/* The shuffle tells the compiler that all lanes agree, which spares registers. */
FUNCTION int own_warp(void) {
    int warp = ITEM / WARP;
#if TENSOR
    asm volatile("shfl.sync.idx.b32 %0, %0, 0, 0x1f, -1;" : "+r"(warp));
#endif
    return warp;
}

/* ---- The kernel ---- */

/* span is the number of groups. A tile that would pass the last point ends there instead, and
 * leaves alone what belongs to an earlier one. */
RESIDENT_KERNEL(SLICED_SIZE, (SLICED_SIZE < 512 ? 512 / SLICED_SIZE : 1))
sliced_pass(STAGE_ARGUMENTS) {
    COMMON_CELLS(cells, ROW_CELLS + GANG_WARPS * SLICE_STEPS * STEP_FEATURES - FEATURES);
    LOCAL_ARRAY tally tallies[TABLE_TALLIES];
    LOCAL_ARRAY gang_space spaces[GANGS];
    LOCAL_ARRAY constants near;
    LOCAL_ARRAY u32 passed[TENSOR ? 1 : 2 * SLICED_SIZE];
    sum_table table = {cells, sums, units};
    count_table counts = {tallies, masses};
    selection chosen = select_points(pruning_state, count);
    /* The leaders are spread over a multiprocessor's four schedulers. */
    int warp = own_warp(), gang = warp / GANG_WARPS;
    slicer self = {spaces + gang, passed, &near, gang,
                   (warp + (GANG_WARPS % 2 ? 0 : gang * GANG_WARPS / 4)) % GANG_WARPS};
    int member = self.slice * WARP + LANE;
    u32 last = (u32)count - GANG_POINTS, stride = (u32)span * GANGS * GANG_POINTS, merged = 0;
    u32 first = ((u32)GROUP_INDEX * GANGS + gang) * GANG_POINTS;

    copy_centroids(&near, packed);
    copy_scales(&near, frame, units, book);
    open_table(table, counts, ITEM, SLICED_SIZE);
    clear_usage(&self.space->used, member, GANG_SIZE);
    prefetch_tile(&self, points + (u64)min(first, last) * FEATURES);
    BARRIER();

    for (; first - gang * GANG_POINTS < (u32)count; first += stride) {
        u32 start = min(first, last), row = start + LANE;
        GLOBAL const real *tile = points + (u64)start * FEATURES;
        tile_values values;
        UNROLL
        for (int r = 0; r < GANG_POINTS; r++)
            load_row(&self, tile, r, values[r]);
        own_points own = {{0}, frame, (GLOBAL quartet *)halves};
        UNROLL
        for (int p = 0; p < ITEM_POINTS; p++)
            own.rows[p] = sliced_row(start, first, (u32)count, p);
        own.my_row = sliced_row(start, first, (u32)count, MY_POINT);
        chunk_scores scores = {{0}};
        UNROLL
        for (int j = 0; j < LANE_FEATURES; j++)
            score_steps(&self, &own, values, j, scores);
        if (!leads(&self))
            post_partial(&self, &own, scores);
        gang_barrier(&self);

        if (leads(&self) || !TENSOR)
            rank_tile(&self, &own, scores, packed);
        bool has_doubt = false;
        if (leads(&self) && LANE < GANG_POINTS) {
            LOCAL const scratch *mine = self.space->scratches + self.slice;
            int cluster = sole_candidate(mine->ranked.found + LANE * TEAM);
            has_doubt = row >= first && cluster == NO_CLUSTER;
            cluster = row >= first && cluster != NO_CLUSTER ? cluster : CLUSTERS;
            self.space->clusters[LANE] = cluster;
            if (cluster < CLUSTERS) {
                labels[row] = (stored_label)cluster;
                count_use(&self.space->used, counts, cluster, 1, USE_LIMIT(GANGS, GANG_POINTS));
                if (PRUNED)
                    keep_scaled_gap(chosen, row, mine->ranked.bounded[LANE], near.scale);
            }
        }
        gang_barrier(&self);

        /* Any earlier, and the cache would not keep it. */
        prefetch_tile(&self, points + (u64)min(first + stride, last) * FEATURES);
        u32 place = has_doubt ? draw_number(&book->doubtful, ~0U) : 0;
        merged = merge_due(&self.space->used, merged, table, member, GANG_SIZE);
        add_refused(&self, table, tile, add_tile(&self, table, values));
        if (has_doubt)
            ((GLOBAL u32 *)list)[place] = row;
    }

    BARRIER();
    close_table(table, counts, ITEM, SLICED_SIZE);
}

#endif
