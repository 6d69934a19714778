/* Totals side by side, one per lane, for a CPU. Every loop over lanes is plain enough for the
 * compiler to vectorise, in C and in OpenCL C. A line is one value for each lane.
 *
 * The file that includes this one defines sum_batches. */
#ifndef REDUCE_SERIAL_STRIP_H
#define REDUCE_SERIAL_STRIP_H

#include "lanes.h"
#include "reduce/total.h"

typedef struct {
    term terms[TERMS][STRIP_LANES];
} strip;

FUNCTION total lane_total(const strip *s, i64 lane) {
    total t;
    UNROLL
    for (int i = 0; i < TERMS; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it supposes an empty tile.
        t.terms[i] = s->terms[i][lane];
    return t;
}

FUNCTION void set_lane(strip *s, i64 lane, total t) {
    UNROLL
    for (int i = 0; i < TERMS; i++)
        s->terms[i][lane] = t.terms[i];
}

FUNCTION void add_to_lane(strip *s, i64 lane, term x) {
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
        IN_LANES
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
    IN_LANES
    for (int lane = first; lane < end; lane++)
        add_to_lane(s, lane, line[lane]);
}

RARE_FUNCTION void add_spaced_line(strip *RESTRICT s, GLOBAL const element *RESTRICT line, i64 step,
                                   int first, int end) {
    for (int lane = first; lane < end; lane++)
        add_to_lane(s, lane, line[lane * step]);
}

/* Lane i of line n is at[n * line_step + i * lane_step]. */
typedef struct {
    GLOBAL const element *at;
    i64 line_step, lane_step;
    i64 ahead; /* how far from each value lies one that is worth fetching early, or 0 */
} lines;

FUNCTION void add_one_by_one(strip *RESTRICT s, lines in, int first, int end, int count) {
    for (int n = 0; n < count; n++) {
        GLOBAL const element *line = in.at + n * in.line_step;
        if (in.lane_step == 1)
            add_line(s, line, first, end);
        else
            add_spaced_line(s, line, in.lane_step, first, end);
    }
}

typedef struct {
    term pieces[PIECES][RUN_LANES];
} batch_sums;

/* Sums BATCH lines for each of at most RUN_LANES lanes. It returns how many lanes it has done,
 * which is 0 if a sum may have been rounded. */
FUNCTION int sum_batches(batch_sums *RESTRICT sums, lines in, int count);

FUNCTION void add_pieces(strip *RESTRICT s, const batch_sums *RESTRICT sums, int first, int count) {
    for (int p = 0; p < PIECES; p++) {
        IN_LANES
        for (i64 i = 0; i < count; i++)
            add_to_lane(s, first + i, sums->pieces[p][i]);
    }
}

FUNCTION void add_batches(strip *RESTRICT s, lines in, int first, int count) {
    lines part = in;
    part.at += first * in.lane_step;
    batch_sums sums;
    int done = sum_batches(&sums, part, count);
    add_pieces(s, &sums, first, done);
    if (done < count)
        add_one_by_one(s, in, first + done, first + count, BATCH);
}

/* Where lines touch, a batch takes one from each of BATCH long stretches: a core fetches several
 * streams faster than one. */
FUNCTION void add_spaced_lines(strip *RESTRICT s, lines in, int lanes, i64 count) {
    i64 batches = count / BATCH, batch_step = BATCH * in.line_step;
    lines batch = in;
    bool touch = in.line_step == lanes;
    if (touch) {
        batch_step = lanes;
        batch.line_step = batches * lanes;
    }
    /* Each stream is fetched a little ahead of itself, and near its end, where it goes on. */
    i64 stream = touch ? batches * lanes : lanes, near = touch ? 256 : 128;
    bool are_long = stream > near && (touch || in.ahead);
    for (i64 b = 0; b < batches; b++, batch.at += batch_step)
        for (int first = 0; first < lanes; first += RUN_LANES) {
            i64 left = stream - first - (touch ? b * lanes : 0);
            if (are_long)
                batch.ahead = near < left ? near : near - stream + in.ahead;
            add_batches(s, batch, first, (int)least(RUN_LANES, lanes - first));
        }
    in.at += batches * BATCH * in.line_step;
    add_one_by_one(s, in, 0, lanes, (int)(count % BATCH));
}

RARE_FUNCTION void add_lines(strip *RESTRICT s, GLOBAL const element *RESTRICT at, i64 line_step,
                             int lanes, i64 count, i64 ahead) {
    lines in = {at, line_step, 1, ahead};
    add_spaced_lines(s, in, lanes, count);
}

/* Deals neighbouring values out to the lanes in turn. The next run starts `pitch` further on. */
FUNCTION void add_run(strip *s, GLOBAL const element *at, i64 count, int lanes, i64 pitch) {
    i64 whole_lines = count / lanes;
    add_lines(s, at, lanes, lanes, whole_lines, pitch);
    add_line(s, at + whole_lines * lanes, 0, (int)(count % lanes));
}

#endif
