/* k-means on the cpu device. A group walks its points a tile at a time: it labels the tile with a
 * point in each lane, and adds up the points, or those that moved, while they are still in cache.
 * With few clusters the adding limits it, and with many the fma rate. */
#include "kmeans/cpu/accumulate.h"
#include "kmeans/cpu/boxes.h"
#include "kmeans/cpu/kept.h"
#include "kmeans/cpu/moves.h"
#include "kmeans/cpu/nearest.h"
#include "kmeans/gaps.h"

FUNCTION float *gaps_of(const pass *p) {
    return drifts_of(p->pruning_state) + p->is.clusters;
}

static void keep_gaps(const pass *p, const tile *t) {
    float gaps[TILE_POINTS], *kept = gaps_of(p);
#pragma omp simd
    for (int i = 0; i < TILE_POINTS; i++)
        gaps[i] = gap_between(sqrt((float)t->least.lanes[i]), sqrt((float)t->second.lanes[i]),
                              p->is.features);
    for (int i = 0; i < t->size; i++)
        kept[t->indices[i]] = gaps[i];
}

/* Prepares the centroids for label_tile. */
static filter open_search(const pass *p) {
    if (!has_boxes(p))
        return open_filter(p);
    cut_into_leaves(p);
    return (filter){0};
}

static void label_tile(const pass *p, tile *t, filter *by, bool adds) {
    if (has_boxes(p))
        label_by_boxes(p, t);
    else if (!by->pays || !by->reaches || !label_by_filter(p, t, by))
        label_by_distance(p, t);
    if (p->is.prunes)
        keep_gaps(p, t);
    if (p->is.keeps_sums) {
        move_points(p, t);
        return;
    }
    store_labels(p, t);
    if (adds)
        add_tile(p, t);
}

static void label_range(const pass *p, filter *by, i64 first, i64 end, bool adds) {
    tile t;
    for (; first < end; first += TILE_POINTS) {
        open_tile(&t, first, end);
        label_tile(p, &t, by, adds);
    }
}

/* Chosen points that wait for a tile to fill. */
typedef struct {
    int size;
    i64 rows[STRETCH + 2 * TILE_POINTS];
} backlog;

/* Labels tiles while there are `least` points. */
static void work_off(const pass *p, filter *by, backlog *waiting, int least) {
    tile t;
    int done = 0;
    for (int left = waiting->size; left >= least; left -= t.size, done += t.size) {
        t.size = left < TILE_POINTS ? left : TILE_POINTS;
        t.lead = left < 2 * TILE_POINTS ? 0 : TILE_POINTS;
        memcpy(t.indices, waiting->rows + done, (t.size + t.lead) * sizeof *t.indices);
        label_tile(p, &t, by, true);
    }
    waiting->size -= done;
    memmove(waiting->rows, waiting->rows + done, waiting->size * sizeof *waiting->rows);
}

/* What labels a group's points. */
typedef struct {
    keeper kept;
    filter by;
    backlog waiting;
} labeller;

/* A point that its kept tile leaves in doubt joins the likeliest cluster, and moves later if that
 * was wrong. */
static void label_all(const pass *p, labeller *with, i64 first, i64 end) {
    backlog *waiting = &with->waiting;
    while (with->kept.tiles && end - first >= KEPT_POINTS) {
        i64 tiles = MIN((end - first) / KEPT_POINTS, with->kept.stretch_tiles);
        float *gaps = p->is.prunes ? gaps_of(p) + first : NULL;
        waiting->size += label_kept_tiles(p, &with->kept, &with->by, first, tiles, gaps,
                                          waiting->rows + waiting->size);
        if (waiting->size >= 2 * TILE_POINTS)
            work_off(p, &with->by, waiting, 2 * TILE_POINTS);
        first += tiles * KEPT_POINTS;
    }
    label_range(p, &with->by, first, end, true);
}

/* Narrows the gaps of a stretch, and flags and counts the points that are no longer settled. */
static int sieve(const pass *shared, i64 first, int size, u8 *restrict flags) {
    pass p = *shared;
    const float *drifts = drifts_of(p.pruning_state);
    float largest = f32_from_bits(p.pruning_state->largest_drift), *gaps = gaps_of(&p) + first;
    float own[STRETCH];
    for (int i = 0; i < size; i++)
        own[i] = drifts[MIN(load_label(&p, first + i), p.is.clusters - 1)];
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (int i = 0; i < size; i++) {
        gaps[i] = narrowed(gaps[i], own[i] + largest);
        count += flags[i] = !is_settled(gaps[i], own[i] + largest);
    }
    return count;
}

FUNCTION void list_flagged(backlog *waiting, i64 first, int size, const u8 *flags) {
    int count = waiting->size;
    for (int i = 0; i < size; i++) {
        waiting->rows[count] = first + i;
        count += flags[i];
    }
    waiting->size = count;
}

/* As filter.h counts them: of keeping and sieving a gap, and of gathering a point and scattering
 * what is found. */
enum { GAP_COST = 14 * LANES, GATHERING_COST = 50 * LANES };

FUNCTION i64 searching_cost(const pass *p) {
    return MIN(filter_cost(p), distances_cost(p));
}

FUNCTION i64 cost_in_order(const pass *p) {
    return p->is.keeps_tiles ? kept_cost(p) : searching_cost(p);
}

/* What labelling only the chosen points of a stretch saves. */
FUNCTION i64 saving_of(const pass *p, i64 chosen, i64 size) {
    return size * cost_in_order(p) -
           chosen * (searching_cost(p) + (p->is.always_prunes ? 0 : GATHERING_COST));
}

/* Costly points lose so little that they always keep their gaps. */
FUNCTION bool gaps_paid(const pass *p, i64 chosen, i64 size) {
    return p->is.always_prunes || cost_in_order(p) > 20 * GAP_COST ||
           saving_of(p, chosen, size) > size * GAP_COST;
}

