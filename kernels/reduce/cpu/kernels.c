/* Sums on the cpu device: serial.h, which the compiler vectorises for each instruction set. Only
 * short columns need more: they are turned in registers, so that each lane holds one. */
#include "reduce/cpu/kernels.h"
#include "cpu/simd.h"
#include "reduce/naive.h"
#include "reduce/serial.h"

/* Takes up to LANES rows of up to LANES columns. Only bits move, so integers may pass as reals. */
FUNCTION void turn_square(element (*turned)[RUN_LANES], int lane, const element *at, i64 pitch,
                          int height, int count) {
    reals vectors[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) {
        const real *column = (const real *)at + least(i, count - 1) * pitch;
        vectors[i] = height == LANES ? load(column) : load_first(column, height);
    }
    deinterleave(vectors, LANES);
    UNROLL
    for (int i = 0; i < LANES; i++)
        memcpy(&turned[i][lane], &vectors[i], sizeof(reals));
}

FUNCTION void add_short_columns(strip *s, const element *at, i64 pitch, int height, int count) {
    _Alignas(VECTOR_BYTES) element turned[BATCH][RUN_LANES];
    for (int top = 0; top < height; top += BATCH) {
        int rows = (int)least(BATCH, height - top);
        for (int lane = 0; lane < count; lane += LANES) {
            for (int row = 0; row < rows; row += LANES) {
                const element *corner = at + lane * pitch + top + row;
                if (rows - row >= LANES && count - lane >= LANES)
                    turn_square(turned + row, lane, corner, pitch, LANES, LANES);
                else
                    turn_square(turned + row, lane, corner, pitch, (int)least(LANES, rows - row),
                                count - lane);
            }
        }
        add_lines(s, turned[0], RUN_LANES, count, rows);
    }
}

static job job_of(const gb_cpu_call *call) {
    const gb_cpu_arg *args = call->args;
    return (job){.block = (const element *)args[0].pointer + args[3].integer,
                 .limbs = args[1].pointer,
                 .sums = args[2].pointer,
                 .rows = args[4].integer,
                 .cols = args[5].integer,
                 .pitch = args[6].integer,
                 .tile_rows = args[7].integer,
                 .tile_cols = args[8].integer,
                 .row_tiles = args[9].integer,
                 .shared_sums = args[10].integer,
                 .op = (int)args[11].integer,
                 .no_diag = (int)args[12].integer};
}

static void sum_tiles(const gb_cpu_call *call) {
    job j = job_of(call);
    _Alignas(VECTOR_BYTES) strip s;
    sum_tile(&s, &j, call->group);
}

static void finish(const gb_cpu_call *call) {
    const gb_cpu_arg *args = call->args;
    i64 count = args[2].integer, span = args[3].integer;
    for (i64 sum = call->group * span; sum < least((call->group + 1) * span, count); sum++)
        round_shared_sum(args[0].pointer, args[1].pointer, count, sum);
}

static void sum_naively(const gb_cpu_call *call) {
    job j = job_of(call);
    if (j.op == OP_SUM || j.op == OP_SYMMETRIC)
        j.sums[0] = add_share(&j, 0, 1);
    else
        sum_lines(&j, tile_of(&j, call->group), 0, 1);
}

const gb_cpu_kernel BUILD_NAME[] = {
    {"sum_tiles", sum_tiles},
    {"finish", finish},
    {"sum_naively", sum_naively},
    {0},
};
