/* The probes of probes.cl for the cpu device. A core is limited by how many cache lines it has in
 * flight, so reading walks several parts of its span at once and asks for lines ahead. */
#include "ceilings/cpu/kernels.h"

#include "cpu/simd.h"

typedef struct {
    const u32 *words;
    i64 first, count;
} share;

static share share_of(const gb_cpu_call *call) {
    i64 count = call->args[2].integer, span = call->args[3].integer, first = call->group * span;
    return (share){(const u32 *)call->args[0].pointer + first, first,
                   count - first < span ? count - first : span};
}

static void read_words(const gb_cpu_call *call) {
    enum { STREAMS = 8, LINE_WORDS = 16, AHEAD_WORDS = 256 };
    typedef u32 line __attribute__((vector_size(4 * LINE_WORDS)));
    share own = share_of(call);
    i64 stream_words = own.count / ((i64)STREAMS * LINE_WORDS) * LINE_WORDS;
    line lanes = {0};
    for (i64 i = 0; i < stream_words; i += LINE_WORDS) {
        UNROLL
        for (i64 stream = 0; stream < STREAMS; stream++) {
            const u32 *from = own.words + stream * stream_words + i;
            __builtin_prefetch(i + AHEAD_WORDS < stream_words ? from + AHEAD_WORDS : from, 0, 2);
            line words;
            memcpy(&words, from, sizeof words);
            lanes += words;
        }
    }
    u32 sum = 0;
    for (int i = 0; i < LINE_WORDS; i++)
        sum += lanes[i];
    for (i64 i = STREAMS * stream_words; i < own.count; i++)
        sum += own.words[i];
    global_add_i64((i64 *)call->args[1].pointer, sum);
}

static void copy_words(const gb_cpu_call *call) {
    share own = share_of(call);
    memcpy((u32 *)call->args[1].pointer + own.first, own.words, own.count * sizeof(u32));
}

static void run_chains(const gb_cpu_call *call) {
    enum { VECTORS = 12, CHAINS = VECTORS * LANES };
    share own = share_of(call);
    real *values = (real *)call->args[1].pointer + own.first;
    i64 steps = call->args[4].integer;
    reals factor = splat((real)call->args[5].real), addend = splat((real)call->args[6].real);
    for (i64 first = 0; first < own.count; first += CHAINS) {
        i64 count = own.count - first < CHAINS ? own.count - first : CHAINS;
        real lanes[CHAINS] = {0};
        for (i64 i = 0; i < count; i++)
            lanes[i] = (real)(int)(own.words[first + i] >> 8);
        reals x[VECTORS];
        UNROLL
        for (i64 v = 0; v < VECTORS; v++)
            x[v] = load(lanes + v * LANES);
        for (i64 step = 0; step < steps; step++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                x[v] = multiply_add(x[v], factor, addend);
        }
        UNROLL
        for (i64 v = 0; v < VECTORS; v++)
            memcpy(lanes + v * LANES, &x[v], sizeof x[v]);
        memcpy(values + first, lanes, count * sizeof(real));
    }
}

/* It is launched with a group per thread, so that the time includes waking them. */
static void count_launch(const gb_cpu_call *call) {
    if (call->group == 0)
        ++*(i64 *)call->args[1].pointer;
}

const gb_cpu_kernel BUILD_NAME[] = {{"read_words", read_words},
                                    {"copy_words", copy_words},
                                    {"run_chains", run_chains},
                                    {"count_launch", count_launch},
                                    {0}};
