/* One spelling for OpenCL C, CUDA and, where a header is shared with the cpu device, C11.
 * Contraction is off everywhere: a fused multiply-add happens only where fma is written. */
#ifndef PORTABLE_H
#define PORTABLE_H

#if defined(__OPENCL_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
/* Only the device layer's own kernels are built without these. */
#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
#define HAS_WIDE_ATOMICS
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef POCL_DEVICE_ADDRESS_BITS /* it would print a warning for each loop that it cannot unroll */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif
#ifdef __clang__ /* many conditions have a constant side */
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#endif

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef long i64;
typedef ulong u64;

#define KERNEL(group_size) __kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void
#define RESIDENT_KERNEL(group_size, groups) KERNEL(group_size)
#define FUNCTION static inline __attribute__((always_inline))
#define RARE_FUNCTION static
#define GLOBAL __global
#define LOCAL __local       /* qualifies a pointer */
#define LOCAL_ARRAY __local /* declares the memory, in a kernel */
#define RESTRICT restrict
#define ITEM ((int)get_local_id(0))
#define GROUP_INDEX ((i64)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

#define f32_bits as_uint
#define f64_bits as_ulong
#define f32_from_bits as_float
#define f64_from_bits as_double
#define leading_zeros(x) ((int)clz((u64)(x)))
#define count_ones(x) ((int)popcount((u32)(x)))
#define local_add_i32 atomic_add
#define local_exchange_i32 atomic_xchg
#define global_add_u32 atomic_add
#define global_add_i64 atom_add
#define global_max_u32 atomic_max
#define rough_log native_log /* to no stated accuracy */

/* OpenCL 1.2 has no floating-point atomics. */
#define ADD_BY_EXCHANGE(name, space, type, word, exchange)                                         \
    FUNCTION void name(space type *target, type value) {                                           \
        word expected, seen = 0;                                                                   \
        do {                                                                                       \
            expected = seen;                                                                       \
            seen = exchange((volatile space word *)target, expected,                               \
                            as_##word(as_##type(expected) + value));                               \
        } while (seen != expected);                                                                \
    }
ADD_BY_EXCHANGE(local_add_f32, __local, float, uint, atomic_cmpxchg)
#ifdef HAS_WIDE_ATOMICS
ADD_BY_EXCHANGE(local_add_f64, __local, double, ulong, atom_cmpxchg)
#ifdef cl_nv_pragma_unroll
/* On NVIDIA's driver, where all groups exchanging one word would take a hundred times as long. */
FUNCTION void global_add_f64(__global double *target, double value) {
    asm volatile("red.global.add.f64 [%0], %1;" : : "l"(target), "d"(value) : "memory");
}
#else
ADD_BY_EXCHANGE(global_add_f64, __global, double, ulong, atom_cmpxchg)
#endif
#endif

#elif defined(__CUDACC__)

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

#define KERNEL(group_size) extern "C" __global__ __launch_bounds__(group_size) void
/* It may use all the registers with which that many groups share a multiprocessor; 0 is no wish. */
#define RESIDENT_KERNEL(group_size, groups)                                                        \
    extern "C" __global__ __launch_bounds__(group_size, groups) void
#define FUNCTION static __device__ __forceinline__
#define RARE_FUNCTION static __device__ __noinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__
#define RESTRICT __restrict__
#define ITEM ((int)threadIdx.x)
#define GROUP_INDEX ((i64)blockIdx.x)
#define BARRIER() __syncthreads()

#define f32_bits __float_as_uint
#define f64_bits(x) ((u64)__double_as_longlong(x))
#define f32_from_bits __uint_as_float
#define f64_from_bits(x) __longlong_as_double((i64)(x))
#define leading_zeros(x) __clzll((i64)(x))
#define count_ones __popc
#define local_add_i32 atomicAdd
#define local_exchange_i32 atomicExch
#define global_add_u32 atomicAdd
#define global_add_i64(target, value) atomicAdd((u64 *)(target), (u64)(value))
#define global_max_u32 atomicMax
#define rough_log __logf
#define local_add_f32 atomicAdd
#define local_add_f64 atomicAdd
#define global_add_f64 atomicAdd

#else

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <tgmath.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

#define FUNCTION static inline __attribute__((always_inline, unused))
#define RARE_FUNCTION static __attribute__((noinline, unused))
#define GLOBAL
#define RESTRICT restrict

#define SAME_BITS(name, from, to)                                                                  \
    FUNCTION to name(from value) {                                                                 \
        to result;                                                                                 \
        memcpy(&result, &value, sizeof result);                                                    \
        return result;                                                                             \
    }
SAME_BITS(f32_bits, float, u32)
SAME_BITS(f64_bits, double, u64)
SAME_BITS(f32_from_bits, u32, float)
SAME_BITS(f64_from_bits, u64, double)

#define leading_zeros(x) ((x) ? __builtin_clzll(x) : 64)
#define global_add_i64(target, value) __atomic_fetch_add(target, value, __ATOMIC_RELAXED)

#define rough_log logf

FUNCTION void global_max_u32(u32 *target, u32 value) {
    u32 seen = 0;
    while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

FUNCTION void global_add_f64(double *target, double value) {
#pragma omp atomic
    *target += value;
}

#endif

#define UNROLL _Pragma("unroll")
#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
#undef UNROLL
#define UNROLL _Pragma("GCC unroll 16")
#endif

#endif
