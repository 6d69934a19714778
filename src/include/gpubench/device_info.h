/* What a device is and what it can do. */
#ifndef GPUBENCH_DEVICE_INFO_H
#define GPUBENCH_DEVICE_INFO_H

#include <stdbool.h>
#include <stdint.h>

/* The widest instructions that the cpu device uses. */
typedef enum { GB_ISA_PLAIN, GB_ISA_AVX2, GB_ISA_AVX512 } gb_isa;

typedef struct {
    char id[24];      /* as --device names it on this machine: "cpu", "opencl:1" */
    char backend[16]; /* "reference", "cpu", "opencl" or "cuda" */
    char name[128], vendor[128];
    char platform[128];    /* "PoCL", "NVIDIA CUDA"; empty outside OpenCL */
    char driver[256];      /* its version */
    char compiler[128];    /* what builds its kernels */
    char uuid[48];         /* empty when the driver gives none */
    char stack_digest[33]; /* covers the loaded driver and compiler files, and their variables */
    bool is_cpu;           /* it computes on the host's cores and in the host's memory */
    bool runs_c;           /* its kernels are C functions, not compiled at run time */
    bool has_f64, has_atomics64, keeps_subnormals;
    gb_isa isa;
    int compute_units, max_group_size;
    int compute_capability; /* NVIDIA's, as 90 for 9.0, through CUDA and OpenCL alike; else 0 */
    uint64_t memory_bytes, max_allocation_bytes, local_memory_bytes, cache_bytes;
    uint64_t most_local_bytes; /* of a group, with gb_arg_local's; on CUDA it passes 48 KiB */
} gb_device_info;

#endif
