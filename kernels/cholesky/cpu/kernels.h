/* The Cholesky solver's builds, by instruction set and by the side of a block. */
#ifndef CHOLESKY_CPU_KERNELS_H
#define CHOLESKY_CPU_KERNELS_H

#include <gpubench/device.h>

extern const gb_cpu_kernel cholesky_plain_3[], cholesky_avx2_3[], cholesky_avx512_3[];
extern const gb_cpu_kernel cholesky_plain_6[], cholesky_avx2_6[], cholesky_avx512_6[];

#endif
