/* The cpu device's sums, with the names and arguments of those in serial/opencl.cl and naive.cl. */
#ifndef REDUCE_CPU_KERNELS_H
#define REDUCE_CPU_KERNELS_H

#include <gpubench/device.h>

#define REDUCE_BUILDS(isa)                                                                         \
    reduce_##isa##_32[], reduce_##isa##_64[], reduce_##isa##_32_ROUNDED[],                         \
        reduce_##isa##_64_ROUNDED[], reduce_##isa##_32_INTEGER[]

extern const gb_cpu_kernel REDUCE_BUILDS(plain), REDUCE_BUILDS(avx2), REDUCE_BUILDS(avx512);

#endif
