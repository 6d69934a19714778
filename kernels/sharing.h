/* Global memory that items and groups share while a kernel runs. */
#ifndef SHARING_H
#define SHARING_H

#include "portable.h"

#if defined(__OPENCL_VERSION__)
#define GLOBAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#elif defined(__CUDACC__)
#define GLOBAL_BARRIER() __syncthreads()
#else
#define GLOBAL_BARRIER() ((void)0)
#endif

#if defined(__CUDACC__) || defined(cl_nv_pragma_unroll)
/* On NVIDIA's GPUs volatile words are relaxed atomics too, and loads need not take turns. */
#define post_word(word, value) (*(GLOBAL volatile u64 *)(word) = (value))
#define peek_word(word) (*(GLOBAL volatile u64 *)(word))
#define DEVICE_FENCE() asm volatile("membar.gl;" : : : "memory")
#elif defined(__OPENCL_VERSION__)
#define post_word(word, value) atom_xchg((GLOBAL volatile u64 *)(word), (u64)(value))
#define peek_word(word) atom_add((GLOBAL volatile u64 *)(word), (u64)0)
#define DEVICE_FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

#endif
