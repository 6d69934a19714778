/* Adds up the ordered points. An item takes PACK features of a run of span points, and its
 * neighbours the next features, so loads are as wide as rows. Its cells are registers, which go to
 * the global sums where the label changes. */
#ifndef KMEANS_STAGED_SUM_H
#define KMEANS_STAGED_SUM_H

#include "kmeans/staged/stage.h"
#include "kmeans/table.h"

#define PACKS (FEATURES / PACK)
#define IN_FLIGHT 4

typedef struct {
    sum_table table;
    int cluster, first_feature;
    real units[PACK];
    cell cells[PACK][VALUE_CELLS];
} run_sum;

FUNCTION void merge_run(run_sum *run) {
    UNROLL
    for (int v = 0; v < PACK; v++) {
        UNROLL
        for (int i = 0; i < VALUE_CELLS; i++) {
            add_cell(run->table, run->cluster, i, run->first_feature + v, run->cells[v][i]);
            run->cells[v][i] = 0;
        }
    }
}

/* False if some value needs add_leftovers. */
FUNCTION bool add_to_run(run_sum *run, const real *values) {
    bool all_fit = true;
    UNROLL
    for (int v = 0; v < PACK; v++) {
        cell parts[VALUE_CELLS];
        all_fit &= split_value(values[v], run->units[v], parts);
        UNROLL
        for (int i = 0; i < VALUE_CELLS; i++)
            run->cells[v][i] += parts[i];
    }
    return all_fit;
}

KERNEL(GROUP_SIZE) sum_ordered(STAGE_ARGUMENTS) {
    i64 item = GROUP_INDEX * GROUP_SIZE + ITEM, first = item / PACKS * span;
    int size = (int)min(count - first, span), feature = (int)(item % PACKS) * PACK;
    if (size <= 0)
        return;
    GLOBAL const entry *own = list + first;
    run_sum run = {{0, sums, units}, (int)own->note, feature};
    load_pack(units + feature, run.units);
    entry next[IN_FLIGHT];
    UNROLL
    for (int i = 0; i < IN_FLIGHT; i++)
        next[i] = own[min(i, size - 1)];

    for (int at = 0; at < size; at += IN_FLIGHT) {
        entry now[IN_FLIGHT];
        real values[IN_FLIGHT][PACK];
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            now[i] = next[i];
            next[i] = own[min(at + IN_FLIGHT + i, size - 1)];
            load_pack(points + (i64)now[i].point * FEATURES + feature, values[i]);
        }
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            if (now[i].note != run.cluster) {
                merge_run(&run);
                run.cluster = (int)now[i].note;
            }
            if (at + i < size && !add_to_run(&run, values[i]))
                add_leftovers(sums, units, run.cluster, points + (i64)now[i].point * FEATURES,
                              feature, feature + PACK, 1);
        }
    }
    merge_run(&run);
}

#endif
