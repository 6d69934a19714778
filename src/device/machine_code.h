/* What NVRTC made of each CUDA kernel, and how much of a multiprocessor that lets it use. */
#ifndef GB_DEVICE_MACHINE_CODE_H
#define GB_DEVICE_MACHINE_CODE_H

#include "base/alloc.h"
#include "base/digest.h"

typedef struct {
    char *code; /* for cuModuleLoadData */
    size_t size;
    char *symbol; /* of the source's entry, if it has one */
    char *log;    /* with the report of `ptxas -v` */
} gb_cubin;

typedef struct {
    char name[256];
    gb_digest digest; /* of its instructions and constants */
    int architecture; /* 90 for sm_90 */
    int registers;
    int spill_bytes, local_bytes; /* of a thread: stored by its spills, and its whole stack */
    int shared_bytes;             /* of a group, as it was declared */

    /* The device layer adds these. */
    const void *program, *kernel;  /* the second once the variant has asked for it */
    int group_size, dynamic_bytes; /* the most of its launches; 0 without any */
} gb_machine_code;

/* Appends a gb_machine_code for each kernel. The entry, which may be NULL, keeps its C++ name. */
void gb_read_machine_code(const gb_cubin *cubin, const char *entry, int architecture,
                          GArray *kernels);

/* Limits of one multiprocessor, and the size of a typical card. */
typedef struct {
    int architecture, warps, groups, shared_kib;
    int multiprocessors, cache_mib;
} gb_architecture;

/* NULL for one that this program does not know. */
const gb_architecture *gb_find_architecture(int architecture);

/* The share of a multiprocessor's warps that can be resident, or NaN if that is not known. A kernel
 * that was never launched is taken to have 256 threads a group. */
double gb_occupancy(const gb_machine_code *code);

/* A JSON array of those that the variant asked for, or NULL. The caller frees it. */
char *gb_machine_code_json(const GArray *kernels);

#endif
