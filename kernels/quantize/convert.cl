/* Values to codes and back, in one pass each. Both are bound by memory.
 *
 * An item takes BATCH values at a time. A value's cell gives a code that is at most a few too low,
 * and comparing it with the edges that follow settles it: most often with just one. All values
 * take the same number of steps, so nothing diverges. A GPU's group first copies the tables to
 * local memory, if LOCAL_BINS says that they fit, while its first values are on their way. */
#include "quantize/cells.h"
#include "quantize/formulas.h"
#include "quantize/group.h"

#if CODE_BITS == 8
typedef u8 code;
#define code4 uchar4
#elif CODE_BITS == 16
typedef u16 code;
#define code4 ushort4
#else
typedef u32 code;
#define code4 uint4
#endif

LOAD_BATCH(load_codes, code, code4, int)
STORE_BATCH(store_codes, code, code4, int)
STORE_BATCH(store_values, float, float4, float)

#if LOCAL_BINS
#define TABLE LOCAL

FUNCTION void copy_floats(LOCAL float *to, GLOBAL const float *from, int count) {
    for (int i = ITEM; i < count; i += GROUP_SIZE)
        to[i] = from[i];
}
#else
#define TABLE GLOBAL
#endif

typedef struct {
    ruler r;
    TABLE const u16 *cells;
    TABLE const float *edges;
    int last_code, first_stride;
} code_table;

/* A GPU keeps a batch in registers. A CPU takes a longer run, in loops that it can vectorise. */
#if GROUP_SIZE > 1
#define OVER_VALUES UNROLL
#else
#define OVER_VALUES
#endif

FUNCTION void look_up(code_table table, const float *RESTRICT x, int *RESTRICT codes, int count) {
    OVER_VALUES
    for (int i = 0; i < count; i++)
        codes[i] = cell_of(table.r, x[i]);
    OVER_VALUES
    for (int i = 0; i < count; i++)
        codes[i] = table.cells[codes[i]];
    for (int stride = table.first_stride; stride > 1; stride /= 2) {
        OVER_VALUES
        for (int i = 0; i < count; i++) {
            int edge = codes[i] + stride - 1;
            edge = edge < table.last_code ? edge : table.last_code;
            codes[i] += table.edges[edge] <= x[i] ? stride : 0;
        }
    }
    OVER_VALUES
    for (int i = 0; i < count; i++)
        codes[i] += table.edges[codes[i]] <= x[i];
}

FUNCTION void quantize_in_runs(code_table table, GLOBAL const float *RESTRICT values,
                               GLOBAL code *RESTRICT codes, i64 first, i64 end) {
    enum { RUN = 256 };
    for (; first < end; first += RUN) {
        int count = end - first < RUN ? (int)(end - first) : RUN, run[RUN];
        float x[RUN];
        for (int i = 0; i < count; i++)
            x[i] = values[first + i];
        look_up(table, x, run, count);
        for (int i = 0; i < count; i++)
            codes[first + i] = (code)run[i];
    }
}

/* All ways to quantize take the same arguments. */
#define QUANTIZE_ARGUMENTS                                                                         \
    GLOBAL const float *RESTRICT values, i64 count, i64 span, i64 method, i64 bins,                \
        i64 cell_count, GLOBAL const survey *RESTRICT found, GLOBAL const float *RESTRICT edges,   \
        GLOBAL const u16 *RESTRICT cells, GLOBAL code *RESTRICT codes

#if GROUP_SIZE == 1
KERNEL(1) quantize_by_table(QUANTIZE_ARGUMENTS) {
    code_table table = {ruler_of(method, cell_count, found), cells, edges, (int)bins - 1,
                        first_stride(found)};
    quantize_in_runs(table, values, codes, GROUP_INDEX * span, span_end(count, span));
}
#else
KERNEL(GROUP_SIZE) quantize_by_table(QUANTIZE_ARGUMENTS) {
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    float x[BATCH];
    load_values(values + first, end - first, x);
    ruler r = ruler_of(method, cell_count, found);
#if LOCAL_BINS
    LOCAL_ARRAY u64 local_cells[LOCAL_CELLS / 4];
    LOCAL_ARRAY float local_edges[LOCAL_BINS];
    code_table table = {r, (LOCAL const u16 *)local_cells, local_edges, (int)bins - 1,
                        first_stride(found)};
    for (int i = ITEM; i < LOCAL_CELLS / 4; i += GROUP_SIZE)
        local_cells[i] = ((GLOBAL const u64 *)cells)[i];
    copy_floats(local_edges, edges, (int)bins);
    BARRIER();
#else
    code_table table = {r, cells, edges, (int)bins - 1, first_stride(found)};
#endif
    for (; first < end; first += TILE) {
        int batch[BATCH];
        look_up(table, x, batch, BATCH);
        if (first + TILE < end)
            load_values(values + first + TILE, end - first - TILE, x);
        store_codes(codes + first, end - first, batch);
    }
}
#endif

KERNEL(GROUP_SIZE) quantize_directly(QUANTIZE_ARGUMENTS) {
    (void)cell_count, (void)cells;
    formula f = formula_of(method, bins, found, edges);
    i64 end = span_end(count, span);
    for (i64 first = GROUP_INDEX * span; first < end; first += TILE) {
        float x[BATCH];
        int batch[BATCH];
        load_values(values + first, end - first, x);
        if (method == METHOD_UNIFORM) {
            UNROLL
            for (int i = 0; i < BATCH; i++)
                batch[i] = uniform_code(f, x[i]);
        } else {
            UNROLL
            for (int i = 0; i < BATCH; i++)
                batch[i] =
                    method == METHOD_LOG ? log_code(f, x[i]) : search_edges(edges, (int)bins, x[i]);
        }
        store_codes(codes + first, end - first, batch);
    }
}

KERNEL(GROUP_SIZE)
dequantize(GLOBAL const code *RESTRICT codes, i64 count, i64 span, i64 bins,
           GLOBAL const float *RESTRICT code_values, GLOBAL float *RESTRICT restored) {
    i64 first = GROUP_INDEX * span, end = span_end(count, span);
    int batch[BATCH];
    load_codes(codes + first, end - first, batch);
#if LOCAL_BINS
    LOCAL_ARRAY float table[LOCAL_BINS];
    copy_floats(table, code_values, (int)bins);
    BARRIER();
#else
    GLOBAL const float *table = code_values;
    (void)bins;
#endif
    for (; first < end; first += TILE) {
        float x[BATCH];
        UNROLL
        for (int i = 0; i < BATCH; i++)
            x[i] = table[batch[i]];
        if (first + TILE < end)
            load_codes(codes + first + TILE, end - first - TILE, batch);
        store_values(restored + first, end - first, x);
    }
}
