/* k-means on the cpu device. A group walks its points a tile at a time: it turns the tile so that
 * each lane holds a point, labels it, and adds it up while it is still in the first-level cache.
 * With few clusters the adding limits it, and with many the fma rate. */
#include "kmeans/cpu/accumulate.h"
#include "kmeans/cpu/nearest.h"

FUNCTION u64 every_point(const tile *t) {
    return ((u64)1 << t->size) - 1;
}

/* A label that is not certain yet is stored again later. */
static void store_labels(const pass *shared, const tile *t) {
    pass p = *shared;
    i64 first = t->indices[0];
    if (p.is.label_bytes == 1 && is_whole(t)) {
        u8 narrow[TILE_POINTS];
        for (int i = 0; i < TILE_POINTS; i++)
            narrow[i] = (u8)t->nearest.lanes[i];
        memcpy((u8 *)p.labels + first, narrow, sizeof narrow);
        return;
    }
    for (int i = 0; i < t->size; i++)
        store_label(&p, t->indices[i], t->nearest.lanes[i]);
}

static void settle(const pass *p, tile *t, bool adds, const reals *ahead) {
    label_by_distance(p, t, ahead);
    store_labels(p, t);
    if (adds)
        add_tile(p, t, every_point(t));
}

static void label_span(const pass *p, bool adds) {
    bool filters = filter_pays(p);
    real largest_norm = filters ? prepare_filter(p) : 0;
    tile t, doubtful = {0};
    for (i64 first = p->first; first < p->end; first += TILE_POINTS) {
        open_tile(&t, first, p->end);
        const reals *ahead = tile_ahead(p, first);
        if (!filters) {
            settle(p, &t, adds, ahead);
            continue;
        }
        u64 certain = label_by_filter(p, &t, largest_norm, ahead) & every_point(&t);
        store_labels(p, &t);
        if (adds)
            add_tile(p, &t, certain);
        for (u64 rest = every_point(&t) & ~certain; rest; rest &= rest - 1) {
            doubtful.indices[doubtful.size++] = first + __builtin_ctzll(rest);
            if (doubtful.size == TILE_POINTS) {
                settle(p, &doubtful, adds, p->columns);
                doubtful.size = 0;
            }
        }
    }
    if (doubtful.size)
        settle(p, &doubtful, adds, p->columns);
}

static void fused(const gb_cpu_call *call) {
    pass p = open_pass(call);
    label_span(&p, true);
    merge_clusters(&p);
}

static void label_points(const gb_cpu_call *call) {
    pass p = open_pass(call);
    label_span(&p, false);
}

static void count_points(const gb_cpu_call *call) {
    pass p = open_pass(call);
    for (i64 i = p.first; i < p.end; i++)
        p.counts[load_label(&p, i)]++;
    for (int j = 0; j < p.is.clusters; j++) {
        global_add_i64(p.masses + j, p.counts[j]);
        p.counts[j] = 0;
    }
}

static void sum_points(const gb_cpu_call *call) {
    pass p = open_pass(call);
    p.masses = NULL;
    tile t;
    for (i64 first = p.first; first < p.end; first += TILE_POINTS) {
        open_tile(&t, first, p.end);
        for (int i = 0; i < t.size; i++)
            t.nearest.lanes[i] = load_label(&p, first + i);
        add_tile(&p, &t, every_point(&t));
    }
    merge_clusters(&p);
}

static void update(const gb_cpu_call *call) {
    const kmeans_constants *is = call->constants;
    const gb_cpu_arg *args = call->args;
    const i64 *masses = args[1].pointer;
    i64 *next_masses = args[2].pointer;
    const real *units = args[3].pointer, *centroids = args[4].pointer;
    real *next_centroids = args[5].pointer;
    i64 span = args[6].integer, d = is->features, count = is->clusters * d;
    for (i64 i = call->group * span; i < count && i < (call->group + 1) * span; i++) {
        i64 cluster = i / d, feature = i % d;
        double sum = 0;
        if (is->exact) {
            i64 *limbs = (i64 *)args[0].pointer + cluster * is->limbs * d + feature;
            sum = wide_take(wide_sum_at(limbs, d, units[feature], is->unit_limb), is->limbs,
                            is->keeps_sums);
        } else {
            double *sums = args[0].pointer;
            sum = sums[i];
            sums[i] = 0;
        }
        next_centroids[i] = masses[cluster] ? (real)(sum / (double)masses[cluster]) : centroids[i];
        if (feature == 0)
            next_masses[cluster] = 0;
    }
}

static size_t scratch_bytes(const kmeans_constants *constants) {
    pass p = {.is = *constants};
    return lay_out_scratch(&p, NULL);
}

static const gb_cpu_kernel kernels[] = {
    {"fused", fused},
    {"label_points", label_points},
    {"count_points", count_points},
    {"sum_points", sum_points},
    {"update", update},
    {0},
};

const kmeans_cpu_build BUILD_NAME = {.kernels = kernels, .scratch_bytes = scratch_bytes};
