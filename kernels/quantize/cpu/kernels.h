/* The cpu device's kernels, with the names and arguments of those in the .cl files. */
#ifndef QUANTIZE_CPU_KERNELS_H
#define QUANTIZE_CPU_KERNELS_H

#include <gpubench/device.h>

/* By instruction set and code width. */
extern const gb_cpu_kernel quantize_plain_8[], quantize_plain_16[], quantize_plain_32[];
extern const gb_cpu_kernel quantize_avx2_8[], quantize_avx2_16[], quantize_avx2_32[];
extern const gb_cpu_kernel quantize_avx512_8[], quantize_avx512_16[], quantize_avx512_32[];

#endif
