/* Totals side by side, one per lane, for a CPU. Every loop over lanes is plain enough for the
 * compiler to vectorise, in C and in OpenCL C. A line is one value for each lane. */
#ifndef REDUCE_STRIP_H
#define REDUCE_STRIP_H

#include "reduce/total.h"

typedef struct {
    term terms[TERMS][STRIP_LANES];
} strip;

FUNCTION total lane_total(const strip *s, int lane) {
    total t;
    UNROLL
    for (int i = 0; i < TERMS; i++)
        t.terms[i] = s->terms[i][lane];
    return t;
}

FUNCTION void set_lane(strip *s, int lane, total t) {
    UNROLL
    for (int i = 0; i < TERMS; i++)
        s->terms[i][lane] = t.terms[i];
}

FUNCTION void add_to_lane(strip *s, int lane, term x) {
    total t = lane_total(s, lane);
    total_add(&t, x);
    set_lane(s, lane, t);
}

FUNCTION void clear_lanes(strip *s, int lanes) {
    UNROLL
    for (int i = 0; i < TERMS; i++)
        for (int lane = 0; lane < lanes; lane++)
            s->terms[i][lane] = 0;
}

/* Merges lanes that are a multiple of `kept` apart, in a tree. */
FUNCTION void fold_lanes(strip *s, int lanes, int kept) {
    while (lanes > kept) {
        int lower = (lanes / kept + 1) / 2 * kept;
        for (int lane = 0; lane < lanes - lower; lane++) {
            total t = lane_total(s, lane);
            total_merge(&t, lane_total(s, lower + lane));
            set_lane(s, lane, t);
        }
        lanes = lower;
    }
}

/* Adds line[first] to line[end - 1], each to its lane. */
RARE_FUNCTION void add_line(strip *RESTRICT s, GLOBAL const element *RESTRICT line, int first,
                            int end) {
    for (int lane = first; lane < end; lane++)
        add_to_lane(s, lane, line[lane]);
}

/* Lane i of line n is at[n * line_step + i * lane_step]. */
typedef struct {
    GLOBAL const element *at;
    i64 line_step, lane_step;
} lines;

FUNCTION void add_one_by_one(strip *RESTRICT s, lines in, int first, int end, int count) {
    for (int n = 0; n < count; n++)
        for (int lane = first; lane < end; lane++)
            add_to_lane(s, lane, in.at[n * in.line_step + lane * in.lane_step]);
}

/* BATCH lines, for at most RUN_LANES lanes. */
FUNCTION void add_batches(strip *RESTRICT s, lines in, int first, int end) {
    term pieces[PIECES][RUN_LANES];
    int is_spoilt = 0;
    for (i64 i = 0; i < end - first; i++) {
        element values[BATCH];
        UNROLL
        for (int n = 0; n < BATCH; n++)
            values[n] = in.at[n * in.line_step + (first + i) * in.lane_step];
        batch_sum sum = sum_batch(values, BATCH);
        is_spoilt |= sum.is_spoilt;
        UNROLL
        for (int p = 0; p < PIECES; p++)
            pieces[p][i] = sum.pieces[p];
    }
    if (is_spoilt) {
        add_one_by_one(s, in, first, end, BATCH);
        return;
    }
    for (int p = 0; p < PIECES; p++)
        for (int i = 0; i < end - first; i++)
            add_to_lane(s, first + i, pieces[p][i]);
}

FUNCTION void add_spaced_lines(strip *RESTRICT s, lines in, int lanes, i64 count) {
    for (; count >= BATCH; count -= BATCH, in.at += BATCH * in.line_step)
        for (int first = 0; first < lanes; first += RUN_LANES)
            add_batches(s, in, first, (int)least(first + RUN_LANES, lanes));
    add_one_by_one(s, in, 0, lanes, (int)count);
}

RARE_FUNCTION void add_lines(strip *RESTRICT s, GLOBAL const element *RESTRICT at, i64 line_step,
                             int lanes, i64 count) {
    lines in = {at, line_step, 1};
    add_spaced_lines(s, in, lanes, count);
}

/* Deals neighbouring values out to the lanes in turn. */
FUNCTION void add_run(strip *s, GLOBAL const element *at, i64 count, int lanes) {
    i64 whole_lines = count / lanes;
    add_lines(s, at, lanes, lanes, whole_lines);
    add_line(s, at + whole_lines * lanes, 0, (int)(count % lanes));
}

#endif
