/* The cpu device's kernels, with the names and arguments of those in forest.cl. */
#ifndef FOREST_CPU_KERNELS_H
#define FOREST_CPU_KERNELS_H

#include <gpubench/device.h>

/* By instruction set, width of value and split search. */
#define FOREST_BUILDS(isa)                                                                         \
    forest_##isa##_32[], forest_##isa##_64[], forest_##isa##_32_BINNED[], forest_##isa##_64_BINNED[]
extern const gb_cpu_kernel FOREST_BUILDS(plain), FOREST_BUILDS(avx2), FOREST_BUILDS(avx512);

#endif
