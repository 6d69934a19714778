/* What the host knows of a factor type. Its cpu builds say it, so that it is written only once. */
#ifndef LM_CPU_KERNELS_H
#define LM_CPU_KERNELS_H

#include <gpubench/device.h>

typedef struct {
    int sets, ends, residuals, measured, derived;
    bool has_information, is_high_degree;
    int size[2], dimension[2], frame_size;
    const gb_cpu_kernel *kernels; /* with the names and arguments of those in the .cl files */
} lm_cpu_build;

#define LM_DECLARE_BUILDS(type)                                                                    \
    extern const lm_cpu_build lm_plain_32_##type, lm_plain_64_##type, lm_avx2_32_##type,           \
        lm_avx2_64_##type

LM_DECLARE_BUILDS(BAL);
LM_DECLARE_BUILDS(SE2);
LM_DECLARE_BUILDS(SE3);
LM_DECLARE_BUILDS(CIRCLE);

#endif
