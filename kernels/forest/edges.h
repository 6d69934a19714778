/* A feature's edges, from its sorted keys. An edge lies where they rise: everywhere if the bins
 * allow. Otherwise a frequent value gets a bin of its own, and the rest share theirs by quantiles.
 * One item does it all, so it searches and never scans. */
#ifndef FOREST_EDGES_H
#define FOREST_EDGES_H

#include "forest/cells.h"

typedef struct {
    GLOBAL const real_word *keys;
    u32 count;
} sorted_keys;

/* The first place from `from` on whose key is at least this one. */
FUNCTION u32 first_reaching(sorted_keys sorted, u32 from, real_word key) {
    for (u32 end = sorted.count; from < end;) {
        u32 middle = (from + end) / 2;
        if (sorted.keys[middle] < key)
            from = middle + 1;
        else
            end = middle;
    }
    return from;
}

FUNCTION u32 next_rise(sorted_keys sorted, u32 place) {
    return first_reaching(sorted, place + 1, sorted.keys[place] + 1);
}

typedef struct {
    u32 first, end;
} key_run;

/* The next run of more than `most` equal keys, or an empty one at the end. Such a run covers two
 * neighbouring probes. */
FUNCTION key_run next_frequent(sorted_keys sorted, u32 from, u32 most) {
    u32 stride = (most + 1) / 2;
    for (u32 place = from; place + stride < sorted.count; place += stride) {
        if (sorted.keys[place] != sorted.keys[place + stride])
            continue;
        key_run run = {first_reaching(sorted, from, sorted.keys[place]), next_rise(sorted, place)};
        if (run.end - run.first > most)
            return run;
    }
    key_run none = {sorted.count, sorted.count};
    return none;
}

/* The rows of the values that have at most `most` each, and the bins that are left for them. */
typedef struct {
    u32 most, rows, bins;
} rare_values;

FUNCTION rare_values find_rare_values(sorted_keys sorted, u32 bins) {
    rare_values rare = {sorted.count, sorted.count, bins};
    /* A frequent value has the rows of over two bins and takes at most two, so one is left. */
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero)
    while (2 * rare.rows / rare.bins < rare.most) {
        rare_values fewer = {2 * rare.rows / rare.bins, sorted.count, bins};
        for (u32 from = 0; from < sorted.count;) {
            key_run run = next_frequent(sorted, from, fewer.most);
            fewer.rows -= run.end - run.first;
            fewer.bins -= (from < run.first && run.first < run.end) + (run.end < sorted.count);
            from = run.end;
        }
        rare = fewer;
    }
    return rare;
}

typedef struct {
    GLOBAL real_word *edges;
    u32 count, rise; /* that of the latest */
} edge_list;

FUNCTION void add_edge(edge_list *list, sorted_keys sorted, u32 rise) {
    if (list->rise < rise && rise < sorted.count) {
        list->edges[list->count++] = key_between(sorted.keys[rise - 1], sorted.keys[rise], 0.5);
        list->rise = rise;
    }
}

FUNCTION void add_quantile_edges(edge_list *list, sorted_keys sorted, u32 bins) {
    rare_values rare = find_rare_values(sorted, bins);
    u32 last_rise = first_reaching(sorted, 0, sorted.keys[sorted.count - 1]);
    for (u32 from = 0, quantile = 1, passed_over = 0; from < sorted.count;) {
        key_run run = next_frequent(sorted, from, rare.most);
        for (; quantile < rare.bins; quantile++) {
            u32 place = passed_over + (quantile * rare.rows - 1) / rare.bins;
            if (place >= run.first)
                break;
            add_edge(list, sorted, place < last_rise ? next_rise(sorted, place) : last_rise);
        }
        add_edge(list, sorted, run.first);
        add_edge(list, sorted, run.end);
        passed_over += run.end - run.first;
        from = run.end;
    }
}

FUNCTION void choose_edges(GLOBAL const real_word *keys, u32 count, u32 bins,
                           GLOBAL real_word *edges) {
    sorted_keys sorted = {keys, count};
    edge_list list = {edges, 0, 0};
    u32 distinct = 0;
    for (u32 place = 0; place < count && distinct <= bins; distinct++)
        place = next_rise(sorted, place);
    if (distinct > bins)
        add_quantile_edges(&list, sorted, bins);
    while (distinct <= bins && list.count + 1 < distinct)
        add_edge(&list, sorted, next_rise(sorted, list.rise));
    while (list.count < SLOTS)
        edges[list.count++] = HIGHEST_KEY;
}

#endif
