/* Adds up the ordered entries. An item takes its share of the features of a run of them. Its cells
 * are registers, which go to the global sums where the label changes. */
#ifndef KMEANS_STAGED_SUM_H
#define KMEANS_STAGED_SUM_H

#include "kmeans/staged/sharing.h"

#define IN_FLIGHT (256 / REAL_BITS)

typedef struct {
    sum_table table;
    GLOBAL i64 *masses;
    int cluster, sharer, mass;
    real units[ITEM_FEATURES];
    cell cells[ITEM_FEATURES][VALUE_CELLS];
} run_sum;

FUNCTION void merge_run(run_sum *run) {
    if (run->sharer == 0 && run->mass)
        global_add_i64(run->masses + run->cluster, (i64)run->mass);
    run->mass = 0;
    UNROLL
    for (int v = 0; v < ITEM_FEATURES; v++) {
        add_cells(run->table, run->cluster, run->sharer + v * SHARERS, 1, run->cells[v]);
        UNROLL
        for (int i = 0; i < VALUE_CELLS; i++)
            run->cells[v][i] = 0;
    }
}

/* False if some value needs add_leftovers. */
FUNCTION bool add_to_run(run_sum *run, const real *values, int sign) {
    run->mass += sign;
    bool all_fit = true;
    UNROLL
    for (int v = 0; v < ITEM_FEATURES; v++) {
        cell parts[VALUE_CELLS];
        all_fit &= split_value((real)sign * values[v], run->units[v], parts);
        UNROLL
        for (int i = 0; i < VALUE_CELLS; i++)
            run->cells[v][i] += parts[i];
    }
    return all_fit;
}

FUNCTION void sum_run(run_sum *run, GLOBAL const real *points, GLOBAL const entry *own, int size) {
    run->cluster = (int)(own->note & ~LEAVES);
    entry next[IN_FLIGHT];
    UNROLL
    for (int i = 0; i < IN_FLIGHT; i++)
        next[i] = own[min(i, size - 1)];

    for (int at = 0; at < size; at += IN_FLIGHT) {
        entry now[IN_FLIGHT];
        real values[IN_FLIGHT][ITEM_FEATURES];
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            now[i] = next[i];
            next[i] = own[min(at + IN_FLIGHT + i, size - 1)];
            load_share(points + (i64)now[i].point * FEATURES, run->sharer, values[i]);
        }
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            int cluster = (int)(now[i].note & ~LEAVES);
            int sign = KEEPS_SUMS && now[i].note & LEAVES ? -1 : 1;
            if (cluster != run->cluster) {
                merge_run(run);
                run->cluster = cluster;
            }
            if (at + i < size && !add_to_run(run, values[i], sign))
                add_leftovers(run->table.sums, run->table.units, cluster,
                              points + (i64)now[i].point * FEATURES, sign, run->sharer, FEATURES,
                              SHARERS);
        }
    }
    merge_run(run);
}

/* The grid has items for span runs at a time. Fewer entries make shorter runs. */
KERNEL(GROUP_SIZE) sum_ordered(STAGE_ARGUMENTS) {
    i64 item = GROUP_INDEX * GROUP_SIZE + ITEM, entries = book->ordered;
    u32 runs = (u32)span, rounds = (u32)(entries - 1) / RUN_POINTS / runs + 1;
    i64 length =
        min(max((i64)((u32)entries / rounds / runs) + 1, (i64)SHORTEST_RUN), (i64)RUN_POINTS);
    run_sum run = {{0, sums, units}, masses, 0, (int)(item % SHARERS)};
    load_share(units, run.sharer, run.units);
    for (i64 first = item / SHARERS * length; item / SHARERS < runs && first < entries;
         first += runs * length)
        sum_run(&run, points, list + first, (int)min(entries - first, length));
}

#endif
