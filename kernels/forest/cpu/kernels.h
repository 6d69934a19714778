/* The cpu device's kernels, with the names and arguments of those in forest.cl. */
#ifndef FOREST_CPU_KERNELS_H
#define FOREST_CPU_KERNELS_H

#include <gpubench/device.h>

/* By instruction set and width of cell. */
extern const gb_cpu_kernel forest_plain_8[], forest_avx2_8[], forest_avx512_8[];
extern const gb_cpu_kernel forest_plain_32[], forest_avx2_32[], forest_avx512_32[];

#endif
