/* The factor types that the solver is built for. A graph has one, with one end or two. Priors and
 * landmarks are edges with some weights at zero, and another such kind is a row of tags.c.
 *
 * To add a type:
 * 1. Write its residual and Jacobians in kernels/lm/factors, as kernels/lm/factor_type.h asks.
 * 2. Name it there, in kernels/lm/cpu/builds.cmake and kernels.h, and here.
 * 3. To make it a `problem`, give the reference its sizes and its residual in dual numbers, and add
 *    a generator. */
#include "algorithms/lm/solver.h"

#ifdef __x86_64__
#define BUILDS_WITH_FMA(name) &lm_avx2_32_##name, &lm_avx2_64_##name
#else
#define BUILDS_WITH_FMA(name) NULL
#endif
#define TYPE(name)                                                                                 \
    [LM_##name] = {#name, {{&lm_plain_32_##name, &lm_plain_64_##name}, {BUILDS_WITH_FMA(name)}}}

const lm_factor_type lm_factor_types[LM_PROBLEMS] = {TYPE(BAL), TYPE(SE2), TYPE(SE3), TYPE(CIRCLE)};
