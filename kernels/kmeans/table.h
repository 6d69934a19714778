/* A group's sums and counts in local memory, merged into the global ones when the group ends.
 *
 * Neighbouring items use different replicas of each cell, which lie in different banks, so their
 * atomics seldom collide. Exact cells have 32 bits because wider local atomics are emulated; the
 * host keeps a span short enough that they cannot overflow. */
#ifndef KMEANS_TABLE_H
#define KMEANS_TABLE_H

#include "kmeans/fixed_point.h"
#include "kmeans/tile.h"

#if GROUP_SIZE == 1
typedef i64 tally;
#define add_to_tally(target, value) (*(target) += (value))
#else
typedef int tally;
#define add_to_tally local_add_i32
#endif

#if EXACT
typedef tally cell;
#define VALUE_CELLS DIGITS
#define add_to_cell add_to_tally
#define add_to_total global_add_i64
#else
typedef real cell;
#define VALUE_CELLS 1
#if GROUP_SIZE == 1
#define add_to_cell add_to_tally
#else
#define add_to_cell local_add_real
#endif
#define add_to_total global_add_f64
#endif

#define ROW_CELLS (FEATURES * VALUE_CELLS)

/* For declaring the arrays, which cannot be empty. */
#define TABLE_CELLS (REPLICAS ? CLUSTERS * ROW_CELLS * REPLICAS : 1)
#define TABLE_TALLIES (REPLICAS ? CLUSTERS * REPLICAS : 1)

#define MY_REPLICA (ITEM & (REPLICAS - 1))

typedef struct {
    LOCAL cell *cells; /* by cluster, digit, feature and replica */
    GLOBAL total *sums;
    GLOBAL const real *units;
} sum_table;

typedef struct {
    LOCAL tally *tallies; /* by cluster and replica */
    GLOBAL i64 *masses;
} count_table;

FUNCTION void clear_sums(sum_table table) {
    for (int i = ITEM; i < TABLE_CELLS; i += GROUP_SIZE)
        table.cells[i] = 0;
}

FUNCTION void clear_counts(count_table table) {
    for (int i = ITEM; i < TABLE_TALLIES; i += GROUP_SIZE)
        table.tallies[i] = 0;
}

/* Global sums go by cluster, limb and feature; digits count down from UNIT_LIMB. With PAIRS_DIGITS
 * two go to the lower one's limb, which halves the atomics. */
FUNCTION void add_totals(sum_table table, i64 cluster, int feature, const total *parts) {
    GLOBAL total *highest = table.sums + (cluster * LIMBS + UNIT_LIMB) * FEATURES + feature;
    UNROLL
    for (int i = PAIRS_DIGITS; i < VALUE_CELLS; i += 1 + PAIRS_DIGITS) {
        total sum = parts[i];
#if PAIRS_DIGITS
        sum += parts[i - 1] * (1 << DIGIT_BITS);
#endif
        if (sum != 0)
            add_to_total(highest - (i64)i * FEATURES, sum);
    }
}

/* Adds a value's cells, times a sign, to the group's table if it has one. */
FUNCTION void add_cells(sum_table table, int cluster, int feature, int sign, const cell *parts) {
#if REPLICAS
    LOCAL cell *first = table.cells + (cluster * ROW_CELLS + feature) * REPLICAS + MY_REPLICA;
    UNROLL
    for (int i = 0; i < VALUE_CELLS; i++)
        add_to_cell(first + i * FEATURES * REPLICAS, sign * parts[i]);
#else
    total wide[VALUE_CELLS];
    UNROLL
    for (int i = 0; i < VALUE_CELLS; i++)
        wide[i] = sign * parts[i];
    add_totals(table, cluster, feature, wide);
#endif
}

/* What a value adds to each of its cells. False, with zeros, if it needs add_leftovers. */
FUNCTION bool split_value(real x, real unit, cell *parts) {
#if EXACT
    int digits[DIGITS];
    bool fits = split_into_digits(x, unit, digits);
    UNROLL
    for (int i = 0; i < DIGITS; i++)
        parts[i] = fits ? digits[i] : 0;
    return fits;
#else
    parts[0] = x;
    return true;
#endif
}

FUNCTION bool add_value(sum_table table, int cluster, int feature, real x) {
    cell parts[VALUE_CELLS];
    bool fits = split_value(x, table.units[feature], parts);
    add_cells(table, cluster, feature, 1, parts);
    return fits;
}

/* NVIDIA's OpenCL would inline it, take its loops for the hottest, and spill in all others. */
#ifdef cl_nv_pragma_unroll
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE
#endif

/* Adds what split_value refused of sign * point, among every step-th feature from first to end. */
OUT_OF_LINE RARE_FUNCTION void add_leftovers(GLOBAL total *sums, GLOBAL const real *units,
                                             i64 cluster, GLOBAL const real *point, int sign,
                                             int first, int end, int step) {
#if EXACT
#pragma unroll 1
    for (int f = first; f < end; f += step) {
        int digits[DIGITS];
        real x = (real)sign * point[(i64)f * FEATURE_STRIDE];
        GLOBAL i64 *limbs = sums + cluster * LIMBS * FEATURES + f;
        if (!split_into_digits(x, units[f], digits))
            wide_add(wide_sum_at(limbs, FEATURES, units[f], UNIT_LIMB), x);
    }
#endif
}

FUNCTION void add_count(count_table table, int cluster, int sign) {
#if REPLICAS
    add_to_tally(table.tallies + cluster * REPLICAS + MY_REPLICA, sign);
#else
    global_add_i64(table.masses + cluster, (i64)sign);
#endif
}

/* In both merges each item starts at its own replica, to stay out of its neighbours' banks. */
FUNCTION void merge_sums(sum_table table) {
#if REPLICAS
    for (int at = ITEM; at < CLUSTERS * FEATURES; at += GROUP_SIZE) {
        int cluster = at / FEATURES, feature = at % FEATURES;
        LOCAL const cell *first = table.cells + (cluster * ROW_CELLS + feature) * REPLICAS;
        total parts[VALUE_CELLS] = {0};
        for (int r = 0; r < REPLICAS; r++) {
            UNROLL
            for (int i = 0; i < VALUE_CELLS; i++)
                parts[i] += first[i * FEATURES * REPLICAS + ((r + ITEM) & (REPLICAS - 1))];
        }
        add_totals(table, cluster, feature, parts);
    }
#endif
}

FUNCTION void merge_counts(count_table table) {
#if REPLICAS
    for (int j = ITEM; j < CLUSTERS; j += GROUP_SIZE) {
        i64 mass = 0;
        for (int r = 0; r < REPLICAS; r++)
            mass += table.tallies[j * REPLICAS + ((r + ITEM) & (REPLICAS - 1))];
        if (mass)
            global_add_i64(table.masses + j, mass);
    }
#endif
}

#endif
