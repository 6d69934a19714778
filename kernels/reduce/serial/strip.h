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
    i64 ahead; /* how far on lie the lines that are worth fetching early, or 0 */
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
    term pieces[PIECES][STRIP_LANES];
} batch_sums;

/* Sums a batch of `count` lines in each lane. The lane step must be 1. It returns how many lanes it
 * has done, which is 0 if a sum may have been rounded. It may also decline any count but BATCH. */
FUNCTION int sum_batches(batch_sums *RESTRICT sums, lines in, int lanes, int count);

FUNCTION void add_pieces(strip *RESTRICT s, const batch_sums *RESTRICT sums, int lanes) {
    for (int p = 0; p < PIECES; p++) {
        IN_LANES
        for (i64 lane = 0; lane < lanes; lane++)
            add_to_lane(s, lane, sums->pieces[p][lane]);
    }
}

/* False, with nothing added, if shorter batches are worth a try. */
FUNCTION bool add_batch(strip *RESTRICT s, lines in, int lanes, int count) {
    batch_sums sums;
    int done = sum_batches(&sums, in, lanes, count);
    if (!done && count > BATCH)
        return false;
    add_pieces(s, &sums, done);
    if (done < lanes)
        add_one_by_one(s, in, done, lanes, count);
    return true;
}

/* Memory idles while a batch goes into the totals, so batches are long until one fails. */
FUNCTION void add_spaced_lines(strip *RESTRICT s, lines in, int lanes, i64 count) {
    for (int longest = 4 * BATCH; count > 0;) {
        int batch = (int)least(longest, count);
        if (lanes > FETCH_AHEAD)
            in.ahead = batch * in.line_step;
        if (add_batch(s, in, lanes, batch)) {
            in.at += batch * in.line_step;
            count -= batch;
        } else {
            longest = BATCH;
        }
    }
}

/* For lines that touch. A batch takes one from each of BATCH long stretches, since a core fetches
 * several streams faster than one. Each is fetched a little ahead of itself, and near its end,
 * `next` values from its start. */
FUNCTION void add_streams(strip *RESTRICT s, GLOBAL const element *at, int lanes, i64 length,
                          i64 next) {
    i64 near = most(FETCH_AHEAD, lanes);
    for (i64 done = 0; done < length; done += lanes) {
        i64 ahead = length <= near ? next : done + near < length ? near : near - length + next;
        add_batch(s, (lines){at + done, length, 1, ahead}, lanes, BATCH);
    }
}

RARE_FUNCTION void add_lines(strip *RESTRICT s, GLOBAL const element *RESTRICT at, i64 line_step,
                             int lanes, i64 count, i64 ahead) {
    /* Streams that lie a multiple of this apart compete for the same sets of a cache, which can
     * cost a quarter of the bandwidth. They are cut short, and the rest makes a second round. */
    enum { CLASHING_LENGTH = 4096 };
    while (line_step == lanes && count >= BATCH) {
        i64 batches = count / BATCH;
        if (batches * lanes % CLASHING_LENGTH == 0)
            batches -= most(1, FETCH_AHEAD / lanes);
        add_streams(s, at, lanes, batches * lanes, ahead);
        at += batches * BATCH * lanes;
        count -= batches * BATCH;
    }
    add_spaced_lines(s, (lines){at, line_step, 1, ahead}, lanes, count);
}

/* Deals neighbouring values out to the lanes in turn. The next run starts `pitch` further on. */
FUNCTION void add_run(strip *s, GLOBAL const element *at, i64 count, int lanes, i64 pitch) {
    i64 whole_lines = count / lanes;
    add_lines(s, at, lanes, lanes, whole_lines, pitch);
    add_line(s, at + whole_lines * lanes, 0, (int)(count % lanes));
}

#endif
