/* Prefetching, for CPUs. A high-degree vertex's interleaved runs are more streams than they follow
 * by themselves, and what an opposite position or a factor points to is scattered. The next run
 * starts one position on. */
#ifndef LM_AHEAD_H
#define LM_AHEAD_H

#include "lm/solver.h"

#if GROUP_SIZE == 1
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)sizeof(address))
#endif

FUNCTION int ahead_of(const solver *s, int set, int position, int runs) {
    return least(position + (is_high_degree(set) ? runs : 16 * runs), s->task.incidences - 1);
}

FUNCTION void prefetch_jacobian(const solver *s, int set, i64 position) {
    i64 bytes = RECOMPUTES ? 0 : RESIDUALS * dimension(0) * JACOBIAN_BITS / 8;
    for (i64 offset = 0; is_high_degree(set) && offset < bytes; offset += 64)
        PREFETCH((GLOBAL char *)s->jacobians + position * bytes + offset);
}

FUNCTION void prefetch_own_image(const solver *s, int set, i64 position) {
    if (is_high_degree(set))
        PREFETCH(s->images + (position + 8) * RESIDUALS);
}

FUNCTION void prefetch_opposite_image(const solver *s, int set, int position) {
    if (SETS == 1)
        return;
    PREFETCH(s->opposites + position + 32);
    PREFETCH(s->images + (i64)s->opposites[ahead_of(s, set, position, 2)] * RESIDUALS);
}

FUNCTION void prefetch_factor(const solver *s, int set, int position) {
    if (!is_high_degree(set))
        return;
    i64 later = s->incidences[ahead_of(s, set, position, 2)] / ENDS;
    i64 next = s->incidences[ahead_of(s, set, position, 1)] / ENDS;
    PREFETCH(s->incidences + position + 32);
    PREFETCH(s->ends + later * ENDS);
    PREFETCH(s->measurements + later * MEASUREMENT_SIZE);
    PREFETCH(s->states + state_at(s, SETS - 1, s->ends[next * ENDS + ENDS - 1]));
}

#endif
