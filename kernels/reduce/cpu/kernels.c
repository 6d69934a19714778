/* Sums on the cpu device: serial/tiles.h and naive.h, compiled for each instruction set and type.
 */
#include "reduce/cpu/kernels.h"
#include "reduce/cpu/whole.h"
#include "reduce/naive.h"
#include "reduce/serial/tiles.h"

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
