/* The cpu device's probes, with the names and arguments of those in probes.cl. */
#ifndef CEILINGS_CPU_KERNELS_H
#define CEILINGS_CPU_KERNELS_H

#include <gpubench/device.h>

extern const gb_cpu_kernel ceilings_plain_32[], ceilings_avx2_32[], ceilings_avx512_32[];
extern const gb_cpu_kernel ceilings_plain_64[], ceilings_avx2_64[], ceilings_avx512_64[];

#endif
