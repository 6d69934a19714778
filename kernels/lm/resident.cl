/* A whole PCG solve on the formed Schur complement in one launch, where launches would otherwise
 * be all of the time. Every group runs the same solve, with a vertex in each item's registers, and
 * they share only the product with the matrix: each posts some rows to a mailbox and collects all.
 *
 * No API promises that groups run at the same time, so none waits for long. One that misses a row
 * leaves, except the first, which computes every row from then on. It alone writes the result. */
#include "lm/conjugate.h"
#include "sharing.h"

#if defined(__CUDACC__) || defined(cl_nv_pragma_unroll)
#define PATIENCE 1024 /* looks, about a millisecond */
#define RELOADS_ROOT 0
#else
#define PATIENCE 128
/* Intel's CPU compiler spoils the preconditioner after one step if it can hoist it from the loop.
 */
#define RELOADS_ROOT 1
#endif

enum { SIDE = FIRST(dimension) };

/* A word is half of a double under its step's number, so that it needs no fence. Steps take two
 * places in turn, since a group can be one step ahead of another. */
FUNCTION GLOBAL volatile u64 *letter_at(const solver *s, int number, int vertex, int column,
                                        int part) {
    return mailbox_of(s) + ((number % 2 * 2 + part) * SIDE + column) * s->task.first_vertices +
           vertex;
}

/* Of every `posters`-th LM_ABREAST rows, summed as merge_runs would. */
FUNCTION void post_products(const solver *s, int number, int posters, LOCAL const real *direction,
                            LANES_POINTER double *lanes) {
    int side = (int)formed_side(s);
    for (int first = (int)GROUP_INDEX * LM_ABREAST; first < side; first += posters * LM_ABREAST) {
        GLOBAL const double *entries =
            s->matrix + least(first + ITEM / LM_ACCUMULATORS, side - 1) * side;
        double accumulator = 0;
        LOADS_IN_FLIGHT(8)
        for (int column = ITEM % LM_ACCUMULATORS; column < side; column += LM_ACCUMULATORS)
            accumulator = fma(entries[column], (double)direction[column], accumulator);
        lanes[ITEM] = accumulator;
        BARRIER();
        int row = first + ITEM / 2, part = ITEM % 2;
        if (ITEM < 2 * LM_ABREAST && row < side) {
            u32 bits = (u32)(f64_bits(sum_of_accumulators(lanes, ITEM / 2)) >> 32 * part);
            post_word(letter_at(s, number, row / SIDE, row % SIDE, part), (u64)number << 32 | bits);
        }
        BARRIER();
    }
}

FUNCTION bool collect_products(const solver *s, int number, real *products) {
    u32 strays = 1;
    for (int look = 0; strays && look < PATIENCE; look++) {
        u64 words[SIDE][2];
        UNROLL
        for (int i = 0; i < 2 * SIDE; i++)
            words[i / 2][i % 2] = peek_word(letter_at(s, number, ITEM, i / 2, i % 2));
        strays = 0;
        UNROLL
        for (int j = 0; j < SIDE; j++) {
            strays |= ((u32)(words[j][0] >> 32) ^ number) | ((u32)(words[j][1] >> 32) ^ number);
            products[j] = (real)f64_from_bits(words[j][1] << 32 | (u32)words[j][0]);
        }
    }
    return !strays;
}

FUNCTION double sum_of_items(double term, LANES_POINTER double *lanes) {
    lanes[ITEM] = term;
    return sum_of_lanes(lanes);
}

/* Multiplies by the direction. After a miss the first group tries again alone, and others give up.
 */
FUNCTION bool exchange_products(const solver *s, int number, int groups,
                                LOCAL const real *direction, LANES_POINTER double *lanes,
                                LANES_POINTER int *misses, real *products) {
    bool has_missed = false;
    do {
        int before = *misses;
        BARRIER();
        post_products(s, number, before ? 1 : groups, direction, lanes);
        if (ITEM < s->task.first_vertices && !collect_products(s, number, products))
            local_add_i32((LOCAL int *)misses, 1);
        BARRIER();
        has_missed = *misses != before;
    } while (has_missed && GROUP_INDEX == 0);
    return !has_missed;
}

/* Follows begin. Its span is the number of groups. */
KERNEL(GROUP_SIZE) solve_formed(SOLVER_ARGUMENTS) {
    LOCAL_ARRAY real direction[FIRST_VERTICES * SIDE];
    LANES_ARRAY double lanes[LM_LANES];
    LANES_ARRAY int misses;
    solver s = THE_SOLVER;
    bool has_vertex = ITEM < s.task.first_vertices;
    int vertex = has_vertex ? ITEM : 0;
    real root[WIDEST_TRIANGLE], scales[SIDE], dampings[SIDE];
    real r[SIDE], z[SIDE], p[SIDE], q[SIDE], h[SIDE];
    load_root(&s, 0, vertex, root);
    UNROLL
    for (int j = 0; j < SIDE; j++) {
        scales[j] = scales_of(&s, 0, vertex)[j];
        dampings[j] = vector_of(&s, LM_DAMPED_DIAGONAL, 0, vertex)[j];
        r[j] = vector_of(&s, LM_R, 0, vertex)[j];
        p[j] = q[j] = h[j] = 0;
    }
    if (ITEM == 0)
        misses = 0;

    lm_pcg pcg = {0};
    for (;;) {
        if (RELOADS_ROOT) {
            BARRIER();
            load_root(&s, 0, vertex, root);
        }
        residual_terms terms = precondition(0, root, r, z), sums;
        sums.fit = sum_of_items(has_vertex ? terms.fit : 0, lanes);
        sums.square = sum_of_items(has_vertex ? terms.square : 0, lanes);
        pcg.first_square = pcg.steps ? pcg.first_square : sums.square;
        pcg.square = sums.square;
        if (pcg.has_stalled || is_solved(&s, pcg.steps, pcg.first_square, sums))
            break;
        real beta = pcg.steps ? (real)(sums.fit / pcg.previous_fit) : 0;
        UNROLL
        for (int j = 0; j < SIDE; j++) {
            p[j] = fma(beta, p[j], z[j]);
            if (has_vertex)
                direction[vertex * SIDE + j] = scales[j] * p[j];
        }
        if (!exchange_products(&s, pcg.steps + 1, (int)span, direction, lanes, &misses, q))
            break;
        double curvature = 0;
        UNROLL
        for (int j = 0; j < SIDE; j++)
            q[j] = damped_product(p[j], q[j], scales[j], dampings[j], &curvature);
        curvature = sum_of_items(has_vertex ? curvature : 0, lanes);
        pcg.has_stalled = !(curvature > 0);
        if (!pcg.has_stalled) {
            real alpha = (real)(sums.fit / curvature);
            UNROLL
            for (int j = 0; j < SIDE; j++) {
                h[j] = fma(alpha, p[j], h[j]);
                r[j] = fma(-alpha, q[j], r[j]);
            }
            pcg.previous_fit = sums.fit;
            pcg.steps++;
        }
    }
    UNROLL
    for (int j = 0; j < SIDE; j++)
        if (GROUP_INDEX == 0 && has_vertex)
            s.step[vertex * SIDE + j] = h[j];
    if (is_first_item())
        control->header.pcg = pcg;
}
