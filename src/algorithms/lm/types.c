/* The factor types that the solver is built for. */
#include "algorithms/lm/solver.h"

#ifdef __x86_64__
#define BUILDS_WITH_FMA(name) &lm_avx2_32_##name, &lm_avx2_64_##name
#else
#define BUILDS_WITH_FMA(name) NULL
#endif
#define TYPE(name)                                                                                 \
    [LM_##name] = {#name, {{&lm_plain_32_##name, &lm_plain_64_##name}, {BUILDS_WITH_FMA(name)}}}

const lm_factor_type lm_factor_types[LM_PROBLEMS] = {TYPE(BAL), TYPE(SE2), TYPE(SE3), TYPE(CIRCLE)};
