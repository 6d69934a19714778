/* Storing a tile's labels, and taking the points that changed theirs from one sum to another. */
#ifndef KMEANS_CPU_MOVES_H
#define KMEANS_CPU_MOVES_H

#include "kmeans/cpu/accumulate.h"

static void list_movers(const pass *p) {
    movers *some = p->movers;
    u32 k = p->is.clusters;
    int count = some->count;
    for (int i = 0; i < count; i++) {
        some->to[i] = k <= MOST_PAIRED ? (2 + some->to[i]) * k + some->from[i] : some->to[i];
        some->from[i] += k;
    }
    list_points(p, some->points, some->to, count);
    if (k > MOST_PAIRED)
        list_points(p, some->points, some->from, count);
    some->count = some->asked = 0;
}

/* The next that has not been asked for, or NULL. */
FUNCTION const real *next_mover(const pass *p) {
    movers *some = p->movers;
    return some->asked < some->count ? point_of(p, p->first + some->points[some->asked++]) : NULL;
}

FUNCTION void ask_for_point(const pass *p, const real *point) {
    enum { LINE = 64 / sizeof(real), MOST = 4096 / sizeof(real) };
    int count = MIN(p->is.features, MOST);
    for (int f = 0; f < count; f += LINE)
        prefetch(point + f);
    prefetch(point + count - 1);
}

/* A bit stands for a place in the three arrays. */
FUNCTION void note_movers(const pass *p, u64 moved, const u32 *points, const u32 *to,
                          const u32 *from) {
    movers *some = p->movers;
    int count = some->count;
    for (; moved; moved &= moved - 1, count++) {
        int at = __builtin_ctzll(moved);
        some->points[count] = points[at];
        some->to[count] = to[at];
        some->from[count] = from[at];
    }
    some->count = count;
}

static void store_labels(const pass *shared, const tile *t) {
    pass p = *shared;
    if (p.is.label_bytes == 1 && is_whole(t)) {
        for (i64 v = 0; v < TILE_VECTORS; v++)
            store_bytes((u8 *)p.labels + t->indices[0] + v * LANES, t->nearest.vectors[v]);
        return;
    }
    for (int i = 0; i < t->size; i++)
        store_label(&p, t->indices[i], t->nearest.lanes[i]);
}

FUNCTION void load_labels(const pass *shared, const tile *t, tile_labels *labels) {
    pass p = *shared;
    if (p.is.label_bytes == 1 && is_whole(t)) {
        for (i64 v = 0; v < TILE_VECTORS; v++)
            labels->vectors[v] = load_bytes((u8 *)p.labels + t->indices[0] + v * LANES);
        return;
    }
    for (int i = 0; i < TILE_POINTS; i++)
        labels->lanes[i] = i < t->size ? load_label(&p, t->indices[i]) : 0;
}

/* Either all of a tile's points were in a cluster, or none. */
static void move_points(const pass *p, tile *t) {
    tile_labels before;
    load_labels(p, t, &before);
    store_labels(p, t);
    if (before.lanes[0] >= p->is.clusters) {
        add_tile(p, t);
        return;
    }
    u64 moved = 0;
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        moved |= (u64)ints_differ(before.vectors[v], t->nearest.vectors[v]) << v * LANES;
    u32 points[TILE_POINTS], to[TILE_POINTS], from[TILE_POINTS];
    find_places(p, t, points);
    narrow_labels(&t->nearest, to);
    narrow_labels(&before, from);
    note_movers(p, moved & every_point(t), points, to, from);
    if (p->movers->count >= BATCH)
        list_movers(p);
}

#endif
