/* The factor types that the solver is built for. */
#ifndef LM_TYPES_H
#define LM_TYPES_H

#include "lm/cpu/kernels.h"
#include "reference/lm.h"

typedef struct {
    const char *define;               /* for kernels/lm/factor_type.h */
    const lm_cpu_build *builds[2][2]; /* by whether there is fma, and whether states are f64 */
} lm_factor_type;

extern const lm_factor_type lm_factor_types[LM_PROBLEMS];

/* All builds have the same sizes. */
static inline const lm_cpu_build *lm_sizes_of(const lm_factor_type *type) {
    return type->builds[0][0];
}

#endif