/* The first stretch of every round is sieved. The others keep gaps only if that one's paid. */
static void label_unsettled(const pass *p, labeller *with) {
    backlog *waiting = &with->waiting;
    enum { ROUND = 20 * STRETCH };
    pass plain = *p;
    plain.is.prunes = false;
    i64 chosen = 0;
    for (i64 round = p->first; round < p->end; round += ROUND) {
        i64 first = round, end = round + ROUND < p->end ? round + ROUND : p->end;
        for (bool sieves = true; sieves && first < end; first += STRETCH) {
            u8 flags[STRETCH];
            int size = (int)MIN(end - first, STRETCH), count = sieve(p, first, size, flags);
            if (saving_of(p, count, size) < 0 || (p->is.keeps_tiles && with->kept.is_new)) {
                label_all(p, with, first, first + size);
                chosen += size;
            } else {
                list_flagged(waiting, first, size, flags);
                chosen += count;
                work_off(p, &with->by, waiting, 2 * TILE_POINTS);
            }
            sieves = first > round || gaps_paid(p, count, size);
        }
        if (first < end) {
            memset(gaps_of(p) + first, 0, (end - first) * sizeof(float));
            label_all(&plain, with, first, end);
            chosen += end - first;
        }
    }
    global_add_i64(&p->pruning_state->chosen, chosen);
}

static void fused(const gb_cpu_call *call) {
    pass p = open_pass(call);
    labeller with;
    with.kept.tiles = NULL;
    with.waiting.size = 0;
    with.by = p.is.keeps_tiles ? open_keeper(&p, call, &with.kept) : open_search(&p);
    if (p.is.prunes)
        label_unsettled(&p, &with);
    else
        label_all(&p, &with, p.first, p.end);
    work_off(&p, &with.by, &with.waiting, 1);
    if (p.is.keeps_tiles)
        close_keeper(&p, &with.kept);
    list_movers(&p);
    finish_sums(&p);
}

/* A lone group. */
static void measure_drifts(const gb_cpu_call *call) {
    const kmeans_constants *is = call->constants;
    const real *centroids = call->args[0].pointer, *earlier = call->args[1].pointer;
    pruning *state = call->args[2].pointer;
    u32 largest = 0;
    for (i64 j = 0, d = is->features; j < is->clusters; j++) {
        real square = 0;
        int changed = 0;
#pragma omp simd reduction(+ : square) reduction(| : changed)
        for (i64 i = j * d; i < (j + 1) * d; i++) {
            real step = centroids[i] - earlier[i];
            square += step * step;
            changed |= step != 0;
        }
        float drift = drifts_of(state)[j] = drift_of(square, !changed, is->features);
        largest = f32_bits(drift) > largest ? f32_bits(drift) : largest;
    }
    *state =
        (pruning){.chosen_before = state->chosen_before + state->chosen, .largest_drift = largest};
}

static void label_points(const gb_cpu_call *call) {
    pass p = open_pass(call);
    filter by = open_search(&p);
    label_range(&p, &by, p.first, p.end, false);
}

static void count_points(const gb_cpu_call *call) {
    pass p = open_pass(call);
    for (i64 i = p.first; i < p.end; i++)
        p.tallies[load_label(&p, i)].terms++;
    for (int j = 0; j < p.is.clusters; j++) {
        global_add_i64(p.masses + j, p.tallies[j].terms);
        p.tallies[j].terms = 0;
    }
}

static void sum_points(const gb_cpu_call *call) {
    pass p = open_pass(call);
    p.masses = NULL;
    tile t;
    for (i64 first = p.first; first < p.end; first += TILE_POINTS) {
        open_tile(&t, first, p.end);
        load_labels(&p, &t, &t.nearest);
        add_tile(&p, &t);
    }
    finish_sums(&p);
}

/* A group takes the clusters whose first value lies in its span. */
static void update(const gb_cpu_call *call) {
    kmeans_constants is = *(const kmeans_constants *)call->constants;
    const gb_cpu_arg *args = call->args;
    const i64 *masses = args[1].pointer;
    i64 *next_masses = args[2].pointer, span = args[6].integer, d = is.features;
    const real *units = args[3].pointer;
    for (i64 j = round_up(call->group * span, d) / d;
         j < is.clusters && j * d < (call->group + 1) * span; j++) {
        i64 *limbs = (i64 *)args[0].pointer + j * is.limbs * d;
        real *next = (real *)args[5].pointer + j * d;
        double mass = (double)masses[j];
        if (mass == 0)
            memcpy(next, (const real *)args[4].pointer + j * d, d * sizeof *next);
        for (i64 f = 0; mass != 0 && f < d; f++) {
            double sum = is.exact ? round_sum(limbs + f, d, units[f], is.unit_limb, is.limbs)
                                  : ((double *)limbs)[f];
            next[f] = (real)(sum / mass);
        }
        if (!is.keeps_sums)
            memset(limbs, 0, is.limbs * d * sizeof *limbs);
        next_masses[j] = is.keeps_sums ? masses[j] : 0;
    }
}

static size_t scratch_bytes(const kmeans_constants *constants) {
    pass p = {.is = *constants};
    return lay_out_scratch(&p, NULL);
}

static const gb_cpu_kernel kernels[] = {
    {"fused", fused},
    {"measure_drifts", measure_drifts},
    {"label_points", label_points},
    {"count_points", count_points},
    {"sum_points", sum_points},
    {"update", update},
    {0},
};

const kmeans_cpu_build BUILD_NAME = {
    .kernels = kernels, .scratch_bytes = scratch_bytes, .kept_bytes = kept_bytes};
