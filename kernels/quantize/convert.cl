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

/* Whether x lies at least `stride` codes above this one. */
FUNCTION bool is_beyond(code_table table, int known, int stride, float x) {
    int edge = known + stride - 1;
    return table.edges[edge < table.last_code ? edge : table.last_code] <= x;
}

/* All ways to quantize take the same arguments. */
#define QUANTIZE_ARGUMENTS                                                                         \
    GLOBAL const float *RESTRICT values, i64 count, i64 span, i64 method, i64 bins,                \
        i64 cell_count, GLOBAL const survey *RESTRICT found, GLOBAL const float *RESTRICT edges,   \
        GLOBAL const u16 *RESTRICT cells, GLOBAL code *RESTRICT codes

#if GROUP_SIZE == 1

/* A CPU finds a run's cells in vectors, and reads the tables without gathers, which are slow. */
FUNCTION void quantize_in_runs(code_table table, GLOBAL const float *RESTRICT values,
                               GLOBAL code *RESTRICT codes, i64 first, i64 end) {
    enum { RUN = 256 };
    for (; first < end; first += RUN) {
        i64 count = end - first < RUN ? end - first : RUN;
        int places[RUN];
        IN_LANES
        for (i64 i = 0; i < count; i++)
            places[i] = cell_of(table.r, values[first + i]);
        ONE_BY_ONE
        for (i64 i = 0; i < count; i++) {
            float x = values[first + i];
            int known = table.cells[places[i]];
            for (int stride = table.first_stride; stride > 1; stride /= 2)
                known += stride & -(int)is_beyond(table, known, stride, x);
            codes[first + i] = (code)(known + (table.edges[known] <= x));
        }
    }
}

KERNEL(1) quantize_by_table(QUANTIZE_ARGUMENTS) {
    code_table table = {ruler_of(method, cell_count, found), cells, edges, (int)bins - 1,
                        first_stride(found)};
    quantize_in_runs(table, values, codes, GROUP_INDEX * span, span_end(count, span));
}

#else

FUNCTION void look_up(code_table table, const float *x, int *codes) {
    UNROLL
    for (int i = 0; i < BATCH; i++)
        codes[i] = table.cells[cell_of(table.r, x[i])];
    for (int stride = table.first_stride; stride > 1; stride /= 2) {
        UNROLL
        for (int i = 0; i < BATCH; i++)
            codes[i] += is_beyond(table, codes[i], stride, x[i]) ? stride : 0;
    }
    UNROLL
    for (int i = 0; i < BATCH; i++)
        codes[i] += table.edges[codes[i]] <= x[i];
}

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
        look_up(table, x, batch);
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
